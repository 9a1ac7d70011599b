"""The merge gate. Exit codes, `next`, hints and the report's labels derive from its blockers."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from xtask.core import model
from xtask.core.commands import command, needs_upgrade
from xtask.core.findings import Finding
from xtask.core.model import (
    Answer,
    ChangeSeat,
    CycleFiles,
    CycleState,
    Playback,
    Problem,
    Seat,
    TypedLine,
)
from xtask.judge import entry_wording, judge, proofs


class Facts(NamedTuple):
    """All that the gate judges. `base_outside` names the trusted revision, if it lacks the base.

    `wrong_record` is true if the cycle was closed in this change, with a record of something else.
    """

    playback: Playback
    stale_receipt: model.Stale | None = None
    stale_page: Problem | None = None
    setup_failed: bool = False
    base_outside: str = ""
    wrong_record: bool = False


class ChangeFacts(NamedTuple):
    """All that the gate judges of a branch. `cycles` are its own, as they are recorded.

    Until the trunk has the key, there are no `seats`. If the branch has none either, nobody ever
    could approve, so it is not `adopting`. Unless it `was_run`, its `findings` are from reading.
    """

    id: str
    findings: Sequence[Finding]
    cycles: Sequence[Facts]
    seats: Sequence[ChangeSeat]
    adopting: bool
    was_run: bool

    @property
    def needs_approval(self) -> bool:
        return bool(self.seats and (self.cycles or self.findings))


class Policy(NamedTuple):
    """`among_many`, a frozen cycle is asked only for its signatures, as a closed one always is.

    `on_a_branch`, a cycle needs no stored proof, as `check` makes one. Its merge closes it.
    """

    allow_untied: bool = False
    among_many: bool = False
    on_a_branch: bool = False


class Reason(IntEnum):
    """In the order in which work is done."""

    STALE_RECEIPT = auto()
    STALE_PAGE = auto()
    FAILING_QUESTION = auto()
    OTHER_FAILURE = auto()
    UNCOVERED = auto()
    PROOF_FAILED = auto()
    PROOF_FORMAT = auto()
    PROOF_LACKING = auto()
    PROOF_BASE = auto()
    FINDING = auto()
    OBJECTION = auto()
    CHANGE_OBJECTION = auto()
    SIGNATURE = auto()
    DELETED_OBJECTION = auto()
    STRAY = auto()
    WRONG_RECORD = auto()
    CHANGE_APPROVAL = auto()


class Blocker(NamedTuple):
    """An unmet point, with who must do what. `position` is its place in a printed list."""

    reason: Reason
    problem: Problem
    answer: Answer | None = None
    seat: Seat | None = None
    position: int = 0
    cycle: str = ""
    change_seat: ChangeSeat | None = None


def blockers(facts: Facts | ChangeFacts, policy: Policy) -> list[Blocker]:
    """What keeps a cycle or a change from meeting the gate, the first thing to do first."""
    unmet = _of_a_cycle(facts, policy) if isinstance(facts, Facts) else _of_a_change(facts, policy)
    found = (blocker._replace(position=n) for n, blocker in enumerate(unmet))
    return sorted(found, key=lambda blocker: blocker.reason)


def as_printed(found: Iterable[Blocker]) -> list[Blocker]:
    return sorted(found, key=lambda blocker: blocker.position)


def _of_a_change(facts: ChangeFacts, policy: Policy) -> Iterator[Blocker]:
    for cycle in facts.cycles:
        found = _of_a_cycle(cycle, policy._replace(on_a_branch=True))
        yield from (blocker._replace(cycle=cycle.playback.cycle) for blocker in found)
    can_be_approved = facts.seats or facts.adopting
    for finding in facts.findings:
        if finding.is_for_the_author_alone or (
            finding.is_against_the_author and not can_be_approved
        ):
            what = f"{finding.kind}: {finding.name}" if finding.name else finding.kind
            message = f"The author must mend this. {what}. {finding.message}"
            problem = Problem(message, finding.file or None, finding.line)
            yield Blocker(Reason.FINDING, problem, cycle=finding.cycle)
    for seat in facts.seats:
        if seat.state == "withheld" or (facts.needs_approval and seat.state != "approved"):
            reason = Reason.CHANGE_OBJECTION if seat.state == "withheld" else Reason.CHANGE_APPROVAL
            yield Blocker(reason, entry_wording.change_demand(seat), change_seat=seat)


def _of_a_cycle(facts: Facts, policy: Policy) -> Iterator[Blocker]:
    playback, is_closed = facts.playback, facts.playback.state is CycleState.CLOSED
    with_results = playback.state.is_run or not (is_closed or policy.among_many)
    enough = ("approved", "untied") if policy.allow_untied or is_closed else ("approved",)
    if facts.stale_receipt:
        yield Blocker(Reason.STALE_RECEIPT, facts.stale_receipt.problem)
    elif facts.stale_page:
        yield Blocker(Reason.STALE_PAGE, facts.stale_page)
    for answer in playback.deciding:
        if with_results and (failure := failing(playback, answer)):
            yield Blocker(Reason.FAILING_QUESTION, failure, answer)
        for seat in (seat for seat in answer.seats if seat.counts and seat.state not in enough):
            reason = Reason.OBJECTION if seat.state == "withheld" else Reason.SIGNATURE
            yield Blocker(
                reason, entry_wording.seat_demand(playback.cycle, answer, seat), answer, seat
            )
    needs_to_pass = with_results and not playback.scaffold.outcome
    needs_a_proof = needs_to_pass and not policy.on_a_branch
    if needs_a_proof:
        yield from _of_the_proof(playback)
    yield from _deleted_objections(playback) if playback.scaffold.outcome else _uncovered(playback)
    for entry in (stray.entry for stray in playback.strays if not stray.retired):
        demand = entry_wording.stray_demand(entry)
        yield Blocker(Reason.STRAY, entry_wording.at(playback.cycle, entry, demand))
    if needs_a_proof and facts.base_outside:
        yield _base_outside(playback, facts.base_outside)
    if facts.wrong_record:
        yield _wrong_record(playback.cycle)
    if needs_to_pass:
        yield from _other_failures(facts)


def failing(playback: Playback, answer: Answer) -> Problem | None:
    """What the author must do about a question's evidence, if anything."""
    name, where = answer.question.question_id, (playback.scaffold.file, answer.question.line)
    if answer.result == "fail":
        return Problem(f"The author must make {name} pass.", *where)
    if answer.result == "no-evidence":
        message = f"The author must give {name} a test or a witness, or `manual: true`."
        return Problem(message, *where)
    return None


def _other_failures(facts: Facts) -> Iterator[Blocker]:
    for test in judge.failing_others(facts.playback.receipt):
        message = f"The author must make the test `{test.name}` pass."
        yield Blocker(Reason.OTHER_FAILURE, Problem(message, test.file))
    if facts.setup_failed:
        yield Blocker(Reason.OTHER_FAILURE, Problem("The author must make the setup pass."))


def _of_the_proof(playback: Playback) -> Iterator[Blocker]:
    """A proof that failed holds the gate even where none is required, but not in format 1."""
    proof, file = playback.proof, CycleFiles.of(playback.cycle).proof
    prove, in_format = f"`{command('prove', playback.cycle)}`", playback.format
    if in_format > 1 and (failures := list(proofs.failures(playback))):
        listed = "; ".join(failures[:5]) + ("; …" if failures[5:] else "")
        message = f"The proof failed: {listed}. The author must mend that, and run {prove}."
        yield Blocker(Reason.PROOF_FAILED, Problem(message, file))
    if not playback.scaffold.require_proof:
        return
    if in_format == 1:
        message = needs_upgrade("`require_proof`", playback.cycle, "The author must run")
        yield Blocker(Reason.PROOF_FORMAT, Problem(message, file))
    elif proof is None or proof.generated is None:
        remedy = f"The author must set `base` and `mutate`, and run {prove}."
        message = f"A proof with generated mutants is required. {remedy}"
        yield Blocker(Reason.PROOF_LACKING, Problem(message, file))
    elif proofs.is_outdated(playback):
        message = f"The proof is outdated. The author must run {prove}."
        yield Blocker(Reason.PROOF_LACKING, Problem(message, file))
    for question in (a.question for a in playback.answers if a.proof and a.proof.verdict == "weak"):
        remedy = "The author must make its evidence kill a mutant."
        message = f"The proof of {question.question_id} is weak. {remedy}"
        yield Blocker(Reason.PROOF_LACKING, Problem(message, playback.scaffold.file, question.line))


def _uncovered(playback: Playback) -> Iterator[Blocker]:
    for question in playback.uncovered:
        message = f'The author must add "{question.text}" to the scaffold (`init`, or `covers`).'
        problem = Problem(message, question.file or playback.design.file, question.line)
        yield Blocker(Reason.UNCOVERED, problem)


def _deleted_objections(playback: Playback) -> Iterator[Blocker]:
    """An outcome waives the objections to other questions, but only those that its page shows."""
    seats = (seat for answer in playback.answers[:-1] for seat in answer.seats)
    for entry in (entry for seat in seats for _, entry in seat.entries):
        is_deleted = isinstance(entry, model.SignedVerdict) and entry.statement.deleted
        if not entry.ticked and (is_deleted or (isinstance(entry, TypedLine) and entry.only_at)):
            message = f"The author must restore {entry.seat}'s objection to {entry.question_id}."
            problem = entry_wording.at(playback.cycle, entry, message)
            yield Blocker(Reason.DELETED_OBJECTION, problem)


def _base_outside(playback: Playback, trusted: str) -> Blocker:
    assert playback.proof
    message = (
        f"The proof's base {playback.proof.base[:12]} is not in the history of `{trusted}`, so it "
        "may hide part of the change. The author must set `base` to where the branch began, "
        "and prove again. In a shallow clone, run `git fetch --unshallow` first."
    )
    return Blocker(Reason.PROOF_BASE, Problem(message, playback.scaffold.file))


def _wrong_record(cycle: str) -> Blocker:
    message = (
        "This is not the record of the cycle as it stands. Delete it, and run "
        f"`{command('playback', cycle)}` and `{command('close', cycle)}` again."
    )
    return Blocker(Reason.WRONG_RECORD, Problem(message, CycleFiles.of(cycle).closed))
