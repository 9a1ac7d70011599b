"""vitest, through a reporter of our own: its JSON report leaves out the failures of hooks."""

from collections.abc import Sequence
from pathlib import Path

from xtask.discovery.cases import FileReport
from xtask.runners import events, npm
from xtask.runners.base import Job, reconciled
from xtask.runners.batch import Batch
from xtask.runners.npm import Start

SHARES_A_PROCESS = True
HAS_WORKERS = True


def program(job: Job) -> str:
    return npm.installed(job, ".bin/vitest")


def project(job: Job) -> tuple[Start, ...]:
    return npm.starts(job, "vitest", _settings_in)


def run(jobs: Sequence[Job]) -> list[FileReport]:
    left_out = "vitest did not run this file. Check its `include`."
    return npm.run_in_turn(project(jobs[0]), jobs, _run, left_out)


def _settings_in(folder: Path) -> str | None:
    if npm.config_files(folder, "vitest.workspace", "vitest.projects"):
        return "projects:"
    files = npm.config_files(folder, "vitest.config", "vite.config")
    return files[0].read_text(errors="replace") if files else None


def _run(start: Start, jobs: Sequence[Job]) -> list[FileReport | None]:
    batch, first = Batch(jobs), jobs[0]
    argv = [
        program(first),
        "run",
        *(str(job.file) for job in jobs),
        *start.flags,
        *first.settings.args,
        *npm.name_filter("--testNamePattern", first.only or ()),
        f"--reporter={npm.SCRIPTS / 'vitest-reporter.mjs'}",
        # Some files alone cannot meet a threshold that is set for the whole project.
        "--coverage.enabled=false",
    ]
    ran = batch.execute(argv, start.folder)
    written = [events.read(path, ran) for path in batch.reports]
    reports = iter(reconciled([events.file_report(own, ran) for own in written if own], ran))
    return [next(reports) if own else None for own in written]
