"""tape, watched from inside: in its TAP a test's name cannot be told from a comment."""

from xtask.discovery.cases import FileReport
from xtask.runners import npm
from xtask.runners.base import Job


def program(job: Job) -> str:
    return npm.installed(job, "tape")


def run(job: Job) -> FileReport:
    report = job.scratch / "events"
    watcher = f"--require={npm.SCRIPTS / 'tape-watcher.cjs'}"
    argv = [npm.node(job), watcher, *job.settings.args, str(job.file)]
    variables = {"XTASK_TAPE": program(job), "XTASK_REPORT": str(report)}
    return npm.read_events(report, job.execute(argv, npm.package_folder(job), **variables))
