"""node:test, through a reporter of our own: TAP and JUnit lose names, nesting and places."""

import re

from xtask.discovery.cases import FileReport
from xtask.runners import npm
from xtask.runners.base import Job


def program(job: Job) -> str:
    return npm.node(job)


def run(job: Job) -> FileReport:
    report, sentinel = job.scratch / "events", job.scratch / "finished"
    entry = job.file
    if re.search(r"[][*?{}()!\\]", str(entry)):
        # From Node 22 a file argument is a glob, and before that an escape would be taken as is.
        entry = job.scratch / f"entry{job.file.suffix}"
        entry.symlink_to(job.file)
    argv = [
        program(job),
        f"--require={npm.SCRIPTS / 'node-sentinel.cjs'}",
        *job.settings.args,
        "--test",
        f"--test-reporter={(npm.SCRIPTS / 'node-reporter.mjs').as_uri()}",
        f"--test-reporter-destination={report}",
        str(entry),
    ]
    variables = {"XTASK_FILE": str(job.file), "XTASK_SENTINEL": str(sentinel)}
    ran = job.execute(argv, npm.package_folder(job), **variables)
    finished = sentinel.exists() or "--test-force-exit" in job.settings.args
    return npm.read_events(report, ran, finished=finished)
