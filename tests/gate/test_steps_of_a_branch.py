"""From a fresh branch to a green gate: `next` for the author, and `sign` for the sponsor."""

import subprocess

import pytest
from gated import DESIGN, Gated, seats
from mcp_client import call, serving
from support import environment

MORE = "src/more.js"


@pytest.fixture
def branch(tmp_path):
    return Gated(tmp_path)


def follow_next(branch):
    """The verbs of the author's commands, and the step at which they end."""
    verbs = []
    while (step := branch.run("next", "--json", code=None).json["next"]) and len(verbs) < 9:
        if step["who"] == "sponsor" or not step["command"]:
            break
        env = environment(**branch.env)
        subprocess.run(step["command"], shell=True, cwd=branch.root, env=env, capture_output=True)
        verbs.append(step["command"].partition("method ")[2].partition(" ")[0] or "commit")
    return verbs, step


def test_next_leads_from_the_branchs_design_to_the_sponsor(branch):
    branch.write({"docs/design/a-old.md": DESIGN.replace("One", "Old")}).onto_the_trunk()
    branch.with_a_feature().write({"docs/design/c1.md": DESIGN})
    verbs, step = follow_next(branch)
    assert verbs == ["init", "playback", "check", "commit"]
    assert (step["who"], step["cycle"], step["seat"]) == ("sponsor", "c1", "Human")
    branch.walk("a", "a")
    branch.run("next")
    branch.edit(MORE, "n + 1", "1 + n")
    assert follow_next(branch)[0] == ["check", "commit"]


def test_next_leads_there_over_mcp(branch):
    branch.with_a_feature().write({"docs/design/c1.md": DESIGN})
    calls = []
    with serving(branch) as server:
        while (step := call(server, "next")["next"])["who"] == "author" and len(calls) < 9:
            calls.append(step["command"].partition("method ")[2].partition(" ")[0] or "commit")
            branch.commit() if calls[-1] == "commit" else call(server, calls[-1])
    assert (calls, step["seat"]) == (["init", "playback", "check", "commit"], "Human")


def test_next_stops_at_what_the_author_must_mend(branch):
    verbs, step = follow_next(branch.code(double="n * 3"))
    assert (verbs, step["who"], step["command"]) == (["check"], "author", None)
    assert "failing: doubles" in step["why"]


def test_next_has_nothing_to_say_of_an_old_design(branch):
    branch.write({"docs/design/c1.md": DESIGN}).onto_the_trunk().run("next")
    branch.git("mv", "docs/design/c1.md", "docs/design/c2.md")
    assert "no new design" in branch.run("init", code=2).err


def test_init_names_a_further_seat_and_tie_takes_the_branchs_cycle(branch):
    branch.write({"docs/design/c1.md": DESIGN.replace("- adds", "### Agent\n\n- adds")})
    assert "questions for Agent, who must approve too" in branch.run("init").err
    for words in (["q-001", "--witness", "echo a"], ["c1", "--witness", "echo b", "q-001"]):
        assert branch.run("tie", *words, "--json").cycle["added"] == [words[2]]


def test_without_the_key_a_cycle_must_be_named(repo):
    for words in (["init"], ["playback"], ["prove"], ["sign", "--as", "Human"]):
        assert "Name a cycle" in repo.run(*words, code=2).err


def test_a_fault_in_the_policy_is_not_taken_for_want_of_the_key(repo):
    repo.write({"docs/method/playback.yaml": "trunk: main\nsetup: make\n"})
    for words in (["init"], ["playback"], ["prove"], ["sign", "--as", "Human"]):
        assert "playback.yaml:2: `setup` is not a key here" in repo.run(*words, code=2).err


def test_only_what_is_committed_is_approved(branch):
    branch.with_a_cycle().write({"extra.js": ""})
    before = branch.snapshot()
    result = branch.run("sign", "q-001", "--change", "--as", "Human", code=1)
    assert "extra.js: This is not committed" in result.err
    assert "not committed" in branch.walk("a", "a", code=1)
    assert branch.snapshot() == before


def test_the_page_holds_no_change_id(branch):
    page = branch.with_a_cycle().read(branch.document)
    branch.approve()
    assert branch.read(branch.document) == page


def test_the_walk_ends_with_the_change_unless_the_sponsor_quits(branch):
    branch.with_a_cycle()
    assert "Nothing was signed" in branch.walk("q", "a")
    assert "+  return n + 1;" in branch.walk("a", "s")
    assert seats(branch.gate_as_read(code=1)) == {"Human": "pending"}
    branch.walk("a")
    branch.gate_as_read()


@pytest.mark.parametrize("history", ["kept", "rebased", "squashed"])
def test_signing_again_shows_only_what_differs(branch, history):
    lines = "".join(f"{number}\n" for number in range(30))
    branch.write({"a.sh": lines}).onto_the_trunk()
    branch.edit("a.sh", "10\n", "ten\n").write({"b.sh": "same\n", "c.sh": "gone\n"}).approve()
    branch.edit("a.sh", "20\n", "twenty\n").git("rm", "-q", "c.sh")
    branch.commit()
    if history == "rebased":
        branch.on_the_trunk({"a.sh": f"theirs\n{lines}"}).git("rebase", "-q", "main")
    elif history == "squashed":
        branch.git("reset", "-q", "--soft", "main")
        branch.commit()
    said = branch.walk("a")
    assert "+twenty" in said and "c.sh is no longer changed" in said
    assert "+same" not in said and "theirs" not in said
    assert ("+ten" in said) == (history == "squashed")


def test_a_seat_without_a_key_approves_by_a_plain_file(tmp_path):
    branch = Gated(tmp_path, keyed=False).write({"run.sh": "true\n"})
    branch.approve()
    [(path, data)] = (pair for pair in branch.snapshot().items() if "/changes/" in pair[0])
    branch.write({path: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")}).gate_as_read()


def test_help_shows_the_everyday_commands_first(repo):
    everyday, others = repo.run("--help").out.split("other commands:")
    assert "\n  check " in everyday and "\n  prove " in others
