"""`status`: what passes and what is signed, as last recorded."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from xtask.commands import diagnostics
from xtask.core import errors
from xtask.core.commands import command
from xtask.core.errors import Unmet
from xtask.core.model import Playback, Problem, SinceSigning
from xtask.core.outcome import Diagnostic, Outcome, attempt, warnings
from xtask.cycle import assessment, since_signing, staleness, unanswered
from xtask.cycle.workspace import Workspace
from xtask.discovery.selectors import Selection
from xtask.history.cycle_commits import Arrivals
from xtask.judge import entry_wording, judge


class Standing(NamedTuple):
    """One cycle's state.

    `declared` are its tests while nothing is recorded. `since` says, by question id, what changed
    since an outdated signature. `commit` is a closed cycle's, if history has it.
    """

    playback: Playback
    stale: bool
    declared: Selection | None
    since: Mapping[str, Sequence[SinceSigning]]
    commit: str = ""


class Status(NamedTuple):
    """Every cycle that was asked about, and the count of designs that have no scaffold."""

    cycles: Sequence[Outcome[Standing]]
    unadopted: int


def status(
    workspace: Workspace,
    only: str | None = None,
    *,
    require_gate: bool = False,
    allow_untied: bool = False,
    list_tests: bool = False,
) -> Outcome[Status]:
    """The standing of `only` that cycle, with its history, or of all."""
    alone = only is not None
    names = workspace.loader.adopted() if only is None else [workspace.repository.resolve(only)]
    if require_gate and not names:
        remedy = f"Start with `{command('init', '--all')}`."
        raise Unmet(f"No cycle has a scaffold, so nothing meets the gate. {remedy}")

    arrivals = Arrivals(workspace.root)

    def standing(name: str) -> Outcome[Standing]:
        cycle = workspace.cycle(name)
        shown, unusable = assessment.as_recorded(workspace, cycle)
        playback = assessment.trusted(workspace, cycle, shown)
        found = warnings(entry_wording.hints(playback))
        if require_gate:
            if stale := unusable or staleness.why_page_differs(workspace.root, shown):
                found.append(Diagnostic(stale, "gate", errors.UNMET))
            found += _gate(workspace, playback, allow_untied=allow_untied, among_many=not alone)
        elif unusable and alone:
            found += warnings([unusable])
        declared = None
        if list_tests and not playback.receipt and cycle.state.is_run:
            declared = workspace.plan(cycle).declared
        since = since_signing.by_question(workspace.root, playback) if alone else {}
        is_stale = bool(unusable and playback.receipt)
        commit = arrivals.commit_of(playback)
        return Outcome(name, Standing(playback, is_stale, declared, since, commit), found)

    cycles = [attempt(workspace.root, name, partial(standing, name)) for name in names]
    if alone:
        return Outcome("", Status(cycles, 0))
    unadopted = len(set(workspace.repository.cycles) - set(names))
    found = warnings([*workspace.planner.lost_markers(), *workspace.loader.idle_signers()])
    if require_gate:
        found += unanswered.find(workspace.loader)
    return Outcome("", Status(cycles, unadopted), found)


def _gate(
    workspace: Workspace, playback: Playback, *, allow_untied: bool, among_many: bool
) -> list[Diagnostic]:
    found = []
    if playback.receipt:
        found += diagnostics.unmet_gate(
            playback, workspace.trust, allow_untied=allow_untied, among_many=among_many
        )
        found += diagnostics.untrue_closure(workspace, playback)
    if not ((among_many and not playback.state.is_run) or playback.scaffold.outcome):
        for test in judge.failing_others(playback.receipt):
            problem = Problem(f"The author must make the test `{test.name}` pass.", test.file)
            found.append(Diagnostic(problem, "gate", errors.UNMET, failing=True))
    return found
