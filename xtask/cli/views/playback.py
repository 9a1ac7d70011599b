"""`method playback`."""

from contextlib import closing

from xtask.cli import wording
from xtask.cli.invocation import Invocation
from xtask.commands.playback import Played, playback
from xtask.core.commands import command
from xtask.core.words import plural


def run(invocation: Invocation) -> None:
    args = invocation.args
    outcomes = playback(
        invocation.workspace,
        invocation.choice,
        invocation.options,
        check=args.check,
        run=not args.no_run,
        require_gate=args.gate,
        allow_untied=args.allow_untied,
        list_closed=invocation.json,
    )
    alike: dict[str, list[str]] = {}
    with closing(outcomes):
        for outcome in outcomes:
            like = outcome.value.like if outcome.value and outcome.exit_code else ""
            if like:
                alike.setdefault(like, []).append(outcome.cycle)
            with invocation.console.silenced(bool(like)):
                invocation.tell(outcome)
                if outcome.value:
                    _show(invocation, outcome.value)
    for first, names in alike.items():
        count = plural(len(names), "more cycle")
        invocation.console.say(f"The same change as in {first} is in {count}: {', '.join(names)}.")
    if alike:
        invocation.console.say(
            f"If it is meant, run `{command('playback', '--all')}`, and sponsors `sign --all`. "
            "A cycle that is closed is not troubled by later work."
        )
    invocation.say_count()


def _show(invocation: Invocation, played: Played) -> None:
    console, judged = invocation.console, played.playback
    diff, written = played.diff, played.written
    console.diff(diff)
    invocation.record(judged, up_to_date=not diff, diff=diff, written=written)
    state = "out of date" if diff else "up to date"
    if written:
        state = f"wrote {written[-1]}"
    if not played.ran:
        state += f" ({judged.state.label or 'as recorded'}, not re-run)"
    console.say(f"{state}. {wording.summary(judged)}", f"{judged.cycle}:")
    if played.next_step:
        console.say(played.next_step)
