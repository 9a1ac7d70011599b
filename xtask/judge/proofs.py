"""Decides what a proof shows, and whether it is still a proof of today's evidence."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from xtask.core import formats
from xtask.core.formats import TOP_LEVEL, Generated, GeneratedMutant, Proof, QuestionProof
from xtask.core.model import OUTCOME, Mutant, Playback, ProofVerdict, Question, Scaffold, Verdict
from xtask.parsing.groups import grouped

NOTHING_REACHED = "no question runs any of the changed code"
_DECIDED = ("killed", "survived")


def verdict(
    question: Question,
    record: formats.QuestionRecord | None,
    proved: QuestionProof,
    proof: Proof,
    scaffold: Scaffold,
) -> ProofVerdict:
    outdated = _subject(proved) != _subject(record) or not _same_base(proof, scaffold)
    found, summary = _at_base(question, proved)
    aimed = (mutant for mutant in proof.mutants if mutant.question_id == question.question_id)
    if any(mutant.status == "survived" for mutant in aimed):
        found, summary = "unproven", f"{summary}; but a mutant aimed at it survived"
    weakness, name, generated = "", question.question_id, proof.generated
    if generated and not (question.manual or question.invariant):
        if weakness := _why_hollow(name, generated):
            found = "hollow"
        elif reaches_nothing(generated) and found == "proven":
            found, weakness = "unproven", NOTHING_REACHED
    if found == "proven" and (weakness := _why_weak(question, proved, proof)):
        found = "weak"
    return ProofVerdict(proved, outdated, found, summary, weakness)


def idle_functions(generated: Generated) -> list[list[GeneratedMutant]]:
    """The mutants of each function in which some survived, and none died.

    Not of one that a question runs which failed at the base by an assertion and killed nothing: it
    has noticed the change, of which one part may stand in for another.
    """
    killers = {name for mutant in generated.mutants for name in mutant.killed_by}
    excuses = set(_asserting(generated)) - killers
    idle = []
    for (_, function), mutants in by_function(generated.mutants).items():
        is_excused = any(not excuses.isdisjoint(mutant.reached_by) for mutant in mutants)
        is_missed = any(mutant.status == "survived" and not mutant.undoes for mutant in mutants)
        has_a_kill = any(mutant.status == "killed" for mutant in mutants)
        if function != TOP_LEVEL and is_missed and not (has_a_kill or is_excused):
            idle.append(mutants)
    return idle


def by_function(mutants: Sequence[GeneratedMutant]) -> dict[tuple[str, str], list[GeneratedMutant]]:
    return grouped(((mutant.file, mutant.function), mutant) for mutant in mutants)


def reaches_nothing(generated: Generated) -> bool:
    """True if there is changed code to run, and no question runs any."""
    is_run = generated.probed and generated.probed.is_run
    return bool(generated.mutants) and not (is_run or any(m.reached_by for m in generated.mutants))


def left_out(generated: Generated) -> Sequence[str]:
    return generated.probed.left_out if generated.probed else ()


def tried(generated: Generated, question_id: str = "") -> list[GeneratedMutant]:
    """The mutants that were built and run: all, or those that one question runs."""
    ran = (m for m in generated.mutants if m.status in (*_DECIDED, "timeout", "refused"))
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
            f"no mutant of `{mutants[0].function}` died"
            for mutants in idle_functions(proof.generated)
        )
        if reaches_nothing(proof.generated):
            yield NOTHING_REACHED


def is_outdated(playback: Playback) -> bool:
    """True if any part of the proof was made for other evidence, other code or another base."""
    verdicts = (answer.proof for answer in playback.answers if answer.proof)
    return playback.mutants_outdated or any(each.outdated for each in verdicts)


def is_due(playback: Playback) -> bool:
    """True if the scaffold is set up for a proof, and there is no current one."""
    scaffold, proof = playback.scaffold, playback.proof
    is_wanted = scaffold.mutants or (scaffold.base and (scaffold.mutate or proof))
    return bool(is_wanted) and (proof is None or is_outdated(playback) or is_upgraded(proof))


def is_upgraded(proof: Proof | None) -> bool:
    """True if its mutants are an older format's, so that a new run would make others."""
    generated = proof.generated if proof and proof.format > 2 else None
    return bool(generated and generated.mutants and not generated.probed)


def mutated_files(proof: Proof) -> dict[str, str]:
    """The digest that each mutated file had."""
    generated = {pin.path: pin.sha256 for pin in proof.generated.files} if proof.generated else {}
    return generated | {mutant.file: mutant.sha256 for mutant in proof.mutants}


def mutants_outdated(
    proof: Proof,
    scaffold: Scaffold,
    records: Mapping[str, formats.QuestionRecord],
    todays_digests: Mapping[str, str],
) -> bool:
    declared = [_declaration(mutant) for mutant in scaffold.mutants]
    then = {proved.question_id: _subject(proved) for proved in proof.questions}
    now = {name: _subject(record) for name, record in records.items()}
    if scaffold.outcome:
        then[OUTCOME] = now[OUTCOME] = _subject(None)
    edited = any(
        todays_digests.get(path) != sha256 for path, sha256 in mutated_files(proof).items()
    )
    if proof.generated and not _same_base(proof, scaffold):
        return True
    has_mutants = bool(proof.mutants or proof.generated)
    recorded = [_declaration(mutant) for mutant in proof.mutants]
    return declared != recorded or (has_mutants and (edited or then != now))


def _why_hollow(question_id: str, generated: Generated) -> str:
    if question_id in _asserting(generated):
        return ""
    for mutants in idle_functions(generated):
        if {name for mutant in mutants for name in mutant.reached_by} == {question_id}:
            return f"it alone runs `{mutants[0].function}`, and passes whatever is wrong there"
    ran = _decided(generated, question_id)
    in_a_function = any(mutant.function != TOP_LEVEL and not mutant.undoes for mutant in ran)
    if in_a_function and not any(question_id in mutant.killed_by for mutant in ran):
        return "it runs changed code, and passes whatever is wrong there"
    return ""


def _why_weak(question: Question, proved: QuestionProof, proof: Proof) -> str:
    """Why evidence that is as it should be at the base may still assert nothing, if it may."""
    name, generated = question.question_id, proof.generated or Generated(())
    # Format 1 has no such verdict.
    if proof.format == 1 or _has_a_declared_kill(proved, proof):
        return ""
    ran, probed = _decided(generated, name), generated.probed
    kills = [mutant for mutant in ran if name in mutant.killed_by]
    if not (kills or question.invariant or "red" in {test.red for test in proved.tests}):
        return "it killed no mutant, so it may assert nothing"
    if question.manual or (question.invariant and not probed):
        return ""
    if kills:
        only_crashes = all(name in m.crashed for m in kills) and (probed or kills != ran)
        is_suspect = only_crashes and name not in _asserting(generated)
        weakness = "it notices only faults that crash the code, so it may assert nothing"
        return weakness if is_suspect else ""
    if probed and any(m.function != TOP_LEVEL and not m.undoes for m in tried(generated, name)):
        return "it killed none of the mutants that it runs"
    if probed and proved.tests and name not in probed.running:
        return "it was not seen to run any changed function, and killed no mutant"
    if probed and not question.invariant and name not in probed.asserting:
        return "it failed at the base by no assertion, and killed no mutant"
    return ""


def _asserting(generated: Generated) -> Sequence[str]:
    return generated.probed.asserting if generated.probed else ()


def _decided(generated: Generated, question_id: str) -> list[GeneratedMutant]:
    return [mutant for mutant in tried(generated, question_id) if mutant.status in _DECIDED]


def _has_a_declared_kill(proved: QuestionProof, proof: Proof) -> bool:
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


def _subject(record: formats.QuestionRecord | QuestionProof | None) -> tuple[str, str]:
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


def _declaration(mutant: Mutant | formats.MutantRecord) -> tuple[str, ...]:
    return mutant.file, mutant.find, mutant.replace, mutant.question_id, mutant.precheck
