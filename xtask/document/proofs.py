"""Decides what a proof shows, and whether it is still a proof of today's evidence."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from xtask.core.model import (
    OUTCOME,
    TOP_LEVEL,
    Generated,
    GeneratedMutant,
    Mutant,
    MutantRecord,
    Playback,
    Proof,
    ProofVerdict,
    Question,
    QuestionProof,
    QuestionRecord,
    Scaffold,
    Verdict,
)

NOTHING_REACHED = "no question runs any of the changed code"


def verdict(
    question: Question,
    record: QuestionRecord | None,
    proved: QuestionProof,
    proof: Proof,
    scaffold: Scaffold,
) -> ProofVerdict:
    outdated = _subject(proved) != _subject(record) or not _same_base(proof, scaffold)
    found, summary = _at_base(question, proved)
    aimed = (mutant for mutant in proof.mutants if mutant.question_id == question.question_id)
    if any(mutant.status == "survived" for mutant in aimed):
        found, summary = "unproven", f"{summary}; but a mutant aimed at it survived"
    flaw = ""
    is_asked_to_fail = not (question.manual or question.invariant)
    if proof.generated and is_asked_to_fail:
        if flaw := _why_hollow(question.question_id, proof.generated):
            found = "hollow"
        elif reaches_nothing(proof.generated) and found == "proven":
            found, flaw = "unproven", NOTHING_REACHED
    # Format 1 has no such verdict.
    is_unbuilt_only = proof.format > 1 and "red" not in {test.red for test in proved.tests}
    if (
        found == "proven"
        and is_unbuilt_only
        and not question.invariant
        and not _has_killed(proved, proof)
    ):
        found, flaw = "weak", "it killed no mutant, so it may assert nothing"
    elif found == "proven" and is_asked_to_fail and _only_crashes(proved, proof):
        found, flaw = "weak", "it notices only faults that crash the code, so it may assert nothing"
    return ProofVerdict(proved, outdated, found, summary, flaw)


def idle_functions(generated: Generated) -> list[list[GeneratedMutant]]:
    """The mutants of each function in which some survived, and none died."""
    idle = []
    for (_, function), own in by_function(generated.mutants).items():
        states = {mutant.status for mutant in own}
        if function != TOP_LEVEL and "survived" in states and "killed" not in states:
            idle.append(own)
    return idle


def by_function(mutants: Sequence[GeneratedMutant]) -> dict[tuple[str, str], list[GeneratedMutant]]:
    groups: dict[tuple[str, str], list[GeneratedMutant]] = {}
    for mutant in mutants:
        groups.setdefault((mutant.file, mutant.function), []).append(mutant)
    return groups


def reaches_nothing(generated: Generated) -> bool:
    """True if there is changed code to run, and no question runs any."""
    return bool(generated.mutants) and not any(mutant.reached_by for mutant in generated.mutants)


def tried(generated: Generated, question_id: str = "") -> list[GeneratedMutant]:
    """The mutants that were built and run: all, or those that one question runs."""
    ran = (m for m in generated.mutants if m.status in ("killed", "survived", "timeout"))
    return [mutant for mutant in ran if question_id in ("", *mutant.reached_by)]


def failures(playback: Playback) -> Iterator[str]:
    """Why the recorded proof failed, if it did."""
    for answer in playback.answers:
        if answer.proof and answer.proof.verdict in ("unproven", "hollow"):
            yield f"{answer.question.question_id} is {answer.proof.verdict}"
    if (proof := playback.proof) is None:
        return
    for mutant in (mutant for mutant in proof.mutants if mutant.status == "survived"):
        yield f"a declared mutant of {mutant.file} survived"
    if proof.generated:
        yield from (
            f"no mutant of `{own[0].function}` died" for own in idle_functions(proof.generated)
        )
        if reaches_nothing(proof.generated):
            yield NOTHING_REACHED


def is_outdated(playback: Playback) -> bool:
    """True if any part of the proof was made for other evidence, other code or another base."""
    verdicts = (answer.proof for answer in playback.answers if answer.proof)
    return playback.mutants_outdated or any(own.outdated for own in verdicts)


def is_due(playback: Playback) -> bool:
    """True if the scaffold is set up for a proof, and there is no current one."""
    scaffold, proof = playback.scaffold, playback.proof
    is_wanted = scaffold.mutants or (scaffold.base and (scaffold.mutate or proof))
    return bool(is_wanted) and (proof is None or is_outdated(playback))


def mutated_files(proof: Proof) -> dict[str, str]:
    """The digest that each mutated file had."""
    generated = {pin.path: pin.sha256 for pin in proof.generated.files} if proof.generated else {}
    return generated | {mutant.file: mutant.sha256 for mutant in proof.mutants}


def mutants_outdated(
    proof: Proof,
    scaffold: Scaffold,
    records: Mapping[str, QuestionRecord],
    todays_digests: Mapping[str, str],
) -> bool:
    declared = [_declaration(mutant) for mutant in scaffold.mutants]
    then = {proved.question_id: _subject(proved) for proved in proof.questions}
    now = {name: _subject(record) for name, record in records.items()}
    if scaffold.outcome:
        then[OUTCOME] = now[OUTCOME] = _subject(None)
    edited = any(todays_digests.get(path) != own for path, own in mutated_files(proof).items())
    if proof.generated and not _same_base(proof, scaffold):
        return True
    has_mutants = bool(proof.mutants or proof.generated)
    recorded = [_declaration(mutant) for mutant in proof.mutants]
    return declared != recorded or (has_mutants and (edited or then != now))


def _why_hollow(question_id: str, generated: Generated) -> str:
    for own in idle_functions(generated):
        if {name for mutant in own for name in mutant.reached_by} == {question_id}:
            return f"it alone runs `{own[0].function}`, and passes whatever is wrong there"
    own = [mutant for mutant in tried(generated, question_id) if mutant.status != "timeout"]
    in_a_function = any(mutant.function != TOP_LEVEL for mutant in own)
    if in_a_function and not any(question_id in mutant.killed_by for mutant in own):
        return "it runs changed code, and passes whatever is wrong there"
    return ""


def _only_crashes(proved: QuestionProof, proof: Proof) -> bool:
    """True if the question's kills are all crashes, and some fault that it runs goes unnoticed."""
    name = proved.question_id
    own = tried(proof.generated, name) if proof.generated else []
    kills = [mutant for mutant in own if name in mutant.killed_by]
    misses = any(name not in mutant.killed_by and mutant.status != "timeout" for mutant in own)
    has_declared_kill = _has_killed(proved, replace(proof, generated=None))
    return (
        bool(kills) and all(name in m.crashed for m in kills) and misses and not has_declared_kill
    )


def _has_killed(proved: QuestionProof, proof: Proof) -> bool:
    generated = proof.generated.mutants if proof.generated else ()
    if any(proved.question_id in mutant.killed_by for mutant in generated):
        return True
    names = {f"test {test.name}" for test in proved.tests}
    names |= {witness_name(witness.run) for witness in proved.before}
    return any(
        mutant.question_id in ("", proved.question_id) and not names.isdisjoint(mutant.killed_by)
        for mutant in proof.mutants
    )


def witness_name(run: str) -> str:
    """How a declared mutant's record names a witness that killed it."""
    first, *more = run.split("\n")
    return f"witness {first}{' …' if more else ''}"


def _subject(record: QuestionRecord | QuestionProof | None) -> tuple[str, str]:
    """What a proof is a proof of."""
    return (record.evidence, record.reach) if record else ("", "")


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
    """True if the proof's base is still the scaffold's.

    A base given with `--base` stands until the scaffold names another.
    """
    if not scaffold.base:
        return not proof.declared_base
    return scaffold.base == proof.declared_base or proof.base.startswith(scaffold.base.lower())


def _declaration(mutant: Mutant | MutantRecord) -> tuple[str, ...]:
    return mutant.file, mutant.find, mutant.replace, mutant.question_id, mutant.precheck
