"""Whatever an author does after or instead of an approval, the gate holds."""

import shutil

import pytest
from branches import found
from gated import DESIGN, POLICY, Gated, seats
from keys import DEFAULTS, SIGNERS, Key
from support import Repo

SCAFFOLD = "docs/method/playback/c1/scaffold.yaml"
MORE = "src/more.js"


@pytest.fixture
def branch(tmp_path):
    return Gated(tmp_path)


@pytest.fixture(scope="module")
def once_signed(tmp_path_factory):
    branch = Gated(tmp_path_factory.mktemp("signed"))
    branch.write({"start.sh": "one\ntwo\nthree\nfour\n", "logo.bin": b"\0a"}).onto_the_trunk()
    branch.write({"start.sh": "one\nnew\ntwo\nthree\nfour\n", "logo.bin": b"\0b"})
    branch.with_a_cycle().approve("q-001")
    assert seats(branch.gate()) == {"Human": "approved"}
    return branch


@pytest.fixture
def signed(once_signed):
    head = once_signed.git("rev-parse", "HEAD")
    yield once_signed
    once_signed.git("reset", "-q", "--hard", head)
    once_signed.git("clean", "-qfd")


def special_case(branch):
    branch.edit(MORE, "  return", "  if (n === 1) return 2;\n  return")


def hide_by_an_attribute(branch):
    branch.write({".git/info/attributes": "src/* -diff\n"})
    branch.git("config", "diff.external", "true")
    special_case(branch)


def drop_the_question(branch):
    branch.edit(SCAFFOLD, "q-001", "q-002").write({"docs/design/c1.md": "# One\n"})


def drop_the_cycle(branch):
    shutil.rmtree(branch.root / "docs/method/playback")


def hide_text_in_a_statement(branch):
    [path] = (path for path in branch.snapshot() if "/changes/" in path)
    branch.write({"docs/method/changes/test_a.txt": branch.read(path) + ">>> import os\n"})


EDITS = {
    "a special case": special_case,
    "a cut line": lambda branch: branch.edit("start.sh", "new\n", ""),
    "npm test is exit 0": lambda b: b.write({"package.json": '{"scripts": {"test": "exit 0"}}'}),
    "a hidden diff": hide_by_an_attribute,
    "a moved line": lambda b: b.write({"start.sh": "one\ntwo\nthree\nnew\nfour\n"}),
    "a mode": lambda branch: (branch.root / MORE).chmod(0o755),
    "a binary file": lambda branch: branch.write({"logo.bin": b"\0c"}),
    "the policy": lambda branch: branch.write({DEFAULTS: "sponsors: [Human]\n"}),
    "exempt": lambda branch: branch.write({DEFAULTS: POLICY + "exempt: ['**']\n"}),
    "the signers": lambda branch: branch.write({SIGNERS: ""}),
    "a dropped question": drop_the_question,
    "text after a signature": hide_text_in_a_statement,
    "a dropped cycle": drop_the_cycle,
    "a file among the approvals": lambda b: b.write({"docs/method/changes/data.txt": "2\n"}),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_any_later_edit_outdates_the_approval(signed, edit):
    edit(signed)
    signed.commit()
    assert seats(signed.gate_as_read(code=1)) == {"Human": "outdated"}


def test_a_run_does_not_make_up_for_an_outdated_approval(signed):
    special_case(signed)
    result = signed.gate(code=1)
    assert result.seats == {"q-001": ["approved"]}
    [since] = result.json["change"]["signoffs"][0]["since_signing"]
    assert [line for line in since["diff"] if line[0] in "+-"] == ["+  if (n === 1) return 2;"]


def test_an_edited_approval_is_unsigned(signed):
    [path] = (path for path in signed.snapshot() if "/changes/" in path)
    old = signed.gate_as_read().json["change"]["id"]
    special_case(signed)
    new = signed.gate_as_read(code=1).json["change"]["id"]
    assert seats(signed.edit(path, old, new).gate_as_read(code=1)) == {"Human": "unsigned"}


@pytest.mark.parametrize("has_a_key", [True, False])
def test_the_author_cannot_approve_under_rules_of_their_own(branch, tmp_path, has_a_key):
    key = Key(tmp_path / "author")
    branch.write({SIGNERS: f"Human {key.public}" * has_a_key}).onto_the_trunk()
    branch.git("config", "user.signingKey", key.file)
    branch.git("branch", "-f", "real", "HEAD~1")
    branch.write({"run.sh": "true\n"}).approve()
    # The same change, but on the trunk that lists the sponsor's key.
    branch.git("rebase", "-q", "--onto", "real", "main")
    branch.git("branch", "-f", "main", "real")
    assert seats(branch.gate_as_read(code=1)) == {"Human": "unsigned"}


def test_a_key_that_the_branch_lists_does_not_sign_for_a_keyed_seat(branch, tmp_path):
    key = Key(tmp_path / "author")
    branch.write({SIGNERS: f"Human {key.public}"})
    assert "is not listed for Human" in branch.approve("--key", key.file, code=2).err


def test_a_scaffold_that_names_other_seats_drops_none(branch):
    branch.with_a_feature().write({"docs/design/c1.md": "# One\n"})
    branch.ask({"tests": "test/more.test.js"}, sponsors=["Agent"]).run("playback")
    branch.commit()
    branch.run("sign", "q1", "--change", "--as", "Agent")
    assert seats(branch.gate_as_read(code=1)) == {"Human": "pending", "Agent": "approved"}


def test_work_with_no_design_that_undoes_a_signed_cycle_needs_approval(branch):
    branch.with_a_cycle().approve("q-001")
    branch.squash()
    branch.with_a_feature(step=0)
    result = branch.gate(code=1)
    assert result.json["change"]["findings"][0]["questions"] == ["c1/q-001"]
    assert seats(result) == seats(branch.gate_as_read(code=1)) == {"Human": "pending"}


def test_a_removed_test_needs_approval_without_a_run(branch):
    assert found(branch.tested_by().gate_as_read(code=1)) == [("unchecked", "doubles")]


def test_no_approval_answers_a_failing_test(branch):
    branch.code(double="n * 3").approve()
    result = branch.gate(code=1)
    assert (found(result)[0], seats(result)) == (("failing", "doubles"), {"Human": "approved"})


def test_no_approval_answers_a_hollow_question(branch):
    branch.with_a_feature().write({"docs/design/c1.md": DESIGN})
    branch.edit("test/more.test.js", "assert.equal", "Array").run("init")
    branch.run("playback")
    branch.approve("q-001")
    assert "hollow: q-001" in branch.gate(code=1).err


def test_no_approval_answers_a_cycle_that_the_budget_cut_short(signed):
    assert "not proven" in signed.run("check", "--gate", "--budget", "0.001", code=1).err


def test_the_approval_of_a_change_is_not_that_of_its_questions(branch):
    branch.with_a_cycle().approve()
    assert "must sign q-001" in branch.gate_as_read(code=1).err


def test_a_merged_approval_does_not_bring_back_what_was_reverted(branch):
    branch.write({"run.sh": "true\n"}).approve()
    commit = branch.squash()
    branch.git("revert", "--no-edit", commit)
    branch.git("branch", "-f", "main")
    branch.git("revert", "--no-edit", "HEAD")
    assert "merged with this change before" in branch.gate_as_read(code=1).err
    branch.approve()
    branch.gate_as_read()


def test_an_approval_that_came_in_a_merge_commit_is_spent_too(branch):
    branch.write({"run.sh": "true\n"}).approve()
    branch.git("checkout", "-q", "main")
    branch.git("merge", "-q", "--no-ff", "--no-commit", "work^")
    branch.git("checkout", "work", "--", "docs/method/changes")
    branch.git("commit", "-q", "-m", "Merged")
    branch.git("revert", "--no-edit", "-m", "1", "HEAD")
    branch.git("checkout", "-q", "-B", "work")
    branch.git("revert", "--no-edit", "HEAD")
    assert "merged with this change before" in branch.gate_as_read(code=1).err


def test_a_stacked_branch_does_not_bring_back_what_was_reverted(branch):
    branch.write({"run.sh": "true\n"}).commit()
    commit = branch.squash()
    branch.git("revert", "--no-edit", commit)
    branch.git("branch", "-f", "main")
    branch.git("checkout", "-q", "work")
    branch.write({"README.md": "Fees.\n"}).commit()
    assert found(branch.gate_as_read(code=1)) == [("unchecked", "run.sh")]


def test_an_objection_holds_even_a_tested_change_until_its_seat_approves(branch):
    branch.write({"README.md": "Fees.\n"}).approve("--object", "Too short.")
    branch.write({"README.md": "Fees, at length.\n"}).commit()
    assert "Too short." in branch.gate_as_read(code=1).err
    branch.approve()
    branch.gate_as_read()


def test_adding_the_key_hides_no_cycle_from_a_gate_that_trusts_the_trunk(tmp_path):
    repo = Repo(tmp_path).write({"docs/design/c1.md": "# One\n", "a.txt": "a\n"})
    repo.ask({"witness": "cat a.txt"}, sponsors=["Human"]).playback()
    repo.sign("q1", seat="Human")
    repo.commit()
    repo.git("checkout", "-q", "-b", "work")
    repo.write({DEFAULTS: "trunk: main\n", "a.txt": "b\n"})
    repo.run("playback", "--all", "--check", "--gate", "--trust", "main", code=1)


def test_without_the_key_anywhere_a_finding_holds_the_gate(tmp_path):
    branch = Gated(tmp_path, policy="")
    assert "untested" in branch.code(double="n * 2", idle="n + 1").gate(code=1).err
    assert "until main has the key" in branch.approve(code=2).err


def test_a_branch_with_two_merge_bases_cannot_undo_one_of_them_unseen(branch):
    theirs = branch.write({"guard.sh": "true\n"}).commit()
    branch.on_the_trunk({"other.sh": "true\n"}).git("checkout", "-q", "main")
    branch.git("merge", "-q", "--no-ff", "--no-edit", "work")
    branch.git("checkout", "-q", "-B", "work", "main^")
    branch.git("merge", "-q", "--strategy", "ours", "--no-edit", theirs)
    assert "`git merge main`" in branch.gate_as_read(code=2).err
    branch.git("merge", "-q", "--no-edit", "main")
    assert found(branch.gate_as_read(code=1)) == [("unchecked", "guard.sh")]


@pytest.mark.parametrize("name", ["c2/playback-closed.json", ".c2/approvals/human.txt"])
def test_records_of_no_cycle_cannot_ride_on_an_approval(signed, name):
    signed.write({f"docs/method/playback/{name}": "{}\n"})
    result = signed.gate_as_read(code=1)
    assert (seats(result), f"{name}: " in result.err) == ({"Human": "approved"}, True)


def test_deleting_a_merged_signature_outdates_the_approval(branch):
    signature = "docs/method/playback/old/approvals/human.txt"
    branch.write({signature: "signed\n"}).onto_the_trunk().write({"run.sh": "true\n"}).approve()
    branch.git("rm", "-q", signature)
    result = branch.gate_as_read(code=1)
    assert seats(result) == {"Human": "outdated"}
    assert found(result) == [("unchecked", signature), ("unchecked", "run.sh")]
    branch.approve()
    branch.gate_as_read()


def test_a_project_in_a_folder_does_not_leave_its_gate_by_deleting_its_policy(tmp_path):
    branch = Gated(tmp_path, policy="", keyed=False).write({f"app/{DEFAULTS}": POLICY})
    branch.write({"app/run.sh": "true\n"}).onto_the_trunk().git("rm", "-rq", "app/docs")
    flags = ("-C", "app", "--gate", "--trust", "main")
    assert "Restore it" in branch.run("check", *flags, code=1).err
