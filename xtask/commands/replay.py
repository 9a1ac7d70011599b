"""`replay`: repeats a playback from committed files alone."""

import platform
import re
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple

from xtask import __version__
from xtask.commands import diagnostics
from xtask.commands.choice import Choice, choose
from xtask.core import digest, errors
from xtask.core.errors import InputError, OverBudget, Unmet
from xtask.core.formats import Receipt
from xtask.core.model import CycleFiles, CycleState, Difference, Playback, Problem
from xtask.core.outcome import Outcome, attempt, unmet, warnings
from xtask.cycle import coverage, pipeline
from xtask.cycle.cycle import Cycle
from xtask.cycle.pipeline import Processed
from xtask.cycle.workspace import Workspace
from xtask.evidence import environment
from xtask.evidence.session import Options
from xtask.evidence.shell import CommandFailed
from xtask.history.change import cycle_of
from xtask.history.cycle_commits import CycleCommit, CycleCommits
from xtask.judge import judge
from xtask.languages.registry import LANGUAGES
from xtask.proof import clones, guards, past, submodules
from xtask.proof.budget import Budget
from xtask.proof.clones import Clone, Origin
from xtask.proof.reuse import ReusedClone
from xtask.render import changes
from xtask.store import records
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
    failures: Sequence[Difference] = ()
    frozen: bool = False
    playback: Playback | None = None

    @property
    def ok(self) -> bool:
        return not self.failures and not self.frozen


class _Settings(NamedTuple):
    origin: Origin
    options: Options
    runs: int
    base: str | None
    clone: ReusedClone


def replay(
    workspace: Workspace,
    choice: Choice,
    options: Options,
    *,
    revision: str | None = None,
    base: str | None = None,
    runs: int = 2,
    seconds: float | None = None,
    reviewer: str | None = None,
) -> Generator[Outcome[Replayed], None, None]:
    root = workspace.root
    reviewer = digest.one_line(reviewer or git.ask(root, "config", "user.name") or "unnamed")
    process.remove_abandoned_folders()
    budget = Budget(seconds, options)
    with ExitStack() as cleanup:
        try:
            with budget.enforced():
                origin = Origin.of(root)
                commit = _commit_to_replay(origin, revision)
                reused = cleanup.enter_context(closing(ReusedClone(origin, commit)))
                budget.options.progress("listing the committed cycles")
                with reused.borrowed() as clone:
                    committed = Workspace(clone.root, merged=_merged_at(workspace, commit))
                    names, unknown = choose(committed.loader, choice)
                    not_run = {
                        name: attempt(root, name, partial(_if_not_run, committed, name))
                        for name in names
                    }
        except OverBudget:
            yield Outcome("", None, [unmet(Problem(f"The budget {budget.ran_out}."))])
            return
        yield Outcome("", None, unknown)
        request = _Settings(origin, budget.options, runs, base, reused)
        commits = CycleCommits(root, commit)
        for name in names:
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            begun = Replayed(name, commit, reviewer, now)
            try:
                with budget.enforced():
                    _, standing, faults = not_run[name]
                    work = partial(_replay, request, begun)
                    if standing:
                        work = partial(_replay_past, request, begun, standing, commits, choice.all)
                    outcome = Outcome(name, None, faults) if faults else attempt(root, name, work)
            except OverBudget:
                yield _concluded(begun, [Difference(f"the budget {budget.ran_out}")])
                return
            yield outcome


def _merged_at(workspace: Workspace, commit: str) -> Callable[[str], bool]:
    """Tells whether the commit has a cycle's folder as the trunk merged it."""
    change = workspace.branch.change_at(commit) if workspace.branch else None
    if change is None:
        return lambda _: False
    touched = set(map(cycle_of, (*change.files, *change.records)))
    return lambda cycle: cycle not in touched


def _commit_to_replay(origin: Origin, revision: str | None) -> str:
    commit = origin.commit(revision or "HEAD", "The revision")
    status = ("status", "--porcelain", "--no-renames", "-uno")
    if revision is None and (changed := [line[3:] for line in git.paths(origin.top, *status)]):
        raise InputError(
            f"There are uncommitted changes, as to {origin.from_root(changed[0])}, and a replay "
            "would not see them. Commit or stash them, or give `--rev HEAD`."
        )
    return commit


def _if_not_run(workspace: Workspace, name: str) -> Outcome[Processed]:
    """A closed or frozen cycle as it is committed. There is no value for any other."""
    cycle = workspace.cycle(name)
    if cycle.state.is_run:
        return Outcome(name)
    return Outcome(name, pipeline.generate(workspace, cycle, None, write=False))


def _replay_past(
    request: _Settings,
    result: Replayed,
    standing: Processed,
    commits: CycleCommits,
    among_many: bool,
) -> Outcome[Replayed]:
    name, scaffold = result.cycle, standing.cycle.scaffold
    as_committed = result._replace(frozen=True, playback=standing.playback)
    if failures := _differences(None, standing):
        return _concluded(as_committed, failures)

    def at_its_commit() -> Outcome[Replayed]:
        past_commit = past.commit_of(commits, name, scaffold)
        return _replay(request, result._replace(commit=past_commit.commit), past_commit)

    outcome = attempt(request.origin.root, name, at_its_commit)
    if standing.cycle.state is CycleState.CLOSED or not among_many or not outcome.exit_code:
        return outcome
    # Nothing ever showed that a frozen cycle passed at that commit, so among many it only warns.
    return Outcome(
        name, as_committed, warnings(diagnostic.problem for diagnostic in outcome.diagnostics)
    )


def _replay(
    request: _Settings, result: Replayed, past_commit: CycleCommit | None = None
) -> Outcome[Replayed]:
    """Replays at the result's commit, which for a closed or frozen cycle is its `past_commit`."""
    origin, options = request.origin, request.options
    name = past_commit.cycle if past_commit else result.cycle
    environment.refuse_recursion(origin.root, name)
    options.progress(f"{name}: cloning {result.commit[:12]}")
    cloned = clones.at_commit(origin, result.commit) if past_commit else request.clone.borrowed()
    with cloned as clone, submodules.suspected(clone):
        workspace = Workspace(clone.root, rerun=name)
        cycle = workspace.cycle(name)
        bases = [request.base]
        if past_commit and cycle.scaffold.base and not request.base:
            bases = [*past.bases(origin, cycle.scaffold.base, past_commit)]
        guarded = guards.Guarded()
        for base in bases:
            if not (guarded := guards.check(origin, cycle, base, result.commit)).violations:
                break
        tools = list(_versions(workspace, cycle, options))
        runs = _run_repeatedly(clone, cycle, result.commit, request)
    if past_commit and runs.failures:
        said = ["\n".join(failure.diff) for failure in runs.failures]
        if runs.last:
            failing = diagnostics.failing_evidence(runs.last.playback, runs.last.setup_failure, 0)
            said += [diagnostic.detail for diagnostic in failing]
        past.refuse_without_toolchain(result.cycle, said)
    result = result._replace(
        base=guarded.base,
        diff_digest=guarded.diff_digest,
        tools=tools,
        runs=runs.made,
        playback=runs.last.playback._replace(cycle=result.cycle) if runs.last else None,
    )
    found = warnings(guarded.warnings)
    if runs.failures:
        found += map(unmet, submodules.suspects(clone))
    else:
        found += warnings(submodules.left_out(clone))
    if runs.last:
        found += diagnostics.failing_evidence(
            runs.last.playback, runs.last.setup_failure, errors.UNMET
        )
    outcome = _concluded(result, [*runs.failures, *guarded.violations])
    return outcome._replace(diagnostics=[*found, *outcome.diagnostics])


class _Runs(NamedTuple):
    made: int = 0
    last: Processed | None = None
    failures: Sequence[Difference] = ()


def _run_repeatedly(clone: Clone, cycle: Cycle, commit: str, request: _Settings) -> _Runs:
    """Installs, then runs the cycle until it has passed often enough, or has not."""
    committed = records.read_receipt_if_valid(clone.root, cycle.name)
    try:
        clone.install(cycle.name, cycle.scaffold, request.options)
    except CommandFailed as failure:
        said = failure.output.split("\n") if failure.output else ()
        return _Runs(failures=[Difference(f"the install failed: {failure.summary}", tuple(said))])
    runs = _Runs(failures=_dirtied(clone, commit, "the install"))
    while runs.made < request.runs and not runs.failures:
        workspace = Workspace(clone.root, rerun=cycle.name)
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
        if not (judge.holds(last.playback) or judge.is_accepted(last.playback)):
            failures.append(Difference("the evidence does not pass"))
        runs = _Runs(runs.made + 1, last, failures)
    return runs


def _concluded(result: Replayed, failures: Sequence[Difference]) -> Outcome[Replayed]:
    if not failures:
        return Outcome(result.cycle, result)
    problem = Problem(
        f"Not reproduced: {failures[0].summary}.", CycleFiles.of(result.cycle).document
    )
    return Outcome(result.cycle, result._replace(failures=failures), [unmet(problem)])


def _differences(committed: Receipt | None, generated: Processed) -> list[Difference]:
    """How the run differs from the committed receipt, or failing that, from the committed files."""
    if committed:
        expected = coverage.in_present_words(generated.cycle, committed)
        if found := changes.between_receipts(expected, generated.receipt):
            return found
    found = []
    for old, new in generated.draft.out_of_date:
        if old is None:
            found.append(Difference(f"{new.path} is not committed"))
        else:
            diff = changes.line_diff(old.text.split("\n"), new.text.split("\n"))
            digests = digest.of_text(old.text), digest.of_text(new.text)
            found.append(Difference(f"{new.path} is not as committed", diff, digests))
    return found


def _dirtied(clone: Clone, commit: str, who: str) -> list[Difference]:
    paths = git.paths(clone.top, "diff", "--name-only", "--no-renames", "--no-relative", commit)
    return [
        Difference(f"{who} changed the tracked file {clone.origin.from_root(path)}")
        for path in paths
    ]


def _versions(workspace: Workspace, cycle: Cycle, options: Options) -> Iterator[tuple[str, str]]:
    yield "xtask", __version__
    yield "python", platform.python_version()
    mentioned = " ".join([*workspace.plan(cycle).scope.files, cycle.scaffold_file.raw])
    tools = ["git", "bash"]
    for language in LANGUAGES:
        if re.search(language.mention, mentioned):
            tools += language.tools
    for tool, _, flag in (each.partition(" ") for each in tools):
        with process.run([tool, flag or "--version"], workspace.root, options.caller, 30) as done:
            if found := re.search(r"\d+\.\d+\S*", done.read().decode(errors="replace")):
                yield tool, found[0]
