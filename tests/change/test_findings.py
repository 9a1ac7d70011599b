"""Each finding of `check`, on an unsound branch and on its sound neighbour, in each language."""

import pytest
from branches import EACH_FORM, Branch, found, notes


@pytest.fixture(params=EACH_FORM)
def branch(request, tmp_path):
    return Branch(tmp_path, request.param)


def test_a_regression_in_another_file_is_failing(branch):
    assert found(branch.code(double="n * 3").check(code=1))[0] == ("failing", "doubles")


def test_a_test_that_fails_on_the_trunk_too_is_a_note(branch):
    branch.tested_by(branch.doubles, branch.test("old", branch.equal("double", 1, 9)))
    result = branch.onto_the_trunk().code(double="2 * n").check()
    assert found(result) == []
    assert "on the trunk too" in notes(result)


def test_a_regression_whose_test_was_weakened_is_broken(branch):
    branch.code(double="n * 3").tested_by(branch.test("doubles", branch.equal("double", 0, 0)))
    assert found(branch.check(code=1))[0] == ("broken", "doubles")


def test_a_test_that_was_only_extended_is_no_finding(branch):
    lines = branch.equal("double", 3, 6), branch.equal("double", 0, 0)
    assert found(branch.tested_by(branch.test("doubles", *lines)).check()) == []


def test_a_test_that_was_switched_off_is_dropped(branch):
    branch.tested_by(branch.test("doubles", branch.equal("double", 3, 6), off=True))
    assert found(branch.check(code=1)) == [("dropped", "doubles")]


def test_a_test_that_was_moved_and_renamed_is_no_finding(branch):
    (branch.root / branch.test_file).unlink()
    moved = branch.test("twice", branch.equal("double", 3, 6))
    assert found(branch.tested_by(moved, file=branch.test_file.replace("fee", "b")).check()) == []


def test_a_function_that_rides_along_is_untested(branch):
    assert found(branch.code(double="n * 2", rider="n + 1").check(code=1)) == [
        ("untested", "rider")
    ]


def test_a_new_function_with_its_test_is_vouched_for(branch):
    branch.code(double="n * 2", more="n + 1")
    branch.tested_by(branch.doubles, branch.test("adds", branch.equal("more", 2, 3)))
    result = branch.check()
    assert found(result) == []
    accounts = {file["file"]: file["account"] for file in result.json["change"]["files"]}
    assert accounts == {branch.source: "tested", branch.test_file: "tests"}


def test_a_function_that_is_only_called_is_hollow(branch):
    branch.code(double="n * 2", more="n + 1")
    branch.tested_by(branch.doubles, branch.test("adds", branch.call("more", 2)))
    assert found(branch.check(code=1)) == [("hollow", "more")]


def test_a_rewrite_that_an_older_test_pins_is_not_hollow(branch):
    assert found(branch.code(double="n + n").check()) == []


def test_a_new_test_that_passes_without_the_change_is_unproven(branch):
    branch.code(double="n + n")
    branch.tested_by(branch.doubles, branch.test("again", branch.equal("double", 4, 8)))
    assert found(branch.check(code=1)) == [("unproven", "again")]


def test_a_new_test_with_no_change_to_the_code_is_not_unproven(branch):
    branch.tested_by(branch.doubles, branch.test("again", branch.equal("double", 4, 8)))
    assert found(branch.check()) == []


def test_another_edit_to_an_older_test_is_unchecked(branch):
    branch.tested_by(branch.test("doubles", branch.equal("double", 2, 4)))
    assert found(branch.check()) == [("unchecked", "doubles")]


def test_comments_and_prose_are_nothing(branch):
    comment = "# Fees.\n" if branch.language == "python" else "// Fees.\n"
    branch.write({branch.source: comment + branch.read(branch.source), "README.md": "Fees.\n"})
    assert found(branch.check()) == []


def test_functions_of_a_file_that_are_unchecked_for_one_reason_are_one_finding(tmp_path):
    branch = Branch(tmp_path).code(double="n * 2", more="n + 1")
    branch.tested_by(branch.doubles, branch.test("adds", branch.equal("more", 2, 3)))
    branch.onto_the_trunk().write(
        {branch.source: branch.read(branch.source).replace("(n)", "(n, _)")}
    )
    [finding] = branch.check().json["change"]["findings"]
    assert (finding["kind"], len(finding["others"]), len(finding["diff"])) == ("unchecked", 1, 4)
