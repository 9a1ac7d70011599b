"""`method playback`."""

from xtask.cli import wording
from xtask.cli.invocation import Invocation
from xtask.cycles.playback import Played, playback


def run(invocation: Invocation) -> None:
    args = invocation.args
    outcomes = playback(
        invocation.workspace,
        invocation.choice,
        invocation.options,
        check=args.check,
        run=not args.no_run,
        upgrade=args.upgrade,
        require_gate=args.gate,
        allow_untied=args.allow_untied,
        trust=args.trust,
    )
    invocation.tell_each(outcomes, _show)
    invocation.say_count()


def _show(invocation: Invocation, played: Played) -> None:
    console, judged, diff, written = (
        invocation.console,
        played.playback,
        played.diff,
        played.written,
    )
    console.diff(diff)
    invocation.record(judged, up_to_date=not diff, diff=diff, written=written)
    state = "out of date" if diff else "up to date"
    if written:
        state = f"wrote {written[-1]}"
    if not played.ran:
        state += " (frozen, not re-run)" if judged.scaffold.frozen else " (as recorded, not re-run)"
    console.say(f"{state}. {wording.summary(judged)}", f"{judged.cycle}:")
    if played.next_step:
        console.say(played.next_step)
