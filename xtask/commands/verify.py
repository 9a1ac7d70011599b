"""`verify`: runs each cycle twice, and names whatever varies or differs from its files."""

from collections.abc import Generator, Sequence
from functools import partial
from typing import NamedTuple

from xtask.commands import diagnostics
from xtask.commands.choice import Choice, choose
from xtask.core import errors
from xtask.core.model import Difference, Playback, Problem
from xtask.core.outcome import Diagnostic, Outcome, attempt, unmet, warnings
from xtask.cycle import pipeline
from xtask.cycle.workspace import Workspace
from xtask.evidence.session import Options, Session, open_session
from xtask.render import changes


class Verification(NamedTuple):
    """Two runs of a cycle. `varying` is how they differ, and `diff` how the files on disk do."""

    playback: Playback
    verified: bool
    varying: Sequence[Difference]
    diff: Sequence[str]


def verify(
    workspace: Workspace, choice: Choice, options: Options
) -> Generator[Outcome[Verification], None, None]:
    names, unknown = choose(workspace.loader, choice)
    yield Outcome("", None, unknown)
    with (
        open_session(workspace.discovery, options.labelled("run 1 of 2")) as first,
        open_session(workspace.discovery, options.labelled("run 2 of 2")) as second,
    ):
        pipeline.read_ahead(workspace, names, first, second)
        for name in names:
            work = partial(_verify, workspace, name, (first, second), among_many=choice.all)
            yield attempt(workspace.root, name, work)


def _verify(
    workspace: Workspace, name: str, sessions: Sequence[Session], *, among_many: bool
) -> Outcome[Verification]:
    cycle = workspace.cycle(name)
    signed = workspace.signoffs.read(cycle)[1].said
    first, second = (
        pipeline.generate(workspace, cycle, session, write=False) for session in sessions
    )
    varying = changes.between_receipts(first.receipt, second.receipt)
    faults = []
    for change in varying:
        message = f"Between two runs, {change.summary}. {_remedy(change)}"
        problem = Problem(message, cycle.scaffold.file)
        faults.append(Diagnostic(problem, "error", errors.UNMET, diff=change.diff))
    diff = []
    if not varying:
        draft = first.draft if first.draft.out_of_date else second.draft
        faults += diagnostics.out_of_date(draft)
        diff = diagnostics.diff(draft)
    if workspace.signoffs.read(cycle)[1].said != signed:
        message = "The sign-offs changed during the run. No command may edit them; run again."
        faults.append(unmet(Problem(message, cycle.paths.signoffs)))
    found = warnings([*workspace.planner.warnings(cycle), *first.warnings, *second.warnings])
    found += faults
    if cycle.state.is_run or not among_many:
        found += diagnostics.failing_evidence(first.playback, first.setup_failure, errors.FAILING)
    return Outcome(name, Verification(first.playback, not faults, varying, diff), found)


def _remedy(change: Difference) -> str:
    if not change.witness:
        return "Make it the same each time: fix its seed, clock or order."
    if "vitest" in change.witness or any(".test." in line and "✓" in line for line in change.diff):
        return "Give vitest `--no-file-parallelism --no-cache`, which fix its order."
    gone, come = (sorted(line[1:] for line in change.diff if line[:1] == sign) for sign in "-+")
    if gone and gone == come:
        return "Only the order of its lines varies: add `sort: true`."
    return "Mask what varies with `redact`, or keep only the exit code with `record: false`."
