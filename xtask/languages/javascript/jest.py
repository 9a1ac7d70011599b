"""jest, through its JSON report."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from xtask.core.formats import TestStatus
from xtask.languages.javascript import npm
from xtask.languages.javascript.npm import Start
from xtask.parsing.cases import Case, FileReport
from xtask.parsing.groups import grouped
from xtask.runners import base, failures
from xtask.runners.base import CannotBatch, Job, RunFailed, Runner, RunnerExit
from xtask.runners.batch import Batch
from xtask.runners.failures import Failure

_STATES: dict[str, TestStatus] = {
    "passed": "pass",
    "failed": "fail",
    **dict.fromkeys(("pending", "skipped", "todo", "disabled"), "skipped"),
}
_FILE_FAULT = "Test suite failed to run"
# Alone, such a file makes jest fail or hang. In a worker, jest only prints one of these.
_OUTLIVED_ITS_TESTS = re.compile(
    r"Cannot log after tests are done|has been torn down|was torn down|failed to exit gracefully"
    r"|^Node\.js v\d",
    re.M,
)
_FLAGS = (
    "--json",
    "--testLocationInResults",
    # Without this, jest writes a snapshot that is missing and passes the test.
    "--ci",
    # Some files alone cannot meet a threshold that is set for the whole project.
    "--coverage=false",
    # When it bails, jest writes no report.
    "--bail=0",
    "--passWithNoTests",
)


def program(job: Job) -> str:
    return npm.installed(job, ".bin/jest")


def project(job: Job) -> tuple[Start, ...]:
    return npm.starts(job, "jest", partial(_settings_in, job.root))


def run(jobs: Sequence[Job]) -> list[FileReport]:
    left_out = "jest did not run this file. Check its `testMatch` and `roots`."
    return npm.run_in_turn(project(jobs[0]), jobs, _run, left_out)


def _settings_in(root: Path, folder: Path) -> str | None:
    if files := npm.config_files(folder, "jest.config"):
        return files[0].read_text(errors="replace")
    package = npm.manifest(folder)
    if "jest" in package:
        return json.dumps(package["jest"])
    # A package that starts jest by itself does not get the `jest` key of one above it.
    has_a_file = any(
        npm.config_files(outer, "jest.config") for outer in base.folders_above(root, folder)
    )
    return "" if npm.runs_by_itself(folder, "jest") and not has_a_file else None


def _run(start: Start, jobs: Sequence[Job]) -> list[FileReport | None]:
    batch, first = Batch(jobs), jobs[0]
    report = batch.folder / "report.json"
    argv = [program(first), *start.flags, *first.settings.args, *_FLAGS, f"--outputFile={report}"]
    argv += npm.name_filter("--testNamePattern", first.only or ())
    if batch.is_shared:
        argv.append(f"--reporters={npm.SCRIPTS / 'jest-reporter.cjs'}")
    argv += ["--runTestsByPath", *(str(job.file) for job in jobs)]
    # A hook's failure can only be told from a test's by a frame far down the stack.
    options = f"{first.env.get('NODE_OPTIONS', '')} --stack-trace-limit=100".strip()
    ran = batch.execute(argv, start.folder, {"NODE_OPTIONS": options})
    if batch.is_shared and _OUTLIVED_ITS_TESTS.search(ran.output):
        raise CannotBatch("a file's code goes on running after its tests")
    by_file = _read(jobs, report, ran)
    for job, kept_apart in zip(jobs, batch.reports, strict=True):
        path = os.path.realpath(job.file)
        if not (batch.is_shared and path in by_file):
            continue
        if not kept_apart.exists():
            raise CannotBatch("jest has a `runner` that xtask cannot follow")
        if b"outlived" in kept_apart.read_bytes():
            by_file[path] = FileReport.broken("Its code goes on running after its tests.")
    return [by_file.get(os.path.realpath(job.file)) for job in jobs]


def _read(jobs: Sequence[Job], report: Path, ran: RunnerExit) -> dict[str, FileReport]:
    """The reports by real path. A file has several results if several projects take it."""
    by_path = {os.path.realpath(job.file): job for job in jobs}
    try:
        listed = json.loads(base.read_report(report, ran))["testResults"]
        results = grouped((os.path.realpath(result["name"]), result) for result in listed)
        reports = [_file_report(by_path.get(path, jobs[0]), results[path]) for path in results]
    except (ValueError, KeyError, TypeError) as error:
        raise RunFailed(f"jest's report is damaged ({error}).\n{ran.tail}") from None
    # jest fails a file that has no test. To us it only has nothing to select.
    if all(report.cases or report.file_failed for report in reports):
        reports = base.reconciled(reports, ran)
    return dict(zip(results, reports, strict=True))


def _file_report(job: Job, results: list[dict[str, Any]]) -> FileReport:
    cases = [
        _case(job, assertion) for result in results for assertion in result["assertionResults"]
    ]
    faults = [result["message"] for result in results if _FILE_FAULT in result["message"]]
    if not faults or any("must contain at least one test" in fault for fault in faults):
        return FileReport(cases)
    detail = faults[0][faults[0].index(_FILE_FAULT) :]
    return FileReport(cases, "error", detail, file_failed=True, unbuilt=not cases)


def _case(job: Job, result: dict[str, Any]) -> Case:
    detail = "\n".join(result.get("failureMessages") or [])
    status = _STATES.get(result["status"], "not-run")
    place = result.get("location")
    return Case(
        (*result["ancestorTitles"], result["title"]),
        "error" if status == "fail" and "_callCircusHook" in detail else status,
        (place["line"], place["column"]) if place else None,
        "\n".join(line for line in detail.split("\n") if "/node_modules/" not in line),
        flaky=(result.get("invocations") or 1) > 1,
        expected_failure=bool(result.get("failing")),
        asserted=failures.asserted(job, _failures(result)),
    )


def _failures(result: dict[str, Any]) -> Iterator[Failure]:
    """jest gives each as text, and beside it the error's own properties."""
    texts = [*(result.get("failureMessages") or ()), *(result.get("retryReasons") or ())]
    details = chain(result.get("failureDetails") or (), repeat(None))
    for text, properties in zip(map(str, texts), details, strict=False):
        of_a_matcher = isinstance(properties, dict) and "matcherResult" in properties
        yield failures.of_error(text.partition(":")[0], text, text, of_a_matcher=of_a_matcher)


RUNNER = Runner(
    program, run, project, shares_a_process=True, has_workers=True, module="@jest/globals"
)
