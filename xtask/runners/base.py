"""The record of a runner, and what it is given to work with."""

import shutil
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.core.memo import Memo
from xtask.core.model import RunnerSettings
from xtask.parsing.cases import FileReport
from xtask.parsing.declarations import SourceFile
from xtask.runners.warm import Warm
from xtask.system import process
from xtask.system.scratch import Scratch


class RunFailed(Exception):
    """The runner gave nothing that can be trusted. For a file run alone, every test is `error`."""

    def report(self) -> FileReport:
        return FileReport.broken(str(self))._replace(timed_out=isinstance(self, TimedOut))


class TimedOut(RunFailed):
    """The runner was stopped, for its time or the size of its output."""


class CannotBatch(RunFailed):
    """The project's files would share state in one run. The argument says why."""


class RunnerExit(NamedTuple):
    """How a runner's process ended, and all that it printed."""

    exit: int
    output: str

    @property
    def tail(self) -> str:
        return "\n".join(self.output[-8000:].rstrip().split("\n")[-40:])


class Shortcuts(NamedTuple):
    """What a runner is free to leave out of one file's run.

    It may end once a test in `stop_at` has failed, or has failed `by_assertion`. It may call all
    tests skipped, and run none, if those that are not `spared` would be skipped anyway.
    """

    stop_at: frozenset[str] = frozenset()
    by_assertion: bool = False
    spared: frozenset[str] = frozenset()


class Job(NamedTuple):
    """One test file to run. `memo` is shared by all jobs with the same setup and environment.

    If it runs alone, it may name the `only` tests that matter. A runner is free to run more, and
    with `warm` to stay started for the next job.
    """

    root: Path
    source: SourceFile
    settings: RunnerSettings
    env: Mapping[str, str]
    timeout: float
    scratch: Scratch
    memo: Memo
    is_test_code: Callable[[str], bool]
    only: frozenset[str] | None = None
    warm: Warm | None = None
    shortcuts: Shortcuts = Shortcuts()

    @property
    def file(self) -> Path:
        return self.root / self.source.path

    def which(self, name: str, remedy: str) -> str:
        found = shutil.which(name, path=self.env.get("PATH", ""))
        if not found:
            raise self.not_installed(f"`{name}` is not on PATH", remedy)
        return found

    def not_installed(self, what: str, remedy: str) -> InputError:
        return InputError(f"{what}, and this file's tests need it. {remedy}", self.source.path)

    def own_variables(self) -> dict[str, str]:
        """What a run of this file has to itself: the file's path, and a new TMPDIR."""
        temporary = self.env.get("TMPDIR") or str(self.scratch.new())
        return {"TMPDIR": temporary, "XTASK_FILE": str(self.file)}

    def execute(
        self,
        argv: Sequence[str],
        cwd: Path,
        variables: Mapping[str, str] | None = None,
        timed_out: Callable[[], bool] | None = None,
    ) -> RunnerExit:
        """Runs a program to its end. `timed_out` takes the place of the job's timeout."""
        env = {**self.env, **self.own_variables(), "PWD": str(cwd), **(variables or {})}
        with process.run(argv, cwd, env, timed_out or self.timeout) as done:
            if done.exit is None:
                said = done.tail().decode(errors="backslashreplace")
                failure = RunFailed if done.fault == "could not start" else TimedOut
                raise failure(f"The test run {done.fault}.\n{said}")
            return RunnerExit(done.exit, done.read().decode(errors="backslashreplace"))


class Runner(NamedTuple):
    # The program to start. Raises InputError, with the remedy, if it is not installed.
    program: Callable[[Job], str]
    # A report for each job. All have the same project and settings. May raise RunFailed.
    run: Callable[[Sequence[Job]], list[FileReport]]
    # A value that is equal for jobs which `run` can take together.
    project: Callable[[Job], Hashable] = lambda job: job.file
    # True if `run` starts one process for all of its jobs, which may then disturb each other.
    shares_a_process: bool = False
    # True if that process runs several files at once, on workers of its own.
    has_workers: bool = False
    # What its test files import. For those, it is chosen and set up under its `alias` too.
    module: str | None = None
    alias: str | None = None
    # True of a file, given the root, that is its own though it imports no runner's `module`.
    claims: Callable[[Path, SourceFile], bool] = lambda *_: False
    # The files that it loads for a test file, given the root, and that no linker finds.
    loads: Callable[[Path, str], Iterable[Path]] = lambda *_: ()


def one_by_one(run: Callable[[Job], FileReport]) -> Callable[[Sequence[Job]], list[FileReport]]:
    """The `run` of a runner that starts a process for each file, where one's fault is its own."""

    def report(job: Job) -> FileReport:
        try:
            return run(job)
        except RunFailed as failure:
            return failure.report()

    return lambda jobs: list(map(report, jobs))


def read_report(path: Path, ran: RunnerExit) -> bytes:
    if not path.is_file():
        raise RunFailed(f"The runner exited {ran.exit} and wrote no report.\n{ran.tail}")
    if path.stat().st_size > limits.OUTPUT_BYTES:
        raise RunFailed("The runner's report went over the output limit.")
    return path.read_bytes()


def reconciled(reports: Sequence[FileReport], ran: RunnerExit) -> list[FileReport]:
    """The reports of one process, all failed if it exited non-zero and none of them says why."""
    cases = (case for report in reports for case in report.cases)
    if ran.exit == 0 or any(case.status in ("fail", "error") for case in cases):
        return list(reports)
    if len(reports) > 1 and any(report.file_failed for report in reports):
        return list(reports)
    unexplained = f"The runner exited {ran.exit}, though no test failed.\n{ran.tail}"
    return [
        report._replace(file_failed=True, rest="error", detail=report.detail or unexplained)
        for report in reports
    ]


def folders_above(root: Path, file: Path) -> list[Path]:
    """The folders that hold the file, from its own up to the root."""
    return [folder for folder in file.parents if folder.is_relative_to(root)]


def nearest(root: Path, file: Path, *names: str) -> Path | None:
    """The nearest folder above the file, up to the root, that holds one of these."""
    folders = folders_above(root, file)
    return next((f for f in folders if any((f / name).exists() for name in names)), None)
