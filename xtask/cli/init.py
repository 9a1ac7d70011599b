"""`method init`."""

from xtask.cli import as_json
from xtask.cli.invocation import Invocation
from xtask.cycles.drafting import Drafted, Drafter
from xtask.cycles.workspace import command
from xtask.document.templates import plural


def run(invocation: Invocation) -> None:
    workspace, every = invocation.workspace, invocation.args.all
    repository = workspace.repository
    names = invocation.chosen(workspace, filter(repository.has_design, repository.cycles))
    drafter = Drafter(workspace)
    skipped = []
    for name in names:
        with invocation.boundary(name):
            if drafted := drafter.init(name, placeholder=not every):
                _tell(invocation, name, drafted, alone=len(names) == 1)
            else:
                skipped.append(name)
    invocation.extra["skipped"] = skipped
    if skipped:
        invocation.console.say(
            f"Skipped {plural(len(skipped), 'design')} with no playback question:"
        )
        invocation.console.detail("\n".join(skipped))
    invocation.closing_count()


def _tell(invocation: Invocation, name: str, drafted: Drafted, *, alone: bool) -> None:
    cycle = invocation.workspace.cycle(name)
    invocation.warn(*drafted.warnings)
    if alone or invocation.json:
        invocation.warn(*cycle.warnings())
    if invocation.json:
        invocation.record(cycle.judged(None, cycle.signoffs()[1], None), added=drafted.added)
        declared = cycle.workspace.discovery.declared(cycle.scaffold, cycle.scope)
        as_json.with_declared_tests(invocation.entry(name), declared.by_question)
    what = f"{plural(len(drafted.added), 'question')}, {drafted.linked} linked to tests"
    if drafted.created:
        state = f"wrote {cycle.scaffold.file} with {what}."
    elif drafted.added:
        state = f"added {', '.join(drafted.added)} to {cycle.scaffold.file}: {what}."
    else:
        state = "frozen, so left as it is." if cycle.scaffold.frozen else "no question is new."
    invocation.console.say(state, f"{name}:")
    if alone and drafted.added:
        then = command("playback", name)
        invocation.console.say(
            f"Next: give each question `tests` or a `witness`, and run `{then}`."
        )
