"""node:test, on the Node that is on PATH and on a current release."""

import pytest
from support import NODE_TEST, path_with

CASES = {
    "nesting and states": (
        """
        test('top', async (ctx) => {
          await ctx.test('good', () => {});
          await ctx.test('bad', () => { throw 1; });
        });
        describe.skip('off', () => { it('inside', () => {}); });
        test.todo('later');
        test('at run time', (t) => t.skip());
        test('options', { skip: true }, async (t) => { await t.test('child', () => {}); });
        test(function named() {});
        """,
        [("at run time", "skipped"), ("later", "skipped"), ("named", "pass"), ("off > inside", "skipped"),
         ("options", "skipped"), ("options > child", "skipped"), ("top", "fail"), ("top > bad", "fail"),
         ("top > good", "pass")],
    ),
    "awkward names": (
        r"""test('a "b" \'c\' # d | <Row /> `e` \\ (.*\nf\u00e9', () => {});""",
        [("a \"b\" 'c' # d | <Row /> `e` \\ (.*\nfé", "pass")],
    ),
    "loops and twins": (
        """
        for (const n of [1, 2]) test(`case ${n}`, () => { if (n == 2) throw 1; });
        test('twin', () => {});
        test('twin', () => { throw 1; });
        """,
        [("case 1", "pass"), ("case 2", "fail"), ("twin", "fail"), ("twin", "pass")],
    ),
    "never reached": (
        "test('a', () => {}); if (false) test('b', () => {});",
        [("a", "pass"), ("b", "not-run")],
    ),
    "empty file": ("", [("a.test.js", "missing")]),
    "exit": ("test('quits', () => process.exit(0));", [("quits", "not-run")]),
    "exit in a loop": (
        """for (const n of [1, 2]) test(`case ${n}`, async () => {
             await new Promise((done) => setTimeout(done, 200)); if (n == 2) process.exit(0);
           });""",
        [("case ${n}", "not-run"), ("case 1", "pass")],
    ),
    "throw on import": ("require('./absent'); test('a', () => {});", [("a", "error")]),
    "hooks": (
        """
        describe('b', () => { before(() => { throw 1; }); it('x', () => {}); });
        describe('a', () => { after(() => { throw 1; }); it('x', () => {}); });
        test('c', () => {});
        """,
        [("a > x", "error"), ("b > x", "error"), ("c", "pass")],
    ),
    "the file's own hook": ("after(() => { throw 1; }); test('a', () => {});", [("a", "error")]),
    "a late throw": (
        "test('a', () => { setTimeout(() => { throw new Error(); }, 20); }); test('b', () => { throw 1; });",
        [("a", "error"), ("b", "fail")],
    ),
    "an exit code": ("test('a', () => { process.exitCode = 1; });", [("a", "error")]),
}  # fmt: skip


@pytest.fixture(params=["on PATH", pytest.param("current", marks=pytest.mark.extended)])
def repo(repo, request):
    if request.param == "current":
        repo.env["PATH"] = path_with(request.getfixturevalue("conda_bin"))
    return repo


@pytest.mark.parametrize("case", CASES)
def test_names_and_states(repo, case):
    source, expected = CASES[case]
    assert sorted(repo.tests({"a.test.js": NODE_TEST + source}, None)) == expected


def test_a_file_name_is_not_a_glob(repo):
    files = {
        "[id].test.mjs": "import t from 'node:test'; import './x.mjs'; t('own', () => {});",
        "x.mjs": "",
    }
    files["i.test.mjs"] = "import t from 'node:test'; t('other', () => {});"
    assert repo.tests(files) == [("own", "pass")]


def test_a_marker_on_one_twin_takes_that_twin(repo):
    source = "test('twin', () => {});\n// @playback c1/q1\ntest('twin', () => { throw 1; });"
    assert repo.write({"a.test.js": NODE_TEST + source}).ask({}).playback(code=3).tests == [
        ("twin", "fail")
    ]


def test_tests_from_a_helper_are_listed_and_tied_to_the_file(repo):
    helper = NODE_TEST + "module.exports = (n) => test(`shared ${n}`, () => {});"
    files = {"a.test.js": "require('./helper')(1);", "helper.js": helper}
    assert repo.tests(files, env={"NODE_TEST_CONTEXT": "child-v8"}) == [("shared 1", "pass")]
    repo.edit("a.test.js", "1", "2").playback("--no-run", code=1)
