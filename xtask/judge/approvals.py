"""Says which approvals count where seats have keys, and turns signed statements into entries."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from xtask.core import model
from xtask.core.formats import Reference
from xtask.core.model import (
    NO_REFERENCE,
    ChangeStatement,
    Entry,
    Remark,
    Scaffold,
    SignedStatement,
    Signers,
)
from xtask.judge import succession
from xtask.parsing.groups import grouped

_TYPED = "it is a typed tick, and this seat approves only with its key"
_NO_REVIEW = "it is a typed tick, and this seat approves in the pull request"


def keyed_seats(scaffold: Scaffold, signers: Signers) -> frozenset[str]:
    """The seats that approve only by signature, in folded case."""
    listed = (signer.seat for signer in signers.allowed)
    return frozenset(seat.casefold() for seat in (*listed, *scaffold.require_touch))


def reviewing_seats(signers: Signers) -> frozenset[str]:
    """The seats that have accounts on the forge, in folded case."""
    return frozenset(seat.casefold() for seat, _ in signers.accounts)


def entries(
    lines: Sequence[Entry],
    statements: Sequence[SignedStatement],
    scaffold: Scaffold,
    signers: Signers,
) -> list[Entry]:
    """The lines of the sign-off file, then the rulings that no later statement replaces."""
    keyed = keyed_seats(scaffold, signers)
    reasons = dict.fromkeys(reviewing_seats(signers), _NO_REVIEW) | dict.fromkeys(keyed, _TYPED)
    found = [
        replace(line, why_unsigned=reason)
        if line.ticked and (reason := reasons.get(line.seat.casefold()))
        else line
        for line in lines
    ]
    ancestors = succession.ancestors(statements)
    in_order = sorted(statements, key=lambda s: (len(ancestors[s.id]), s.file))
    for of_a_seat in grouped((s.seat.casefold(), s) for s in in_order).values():
        found += _of_a_seat(of_a_seat, scaffold, signers)
    return found


def with_copies_marked(
    statements: Sequence[SignedStatement], owners: Mapping[str, str]
) -> list[SignedStatement]:
    """Gives a defect to each that is another cycle's. `owners` names those cycles, by id."""
    return [
        statement._replace(defect=f"it was signed for the cycle {owners[statement.id]}")
        if statement.id in owners and not statement.defect
        else statement
        for statement in statements
    ]


def why_unsigned(
    statement: SignedStatement | ChangeStatement, require_touch: Sequence[str], signers: Signers
) -> str:
    """Why the statement is not its seat's signature, if it is not."""
    if statement.defect:
        return statement.defect
    if problem := why_not_allowed(statement.key, statement.seat, signers):
        return f"its key {problem}"
    must_touch = statement.seat.casefold() in map(str.casefold, require_touch)
    if must_touch and not statement.touched:
        return "this seat must sign with a hardware key, and touch it"
    return ""


def why_not_allowed(key: str, seat: str, signers: Signers) -> str:
    """What completes "the key …", if it may not sign for the seat."""
    if key in signers.revoked:
        return "is revoked"
    is_listed = any(
        signer.key == key and signer.seat.casefold() == seat.casefold()
        for signer in signers.allowed
    )
    return "" if is_listed else f"is not listed for {seat}"


def _of_a_seat(
    statements: Sequence[SignedStatement], scaffold: Scaffold, signers: Signers
) -> Iterator[Entry]:
    asked = {question.question_id.casefold() for question in scaffold.questions}
    spelling = {seat.casefold(): seat for seat in scaffold.sponsors}
    reasons = {
        statement: why_unsigned(statement, scaffold.require_touch, signers)
        for statement in statements
    }
    genuine = [statement for statement in statements if not reasons[statement]]
    replaced, ancestors = succession.replaced_rulings(genuine), succession.ancestors(genuine)
    followed = {earlier for statement in genuine for earlier in statement.replaces}
    departed = {
        statement.id: gone
        for statement in genuine
        if (gone := [name for name in statement.questions if name.casefold() not in asked])
    }
    for statement in statements:
        seen = ancestors.get(statement.id) or statement.replaces
        unseen = (gone for earlier, gone in departed.items() if earlier not in seen)
        why_outdated = next((f"{gone[0]} has left the cycle since" for gone in unseen), "")
        if statement.defect and not statement.rulings:
            text = f"This is no signed statement, because {statement.defect}"
            yield Remark(question_id="", text=text, line=1, statement=statement)
        for ruling in statement.rulings:
            name, objection = ruling.question_id.casefold(), ruling.objection
            # An objection outlives its question, until the seat signs without that.
            stands = name in asked or (objection and statement.id not in followed)
            if stands and (statement.id, name) not in replaced:
                yield model.SignedVerdict(
                    question_id=ruling.question_id,
                    seat=spelling.get(statement.seat.casefold(), statement.seat),
                    ticked=not objection,
                    text=f"{objection} ({statement.name})" if objection else statement.name,
                    reference=NO_REFERENCE
                    if objection
                    else Reference(ruling.evidence, ruling.digest[:12]),
                    line=ruling.line,
                    statement=statement,
                    digest=ruling.digest,
                    why_unsigned=reasons[statement],
                    why_outdated="" if objection else why_outdated,
                )
