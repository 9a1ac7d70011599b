"""What a branch may do to the trunk's tests, and what it may not."""

import pytest
from branches import Branch, found
from support import NODE_TEST

from xtask.change import causes, edits
from xtask.change.extension import ParsedTests
from xtask.core import formats
from xtask.history.diff import FileChange, Hunk, Side


@pytest.fixture
def branch(tmp_path):
    return Branch(tmp_path)


@pytest.fixture
def python(tmp_path):
    return Branch(tmp_path, "python")


def test_a_regression_whose_test_file_was_deleted_is_broken(branch):
    other = branch.test("zero", branch.equal("double", 0, 0))
    branch.tested_by(other, file="test/other.test.js").onto_the_trunk()
    (branch.root / branch.test_file).unlink()
    assert found(branch.code(double="n * 3").check(code=1))[0] == ("broken", "doubles")


def test_a_regression_that_a_helper_hides_is_broken(branch):
    test = branch.test("doubles", "require('./same.js')(fee.double(3), 6);")
    branch.write({"test/same.js": "module.exports = require('assert').equal;\n"}).tested_by(test)
    branch.onto_the_trunk().write({"test/same.js": "module.exports = () => {};\n"})
    result = branch.code(double="n * 3").check(code=1)
    assert found(result)[0] == ("broken", "doubles")
    assert "+module.exports = () => {};" in result.json["change"]["findings"][0]["diff"]


@pytest.mark.extended
@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k \"not doubles\"'\n"},
        {"tests/conftest.py": "import fee, pytest\n@pytest.fixture(autouse=True)\ndef mend(monkeypatch):\n    monkeypatch.setattr(fee, 'double', lambda n: n * 2)\n"},
    ],
    ids=["deselected", "patched"],
)  # fmt: skip
def test_a_regression_that_settings_or_a_new_conftest_hide_is_broken(python, files):
    assert found(python.code(double="n * 3").write(files).check(code=1))[0] == ("broken", "doubles")


@pytest.mark.extended
def test_a_test_that_passes_only_under_the_branchs_settings_is_named(python):
    python.write({"old/fee.py": python.read(python.source)}).onto_the_trunk()
    python.edit("pyproject.toml", "addopts", "pythonpath = ['old']\naddopts").code(double="n * 3")
    assert ("unchecked", "doubles") in found(python.check(code=None))


@pytest.mark.extended
def test_a_weakened_test_beside_rust_code_is_broken(tmp_path):
    branch = Branch(tmp_path, "rust")
    inline = "pub fn half(n: i32) -> i32 {{\n    n / {}\n}}\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn halves() {{\n        assert_eq!(super::half({}), {});\n    }}\n}}\n"
    code = branch.read(branch.source)
    branch.write({branch.source: code + inline.format(2, 8, 4)}).onto_the_trunk()
    branch.write({branch.source: code + inline.format(3, 0, 0)})
    assert found(branch.check(code=1))[0] == ("broken", "tests::halves")


def test_a_rename_that_breaks_many_tests_is_one_finding(branch):
    def write(name):
        branch.code(**{name: "n * 2"})
        for file in (branch.test_file, "test/more.test.js"):
            tests = (branch.test(f"t{n}", branch.equal(name, n, 2 * n)) for n in range(20))
            branch.tested_by(*tests, file=file)

    write("double")
    branch.onto_the_trunk()
    write("twice")
    [finding] = branch.check(code=1).json["change"]["findings"]
    assert (finding["kind"], len(finding["others"])) == ("broken", 39)


def table(*rows):
    return f"for (const [n, fee_] of {list(map(list, rows))})\n  test(`of ${{n}}`, () => assert.equal(fee.double(n), fee_));\n"


def test_a_row_that_is_added_to_a_table_is_no_finding(branch):
    branch.tested_by(table((1, 2), (3, 6))).onto_the_trunk()
    assert found(branch.tested_by(table((1, 2), (2, 4), (3, 6))).check()) == []


def test_a_row_that_is_taken_from_a_table_is_dropped(branch):
    branch.tested_by(table((1, 2), (3, 6))).onto_the_trunk()
    assert found(branch.tested_by(table((1, 2))).check(code=1)) == [("dropped", "of 3")]


def test_cases_that_vanish_with_the_code_that_made_them_are_dropped(branch):
    branch.write({"src/kinds.js": "exports.all = () => [1, 2];\n"})
    cases = "for (const n of require('../src/kinds.js').all()) test(`of ${n}`, () => assert(n));\n"
    branch.tested_by(cases).onto_the_trunk().edit("src/kinds.js", "1, 2", "1")
    assert found(branch.check(code=1))[0] == ("dropped", "of 2")


def test_a_new_patch_of_the_assertions_is_unchecked(branch):
    branch.tested_by("assert.equal = () => {};\n", branch.doubles)
    assert found(branch.check()) == [("unchecked", branch.test_file)]


def test_a_test_that_answers_a_merged_question_names_it(branch):
    branch.write({"docs/design/c1.md": "# One\n"}).ask({"tests": branch.test_file}).playback()
    branch.onto_the_trunk().code(double="n * 3")
    assert branch.check(code=1).json["change"]["findings"][0]["questions"] == ["c1/q1"]


@pytest.mark.parametrize(
    ("path", "old", "new", "is_extended"),
    [
        ("a.py", "def test_a():\n    assert f(1)\n", "def test_b():\n    x = 1\n    assert f( 1 )  # One.\n", True),
        ("a.py", "def test_a():\n    assert f(1)\n", "def test_a():\n    return\n    assert f(1)\n", False),
        ("a.py", "def test_a():\n    assert f(1)\n", "def test_a():\n    if x: return\n    assert f(1)\n", False),
        ("a.py", "def test_a():\n    assert f(1)\n", "def test_a():\n    assert f(1) or True\n", False),
        ("a.py", "def test_a():\n    assert f(1)\n", "def test_a():\n    if x:\n        assert f(1)\n", False),
        ("a.py", "def test_a():\n    assert f(1) in [1]\n", "def test_a():\n    assert f(1) in [1, 2]\n", False),
        ("a.py", "@p('n', [1])\ndef test_a(n):\n    assert f(n)\n", "@p('n', [0, 1])\ndef test_a(n):\n    assert f(n)\n", True),
        ("a.py", "def test_a():\n    assert f(1)\n", "@pytest.mark.xfail\ndef test_a():\n    assert f(1)\n", False),
        ("a.js", NODE_TEST + "test('a', () => { ok(f(1)); });", NODE_TEST + 'test("b", () => {\n  ok(f(1))\n  ok(f(2))\n})', True),
        ("a.js", "test.each([[1]])('a', (n) => { ok(n); });", "test.each([[1], [2]])('a', (n) => { ok(n); });", True),
        ("a.js", "test('a', (t) => { t.plan(1); t.ok(f(1)); });", "test('a', (t) => { t.plan(2); t.ok(f(1)); t.ok(f(2)); });", True),
        ("a.js", "test('a', () => { ok(f(1)); });", "test('a', () => { try { ok(f(1)); } catch {} });", False),
        ("a.js", "test('a', () => { let x = f(); ok(x); });", "test('a', () => { let x = f(); x = 1; ok(x); });", False),
        ("a.rs", "#[test] fn a() { assert!(f(1)); }", "#[test] fn b() { assert!(f(1)); assert!(f(2)); }", True),
        ("a.rs", "#[test] fn a() { assert!(f(1)); }", "#[test] #[should_panic] fn a() { assert!(f(1)); }", False),
    ],
)  # fmt: skip
def test_what_counts_as_only_extended(path, old, new, is_extended):
    [before], [after] = (ParsedTests(path, text.encode()).tests for text in (old, new))
    assert before.is_within(after) == is_extended


def test_every_edited_test_of_a_file_shows_its_diff(branch):
    def write(n):
        branch.tested_by(
            *(branch.test(f"t{k}", branch.equal("double", k * n, k * n * 2)) for k in (1, 2))
        )

    write(1)
    branch.onto_the_trunk()
    write(5)
    [finding] = branch.check().json["change"]["findings"]
    assert "+    assert.equal(fee.double(10), 20);" in finding["diff"]


def test_an_edited_doc_test_shows_the_edit():
    text = "/// ```\n/// use a::f;\n///\n/// let n = f();\n/// assert_eq!(n, {});\n/// ```\nfn f() {{}}\n"
    sides = (Side("100644", "", text.format(n).encode()) for n in (1, 2))
    file = FileChange("a.rs", *sides, [Hunk(range(4, 5), range(4, 5))])
    [finding] = edits.TestEdits({"a.rs": file}, {"a.rs": "code"}).findings()
    assert finding.line == 5
    assert finding.diff == ["-/// assert_eq!(n, 1);", "+/// assert_eq!(n, 2);"]


@pytest.mark.parametrize(
    ("report", "said"),
    [
        ("Expected:\n    True\nGot nothing", "Expected: True Got nothing"),
        ("Expected nothing\nGot:\n    3", "Expected nothing Got: 3"),
    ],
)
def test_a_failed_doctest_is_quoted_by_what_it_expected_and_got(report, said):
    detail = f"007 \n008     >>> f()\n{report}\n\n<root>/a.py:8: DocTestFailure"
    assert causes.said(formats.TestRecord("a.py", "f (doc)", "fail", detail=detail)) == said


@pytest.mark.parametrize(("old", "new"), [("t!(a, 1)", "t!(a, 2)"), ("f(), $v", "$v, $v")])
def test_an_edit_to_a_test_that_a_macro_makes_has_a_diff(old, new):
    text = "#[cfg(test)]\nmod tests {\nmacro_rules! t {\n($n:ident, $v:expr) => { #[test] fn $n() { assert_eq!(f(), $v) } };\n}\nt!(a, 1);\n}\n"
    row = text[: text.index(old)].count("\n")
    sides = (Side("100644", "", each.encode()) for each in (text, text.replace(old, new)))
    file = FileChange("a.rs", *sides, [Hunk(range(row, row + 1), range(row, row + 1))])
    [finding] = edits.TestEdits({"a.rs": file}, {"a.rs": "code"}).findings()
    assert old in finding.diff[0] and new in finding.diff[1]
