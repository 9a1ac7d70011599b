"""`method report`."""

from xtask.cli.invocation import Invocation
from xtask.commands.report import report
from xtask.core.words import plural


def run(invocation: Invocation) -> None:
    path = invocation.folder / invocation.args.output
    cycles, written = report(invocation.workspace, path, invocation.args.cycle)
    for outcome in cycles:
        invocation.tell(outcome)
    if written:
        count = plural(len(cycles), "cycle")
        invocation.console.say(
            f"Wrote {path}, with {count} as last recorded. Open it in a browser."
        )
