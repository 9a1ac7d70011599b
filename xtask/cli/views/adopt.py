"""`method adopt`."""

from xtask.cli.invocation import Invocation
from xtask.commands.adopt import UNKNOWN_ACTION, adopt
from xtask.core.model import Problem
from xtask.core.outcome import Outcome, warnings
from xtask.cycle.workspace import repository_at


def run(invocation: Invocation) -> None:
    console, (policy, workflow) = invocation.console, adopt(invocation.root)
    for path, text, written, _ in (policy, workflow):
        console.result(f"Wrote {path}:\n" if written else f"Left {path} as it is.\n")
        if written:
            console.result("".join(f"    {line}\n" for line in text.splitlines()))
    invocation.extra["written"] = [file.path for file in (policy, workflow) if file.written]
    ignored = "Git ignores this, and so would never merge it. Let its folder out of `.gitignore`."
    lacks = [Problem(ignored, file.path) for file in (policy, workflow) if file.is_ignored]
    if not repository_at(invocation.root).trunk:
        line = next(line for line in policy.text.split("\n") if line.startswith("trunk:"))
        lacks.append(Problem(f"No change is gated until you add `{line}` here.", policy.path))
    if workflow.written and UNKNOWN_ACTION in workflow.text:
        remedy = "write in the repository and the commit that you install xtask from"
        lacks.append(Problem(f"In place of both `{UNKNOWN_ACTION}`, {remedy}.", workflow.path))
    invocation.tell(Outcome("", None, warnings(lacks)))
    console.say(
        f"Next: name your sponsors' logins under `accounts` in {policy.path}, or list their keys. "
        "Merge this, and make `gate` a required check."
    )
