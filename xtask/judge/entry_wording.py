"""What is said of sign-offs that do not count, and what is asked of whom."""

from collections.abc import Iterator

from xtask.core import model
from xtask.core.commands import command, needs_upgrade
from xtask.core.model import (
    Answer,
    ChangeSeat,
    Entry,
    Problem,
    Remark,
    Seat,
    SignedVerdict,
    TypedLine,
)

_BY_REVIEW = "must approve the pull request"
_SETTLE = "Delete it, or make it a tick. If it is no objection, put it into an HTML comment."


def hints(playback: model.Playback) -> Iterator[Problem]:
    """Warns of entries that do not count as their writer probably meant."""
    for answer in playback.answers:
        for seat in answer.seats:
            for state, entry in seat.entries:
                if message := _hint(answer, seat, state, entry):
                    yield at(playback.cycle, entry, message)
    for entry in (stray.entry for stray in playback.strays if not stray.retired):
        yield at(playback.cycle, entry, _stray_hint(entry))


def at(cycle: str, entry: Entry | None, message: str) -> Problem:
    signoffs = model.CycleFiles.of(cycle).signoffs
    if entry is None:
        return Problem(message, signoffs)
    return Problem(message, entry.file or signoffs, entry.line or None)


def seat_demand(cycle: str, answer: Answer, seat: Seat) -> Problem:
    """What a seat that holds the gate must do. A statement says more than a typed line."""
    name, who = answer.question.question_id, seat.sponsor or "Its writer"
    deciding = [entry for state, entry in seat.entries if state == seat.state]
    entry = max(deciding, key=lambda entry: bool(entry.file), default=None)
    sign = command("sign", cycle, name, "--as", who)
    if entry and seat.state == "withheld":
        demand = _withdrawal(entry, name, sign)
    elif seat.by_review:
        if seat.state != "outdated" or not isinstance(entry, model.Reviewed):
            return Problem(f"{who} {_BY_REVIEW}.")
        why = entry.why_outdated or f"the evidence of {name} in {cycle} changed"
        return Problem(f"{who} {_BY_REVIEW} again, as {why}.")
    elif seat.keyed and answer.record and not answer.record.digest:
        demand = needs_upgrade("signs with a key, which", cycle, "The author must run")
    elif entry is None:
        demand = f"must sign {name}: {sign}"
    elif seat.state == "unsigned":
        demand = f"must sign {name}. This approval is unsigned, because {entry.caveat}: {sign}"
    elif seat.state == "outdated":
        demand = f"must sign {name} again, as {entry.caveat or 'its evidence changed'}: {sign}"
    else:
        demand = f"must tie the approval of {name} to its evidence: {sign}"
    return at(cycle, entry, f"{who} {demand}")


def change_demand(seat: ChangeSeat) -> Problem:
    """What a seat that holds the gate of a change must do."""
    statement, demand = seat.statement, "must approve this change"
    if statement and seat.state == "withheld":
        demand = f'objects to this change ("{statement.objection}"), until they approve it'
        if statement.is_a_review:
            return Problem(f"{seat.sponsor} {demand} as {statement.name}.")
    elif seat.logins:
        again = " again, as the change was edited since" if seat.state == "outdated" else ""
        return Problem(f"{seat.sponsor} {_BY_REVIEW}{again}.")
    elif seat.state == "unsigned":
        demand += f". This approval is unsigned, because {seat.caveat}"
    elif seat.state == "outdated":
        demand += " again, as it was edited since"
    sign = command("sign", "", "--change", "--as", seat.sponsor)
    return Problem(f"{seat.sponsor} {demand}: {sign}", statement.file if statement else None)


def stray_demand(entry: Entry) -> str:
    match entry:
        case Remark(statement=None):
            return f"Its writer must settle this text, which is under no question. {_SETTLE}"
        case Remark():
            return f"{entry.text}. Restore it from git, or delete it."
        case SignedVerdict():
            return (
                f"The author must restore `{entry.question_id}`, to which {entry.seat} objects, "
                f"or {entry.seat} must sign again."
            )
        case TypedLine(question_id=""):
            return f"{entry.seat or 'Its writer'} must move this entry under a question's id."
    return (
        f"The author must restore `{entry.question_id}` or list it under `retired`, "
        f"or {entry.seat or 'its writer'} must move this entry under its question."
    )


def _withdrawal(objection: Entry, name: str, sign: str) -> str:
    withdraw = f"must withdraw the objection to {name} by"
    match objection:
        case TypedLine(defect=defect) if defect:
            return f"must correct this entry for {name}: {defect}."
        case Remark():
            return f"must settle this text, which counts as an objection to {name}. {_SETTLE}"
        case TypedLine(only_at=revision) if revision:
            return f"{withdraw} signing, as it stands at `{revision}`: {sign}"
        case SignedVerdict(statement=statement):
            once = ", once the author restores this file" if statement.deleted else ""
            return f"{withdraw} signing{once}: {sign}"
    return f"{withdraw} deleting its line."


def _hint(answer: Answer, seat: Seat, state: model.SeatState, entry: Entry) -> str:
    if isinstance(entry, TypedLine) and entry.defect:
        return f"This entry is `withheld`, because {entry.defect}. Correct the line."
    if isinstance(entry, Remark):
        return f"This text is no clear approval, so it is `withheld`. {_SETTLE}"
    if seat.former and entry.ticked:
        seats = " or ".join(answer.question.sponsors)
        return f"This tick is shown, but only one for {seats} counts here."
    if state == seat.state == "unsigned":
        return f"This approval is `unsigned`, because {entry.why_unsigned}."
    if state != "withheld":
        return ""
    objects = f"{seat.sponsor or 'Somebody'} objects to {answer.question.question_id}"
    if isinstance(entry, TypedLine) and not entry.only_at:
        return f"{objects}: text without a tick is `withheld` until it is deleted."
    return f"{objects}."


def _stray_hint(entry: Entry) -> str:
    if entry.file:
        return f"This holds the gate: {entry.text}."
    if isinstance(entry, Remark):
        return f"This text stands under no question, and holds the gate. {_SETTLE}"
    where = f"`{entry.question_id}`, which is not in the scaffold" if entry.question_id else "no id"
    return f"This entry stands under {where}. Move it, restore the question, or retire the id."
