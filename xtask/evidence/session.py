"""Runs cycles' evidence. Within one session a test file runs once where the settings agree."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from xtask import runners
from xtask.core import digest
from xtask.core.memo import Memo
from xtask.core.model import Pin, Question, Scaffold, WitnessRecord
from xtask.discovery.cases import FileReport
from xtask.discovery.join import join
from xtask.discovery.scope import Discovery
from xtask.discovery.selectors import Index
from xtask.evidence import environment, normalise, pins
from xtask.evidence.masks import Masks
from xtask.evidence.plan import Plan
from xtask.evidence.shell import CommandFailed, Shell, witness_settings
from xtask.runners.base import Job, RunFailed, Runner
from xtask.system import files, interrupts, process


class Options(NamedTuple):
    """How to run evidence, whatever the cycle.

    `caller` is our own environment, `aliases` are other paths to the root, as through a symlink,
    and `env` is added for every command.
    """

    progress: Callable[[str], None]
    jobs: int
    caller: Mapping[str, str]
    aliases: tuple[str, ...] = ()
    env: Mapping[str, str] | None = None

    def labelled(self, label: str) -> "Options":
        return self._replace(progress=lambda doing: self.progress(f"{doing} ({label})"))


class TestedFile(NamedTuple):
    """A runner's report of a file, and its tests once that is joined to the source."""

    report: FileReport
    tests: Index


class Evidence(NamedTuple):
    """All that one run of a cycle showed. `inputs` are its pins, and `results` its questions'."""

    setup_failure: CommandFailed | None
    inputs: tuple[Pin, ...]
    tests: dict[str, TestedFile]
    witnesses: dict[str, tuple[WitnessRecord, ...]]
    results: dict[str, tuple[Pin, ...]]

    def index_of(self, path: str) -> Index:
        return self.tests[path].tests


class Session:
    def __init__(self, discovery: Discovery, options: Options, temporary: Path) -> None:
        self._discovery, self._options, self._temporary = discovery, options, temporary
        self._root = discovery.root
        self._memo = Memo()

    def shell(self, cycle: str, scaffold: Scaffold) -> Shell:
        caller = self._options.caller
        env = environment.for_commands(caller, scaffold, environment.identity(self._root, cycle))
        env = {**(self._options.env or {}), **env}
        roots = dict.fromkeys((*self._options.aliases, str(self._root)), "<root>")
        paths = {caller.get("HOME", ""): "<home>", **roots}
        masks = Masks(paths, str(self._temporary), environment.secrets(caller, scaffold))
        return Shell(self._root, scaffold, env, masks, self._temporary)

    def collect(self, plan: Plan, *, despite_setup: bool = False) -> Evidence:
        """Runs the setup, the tests, then the witnesses. `despite_setup`, tests always run."""
        cycle, scaffold, scope = plan.cycle, plan.scaffold, plan.scope
        shell = self.shell(cycle, scaffold)
        for question in scaffold.questions:
            for path in (*question.files, *(witness.cwd for witness in question.witnesses)):
                files.inside(self._root, path)
        runs = {path: self.job(shell, path) for path in scope.files}
        failure = None
        try:
            for command in scaffold.setup:
                self._options.progress(f"{cycle}: setup {command}")
                shell.run(command)
        except CommandFailed as error:
            failure = error
        # Only now, because the setup may be what installs a runner.
        for runner, job in runs.values():
            runner.program(job)
        inputs = pins.pin(self._root, scaffold.files)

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
            for witness in question.witnesses:
                if failure:
                    known = witness_settings(witness, scaffold)
                    records.append(
                        WitnessRecord(witness.run, "error", known, reason="the setup failed")
                    )
                else:
                    self._options.progress(f"{cycle}: {question.question_id} $ {witness.run}")
                    records.append(shell.witness(witness))
            return tuple(records)

        jobs = self._options.jobs if scaffold.parallel else 1
        tests = dict(
            zip(scope.files, interrupts.map_in_threads(tested, scope.files, jobs), strict=True)
        )
        ids = [question.question_id for question in scaffold.questions]
        witnesses = dict(
            zip(ids, interrupts.map_in_threads(witnessed, scaffold.questions, jobs), strict=True)
        )
        results = {q.question_id: pins.pin(self._root, q.files) for q in scaffold.questions}
        return Evidence(failure, inputs, tests, witnesses, results)

    def job(self, shell: Shell, path: str) -> tuple[Runner, Job]:
        scaffold, source = shell.scaffold, self._discovery.sources[path]
        runner, chosen = runners.choose(self._root, source, scaffold.runners)
        memo = self._memo.get(_settings_key(scaffold), Memo)
        scratch = Path(tempfile.mkdtemp(prefix="", dir=self._temporary))
        return runner, Job(self._root, source, chosen, shell.env, scaffold.timeout, scratch, memo)


@contextmanager
def open_session(discovery: Discovery, options: Options) -> Iterator[Session]:
    with process.scratch_folder() as temporary:
        yield Session(discovery, options, temporary)


def _settings_key(scaffold: Scaffold) -> str:
    return digest.of_value(
        [scaffold.setup, scaffold.env, scaffold.pass_env, float(scaffold.timeout)]
    )


def _run(runner: Runner, job: Job) -> FileReport:
    try:
        return runner.run(job)
    except RunFailed as failure:
        return FileReport.broken(str(failure))


def _joined(job: Job, run: FileReport, masks: Masks) -> TestedFile:
    """A name made at run time may hold a path or a secret, and a failure's details often do."""

    def name(text: str) -> str:
        return masks.apply(text.encode(errors="backslashreplace").decode())

    def said(text: str) -> str:
        return text and normalise.normalise(text.encode(errors="replace"), masks).rstrip()

    written = {part for declaration in job.source.declarations for part in declaration.path}
    cases = [
        case._replace(
            path=tuple(part if part in written else name(part) for part in case.path),
            detail=said(case.detail),
        )
        for case in run.cases
    ]
    run = run._replace(cases=cases, detail=said(run.detail))
    return TestedFile(run, Index(join(job.source, run)))
