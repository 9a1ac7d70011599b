"""`method report`."""

from xtask.cli.invocation import Invocation
from xtask.commands.report import report
from xtask.core.commands import command
from xtask.core.model import Problem
from xtask.core.outcome import Outcome, warnings
from xtask.core.words import plural

_IN_THE_WAY = (
    "Git does not ignore this, so other commands take it for part of the change. Have git "
    "ignore it, or move it away, before `check`, `next` or `sign`."
)


def run(invocation: Invocation) -> None:
    path, console = invocation.folder / invocation.args.output, invocation.console
    cycles, change, written, in_the_way = report(invocation.workspace, path, invocation.args.cycle)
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
    if in_the_way:
        invocation.tell(Outcome("", None, warnings([Problem(_IN_THE_WAY, str(path))])))
