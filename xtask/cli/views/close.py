"""`method close`."""

from xtask.cli import wording
from xtask.cli.invocation import Invocation
from xtask.commands.close import close
from xtask.core.model import CycleFiles


def run(invocation: Invocation) -> None:
    args, console = invocation.args, invocation.console
    outcome = close(
        invocation.workspace, args.cycle, invocation.options, allow_untied=args.allow_untied
    )
    invocation.tell(outcome)
    assert outcome.value
    playback, written = outcome.value
    invocation.record(playback, written=written)
    state = (
        "closed"
        if written
        else "closed already"
        if playback.state.label == "closed"
        else "not closed"
    )
    console.say(f"{state}. {wording.summary(playback)}", f"{playback.cycle}:")
    if written:
        console.say(f"Next: commit {CycleFiles.of(playback.cycle).folder}, with the code as it is.")
