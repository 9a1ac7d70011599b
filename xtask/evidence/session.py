"""Runs cycles' evidence. Within one session a test file runs once where the settings agree."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.core.formats import Pin, WitnessRecord
from xtask.core.memo import Memo
from xtask.core.model import Problem, Question, Scaffold
from xtask.discovery import runners
from xtask.discovery.join import join
from xtask.discovery.paths import is_test_code
from xtask.discovery.scope import Discovery
from xtask.discovery.selectors import TestIndex
from xtask.evidence import environment, pins
from xtask.evidence.batches import Batcher, FileTask, TestedFile
from xtask.evidence.masks import Masks
from xtask.evidence.plan import Plan
from xtask.evidence.shell import CommandFailed, Shell, witness_settings
from xtask.parsing.cases import FileReport
from xtask.runners.base import Job, Shortcuts
from xtask.system import files, interrupts, process
from xtask.system.scratch import Scratch


class Options(NamedTuple):
    """How to run evidence, whatever the cycle.

    `caller` is our own environment, `aliases` are other paths to the root, as through a symlink,
    and `env` is added for every command. `shortcuts` are by the key of a test file.
    """

    progress: Callable[[str], None]
    jobs: int
    caller: Mapping[str, str]
    aliases: tuple[str, ...] = ()
    env: Mapping[str, str] | None = None
    shortcuts: Mapping[str, Shortcuts] = {}

    def labelled(self, label: str) -> "Options":
        return self._replace(progress=lambda doing: self.progress(f"{doing} ({label})"))


class Evidence(NamedTuple):
    """All that one run of a cycle showed. `inputs` are its pins, and `results` its questions'."""

    setup_failure: CommandFailed | None
    inputs: tuple[Pin, ...]
    tests: dict[str, TestedFile]
    witnesses: dict[str, tuple[WitnessRecord, ...]]
    results: dict[str, tuple[Pin, ...]]

    def index_of(self, path: str) -> TestIndex:
        return self.tests[path].tests

    @property
    def warnings(self) -> list[Problem]:
        return [warning for tested in self.tests.values() for warning in tested.warnings]


class _Group:
    """What the cycles with one set of settings share: their files, and what came of those."""

    def __init__(self, memo: Memo) -> None:
        self.expected: set[str] = set()
        self.results: dict[str, TestedFile | InputError] = {}
        self.memo = memo


class Session:
    """One round of running evidence, for one cycle or many."""

    def __init__(self, discovery: Discovery, options: Options, scratch: Scratch) -> None:
        self._discovery, self._options, self._scratch = discovery, options, scratch
        self._root = discovery.root
        self._groups: dict[Hashable, _Group] = {}
        self._memos: dict[Hashable, Memo] = {}

    def expect(self, plans: Sequence[Plan]) -> None:
        """Notes cycles to come, so that their files can run with an earlier cycle's."""
        for plan in plans:
            self._group(plan.scaffold).expected.update(plan.scope.files)

    def collect(self, plan: Plan, *, despite_setup: bool = False) -> Evidence:
        """Runs the setup, the tests, then the witnesses. `despite_setup`, tests always run."""
        scaffold, shell = plan.scaffold, self.shell(plan.cycle, plan.scaffold)
        for question in scaffold.questions:
            for path in (*question.files, *(witness.cwd for witness in question.witnesses)):
                files.inside(self._root, path)
        tasks = [self.task(shell, path) for path in plan.scope.files]
        failure = self._set_up(plan, shell)
        # Only now, because the setup may be what installs a runner.
        for runner, job in tasks:
            runner.program(job)
        inputs = pins.pin(self._root, scaffold.files)
        if failure and not despite_setup:
            tests = {job.source.key: _not_set_up(job) for _, job in tasks}
        else:
            tests = self._test(plan, shell, tasks)
        witnesses = interrupts.map_in_threads(
            lambda question: self._witness(plan, shell, question, set_up=not failure),
            scaffold.questions,
            self._workers(scaffold),
        )
        ids = [question.question_id for question in scaffold.questions]
        results = {q.question_id: pins.pin(self._root, q.files) for q in scaffold.questions}
        return Evidence(failure, inputs, tests, dict(zip(ids, witnesses, strict=True)), results)

    def tests(self, plan: Plan) -> dict[str, TestedFile]:
        """Runs only the tests, of a plan whose setup has run."""
        shell = self.shell(plan.cycle, plan.scaffold)
        return self._test(plan, shell, [self.task(shell, path) for path in plan.scope.files])

    def shell(self, cycle: str, scaffold: Scaffold) -> Shell:
        caller = self._options.caller
        env = environment.for_commands(caller, scaffold, environment.identity(self._root, cycle))
        env = {**(self._options.env or {}), **env}
        roots = dict.fromkeys((*self._options.aliases, str(self._root)), "<root>")
        paths = {caller.get("HOME", ""): "<home>", **roots}
        masks = Masks(paths, str(self._scratch.folder), environment.secrets(caller, scaffold))
        return Shell(self._root, scaffold, env, masks, self._scratch)

    def task(self, shell: Shell, path: str) -> FileTask:
        scaffold = shell.scaffold
        source = self._discovery.in_format(scaffold.read_in).sources[path]
        memo = self._group(scaffold).memo
        runner, settings = runners.choose(self._root, source, scaffold.runners)
        env, timeout = shell.env, scaffold.timeout
        job = Job(self._root, source, settings, env, timeout, self._scratch, memo, is_test_code)
        shortcuts = self._options.shortcuts.get(path, job.shortcuts)
        return FileTask(runner, job._replace(shortcuts=shortcuts))

    def _set_up(self, plan: Plan, shell: Shell) -> CommandFailed | None:
        try:
            for command in plan.scaffold.setup:
                self._options.progress(f"{plan.cycle}: setup {command}")
                shell.run(command)
        except CommandFailed as failure:
            return failure
        return None

    def _test(self, plan: Plan, shell: Shell, planned: Sequence[FileTask]) -> dict[str, TestedFile]:
        """The results of the plan's files. Those of later, like cycles run with them."""
        group = self._group(plan.scaffold)
        if tasks := [task for task in planned if task.job.source.key not in group.results]:
            for path in sorted(group.expected - {*group.results, *plan.scope.files}):
                # What is wrong with another cycle's file is raised again when that cycle comes.
                with suppress(InputError):
                    runner, job = task = self.task(shell, path)
                    runner.program(job)
                    tasks.append(task)

            def progress(doing: str) -> None:
                self._options.progress(f"{plan.cycle}: {doing}")

            group.results |= Batcher(shell.masks, self._workers(plan.scaffold), progress).run(tasks)
        tests = {}
        for path in plan.scope.files:
            result = group.results[path]
            if isinstance(result, InputError):
                raise result
            tests[path] = result
        return tests

    def _witness(
        self, plan: Plan, shell: Shell, question: Question, *, set_up: bool
    ) -> tuple[WitnessRecord, ...]:
        records = []
        for witness in question.witnesses:
            if set_up:
                self._options.progress(f"{plan.cycle}: {question.question_id} $ {witness.run}")
                records.append(shell.witness(witness))
            else:
                settings = witness_settings(witness, plan.scaffold)
                records.append(
                    WitnessRecord(witness.run, "error", settings, reason="the setup failed")
                )
        return tuple(records)

    def _workers(self, scaffold: Scaffold) -> int:
        return self._options.jobs if scaffold.parallel else 1

    def _group(self, scaffold: Scaffold) -> _Group:
        settings = [scaffold.setup, scaffold.env, scaffold.pass_env, scaffold.runners]
        key = (digest.of_value(settings), scaffold.timeout)
        memo = self._memos.setdefault(key, Memo())
        return self._groups.setdefault((key, scaffold.read_in), _Group(memo))


@contextmanager
def open_session(discovery: Discovery, options: Options) -> Iterator[Session]:
    with process.scratch_folder() as folder:
        yield Session(discovery, options, Scratch(folder))


def _not_set_up(job: Job) -> TestedFile:
    report = FileReport.broken("The setup failed.", unbuilt=True)
    return TestedFile(report, TestIndex(join(job.source, report)))
