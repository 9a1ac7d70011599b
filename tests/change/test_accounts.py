"""Every changed file is accounted for, and the card says so."""

import pytest
from branches import Branch, found, notes


@pytest.fixture
def branch(tmp_path):
    return Branch(tmp_path)


def with_a_cycle(branch, body):
    branch.write({"docs/design/c1.md": "# One\n\n## Playback Questions\n\n- Question 1?\n"})
    branch.code(double="n * 2", more="n + 1").tested_by(branch.doubles, branch.test("adds", body))
    branch.ask({"tests": f"{branch.test_file}::adds"}).playback()
    return branch


@pytest.mark.parametrize(
    "path", ["run.sh", "package-lock.json", "dist/a.js", "docs/method/playback.yaml"]
)
def test_what_tests_cannot_vouch_for_is_unchecked(branch, path):
    assert found(branch.write({path: "{}\n"}).check()) == [("unchecked", path)]


def test_a_changed_mode_is_unchecked(branch):
    (branch.root / branch.source).chmod(0o755)
    assert found(branch.check()) == [("unchecked", branch.source)]


def test_a_deletion_that_no_test_misses_is_unchecked(branch):
    branch.code(double="n * 2", idle="n + 1").onto_the_trunk()
    assert found(branch.code(double="n * 2").check()) == [("unchecked", "idle")]


def test_a_changed_constant_that_no_test_notices_is_unchecked(branch):
    branch.write({"src/limit.js": "const LIMIT = 3;\n"}).onto_the_trunk()
    assert found(branch.edit("src/limit.js", "3", "300").check()) == [("unchecked", "src/limit.js")]


def test_a_new_declaration_is_called_one(tmp_path):
    branch = Branch(tmp_path, "python")
    branch.edit(branch.source, "def double", "__lazy_modules__ = {'math'}\ndef double")
    [finding] = branch.check().json["change"]["findings"]
    assert finding["kind"] == "unchecked" and "declarations" in finding["message"]


def test_exempt_is_read_from_the_trunk_and_never_covers_the_policy(branch):
    policy = "docs/method/playback.yaml"
    branch.write({policy: "exempt: [docs/**, '*.sh']\n"}).onto_the_trunk()
    branch.write({policy: "exempt: ['**']\n", "run.sh": "true\n", "README.md": "Fees.\n"})
    assert found(branch.check()) == [("unchecked", "README.md"), ("unchecked", policy)]


def test_survivors_and_unrun_lines_are_notes(branch):
    branch.edit(branch.source, "  return", "  if (n > 99) {\n    return 0;\n  }\n  return")
    result = branch.check()
    assert found(result) == []
    assert "1 changed line that no test runs" in notes(result) and "if (false)" in notes(result)


def test_what_the_budget_cuts_short_is_unchecked(branch):
    result = branch.code(double="n * 3").check("--budget", "0.001")
    assert {kind for kind, _ in found(result)} == {"unchecked"}
    assert result.json["change"]["files"][0]["account"] == "finding"


def test_a_design_with_code_but_no_scaffold_is_unchecked(branch):
    branch.write({"docs/design/c1.md": "# One\n\n## Playback Questions\n\n- Does it?\n"})
    assert found(branch.check()) == []
    assert found(branch.code(double="n + n").check()) == [("unchecked", "docs/design/c1.md")]


def test_the_branchs_cycle_is_proven_without_a_base(branch):
    result = with_a_cycle(branch, branch.equal("more", 2, 3)).check()
    assert (found(result), result.first["proof"]["verdict"]) == ([], "proven")


def test_a_hollow_question_is_a_finding(branch):
    assert ("hollow", "q1") in found(with_a_cycle(branch, branch.call("more", 2)).check(code=1))


def test_the_branchs_page_must_be_current(branch):
    with_a_cycle(branch, branch.equal("more", 2, 3)).edit(branch.document, "Question 1", "One")
    assert found(branch.check(code=1)) == [("unchecked", "c1")]


def test_a_new_test_that_is_switched_off_is_unchecked(branch):
    branch.tested_by(branch.doubles, branch.test("later", branch.equal("double", 1, 5), off=True))
    assert found(branch.check()) == [("unchecked", "later")]


def test_under_actions_the_card_is_the_summary_and_findings_are_annotations(branch, tmp_path):
    summary = tmp_path / "summary.md"
    branch.code(double="n * 2", rider="n + 1 /* </details><b> */")
    out = branch.run(
        "check", code=1, env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    ).out
    assert "::error file=src/fee.js,line=5::untested: rider." in out
    assert summary.read_text().lstrip().startswith("### This change has findings")
    assert "```diff\n+exports.rider" in summary.read_text()


def test_a_syntax_error_is_named_and_not_taken_for_a_deletion(branch):
    findings = (
        branch.edit(branch.source, "n * 2;\n};", "(n * 2;").check(code=1).json["change"]["findings"]
    )
    assert "SyntaxError" in findings[0]["message"]
    assert ["cannot parse" in finding["message"] for finding in findings[1:]] == [True]


def test_a_file_that_was_moved_is_one_finding(branch):
    branch.write({"src/idle.js": "exports.f = () => 1;\n"}).onto_the_trunk()
    branch.git("mv", "src/idle.js", "src/other.js")
    assert found(branch.check()) == [("unchecked", "src/other.js")]


def test_a_formatted_type_is_nothing(branch):
    branch.write({"src/a.ts": "export interface A { b?: string }\n"}).onto_the_trunk()
    assert (
        found(branch.write({"src/a.ts": "export interface A {\n  b?: string;\n}\n"}).check()) == []
    )


def test_the_verdict_counts_the_mutants_that_the_tests_miss(branch):
    branch.edit(branch.source, "  return", "  if (n > 99) return 0;\n  return")
    assert "though they miss 1 of its" in branch.run("check").out


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("const { over } = require('./strict.js');\n", "const { over } = require('./lax.js');\n"),
        ("let LIMIT = 5;\n", "let LIMIT = 5;\nLIMIT = 5000;\n"),
        ("", "const impl = require('../test/impl.js');\n"),
    ],
    ids=["import", "constant", "test code"],
)
def test_what_rides_along_with_a_tested_function_is_unchecked(branch, old, new):
    code = branch.read(branch.source)
    branch.write(dict.fromkeys(("src/strict.js", "src/lax.js", "test/impl.js"), "\n"))
    branch.write({branch.source: old + code}).onto_the_trunk()
    branch.write({branch.source: new + code.replace("n * 2", "n + n")})
    assert found(branch.check()) == [("unchecked", branch.source)]


def test_a_refusal_that_a_tested_function_loses_is_unchecked(branch):
    branch.edit(branch.source, "  return", "  if (n < 0) throw new Error('no');\n  return")
    assert found(branch.onto_the_trunk().code(double="n + n").check()) == [("unchecked", "double")]


def test_a_function_whose_faults_only_crash_is_unchecked(branch):
    branch.code(double="n * 2", same="n")
    branch.tested_by(branch.doubles, branch.test("same", "fee.same('a').length;"))
    assert found(branch.check()) == [("unchecked", "same")]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/method/playback/c1/deploy.sh", "true\n"),
        ("test/b.test.js", "const a = (;\n"),
        ("src/limit.js", "const LIMIT = 99999;\n"),
        ("caf\udce9.txt", "\n"),
    ],
)  # fmt: skip
def test_no_new_file_goes_without_a_word(branch, path, text):
    assert found(branch.write({path: text}).check()) == [("unchecked", path)]


@pytest.mark.extended
def test_code_that_only_imports_a_name_like_a_tests_is_code(tmp_path):
    source = "from fee.kinds import TestFee\n\ndef idle(n):\n    return n + 1\n"
    branch = Branch(tmp_path, "python").write({"src/fee/old_tests.py": source})
    assert found(branch.check(code=1)) == [("untested", "idle")]
