"""What a new proof finds wanting, each with its remedy."""

from collections.abc import Iterator

from xtask.core import errors
from xtask.core.formats import Generated, Proof
from xtask.core.model import Answer, Playback, Problem, Scaffold
from xtask.core.outcome import Diagnostic, unmet
from xtask.judge import proofs


def find(playback: Playback, proof: Proof) -> Iterator[Diagnostic]:
    for answer in playback.answers:
        yield from _of_a_question(answer, proof, playback.scaffold)
    yield from of_declared_mutants(playback.scaffold, proof)
    if proof.generated:
        yield from _of_generated_mutants(playback.scaffold, proof.generated)


def _of_a_question(answer: Answer, proof: Proof, scaffold: Scaffold) -> Iterator[Diagnostic]:
    question, verdict = answer.question, answer.proof
    if verdict is None:
        return
    name, where = question.question_id, (scaffold.file, question.line)
    aimed = [mutant.status for mutant in proof.mutants if mutant.question_id == name]
    generated = proof.generated and proofs.tried(proof.generated, name)
    is_shown = verdict.record.moved or question.manual or aimed or generated
    if verdict.verdict == "compared" and not is_shown:
        message = f"Nothing shows that {name} can fail. Add a test or a mutant."
        yield Diagnostic(Problem(message, *where), "warning")
    elif verdict.verdict == "weak":
        remedy = (
            "Make it assert what the changed code does" if proof.generated else "Set `mutate: true`"
        )
        message = f"{name} is weak: {verdict.weakness}. {remedy}, or declare a mutant for it."
        yield Diagnostic(Problem(message, *where), "warning")
    elif verdict.verdict == "hollow":
        message = f"{name} is hollow: {verdict.weakness}. Make it assert what that code does."
        yield unmet(Problem(message, *where))
    elif verdict.verdict == "unproven" and not verdict.weakness:
        remedy = "It needs evidence that fails without the change."
        if "survived" in aimed:
            remedy = "Its evidence must notice that."
        elif question.invariant:
            remedy = f"Not the same there: {', '.join(verdict.record.moved[:5])}."
        yield unmet(Problem(f"{name}: at the base, {verdict.summary}. {remedy}", *where))


def of_declared_mutants(scaffold: Scaffold, proof: Proof) -> Iterator[Diagnostic]:
    for mutant, record in zip(scaffold.mutants, proof.mutants, strict=True):
        which, where = f"This mutant of {mutant.file}", (scaffold.file, mutant.line)
        if record.status == "survived":
            yield unmet(Problem(f"{which} survived. Add evidence that notices it.", *where))
        elif record.status == "timeout":
            message = f"{which} only ran out of time, which shows nothing of what is asserted."
            yield Diagnostic(Problem(message, *where), "warning")
        elif record.status == "invalid":
            message = f"{which} is invalid: {record.reason}. Correct it."
            yield Diagnostic(Problem(message, *where), "error", errors.BAD_INPUT)


def _of_generated_mutants(scaffold: Scaffold, generated: Generated) -> Iterator[Diagnostic]:
    if proofs.reaches_nothing(generated):
        yield unmet(Problem(f"Nothing is proven: {proofs.NOTHING_REACHED}.", scaffold.file))
    for mutants in proofs.idle_functions(generated):
        survivors = [mutant for mutant in mutants if mutant.status == "survived"]
        first = survivors[0]
        askers = ", ".join(dict.fromkeys(name for mutant in mutants for name in mutant.reached_by))
        message = (
            f"No mutant of `{first.function}` died, though it is run by {askers}. Assert what it "
            "does. If no evidence need notice these, list them under `dismissed`, with a reason."
        )
        lines = [
            f"{mutant.id}  line {mutant.line}: {mutant.after or f'without {mutant.before}'}"
            for mutant in survivors
        ]
        yield Diagnostic(
            Problem(message, first.file, first.line), "error", errors.UNMET, "\n".join(lines)
        )
