"""Takes a change through probes and mutants, and says what they showed."""

import re
from collections.abc import Iterator, Set
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from xtask.core import globs
from xtask.core.errors import Unmet
from xtask.core.formats import TOP_LEVEL, Generated, Pin, Probed
from xtask.core.model import Problem
from xtask.core.words import plural
from xtask.cycle import coverage
from xtask.evidence.plan import Plan
from xtask.history.sources_at import SourcesAt
from xtask.proof.generated import changed, probes, sources
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.pool import Pool
from xtask.proof.generated.probes import Reached
from xtask.proof.generated.search import Search
from xtask.proof.generated.sources import ChangedFiles
from xtask.proof.generated.trials import Trials
from xtask.proof.generated.worker import Worker
from xtask.proof.mutants import Observation

_ASSERTION = re.compile(r"assert|expect|should|raises|>>>|\bt\.(?!test|end)\w+\(", re.I)
_NOT_LOADED = (
    "None of the changed files was even loaded. The evidence may run an installed or a built copy "
    "of the code: have it import the sources, or build them in `setup`, which runs for each mutant."
)
_NOT_RUN = "None of the changed statements is run. Cite tests that run them."
_ONE_WORKER = (
    "The evidence does not pass in several copies at once, as if it needs one port or one "
    "database. So mutants were tried one at a time."
)
_NO_LONGER_PASSES = (
    "The unchanged code no longer passes, so the fates of mutants mean nothing. A test is flaky, "
    "or keeps state outside the repository and its TMPDIR."
)


class Task(NamedTuple):
    """A change to mutate. The `asserting` questions failed at the `base` by an assertion."""

    plan: Plan
    baseline: Observation
    base: str
    asserting: Set[str]
    format: int
    jobs: int


def try_all(worker: Worker, task: Task) -> tuple[Generated, list[Problem]]:
    """The generated mutants of the change, and any warnings."""
    plan, scaffold, root = task.plan, task.plan.scaffold, worker.copy.root
    assert scaffold.mutate
    worker.reset()
    files = sources.find(worker.workspace.discovery, plan, task.base, scaffold.mutate)
    change = changed.find(root, files, scaffold.mutate, undo=task.format > 2)
    pins = tuple(
        Pin(path, coverage.code_digest(root, path, task.format)) for path in change.sources
    )
    problems = list(_warnings(plan, files, change))
    if not (change.mutations or any(change.statements.values())):
        running = tuple(sorted({*task.asserting, *_asserting_invariants(root, task)}))
        probed = Probed(True, running, tuple(sorted(task.asserting)), _unasked(plan, files))
        return Generated((), pins, probed=probed if files.left_out else None), problems
    reached = probes.probe(worker, plan, task.baseline.receipt, change)
    if not all(run.passes for run in (reached.setup, *reached.runs.values())):
        # What stops early seems to run nothing.
        _require_passing(worker.why_not_as(task.baseline), plan)
    probes.refuse_if_unbuilt(reached, plan)
    probed = _probed(task, files, change, reached, _asserting_invariants(root, task))
    if change.mutations and not probed.is_run:
        problems.append(
            Problem(_NOT_LOADED if reached.loaded is False else _NOT_RUN, scaffold.file)
        )
    trials = Trials(plan, task.baseline.receipt, change, reached)
    search = Search(plan, change, reached, trials, worker.options, fill=task.format > 2)
    with ExitStack() as cleanup:
        pool = Pool(worker, plan, task.baseline, cleanup)
        if not pool.grow(min(task.jobs, search.planned)):
            problems.append(Problem(_ONE_WORKER, scaffold.file))
        search.run(pool)
        search.refuse_if_none_builds()
        if search.planned:
            _require_passing(pool.why_not_as_before(), plan)
    if left := search.untried_functions:
        message = (
            f"`limit` left {plural(len(left), 'function')} without a mutant, such as {left[0]}."
        )
        problems.append(Problem(f"{message} Raise it under `mutate`.", scaffold.file))
    records = tuple(search.records())
    if refused := [record for record in records if record.status == "refused"]:
        count = plural(len(refused), "mutant")
        message = (
            f"Your files were kept safe from {count}, as of this line, that tried to write outside "
            "a copy or destroyed that copy. No test is credited with those."
        )
        problems.append(Problem(message, refused[0].file, refused[0].line))
    return Generated(records, pins, search.untried, left, probed), problems


def _require_passing(why_not: str | None, plan: Plan) -> None:
    if why_not is not None:
        raise Unmet(why_not or _NO_LONGER_PASSES, plan.scaffold.file)


def _asserting_invariants(root: Path, task: Task) -> set[str]:
    """One about untouched code meets no mutant, so only its text can show that it asserts."""
    read, tests = SourcesAt(root).lines, task.baseline.tests
    names = (q.question_id for q in task.plan.scaffold.questions if q.invariant)
    return {n for n in names if any(_ASSERTION.search("\n".join(read(t))) for t in tests(n))}


def _probed(
    task: Task, files: ChangedFiles, change: Changed, reached: Reached, excused: Set[str]
) -> Probed:
    places = [(m.file, m.site, m.function) for m in change.mutations]
    places += [(path, s.site, s.function) for path, ss in change.statements.items() for s in ss]
    anywhere = {name for path, site, _ in places for name in reached.sites[path, site].questions}
    running = {
        name
        for path, site, function in places
        if function != TOP_LEVEL
        for name in reached.sites[path, site].questions
    }
    # Such a test has noticed the change. It may have by a constant, by data or by what was deleted.
    is_all_probed = reached.loaded is not None and not (
        files.left_out or files.has_others or change.lost_functions
    )
    running |= anywhere & task.asserting if is_all_probed else task.asserting
    is_run = bool(anywhere or (task.asserting and reached.loaded is not False))
    names = tuple(sorted(running | excused)), tuple(sorted(task.asserting))
    return Probed(is_run, *names, _unasked(task.plan, files))


def _unasked(plan: Plan, files: ChangedFiles) -> tuple[str, ...]:
    """What was left out though `files` takes it. The page shows that setting itself."""
    wanted = plan.scaffold.mutate.files if plan.scaffold.mutate else ()
    return tuple(path for path in files.left_out if not wanted or globs.covered(path, wanted))


def _warnings(plan: Plan, files: ChangedFiles, change: Changed) -> Iterator[Problem]:
    scaffold, known = plan.scaffold, {mutation.id for mutation in change.mutations}
    for dismissal in (dismissal for dismissal in scaffold.dismissed if dismissal.id not in known):
        message = f"No mutant has the id `{dismissal.id}` now. Remove this entry."
        yield Problem(message, scaffold.file, dismissal.line)
    if left_out := _unasked(plan, files):
        listed = ", ".join(left_out[:5]) + (", …" if left_out[5:] else "")
        why = "as it is generated, built or a tool's settings"
        yield Problem(f"Changed code gets no mutant, {why}: {listed}.", scaffold.file)
    if not change.mutations:
        message = "No code that changed since the base can be mutated, so no mutant was tried."
        yield Problem(message, scaffold.file)
