"""Which of a seat's statements came after which, and which a new one must name."""

from collections.abc import Iterable, Sequence, Set
from graphlib import TopologicalSorter

from xtask.core.model import SignedStatement


def ancestors(statements: Iterable[SignedStatement]) -> dict[str, set[str]]:
    """By id, the ids that each one names, itself or through others of these statements.

    That shows only what was signed first. A ruling is replaced only by one that names it itself.
    """
    named = {statement.id: statement.replaces for statement in statements}
    found: dict[str, set[str]] = {}
    for later in TopologicalSorter(named).static_order():
        direct = named.get(later, ())
        found[later] = set(direct).union(*(found[earlier] for earlier in direct))
    return found


def replaced_rulings(statements: Iterable[SignedStatement]) -> set[tuple[str, str]]:
    """What these statements replace: each a statement's id, and a question's in folded case."""
    return {
        (earlier, ruling.question_id.casefold())
        for statement in statements
        for earlier in statement.replaces
        for ruling in statement.rulings
    }


def to_name(
    new: SignedStatement, earlier: Sequence[SignedStatement], relied_on: Sequence[SignedStatement]
) -> set[str]:
    """The ids for a new statement's `replaces`, among its seat's `earlier` ones.

    It leaves out what those `relied_on` have replaced, but never an objection that it settles:
    so losing one of them brings none back.
    """
    decided = {ruling.question_id.casefold() for ruling in new.rulings}
    undecided = {name.casefold() for name in new.questions} - decided
    followed = {name for statement in relied_on for name in statement.replaces}
    replaced = replaced_rulings(relied_on)
    return {
        statement.id
        for statement in earlier
        if statement.id not in followed
        or _objects_outside(statement, undecided)
        or any((statement.id, name) not in replaced for name in decided & _ruled_on(statement))
    }


def _objects_outside(statement: SignedStatement, questions: Set[str]) -> bool:
    objections = (ruling for ruling in statement.rulings if ruling.objection)
    return any(ruling.question_id.casefold() not in questions for ruling in objections)


def _ruled_on(statement: SignedStatement) -> set[str]:
    return {ruling.question_id.casefold() for ruling in statement.rulings}
