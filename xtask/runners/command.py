"""Any other runner: the scaffold's own command, and the JUnit report that it writes."""

import re
import shlex
from functools import partial
from pathlib import Path

from xtask.parsing.cases import FileReport
from xtask.runners import junit, placing
from xtask.runners.base import Job, RunFailed, Runner, RunnerExit, one_by_one
from xtask.system import process

_NOT_FOUND = 127
# mocha reports a hook's failure as a case of its own, and leaves the tests as they were.
_HOOK = re.compile(r'"(?:before|after) \w+" hook')
# bats books a failed teardown of a file, or of all files, on the test that came last.
_FILE_TEARDOWN = re.compile(r"\bteardown_file'")
_SUITE_TEARDOWN = re.compile(r"\bteardown_suite'")


def runner(place: placing.Placer) -> Runner:
    return Runner(lambda job: job.which("bash", "Install bash."), one_by_one(partial(_run, place)))


def _run(place: placing.Placer, job: Job) -> FileReport:
    """With `{files}` the command runs once for each file, and without, once for them all."""
    if "{files}" in job.settings.command:
        reported, ran = _execute(job)
    else:
        reported, ran = job.memo.get(("command", job.settings), lambda: _execute(job))
    cases, unplaced, why_none = place(job, reported)
    hooks = [case for case in cases if _HOOK.search(case.path[-1])]
    teardowns = [
        *(case.detail for case in cases if _FILE_TEARDOWN.search(case.detail)),
        *(result.detail for result in reported if _SUITE_TEARDOWN.search(result.detail)),
    ]
    if ran.exit and not any(result.failed for result in reported):
        detail = f"The command exited {ran.exit}, though no test failed.\n{ran.tail}"
    elif hooks:
        cases, detail = [case for case in cases if case not in hooks], hooks[0].detail
    elif teardowns:
        detail = teardowns[0]
    elif unplaced:
        what = f"`{unplaced[0].name}`" if unplaced[0].name else "a suite"
        detail = (
            f"The report has a failure of {what}, which may be this file's.\n{unplaced[0].detail}"
        )
    else:
        return FileReport(cases, detail=why_none)
    return FileReport(cases, "error", detail, file_failed=True)


def _execute(job: Job) -> tuple[list[junit.Reported], RunnerExit]:
    report = job.scratch.new() / "report.xml"
    began = report.parent.stat().st_mtime
    values = {"files": job.source.path, "junit": str(report)}
    command = re.sub(
        r"""(["']?)\{(files|junit)\}\1""",
        lambda slot: shlex.quote(values[slot[2]]),
        job.settings.command.strip(),
    )
    argv = process.shell(" ".join([command, *map(shlex.quote, job.settings.args)]))
    ran = job.execute(argv, job.root)
    if ran.exit == _NOT_FOUND and not (report.is_file() and report.stat().st_size):
        raise job.not_installed(f"A program of the runner is missing ({ran.tail})", "Install it.")
    if _predates(report, began):
        message = "The report was written before this run began. Have the command delete it first."
        raise RunFailed(f"{message}\n{ran.tail}")
    return junit.read(report, ran), ran


def _predates(report: Path, moment: float) -> bool:
    """True of a report that was moved or linked into place, and is from before the moment."""
    written = report.stat().st_mtime if report.is_file() else moment
    # Some file systems round a time down, by up to two seconds.
    return written + (2 if written.is_integer() else 0) < moment
