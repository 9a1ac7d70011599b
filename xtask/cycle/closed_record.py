"""The record of a closed cycle: how it is made, checked, and read back as a cycle."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from xtask.core import model
from xtask.core.commands import command
from xtask.core.formats import ClosedQuestion, ClosedRecord, KeyUsed, Pin, Receipt
from xtask.core.model import CycleFiles, CycleState, Design, Dismissal, Passage, Playback, Problem
from xtask.cycle.cycle import Cycle
from xtask.inputs import yaml_nodes
from xtask.inputs.keys import CycleValues
from xtask.inputs.repository import Repository
from xtask.inputs.scaffold import Builtins, read_scaffold
from xtask.system import files
from xtask.system.files import TextFile

REOPEN = "To reopen it, delete playback-closed.json."


def how_to_reopen(root: Path, cycle: str) -> str:
    """A cycle with no record is closed because it is merged."""
    if os.path.lexists(root / CycleFiles.of(cycle).closed):
        return REOPEN
    return "It is merged. To reopen it, edit its scaffold, or delete its playback.md."


def redo(cycle: str, *steps: str) -> str:
    """The remedy for a cycle that was closed in this change, and is no longer as it was then."""
    commands = ", ".join(f"`{step}`" for step in steps or [command("playback", cycle)])
    return (
        "The cycle was closed in this change. Undo what came after, or delete "
        f"playback-closed.json and run {commands} and `{command('close', cycle)}` again."
    )


def digests(repository: Repository, cycle: str) -> dict[str, str]:
    """The digests of the cycle's files, by their paths from its folder."""
    paths = CycleFiles.of(cycle)
    fixed = [paths.scaffold, paths.signoffs, paths.receipt, paths.proof, paths.document]
    found = {
        path.removeprefix(f"{paths.folder}/"): files.content_digest(repository.root, path)
        for path in (*fixed, *repository.statement_files(cycle))
    }
    return {name: digest for name, digest in found.items() if digest}


def of(playback: Playback, file_digests: Mapping[str, str]) -> ClosedRecord:
    """The record of a cycle that meets the gate."""
    assert playback.receipt
    scaffold = playback.scaffold
    seats = (seat for answer in playback.answers for seat in answer.seats)
    entries = (entry for seat in seats for state, entry in seat.entries if state == "approved")
    return ClosedRecord(
        files=tuple(Pin(*pair) for pair in sorted(file_digests.items())),
        design=playback.design.file,
        questions=tuple(ClosedQuestion(q.question_id, q.sponsors) for q in scaffold.questions),
        keys=tuple(sorted({KeyUsed(entry.seat, entry.key) for entry in entries if entry.key})),
        require_touch=tuple(sorted(set(scaffold.require_touch))),
        retired=scaffold.retired,
        base=scaffold.base,
        dismissed={dismissal.id: dismissal.reason for dismissal in scaffold.dismissed},
        mutants_outdated=playback.mutants_outdated,
        outcome=scaffold.outcome,
        outcome_reason=scaffold.outcome_reason,
        format=playback.receipt.format,
    )


def why_broken(cycle: str, closed: ClosedRecord, now: Mapping[str, str]) -> Problem | None:
    """Names a file that is not as it was closed. A signed statement may be added."""
    then = {pin.path: pin.sha256 for pin in closed.files}
    for name in sorted({*then, *(name for name in now if not name.startswith("approvals/"))}):
        if then.get(name) != now.get(name):
            what = "was deleted" if name not in now else "changed" if name in then else "was added"
            return Problem(
                f"This {what} after the cycle was closed. Undo that, and keep formatters away from "
                f"a closed cycle. {REOPEN}",
                f"{CycleFiles.of(cycle).folder}/{name}",
            )
    return None


def as_cycle(root: Path, name: str, closed: ClosedRecord, receipt: Receipt) -> Cycle:
    """The cycle as it was closed, whatever has become of its design and of the shared defaults."""
    paths, blank = CycleFiles.of(name), blank_scaffold()
    recorded = {record.question_id: record for record in receipt.questions}
    questions = tuple(
        blank.questions[0]._replace(
            question_id=question.question_id,
            question=record.question,
            note=record.note,
            manual=record.manual,
            invariant=record.invariant,
            sponsors=question.sponsors,
        )
        for question in closed.questions
        if (record := recorded.get(question.question_id))
    )
    scaffold = blank._replace(
        file=paths.scaffold if os.path.exists(root / paths.scaffold) else closed.design,
        questions=questions,
        sponsors=tuple(dict.fromkeys(seat for question in questions for seat in question.sponsors)),
        retired=closed.retired,
        state=CycleState.CLOSED,
        base=closed.base,
        dismissed=tuple(Dismissal(*pair, 1) for pair in closed.dismissed.items()),
        require_touch=closed.require_touch,
        outcome=closed.outcome,
        outcome_reason=closed.outcome_reason,
    )
    goals, criteria = (
        tuple(Passage("item", (model.Span(text),), 1) for text in texts)
        for texts in (receipt.goals, receipt.criteria)
    )
    design = Design(closed.design, goals, criteria, ())
    return Cycle(name, design, scaffold, TextFile(scaffold.file, ""), (), closed.format, {}, closed)


@cache
def blank_scaffold() -> model.Scaffold:
    """One with a single question, and every key at its default."""
    node = yaml_nodes.parse("", "questions: {question_id: q, question: q}")
    return read_scaffold("", node, CycleValues(), Builtins((), ()))
