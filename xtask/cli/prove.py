"""`method prove`."""

from collections.abc import Iterator

from xtask.cli import wording
from xtask.cli.invocation import Invocation
from xtask.core.model import Playback, Proof
from xtask.document.templates import tally
from xtask.proof.prove import prove


def run(invocation: Invocation) -> None:
    args, console = invocation.args, invocation.console
    outcome = prove(
        invocation.workspace,
        args.cycle,
        invocation.options,
        base=args.base,
        check=args.check,
        seconds=args.budget,
    )
    if outcome.value is None:
        invocation.tell(outcome)
        return
    playback, diff = outcome.value
    invocation.record(playback)
    if playback.proof:
        for line in _lines(playback, playback.proof):
            console.result(line)
    console.diff(diff)
    invocation.tell(outcome)
    if playback.proof:
        console.say("not proven." if outcome.exit_code else "proven.", f"{playback.cycle}:")


def _lines(playback: Playback, proof: Proof) -> Iterator[str]:
    for answer in playback.answers:
        if answer.proof:
            yield f"{answer.question.question_id}: at the base, {answer.proof.summary}."
            if rows := [("", test.red, test.name, test.file) for test in answer.proof.record.tests]:
                yield wording.table(rows)
    for mutant, record in zip(playback.scaffold.mutants, proof.mutants, strict=True):
        killers = f" by {', '.join(record.killed_by[:5])}" if record.killed_by else ""
        where = f"{mutant.file} (line {mutant.line} of the scaffold)"
        yield f"mutant of {where}: {record.status}{killers}."
    if proof.mutants:
        yield f"Mutants: {tally(record.status for record in proof.mutants)}."
