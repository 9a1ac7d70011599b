"""Puts a seat's open questions to its sponsor. A change that several share is asked about once."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from xtask.commands.signing.change_approval import ChangeReview
from xtask.commands.signing.sitting import Decision, SeatSession, Signatory, one_visible_line
from xtask.core.errors import Refusal, Unmet
from xtask.core.model import OUTCOME, Answer, Difference, Problem, SinceSigning
from xtask.cycle import since_signing
from xtask.judge.doubts import Doubt
from xtask.render import causes
from xtask.render.generated import Listing

Action = Literal["approve", "object", "each", "skip", "quit"]


class Review(NamedTuple):
    """An open question as it is put to a sponsor. With an `obstacle` it cannot be approved.

    An outcome `stands_for` all the other questions. With a `doubt` come faults that it `misses`.
    """

    cycle: str
    answer: Answer
    since: Sequence[SinceSigning]
    obstacle: Problem | None
    stands_for: Sequence[Answer]
    doubt: Doubt | None
    misses: Sequence[Listing]


class Reply(NamedTuple):
    action: Action
    reason: str = ""


class Sponsor(Protocol):
    """The person in a walk-through."""

    def begin(self, cycles: Sequence[str], signer: Signatory, questions: int) -> None: ...

    def decide(self, review: Review) -> Reply: ...

    def decide_together(
        self, reviews: Sequence[Review], changes: Sequence[Difference]
    ) -> Action: ...

    def recorded(self, decision: Decision, *, saved: bool) -> None: ...

    def decide_on_the_change(self, review: ChangeReview) -> Reply:
        """One who has quit is not asked."""


def walk(sittings: Sequence[SeatSession], sponsor: Sponsor, *, grouping: bool) -> None:
    """Saves each decision as it is made. With a key, each cycle's are signed at the end."""
    by_cycle = {sitting.cycle.name: sitting for sitting in sittings}
    reviews = [review for sitting in sittings for review in _reviews(sitting)]
    sponsor.begin(list(by_cycle), sittings[0].signer, len(reviews))
    unsaved: dict[str, list[Decision]] = {}

    problems: list[Problem] = []

    def save(*, keyed: bool) -> None:
        for name in [name for name in unsaved if bool(by_cycle[name].signer.key) == keyed]:
            try:
                by_cycle[name].record(unsaved.pop(name))
            except Refusal as error:
                if len(sittings) == 1:
                    raise
                problems.extend([*error.problems, Problem(f"So {name} was not signed.")])

    groups: dict[object, list[Review]] = {}
    for number, review in enumerate(reviews):
        cause = causes.of(_changes(review, sittings[0].signer.seat)) if grouping else None
        groups.setdefault(cause or number, []).append(review)
    for replies in _replies(list(groups.values()), sponsor, sittings[0].signer.seat):
        for review, reason in replies:
            assert review.answer.record
            name, reference = review.answer.question.question_id, review.answer.record.reference
            decision = Decision(name, reference, reason)
            unsaved.setdefault(review.cycle, []).append(decision)
        save(keyed=False)
        sponsor.recorded(decision, saved=review.cycle not in unsaved)
    save(keyed=True)
    if problems:
        raise Unmet(problems)


def _reviews(sitting: SeatSession) -> Iterator[Review]:
    playback = sitting.playback
    for answer in sitting.waiting():
        since = since_signing.since_signing(sitting.root, playback, answer)
        others = playback.answers[:-1] if playback.scaffold.outcome else ()
        doubt, misses = sitting.doubt(answer.question.question_id) or (None, [])
        yield Review(playback.cycle, answer, since, sitting.obstacle(answer), others, doubt, misses)


def _replies(
    groups: Sequence[Sequence[Review]], sponsor: Sponsor, seat: str
) -> Iterator[list[tuple[Review, str]]]:
    """The questions that each reply decides, each with the reason if it is an objection."""
    for group in groups:
        # Every line that differs in any of them is shown, but only once.
        changes = {
            tuple(line for line in change.diff if line[:1] in "-+") or change.summary: change
            for review in group[::-1]
            for change in _changes(review, seat)[::-1]
        }
        action = (
            sponsor.decide_together(group, list(changes.values())[::-1]) if group[1:] else "each"
        )
        if action == "quit":
            return
        if action == "approve":
            yield [(review, "") for review in group]
        for review in group if action == "each" else ():
            reply = sponsor.decide(review)
            if reply.action == "quit":
                return
            if (reason := one_visible_line(reply.reason)) or reply.action == "approve":
                yield [(review, reason)]


def _changes(review: Review, seat: str) -> Sequence[Difference]:
    """What changed since the seat signed, if that is known and is all that stands in the way."""
    standing = next(s for s in review.answer.seats if s.sponsor.casefold() == seat.casefold())
    if (
        review.obstacle
        or review.doubt
        or standing.state != "outdated"
        or review.answer.question.question_id == OUTCOME
    ):
        return ()
    last = [entry for state, entry in standing.entries if state == "outdated"][-1]
    known = (since for since in review.since if since.reference == last.reference)
    return () if last.caveat else next((since.changes for since in known), ())
