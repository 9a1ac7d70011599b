"""tape, watched from inside: in its TAP a test's name cannot be told from a comment."""

from xtask.languages.javascript import npm
from xtask.parsing.cases import FileReport
from xtask.runners import events
from xtask.runners.base import Job, Runner, one_by_one, reconciled


def program(job: Job) -> str:
    return npm.installed(job, "tape")


def _run(job: Job) -> FileReport:
    report = job.scratch.new() / "events"
    watcher = f"--require={npm.SCRIPTS / 'tape-watcher.cjs'}"
    argv = [npm.node(job), watcher, *job.settings.args, str(job.file)]
    variables = {"XTASK_TAPE": program(job), "XTASK_REPORT": str(report)}
    ran = job.execute(argv, npm.package_folder(job), variables)
    return reconciled([events.file_report(job, events.read(report, ran), ran)], ran)[0]


RUNNER = Runner(program, one_by_one(_run), module="tape", alias="tap")
