"""Files that are already there: the page, newer records, unknown fields, and `--output`."""

import json
import os
from pathlib import Path

import pytest

from xtask.commands import output
from xtask.core import digest
from xtask.core.errors import InputError, Unmet
from xtask.core.formats import Proof
from xtask.cycle import publish
from xtask.cycle.workspace import Workspace
from xtask.store import records, writer


@pytest.fixture
def repo(repo):
    repo.write({"data": "old\n"}).ask({"witness": "cat data"}, sponsors="Sponsor 1").playback()
    return repo


def test_the_gate_and_the_report_need_the_current_page(repo):
    repo.sign("q1")
    repo.status("--gate")
    page = repo.read(repo.document)
    for harmed in (page.replace("\nold\n", "\nnew\n"), "My own.\n", None):
        repo.write({repo.document: (harmed or "").encode()})
        if harmed is None:
            (repo.root / repo.document).unlink()
        [problem] = repo.status("--gate", code=1).json["problems"]
        assert problem["file"] == repo.document
    repo.run("report", "--output", "report.html")
    assert 'data-standing="stale"' in repo.read("report.html")


@pytest.mark.parametrize("record", ["receipt", "proof"])
def test_a_run_does_not_replace_a_record_that_was_written_since_it_began(repo, record):
    workspace = Workspace(repo.root)
    workspace.cycle("c1")
    older = records.read_receipt(repo.root, "c1")
    if record == "receipt":
        repo.write({"data": "new\n"}).playback()
    else:
        repo.write({repo.proof: '{"format": 1, "questions": [], "base": "newer"}'})
    newer, cycle = repo.snapshot(), workspace.cycle("c1")
    with pytest.raises(Unmet, match=f"{record}.json: Another run"):
        publish.write(
            repo.root,
            cycle,
            lambda: publish.draft(workspace, cycle, older, ran=True, proof=Proof(())),
        )
    assert repo.snapshot() == newer


def with_checksum(record):
    """The record as a later release would write it."""
    del record["checksum"]
    return json.dumps(record | {"checksum": digest.of_value(record)})


def test_signing_and_rewording_keep_unknown_fields_and_a_run_drops_them(repo):
    receipt = json.loads(repo.read(repo.receipt))
    [question] = receipt["questions"]
    receipt["later"] = question["later"] = question["witnesses"][0]["output"]["later"] = [1]
    before = repo.write({repo.receipt: with_checksum(receipt)}).read(repo.receipt)
    repo.sign("q1")
    assert repo.read(repo.receipt) == before
    repo.ask({"question_id": "a1", "manual": True}, {"question_id": "q1", "witness": "cat data"})
    repo.playback()
    assert "later" not in repo.read(repo.receipt)
    later = repo.read(repo.receipt).replace('"run":', '"later": 1, "run":')
    repo.write({repo.receipt: with_checksum(json.loads(later))})
    repo.edit(repo.scaffold, "Question 2", "Reworded").playback("--no-run")
    assert json.loads(repo.read(repo.receipt))["questions"][1]["witnesses"][0]["later"] == 1


def test_output_replaces_only_our_own_kind_and_stores_the_true_exit_code(repo):
    repo.commit()
    result = repo.root.parent / "result"
    result.touch()
    for command in (["report"], ["replay", "c1"], ["replay", "c1", "--json"]):
        repo.run(*command, *(["--runs", "1"] if command[1:] else []), "--output", str(result))
    repo.write({"data": "uncommitted\n"})
    repo.run("replay", "c1", "--json", "--output", str(result), code=2)
    stored = json.loads(result.read_text())
    assert (stored["exit"], len(stored["problems"])) == (2, 1)
    output.check(repo.root, result)
    for text in ("My notes\n", "<!doctype html><title>Mine</title>", '{"format": 1}'):
        result.write_text(text)
        with pytest.raises(InputError, match="not replaced"):
            output.check(repo.root, result)
        with pytest.raises(InputError, match="not replaced"):
            output.write(result, "ours")


def test_output_to_an_open_stream_adds_to_it(tmp_path):
    with (tmp_path / "log").open("a") as log:
        print("earlier", file=log, flush=True)
        output.check(tmp_path, stream := Path(f"/dev/fd/{log.fileno()}"))
        output.write(stream, "ours\n")
    assert (tmp_path / "log").read_text() == "earlier\nours\n"


def test_lines_appended_round_every_rename_are_all_kept(tmp_path, monkeypatch):
    place, numbers, rename = tmp_path / "a", iter("1234"), os.replace
    place.write_text("old\n")

    def rename_between_two_saves(source, target):
        writer.append(place, f"{next(numbers)}\n".encode())
        rename(source, target)
        writer.append(place, f"{next(numbers)}\n".encode())

    monkeypatch.setattr(os, "replace", rename_between_two_saves)
    with pytest.raises(writer.SavedMeanwhile):
        writer.commit(tmp_path, [writer.Write("a", b"ours\n", b"old\n", edited_by_people=True)])
    assert sorted(place.read_text().split()) == [*"1234", "old"]


def test_defaults_under_a_misspelt_name_are_refused(repo):
    repo.write({"docs/method/playback.yml": "protected_paths: data\n"})
    assert "playback.yml: This is not read. Rename it to playback.yaml." in repo.status(code=2).err
