"""`method init`."""

from xtask.cli import as_json
from xtask.cli.invocation import Invocation
from xtask.cycles.init import Initialised, init
from xtask.document.templates import plural


def run(invocation: Invocation) -> None:
    skipped = []
    for outcome in init(invocation.workspace, invocation.choice, list_tests=invocation.json):
        invocation.tell(outcome)
        if outcome.value and outcome.value.playback:
            _show(invocation, outcome.value)
        elif outcome.value:
            skipped.append(outcome.cycle)
    invocation.extra["skipped"] = skipped
    if skipped:
        count = plural(len(skipped), "design")
        invocation.console.say(f"Skipped {count} with no playback question:")
        invocation.console.detail("\n".join(skipped))
    invocation.say_count()


def _show(invocation: Invocation, done: Initialised) -> None:
    assert done.playback
    name, scaffold = done.playback.cycle, done.playback.scaffold
    ids = [question.question_id for question in done.added]
    invocation.record(done.playback, added=ids)
    if done.declared:
        as_json.add_declared_tests(invocation.entry(name), done.declared)
    linked = sum(bool(question.tests) for question in done.added)
    what = f"{plural(len(ids), 'question')}, {linked} linked to tests"
    if done.created:
        state = f"wrote {scaffold.file} with {what}."
    elif ids:
        state = f"added {', '.join(ids)} to {scaffold.file}: {what}."
    else:
        state = (
            f"{scaffold.sealed}, so left as it is." if scaffold.frozen else "no question is new."
        )
    invocation.console.say(state, f"{name}:")
    if done.next_step:
        invocation.console.say(done.next_step)
