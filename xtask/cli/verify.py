"""`method verify`."""

from xtask.cli import as_json, findings, wording
from xtask.cli.invocation import Invocation
from xtask.core import errors
from xtask.core.model import Change, Problem
from xtask.cycles import pipeline
from xtask.cycles.workspace import Cycle
from xtask.document import changes
from xtask.evidence.session import Session, open_session


def run(invocation: Invocation) -> None:
    workspace, options = invocation.workspace, invocation.options
    names = invocation.chosen(workspace)
    with (
        open_session(workspace.discovery, options.labelled("run 1 of 2")) as first,
        open_session(workspace.discovery, options.labelled("run 2 of 2")) as second,
    ):
        for name in names:
            with invocation.boundary(name):
                _one(invocation, workspace.cycle(name), first, second)
    invocation.closing_count()


def _one(invocation: Invocation, cycle: Cycle, first: Session, second: Session) -> None:
    frozen, signed = cycle.scaffold.frozen, cycle.signoffs()[1].said
    run, draft = pipeline.playback(cycle, first, write=False)
    again, redraft = pipeline.playback(cycle, second, write=False)
    invocation.warn(*cycle.warnings())
    varying = changes.between_receipts(run.receipt, again.receipt)
    for change in varying:
        message = f"Between two runs, {change.summary}. {_remedy(change)}"
        invocation.fail(errors.UNMET, Problem(message, cycle.scaffold.file))
        invocation.console.diff(change.diff, indent="    ", aside=True)
    diff = []
    if not varying:
        diff = findings.out_of_date(invocation, cycle, draft) or findings.out_of_date(
            invocation, cycle, redraft
        )
    if tampered := cycle.signoffs()[1].said != signed:
        message = "The sign-offs changed during the run. No command may edit them; run again."
        invocation.fail(errors.UNMET, Problem(message, cycle.paths.signoffs))
    if not (frozen and invocation.args.all):
        findings.evidence(invocation, run, draft.playback, errors.FAILING)
    verified = not (varying or diff or tampered)
    invocation.record(
        draft.playback, verified=verified, varying=as_json.changes(varying), diff=diff
    )
    state = "verified: two runs gave the files on disk" if verified else "not verified"
    state = (
        f"{'up to date' if verified else 'out of date'} (frozen, not re-run)" if frozen else state
    )
    invocation.console.say(f"{state}. {wording.summary(draft.playback)}", f"{cycle.name}:")


def _remedy(change: Change) -> str:
    if "witness `" not in change.summary:
        return "Make it the same each time: fix its seed, clock or order."
    if "vitest" in change.summary or any(".test." in line and "✓" in line for line in change.diff):
        return "Give vitest `--no-file-parallelism --no-cache`, which fix its order."
    gone, come = (sorted(line[1:] for line in change.diff if line[:1] == sign) for sign in "-+")
    if gone and gone == come:
        return "Only the order of its lines varies: add `sort: true`."
    return "Mask what varies with `redact`, or keep only the exit code with `record: false`."
