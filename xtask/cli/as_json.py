"""What `--json` says of a cycle."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from xtask.commands.branch_gate import Judged
from xtask.core.findings import CheckedChange, Finding
from xtask.core.formats import TestRecord, WitnessRecord
from xtask.core.model import Answer, ChangeSeat, Difference, Entry, Playback, Seat, SinceSigning
from xtask.discovery.selectors import Selection


def cycle(playback: Playback) -> dict[str, Any]:
    receipt, proof = playback.receipt, playback.proof
    value: dict[str, Any] = {
        "cycle": playback.cycle,
        "design": playback.design.file,
        "scaffold": playback.scaffold.file,
        "frozen": playback.state.label == "frozen",
        "closed": playback.state.label == "closed",
        "outcome": playback.scaffold.outcome or None,
        "goals": [goal.text for goal in playback.design.goals if not goal.context],
        "acceptance": [part.text for part in playback.design.acceptance if not part.context],
        "questions": list(map(_question, playback.answers)),
        "other_tests": list(map(_test, receipt.other_tests if receipt else ())),
        "uncovered": [question.text for question in playback.uncovered],
        "stray_signoffs": [
            {
                "question_id": entry.question_id,
                "sponsor": entry.seat,
                "retired": retired,
                **_entry(entry),
            }
            for entry, retired in playback.strays
        ],
    }
    if proof:
        value["base"] = proof.base or None
        value["mutants_outdated"] = playback.mutants_outdated
        value["mutants"] = [
            {"file": m.file, "status": m.status, "killed_by": m.killed_by, "reason": m.reason}
            for m in proof.mutants
        ]
    if proof and proof.generated:
        value["generated"] = [
            {key: field for key, field in asdict(mutant).items() if key != "line"}
            for mutant in proof.generated.mutants
        ]
        value["untried"] = proof.generated.untried
    return value


def change(checked: CheckedChange, judged: Judged) -> dict[str, Any]:
    return {
        "id": checked.id,
        "trunk": checked.trunk,
        "base": checked.base,
        "files": [{"file": path, "account": account} for path, account in checked.files.items()],
        "findings": list(map(_finding, checked.findings)),
        "notes": [note._asdict() for note in checked.notes],
        "mutants": dict(sorted(checked.mutants.items())),
        "signoffs": _change_seats(judged),
    }


def change_as_read(judged: Judged) -> dict[str, Any]:
    findings = list(map(_finding, judged.facts.findings))
    return {"id": judged.facts.id, "findings": findings, "signoffs": _change_seats(judged)}


def change_seat(seat: ChangeSeat) -> dict[str, Any]:
    said = seat.statement
    return {
        "sponsor": seat.sponsor,
        "state": seat.state,
        "text": (said.objection or said.name) if said else "",
        "key": (said.key or None) if said else None,
        "file": (said.file or None) if said else None,
    }


def _change_seats(judged: Judged) -> list[dict[str, Any]]:
    return [
        change_seat(seat) | {"since_signing": changes(judged.since.get(seat.sponsor, ()))}
        for seat in judged.facts.seats
    ]


def _finding(finding: Finding) -> dict[str, Any]:
    others = [{"file": file, "name": name} for file, name in finding.others]
    return finding._asdict() | {"others": others}


def add_declared_tests(entry: dict[str, Any], declared: Selection) -> None:
    """Lists a cycle's tests as the source declares them, for when nothing is recorded."""
    for question in entry["questions"]:
        question["tests"] = [
            {"file": test.file, "name": test.name}
            for test in declared.by_question[question["question_id"]]
            if test.status != "missing"
        ]


def changes(found: Iterable[Difference]) -> list[dict[str, Any]]:
    return [_change(change) for change in found]


def since_signing(since: SinceSigning) -> dict[str, Any]:
    value = {"evidence": since.reference.evidence, **_digest(since.reference.digest)}
    return value | {"commit": since.commit or None, "changes": changes(since.changes)}


def _digest(digest: str) -> dict[str, Any]:
    return {"digest": digest} if digest else {}


def _change(change: Difference) -> dict[str, Any]:
    value: dict[str, Any] = {"summary": change.summary, "diff": change.diff}
    if change.digests:
        value["expected"], value["actual"] = change.digests
    return value


def _question(answer: Answer) -> dict[str, Any]:
    question, record, proof = answer.question, answer.record, answer.proof
    value: dict[str, Any] = {"question_id": question.question_id, "question": question.question}
    if question.note:
        value["note"] = question.note
    if record is None:
        value |= {
            "tests": [],
            "witnesses": [{"run": witness.run} for witness in question.witnesses],
        }
    else:
        value |= {
            "result": answer.result,
            "evidence": record.evidence,
            **_digest(record.digest),
            "tests": list(map(_test, record.tests)),
            "witnesses": list(map(_witness, record.witnesses)),
            "files": [{"path": pin.path, "sha256": pin.sha256 or None} for pin in record.files],
        }
    if record and record.digest:
        value["helpers"] = [{"file": h.file, "name": h.name} for h in record.helpers]
        value["settings"] = record.settings
    if proof:
        value["proof"] = {
            "verdict": proof.verdict,
            "outdated": proof.outdated,
            "moved": proof.record.moved,
        }
    if proof and not proof.outdated:
        reds = sorted(proof.record.tests, key=lambda test: test.fingerprint)
        numbered = sorted(
            enumerate(record.tests if record else ()), key=lambda pair: pair[1].fingerprint
        )
        for (index, _), test in zip(numbered, reds, strict=False):
            value["tests"][index]["red"] = test.red
        for entry, before in zip(value["witnesses"], proof.record.before, strict=False):
            entry["before"] = _witness(before)
    return value | {"signoffs": list(map(_seat, answer.seats))}


def _test(test: TestRecord) -> dict[str, Any]:
    return {"file": test.file, "name": test.name, "status": test.status}


def _witness(witness: WitnessRecord) -> dict[str, Any]:
    output = witness.output
    value = {"run": witness.run, "exit": witness.exit, "status": witness.status}
    recorded = {"output": output and output.lines, "sha256": output and output.sha256}
    return value | recorded | ({"reason": witness.reason} if witness.reason else {})


def _seat(seat: Seat) -> dict[str, Any]:
    deciding = [entry for state, entry in seat.entries if state == seat.state]
    return {
        "sponsor": seat.sponsor,
        "state": seat.state,
        "text": deciding[-1].text if deciding else "",
        "key": (deciding[-1].key or None) if deciding else None,
        "entries": [{"state": state, **_entry(entry)} for state, entry in seat.entries],
    } | ({"former": True} if seat.former else {})


def _entry(entry: Entry) -> dict[str, Any]:
    return {
        "ticked": entry.ticked,
        "text": entry.text,
        "evidence": entry.reference.evidence or None,
        **_digest(entry.reference.digest),
        "line": entry.line,
    } | ({"file": entry.file, "key": entry.key or None} if entry.file else {})
