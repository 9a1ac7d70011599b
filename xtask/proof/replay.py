"""`replay`: repeats a playback from committed files alone."""

import platform
import re
import time
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xtask import __version__
from xtask.core import digest, errors
from xtask.core.errors import InputError, OverBudget, Unmet
from xtask.core.model import Change, CycleFiles, Playback, Problem, Receipt
from xtask.cycles import coverage, findings, pipeline, records
from xtask.cycles.choice import Choice, choose
from xtask.cycles.cycle import Cycle
from xtask.cycles.outcomes import Outcome, attempt, unmet, warnings
from xtask.cycles.pipeline import Generated
from xtask.cycles.workspace import Workspace
from xtask.discovery.languages import LANGUAGES
from xtask.document import changes, judge
from xtask.evidence import environment
from xtask.evidence.session import Options
from xtask.evidence.shell import CommandFailed
from xtask.proof import clones, guards
from xtask.proof.budget import Budget
from xtask.proof.clones import Clone, Origin
from xtask.system import git, process


class Replayed(NamedTuple):
    """The facts of one cycle's replay. `playback` is that of its last run."""

    cycle: str
    commit: str
    reviewer: str
    time: str
    base: str = ""
    diff_digest: str = ""
    tools: Sequence[tuple[str, str]] = ()
    runs: int = 0
    failures: Sequence[Change] = ()
    frozen: bool = False
    playback: Playback | None = None

    @property
    def ok(self) -> bool:
        return not self.failures and not self.frozen


class _Request(NamedTuple):
    origin: Origin
    options: Options
    runs: int
    base: str | None
    among_many: bool


def replay(
    root: Path,
    choice: Choice,
    options: Options,
    *,
    revision: str | None = None,
    base: str | None = None,
    runs: int = 2,
    seconds: float | None = None,
    reviewer: str | None = None,
) -> Generator[Outcome[Replayed], None, None]:
    reviewer = digest.one_line(reviewer or git.ask(root, "config", "user.name") or "unnamed")
    budget = Budget(seconds, options)
    try:
        with budget.enforced():
            origin = Origin.of(root)
            commit = _commit_to_replay(origin, revision)
            budget.options.progress("listing the committed cycles")
            with clones.at_commit(origin, commit) as clone:
                names, unknown = choose(Workspace(clone.root), choice)
    except OverBudget:
        yield Outcome("", None, [unmet(Problem(f"The budget {budget.ran_out}."))])
        return
    yield Outcome("", None, unknown)
    request = _Request(origin, budget.options, runs, base, choice.all)
    for name in names:
        begun = Replayed(name, commit, reviewer, time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
        try:
            with budget.enforced():
                outcome = attempt(root, name, partial(_replay, request, begun))
        except OverBudget:
            yield _concluded(begun, [Change(f"the budget {budget.ran_out}")])
            return
        yield outcome


def _commit_to_replay(origin: Origin, revision: str | None) -> str:
    commit = origin.commit(revision or "HEAD", "The revision")
    if revision is None and (changed := _uncommitted(origin.top)):
        raise InputError(
            f"There are uncommitted changes, as to {origin.from_root(changed[0])}, and a replay "
            "would not see them. Commit or stash them, or give `--rev HEAD`."
        )
    return commit


def _replay(request: _Request, result: Replayed) -> Outcome[Replayed]:
    origin, options, name = request.origin, request.options, result.cycle
    environment.refuse_recursion(origin.root, name)
    options.progress(f"{name}: cloning {result.commit[:12]}")
    with clones.at_commit(origin, result.commit) as clone:
        workspace = Workspace(clone.root)
        cycle = workspace.cycle(name)
        if cycle.scaffold.frozen:
            generated = pipeline.generate(workspace, cycle, None, write=False)
            failures = _differences(None, generated)
            if not request.among_many:
                remedy = "give `--rev` a commit from before that"
                failures.append(Change(f"the cycle is frozen, not re-run: {remedy}"))
            return _concluded(result._replace(frozen=True, playback=generated.playback), failures)
        guarded = guards.check(origin, cycle, request.base, result.commit)
        tools = list(_versions(workspace, cycle, options))
        runs = _run_repeatedly(clone, cycle, result.commit, request)
    result = result._replace(
        base=guarded.base,
        diff_digest=guarded.diff_digest,
        tools=tools,
        runs=runs.made,
        playback=runs.last.playback if runs.last else None,
    )
    found = warnings(guarded.warnings)
    if runs.last:
        found += findings.failing_evidence(
            runs.last.playback, runs.last.setup_failure, errors.UNMET
        )
    outcome = _concluded(result, [*runs.failures, *guarded.violations])
    return outcome._replace(findings=[*found, *outcome.findings])


class _Runs(NamedTuple):
    made: int = 0
    last: Generated | None = None
    failures: Sequence[Change] = ()


def _run_repeatedly(clone: Clone, cycle: Cycle, commit: str, request: _Request) -> _Runs:
    """Installs, then runs the cycle until it has passed often enough, or has not."""
    committed = records.read_receipt_if_valid(clone.root, cycle.name)
    try:
        clone.install(cycle.name, cycle.scaffold, request.options)
    except CommandFailed as failure:
        said = failure.output.split("\n") if failure.output else ()
        return _Runs(failures=[Change(f"the install failed: {failure.summary}", tuple(said))])
    runs = _Runs(failures=_dirtied(clone, commit, "the install"))
    while runs.made < request.runs and not runs.failures:
        workspace = Workspace(clone.root)
        options = request.options.labelled(f"run {runs.made + 1} of {request.runs}")
        with clone.session(options, workspace) as session:
            try:
                last = pipeline.generate(
                    workspace, workspace.cycle(cycle.name), session, write=False
                )
            except (InputError, Unmet):
                if dirtied := _dirtied(clone, commit, "a command"):
                    return runs._replace(failures=dirtied)
                raise
        failures = [*_differences(committed, last), *_dirtied(clone, commit, "a command")]
        if not judge.holds(last.playback):
            failures.append(Change("the evidence does not pass"))
        runs = _Runs(runs.made + 1, last, failures)
    return runs


def _concluded(result: Replayed, failures: Sequence[Change]) -> Outcome[Replayed]:
    if not failures:
        return Outcome(result.cycle, result)
    problem = Problem(
        f"Not reproduced: {failures[0].summary}.", CycleFiles.of(result.cycle).document
    )
    return Outcome(result.cycle, result._replace(failures=failures), [unmet(problem)])


def _differences(committed: Receipt | None, generated: Generated) -> list[Change]:
    """How the run differs from the committed receipt, or failing that, from the committed files."""
    if committed:
        expected = coverage.in_present_words(generated.cycle, committed)
        if found := changes.between_receipts(expected, generated.receipt):
            return found
    found = []
    for old, new in generated.draft.out_of_date:
        if old is None:
            found.append(Change(f"{new.path} is not committed"))
        else:
            diff = changes.line_diff(old.text.split("\n"), new.text.split("\n"))
            digests = digest.of_text(old.text), digest.of_text(new.text)
            found.append(Change(f"{new.path} is not as committed", diff, digests))
    return found


def _dirtied(clone: Clone, commit: str, who: str) -> list[Change]:
    paths = git.paths(clone.top, "diff", "--name-only", "--no-renames", "--no-relative", commit)
    return [
        Change(f"{who} changed the tracked file {clone.origin.from_root(path)}") for path in paths
    ]


def _uncommitted(top: Path) -> list[str]:
    return [line[3:] for line in git.paths(top, "status", "--porcelain", "--no-renames", "-uno")]


def _versions(workspace: Workspace, cycle: Cycle, options: Options) -> Iterator[tuple[str, str]]:
    yield "xtask", __version__
    yield "python", platform.python_version()
    mentioned = " ".join([*workspace.plan(cycle).scope.files, cycle.scaffold_file.raw])
    tools = ["git", "bash"]
    for language in LANGUAGES:
        if re.search(language.mention, mentioned):
            tools += language.tools
    for tool in tools:
        with process.run([tool, "--version"], workspace.root, options.caller, 30) as done:
            if found := re.search(r"\d+\.\d+\S*", done.read().decode(errors="replace")):
                yield tool, found[0]
