"""Decides which seats must approve a change, and the state of each."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from xtask.core.formats import Reference
from xtask.core.model import ChangeSeat, ChangeStatement, Reviewed, Scaffold, Signers
from xtask.judge import approvals

_SPENT = "it was merged with this change before"


class Rules(NamedTuple):
    """What the trunk says of seats. Its shared `sponsors` are empty if it names none."""

    required: Sequence[str]
    sponsors: Sequence[str]
    signers: Signers
    require_touch: Sequence[str]

    @property
    def keyed(self) -> list[str]:
        return [*(signer.seat for signer in self.signers.allowed), *self.require_touch]

    def is_keyed(self, seat: str) -> bool:
        return seat.casefold() in map(str.casefold, self.keyed)


def names(rules: Rules, of_cycles: Iterable[str], otherwise: Sequence[str]) -> list[str]:
    """The required seats, else all: an author who names seats in a scaffold drops none."""
    known = [*rules.keyed, *(seat for seat, _ in rules.signers.accounts)]
    return distinct(rules.required or [*(rules.sponsors or known), *of_cycles] or otherwise)


def distinct(seats: Iterable[str]) -> list[str]:
    """Each once, as it is first spelt."""
    spellings: dict[str, str] = {}
    for seat in seats:
        spellings.setdefault(seat.casefold(), seat)
    return list(spellings.values())


def judge(
    seat: str, change: str, statements: Iterable[ChangeStatement], spent: Set[str], rules: Rules
) -> ChangeSeat:
    """The seat's standing on the change with this id. `spent` are the ids of merged statements."""
    found = _standing(seat, change, statements, spent, rules)
    return found._replace(logins=rules.signers.logins(seat))


def why_unsigned(statement: ChangeStatement, rules: Rules) -> str:
    if statement.is_a_review:
        return ""
    if rules.is_keyed(statement.seat):
        return approvals.why_unsigned(statement, rules.require_touch, rules.signers)
    return "this seat approves in the pull request" if rules.signers.logins(statement.seat) else ""


def on_questions(
    reviews: Iterable[ChangeStatement], change: str, cycle: str, scaffold: Scaffold
) -> Iterator[Reviewed]:
    """What approving reviews say of the questions that a cycle still asks."""
    seats = {
        (question.question_id, seat.casefold()): seat
        for question in scaffold.questions
        for seat in question.sponsors
    }
    for review in (review for review in reviews if not review.objection):
        for ruling in (ruling for name, ruling in review.questions if name == cycle):
            if seat := seats.get((ruling.question_id, review.seat.casefold())):
                yield Reviewed(
                    question_id=ruling.question_id,
                    text=review.name,
                    line=0,
                    seat=seat,
                    ticked=True,
                    reference=Reference(ruling.evidence, ruling.digest[:12]),
                    digest=ruling.digest,
                    why_outdated="" if review.change == change else "the change was edited since",
                )


def _standing(
    seat: str, change: str, statements: Iterable[ChangeStatement], spent: Set[str], rules: Rules
) -> ChangeSeat:
    said = [statement for statement in statements if statement.seat.casefold() == seat.casefold()]
    caveats = {statement: why_unsigned(statement, rules) for statement in said}
    replaced = {earlier for each in said if not caveats[each] for earlier in each.replaces}
    standing = [statement for statement in said if statement.id not in replaced]
    for statement in (statement for statement in standing if statement.objection):
        return ChangeSeat(seat, "withheld", statement)
    current = [statement for statement in standing if statement.change == change]
    for statement in (each for each in current if not caveats[each] and each.id not in spent):
        return ChangeSeat(seat, "approved", statement)
    for statement in current:
        return ChangeSeat(seat, "unsigned", statement, caveats[statement] or _SPENT)
    for statement in (statement for statement in standing if not caveats[statement]):
        return ChangeSeat(seat, "outdated", statement)
    return ChangeSeat(seat, "pending")
