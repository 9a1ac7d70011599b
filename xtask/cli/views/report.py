"""`method report`."""

from xtask.cli.invocation import Invocation
from xtask.commands.report import report
from xtask.core.commands import command
from xtask.core.words import plural


def run(invocation: Invocation) -> None:
    path, console = invocation.folder / invocation.args.output, invocation.console
    cycles, change, written = report(invocation.workspace, path, invocation.args.cycle)
    for outcome in cycles:
        invocation.tell(outcome)
    if not written:
        return
    parts = [f"the change {change.facts.id[:12]}"] if change else []
    parts += [f"{plural(len(cycles), 'cycle')} as last recorded"] if cycles else []
    console.say(f"Wrote {path}, with {' and '.join(parts)}. Open it in a browser.")
    if change and not change.checked:
        check = command("check", "")
        console.say(f"It has only what reading finds of the change. Run `{check}` for the rest.")
