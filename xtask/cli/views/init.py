"""`method init`."""

from xtask.cli import as_json
from xtask.cli.invocation import Invocation
from xtask.commands.authoring.init import Initialised, init
from xtask.core.words import plural


def run(invocation: Invocation) -> None:
    skipped = {}
    for outcome in init(
        invocation.workspace,
        invocation.choice,
        reword=invocation.args.reword,
        list_tests=invocation.json,
    ):
        invocation.tell(outcome)
        if outcome.value and outcome.value.playback:
            _show(invocation, outcome.value)
        elif outcome.value:
            skipped[outcome.cycle] = outcome.value.why_skipped
    invocation.extra["skipped"] = list(skipped)
    if skipped:
        count = plural(len(skipped), "design")
        invocation.console.say(f"Skipped {count} with no playback question:")
        invocation.console.detail("\n".join(f"{name}: {why}" for name, why in skipped.items()))
    invocation.say_count()


def _show(invocation: Invocation, done: Initialised) -> None:
    assert done.playback
    name, scaffold = done.playback.cycle, done.playback.scaffold
    ids = [question.question_id for question in done.added]
    invocation.record(done.playback, added=ids, tied=done.tied, reworded=done.reworded)
    if done.declared:
        as_json.add_declared_tests(invocation.entry(name), done.declared)
    linked = sum(bool(question.tests) for question in done.added)
    what = f"{plural(len(ids), 'question')}, {linked} tied to tests"
    if done.created:
        state = f"wrote {scaffold.file} with {what}."
    elif ids:
        state = f"added {', '.join(ids)} to {scaffold.file}: {what}."
    else:
        state = (
            "no question is new."
            if scaffold.state.is_run
            else f"{scaffold.state.label}, so left as it is."
        )
    if done.reworded:
        state += f" Reworded {', '.join(done.reworded)}."
    if done.tied:
        state += f" Tied {', '.join(done.tied)} to tests of the same name."
    invocation.console.say(state, f"{name}:")
    shared = invocation.workspace.repository.shared_sponsors
    if done.created and shared and (more := [s for s in scaffold.sponsors if s not in shared]):
        seats = " and ".join(more)
        remedy = "If they need not, edit `sponsors` in the scaffold."
        invocation.console.say(
            f"The design has questions for {seats}, who must approve too. {remedy}"
        )
    if done.next_step:
        invocation.console.say(done.next_step)
