"""vitest, jest, node-tap, tape, pytest and JUnit commands, each against the real program."""

import pytest

VITEST = "import { it, describe, beforeAll, beforeEach, afterAll, expect } from 'vitest';\n"
SHARED = """
    describe('s', () => { it('good', () => {}); it('bad', () => { throw new Error(); }); });
    it.skip('off', () => {}); it.todo('later');
    it.each([1, 2])('n %i', (n) => expect(n).toBe(1));
    describe.each(['x'])('d %s', () => { it('a | #b', () => {}); });
    describe('hook', () => { beforeAll(() => { throw new Error(); }); it('in', () => {}); });
    describe('each', () => { beforeEach(() => { throw new Error(); }); it('in', () => {}); });
    it('snapshot', () => expect(1).toMatchSnapshot());
"""
SHARED_STATES = [
    ("d x > a | #b", "pass"), ("each > in", "error"), ("hook > in", "error"), ("later", "skipped"),
    ("n 1", "pass"), ("n 2", "fail"), ("off", "skipped"), ("s > bad", "fail"), ("s > good", "pass"),
    ("snapshot", "fail"),
]  # fmt: skip
AFTER = "describe('s', () => { afterAll(() => { throw new Error(); }); it('a', () => {}); }); it('b', () => { throw new Error(); });"
JEST = {"package.json": '{"devDependencies": {"jest": "*"}}'}
TAP, TAPE = "const t = require('tap');\n", "const test = require('tape');\n"

CASES = {
    "vitest": ({"a.test.ts": VITEST + SHARED + "const typed: number = 1;", **dict.fromkeys(["data.test.ts", "a.test.tsx"], VITEST + "it('other', () => {});")}, SHARED_STATES),
    "vitest, afterAll": ({"a.test.js": VITEST + AFTER}, [("b", "fail"), ("s > a", "error")]),
    "vitest, throw on import": ({"a.test.js": VITEST + "import './absent'; it('a', () => {});"}, [("a", "error")]),
    "vitest, unhandled rejection": (
        {"a.test.js": VITEST + "it('a', async () => { Promise.reject(new Error()); await new Promise((r) => setTimeout(r, 20)); });"},
        [("a", "error")],
    ),
    "vitest, globals in a package": (
        {"p/a.test.js": "it('a', () => {}); it.skip('b', () => {});", "p/package.json": '{"scripts": {"test": "vitest"}}',
         "p/vitest.config.mjs": "export default { test: { globals: true } };"},
        [("a", "pass"), ("b", "skipped")],
    ),
    "jest": ({"a.test.js": SHARED, **JEST}, SHARED_STATES),
    "jest, afterAll": ({"a.test.js": AFTER, **JEST}, [("b", "fail"), ("s > a", "error")]),
    "jest, throw on import": ({"a.test.js": "require('./absent'); it('a', () => {});", **JEST}, [("a", "error")]),
    "jest, exit": ({"a.test.js": "it('a', () => process.exit(0));", **JEST}, [("a", "error")]),
    "tap": (
        {"a.test.js": TAP + r"""
            t.test('a # b \\ c\nd', async (t) => {
              t.ok(1, 'an assertion'); t.ok(1, 'a skipped one', { skip: true });
              t.test('bad', async (t) => t.equal('ok 1 - x\n# Subtest: y', 2));
              t.test('off', { skip: true }, async () => {}); t.test('later', { todo: true });
            });
            for (const n of [1, 2]) t.test(`n ${n}`, async (t) => { console.log('ok 9 - forged'); t.equal(n, 1); });
        """},
        [("a # b \\ c\nd", "fail"), ("a # b \\ c\nd > bad", "fail"), ("a # b \\ c\nd > later", "skipped"),
         ("a # b \\ c\nd > off", "skipped"), ("n 1", "pass"), ("n 2", "fail")],
    ),
    "tap, output without a newline": (
        {"a.test.js": TAP + "t.test('a', async (t) => { process.stdout.write('working...'); t.pass(); });"},
        [("a", "pass")],
    ),
    "jest, a coverage threshold": (
        {"a.test.js": "it('a', () => {});", "b.js": "f();", "package.json": '{"jest": {"collectCoverage": true, "collectCoverageFrom": ["b.js"], "coverageThreshold": {"global": {"lines": 90}}}}'},
        [("a", "pass")],
    ),
    "pytest, an exit code with no failure": (
        {"test_a.py": "def test_a(): pass\n", "conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 1\n"},
        [("test_a", "error")],
    ),
    "pytest, a base class": (
        {"test_a.py": "class TestBase:\n  __test__ = False\n  def test_a(self): pass\nclass TestReal(TestBase):\n  __test__ = True\n"},
        [("TestReal::test_a", "pass")],
    ),
    "tap, side by side": (
        {"a.test.js": TAP + "t.jobs = 2; t.test('a', async (t) => { t.test('in', async (t) => t.pass()); }); t.test('b', async (t) => t.fail());"},
        [("a", "pass"), ("a > in", "pass"), ("b", "fail")],
    ),
    "tap, a failure outside": ({"a.test.js": TAP + "t.test('a', async (t) => t.pass()); t.fail();"}, [("a", "error")]),
    "tap, throw on import": ({"a.test.js": TAP + "require('./absent'); t.test('a', async () => {});"}, [("a", "error")]),
    "tape": (
        {"a.test.js": TAPE + """
            test('a', (t) => { t.comment('good'); t.test('bad', (t) => { t.comment('good'); t.fail(); t.end(); }); });
            test('good', (t) => { t.pass(); t.end(); });
            test.skip('off', (t) => t.end());
            test('throws', (t) => { t.pass(); throw new Error(); });
            test('unreached', (t) => t.end());
        """},
        [("a", "fail"), ("a > bad", "fail"), ("good", "pass"), ("off", "skipped"), ("throws", "fail"), ("unreached", "not-run")],
    ),
    "tape, a plan not met": ({"a.test.js": TAPE + "test('a', (t) => { t.plan(2); t.pass(); });"}, [("a", "fail")]),
    "tape, too many": ({"a.test.js": TAPE + "test('a', (t) => { t.plan(1); t.pass(); t.pass(); });"}, [("a", "fail")]),
    "tape, throw on import": ({"a.test.js": TAPE + "test('a', (t) => t.end()); require('./absent');"}, [("a", "error")]),
    "pytest": (
        {"tests/test_a.py": """
            import pytest, code_under_test

            @pytest.fixture
            def test_broken():
                yield
                raise RuntimeError

            class TestGroup:
                def test_in(self): pass

            @pytest.mark.parametrize("n", [1, 2], ids=["a.b", "c::d"])
            def test_table(n): assert n == 1
            def test_teardown(test_broken): pass
            def test_both(test_broken): assert False
            def test_off(): pytest.skip()
            def test_twin(): assert False
            def test_twin(): pass
        """, "code_under_test.py": ""},
        [("TestGroup::test_in", "pass"), ("test_both", "fail"), ("test_off", "skipped"), ("test_table[a.b]", "pass"),
         ("test_table[c::d]", "fail"), ("test_teardown", "error"), ("test_twin", "not-run"), ("test_twin", "pass")],
    ),
    "pytest, throw on import": ({"test_a.py": "import absent\ndef test_a(): pass\n"}, [("test_a", "error")]),
    "pytest, exit": ({"test_a.py": "import os\ndef test_a(): os._exit(0)\n"}, [("test_a", "error")]),
    "pytest, ended in a table": (
        {"test_a.py": "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_a(n): n == 2 and pytest.exit('', 0)\n"},
        [("test_a", "not-run"), ("test_a[1]", "pass")],
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_names_and_states(repo, case):
    files, expected = CASES[case]
    assert sorted(repo.with_node_modules().tests(files, None)) == expected


@pytest.mark.parametrize("runner", ["vitest", "tap", "tape", "@jest/globals"])
def test_a_runner_is_never_downloaded(repo, runner):
    repo.write({"a.test.js": f"import {{ test }} from '{runner}'; test('a', () => {{}});"})
    assert "is not in node_modules" in repo.ask({"tests": "a.test.js"}).playback(code=2).err


def test_where_a_case_may_be_either_of_two_tests_a_pass_counts_for_neither(repo):
    source = (
        TAP
        + "for (const n of ['x']) t.test(n, async () => {});\n// @playback c1/q1\nfor (const n of []) t.test(n, async () => {});"
    )
    repo.with_node_modules().write({"a.test.js": source}).ask({})
    assert repo.playback(code=3).tests == [("${n}", "not-run")]


MOCHA = {"files": "*.js", "command": "node_modules/.bin/mocha -R xunit -O output={junit} {files}"}


def test_mocha_through_a_command(repo):
    source = "describe('a b', () => { describe('c', () => { it('d', () => {}); }); it('d', () => { throw 1; }); it('off'); });"
    repo.with_node_modules()
    tests = repo.tests({"a.js": source}, 3, runners={"mocha": MOCHA})
    assert tests == [("a b > c > d", "pass"), ("a b > d", "fail"), ("a b > off", "skipped")]
    hooked = "describe('s', () => { after(() => { throw new Error(); }); it('a', () => {}); });"
    assert repo.tests({"a.js": hooked}, 3, runners={"mocha": MOCHA}) == [("s > a", "error")]


def test_bats_takes_its_names_from_the_report(repo):
    runners = {
        "bats": {
            "files": "*.bats",
            "command": "node_modules/bats/bin/bats -F junit {files} > {junit}",
        }
    }
    source = (
        '@test "adds <up>" {\n  true\n}\n@test "breaks" {\n  false\n}\n@test "off" {\n  skip\n}\n'
    )
    repo.with_node_modules()
    assert repo.tests({"a.bats": source}, 3, runners=runners) == [
        ("adds <up>", "pass"),
        ("breaks", "fail"),
        ("off", "skipped"),
    ]
    assert repo.tests({}, select="a.bats::adds *", runners=runners) == [("adds <up>", "pass")]
    repo.edit("a.bats", "true", ":").playback("--no-run", code=1)
    assert "`{junit}`" in repo.ask({"tests": "a.bats"}).playback(code=2).err


PASSING = """echo '<testsuite><testcase name="a"/></testsuite>' > {junit}"""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (PASSING, [("a", "pass")]),
        (PASSING + "; false", [("a", "error")]),
        ("true {junit}", [("a.sh", "error")]),
        ("echo '<testsuite>' > {junit}", [("a.sh", "error")]),
        (PASSING.replace('name="a"', 'name="a" file="other.sh"'), [("a.sh", "missing")]),
    ],
)
def test_only_a_fresh_whole_report_gives_a_pass(repo, command, expected):
    for each in (PASSING, command):
        tests = repo.tests({"a.sh": "a"}, None, runners={"own": {"files": "*.sh", "command": each}})
    assert tests == expected


def test_a_commands_missing_program_is_a_runner_that_is_not_installed(repo):
    runners = {"own": {"files": "*.sh", "command": "no-such-runner {files} > {junit}"}}
    result = repo.write({"a.sh": ""}).ask({"tests": "a.sh"}, runners=runners).playback(code=2)
    assert "no-such-runner: command not found" in result.err


def test_a_shadowed_function_does_not_get_the_others_pass(repo):
    source = "# @playback c1/q1\ndef test_a(): assert False\ndef test_a(): pass\n"
    assert repo.write({"test_a.py": source}).ask({}).playback(code=3).tests == [
        ("test_a", "not-run")
    ]


def test_a_report_without_files_gives_no_pass_to_a_name_that_two_files_have(repo):
    runners = {"own": {"files": "*.js", "command": PASSING}}
    assert repo.tests({"a.js": "it('a', f);"}, runners=runners) == [("a", "pass")]
    assert repo.tests({"b.js": "it('a', g);"}, 3, runners=runners) == [("a", "not-run")]
