"""What Node and its test runners print that differs between runs."""

from xtask.runners.noise import COUNTS, Dialect

# `test/a.test.mjs`, `<root>/a b.tsx`.
_SCRIPT = r"(?:<root>/.*|\S+)\.[cm]?[jt]sx?"
# Below ` ✓ a.test.js (2 tests) 409ms`, the line of a test that is only listed for being slow. From
# vitest 3 two spaces stand before its time, and before that it is one of 300 ms or more.
_SLOW_TEST = r"(?: {3,}✓ .*(?: {2}\d+| [3-9]\d\d| \d{4,})ms\n)"

DIALECTS = (
    # node:test: `# duration_ms 41.2`, `✔ adds (0.5ms)`, `# pass 2`. A file without tests passes as one.
    Dialect(
        ("duration_ms",),
        r"^[#ℹ] duration_ms |^ +duration_ms: [\d.]+\n +(?:type|location|\.\.\.)",
        (
            (r"^([#ℹ] duration_ms | +duration_ms: )[\d.]+$", r"\1<time>"),
            (r"^( *[✔✖▶﹣⚠] .*) \([\d.]+ms\)((?: # .*)?)$", r"\1 (<time>)\2"),
        ),
        r"^[#ℹ] (?:pass|fail) (\d+)$",
        rf"^(?:✔ {_SCRIPT} \(<time>\)|ok \d+ - {_SCRIPT})$",
    ),
    # Node itself: `(node:4321) Warning`, `Node.js v22.1.0`.
    Dialect(
        ("(node:", "Node.js v"),
        r"^\(node:\d+\) |^Node\.js v\d",
        ((r"^\(node:\d+\) ", "(node:<id>) "), (r"^Node\.js v[\d.]+$", "Node.js <version>")),
    ),
    # Vitest: ` RUN  v3.0.0`, `   Duration  312ms`, ` ✓ a.test.js 3ms`, `      Tests  2 passed`.
    Dialect(
        ("Test Files ", " RUN "),
        r"^ Test Files {2}|^ RUN {2}v\d",
        (
            (r"^( RUN {2})v\S+", r"\1<version>"),
            (r"^( {3}Start at {2})[\d:]+$", r"\1<time>"),
            (r"^( {3}Duration {2})[\d.]+m?s.*$", r"\1<time>"),
            (rf"^( ✓ .* \(\d+ tests?\b.*\n){_SLOW_TEST}++(?! {{3,}}[✓↓])", r"\1"),
            (r"^( +[✓❯×↓] .*?)(?: +[\d.]+m?s)+$", r"\1"),
        ),
        rf"^(?: {{6}}Tests {{2}}{COUNTS}|No test files found)",
    ),
    # Jest: `Time:        0.4 s`, `  ✓ adds (3 ms)`, `Tests:       2 passed, 2 total`.
    Dialect(
        ("Test Suites: ", "No tests found"),
        r"^Test Suites: .*total$|^No tests found, exiting",
        (
            (r"^(Time: {8})[\d.]+ m?s.*$", r"\1<time>"),
            (r"^( +[✓✕] .*?|(?:PASS|FAIL) .*?)(?: \([\d.]+ m?s\))+$", r"\1"),
        ),
        rf"^(?:Tests: {{7}}{COUNTS}|No tests found)",
    ),
    # tap and tape: `ok 1 - a # time=3.2ms`, `# { total: 2, pass: 2 }`, `# tests 2`.
    Dialect(
        ("TAP version",),
        r"^TAP version 1\d$",
        ((r"^( *(?:(?:not )?ok .*)?# time=)[\d.]+m?s", r"\1<time>"),),
        r"^(?:# \{ total: \d+(?:, pass: (\d+))?(?:, fail: (\d+))?|# tests (\d+)\n# pass {2}|1\.\.0\b)",
    ),
    # Mocha: `  2 passing (5ms)`, `    ✔ adds (52ms)`.
    Dialect(
        (" passing (",),
        r"^ {2}\d+ passing \(\d+m?s\)$",
        ((r"^( {2}\d+ passing \()\d+m?s\)$", r"\1<time>)"), (r"^( +✔ .*?)(?: \(\d+ms\))+$", r"\1")),
        r"^ {2}(\d+) (?:passing|failing)",
    ),
)  # fmt: skip
