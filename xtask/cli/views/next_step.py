"""`method next`."""

from xtask.cli.invocation import Invocation
from xtask.commands.next_step import next_step
from xtask.core import errors

_JSON_KEYS = ("cycle", "why", "command", "who", "seat")


def run(invocation: Invocation) -> None:
    outcome = next_step(invocation.workspace, invocation.args.cycle)
    invocation.tell(outcome)
    step, console = outcome.value, invocation.console
    invocation.extra["next"] = step and {key: getattr(step, key) or None for key in _JSON_KEYS}
    if step:
        invocation.exit_code = errors.UNMET
        whose = (
            "This step is a sponsor's, so an author stops here."
            if step.who == "sponsor"
            else "This step is the author's."
        )
        console.result(f"{step.cycle}: {step.why}" if step.cycle else step.why)
        console.result(f"{whose}\n\n    {step.command}" if step.command else whose)
    elif not outcome.diagnostics:
        is_checked = invocation.workspace.branch and invocation.workspace.branch.change.files
        met = "The gate is met, by the last `check`. Commit what is left, and merge."
        console.result(met if is_checked else "Nothing is left to do.")
