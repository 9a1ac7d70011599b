"""The way that a cycle's data takes: read, run, judge, render, write."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from xtask.core.commands import needs_upgrade
from xtask.core.errors import InputError
from xtask.core.formats import Receipt
from xtask.core.model import CycleState, Playback, Problem
from xtask.cycle import assessment, coverage, publish, staleness, upgrade
from xtask.cycle.cycle import Cycle
from xtask.cycle.publish import Draft
from xtask.cycle.workspace import Workspace
from xtask.discovery import renames
from xtask.discovery.renames import Rename
from xtask.evidence import environment, receipts
from xtask.evidence.session import Session
from xtask.evidence.shell import CommandFailed
from xtask.store import records


class Processed(NamedTuple):
    """A cycle that has been through the pipeline. `cycle` has the `renames` applied."""

    cycle: Cycle
    draft: Draft
    ran: bool = False
    setup_failure: CommandFailed | None = None
    renames: Sequence[Rename] = ()
    warnings: Sequence[Problem] = ()

    @property
    def playback(self) -> Playback:
        return self.draft.playback

    @property
    def receipt(self) -> Receipt:
        assert self.playback.receipt
        return self.playback.receipt


def read_ahead(workspace: Workspace, names: Sequence[str], *sessions: Session) -> None:
    """Tells the sessions of all the cycles to come, so that their tests can run in batches."""
    plans = []
    for name in names:
        # Whatever is wrong with a cycle is raised again, and reported, when its turn comes.
        with suppress(Exception):
            if not workspace.loader.is_closed(name) and workspace.cycle(name).state.is_run:
                cycle = workspace.cycle(name)
                check_before_running(workspace, cycle)
                plans.append(workspace.plan(cycle))
    for session in sessions:
        session.expect(plans)


def generate(
    workspace: Workspace, cycle: Cycle, session: Session | None, *, write: bool
) -> Processed:
    """Takes a cycle through. Without a session, or if it is frozen, its stored receipt serves."""
    root = workspace.root
    if cycle.state is CycleState.CLOSED:
        return Processed(cycle, Draft(assessment.as_recorded(workspace, cycle).playback, ()))
    check_before_running(workspace, cycle)
    receipt, setup_failure = None, None
    renamed: list[Rename] = []
    warnings: list[Problem] = []
    if session and cycle.state.is_run:
        plan = workspace.plan(cycle)
        evidence = session.collect(plan)
        previous = records.read_receipt_if_valid(root, cycle.name) or Receipt({}, ())
        if renamed := renames.find(plan.scaffold, plan.scope, previous, evidence.index_of):
            file = publish.with_renames(cycle.scaffold_file, renamed)
            cycle = workspace.loader.with_scaffold(cycle, file)
        recorded = receipts.record(workspace.plan(cycle), evidence)
        cycle = upgrade.recalled(workspace, cycle, session, recorded)
        if not evidence.setup_failure:
            recorded = upgrade.with_former_tests(workspace, cycle, session, recorded)
        receipt = coverage.added(workspace.discovery, cycle, recorded)
        setup_failure, warnings = evidence.setup_failure, evidence.warnings

    def make_draft() -> Draft:
        # A stored receipt is read here, under the lock, so that it cannot replace a newer one.
        latest = receipt or staleness.current_receipt(workspace.planner, cycle)
        return publish.draft(workspace, cycle, latest, ran=receipt is not None, renames=renamed)

    draft = publish.write(root, cycle, make_draft) if write else make_draft()
    return Processed(cycle, draft, receipt is not None, setup_failure, renamed, warnings)


def check_before_running(workspace: Workspace, cycle: Cycle) -> None:
    """Raises now what would stop the writing after a long run."""
    environment.refuse_recursion(workspace.root, cycle.name)
    if cycle.scaffold.outcome and cycle.format == 1:
        raise InputError(needs_upgrade("`outcome`", cycle.name), cycle.scaffold.file)
    records.read_document(workspace.root, cycle.name)
    workspace.signoffs.read(cycle)
