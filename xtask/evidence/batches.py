"""Runs test files in as few starts of their runners as give each file the result it has alone.

A shared start is believed only where it shows a file clean. Any other file is run again alone.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xtask.core.errors import InputError
from xtask.core.model import Problem
from xtask.discovery.join import join
from xtask.discovery.selectors import TestIndex
from xtask.evidence import normalise
from xtask.evidence.masks import Masks
from xtask.parsing.cases import FileReport
from xtask.runners.base import CannotBatch, Job, RunFailed, Runner
from xtask.system import interrupts, room

# Well within the system's limit on a command's arguments.
_FILES_AT_ONCE = 500


class FileTask(NamedTuple):
    """A file to test, with the runner that takes it."""

    runner: Runner
    job: Job


class TestedFile(NamedTuple):
    """A runner's report of a file, and its tests once that is joined to the source."""

    report: FileReport
    tests: TestIndex
    warnings: Sequence[Problem] = ()

    @property
    def is_clean(self) -> bool:
        """True if the file ran to its end, and nothing in it failed or is missing."""
        states = {test.record.status for test in self.tests.tests}
        return states <= {"pass", "skipped"} and not self.report.detail


class Batcher(NamedTuple):
    """Runs tasks that share a setup and an environment, `workers` starts at a time."""

    masks: Masks
    workers: int
    progress: Callable[[str], None]

    def run(self, tasks: Sequence[FileTask]) -> dict[str, TestedFile | InputError]:
        """By key, each file's result, or the error that its runner is not installed."""
        batches = self._plan(tasks)
        shared = [batch for batch in batches if len(batch) > 1]
        results: dict[str, TestedFile | InputError] = {}
        doubted: list[tuple[FileTask, TestedFile | None]] = [
            (batch[0], None) for batch in batches if len(batch) == 1
        ]
        together = interrupts.map_in_threads(self._together, shared, self.workers)
        for batch, tested in zip(shared, together, strict=True):
            for task, file in zip(batch, tested, strict=True):
                if (
                    isinstance(file, InputError)
                    or file.is_clean
                    or not task.runner.shares_a_process
                ):
                    results[task.job.source.key] = file
                else:
                    doubted.append((task, file))
        alone = interrupts.map_in_threads(lambda pair: self._alone(*pair), doubted, self.workers)
        return results | {
            task.job.source.key: file for (task, _), file in zip(doubted, alone, strict=True)
        }

    def _plan(self, tasks: Sequence[FileTask]) -> list[list[FileTask]]:
        groups: dict[object, list[FileTask]] = {}
        for task in sorted(tasks, key=lambda task: task.job.source.path):
            runner, job = task
            key = (runner, job.settings, runner.program(job), runner.project(job))
            groups.setdefault(key, []).append(task)
        batches = []
        for group in groups.values():
            runner = group[0].runner
            parts = self.workers if runner.shares_a_process and not runner.has_workers else 1
            size = min(math.ceil(len(group) / parts), _FILES_AT_ONCE)
            batches += [group[start : start + size] for start in range(0, len(group), size)]
        return batches

    def _together(self, batch: Sequence[FileTask]) -> Sequence[TestedFile | InputError]:
        runner, jobs = batch[0].runner, [task.job for task in batch]
        self.progress(f"testing {jobs[0].source.path} and {len(jobs) - 1} more")
        warnings = []
        try:
            reports = runner.run(jobs)
        except InputError as error:
            return [InputError(error.problems[0].message, job.source.path) for job in jobs]
        except RunFailed as failure:
            reports = [FileReport.broken(str(failure))] * len(jobs)
            if isinstance(failure, CannotBatch):
                message = f"Test files are run one at a time, which is slower, because {failure}."
                warnings.append(Problem(message))
        pairs = zip(jobs, reports, strict=True)
        return [self._joined(job, report)._replace(warnings=warnings) for job, report in pairs]

    def _alone(self, task: FileTask, in_batch: TestedFile | None) -> TestedFile | InputError:
        runner, job = task
        self.progress(f"testing {job.source.path}")
        try:
            [report] = runner.run([job])
        except RunFailed as failure:
            report = failure.report()
        except InputError as error:
            return error
        tested = self._joined(job, report)
        if in_batch is None:
            return tested
        failed = [test.record.name for test in in_batch.tests.tests if test.record.status == "fail"]
        if not (failed and tested.is_clean):
            return tested._replace(warnings=in_batch.warnings)
        message = (
            f"`{failed[0]}` failed beside other files, and passed alone, which is what counts. "
            "It is flaky, or shares a file or a port with another test."
        )
        return tested._replace(warnings=[Problem(message, job.source.path)])

    def _joined(self, job: Job, report: FileReport) -> TestedFile:
        """Joins the report to its source. Names made at run time, and details, are masked first."""

        def name(text: str) -> str:
            return self.masks.apply(text.encode(errors="backslashreplace").decode())

        def said(text: str) -> str:
            return text and normalise.normalise(text.encode(errors="replace"), self.masks).rstrip()

        written = {part for declaration in job.source.declarations for part in declaration.path}
        cases = [
            case._replace(
                path=tuple(part if part in written else name(part) for part in case.path),
                detail=said(case.detail),
            )
            for case in report.cases
        ]
        report = report._replace(cases=cases, detail=said(report.detail))
        tested = TestedFile(report, TestIndex(join(job.source, report)))
        if not tested.is_clean:
            details = [report.detail, *(case.detail for case in cases)]
            room.require(job.scratch.folder, "\n".join(details))
        return tested
