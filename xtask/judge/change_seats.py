"""Decides which seats must approve a change, and the state of each."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from xtask.core.model import ChangeSeat, ChangeStatement, Signers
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
    seats = rules.required or [*(rules.sponsors or rules.keyed), *of_cycles] or otherwise
    spellings: dict[str, str] = {}
    for seat in seats:
        spellings.setdefault(seat.casefold(), seat)
    return list(spellings.values())


def judge(
    seat: str, change: str, statements: Iterable[ChangeStatement], spent: Set[str], rules: Rules
) -> ChangeSeat:
    """The seat's standing on the change with this id. `spent` are the ids of merged statements."""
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


def why_unsigned(statement: ChangeStatement, rules: Rules) -> str:
    if not rules.is_keyed(statement.seat):
        return ""
    return approvals.why_unsigned(statement, rules.require_touch, rules.signers)
