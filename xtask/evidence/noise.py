"""What test runners print that differs between runs, and how many tests they say that they ran.

A runner's rules apply only to output that bears its signature, and only to lines of its own shape:
a duration that the program under test prints is evidence, and stays.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Dialect(NamedTuple):
    """One tool's output: the `signature` that identifies it, and the `rules` that make it stable.

    `hints` are plain words of the signature, which spare most output the regular expression.
    Each rule is a pattern and its replacement.
    `ran` matches each line that totals tests, with the counts of those that ran in its groups.
    `phantom` matches a test that is counted but is none.
    """

    hints: tuple[str, ...]
    signature: str
    rules: tuple[tuple[str, str], ...]
    ran: str = ""
    phantom: str = ""


# `0.52s`, `12 ms`, `1m 03s`.
_SECONDS = r"(?:\d+m )?[\d.]+ ?m?s"
# The two numbers of `1 failed, 2 passed`, in either order and each optional.
_COUNTS = r"(?=(?:.*?(\d+) passed)?)(?=(?:.*?(\d+) failed)?)"
# The right-aligned verb of `   Compiling serde v1.0.0`.
_CARGO_STATUS = r"(?: {3}Compiling| {4}Checking| {2}Downloaded| {6}Adding| {7}Fresh| {7}Dirty| Documenting| {4}Updating| {4}Removing)"
# `test/a.test.mjs`, `<root>/a b.tsx`.
_SCRIPT = r"(?:<root>/.*|\S+)\.[cm]?[jt]sx?"
# `2 passed`, `3 subtests passed`.
_PYTEST_COUNT = r"\d+ (?:subtests? )?[a-z]+"
# Below ` ✓ a.test.js (2 tests) 409ms`, the line of a test that is only listed for being slow. From
# vitest 3 two spaces stand before its time, and before that it is one of 300 ms or more.
_SLOW_TEST = r"(?: {3,}✓ .*(?: {2}\d+| [3-9]\d\d| \d{4,})ms\n)"

DIALECTS = (
    # cargo: `   Compiling a v0.1.0`, `    Finished … target(s) in 0.52s`, `/deps/a-0123456789abcdef`.
    Dialect(
        ("Finished ", "Compiling ", "Checking ", "could not compile", "Blocking "),
        rf"^(?: {{4}}Finished .* target\(s\) in |{_CARGO_STATUS} [\w-]+ v\d|error: could not compile| {{4}}Blocking waiting)",
        (
            (rf"^{_CARGO_STATUS} [\w-]+ v\d.*\n", ""),
            (r"^(?: {4}Blocking waiting for| Downloading crates| {5}Locking \d+ package| {4}Updating .*index| {2}Downloaded \d+ crate).*\n", ""),
            (rf"^( {{4}}Finished .* target\(s\) in ){_SECONDS}$", r"\1<time>"),
            (r"(/(?:deps|examples|build)/[\w-]+-)[0-9a-f]{16}\b", r"\1<hash>"),
        ),
    ),
    # Rust's test harness: `test result: ok. 2 passed; 0 failed; …; finished in 0.01s`.
    Dialect(
        ("test result: ", "to rerun pass"),
        r"^test result: (?:ok|FAILED)\. \d+ passed|^error: .*to rerun pass",
        (
            (r"^(test result: .*; finished in )[\d.]+s$", r"\1<time>"),
            (r"^(all doctests ran in )[\d.]+s(.* took )[\d.]+s$", r"\1<time>\2<time>"),
            (r"(/deps/[\w-]+-)[0-9a-f]{16}\b", r"\1<hash>"),
        ),
        r"^test result: \w+\. (\d+) passed; (\d+) failed",
    ),
    # A Rust panic: `thread 'main' (4321) panicked at`.
    Dialect(
        ("thread '",),
        r"^thread '.*' \(\d+\) ",
        ((r"^(thread '.*') \(\d+\) (panicked at|has overflowed)", r"\1 (<id>) \2"),),
    ),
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
        rf"^(?: {{6}}Tests {{2}}{_COUNTS}|No test files found)",
    ),
    # Jest: `Time:        0.4 s`, `  ✓ adds (3 ms)`, `Tests:       2 passed, 2 total`.
    Dialect(
        ("Test Suites: ", "No tests found"),
        r"^Test Suites: .*total$|^No tests found, exiting",
        (
            (r"^(Time: {8})[\d.]+ m?s.*$", r"\1<time>"),
            (r"^( +[✓✕] .*?|(?:PASS|FAIL) .*?)(?: \([\d.]+ m?s\))+$", r"\1"),
        ),
        rf"^(?:Tests: {{7}}{_COUNTS}|No tests found)",
    ),
    # tap and tape: `ok 1 - a # time=3.2ms`, `# { total: 2, pass: 2 }`, `# tests 2`.
    Dialect(
        ("TAP version",),
        r"^TAP version 1\d$",
        ((r"^( *(?:(?:not )?ok .*)?# time=)[\d.]+m?s", r"\1<time>"),),
        r"^(?:# \{ total: \d+(?:, pass: (\d+))?(?:, fail: (\d+))?|# tests (\d+)\n# pass {2}|1\.\.0\b)",
    ),
    # pytest: `=== 1 failed, 2 passed in 0.12s ===`, `platform linux -- Python 3.11.7`.
    Dialect(
        (" passed", " failed", " skipped", " deselected", "no tests ran", " error", " xfailed", " xpassed", " warning"),
        r"^(?:=+ )?(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|errors?|xfailed|xpassed|subtests|warnings?)\b.*) in [\d.]+s\b",
        (
            (rf"^(?:=+ )?((?:no tests ran|{_PYTEST_COUNT}(?:, {_PYTEST_COUNT})*) in )[\d.]+s(?: \([\d:]+\))?(?: =+)?$", r"\1<time>"),
            (r"^platform \w+ -- Python .*$", "platform <version>"),
            (r"^plugins: .*\n", ""),
        ),
        rf"^(?=(?:no tests ran|{_PYTEST_COUNT}(?:, {_PYTEST_COUNT})*) in <time>$){_COUNTS}",
    ),
    # Mocha: `  2 passing (5ms)`, `    ✔ adds (52ms)`.
    Dialect(
        (" passing (",),
        r"^ {2}\d+ passing \(\d+m?s\)$",
        ((r"^( {2}\d+ passing \()\d+m?s\)$", r"\1<time>)"), (r"^( +✔ .*?)(?: \(\d+ms\))+$", r"\1")),
        r"^ {2}(\d+) (?:passing|failing)",
    ),
)  # fmt: skip


def recognise(sample: str) -> list[Dialect]:
    """The dialects whose signatures the output bears."""
    return [
        dialect
        for dialect in DIALECTS
        if any(hint in sample for hint in dialect.hints)
        and re.search(dialect.signature, sample, re.M)
    ]


def quieten(text: str, dialects: Iterable[Dialect]) -> str:
    """Replaces or removes what differs between runs, such as durations and versions."""
    for dialect in dialects:
        for pattern, replacement in dialect.rules:
            text = re.sub(pattern, replacement, text, flags=re.M)
    return text


def totals(quiet_text: str, dialects: Iterable[Dialect]) -> list[int]:
    """The counts of tests that ran, to be summed. Empty if no runner gave a total."""
    counts = []
    for dialect in dialects:
        if dialect.ran:
            for found in re.finditer(dialect.ran, quiet_text, re.M):
                counts.append(sum(int(number[:9]) for number in found.groups() if number))
        if dialect.phantom and (phantoms := re.findall(dialect.phantom, quiet_text, re.M)):
            counts.append(-len(phantoms))
    return counts
