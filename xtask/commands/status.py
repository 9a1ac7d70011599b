"""`status`: what passes and what is signed, as last recorded."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from xtask.change.reading import Reading
from xtask.commands import branch_gate, diagnostics
from xtask.commands.branch_gate import Judged
from xtask.core.commands import command
from xtask.core.errors import Unmet
from xtask.core.model import Playback, SinceSigning
from xtask.core.outcome import Outcome, attempt, warnings
from xtask.cycle import assessment, branch_scope, since_signing, unanswered, upgrade
from xtask.cycle.workspace import Workspace
from xtask.discovery.selectors import Selection
from xtask.history.cycle_commits import CycleCommits
from xtask.judge import entry_wording
from xtask.judge.gate import Policy


class Standing(NamedTuple):
    """One cycle's state.

    `declared` are its tests while nothing is recorded. `since` says, by question id, what changed
    since an outdated signature. `commit` is a closed cycle's, if history has it. It
    `gains` if an upgrade may cover more.
    """

    playback: Playback
    stale: bool
    declared: Selection | None
    since: Mapping[str, Sequence[SinceSigning]]
    commit: str = ""
    gains: bool = False


class Overview(NamedTuple):
    """Every cycle that was asked about, and the count of designs that have no scaffold.

    On a branch, the `change` is judged as far as that needs no run.
    """

    cycles: Sequence[Outcome[Standing]]
    unadopted: int
    change: Judged | None = None


def status(
    workspace: Workspace,
    only: str | None = None,
    *,
    require_gate: bool = False,
    allow_untied: bool = False,
    list_tests: bool = False,
) -> Outcome[Overview]:
    """The standing of `only` that cycle, with its history, or of all."""
    alone = only is not None
    names = workspace.loader.adopted() if only is None else [workspace.repository.resolve(only)]
    change = None
    if branch := workspace.branch:
        findings = Reading(workspace, branch).findings()
        change = branch_gate.judge(
            workspace, branch, findings, was_run=False, allow_untied=allow_untied
        )
        if require_gate and not alone:
            names = branch_scope.cycles(workspace.loader, branch)
    unmet = change.unmet if change and require_gate else []
    require_gate = require_gate and not change
    if require_gate and not (names or workspace.repository.trunk):
        remedy = f"Start with `{command('init', '--all')}`."
        raise Unmet(f"No cycle has a scaffold, so nothing meets the gate. {remedy}")

    policy = Policy(allow_untied, among_many=not alone)
    commits = CycleCommits(workspace.root)

    def standing(name: str) -> Outcome[Standing]:
        cycle = workspace.cycle(name)
        facts = assessment.as_recorded(workspace, cycle, with_page=require_gate)
        playback, stale = assessment.trusted(workspace, cycle, facts.playback), facts.stale_receipt
        found = warnings(entry_wording.hints(playback))
        if require_gate:
            facts = assessment.with_trust(workspace.loader, facts._replace(playback=playback))
            found += diagnostics.unmet_gate(facts, policy, after_a_run=False)
        elif stale and alone:
            found += warnings([stale.problem])
        declared = None
        if list_tests and not playback.receipt and cycle.state.is_run:
            declared = workspace.plan(cycle).declared
        since = since_signing.by_question(workspace.root, playback) if alone else {}
        is_stale = bool(stale and playback.receipt)
        commit = commits.commit_of(playback)
        gains = upgrade.covers_more(workspace, cycle, playback, len(names))
        return Outcome(name, Standing(playback, is_stale, declared, since, commit, gains), found)

    cycles = [attempt(workspace.root, name, partial(standing, name)) for name in names]
    if alone:
        return Outcome("", Overview(cycles, 0, change), unmet)
    unadopted = 0 if change else len(set(workspace.repository.cycles) - set(names))
    found = warnings([*workspace.planner.lost_markers(), *workspace.loader.idle_signers()])
    if require_gate:
        found += unanswered.find(workspace.loader)
    return Outcome("", Overview(cycles, unadopted, change), [*found, *unmet])
