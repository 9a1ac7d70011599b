"""The sign-off file, `sign`, and the gate."""

import os
import pty
import select

import pytest
from support import NODE_TEST


@pytest.fixture
def repo(repo):
    repo.write(
        {
            "a.test.js": NODE_TEST
            + "test('a', () => { one(); });\ntest('b', () => 2);\nfunction one() {}\n",
            "data": "old\n",
        }
    )
    repo.ask(
        {"tests": "a.test.js::a", "witness": "cat data"},
        {"tests": "a.test.js::b"},
        sponsors=["Human", "Agent"],
    )
    repo.evidence = repo.playback().first["evidence"]
    return repo


def sign_all(repo):
    for seat in ("Human", "Agent"):
        repo.sign("q1", "q2", seat=seat)
    repo.playback("--check", "--gate")


OK = "Sample, evidence {id}"
READINGS = {
    "approved": [
        "## q1. The question\n\n- [x] Human: ci-evidence-bot, evidence {id}",
        f"- [x] Human: {OK}",
        f"* [X] **human**: {OK}",
        f"1. [x] __Human:__ {OK}.",
        "- [x] Human: Sample, 2026-03-02,\n  evidence `{id}`",
        f"- [x] Human: Old, evidence 000000000000\n- [x] Human: {OK}\n- [x] Human: Sample",
        f"- [ ] Human:\n\n## `Q1`: the question\n\n- [x] Human: {OK} <!-- a note -->",
    ],
    "untied": [
        "- [x] Human: Sample",
        "- [x] Human: Sample, the evidence looks right",
        "- [x] Human: April, I read the evidence",
    ],
    "outdated": ["- [x] Human: Sample, evidence 000000000000"],
    "withheld": [
        f"- [ ] Human: too slow\n- [x] Human: {OK}",
        "- [ ] Human:\n  - too slow",
        "- Human: too slow",
        "- Human (Sample): too slow",
        "Human: too slow",
        "### Concerns\n\n- [ ] Human: too slow",
        "- [ ] Human:\n\n  ```\n  it panics\n  ```",
        "- [ ] Human: evidence {id} is wrong",
        "- [x] Human: your name, 2 March 2026, evidence {id}",
        "- [x] Human:",
        "- [x] Human: 2026-03-02, evidence {id}",
        "- [x] Human: YOUR NAME, evidence {id}",
        "- [x] Human: Sample, evidence 3fa9",
        "- [x] Human: Sample, evidence {id}0",
        f"- [?] Human: {OK}",
        "- [x] Human: ~~Sample~~, evidence {id}",
        f"-[x] Human: {OK}",
        f"> - [x] Human: {OK}",
        f"    - [x] Human: {OK}",
    ],
    "pending": [
        "",
        "- [ ] Human: ___",
        f"<!--\n\n- [x] Human: {OK}\n\n-->",
    ],
}


@pytest.mark.parametrize("state", READINGS)
def test_how_entries_are_read(repo, state):
    for text in READINGS[state]:
        result = repo.write(
            {repo.signoffs: f"## q1\n\n{text.format(id=repo.evidence)}\n".encode()}
        ).status()
        assert result.seats["q1"][:2] == [state, "pending"], text
        assert ("withheld" in result.err) == (state == "withheld"), text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<<<<<<< HEAD\n", "conflict marker"),
        ("```\n- [ ] Human: no\n", "not closed"),
        ("<!-- a\n\n- [ ] Human: no\n", "not closed"),
    ],
)
def test_what_might_hide_an_entry_is_an_error(repo, text, said):
    before = repo.write({repo.signoffs: f"## q1\n\n{text}"}).snapshot()
    [problem] = repo.playback(code=2).json["problems"]
    assert (problem["line"], said in problem["message"]) == (3, True)
    assert repo.snapshot() == before


def test_only_an_edited_test_outdates_and_only_its_question(repo):
    sign_all(repo)
    repo.edit(
        "a.test.js",
        "test('a', () => { one(); });",
        "test('renamed', () => {\n\t// Why.\n\tone();\n});",
    )
    assert repo.playback().seats == {"q1": ["approved"] * 2, "q2": ["approved"] * 2}
    assert repo.edit("a.test.js", "\tone();", "").playback().seats == {
        "q1": ["outdated"] * 2,
        "q2": ["approved"] * 2,
    }
    earlier = repo.read(repo.signoffs).split("\n")
    assert repo.sign("q1", "--json", seat="Human").seats["q1"] == ["approved", "outdated"]
    assert [line for line in repo.read(repo.signoffs).split("\n") if line in earlier] == earlier
    assert repo.read(repo.document).count(repo.evidence) == 2
    assert "Agent must sign q1 again" in repo.status("--gate", code=1).err


def test_signing_twice_adds_nothing(repo):
    repo.sign("q1", seat="human")
    once = repo.snapshot()
    repo.sign("q1", seat="Human")
    assert repo.snapshot() == once


def test_an_objection_blocks_the_gate_even_from_a_removed_seat(repo):
    sign_all(repo)
    repo.sign("q1", "--object", "<!-- too *slow*", seat="Agent")
    assert (
        "Agent must withdraw the objection to q1" in repo.playback("--check", "--gate", code=1).err
    )
    repo.edit(repo.scaffold, '"Agent"', '"Human2"').playback()
    repo.sign("q1", "q2", seat="Human2")
    assert len(repo.status("--gate", code=1).json["problems"]) == 1
    assert "**withheld**: `<!--` too `*slow*` (Sample)" in repo.read(repo.document)
    assert "**not counted** (no seat here): Sample" in repo.read(repo.document)


def test_untied_meets_the_gate_only_when_allowed(repo):
    sign_all(repo)
    repo.edit(repo.signoffs, f", evidence {repo.evidence}", "").playback("--no-run")
    assert "must tie" in repo.status("--gate", code=1).err
    repo.status("--gate", "--allow-untied")


def test_the_gate_wants_every_question_of_the_design(repo):
    repo.write(
        {"docs/design/c1/design.md": "# T\n\n## Playback Questions\n\n- question 1\n- New?\n"}
    ).playback()
    for seat in ("Human", "Agent"):
        repo.sign("q1", "q2", seat=seat)
    [problem] = repo.status("--gate", code=1).json["problems"]
    assert (problem["line"], '"New?"' in problem["message"]) == (6, True)
    assert "**nothing answers**: New?\n" in repo.read(repo.document)


def test_a_signed_question_that_left_blocks_until_it_is_retired(repo):
    sign_all(repo)
    signed = repo.read(repo.signoffs)
    first = {"tests": "a.test.js::a", "witness": "cat data"}
    repo.ask(first, sponsors=["Human", "Agent"]).playback()
    assert "`q2` (not in the scaffold), ticked: Human: Sample" in repo.read(repo.document)
    assert "restore `q2`" in repo.status("--gate", code=1).err
    repo.ask(first, sponsors=["Human", "Agent"], retired="q2").playback()
    repo.playback("--check", "--gate")
    assert "`q2` (retired)" in repo.read(repo.document)
    assert repo.read(repo.signoffs) == signed


def test_a_tick_under_no_id_or_for_no_seat_is_never_dropped(repo):
    result = repo.write(
        {repo.signoffs: "- [x] Human: Early\n\n## q1\n\n- [x] Humna: Typo\n"}
    ).playback()
    assert "playback-signoffs.md:1: This entry stands under no id" in result.err
    assert "playback-signoffs.md:5: This tick is shown, but" in result.err
    assert all(word in repo.read(repo.document) for word in ("Early", "Typo"))
    assert result.seats["q1"][:2] == ["pending", "pending"]


def test_sign_refuses(repo):
    before = repo.snapshot()
    assert "no terminal" in repo.sign(seat="Human", code=2).err
    assert "no seat `Boss`" in repo.sign("q1", seat="Boss", code=2).err
    assert "no question `q3`" in repo.sign("q1", "q3", seat="Human", code=2).err
    assert "Nobody is named" in repo.run("sign", "c1", "q1", "--as", "Human", code=2).err
    for name in ("A\n- [x] Agent: B", "YOUR NAME", "A, evidence 000000000000"):
        assert (
            "not a name"
            in repo.run("sign", "c1", "q1", "--as", "Human", "--name", name, code=2).err
        )
    assert repo.snapshot() == before
    assert (
        "does not show the evidence"
        in repo.edit(repo.scaffold, "Question 1", "Other").sign("q1", seat="Human", code=1).err
    )
    repo.ask(
        {"witness": "true", "sponsors": "Agent"}, {"witness": "false"}, sponsors=["Human", "Agent"]
    ).playback(code=3)
    assert "for Agent to sign" in repo.sign("q1", seat="Human", code=2).err
    assert "q2 is failing" in repo.sign("q1", "q2", seat="Agent", code=1).err
    assert "[x]" not in repo.read(repo.signoffs)


def test_the_name_defaults_to_gits(repo):
    repo.commit()
    repo.run("sign", "c1", "--as", "Human", "q1")
    assert f"- [x] Human: Sample Reviewer, evidence {repo.evidence}, " in repo.read(repo.signoffs)


def test_check_says_when_only_signoffs_changed(repo):
    repo.write(
        {
            repo.signoffs: repo.read(repo.signoffs).replace("- [ ] Human:", "- [x] Human: Sample")
            + "\n## gone\n\n- [x] A: B\n"
        }
    )
    said = repo.playback("--check", code=1).err
    assert "only sign-offs changed. Run `python -m xtask method playback c1 --no-run`" in said
    assert (
        "only sign-offs"
        not in repo.edit(repo.document, "Question 2", "Edited").playback("--check", code=1).err
    )
    repo.playback("--no-run")
    repo.playback("--check")


def test_what_changed_since_signing_comes_from_history(repo):
    sign_all(repo)
    repo.commit()
    repo.write({"data": "new\n"}).edit("a.test.js", "one();", "one(1);").playback()
    out = repo.run("status", "c1").out
    assert "test `a` in a.test.js was edited" in out
    assert "    -old\n    +new\n" in out
    assert "old" not in repo.read(repo.document).split()
    (repo.root / ".git").rename(repo.root / "moved")
    assert "no receipt in git history" in repo.run("status", "c1").out


@pytest.mark.parametrize("again", [False, True], ids=["first", "after a change"])
def test_two_seats_on_two_branches_merge(repo, again):
    if again:
        sign_all(repo)
        repo.write({"data": "new\n"}).playback()
    start = repo.commit()
    for seat in ("Human", "Agent"):
        repo.git("checkout", "-q", "-b", seat, start)
        repo.sign("q1", seat=seat)
        repo.commit()
    repo.git("merge", "-q", "--no-edit", "Human")
    assert repo.playback("--check").seats["q1"] == ["approved", "approved"]


def test_the_walk_through_on_a_terminal(repo):
    repo.ask(
        *({"witness": f"echo exhibit {n}"} for n in range(1, 4)),
        {"witness": "false"},
        sponsors=["Human", "Agent"],
    )
    repo.playback(code=3)
    ours, theirs = pty.openpty()
    script = [
        ("exhibit 1", ""), ("[a]pprove", "yes"), ("[a]pprove", "a"),
        ("exhibit 2", "o"), ("Your reason", "unclear"),
        ("exhibit 3", "s"),
        ("q4 is failing", "a"), ("[o]bject", "q"),
    ]  # fmt: skip
    with repo.start(
        "sign",
        "c1",
        "--as",
        "Human",
        "--name",
        "Sample",
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    ) as process:
        try:
            for expected, answer in script:
                seen = ""
                while not seen.endswith(("uit? ", "skip): ")):
                    assert select.select([ours], [], [], 60)[0], seen
                    seen += os.read(ours, 4096).decode()
                assert expected in seen
                os.write(ours, f"{answer}\n".encode())
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert list(repo.status().seats.values()) == [
        [state, "pending"] for state in ("approved", "withheld", "pending", "pending")
    ]
    assert "- [ ] Human: unclear (Sample)\n" in repo.read(repo.signoffs)


@pytest.mark.parametrize(
    ("env", "lively"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_progress_on_a_terminal(repo, env, lively):
    ours, theirs = pty.openpty()
    with repo.start(
        "playback", "c1", stderr=theirs, env={"TERM": "xterm", "NO_COLOR": None, **env}
    ) as process:
        seen = b""
        while b"Next:" not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096)
        assert process.wait(60) == 0
    assert (b"testing a.test.js" in seen, b"\x1b" in seen) == (lively, lively)


def test_an_objection_between_two_rules_is_not_front_matter(repo):
    repo.write({repo.signoffs: "---\n## q1\n- [ ] Human: no\n\n---\n"})
    assert repo.status().seats["q1"][0] == "withheld"
