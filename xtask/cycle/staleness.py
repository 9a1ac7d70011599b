"""Tells whether a stored receipt still stands for today's evidence, and the page for it."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from xtask.core.commands import command
from xtask.core.errors import InputError, Unmet
from xtask.core.formats import Receipt, TestRecord
from xtask.core.model import CycleFiles, CycleState, Playback, Problem, Scaffold, Stale
from xtask.cycle import closed_record, coverage
from xtask.cycle.cycle import Cycle
from xtask.cycle.planner import Planner
from xtask.discovery.source import Sources
from xtask.evidence import pins, plan
from xtask.render import render
from xtask.store import records

_CHANGES_NAMED = 4


def current_receipt(planner: Planner, cycle: Cycle) -> Receipt:
    """The stored receipt, in the scaffold's present words. Raises if it is absent or stale."""
    receipt = records.read_receipt(planner.root, cycle.name)
    if receipt is None and not cycle.state.is_run:
        message = "A frozen cycle needs a receipt. Remove `frozen`, run it once, and put it back."
        raise InputError(message, cycle.scaffold.file)
    if stale := why_unusable(planner, cycle, receipt):
        raise Unmet([stale.problem])
    assert receipt
    return coverage.in_present_words(cycle, receipt)


def why_unusable(planner: Planner, cycle: Cycle, receipt: Receipt | None) -> Stale | None:
    """Why the receipt is not to be relied on, if it is not."""
    verb = "Run" if cycle.state.is_run else "Remove `frozen`, then run"
    remedy = f"{verb} `{command('playback', cycle.name)}`."
    if cycle.state is CycleState.CLOSED_RERUN:
        remedy = closed_record.redo(cycle.name)
    if receipt is None:
        return Stale("Nothing is recorded yet.", remedy, cycle.paths.receipt)
    changed = _changes(planner, cycle, receipt)
    if not changed:
        return None
    listed = ", ".join(changed[:_CHANGES_NAMED])
    if len(changed) > _CHANGES_NAMED:
        listed += f" and {len(changed) - _CHANGES_NAMED} more"
    return Stale(f"The receipt is stale: {listed} changed.", remedy, cycle.paths.receipt)


def why_page_differs(root: Path, playback: Playback) -> Problem | None:
    """Why `playback.md` is not the page of this playback, if it is not."""
    if playback.state is CycleState.CLOSED:
        return None
    try:
        page = records.read_document(root, playback.cycle)
    except InputError as error:
        return error.problems[0]
    if page and page.text == render.render(playback):
        return None
    state = "is out of date" if page else "does not exist"
    remedy = f"Run `{command('playback', playback.cycle, '--no-run')}`."
    if playback.state is CycleState.CLOSED_RERUN:
        remedy = closed_record.redo(playback.cycle)
    return Problem(f"The page {state}. {remedy}", CycleFiles.of(playback.cycle).document)


def _changes(planner: Planner, cycle: Cycle, receipt: Receipt) -> list[str]:
    """What is no longer as the receipt recorded it."""
    scaffold = cycle.scaffold
    if cycle.state is CycleState.CLOSED:
        return []
    if cycle.state is CycleState.FROZEN:
        return _frozen_changes(scaffold, receipt)
    if changed := _differing(receipt.basis, planner.plan(cycle).basis()):
        return changed
    tests = [*receipt.other_tests, *(test for q in receipt.questions for test in q.tests)]
    changed += _changed_generators(tests, planner.discovery.in_format(cycle.format).sources)
    if cycle.former:
        tests = [test for q in receipt.questions if q.former for test in q.former.tests]
        older = planner.discovery.in_format(cycle.former.format)
        changed += _changed_generators(tests, older.sources)
    changed = changed or list(coverage.changes(planner.discovery, cycle, receipt))
    recorded = {question.question_id: question.files for question in receipt.questions}
    pinned = [(recorded.get(q.question_id, ()), q.files) for q in scaffold.questions]
    for then, patterns in [(receipt.files, scaffold.files), *pinned]:
        differing = set(then) ^ set(pins.pin(planner.root, patterns))
        changed += sorted({f"the pinned file {pin.path}" for pin in differing})
    return list(dict.fromkeys(changed))


def _frozen_changes(scaffold: Scaffold, receipt: Receipt) -> list[str]:
    keys = {plan.SETUP_KEY, *(plan.entry_key(q.question_id) for q in receipt.questions)}
    recorded = {key: value for key, value in receipt.basis.items() if key in keys}
    return _differing(recorded, plan.scaffold_basis(scaffold))


def _changed_generators(tests: Iterable[TestRecord], sources: Sources) -> Iterator[str]:
    """Cases that no declaration accounts for were fingerprinted by all that might make them."""
    for path, origin in sorted(
        {(test.file, test.source) for test in tests if test.source and not test.doc}
    ):
        file = sources[path]
        declared = (declaration.fingerprint for declaration in file.declarations)
        if origin not in (file.fingerprint, *declared):
            yield f"the tests in {path}"


def _differing(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [key for key in {**now, **then} if then.get(key) != now.get(key)]
