"""Runs cycles' evidence. Within one session a test file runs once where the settings agree."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from xtask.core import digest
from xtask.core.memo import Memo
from xtask.core.model import Pin, Question, Scaffold, WitnessRecord
from xtask.discovery.cases import FileReport
from xtask.discovery.join import join
from xtask.discovery.scope import Discovery
from xtask.discovery.selectors import Index, Scope
from xtask.evidence import environment, normalise, receipts
from xtask.evidence.masks import Masks
from xtask.evidence.shell import Shell, Temporary, settings
from xtask.system import files, interrupts, process

if TYPE_CHECKING:
    from xtask.runners.base import Job, Runner

Item = TypeVar("Item")
Value = TypeVar("Value")


class Options(NamedTuple):
    """`aliases` are other paths to the root, as through a symlink. `env` is for all commands."""

    progress: Callable[[str], None]
    jobs: int
    caller: Mapping[str, str]
    aliases: tuple[str, ...] = ()
    env: Mapping[str, str] | None = None

    def labelled(self, label: str) -> "Options":
        return self._replace(progress=lambda doing: self.progress(f"{doing} ({label})"))


class TestedFile(NamedTuple):
    run: FileReport
    joined: Index


class Evidence(NamedTuple):
    """`setup_failure` says how the setup failed, if it did."""

    setup_failure: str
    inputs: tuple[Pin, ...]
    tests: dict[str, TestedFile]
    witnesses: dict[str, tuple[WitnessRecord, ...]]
    results: dict[str, tuple[Pin, ...]]

    def index_of(self, path: str) -> Index:
        return self.tests[path].joined


class Session:
    def __init__(self, discovery: Discovery, options: Options, temporary: Path) -> None:
        self._discovery, self._options, self._temporary = discovery, options, Temporary(temporary)
        self._root = discovery.root
        self._memo = Memo()

    def shell(self, cycle: str, scaffold: Scaffold) -> Shell:
        caller = self._options.caller
        env = environment.for_commands(caller, scaffold, environment.identity(self._root, cycle))
        env = {**(self._options.env or {}), **env}
        roots = dict.fromkeys((*self._options.aliases, str(self._root)), "<root>")
        paths = {caller.get("HOME", ""): "<home>", **roots}
        masks = Masks(paths, str(self._temporary.folder), environment.secrets(caller, scaffold))
        return Shell(self._root, scaffold, env, masks, self._temporary)

    def collect(
        self, cycle: str, scaffold: Scaffold, scope: Scope, *, despite_setup: bool = False
    ) -> Evidence:
        """Setup, tests, then witnesses. With `despite_setup`, tests run even if it fails."""
        shell = self.shell(cycle, scaffold)
        for question in scaffold.questions:
            for path in (*question.files, *(each.cwd for each in question.witnesses)):
                files.inside(self._root, path)
        runs = {path: self.job(shell, path) for path in scope.files}
        failure = ""
        for command in scaffold.setup:
            self._options.progress(f"{cycle}: setup {command}")
            if failure := shell.attempt(command):
                break
        # Only now, because the setup may be what installs a runner.
        for runner, job in runs.values():
            runner.program(job)
        inputs = receipts.pins(self._root, scaffold.files)

        def tested(path: str) -> TestedFile:
            runner, job = runs[path]
            if failure and not despite_setup:
                return _joined(
                    job, FileReport.broken("The setup failed.", unbuilt=True), shell.masks
                )
            self._options.progress(f"{cycle}: testing {path}")
            key = (path, job.settings, _settings_key(scaffold))
            return self._memo.get(key, lambda: _joined(job, _run(runner, job), shell.masks))

        def witnessed(question: Question) -> tuple[WitnessRecord, ...]:
            records = []
            for each in question.witnesses:
                if failure:
                    known = settings(each, scaffold)
                    records.append(
                        WitnessRecord(each.run, "error", known, reason="the setup failed")
                    )
                else:
                    self._options.progress(f"{cycle}: {question.question_id} $ {each.run}")
                    records.append(shell.witness(each))
            return tuple(records)

        jobs = self._options.jobs if scaffold.parallel else 1
        tests = dict(zip(scope.files, _each(tested, scope.files, jobs), strict=True))
        ids = [each.question_id for each in scaffold.questions]
        witnesses = dict(zip(ids, _each(witnessed, scaffold.questions, jobs), strict=True))
        results = {q.question_id: receipts.pins(self._root, q.files) for q in scaffold.questions}
        return Evidence(failure, inputs, tests, witnesses, results)

    def job(self, shell: Shell, path: str) -> tuple["Runner", "Job"]:
        from xtask import runners
        from xtask.runners.base import Job

        scaffold, source = shell.scaffold, self._discovery.sources[path]
        runner, chosen = runners.choose(self._root, source, scaffold.runners)
        memo = self._memo.get(_settings_key(scaffold), Memo)
        scratch = Path(tempfile.mkdtemp(prefix="", dir=self._temporary.folder))
        return runner, Job(self._root, source, chosen, shell.env, scaffold.timeout, scratch, memo)


@contextmanager
def open_session(discovery: Discovery, options: Options) -> Iterator[Session]:
    with process.scratch_folder() as temporary:
        yield Session(discovery, options, temporary)


def _settings_key(scaffold: Scaffold) -> str:
    return digest.of_value(
        [scaffold.setup, scaffold.env, scaffold.pass_env, float(scaffold.timeout)]
    )


def _run(runner: "Runner", job: "Job") -> FileReport:
    from xtask.runners.base import RunFailed

    try:
        return runner.run(job)
    except RunFailed as failure:
        return FileReport.broken(str(failure))


def _joined(job: "Job", run: FileReport, masks: Masks) -> TestedFile:
    """A name made at run time may hold a path or a secret, and a failure's details often do."""

    def name(text: str) -> str:
        return masks.apply(text.encode(errors="backslashreplace").decode())

    def said(text: str) -> str:
        return text and normalise.normalise(text.encode(errors="replace"), masks).rstrip()

    written = {part for each in job.source.declarations for part in each.path}
    cases = [
        case._replace(
            path=tuple(part if part in written else name(part) for part in case.path),
            detail=said(case.detail),
        )
        for case in run.cases
    ]
    run = run._replace(cases=cases, detail=said(run.detail))
    return TestedFile(run, Index(join(job.source, run)))


def _each(work: Callable[[Item], Value], items: Sequence[Item], jobs: int) -> list[Value]:
    """The results in the order of the items, whichever order they finish in."""
    if jobs == 1 or len(items) < 2:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(jobs)
    try:
        return list(pool.map(work, items))
    finally:
        with interrupts.held(), process.stopping():
            pool.shutdown(cancel_futures=True)
