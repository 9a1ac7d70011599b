"""`method prove`."""

from collections.abc import Iterator
from contextlib import closing

from xtask.cli import wording
from xtask.cli.invocation import Invocation
from xtask.commands.prove import Proved, prove
from xtask.core.formats import Proof
from xtask.core.model import Playback
from xtask.core.outcome import Outcome
from xtask.render import generated
from xtask.render.templates import tally


def run(invocation: Invocation) -> None:
    args = invocation.args
    outcomes = prove(
        invocation.workspace,
        invocation.choice,
        invocation.options,
        base=args.base,
        check=args.check,
        seconds=args.budget,
        workers=args.jobs,
    )
    with closing(outcomes):
        for outcome in outcomes:
            _show(invocation, outcome)
    invocation.say_count()


def _show(invocation: Invocation, outcome: Outcome[Proved]) -> None:
    console = invocation.console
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
        weak = [
            a.question.question_id
            for a in playback.answers
            if a.proof and a.proof.verdict == "weak"
        ]
        proven = f"proven, but only weakly for {', '.join(weak)}." if weak else "proven."
        console.say("not proven." if outcome.exit_code else proven, f"{playback.cycle}:")


def _lines(playback: Playback, proof: Proof) -> Iterator[str]:
    for answer in playback.answers:
        if answer.proof:
            name = answer.question.question_id
            yield f"{name}: at the base, {answer.proof.summary}."
            if rows := [("", test.red, test.name, test.file) for test in answer.proof.record.tests]:
                yield wording.table(rows)
            if proof.generated:
                yield f"  {answer.proof.verdict}. {generated.kills(proof.generated, name)}"
    for mutant, record in zip(playback.scaffold.mutants, proof.mutants, strict=True):
        killers = f" by {', '.join(record.killed_by[:5])}" if record.killed_by else ""
        where = f"{mutant.file} (line {mutant.line} of the scaffold)"
        yield f"mutant of {where}: {record.status}{killers}."
    if proof.mutants:
        yield f"Mutants: {tally(record.status for record in proof.mutants)}."
    if proof.generated:
        yield f"Generated mutants: {generated.summary(proof.generated)}"
