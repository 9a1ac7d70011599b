"""jest, through its JSON report."""

import json
from typing import Any

from xtask.core.model import TestStatus
from xtask.discovery.cases import Case, FileReport
from xtask.runners import npm
from xtask.runners.base import Job, RunFailed, read_report, reconciled

_STATES: dict[str, TestStatus] = {
    "passed": "pass",
    "failed": "fail",
    "pending": "skipped",
    "skipped": "skipped",
    "todo": "skipped",
    "disabled": "skipped",
}
_FILE_FAULT = "Test suite failed to run"


def program(job: Job) -> str:
    return npm.installed(job, ".bin/jest")


def run(job: Job) -> FileReport:
    report = job.scratch / "report.json"
    # Without `--ci`, jest writes a snapshot that is missing and passes the test.
    flags = ["--json", f"--outputFile={report}", "--testLocationInResults", "--ci"]
    # One file alone cannot meet a threshold that is set for the whole project.
    flags.append("--coverage=false")
    argv = [program(job), *job.settings.args, *flags, "--runTestsByPath", str(job.file)]
    # A hook's failure can only be told from a test's by a frame far down the stack.
    options = f"{job.env.get('NODE_OPTIONS', '')} --stack-trace-limit=100".strip()
    ran = job.execute(argv, npm.package_folder(job, "jest.config.*"), NODE_OPTIONS=options)
    try:
        results = json.loads(read_report(report, ran))["testResults"]
        cases = [_case(assertion) for result in results for assertion in result["assertionResults"]]
        messages = [result["message"] for result in results if _FILE_FAULT in result["message"]]
    except (ValueError, KeyError, TypeError) as error:
        raise RunFailed(f"jest's report is damaged ({error}).\n{ran.tail}") from None
    if any("must contain at least one test" in message for message in messages):
        return FileReport()
    if not messages:
        return reconciled(FileReport(cases), ran)
    detail = messages[0][messages[0].index(_FILE_FAULT) :]
    return FileReport(cases, "error", detail, file_failed=True, unbuilt=not cases)


def _case(result: dict[str, Any]) -> Case:
    detail = "\n".join(result.get("failureMessages") or [])
    status = _STATES.get(result["status"], "not-run")
    place = result.get("location")
    return Case(
        (*result["ancestorTitles"], result["title"]),
        "error" if status == "fail" and "_callCircusHook" in detail else status,
        (place["line"], place["column"]) if place else None,
        "\n".join(line for line in detail.split("\n") if "/node_modules/" not in line),
    )
