"""The Protocol that every runner module satisfies, and what it is given to work with."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.core.memo import Memo
from xtask.core.model import RunnerSettings
from xtask.discovery.cases import FileReport
from xtask.discovery.declarations import SourceFile
from xtask.system import process


class Runner(Protocol):
    def program(self, job: "Job") -> str:
        """The program to start. Raises InputError, with the remedy, if it is not installed."""

    def run(self, job: "Job") -> FileReport:
        """Runs the job's one file. May raise RunFailed."""


class RunFailed(Exception):
    """The runner gave nothing that can be trusted, so every test of the file is `error`."""


class RunnerExit(NamedTuple):
    exit: int
    output: str

    @property
    def tail(self) -> str:
        return "\n".join(self.output[-8000:].rstrip().split("\n")[-40:])


class Job(NamedTuple):
    """One test file to run. `scratch` is new and empty, so no old report can pass."""

    root: Path
    source: SourceFile
    settings: RunnerSettings
    env: Mapping[str, str]
    timeout: float
    scratch: Path
    memo: Memo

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

    def execute(self, argv: Sequence[str], cwd: Path, **variables: str) -> RunnerExit:
        private = tempfile.mkdtemp(prefix="", dir=self.scratch.parent)
        env = {"TMPDIR": private, **self.env, "PWD": str(cwd), **variables}
        with process.run(argv, cwd, env, self.timeout) as done:
            if done.exit is None:
                said = done.tail().decode(errors="backslashreplace")
                raise RunFailed(f"The test run {done.fault}.\n{said}")
            return RunnerExit(done.exit, done.read().decode(errors="backslashreplace"))


def read_report(path: Path, ran: RunnerExit) -> bytes:
    if not path.is_file():
        raise RunFailed(f"The runner exited {ran.exit} and wrote no report.\n{ran.tail}")
    if path.stat().st_size > limits.OUTPUT_BYTES:
        raise RunFailed("The runner's report went over the output limit.")
    return path.read_bytes()


def reconciled(run: FileReport, ran: RunnerExit) -> FileReport:
    """A runner that exits non-zero without naming a failure has had one that no test owns."""
    if ran.exit == 0 or any(case.status in ("fail", "error") for case in run.cases):
        return run
    detail = run.detail or f"The runner exited {ran.exit}, though no test failed.\n{ran.tail}"
    return run._replace(file_failed=True, rest="error", detail=detail)


def nearest(root: Path, file: Path, *patterns: str) -> Path | None:
    """The nearest folder above the file, up to the root, that holds such a name."""
    for folder in file.parents:
        if any(any(folder.glob(pattern)) for pattern in patterns):
            return folder
        if folder == root:
            break
    return None
