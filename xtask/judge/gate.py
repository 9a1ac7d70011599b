"""The merge gate: each unmet point as one line that says who must do what."""

from collections.abc import Iterator

from xtask.core.commands import command
from xtask.core.model import (
    Answer,
    CycleFiles,
    Entry,
    Playback,
    Problem,
    SignedVerdict,
    TypedLine,
)
from xtask.judge import entry_wording, proofs


def unmet(playback: Playback, *, allow_untied: bool, results: bool = True) -> list[Problem]:
    """Lists what keeps a cycle from meeting the gate.

    Without `results`, as for a frozen cycle among many, only the signatures are asked for. An
    outcome stands for all other questions.
    """
    points = []
    is_short = bool(playback.scaffold.outcome)
    for answer in playback.answers[-1:] if is_short else playback.answers:
        if results and (failure := failing(playback, answer)):
            points.append(failure)
        for seat in answer.seats:
            if seat.counts and seat.state not in ("approved", "untied" if allow_untied else ""):
                points.append(entry_wording.seat_demand(playback.cycle, answer, seat))
    for answer in playback.answers[:-1] if is_short else ():
        for entry in (
            e for seat in answer.seats for _, e in seat.entries if _is_deleted_objection(e)
        ):
            message = f"The author must restore {entry.seat}'s objection to {entry.question_id}."
            points.append(entry_wording.at(playback.cycle, entry, message))
    return points + for_the_author(playback, with_proof=results)


def for_the_author(playback: Playback, *, with_proof: bool = True) -> list[Problem]:
    """The points that are neither failing evidence nor a seat's."""
    points: list[Problem] = []
    is_short = bool(playback.scaffold.outcome)
    if with_proof and not is_short:
        points += of_the_proof(playback)
    for question in () if is_short else playback.uncovered:
        message = f'The author must add "{question.text}" to the scaffold (`init`, or `covers`).'
        points.append(Problem(message, question.file or playback.design.file, question.line))
    for entry in (stray.entry for stray in playback.strays if not stray.retired):
        points.append(entry_wording.at(playback.cycle, entry, entry_wording.stray_demand(entry)))
    return points


def _is_deleted_objection(entry: Entry) -> bool:
    if isinstance(entry, SignedVerdict):
        return entry.statement.deleted and not entry.ticked
    return isinstance(entry, TypedLine) and bool(entry.only_at)


def failing(playback: Playback, answer: Answer) -> Problem | None:
    """What the author must do about a question's evidence, if anything."""
    name, where = answer.question.question_id, (playback.scaffold.file, answer.question.line)
    if answer.result == "fail":
        return Problem(f"The author must make {name} pass.", *where)
    if answer.result == "no-evidence":
        message = f"The author must give {name} a test or a witness, or `manual: true`."
        return Problem(message, *where)
    return None


def proof_failures(playback: Playback) -> list[str]:
    """Why the recorded proof holds the gate, if it does. None does in format 1."""
    return (
        list(proofs.failures(playback)) if playback.receipt and playback.receipt.format > 1 else []
    )


def of_the_proof(playback: Playback) -> Iterator[Problem]:
    proof, file = playback.proof, CycleFiles.of(playback.cycle).proof
    prove = f"`{command('prove', playback.cycle)}`"
    if failures := proof_failures(playback):
        listed = "; ".join(failures[:5]) + ("; …" if failures[5:] else "")
        yield Problem(
            f"The proof failed: {listed}. The author must mend that, and run {prove}.", file
        )
    if not playback.scaffold.require_proof:
        return
    if playback.receipt and playback.receipt.format == 1:
        upgrade = command("playback", playback.cycle, "--upgrade")
        yield Problem(f"`require_proof` needs format 2. The author must run `{upgrade}`.", file)
    elif proof is None or proof.generated is None:
        message = (
            "A proof with generated mutants is required. The author must set `base` and `mutate`"
        )
        yield Problem(f"{message}, and run {prove}.", file)
    elif proofs.is_outdated(playback):
        yield Problem(f"The proof is outdated. The author must run {prove}.", file)
    for answer in playback.answers:
        if answer.proof and answer.proof.verdict == "weak":
            name = answer.question.question_id
            message = (
                f"The proof of {name} is weak. The author must make its evidence kill a mutant."
            )
            yield Problem(message, playback.scaffold.file, answer.question.line)
