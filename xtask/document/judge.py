"""Decides each question's result, each seat's state, and what a proof shows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from xtask.core import digest
from xtask.core.model import (
    Answer,
    Design,
    DesignQuestion,
    Entry,
    Pin,
    Playback,
    Proof,
    ProofVerdict,
    Question,
    QuestionProof,
    QuestionRecord,
    Receipt,
    Result,
    Scaffold,
    Seat,
    SeatState,
    Stray,
    TestRecord,
    Verdict,
)

_SEAT_PRECEDENCE: tuple[SeatState, ...] = ("withheld", "approved", "untied", "outdated", "pending")


def judge(
    cycle: str,
    design: Design,
    scaffold: Scaffold,
    receipt: Receipt | None,
    entries: Sequence[Entry],
    proof: Proof | None,
    mutated_files: Mapping[str, str],
) -> Playback:
    """`mutated_files` holds today's digest of each file that the proof mutated."""
    records = {each.question_id: each for each in receipt.questions} if receipt else {}
    proofs = {each.question_id: each for each in proof.questions} if proof else {}
    by_id: dict[str, list[Entry]] = {each.question_id.casefold(): [] for each in scaffold.questions}
    retired = {each.casefold() for each in scaffold.retired}
    strays = []
    for entry in (each for each in entries if not each.empty):
        name = entry.question_id.casefold()
        if name in by_id:
            by_id[name].append(entry)
        elif entry.ticked or entry.seat:
            strays.append(Stray(entry, name in retired))
    answers = []
    for question in scaffold.questions:
        record, proved = records.get(question.question_id), proofs.get(question.question_id)
        evidence = record.evidence if record else ""
        verdict = None
        if proof and proof.base and proved:
            outdated = proved.evidence != evidence or not _same_base(proof, scaffold)
            verdict = ProofVerdict(proved, outdated, *_proven(question, proved, proof))
        seats = _seats(question, by_id[question.question_id.casefold()], evidence)
        outcome = result(question, record, receipt.files) if record and receipt else None
        answers.append(Answer(question, record, outcome, seats, verdict))
    outdated = bool(proof and _mutants_outdated(proof, scaffold, records, mutated_files))
    missed = uncovered(design, scaffold)
    return Playback(
        cycle, design, scaffold, receipt, tuple(answers), missed, tuple(strays), proof, outdated
    )


def result(question: Question, record: QuestionRecord, inputs: Sequence[Pin]) -> Result:
    states: list[str] = [test.status for test in record.tests]
    states += [witness.status for witness in record.witnesses]
    if set(states) - {"pass", "skipped"} or not all(pin.sha256 for pin in (*inputs, *record.files)):
        return "fail"
    if question.manual:
        return "manual"
    all_skipped = record.tests and all(test.status == "skipped" for test in record.tests)
    return "no-evidence" if all_skipped or not states else "pass"


def failing_others(receipt: Receipt | None) -> list[TestRecord]:
    tests = receipt.other_tests if receipt else ()
    return [test for test in tests if test.status not in ("pass", "skipped")]


def holds(playback: Playback) -> bool:
    """Whether the recorded evidence is all that a run could ask for."""
    answered = all(each.result in ("pass", "manual") for each in playback.answers)
    return answered and not failing_others(playback.receipt)


def disproved(playback: Playback) -> bool:
    """Whether the recorded proof has a surviving mutant, or a question that it does not prove."""
    verdicts = [each.proof.verdict for each in playback.answers if each.proof]
    mutants = [each.status for each in playback.proof.mutants] if playback.proof else []
    return "unproven" in verdicts or "survived" in mutants


def uncovered(design: Design, scaffold: Scaffold) -> tuple[DesignQuestion, ...]:
    """Where case or punctuation differ, a wording stands for one question of the design at most."""
    asked = {digest.one_line(text) for q in scaffold.questions for text in (q.question, *q.covers)}
    spare = Counter(map(digest.wording, asked - {each.text for each in design.questions}))
    missed = []
    for question in (each for each in design.questions if each.text not in asked):
        spare[wording := digest.wording(question.text)] -= 1
        missed += [question] if spare[wording] < 0 else []
    return tuple(missed)


def _seats(question: Question, entries: list[Entry], evidence: str) -> tuple[Seat, ...]:
    judged: dict[str, list[tuple[SeatState, Entry]]] = {seat: [] for seat in question.sponsors}
    for entry in entries:
        judged.setdefault(entry.seat, []).append((_state(entry, evidence), entry))
    return tuple(
        Seat(
            seat,
            min((state for state, _ in own), key=_SEAT_PRECEDENCE.index, default="pending"),
            tuple(own),
            former=seat not in question.sponsors,
        )
        for seat, own in judged.items()
    )


def _state(entry: Entry, evidence: str) -> SeatState:
    if entry.flaw or not entry.ticked:
        return "withheld"
    if not entry.evidence:
        return "untied"
    return "approved" if entry.evidence == evidence else "outdated"


def _proven(question: Question, proved: QuestionProof, proof: Proof) -> tuple[Verdict, str]:
    if any(m.status == "survived" and m.question_id == question.question_id for m in proof.mutants):
        return "unproven", f"{_at_base(question, proved)[1]}; but a mutant aimed at it survived"
    return _at_base(question, proved)


def _at_base(question: Question, proved: QuestionProof) -> tuple[Verdict, str]:
    counts = Counter(test.red for test in proved.tests)
    if question.invariant:
        if proved.moved:
            return "unproven", "the invariant moved"
        return "proven", "the invariant holds, with the same evidence before and after"
    if not proved.tests:
        return "compared", f"its evidence {'differed' if proved.moved else 'was the same'}"
    if counts["red"]:
        return "proven", f"{counts['red']} of {len(proved.tests)} tests failed"
    if counts["red-unbuilt"]:
        return "proven", "its tests did not build or load, which is weaker than failing"
    return "unproven", "none of its tests was red"


def _same_base(proof: Proof, scaffold: Scaffold) -> bool:
    """A base given with `--base` stands until the scaffold names another."""
    if not scaffold.base:
        return not proof.declared_base
    return scaffold.base == proof.declared_base or proof.base.startswith(scaffold.base.lower())


def _mutants_outdated(
    proof: Proof,
    scaffold: Scaffold,
    records: Mapping[str, QuestionRecord],
    mutated_files: Mapping[str, str],
) -> bool:
    declared = [(m.file, m.find, m.replace, m.question_id, m.precheck) for m in scaffold.mutants]
    tried = [(m.file, m.find, m.replace, m.question_id, m.precheck) for m in proof.mutants]
    then = {each.question_id: each.evidence for each in proof.questions}
    now = {name: record.evidence for name, record in records.items()}
    edited = any(mutated_files.get(each.file) != each.sha256 for each in proof.mutants)
    return declared != tried or (bool(tried) and (edited or then != now))
