"""`method playback`."""

from contextlib import nullcontext

from xtask.cli import findings, wording
from xtask.cli.invocation import Invocation
from xtask.core import errors
from xtask.cycles import pipeline
from xtask.cycles.workspace import Cycle
from xtask.document import gate
from xtask.evidence.session import Session, open_session


def run(invocation: Invocation) -> None:
    workspace, args = invocation.workspace, invocation.args
    names = invocation.chosen(workspace)
    running = (
        nullcontext() if args.no_run else open_session(workspace.discovery, invocation.options)
    )
    with running as session:
        for name in names:
            with invocation.boundary(name):
                _one(invocation, workspace.cycle(name), session, alone=len(names) == 1)
    invocation.warn(*workspace.lost_markers())
    invocation.closing_count()


def _one(invocation: Invocation, cycle: Cycle, session: Session | None, *, alone: bool) -> None:
    args, console, frozen = invocation.args, invocation.console, cycle.scaffold.frozen
    run, draft = pipeline.playback(cycle, session, write=not args.check)
    playback = draft.playback
    invocation.warn(*run.cycle.warnings(), *gate.hints(playback))
    for _, selector, text in run.renames:
        done = "would become" if args.check else "is now"
        where = f"{cycle.scaffold.file}:{selector.line}"
        console.say(
            f"{where}: a test was renamed, so the selector `{selector.text}` {done} `{text}`."
        )
    if not (frozen and args.all):
        findings.evidence(invocation, run, playback, errors.FAILING)
    diff = findings.out_of_date(invocation, cycle, draft) if args.check else []
    if args.gate:
        findings.the_gate(invocation, playback, among_many=args.all)
    written = [] if args.check else [each.new.path for each in draft.updates]
    invocation.record(playback, up_to_date=not diff, diff=diff, written=written)
    state = "out of date" if diff else "up to date"
    if written:
        state = f"wrote {written[-1]}"
    if run.evidence is None:
        state += " (frozen, not re-run)" if frozen else " (as recorded, not re-run)"
    console.say(f"{state}. {wording.summary(playback)}", f"{cycle.name}:")
    if alone and not args.check:
        console.say(wording.next_step(playback))
