"""What an upgrade to the newest format would gain, and what it must not lose."""

from contextlib import suppress
from dataclasses import replace

from xtask.core.errors import InputError, Unmet
from xtask.core.formats import NEWEST_FORMAT, Former, Receipt
from xtask.core.model import Design, Playback
from xtask.cycle import coverage
from xtask.cycle.cycle import Cycle
from xtask.cycle.workspace import Workspace
from xtask.discovery import selectors
from xtask.evidence.session import Session
from xtask.inputs import matching
from xtask.judge import entry_wording
from xtask.store import records

# To be sure takes a second reading of the design, which adds half to what a cycle's status costs.
_MOST_COMPARED = 20


def covers_more(workspace: Workspace, cycle: Cycle, playback: Playback, among: int) -> bool:
    """True if the newest format would read, cover or mutate something that the cycle's does not.

    `among` many cycles, it is true of each that can be upgraded.
    """
    if cycle.format == NEWEST_FORMAT or not cycle.state.is_run or playback.receipt is None:
        return False
    if among > _MOST_COMPARED or cycle.format == 1 or (playback.proof and playback.proof.generated):
        return True
    if workspace.plan(cycle).scaffold.read_in != NEWEST_FORMAT:
        return True
    newest = workspace.loader.as_upgraded(cycle)
    helpers = {helper for record in playback.receipt.questions for helper in record.helpers}
    return (
        _words(cycle.design) != _words(newest.design)
        or any(matching.design_words(asked, newest.design) for asked in newest.scaffold.questions)
        or any(workspace.discovery.helpers.in_full(helper) != helper for helper in helpers)
    )


def with_former_tests(
    workspace: Workspace, cycle: Cycle, session: Session, evidence: Receipt
) -> Receipt:
    """An upgraded cycle's evidence, with the tests that its older format would read otherwise."""
    if cycle.former is None:
        return evidence
    # Once the `command` is gone that such files needed, the older format has no evidence.
    with suppress(InputError):
        plan = workspace.plan(replace(cycle, format=cycle.former.format))
        if plan.scaffold.read_in != NEWEST_FORMAT:
            tested = session.tests(plan)
            chosen = selectors.select(
                plan.scaffold, plan.scope, lambda path: tested[path].tests, before_a_run=False
            ).by_question
            questions = (
                replace(record, former=Former("", tests=chosen[record.question_id]))
                if chosen[record.question_id] != record.tests
                else record
                for record in evidence.questions
            )
            return replace(evidence, questions=tuple(questions))
    return evidence


def with_recorded_former_tests(workspace: Workspace, cycle: Cycle, evidence: Receipt) -> Receipt:
    """The same without another run: from the stored receipt, where that has this evidence."""
    stored = records.read_receipt_if_valid(workspace.root, cycle.name) if cycle.former else None
    formers = {(q.question_id, q.evidence): q.former for q in (stored.questions if stored else ())}
    questions = (
        replace(q, former=formers.get((q.question_id, q.evidence))) for q in evidence.questions
    )
    return replace(evidence, questions=tuple(questions))


def recalled(workspace: Workspace, cycle: Cycle, session: Session, evidence: Receipt) -> Cycle:
    """A cycle without receipt and page, as an upgraded one if it has a signature of format 2.

    Those two files can always be made again, so their loss must cost no signature.
    """
    if cycle.first_seen[cycle.paths.receipt] or records.read_document(workspace.root, cycle.name):
        return cycle
    signed = {entry.reference.digest for entry in workspace.signoffs.read(cycle)[1].entries}
    statements = workspace.signoffs.statements(cycle.name)
    signed |= {ruling.digest[:12] for statement in statements for ruling in statement.rulings}
    if not any(signed):
        return cycle
    upgraded = workspace.loader.as_upgraded(cycle, 2)
    evidence = with_former_tests(workspace, upgraded, session, evidence)
    found = coverage.added(workspace.discovery, upgraded, evidence).questions
    return upgraded if any(q.former and q.former.digest[:12] in signed for q in found) else cycle


def refuse_a_loss(playback: Playback) -> None:
    """Raises Unmet if a seat's current line stands above one for something that was undone.

    A line does not say its format, so that one would be taken for a signature since the upgrade.
    """
    for answer in playback.answers:
        former = answer.record and answer.record.former
        seats = (seat for seat in answer.seats if seat.state == "outdated" and not seat.keyed)
        for entry in (entry for seat in seats for _, entry in seat.entries):
            if former and former.digest and entry.reference == former.reference and not entry.file:
                message = (
                    f"An upgrade would outdate this line, as {entry.seat} has another below it. "
                    "Move it below that one, and upgrade again."
                )
                raise Unmet([entry_wording.at(playback.cycle, entry, message)])


def _words(design: Design) -> list[str]:
    return [part.text for part in (*design.goals, *design.acceptance)] + [
        q.text for q in design.questions
    ]
