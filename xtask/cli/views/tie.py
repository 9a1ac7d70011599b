"""`method tie`."""

from xtask.cli import as_json
from xtask.cli.invocation import Invocation
from xtask.commands.authoring.tie import tie
from xtask.commands.choice import of_the_branch
from xtask.core.commands import command
from xtask.core.errors import InputError


def run(invocation: Invocation) -> None:
    args, console = invocation.args, invocation.console
    names = [args.cycle] if args.cycle is not None else of_the_branch(invocation.workspace)
    if names[1:]:
        raise InputError(f"This branch has the cycles {' and '.join(names)}. Name one first.")
    outcome = tie(
        invocation.workspace,
        names[0],
        args.question_id,
        tests=args.tests,
        witnesses=args.witnesses,
    )
    assert outcome.value
    playback, declared, question_id, added = outcome.value
    invocation.tell(outcome)
    invocation.record(playback, added=added)
    if invocation.json:
        as_json.add_declared_tests(invocation.entry(playback.cycle), declared)
    listed = ", ".join(f"`{text}`" for text in added)
    console.say(
        f"tied {listed} to {question_id}." if added else f"{question_id} has that already.",
        f"{playback.cycle}:",
    )
    console.say(f"Next: `{command('playback', playback.cycle)}`.")
