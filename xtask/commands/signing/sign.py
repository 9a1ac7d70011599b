"""`sign`: approves or objects, for named questions or in a walk-through."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xtask.commands.choice import Choice, choose, find_question
from xtask.commands.signing import walk_through
from xtask.commands.signing.sitting import Decision, SeatSession, Signatory, one_visible_line
from xtask.commands.signing.walk_through import Sponsor
from xtask.core import digest
from xtask.core.commands import command
from xtask.core.errors import InputError, Unmet
from xtask.core.formats import NEWEST_FORMAT
from xtask.core.model import Playback, Problem, Scaffold
from xtask.core.outcome import Diagnostic, Outcome, attempt, warnings
from xtask.cycle import closed_record
from xtask.cycle.workspace import Workspace
from xtask.inputs.signoffs import is_a_name
from xtask.judge import entry_wording
from xtask.system import git

_NO_TERMINAL = (
    "There is no terminal to walk through the questions on. Name the ids that you approve: "
    "nothing is ever approved unseen."
)


class Request(NamedTuple):
    """What the flags say. There is a `sponsor` to ask only on a terminal."""

    seat: str
    name: str | None
    key: str | None
    objection: str | None
    sponsor: Sponsor | None


class Signing(NamedTuple):
    """The cycle after signing. `decisions` are those for named ids: none after a walk-through."""

    playback: Playback
    signer: Signatory
    decisions: Sequence[Decision]


def sign(
    workspace: Workspace, cycle_name: str, ids: Sequence[str], request: Request
) -> Outcome[Signing]:
    """Approves or objects to the questions with these ids. With none, asks the sponsor."""
    seat, name, key, objection, sponsor = request
    cycle = workspace.cycle(workspace.repository.resolve(cycle_name))
    seat = _find_seat(cycle.scaffold, seat)
    ids = _find_questions(cycle.scaffold, ids, seat)
    reason = one_visible_line(objection or "")
    if objection is not None and not (ids and reason):
        raise InputError(
            "`--object` needs a reason, and the ids of the questions that it is about."
        )
    if not ids and not sponsor:
        asked = [q.question_id for q in cycle.scaffold.questions if seat in q.sponsors]
        change = " Add `--change` to approve the change." if workspace.branch else ""
        raise InputError(f"{_NO_TERMINAL} Yours are {', '.join(asked[:30])}.{change}")
    sitting = SeatSession(
        workspace, cycle, Signatory(seat, checked_name(workspace.root, name)), key
    )
    if sitting.is_too_late:
        reopening = closed_record.how_to_reopen(workspace.root, cycle.name)
        remedy = reopening if reason else f"It needs nothing more from {seat}."
        is_merged = workspace.loader.is_merged(cycle.name)
        place = cycle.paths.folder if is_merged else cycle.paths.closed
        raise Unmet(f"The cycle is closed. {remedy}", place)
    assert sitting.playback.receipt
    evidence = {
        record.question_id: record.reference for record in sitting.playback.receipt.questions
    }
    decisions = [Decision(question_id, evidence[question_id], reason) for question_id in ids]
    if sponsor and not decisions:
        walk_through.walk([sitting], sponsor, grouping=False)
    else:
        sitting.record(decisions)
    return _outcome(sitting, decisions)


def sign_all(workspace: Workspace, request: Request) -> Iterator[Outcome[Signing]]:
    """Walks through every cycle that waits for the seat. Errors come first."""
    seat, name, key, _, sponsor = request
    if sponsor is None:
        raise InputError(_NO_TERMINAL)
    signer_name, sittings = checked_name(workspace.root, name), []
    seats: set[str] = set()

    def sit(cycle_name: str) -> Outcome[Signing]:
        cycle = workspace.cycle(cycle_name)
        seats.update(cycle.scaffold.sponsors)
        if digest.one_line(seat).casefold() in map(str.casefold, cycle.scaffold.sponsors):
            signer = Signatory(_find_seat(cycle.scaffold, seat), signer_name)
            sittings.append(SeatSession(workspace, cycle, signer, key))
        return Outcome(cycle_name)

    for cycle_name in choose(workspace.loader, Choice())[0]:
        if not workspace.loader.is_settled(cycle_name):
            yield attempt(workspace.root, cycle_name, partial(sit, cycle_name))
    if seats and digest.one_line(seat).casefold() not in map(str.casefold, seats):
        listed = ", ".join(sorted(seats))
        raise InputError(f"No open cycle has a seat `{seat}`. Give `--as` one of: {listed}.")
    if waiting := [
        sitting for sitting in sittings if sitting.waiting() and not sitting.is_too_late
    ]:
        walk_through.walk(waiting, sponsor, grouping=True)
    yield from (_outcome(sitting, ()) for sitting in waiting)


def _outcome(sitting: SeatSession, decisions: Sequence[Decision]) -> Outcome[Signing]:
    signed = Signing(sitting.playback, sitting.signer, decisions)
    cycle = sitting.cycle
    hints = [*entry_wording.hints(sitting.playback), *_doubts(sitting, decisions)]
    if cycle.format < NEWEST_FORMAT and cycle.state.is_run:
        upgrade = command("playback", cycle.name, "--upgrade")
        message = f"This cycle is in an older format. After `{upgrade}`, an approval covers more."
        return Outcome(cycle.name, signed, [*warnings(hints), Diagnostic(Problem(message), "note")])
    return Outcome(cycle.name, signed, warnings(hints))


def _doubts(sitting: SeatSession, decisions: Sequence[Decision]) -> Iterator[Problem]:
    for name in (decision.question_id for decision in decisions if not decision.objection):
        if found := sitting.doubt(name):
            scaffold = sitting.cycle.scaffold
            line = find_question(scaffold, name).line
            yield Problem(f"You approved {name}. {found[0].warning}", scaffold.file, line)


def _find_seat(scaffold: Scaffold, name: str) -> str:
    for seat in scaffold.sponsors:
        if seat.casefold() == digest.one_line(name).casefold():
            return seat
    listed = ", ".join(scaffold.sponsors)
    raise InputError(f"There is no seat `{name}`. Give `--as` one of: {listed}.", scaffold.file)


def _find_questions(scaffold: Scaffold, ids: Sequence[str], seat: str) -> list[str]:
    """The ids as the scaffold spells them, once each. All must be the seat's to sign."""
    found = []
    for question in (find_question(scaffold, question_id) for question_id in ids):
        if seat not in question.sponsors:
            seats = " and ".join(question.sponsors)
            message = f"{question.question_id} is for {seats} to sign, not {seat}. Leave it out."
            raise InputError(message, scaffold.file, question.line)
        found.append(question.question_id)
    return list(dict.fromkeys(found))


def checked_name(root: Path, given: str | None) -> str:
    name = git.ask(root, "config", "user.name") if given is None else given
    if not name:
        raise InputError("Nobody is named. Give `--name`, or set `git config user.name`.")
    if digest.visible(name) != name or not is_a_name(name):
        raise InputError(f"`{digest.visible(name)}` is not a name. Give yours with `--name`.")
    return digest.one_line(name).strip(",; ")
