"""One warm copy of the working tree, in which parts of the evidence run against edited code."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from xtask.core.model import WitnessRecord
from xtask.cycles.workspace import Workspace
from xtask.evidence.batches import Batcher, Task
from xtask.evidence.plan import Plan
from xtask.evidence.session import Options, Session
from xtask.evidence.shell import CommandFailed, Shell
from xtask.proof import mutants
from xtask.proof.clones import Clone
from xtask.proof.generated.snapshot import Snapshot
from xtask.runners.warm import Warm
from xtask.system import files

# A mutant leaves variables unused, which `deny(warnings)` would not let build.
_CAP_LINTS = """\
#!/bin/sh
case "$*" in *--cap-lints*) exec "$@" ;; esac
exec "$@" --cap-lints=allow
"""
# How runners and runtimes say that a test ran out of time or memory, and so asserted nothing.
_EXHAUSTED = re.compile(
    r"(?:Test|Hook) timed out in \d|Exceeded timeout of \d|test timed out after \d|Timeout >\d"
    r"|Timeout \(>\d|heap out of memory|^(?:E +)?MemoryError$|memory allocation of \d+ bytes",
    re.M,
)
# How runtimes say that the code broke by itself, before anything was asserted of it.
_CRASH = re.compile(
    r"^(?:E +|Uncaught )?"
    r"(?:Type|Attribute|Name|UnboundLocal|Reference|Range|Key|Index|ZeroDivision)Error\b"
    r"|attempt to .* (?:overflow|zero)|index out of bounds|called `Option::unwrap\(\)`",
    re.M,
)


class Part(NamedTuple):
    """What runs in one go: the `tests` of a file, by name, or else a question's witnesses.

    If it is `widened`, all of the file runs, or the witnesses of earlier questions run first.
    """

    file: str = ""
    tests: frozenset[str] = frozenset()
    question_id: str = ""
    widened: bool = False


class Run(NamedTuple):
    """What a part showed. `unbuilt` is what a failed build said.

    `failed` are tests. `crashed` are those of them, and the witnesses' commands, that only broke.
    """

    seconds: float
    failed: frozenset[str] = frozenset()
    witnesses: tuple[WitnessRecord, ...] = ()
    unbuilt: str = ""
    timed_out: bool = False
    crashed: frozenset[str] = frozenset()

    @property
    def passes(self) -> bool:
        states = {witness.status for witness in self.witnesses}
        return states <= {"pass"} and not (self.failed or self.unbuilt or self.timed_out)


class Sitting:
    """A worker's copy with one set of edits in it."""

    def __init__(self, plan: Plan, session: Session, warm: Warm) -> None:
        self._plan, self._session, self._warm = plan, session, warm

    def set_up(self, limit: float) -> Run:
        began = time.monotonic()
        try:
            for command in self._plan.scaffold.setup:
                self._shell(limit).run(command)
        except CommandFailed as failure:
            seconds = time.monotonic() - began
            return (
                Run(seconds, timed_out=True) if seconds >= limit else Run(0, unbuilt=str(failure))
            )
        return Run(time.monotonic() - began)

    def run(self, part: Part, limit: float) -> Run:
        """Runs a part. Each of its commands may take `limit` seconds."""
        began = time.monotonic()
        run = (self._tests if part.file else self._witnesses)(part, limit)
        return run._replace(seconds=time.monotonic() - began)

    def _tests(self, part: Part, limit: float) -> Run:
        shell = self._shell(limit)
        runner, job = self._session.task(shell, part.file)
        task = Task(
            runner, job._replace(only=None if part.widened else part.tests, warm=self._warm)
        )
        tested = Batcher(shell.masks, 1, lambda _: None).run([task])[part.file]
        if isinstance(tested, Exception):
            raise tested
        own = [test.record for test in tested.tests.tests if test.record.name in part.tests]
        failed = part.tests - {test.name for test in own if test.status == "pass"}
        # Of two tests of one name, either may fail.
        failed |= {test.name for test in own if test.status in ("fail", "error")}
        report = tested.report
        said = "\n".join([report.detail, *(test.detail for test in own)])
        return Run(
            0,
            failed,
            unbuilt=(report.detail or "It does not load.") if report.unbuilt else "",
            timed_out=report.timed_out or bool(failed and _EXHAUSTED.search(said)),
            crashed=frozenset(test.name for test in own if _CRASH.search(test.detail)),
        )

    def _witnesses(self, part: Part, limit: float) -> Run:
        shell = self._shell(limit)
        records: list[WitnessRecord] = []
        for question in self._plan.scaffold.questions:
            is_own = question.question_id == part.question_id
            records = []
            for witness in question.witnesses if is_own or part.widened else ():
                own_limit = min(limit, witness.timeout or limit)
                records.append(shell.witness(witness._replace(timeout=own_limit)))
                if mutants.timed_out(records[-1]):
                    return Run(0, timed_out=True)
            if is_own:
                break
        said = "\n".join(record.detail for record in records if record.status != "pass")
        unbuilt = said if mutants.BUILD_ERROR.search(said) else ""
        crashed = frozenset(
            r.run for r in records if r.status != "pass" and _CRASH.search(r.detail)
        )
        return Run(0, frozenset(), tuple(records), unbuilt, bool(_EXHAUSTED.search(said)), crashed)

    def _shell(self, limit: float) -> Shell:
        return self._session.shell(self._plan.cycle, self._plan.scaffold._replace(timeout=limit))


class Worker:
    """Takes a copy that has been installed, and in which nothing has run yet.

    Whoever runs parts in it closes its `warm`.
    """

    def __init__(self, copy: Clone, plan: Plan, options: Options) -> None:
        self.copy, self.workspace, self._plan = copy, Workspace(copy.root), plan
        self._snapshot = Snapshot(copy.top, copy.beside("snapshot"))
        self.warm = Warm()
        self._edited: frozenset[str] = frozenset()
        wrapper = copy.beside("rustc-wrapper")
        wrapper.write_text(_CAP_LINTS)
        wrapper.chmod(0o755)
        self.options = options._replace(env={"RUSTC_WORKSPACE_WRAPPER": str(wrapper)})
        # Read now, since a file may hold both tests and code that is about to be edited.
        for path in plan.scope.files:
            self.workspace.discovery.sources[path]

    def reset(self) -> None:
        self._snapshot.restore(self._edited)
        self._edited = frozenset()

    @contextmanager
    def with_files(self, edits: Mapping[str, bytes]) -> Iterator[Sitting]:
        """The copy as it was installed, but for these files."""
        self.reset()
        self._edited = frozenset(map(self.copy.origin.from_top, edits))
        for path, data in edits.items():
            files.inside(self.copy.root, path).write_bytes(data)
        with self.copy.session(self.options, self.workspace) as session:
            yield Sitting(self._plan, session, self.warm)
