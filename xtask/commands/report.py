"""`report`: one HTML page for sponsors."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xtask.change.reading import Reading
from xtask.commands import branch_gate, checked_branch, output
from xtask.core import commands, errors, limits
from xtask.core.commands import command
from xtask.core.errors import InputError
from xtask.core.formats import Helper, Receipt, TestRecord
from xtask.core.model import SETUP, Playback
from xtask.core.outcome import Outcome, attempt
from xtask.cycle import assessment, branch_scope, since_signing
from xtask.cycle.workspace import Workspace
from xtask.history import since_approval
from xtask.history.branch import Branch
from xtask.history.cycle_commits import CycleCommits
from xtask.history.sources_at import SourcesAt
from xtask.inputs import project
from xtask.judge import doubts, gate
from xtask.judge.gate import Policy
from xtask.render import report as html
from xtask.render import templates
from xtask.render.report import Page, Unreadable
from xtask.render.report_change import Change
from xtask.store import failure_cache
from xtask.store.last_check import LastCheck
from xtask.system import files


class Report(NamedTuple):
    """The cycles of a report, any change, and whether it was written."""

    cycles: Sequence[Outcome[Page]]
    change: Change | None
    written: bool


def report(workspace: Workspace, path: Path, only: str | None = None) -> Report:
    """Writes the report of `only` that cycle, or of all, with those that cannot be read."""
    root = workspace.root
    output.check(root, path)
    names = [workspace.repository.resolve(only)] if only else workspace.loader.adopted()
    on_the_branch, last = checked_branch.find(workspace)
    with commands.spelt(commands.INSTALLED):
        change = _change(on_the_branch, last, workspace.branch, names[0] if only else "")
    if not (names or change):
        raise InputError(f"No cycle has a scaffold yet. Start with `{command('init', '--all')}`.")
    # Without the key `trunk`, a check leaves cycles to the gate that they had.
    if on_the_branch.branch and (workspace.branch or on_the_branch.branch.is_gated):
        workspace = on_the_branch
    page_of = partial(_page, workspace, CycleCommits(root), SourcesAt(root), change, last)
    with commands.spelt(commands.INSTALLED):
        cycles = [attempt(root, name, partial(page_of, name)) for name in names]
    pages = [outcome.value for outcome in cycles if outcome.value]
    if (only and not pages) or any(outcome.exit_code == errors.FAULT for outcome in cycles):
        return Report(cycles, change, written=False)
    unreadable = [
        Unreadable(outcome.cycle, tuple(diagnostic.problem for diagnostic in outcome.diagnostics))
        for outcome in cycles
        if not outcome.value
    ]
    with commands.spelt(commands.INSTALLED):
        page = html.render(project.name(root), change, pages, unreadable)
    output.write(path, page)
    return Report(cycles, change, written=True)


def _change(
    workspace: Workspace, last: LastCheck | None, usual: Branch | None, only: str
) -> Change | None:
    """None if nothing has changed, or `only` another cycle is wanted. `sign` takes the `usual`."""
    branch = workspace.branch
    if not (branch and (branch.change.files or branch.change.records)):
        return None
    if only and only not in branch_scope.cycles(workspace.loader, branch):
        return None
    findings = last.change.findings if last else Reading(workspace, branch).findings()
    judged = branch_gate.judge(workspace, branch, findings, was_run=bool(last))
    return Change(
        trunk=branch.trunk.name,
        facts=judged.facts,
        blockers=judged.blockers,
        checked=last.change if last else None,
        files=dict(zip(branch.change.files, since_approval.whole(branch.change), strict=True)),
        since=judged.since,
        uncommitted=list(branch.uncommitted.files),
        is_against_the_trunk=not usual or usual.change.id == branch.change.id,
    )


def _page(
    workspace: Workspace,
    commits: CycleCommits,
    today: SourcesAt,
    change: Change | None,
    last: LastCheck | None,
    name: str,
) -> Outcome[Page]:
    root, is_merged = workspace.root, workspace.loader.is_merged(name)
    judged = change.facts.cycles if change and workspace.branch else ()
    of_the_branch = next((facts for facts in judged if facts.playback.cycle == name), None)
    facts = of_the_branch or assessment.as_recorded(workspace, workspace.cycle(name))
    policy = Policy(on_a_branch=bool(of_the_branch))
    proof = last.proofs.get(name) if last else None
    playback = doubts.with_proof(facts.playback, proof)
    receipt, commit = playback.receipt or Receipt({}, ()), commits.commit_of(playback)
    then = SourcesAt(root, commit)
    tests = [test for question in receipt.questions for test in question.tests]
    helpers = [helper for question in receipt.questions for helper in question.helpers]
    recorded: list[Helper | TestRecord] = [*tests, *helpers]
    said = failure_cache.kept(root, name, receipt)
    page = Page(
        playback=playback,
        blockers=[] if is_merged else gate.blockers(facts, policy),
        since=since_signing.by_question(root, playback),
        images=_images(root, playback),
        sources={
            item: today.lines(item) or (then.lines(item) if commit else []) for item in recorded
        },
        failures={
            test: said.get(failure_cache.key(test), "") for test in (*tests, *receipt.other_tests)
        },
        screenshots={
            test: said.get(failure_cache.screenshot_key(test), "")
            for test in (*tests, *receipt.other_tests)
        },
        setup_failure=said.get(SETUP, ""),
        commit=commit,
        findings=[f for f in change.facts.findings if f.cycle == name] if change else [],
        is_checked=bool(proof),
        is_merged=is_merged,
    )
    return Outcome(name, page)


def _images(root: Path, playback: Playback) -> dict[str, bytes]:
    """The pinned images by path. An image is only evidence while it is the one that was pinned."""
    pins = [pin for answer in playback.answers if answer.record for pin in answer.record.files]
    return {
        pin.path: (root / pin.path).read_bytes()
        for pin in pins
        if pin.sha256
        and templates.image_type(pin.path)
        and files.content_digest(root, pin.path) == pin.sha256
        and (root / pin.path).stat().st_size <= limits.IMAGE_BYTES
    }
