"""`report`: one HTML page for sponsors."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xtask.commands import output
from xtask.core import commands, errors, limits
from xtask.core.commands import command
from xtask.core.errors import InputError
from xtask.core.formats import Helper, Receipt, TestRecord
from xtask.core.model import SETUP, Playback
from xtask.core.outcome import Outcome, attempt
from xtask.cycle import assessment, since_signing
from xtask.cycle.workspace import Workspace
from xtask.history.cycle_commits import CycleCommits
from xtask.history.sources_at import SourcesAt
from xtask.inputs import project
from xtask.judge import gate
from xtask.judge.gate import Policy
from xtask.render import report as html
from xtask.render import templates
from xtask.render.report import Page, Unreadable
from xtask.store import failure_cache
from xtask.system import files


class Report(NamedTuple):
    """The cycles of a report, and whether it was written."""

    cycles: Sequence[Outcome[Page]]
    written: bool


def report(workspace: Workspace, path: Path, only: str | None = None) -> Report:
    """Writes the report of `only` that cycle, or of all, with those that cannot be read."""
    output.check(workspace.root, path)
    names = [workspace.repository.resolve(only)] if only else workspace.loader.adopted()
    if not names:
        raise InputError(f"No cycle has a scaffold yet. Start with `{command('init', '--all')}`.")
    commits, today = CycleCommits(workspace.root), SourcesAt(workspace.root)
    with commands.spelt(commands.INSTALLED):
        cycles = [
            attempt(workspace.root, name, partial(_page, workspace, commits, today, name))
            for name in names
        ]
    pages = [outcome.value for outcome in cycles if outcome.value]
    if (only and not pages) or any(outcome.exit_code == errors.FAULT for outcome in cycles):
        return Report(cycles, written=False)
    unreadable = [
        Unreadable(outcome.cycle, tuple(diagnostic.problem for diagnostic in outcome.diagnostics))
        for outcome in cycles
        if not outcome.value
    ]
    with commands.spelt(commands.INSTALLED):
        page = html.render(project.name(workspace.root), pages, unreadable)
    output.write(path, page)
    return Report(cycles, written=True)


def _page(
    workspace: Workspace, commits: CycleCommits, today: SourcesAt, name: str
) -> Outcome[Page]:
    root = workspace.root
    facts = assessment.as_recorded(workspace, workspace.cycle(name))
    playback = facts.playback
    receipt, commit = playback.receipt or Receipt({}, ()), commits.commit_of(playback)
    then = SourcesAt(root, commit)
    tests = [test for question in receipt.questions for test in question.tests]
    helpers = [helper for question in receipt.questions for helper in question.helpers]
    recorded: list[Helper | TestRecord] = [*tests, *helpers]
    said = failure_cache.kept(root, name, receipt)
    page = Page(
        playback=playback,
        blockers=gate.blockers(facts, Policy()),
        since=since_signing.by_question(root, playback),
        images=_images(root, playback),
        sources={
            item: today.lines(item) or (then.lines(item) if commit else []) for item in recorded
        },
        failures={
            test: said.get(failure_cache.key(test), "") for test in (*tests, *receipt.other_tests)
        },
        setup_failure=said.get(SETUP, ""),
        commit=commit,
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
