"""node:test, through a reporter of our own: TAP and JUnit lose names, nesting and places."""

import re
from collections.abc import Sequence
from pathlib import Path

from xtask.languages.javascript import npm
from xtask.parsing.cases import FileReport
from xtask.runners import events
from xtask.runners.base import CannotBatch, Job, Runner, reconciled
from xtask.runners.batch import Batch

_SHARING_FLAG = re.compile(r"--[\w-]*test-(?:isolation[ =]none|global-setup|shard|rerun-failures)")


def run(jobs: Sequence[Job]) -> list[FileReport]:
    batch, first = Batch(jobs), jobs[0]
    args = first.settings.args
    if batch.is_shared and (flag := _SHARING_FLAG.search(" ".join(args))):
        raise CannotBatch(f"node has `{flag[0]}`")
    # Some of a file's tests are run once for each mutant. Without `--test`, that takes one process.
    is_direct = bool(first.only) and not args
    argv = [
        npm.node(first),
        f"--require={npm.SCRIPTS / 'node-preload.cjs'}",
        *args,
        *(() if is_direct else ("--test",)),
        *npm.name_filter("--test-name-pattern", _own_names(first)),
        f"--test-reporter={(npm.SCRIPTS / 'node-reporter.mjs').as_uri()}",
        *(str(job.file if is_direct else _argument_for(job)) for job in jobs),
    ]
    variables = {"XTASK_DIRECT": "1"} if is_direct else None
    ran = batch.execute(argv, npm.package_folder(first), variables)
    # With this flag a file's process never runs out of work, which is how we know that it finished.
    forced = [{"finished": True}] if "--test-force-exit" in args else []
    reports = [
        events.file_report(job, events.read(path, ran) + forced, ran)
        for job, path in zip(jobs, batch.reports, strict=True)
    ]
    return reconciled(reports, ran)


def _own_names(job: Job) -> set[str]:
    """The titles of the only tests to run, and of tests round them. A suite's would run it all."""
    suites = {declared.path for declared in job.source.declarations if declared.kind == "suite"}
    paths = [tuple(name.split(" > ")) for name in job.only or ()]
    return {
        # A title may hold ` > ` itself.
        " > ".join(path[start:end])
        for path in paths
        for end in range(1, len(path) + 1)
        if path[:end] not in suites
        for start in range(end)
    }


def _argument_for(job: Job) -> Path:
    """The file, or a link to it: from Node 22 an argument is a glob, and before that it is not."""
    if not re.search(r"[][*?{}()!\\]", str(job.file)):
        return job.file
    link = job.scratch.new() / f"entry{job.file.suffix}"
    link.symlink_to(job.file)
    return link


RUNNER = Runner(
    npm.node, run, npm.package_folder, shares_a_process=True, has_workers=True, module="node:test"
)
