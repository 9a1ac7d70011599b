"""Runs parts of the evidence in a copy that holds one set of edits."""

import os
import re
import time
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from xtask.core.errors import InputError
from xtask.core.formats import WitnessRecord
from xtask.evidence.batches import Batcher, FileTask
from xtask.evidence.plan import Plan
from xtask.evidence.session import Session
from xtask.evidence.shell import CommandFailed, Shell
from xtask.proof import mutants
from xtask.proof.generated.confinement import Confinement
from xtask.runners import assertions
from xtask.runners.base import Shortcuts
from xtask.runners.warm import Warm

# How runners and runtimes say that a test ran out of time or memory, and so asserted nothing.
_EXHAUSTED = re.compile(
    r"(?:Test|Hook) timed out in \d|Exceeded timeout of \d|test timed out after \d|Timeout >\d"
    r"|Timeout \(>\d|heap out of memory|^(?:E +)?MemoryError$|memory allocation of \d+ bytes",
    re.M,
)

Until = Literal["the end", "an assertion", "a failure"]


class Part(NamedTuple):
    """What runs in one go: the `tests` of a file, by name, or else a question's witnesses.

    If it is `widened`, all of the file runs, or the witnesses of earlier questions run first.
    The tests `beside` it run too, and do not count.
    """

    file: str = ""
    tests: frozenset[str] = frozenset()
    question_id: str = ""
    widened: bool = False
    beside: frozenset[str] = frozenset()


class Run(NamedTuple):
    """What a part showed. `unbuilt` is what a failed build said.

    `failed` are tests. `crashed` are those of them, and the witnesses' commands, that failed by no
    assertion. `refused` are the paths that it was not let write. It `wrecked` the copy if that can
    no longer run anything. It is `out_of_sight` if it ran code where no probe reports.
    """

    seconds: float = 0
    failed: frozenset[str] = frozenset()
    witnesses: tuple[WitnessRecord, ...] = ()
    unbuilt: str = ""
    timed_out: bool = False
    crashed: frozenset[str] = frozenset()
    peak: int = 0
    refused: frozenset[str] = frozenset()
    wrecked: bool = False
    out_of_sight: bool = False

    @property
    def passes(self) -> bool:
        states = {witness.status for witness in self.witnesses}
        return states <= {"pass"} and not (self.failed or self.unbuilt or self.timed_out)

    @property
    def refused_places(self) -> frozenset[tuple[str, str]]:
        """The name of a temporary file differs from run to run, but not in how it starts."""
        return frozenset((folder, name[:3]) for folder, name in map(os.path.split, self.refused))


class EditedCopy(NamedTuple):
    """A worker's copy with one set of edits in it."""

    plan: Plan
    session: Session
    warm: Warm
    confinement: Confinement
    is_whole: Callable[[], bool]

    def set_up(self, limit: float) -> Run:
        return self._measured(partial(self._set_up, limit))

    def run(self, part: Part, limit: float, until: Until = "the end") -> Run:
        """Runs a part. Each of its commands may take `limit` seconds.

        The tests after the failure that it runs `until` may not run, and then count as crashed.
        """
        if part.file:
            return self._measured(partial(self._tests, part, limit, until))
        return self._measured(partial(self._witnesses, part, limit))

    def _measured(self, work: Callable[[], Run]) -> Run:
        began = time.monotonic()
        with self.confinement.entered() as usage:
            try:
                run = work()
            except (InputError, OSError):
                if self.is_whole():
                    raise
                run = Run(unbuilt="The run removed the files that it needs.")
        return run._replace(
            seconds=time.monotonic() - began,
            timed_out=run.timed_out or usage.out_of_memory,
            peak=usage.peak,
            refused=frozenset(usage.refused),
            wrecked=not self.is_whole(),
        )

    def _set_up(self, limit: float) -> Run:
        began = time.monotonic()
        try:
            for command in self.plan.scaffold.setup:
                self._shell(limit).run(command)
        except CommandFailed as failure:
            is_late = time.monotonic() - began >= limit
            return Run(timed_out=True) if is_late else Run(unbuilt=str(failure))
        return Run()

    def _tests(self, part: Part, limit: float, until: Until) -> Run:
        shell = self._shell(limit)
        runner, job = self.session.task(shell, part.file)
        only = None if part.widened else part.tests | part.beside
        stop_at = frozenset() if until == "the end" else part.tests
        shortcuts = Shortcuts(stop_at, by_assertion=until == "an assertion")
        task = FileTask(runner, job._replace(only=only, warm=self.warm, shortcuts=shortcuts))
        tested = Batcher(shell.masks, 1, lambda _: None).run([task])[part.file]
        if isinstance(tested, Exception):
            raise tested
        tests = [test.record for test in tested.tests.tests if test.record.name in part.tests]
        failed = part.tests - {test.name for test in tests if test.status == "pass"}
        # Of two tests of one name, either may fail.
        failed |= {test.name for test in tests if test.status in ("fail", "error")}
        report = tested.report
        said = "\n".join([report.detail, *(test.detail for test in tests)])
        asserted = (t for t in tests if t.asserted and not _EXHAUSTED.search(t.detail))
        return Run(
            failed=failed,
            unbuilt=(report.detail or "It does not load.") if report.unbuilt else "",
            timed_out=report.timed_out or bool(failed and _EXHAUSTED.search(said)),
            crashed=failed - {test.name for test in asserted},
            out_of_sight=report.out_of_sight,
        )

    def _witnesses(self, part: Part, limit: float) -> Run:
        shell = self._shell(limit)
        records: list[WitnessRecord] = []
        for question in self.plan.scaffold.questions:
            is_asked = question.question_id == part.question_id
            records = []
            for witness in question.witnesses if is_asked or part.widened else ():
                seconds = min(limit, witness.timeout or limit)
                records.append(shell.witness(witness._replace(timeout=seconds)))
                if mutants.timed_out(records[-1]):
                    return Run(timed_out=True)
            if is_asked:
                break
        said = "\n".join(record.detail for record in records if record.status != "pass")
        return Run(
            witnesses=tuple(records),
            unbuilt=said if mutants.BUILD_ERROR.search(said) else "",
            timed_out=bool(_EXHAUSTED.search(said)),
            crashed=frozenset(record.run for record in records if _has_crashed(record)),
        )

    def _shell(self, limit: float) -> Shell:
        return self.session.shell(self.plan.cycle, self.plan.scaffold._replace(timeout=limit))


def _has_crashed(witness: WitnessRecord) -> bool:
    if witness.exit is None or (witness.status != "pass" and _EXHAUSTED.search(witness.detail)):
        return True
    is_expected = witness.exit == witness.settings.get("exit", 0)
    return not is_expected and assertions.is_a_crash(witness.detail, witness.exit)
