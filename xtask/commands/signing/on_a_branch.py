"""`sign` on a branch: its cycles where none is named, and then its change."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xtask.commands import choice
from xtask.commands.signing import sign
from xtask.commands.signing.change_approval import ChangeReview, ChangeSitting
from xtask.commands.signing.sign import Request, Signing
from xtask.commands.signing.sitting import Signatory, one_visible_line
from xtask.commands.signing.walk_through import Sponsor
from xtask.core import digest
from xtask.core.commands import command
from xtask.core.errors import InputError
from xtask.core.model import ChangeSeat, Problem
from xtask.core.outcome import Diagnostic, Outcome
from xtask.cycle import branch_scope
from xtask.cycle.workspace import Workspace
from xtask.history.branch import Branch


class SignedChange(NamedTuple):
    """What was put to the `signer`, and the seat afterwards."""

    review: ChangeReview
    signer: Signatory
    seat: ChangeSeat


def sign_on(
    workspace: Workspace, branch: Branch, words: Sequence[str], request: Request, *, change: bool
) -> Iterator[Outcome[Signing] | Outcome[SignedChange]]:
    """`words` are a cycle, ids, both or neither. With no ids and no `change`, it is a walk."""
    cycles, ids = _cycles_and_ids(workspace, branch, words)
    sitting = ChangeSitting(workspace, branch)
    name = sign.checked_name(workspace.root, request.name)
    if change:
        objection = one_visible_line(request.objection or "")
        if request.objection is not None and not objection:
            raise InputError("`--object` needs a reason.")
        signer = sitting.signatory(request.seat, name, request.key)
        if ids:
            yield sign.sign(workspace, cycles[0], ids, request)
        review = sitting.review(signer)
        yield Outcome("", SignedChange(review, signer, sitting.record(signer, objection)))
        return
    seat = sitting.seat_named(request.seat)
    if ids or request.objection is not None or not request.sponsor:
        if not cycles:
            raise InputError("This branch has no cycle. To decide on its change, give `--change`.")
        yield sign.sign(workspace, cycles[0], ids, request)
        if seat and seat.state != "approved" and request.objection is None:
            approve = command("sign", "", "--change", "--as", seat.sponsor)
            note = Problem(f"The change itself still waits for you: `{approve}`.")
            yield Outcome[Signing]("", None, [Diagnostic(note, "note")])
        return
    asking = [
        cycle for cycle in cycles if not seat or _has_the_seat(workspace, cycle, seat.sponsor)
    ]
    # Nobody answers every question, only to hear that the work is not committed.
    is_waiting = not asking or (seat and seat.state != "approved")
    signer_if_asked = sitting.signatory(request.seat, name, request.key) if is_waiting else None
    for cycle in asking:
        yield sign.sign(workspace, cycle, (), request)
    if signer_if_asked:
        yield from _ask(sitting, signer_if_asked, request.sponsor)


def _ask(
    sitting: ChangeSitting, signer: Signatory, sponsor: Sponsor
) -> Iterator[Outcome[SignedChange]]:
    review = sitting.review(signer)
    if review.seat.state != "approved":
        reply = sponsor.decide_on_the_change(review)
        if (reason := one_visible_line(reply.reason)) or reply.action == "approve":
            seat = sitting.record(signer, reason)
            yield Outcome("", SignedChange(review._replace(differs=()), signer, seat))


def _cycles_and_ids(
    workspace: Workspace, branch: Branch, words: Sequence[str]
) -> tuple[list[str], Sequence[str]]:
    own = branch_scope.cycles(workspace.loader, branch)
    if not words:
        return own, ()
    if words[0] not in workspace.repository.cycles:
        asking = [name for name in own if _asks(workspace, name, words[0])]
        if asking[1:]:
            raise InputError(f"`{words[0]}` is in {' and '.join(asking)}. Name the cycle first.")
        if asking:
            return asking, words
        if len(own) == 1 and not workspace.repository.matching(words[0]):
            choice.find_question(workspace.cycle(own[0]).scaffold, words[0])
    return [workspace.repository.resolve(words[0])], words[1:]


def _asks(workspace: Workspace, cycle: str, question_id: str) -> bool:
    questions = workspace.cycle(cycle).scaffold.questions
    return question_id.casefold() in (question.question_id.casefold() for question in questions)


def _has_the_seat(workspace: Workspace, cycle: str, seat: str) -> bool:
    seats = workspace.cycle(cycle).scaffold.sponsors
    return digest.one_line(seat).casefold() in map(str.casefold, seats)
