"""The merge gate: each unmet point as one line that says who must do what."""

from collections.abc import Iterator

from xtask.core.commands import command
from xtask.core.model import Answer, CycleFiles, Entry, Playback, Problem, Seat
from xtask.judge import proofs

_SETTLE = "Delete it, or make it a tick. If it is no objection, put it into an HTML comment."


def unmet(playback: Playback, *, allow_untied: bool, results: bool = True) -> list[Problem]:
    """Lists what keeps a cycle from meeting the gate.

    Without `results`, as for a frozen cycle among many, only the signatures are asked for. An
    outcome stands for all other questions.
    """
    signoffs = CycleFiles.of(playback.cycle).signoffs
    points = []
    is_short = bool(playback.scaffold.outcome)
    for answer in playback.answers[-1:] if is_short else playback.answers:
        if results and (failure := failing(playback, answer)):
            points.append(failure)
        for seat in answer.seats:
            deciding = _deciding(seat)
            if message := _demand(playback, answer, seat, deciding, allow_untied):
                points.append(_at(deciding, message, signoffs))
    for answer in playback.answers[:-1] if is_short else ():
        for entry in (
            e for seat in answer.seats for _, e in seat.entries if e.lapse and not e.ticked
        ):
            message = f"The author must restore {entry.seat}'s objection to {entry.question_id}."
            points.append(_at(entry, message, signoffs))
    return points + for_the_author(playback, with_proof=results)


def for_the_author(playback: Playback, *, with_proof: bool = True) -> list[Problem]:
    """The points that are neither failing evidence nor a seat's."""
    signoffs = CycleFiles.of(playback.cycle).signoffs
    points: list[Problem] = []
    is_short = bool(playback.scaffold.outcome)
    if with_proof and not is_short:
        points += of_the_proof(playback)
    for question in () if is_short else playback.uncovered:
        message = f'The author must add "{question.text}" to the scaffold (`init`, or `covers`).'
        points.append(Problem(message, question.file or playback.design.file, question.line))
    for entry in (stray.entry for stray in playback.strays if not stray.retired):
        message = (
            f"The author must restore `{entry.question_id}` or list it under `retired`, "
            f"or {entry.seat or 'its writer'} must move this entry under its question."
        )
        if entry.file and entry.remark:
            message = f"{entry.text}. Restore it from git, or delete it."
        elif entry.file:
            message = (
                f"The author must restore `{entry.question_id}`, to which {entry.seat} objects, "
                f"or {entry.seat} must sign again."
            )
        elif entry.remark:
            message = f"Its writer must settle this text, which is under no question. {_SETTLE}"
        elif not entry.question_id:
            message = f"{entry.seat or 'Its writer'} must move this entry under a question's id."
        points.append(_at(entry, message, signoffs))
    return points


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


def hints(playback: Playback) -> list[Problem]:
    """Warns of entries that do not count as their writer probably meant."""
    file = CycleFiles.of(playback.cycle).signoffs
    found = []
    for answer in playback.answers:
        seats = " or ".join(answer.question.sponsors)
        for seat in answer.seats:
            for state, entry in seat.entries:
                if entry.flaw:
                    message = f"This entry is `withheld`, because {entry.flaw}. Correct the line."
                elif entry.remark:
                    message = f"This text is no clear approval, so it is `withheld`. {_SETTLE}"
                elif seat.former and entry.ticked:
                    message = f"This tick is shown, but only one for {seats} counts here."
                elif state == seat.state == "unsigned":
                    message = f"This approval is `unsigned`, because {entry.doubt}."
                elif state == "withheld" and (entry.file or entry.lapse):
                    message = f"{seat.sponsor} objects to {answer.question.question_id}."
                elif state == "withheld":
                    message = (
                        f"{seat.sponsor or 'Somebody'} objects to {answer.question.question_id}"
                    )
                    message += ": text without a tick is `withheld` until it is deleted."
                else:
                    continue
                found.append(_at(entry, message, file))
    for entry in (stray.entry for stray in playback.strays if not stray.retired):
        if entry.file:
            found.append(_at(entry, f"This holds the gate: {entry.text}.", file))
            continue
        where = (
            f"`{entry.question_id}`, which is not in the scaffold" if entry.question_id else "no id"
        )
        message = (
            f"This entry stands under {where}. Move it, restore the question, or retire the id."
        )
        if entry.remark:
            message = f"This text stands under no question, and holds the gate. {_SETTLE}"
        found.append(Problem(message, file, entry.line))
    return found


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


def _deciding(seat: Seat) -> Entry | None:
    """The entry that gives a seat its state. A statement says more than a typed line."""
    entries = [entry for state, entry in seat.entries if state == seat.state]
    return max(entries, key=lambda entry: bool(entry.file), default=None)


def _at(entry: Entry | None, message: str, signoffs: str) -> Problem:
    return (
        Problem(message, entry.file or signoffs, entry.line or None)
        if entry
        else Problem(message, signoffs)
    )


def _demand(
    playback: Playback, answer: Answer, seat: Seat, entry: Entry | None, allow_untied: bool
) -> str:
    """What a seat must still do for a question, if anything, given its deciding entry."""
    name, who = answer.question.question_id, seat.sponsor or "Its writer"
    sign = command("sign", playback.cycle, name, "--as", who)
    if entry and seat.state == "withheld":
        if entry.flaw:
            return f"{who} must correct this entry for {name}: {entry.flaw}."
        if entry.remark:
            return f"{who} must settle this text, which counts as an objection to {name}. {_SETTLE}"
        if entry.file or entry.lapse:
            why = f", {entry.lapse}" if entry.lapse else ""
            return f"{who} must withdraw the objection to {name} by signing{why}: {sign}"
        return f"{who} must withdraw the objection to {name} by deleting its line."
    if seat.former or seat.state == "approved" or (seat.state == "untied" and allow_untied):
        return ""
    if seat.keyed and answer.record and not answer.record.digest:
        upgrade = command("playback", playback.cycle, "--upgrade")
        return f"{who} signs with a key, which needs format 2. The author must run `{upgrade}`."
    if entry is None:
        return f"{who} must sign {name}: {sign}"
    if seat.state == "unsigned":
        return f"{who} must sign {name}. This approval is unsigned, because {entry.doubt}: {sign}"
    if seat.state == "outdated":
        return f"{who} must sign {name} again, as {entry.lapse or 'its evidence changed'}: {sign}"
    return f"{who} must tie the approval of {name} to its evidence: {sign}"
