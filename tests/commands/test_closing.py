"""Closing a cycle, checking it years later, and what an author may try with it."""

import json
import os
import pty
import shutil

import pytest
from keys import DEFAULTS, REVOKED, SIGNERS, Key, statements
from support import NODE_TEST, Repo

DESIGN = "# A cycle\n\n## Hill\n\nIt greets.\n\n## Playback Questions\n\n- Question 1?\n"
TRUST = ("--gate", "--trust", "main")


@pytest.fixture
def repo(tmp_path):
    """On main, a program and Human's key. The branch `work` is checked out."""
    repo = Repo(tmp_path / "repo")
    repo.key = Key(tmp_path / "key")
    repo.write(
        {
            "word": "Hi\n",
            SIGNERS: f"Human {repo.key.public}",
            DEFAULTS: "required_sponsors: Human\n",
        }
    )
    repo.commit()
    repo.git("config", "user.signingKey", repo.key.file)
    repo.git("checkout", "-qb", "work")
    return repo


def cycle_of(repo, name="c1", *questions, code=0, **keys):
    cycle = Repo(repo.root, name).write({f"docs/design/{name}.md": DESIGN})
    cycle.ask(*(questions or [{"witness": "cat word"}]), **keys).playback(code=code)
    return cycle


def closed(cycle):
    cycle.sign("q1", seat="Human")
    cycle.run("close", cycle.cycle)
    cycle.commit()
    return cycle


def merged(repo):
    repo.commit()
    repo.git("branch", "-f", "main")
    return repo


def gates(repo, code):
    repo.run("status", *TRUST, code=code)
    return repo.run("playback", "--all", "--check", *TRUST, code=code)


@pytest.mark.extended
def test_a_year_in_small(repo, tmp_path):
    commits = {}
    for name, how in (("c1", "merge"), ("c2", "rebase"), ("c3", "squash")):
        repo.git("checkout", "-qB", "work", "main")
        base = repo.write({f"{name}.js": "exports.f = () => 0;\n"}).commit()
        test = f"test('f', () => require('assert').equal(require('./{name}').f(), 1));"
        repo.write(
            {
                "word": f"{name}\n",
                f"{name}.js": "exports.f = () => 1;\n",
                f"{name}.test.js": NODE_TEST + test,
            }
        )
        question = {"tests": f"{name}.test.js", "witness": "cat word"}
        cycle = cycle_of(
            repo, name, question, base=base, mutate=True, allowed_paths=["word", f"{name}.*"]
        )
        cycle.run("prove", name)
        cycle.sign("q1", seat="Human")
        repo.commit()
        cycle.run("close", name)
        repo.commit()
        gates(repo, 0)
        repo.git("checkout", "-q", "main")
        repo.write({f"other-{name}": ""}).commit()
        if how == "merge":
            repo.git("merge", "-q", "--no-ff", "--no-edit", "work")
        elif how == "rebase":
            repo.git("cherry-pick", "main..work")
        else:
            repo.git("merge", "-q", "--squash", "work")
            repo.commit()
        repo.git("branch", "-qD", "work")
        commits[name] = repo.git("rev-parse", "HEAD")
    repo.git("rm", "-q", "*.js", "docs/design/c3.md")
    repo.write({"docs/releases/v1/design/c1.md": "# Moved, and rewritten\n"}).git(
        "rm", "-q", "docs/design/c1.md"
    )
    repo.write(
        {
            "word": "Bye\n",
            SIGNERS: f"Human {Key(tmp_path / 'new').public}",
            DEFAULTS: "required_sponsors: Other\n",
        }
    )
    repo.commit()
    repo.git("clone", "-q", "--no-local", ".", str(tmp_path / "later"))
    later = Repo(tmp_path / "later")
    gates(later, 0)
    standing = later.run("status", "--json").json["cycles"]
    assert {c["cycle"]: c["commit"] for c in standing if c["closed"]} == commits
    assert commits["c2"][:12] in later.run("report", "--output", "/dev/stdout").out
    replayed = later.run("replay", "--all", "--runs", "1").out
    assert [commit for commit in commits.values() if f"REPLAY-OK {commit}" not in replayed] == []
    # Today's tests must not reach the proof of an earlier commit.
    later.write({"c1.test.js": "throw new Error();"})
    assert later.run("prove", "c1", "--check", "--json").first["proof"]["verdict"] == "proven"
    later.run("prove", "c1", code=2)
    repo.git("clone", "-q", "--depth", "1", f"file://{repo.root}", str(tmp_path / "shallow"))
    assert "git fetch --unshallow" in Repo(tmp_path / "shallow").run("replay", "--all", code=2).err


def test_only_a_cycle_that_meets_the_gate_closes_and_it_reopens(repo):
    cycle = cycle_of(repo)
    before = cycle.snapshot()
    assert "must sign q1" in cycle.run("close", "c1", code=1).err
    assert cycle.snapshot() == before
    cycle.sign("q1", seat="Human")
    cycle.write({"word": "Bye\n"}).run("close", "c1", code=1)
    assert cycle.write({"word": "Hi\n"}).run("close", "c1", "--json").cycle["closed"]
    assert "**closed**" in cycle.read(cycle.document)
    before = cycle.write({"word": "Bye\n", "docs/design/c1.md": DESIGN + "- More?\n"}).snapshot()
    for command in ("close", "playback", "verify", "init"):
        cycle.run(command, "c1")
    assert "is closed" in cycle.sign("q1", "--object", "No", seat="Human", code=1).err
    assert cycle.snapshot() == before
    os.remove(cycle.root / cycle.document.replace("playback.md", "playback-closed.json"))
    assert cycle.playback().seats == {"q1": ["outdated"]}
    assert "**closed**" not in cycle.read(cycle.document)


@pytest.mark.parametrize("how", ["closed", "frozen"])
def test_sealing_in_the_same_change_hides_no_broken_code(repo, how):
    cycle = cycle_of(repo)
    cycle.sign("q1", seat="Human")
    merged(repo)
    if how == "closed":
        cycle.run("close", "c1")
    else:
        cycle.ask({"witness": "cat word"}, frozen=True).playback()
    assert f"**{how}**" in cycle.read(cycle.document)
    gates(repo, 0)
    repo.write({"word": "Broken\n"}).run("playback", "--all", "--check", "--gate")
    assert "+Broken" in repo.run("playback", "--all", "--check", *TRUST, code=1).out
    gates(merged(repo), 0)


@pytest.mark.parametrize("file", ["scaffold", "signoffs", "receipt", "document", "proof"])
def test_a_closed_cycles_files_cannot_change(repo, file):
    cycle = merged(closed(cycle_of(repo)))
    with (cycle.root / getattr(cycle, file)).open("a") as stream:
        stream.write("\n")
    assert "after the cycle was closed" in gates(repo, 1).err
    repo.run("playback", "--all", code=1)


def test_closing_again_with_other_files_is_run_in_full(repo):
    cycle = merged(closed(cycle_of(repo)))
    os.remove(cycle.root / cycle.document.replace("playback.md", "playback-closed.json"))
    cycle.write({cycle.scaffold: cycle.read(cycle.scaffold) + "\n"}).playback()
    cycle.run("close", "c1")
    repo.write({"word": "Broken\n"}).run("playback", "--all", "--check", *TRUST, code=1)


def test_a_deleted_cycle_and_a_new_design_without_a_scaffold_are_reported(repo):
    cycle_of(repo, "c2").sign("q1", seat="Human")
    merged(closed(cycle_of(repo)).write({"docs/design/old.md": DESIGN}))
    gates(repo, 0)
    repo.write({"docs/design/new.md": DESIGN + "- More?\n"})
    assert "new, old" in repo.run("playback", "--all", "--check", "--gate").err
    said = gates(repo, 1).err
    assert ("design/new.md" in said, "design/old.md" in said) == (True, False)
    os.remove(repo.root / "docs/design/new.md")
    shutil.rmtree(repo.root / "docs/method/playback/c1")
    assert "closed at `main`" in gates(repo, 1).err


@pytest.mark.parametrize("how", ["renamed", "overridden", "unreadable"])
def test_a_design_cannot_slip_from_the_gate(repo, how):
    cycle_of(repo, "c2").write({"docs/design/c2.md": DESIGN + "\n"}).sign("q1", seat="Human")
    cycle = cycle_of(repo)
    cycle.sign("q1", seat="Human")
    merged(repo)
    if how == "renamed":
        repo.git("rm", "-rq", "docs/method/playback/c1")
        repo.git("mv", "docs/design/c1.md", "docs/design/c3.md")
    elif how == "overridden":
        repo.write({"old.md": DESIGN, "docs/design/c1.md": DESIGN + "- More?\n"})
        cycle.ask({"witness": "cat word"}, design="old.md").playback()
    else:
        repo.write({"docs/design/c3.md": (DESIGN + "- Café?\n").encode("latin-1")})
    assert "No scaffold answers" in gates(repo, 1).err


def test_a_revoked_key_holds_a_closed_cycle_until_the_seat_signs_again(repo, tmp_path):
    cycle, new = closed(cycle_of(repo)), Key(tmp_path / "new")
    merged(repo.write({SIGNERS: f"Human {new.public}", REVOKED: repo.key.public, "word": "Bye\n"}))
    assert "revoked" in gates(repo, 1).err
    ours, theirs = pty.openpty()
    os.write(ours, b"a\n")
    cycle.run("sign", "--all", "--as", "Human", "--key", new.file, stdin=theirs)
    gates(repo, 0)
    assert "needs nothing more" in cycle.sign("q1", "--key", new.file, seat="Human", code=1).err


def test_a_closed_cycle_is_replayed_though_a_merge_changed_a_mutated_file(repo):
    mutant = {"file": "word", "find": "Hi", "replace": "Ho"}
    cycle = cycle_of(repo, "c1", {"witness": "head -1 word"}, mutants=mutant)
    assert "prove c1" in cycle.run("playback", "c1").err
    cycle.run("prove", "c1")
    cycle.sign("q1", seat="Human")
    cycle.run("close", "c1")
    commit = cycle.write({"word": "Hi\nfrom main\n"}).commit()
    assert f"REPLAY-OK {commit}" in cycle.run("replay", "c1", "--runs", "1").out
    # Until it is merged, the gate says so, with a remedy that works.
    said = gates(repo, 1).err + repo.run("status", *TRUST, code=1).err
    assert (said.count("delete playback-closed.json"), "prove c1" in said) == (2, True)
    os.remove(cycle.root / cycle.document.replace("playback.md", "playback-closed.json"))
    cycle.playback()
    assert "proof is outdated" in cycle.run("close", "c1").err


def test_a_partial_cycle_closes_when_every_seat_has_approved_its_outcome(repo):
    questions = {"witness": "cat word"}, {"witness": "false"}
    keys = {"sponsors": ["Human", "Agent"], "outcome": "partial", "outcome_reason": "Out of time."}
    cycle = cycle_of(repo, "c1", *questions, code=3, **keys)
    cycle.sign("q1", "--object", "Too curt", seat="Agent")
    ours, theirs = pty.openpty()
    os.write(ours, b"a\n")
    shown = cycle.sign(seat="Human", stdin=theirs).err
    assert ("q2 (fail): Question 2?" in shown, "Agent objects: Too curt" in shown) == (True, True)
    line = f"- [x] Agent: Sample, evidence {cycle.status().questions['outcome']['evidence']}\n"
    cycle.write({cycle.signoffs: cycle.read(cycle.signoffs) + line}).playback(code=3)
    assert "Agent must sign outcome" in cycle.run("close", "c1", "--allow-untied", code=1).err
    assert "pending" not in cycle.sign("outcome", seat="Agent").err
    cycle.status("--gate")
    assert cycle.write({"word": "Bye\n"}).playback(code=3).seats["outcome"] == ["outdated"] * 2
    cycle.write({"word": "Hi\n"}).playback()
    assert cycle.run("close", "c1", "--json").cycle["outcome"] == "partial"
    page = cycle.read(cycle.document)
    assert [
        text for text in ("`q2` **fails**", "Too curt", "Out of time.") if text not in page
    ] == []
    assert "pending" not in page + cycle.run("report", "--output", "/dev/stdout").out
    gates(repo, 0)
    gates(merged(repo), 0)
    assert "REPLAY-OK" in cycle.run("replay", "c1").out


def test_an_outcome_needs_its_reason(repo):
    assert "outcome_reason" in cycle_of(repo).ask({}, outcome="not-met").playback(code=2).err


def test_a_program_that_is_gone_is_no_false_evidence(repo, tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy(shutil.which("true"), tmp_path / "bin/sample-tool")
    cycle = Repo(repo.root).write({"docs/design/c1.md": DESIGN}).ask({"witness": "sample-tool"})
    cycle.env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    cycle.playback()
    closed(cycle)
    assert "lacks sample-tool" in repo.run("replay", "c1", code=2).err


def test_a_branch_that_merged_main_and_a_renamed_cycle_keep_the_commit(repo):
    repo.write({"unrelated": ""}).commit()
    repo.git("checkout", "-q", "main")
    commit = closed(cycle_of(repo)).git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "work")
    repo.write({"word": "Bye\n"}).commit()
    repo.git("merge", "-q", "--no-edit", "main")
    repo.git("mv", "docs/method/playback/c1", "docs/method/playback/c9")
    repo.commit()
    assert f"REPLAY-OK {commit}" in repo.run("replay", "c9", "--runs", "1").out


def test_a_cycle_frozen_in_its_own_change_is_replayed_there(repo):
    cycle = cycle_of(repo)
    cycle.ask({"witness": "cat word"}, frozen=True).playback()
    commit = cycle.commit()
    cycle.write({"word": "Bye\n"}).commit()
    assert f"REPLAY-OK {commit}" in cycle.run("replay", "c1").out


def test_a_frozen_cycle_keeps_the_warning_on_its_proof(repo):
    question, mutant = {"witness": "cat word"}, {"file": "word", "find": "Hi", "replace": "Ho"}
    cycle = cycle_of(repo, "c1", question, mutants=mutant)
    cycle.run("prove", "c1")
    cycle.write({"word": "Hi\n\n"}).ask(question, mutants=mutant).playback("--no-run")
    assert cycle.ask(question, mutants=mutant, frozen=True).playback().cycle["mutants_outdated"]


def test_one_cause_is_shown_once_and_asked_about_once(repo):
    for name in ("c1", "c2", "c3"):
        cycle_of(repo, name, {"witness": f"echo $(cat word) {name}"}).sign("q1", seat="Human")
    cycle_of(repo.write({"other": "one\n"}), "c4", {"witness": "cat word other"}).sign(
        "q1", seat="Human"
    )
    repo.commit()
    checked = repo.write({"word": "Bye\n", "other": "two\n"}).run(
        "playback", "--all", "--check", code=1
    )
    assert ["+Bye c1" in checked.out, "+Bye c2" in checked.out, "+two" in checked.out] == [
        True,
        False,
        True,
    ]
    assert "2 more cycles: c2, c3" in checked.err
    assert len(repo.run("playback", "--all", "--check", "--json", code=1).json["problems"]) == 4
    repo.run("playback", "--all")
    repo.run("sign", "--all", "--as", "Human", code=2)
    ours, theirs = pty.openpty()
    os.write(ours, b"a\ns\n")
    shown = repo.run("sign", "--all", "--as", "Human", stdin=theirs).err
    assert all(f"+Bye {name}" in shown for name in ("c1", "c2", "c3"))
    cycles = repo.run("status", "--json").json["cycles"]
    assert [c["questions"][0]["signoffs"][0]["state"] for c in cycles] == [
        *["approved"] * 3,
        "outdated",
    ]


def copy_of(cycle):
    """A second cycle with the same words, evidence and statements."""
    folder = cycle.root / "docs/method/playback"
    shutil.copytree(folder / "c1/approvals", folder / "c2/approvals")
    return cycle_of(cycle, "c2")


def test_a_copy_that_was_merged_ahead_of_its_cycle_is_unsigned(repo):
    [path] = statements(closed(cycle_of(repo)))
    merged(repo.write({path.replace("/c1/", "/c2/"): repo.read(path)}))
    assert "signed for the cycle c1" in cycle_of(repo, "c2").status(*TRUST, code=1).err


def test_two_merged_cycles_with_one_statement_both_keep_it(repo):
    merged(copy_of(closed(cycle_of(repo)))).status(*TRUST)


@pytest.mark.parametrize("original", ["open", "closed", "reopened", "deleted"])
def test_a_merged_cycles_statement_is_unsigned_in_another(repo, original):
    cycle = cycle_of(repo)
    if original == "open":
        cycle.sign("q1", seat="Human")
    else:
        closed(cycle)
    copy = copy_of(merged(cycle))
    if original in ("reopened", "deleted"):
        repo.git("rm", "-rq", "*/c1/*" if original == "deleted" else "*/playback-closed.json")
    copy.playback()
    assert copy.status(*TRUST, code=1).seats == {"q1": ["unsigned"]}


@pytest.mark.parametrize("moves_on_main", [True, False])
def test_a_scaffold_in_front_matter_does_not_free_its_statement(repo, moves_on_main):
    def into_front_matter():
        scaffold = json.dumps(json.loads(repo.read(repo.scaffold)))
        (repo.root / repo.scaffold).unlink()
        repo.write({"docs/design/c1.md": f"---\nplayback: {scaffold}\n---\n{DESIGN}"}).playback()

    cycle_of(repo).sign("q1", seat="Human")
    if moves_on_main:
        into_front_matter()
    copy = copy_of(merged(repo))
    if not moves_on_main:
        into_front_matter()
    assert copy.status(*TRUST, code=1).seats == {"q1": ["unsigned"]}


def test_a_copied_statement_brings_no_other_along(repo):
    cycle = cycle_of(repo)
    cycle.sign("q1", seat="Human")
    [first] = statements(cycle)
    merged(closed(cycle))
    copy = cycle_of(repo.write({first.replace("/c1/", "/c2/"): repo.read(first)}), "c2")
    assert copy.status(*TRUST, code=1).seats == {"q1": ["unsigned"]}


@pytest.mark.parametrize("make", [copy_of, lambda cycle: cycle_of(cycle, "c2")])
def test_a_sponsor_can_sign_the_twin_of_a_closed_cycle(repo, make):
    twin = make(merged(closed(cycle_of(repo))))
    twin.sign("q1", seat="Human")
    twin.status(*TRUST)


@pytest.mark.parametrize("state", ["open", "closed"])
def test_a_renamed_cycle_keeps_its_signatures(repo, state):
    cycle = cycle_of(repo)
    cycle.sign("q1", seat="Human")
    merged(closed(cycle) if state == "closed" else cycle)
    repo.git("mv", "docs/method/playback/c1", "docs/method/playback/c2")
    repo.git("mv", "docs/design/c1.md", "docs/design/c2.md")
    assert Repo(repo.root, "c2").status(*TRUST, code=None).seats == {"q1": ["approved"]}
