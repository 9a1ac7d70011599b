"""vitest, through a reporter of our own: its JSON report leaves out the failures of hooks."""

from xtask.discovery.cases import FileReport
from xtask.runners import npm
from xtask.runners.base import Job


def program(job: Job) -> str:
    return npm.installed(job, ".bin/vitest")


def run(job: Job) -> FileReport:
    report = job.scratch / "events"
    argv = [
        program(job),
        "run",
        str(job.file),
        *job.settings.args,
        f"--reporter={npm.SCRIPTS / 'vitest-reporter.mjs'}",
        "--includeTaskLocation",
        # One file alone cannot meet a threshold that is set for the whole project.
        "--coverage.enabled=false",
    ]
    folder = npm.package_folder(job, "vitest.config.*", "vitest.workspace.*", "vite.config.*")
    variables = {"XTASK_FILE": str(job.file), "XTASK_REPORT": str(report)}
    return npm.read_events(report, job.execute(argv, folder, **variables))
