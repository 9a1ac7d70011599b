"""Honest work does not go red because of what happened on the trunk."""

import pytest
from branches import Branch, found
from gated import DESIGN, POLICY, Gated, seats
from keys import DEFAULTS, REVOKED, SIGNERS, Key

MORE = "src/more.js"


@pytest.fixture
def branch(tmp_path):
    return Gated(tmp_path)


@pytest.fixture
def signed(branch):
    branch.with_a_cycle().approve("q-001")
    return branch


@pytest.fixture
def merged(signed):
    signed.merge_commit = signed.squash()
    return signed


def test_a_tested_change_needs_nobody(branch):
    assert seats(branch.with_a_feature().gate()) == {"Human": "pending"}
    assert branch.run("next").out.startswith("The gate is met")


def test_an_approval_answers_a_finding(branch):
    branch.code(double="n * 2", idle="n + 1").gate(code=1)
    branch.approve()
    assert found(branch.gate()) == [("untested", "idle")]


def test_a_change_can_be_approved_where_there_is_no_test(branch):
    branch.git("rm", "-q", branch.test_file)
    branch.onto_the_trunk().code(double="n * 3").approve()
    assert "No test was found" in branch.gate().out


def test_a_signed_branch_stays_green_wherever_the_trunk_goes(branch):
    # Its test stands in a file to which the trunk adds one too.
    branch.tested_by(branch.doubles, "\n\n\n// More\n").onto_the_trunk()
    branch.code(double="n * 2", more="n + 1").write({"docs/design/c1-fee.md": DESIGN})
    adds = branch.test("adds one", branch.equal("more", 1, 2))
    branch.tested_by(branch.doubles, "\n\n\n// More\n", adds).run("init")
    branch.run("playback")
    branch.approve("q-001")
    zero = branch.test("doubles zero", branch.equal("double", 0, 0))
    theirs = branch.git("show", f"main:{branch.test_file}").replace("test(", f"{zero}test(", 1)
    branch.on_the_trunk({branch.test_file: f"{theirs}\n", "src/other.js": "exports.a = 1;\n"})
    approved = branch.gate_as_read().json["change"]["id"]

    branch.git("checkout", "-q", "--detach", "main")
    branch.git("merge", "-q", "--no-ff", "--no-edit", "work")
    assert branch.gate().json["change"]["id"] == approved, "in a merge queue"
    branch.git("rebase", "-q", "main", "work")
    assert branch.gate_as_read().json["change"]["id"] == approved, "after a rebase"
    branch.git("reset", "-q", "--soft", "main")
    branch.commit()
    assert branch.gate_as_read().json["change"]["id"] == approved, "after a squash"


def test_a_review_fix_after_close_needs_only_a_new_approval(branch):
    branch.write({DEFAULTS: POLICY + "mutate: true\n"}).onto_the_trunk()
    branch.with_a_cycle().run("prove")
    branch.approve("q-001")
    branch.run("close", "c1")
    branch.edit(MORE, "n + 1", "1 + n").approve()
    branch.gate()


def test_a_required_proof_is_made_by_check(branch):
    branch.write({DEFAULTS: POLICY + "require_proof: true\n"}).onto_the_trunk()
    branch.with_a_cycle().approve("q-001")
    assert branch.gate().first["proof"]["verdict"] == "proven"


def test_a_revert_can_merge(merged):
    merged.git("revert", "--no-edit", merged.merge_commit)
    merged.gate_as_read(code=1)
    merged.approve()
    findings = merged.gate().json["change"]["findings"]
    assert [f["message"] for f in findings if f["file"] == MORE] == ["This file was deleted."]


def test_a_branch_stacked_on_a_squashed_one_is_judged_alone(signed):
    signed.git("checkout", "-q", "-b", "stacked")
    signed.with_a_feature("most", "adds nine", 9).commit()
    alone = signed.run("status", "--gate", "--trust", "work", "--json").json["change"]["id"]
    signed.on_the_trunk({"README.md": "Fees.\n"}).squash()
    signed.git("checkout", "-q", "stacked")
    result = signed.gate()
    assert (result.json["change"]["id"], result.json["cycles"]) == (alone, [])


def test_a_design_alone_can_merge(branch):
    branch.write({"docs/design/c1.md": DESIGN}).gate()
    branch.gate_as_read()
    branch.run("next")


def test_the_branch_that_adopts_xtask_can_merge(tmp_path):
    branch, key = Branch(tmp_path), Key(tmp_path / "key")
    branch.write({DEFAULTS: POLICY, SIGNERS: f"Human {key.public}"})
    branch.run("status", "--gate", "--trust", "main")
    branch.write({"docs/design/c1.md": "# One\n"}).ask({"manual": True}).playback()
    branch.check("--gate", "--trust", "main", code=1)
    branch.run("sign", "q1", "--as", "Human", "--key", key.file)
    assert branch.check("--gate", "--trust", "main").json["change"]["signoffs"] == []


def test_a_merged_cycle_is_a_record(merged):
    (merged.root / "docs/design/c1.md").unlink()
    merged.edit("test/more.test.js", "adds one", "adds just one")
    merged.write({SIGNERS: "", DEFAULTS: POLICY + "timeout: 9\n"}).onto_the_trunk()
    before = merged.snapshot()
    merged.run("playback", "--all")
    assert "It is merged" in merged.run("playback", "c1").err
    assert merged.snapshot() == before
    merged.run("playback", "--all", "--check", "--gate", "--trust", "main")
    result = merged.status()
    assert (result.cycle["closed"], result.cycle["commit"]) == (True, merged.merge_commit)
    assert result.seats == {"q-001": ["approved"]}, "its key was listed then"
    replayed = merged.run("replay", "--all", "--runs", "1", "--json").cycle["replay"]
    assert (replayed["ok"], replayed["commit"]) == (True, merged.merge_commit)


def test_a_key_that_is_revoked_later_turns_no_other_work_red(merged):
    merged.write({REVOKED: merged.key.public}).onto_the_trunk()
    merged.write({"README.md": "Fees.\n"}).gate_as_read()
    assert merged.status().seats == {"q-001": ["unsigned"]}


def test_editing_its_scaffold_reopens_a_merged_cycle(merged):
    assert "edit its scaffold" in merged.run("tie", "c1", "q-001", "--witness", "true", code=2).err
    merged.edit(merged.scaffold, "# witness:", "witness: echo").run("playback")
    assert merged.gate_as_read(code=1).seats == {"q-001": ["outdated"]}


def test_a_reopened_cycle_need_not_prove_again_what_was_merged(merged):
    merged.edit(merged.scaffold, "# witness:", "note: For one.\n    # witness:").run("playback")
    merged.approve("q-001")
    assert found(merged.gate()) == [("unchecked", merged.scaffold)]
    assert "is unproven" not in merged.run("report", "--output", "/dev/stdout").out
    merged.edit("test/more.test.js", "(1), 2", "(2), 3").run("playback")
    assert ("unproven", "q-001") in found(merged.gate(code=1))
    merged.approve("q-001")
    merged.gate()


def test_a_scaffold_that_was_merged_unplayed_asks_nothing(branch):
    branch.write({"docs/design/c1.md": DESIGN}).run("init")
    branch.onto_the_trunk().run("playback", "--all", "--check")
    branch.gate_as_read()
    branch.with_a_feature().run("init", "c1")
    assert branch.run("playback", "--json").first["result"] == "pass"


def test_prove_points_to_the_key_where_the_trunk_moved(tmp_path):
    branch = Gated(tmp_path, policy="", keyed=False).with_a_feature()
    branch.write({"docs/design/c1.md": "# One\n"})
    branch.ask({"tests": "test/more.test.js"}, base=branch.base, mutate=True).playback()
    branch.run("prove", "c1")
    branch.commit()
    branch.on_the_trunk({"src/other.js": "exports.a = (n) => n + 1;\n"}).git("rebase", "-q", "main")
    assert "With the shared key `trunk`" in branch.run("prove", "c1", "--check", code=1).err


def test_a_closed_cycle_is_read_whatever_became_of_the_shared_keys(repo):
    repo.write({"docs/design/c1.md": "# One\n"}).ask(
        {"manual": True}, sponsors=["Human"]
    ).playback()
    repo.sign("q1", seat="Human")
    repo.run("close", "c1")
    assert repo.write({DEFAULTS: "nonsense: 1\n"}).status("--gate").seats == {"q1": ["approved"]}
