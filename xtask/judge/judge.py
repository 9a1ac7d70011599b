"""Decides each question's result and each seat's state."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import get_args

from xtask.core import digest, model
from xtask.core.formats import Former, Pin, Proof, QuestionRecord, Receipt, TestRecord
from xtask.core.model import Design, Entry, Playback, Question, Remark, SeatState, SignedVerdict
from xtask.judge import proofs

_NO_DIGEST = "it names no digest, which alone covers the other questions"
_SEAT_PRECEDENCE = get_args(SeatState)


def judge(
    cycle: str,
    design: Design,
    scaffold: model.Scaffold,
    receipt: Receipt | None,
    entries: Sequence[Entry],
    proof: Proof | None,
    mutated_files: Mapping[str, str],
    keyed: Set[str] = frozenset(),
    reviewing: Set[str] = frozenset(),
) -> Playback:
    """Combines a cycle's inputs, records and sign-offs into its playback.

    `mutated_files` holds today's digest of each file that the proof mutated. The `keyed` seats,
    in folded case, approve by signature, and the `reviewing` ones in the pull request.
    """
    records = {record.question_id: record for record in receipt.questions} if receipt else {}
    proved_by_id = {proved.question_id: proved for proved in proof.questions} if proof else {}
    by_id: dict[str, list[Entry]] = {
        question.question_id.casefold(): [] for question in scaffold.questions
    }
    retired = {name.casefold() for name in scaffold.retired}
    strays = []
    for entry in entries:
        if isinstance(entry, model.TypedLine) and entry.empty:
            continue
        name = entry.question_id.casefold()
        if name in by_id:
            by_id[name].append(entry)
        elif entry.ticked or entry.seat or (isinstance(entry, Remark) and name not in retired):
            strays.append(model.Stray(entry, name in retired))
    answers = []
    for question in scaffold.questions:
        record, proved = records.get(question.question_id), proved_by_id.get(question.question_id)
        verdict = None
        if proof and proof.base and proved:
            verdict = proofs.verdict(question, record, proved, proof, scaffold)
        said = by_id[question.question_id.casefold()]
        if scaffold.outcome and question.question_id == model.OUTCOME:
            said = list(map(_needing_a_digest, said))
        seats = tuple(
            seat._replace(keyed=name in keyed, by_review=name in reviewing)
            for seat in _seats(question, said, record)
            for name in [seat.sponsor.casefold()]
        )
        outcome = result(question, record, receipt.files) if record and receipt else None
        answers.append(model.Answer(question, record, outcome, seats, verdict))
    outdated = bool(proof and proofs.mutants_outdated(proof, scaffold, records, mutated_files))
    missed = uncovered(design, scaffold)
    return Playback(
        cycle, design, scaffold, receipt, tuple(answers), missed, tuple(strays), proof, outdated
    )


def result(question: Question, record: QuestionRecord, inputs: Sequence[Pin]) -> model.Result:
    """A question's result, from its recorded evidence and the cycle's pinned `inputs`."""
    states: list[str] = [test.status for test in record.tests]
    states += [witness.status for witness in record.witnesses]
    if set(states) - {"pass", "skipped"} or not all(pin.sha256 for pin in (*inputs, *record.files)):
        return "fail"
    if question.manual:
        return "manual"
    all_skipped = record.tests and all(test.status == "skipped" for test in record.tests)
    return "no-evidence" if all_skipped or not states else "pass"


def failing_others(receipt: Receipt | None) -> list[TestRecord]:
    """The cycle's tests that no question cites, and that neither passed nor were skipped."""
    tests = receipt.other_tests if receipt else ()
    return [test for test in tests if test.status not in ("pass", "skipped")]


def holds(playback: Playback) -> bool:
    """True if every question passes or is manual, and no other test fails."""
    answered = all(answer.result in ("pass", "manual") for answer in playback.answers)
    return answered and not failing_others(playback.receipt)


def is_accepted(playback: Playback) -> bool:
    """True if the cycle falls short, and every seat has approved that outcome as it now stands."""
    if not playback.scaffold.outcome or not playback.answers:
        return False
    outcome = playback.answers[-1]
    seats = (seat for seat in outcome.seats if seat.counts)
    record = outcome.record or QuestionRecord("", "")
    references = [each.reference for each in (record, record.former) if each and each.digest]
    return bool(references) and all(any(map(seat.has_approved, references)) for seat in seats)


def as_asked(playback: Playback) -> Playback:
    """Without the pending seats of questions for which an outcome stands: nobody waits for them."""
    waived = playback.answers[:-1] if playback.scaffold.outcome else ()
    return playback._replace(answers=(*map(without_pending, waived), *playback.deciding))


def without_pending(answer: model.Answer) -> model.Answer:
    return answer._replace(seats=tuple(seat for seat in answer.seats if seat.state != "pending"))


def uncovered(design: Design, scaffold: model.Scaffold) -> tuple[model.DesignQuestion, ...]:
    """The design's questions that the scaffold does not ask.

    Where case or punctuation differ, a wording stands for one question of the design at most.
    """
    asked = {
        digest.one_line(text)
        for question in scaffold.questions
        for text in (question.question, *question.covers)
    }
    spare = Counter(map(digest.wording, asked - {question.text for question in design.questions}))
    missed = []
    for question in design.questions:
        if question.text in asked or (
            question.formerly and spare[digest.wording(question.formerly)]
        ):
            continue
        wording = digest.wording(question.text)
        spare[wording] -= 1
        if spare[wording] < 0:
            missed.append(question)
    return tuple(missed)


def _needing_a_digest(entry: Entry) -> Entry:
    is_decided = entry.reference.digest or entry.why_unsigned
    return entry if is_decided else replace(entry, why_unsigned=_NO_DIGEST)


def _seats(
    question: Question, entries: list[Entry], record: QuestionRecord | None
) -> tuple[model.Seat, ...]:
    judged: dict[str, list[tuple[SeatState, Entry]]] = {seat: [] for seat in question.sponsors}
    # A seat that has gone on to sign a digest is no longer held to its earlier, lesser line.
    digested = {
        (entry.seat, entry.reference.evidence) for entry in entries if entry.reference.digest
    }
    for entry in entries:
        superseded = (entry.seat, entry.reference.evidence) in digested
        state = _state(entry, record or QuestionRecord("", ""), superseded=superseded)
        if state == "outdated" and record and record.former and not _signs_again(entry, entries):
            state = _state(entry, record.former, superseded=superseded)
        judged.setdefault(entry.seat, []).append((state, entry))
    return tuple(
        model.Seat(
            seat,
            _seat_state(judged_entries),
            tuple(judged_entries),
            former=seat not in question.sponsors,
        )
        for seat, judged_entries in judged.items()
    )


def _signs_again(entry: Entry, entries: Sequence[Entry]) -> bool:
    """True if a typed line's seat has signed a digest since. A statement says what it replaces."""
    return not entry.file and any(
        other.seat == entry.seat
        and other.ticked
        and not other.why_unsigned
        and other.reference.digest not in ("", entry.reference.digest)
        and (other.key or (not other.file and other.line > entry.line))
        for other in entries
    )


def _seat_state(entries: Sequence[tuple[SeatState, Entry]]) -> SeatState:
    state: SeatState = min(
        (each for each, _ in entries), key=_SEAT_PRECEDENCE.index, default="pending"
    )
    # A statement that was tampered with may have been an objection.
    is_tampered = any(isinstance(entry, SignedVerdict) and not entry.key for _, entry in entries)
    return "unsigned" if is_tampered and state != "withheld" else state


def _state(entry: Entry, record: QuestionRecord | Former, *, superseded: bool) -> SeatState:
    if not entry.ticked or (isinstance(entry, model.TypedLine) and entry.defect):
        return "withheld"
    if entry.why_unsigned:
        return "unsigned"
    if isinstance(entry, SignedVerdict):
        is_current = entry.digest == record.digest != "" and not entry.why_outdated
        return "approved" if is_current else "outdated"
    evidence, short_digest = entry.reference
    if isinstance(entry, model.Reviewed):
        is_current = (evidence, entry.digest) == (record.evidence, record.digest)
        return "approved" if is_current and not entry.why_outdated else "outdated"
    if not evidence:
        return "untied"
    if short_digest:
        return "approved" if entry.reference == record.reference else "outdated"
    return "approved" if evidence == record.evidence and not superseded else "outdated"
