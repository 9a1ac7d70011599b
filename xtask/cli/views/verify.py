"""`method verify`."""

from xtask.cli import as_json, wording
from xtask.cli.invocation import Invocation
from xtask.commands.verify import Verification, verify


def run(invocation: Invocation) -> None:
    invocation.tell_each(verify(invocation.workspace, invocation.choice, invocation.options), _show)
    invocation.say_count()


def _show(invocation: Invocation, verification: Verification) -> None:
    playback, verified, varying, diff = verification
    invocation.console.diff(diff)
    invocation.record(playback, verified=verified, varying=as_json.changes(varying), diff=diff)
    if not playback.state.is_run:
        state = "up to date" if verified else "out of date"
        state += f" ({playback.state.label}, not re-run)"
    else:
        state = "verified: two runs gave the files on disk" if verified else "not verified"
    invocation.console.say(f"{state}. {wording.summary(playback)}", f"{playback.cycle}:")
