"""Repositories that a release wrote and signed. `stored/` holds them, and is never regenerated."""

import json
import shutil

import pytest
from support import PROJECT, Repo

FORMAT_1 = {"format-1": "c1", "format-1-limiter": "0001-limiter"}


def stored(tmp_path, name="format-1"):
    shutil.copytree(PROJECT / "tests/stored" / name, tmp_path / "old")
    return Repo(tmp_path / "old", FORMAT_1.get(name, "c1"))


def standing(result):
    """All that an upgrade must keep."""
    kept = ("evidence", "result", "proof", "tests", "witnesses")
    questions = [{key: q.get(key) for key in kept} for q in result.cycle["questions"]]
    proof = [result.cycle.get(key) for key in ("mutants", "mutants_outdated")]
    return questions, result.seats, proof


@pytest.mark.parametrize("name", FORMAT_1)
def test_format_1_stays_byte_for_byte_and_an_upgrade_keeps_every_signature(tmp_path, name):
    old = stored(tmp_path, name)
    released, before = old.snapshot(), standing(old.status())
    assert "approved" in before[1][min(before[1])]
    old.playback()
    assert old.snapshot() == released
    assert "--upgrade" in old.run("status").out

    assert standing(old.playback("--upgrade")) == before
    upgraded = old.snapshot()
    assert json.loads(upgraded[old.receipt])["format"] == 3
    assert upgraded[old.signoffs] == released[old.signoffs]
    old.playback("--upgrade")
    assert old.snapshot() == upgraded
    assert "approved by id alone" in old.run("status").out


def test_the_gate_and_the_proof_hold_before_and_after_an_upgrade(tmp_path):
    old = stored(tmp_path)
    for flags in (["--check", "--gate"], ["--upgrade"], ["--check", "--gate"]):
        result = old.playback(*flags)
        assert [test["red"] for test in result.first["tests"]] == ["red"]
        assert result.cycle["mutants"][0]["status"] == "killed"
        assert not result.cycle["mutants_outdated"]


@pytest.mark.parametrize("cycle", ["open", "closed"])
def test_format_2_stays_byte_for_byte_with_its_signatures(tmp_path, cycle):
    old = stored(tmp_path, "format-2")
    released = old.snapshot()
    old.run("playback", cycle, "--check", "--gate")
    [question] = old.run("playback", cycle, "--json").questions.values()
    assert [(seat["state"], bool(seat["key"])) for seat in question["signoffs"]] == [
        ("approved", True),
        ("approved", False),
    ]
    assert (question["proof"]["verdict"], question["proof"]["outdated"]) == ("proven", False)
    assert old.snapshot() == released


def test_commands_for_runners_that_are_now_built_in_keep_their_signatures(tmp_path):
    old = stored(tmp_path, "format-2-commands")
    assert old.playback("--no-run", "--check", "--gate").seats == {
        "q1": ["approved"],
        "q2": ["approved"],
    }


def test_a_digest_is_never_current_against_format_1(tmp_path):
    old = stored(tmp_path)
    released = old.snapshot()
    seat = old.playback("--upgrade").first["signoffs"][0]["sponsor"]
    old.sign("q1", seat=seat)
    old.write({path: released[path] for path in (old.receipt, old.proof, old.document)})
    assert old.playback().seats["q1"] == ["outdated"]


def test_a_lost_receipt_keeps_its_format_and_a_frozen_cycle_is_not_upgraded(tmp_path):
    old = stored(tmp_path)
    released = old.snapshot()
    (old.root / old.receipt).unlink()
    old.playback()
    assert old.snapshot() == released
    assert "Drop `--no-run`" in old.playback("--upgrade", "--no-run", code=2).err
    old.write({old.scaffold: old.read(old.scaffold) + "frozen: true\n"})
    assert "stays in format 1" in old.playback("--upgrade").err
    assert old.snapshot()[old.receipt] == released[old.receipt]


def unparsed_go(tmp_path, cycle):
    """`first` is in format 1, and `second` in format 2. Both cite Go through a command."""
    old = Repo(stored(tmp_path, "unparsed-go").root, cycle)
    old.commit()
    return old


@pytest.mark.parametrize("cycle", ["first", "second"])
def test_a_later_language_changes_no_byte_of_an_older_format(tmp_path, cycle):
    old = unparsed_go(tmp_path, cycle)
    old.playback("--check", "--gate")
    old.run("prove", cycle, "--check")
    assert "--upgrade" in old.run("status", cycle).out


@pytest.mark.parametrize("cycle", ["first", "second"])
def test_an_upgrade_parses_a_later_language_and_keeps_every_signature(tmp_path, cycle):
    old = unparsed_go(tmp_path, cycle)
    (old.root / "marked_test.go").unlink()
    before, after = old.status(), old.playback("--upgrade")
    assert after.first["evidence"] != before.first["evidence"]
    assert after.tests == before.tests == [("TestAdd", "pass"), ("TestAdd/small_numbers", "pass")]
    assert after.seats == before.seats == {"q1": ["approved"], "q2": ["approved"]}
    assert old.run("prove", cycle, "--json").seats == before.seats
    old.playback("--check", "--gate")
    old.edit("add_test.go", "func TestAdd", "// A comment.\nfunc TestAdd")
    assert "stale" in old.playback("--no-run", code=1).err
    assert old.playback().seats["q1"] == ["outdated"]


def test_a_later_language_keeps_the_signatures_of_a_lost_receipt(tmp_path):
    old = unparsed_go(tmp_path, "second")
    for path in (old.receipt, old.document, old.proof):
        (old.root / path).unlink()
    assert old.playback().seats["q1"] == ["approved"]


def test_a_later_languages_runner_needs_the_upgrade(tmp_path):
    old = unparsed_go(tmp_path, "second")
    old.edit(old.scaffold, '"*_test.go"', '"*.bats"')
    assert "--upgrade" in old.playback(code=2).err
