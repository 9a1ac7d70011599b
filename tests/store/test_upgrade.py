"""An upgrade of what a release wrote, with content that format 3 covers differently."""

import json
import shutil

import pytest
from support import PROJECT, Repo

from xtask.core import digest

DESIGN, SPEC = "docs/design/open.md", "openspec/changes/change/specs/fees/spec.md"
BOTH = {"q-001": ["approved", "approved"]}
NEITHER = {"q-001": ["outdated", "outdated"]}


def copy_of(source, target, cycle="open"):
    shutil.copytree(source, target)
    return Repo(target, cycle)


@pytest.fixture
def released(tmp_path):
    return copy_of(PROJECT / "tests/stored/format-2-covers-less", tmp_path / "released")


@pytest.fixture
def upgraded(released):
    released.playback("--upgrade")
    return released


def forge(repo, change):
    """Edits the receipt as its author could, with a checksum that fits."""
    receipt = json.loads(repo.read(repo.receipt))
    del receipt["checksum"]
    change(receipt)
    repo.write({repo.receipt: json.dumps(receipt | {"checksum": digest.of_value(receipt)})})


def test_it_checks_byte_for_byte(released):
    before = released.snapshot()
    released.run("playback", "--all", "--check", "--gate")
    released.run("playback", "--all")
    assert released.snapshot() == before


def test_status_names_the_cycles_that_would_gain(released):
    assert "2 cycles in an older format: change, open." in released.run("status").out


def test_an_upgrade_keeps_every_signature_current(released):
    closed = released.snapshot("docs/method/playback/closed")
    said = released.run("playback", "--all", "--upgrade").err
    assert "method prove open` again" in said
    assert "Status: 402" in released.read(released.document)
    assert released.read(released.document).count("so it covers less") == 2
    assert released.snapshot("docs/method/playback/closed") == closed
    released.run("status", "--gate")
    status = released.status()
    assert (status.first["proof"]["outdated"], status.cycle["mutants_outdated"]) == (False, False)


def test_an_older_signature_covers_what_it_did(upgraded):
    assert upgraded.edit(DESIGN, "402", "200").status().seats == BOTH
    assert upgraded.edit(DESIGN, "Unpaid", "Paid").status().seats == NEITHER


def test_a_seat_that_signs_again_is_held_to_the_new_digest(upgraded):
    upgraded.sign("q-001", seat="Agent")
    assert upgraded.edit(DESIGN, "402", "200").status().seats == {"q-001": ["approved", "outdated"]}


def test_a_stored_older_digest_is_not_taken_on_trust(upgraded):
    signed = json.loads(upgraded.read(upgraded.receipt))["questions"][0]["former"]
    upgraded.edit("test/check.sh", "grep -c fee", "grep -c fe").playback()
    forge(upgraded, lambda receipt: receipt["questions"][0].update(former=signed))
    assert "stale" in upgraded.status("--gate", code=1).err
    assert upgraded.playback().seats == NEITHER


def test_a_cycle_that_began_in_format_3_accepts_no_older_digest(released):
    older = released.snapshot()
    shutil.rmtree(released.root / "docs/method/playback/open")
    released.write({released.scaffold: older[released.scaffold]}).playback()
    assert (
        released.write(
            {
                path: data
                for path, data in older.items()
                if "/approvals/" in path or "signoffs" in path
            }
        )
        .playback()
        .seats
        == NEITHER
    )


def test_a_new_signature_never_passes_for_an_older_one(repo):
    design = "docs/design/c1/design.md"
    repo.write({design: "# T\n\n## Hill\n\nSee this.\n"})
    repo.ask({"manual": True}, sponsors="Sponsor 1").playback()
    repo.sign("q1")
    forge(repo.edit(design, "this", "[this](else)"), lambda r: r.update(upgraded_from=2))
    assert repo.playback().seats == {"q1": ["outdated"]}


def test_a_cycle_cannot_go_back_from_the_trusted_format(released):
    older = released.snapshot()
    released.playback("--upgrade")
    released.commit()
    said = released.write(older).run("status", "--gate", "--trust", "main", code=1).err
    assert "is in format 3 at `main`" in said


@pytest.mark.parametrize("lost", [["receipt"], ["receipt", "document"]])
def test_a_lost_receipt_loses_no_older_signature(upgraded, lost):
    before = upgraded.snapshot()
    for name in lost:
        (upgraded.root / getattr(upgraded, name)).unlink()
    upgraded.playback()
    assert upgraded.snapshot() == before


def test_an_upgrade_leaves_an_outdated_proof_outdated(released):
    released.edit("test/check.sh", "grep -c fee", "grep -c fe")
    assert released.playback("--upgrade").first["proof"]["outdated"]


def test_an_upgrade_does_not_revive_a_proof_older_than_its_receipt(released):
    proof = json.loads(released.read(released.proof))
    del proof["checksum"], proof["generated"], proof["questions"][0]["reach"]
    released.write({released.proof: json.dumps(proof | {"format": 1})})
    assert released.playback("--upgrade").first["proof"]["outdated"]


def test_an_upgrade_keeps_an_approved_outcome(repo):
    short = {"outcome": "partial", "outcome_reason": "A sample.", "sponsors": "Sponsor 1"}
    repo.ask({"witness": "false"}, **short).write({repo.receipt: '{"format": 2}'}).playback(code=3)
    repo.sign("outcome")
    assert "**pending**: `q1`" in repo.read(repo.document)
    repo.playback("--upgrade")
    repo.status("--gate")


def test_an_upgrade_that_would_lose_a_signature_is_refused(released):
    later = "- [x] Agent: Sample, evidence 0123456789ab, digest 0123456789ab\n"
    before = released.write(
        {released.signoffs: released.read(released.signoffs) + later}
    ).snapshot()
    assert "Move it below" in released.playback("--upgrade", code=1).err
    assert released.snapshot() == before


def test_a_scenario_that_is_read_anew_stays_its_questions(released):
    change = Repo(released.root, "change")
    result = change.playback("--upgrade")
    assert (result.seats, result.cycle["uncovered"]) == (BOTH, [])
    assert "Tarifa / Impago" in result.first["question"]
    assert change.run("init", "change", "--json").cycle["added"] == []
    assert change.edit(SPEC, "se avisa", "nada").status().seats == NEITHER


def test_an_upgraded_cycle_closes_with_its_older_signatures(released):
    change = Repo(released.root, "change")
    change.playback("--upgrade")
    change.commit()
    change.run("close", "change")
    assert change.status("--gate").seats == BOTH


def test_format_1_keeps_its_signatures_where_the_design_is_read_anew(tmp_path):
    old = copy_of(PROJECT / "tests/stored/format-1", tmp_path / "old", "c1")
    (old.root / "specs/c1").mkdir(parents=True)
    (old.root / "docs/design/c1.md").rename(old.root / "specs/c1/spec.md")
    before, after = old.status(), old.playback("--upgrade")
    assert after.first["evidence"] != before.first["evidence"]
    assert (after.seats, after.first["proof"]["outdated"]) == (before.seats, False)


def test_after_an_upgrade_next_asks_for_a_new_proof(upgraded):
    assert "method prove open" in upgraded.run("next", "open", code=1).out


def test_once_the_upgrade_is_merged_an_older_signature_covers_no_new_number(upgraded):
    upgraded.commit()
    upgraded.status("--gate", "--trust", "main")
    upgraded.edit(DESIGN, "402", "200").playback()
    assert upgraded.status("--gate", "--trust", "main", code=1).seats == NEITHER


def test_a_sponsor_is_told_that_an_older_format_covers_less(released):
    [seat] = [s["sponsor"] for s in released.status().first["signoffs"] if not s["key"]]
    assert "--upgrade" in released.sign("q-001", seat=seat).err


def test_among_many_cycles_status_names_each_older_one_without_comparing(repo):
    def add(name):
        page = "<!-- Generated by xtask: do not edit. -->\n\n<!-- Format 2 -->\n"
        files = {
            f"docs/design/{name}.md": "# One\n",
            f"docs/method/playback/{name}/playback.md": page,
        }
        repo.ask({"witness": "true"}, cycle=name).write(files)

    for number in range(20):
        add(f"older-{number}")
    repo.run("playback", "--all")
    assert "--upgrade" not in repo.run("status").out
    add("last")
    repo.run("playback", "last")
    assert "21 cycles in an older format" in repo.run("status").out
