"""Reads what our modules inside a runner wrote of one file: one JSON object a line.

An event is a case (`path`, `status`, and perhaps `suite`, `detail`, `line`, `column`, `flaky`,
`expected_failure`), or one of `file_failed` and `unbuilt` with its message, `focused` if the file
has a `.only`, `out_of_sight` and `finished`. A case that failed may have the `errors` that
JavaScript threw, or its failed `assertions`, each as the files of its stack, and the path of a
`screenshot`. It is `declared_as` another path if the runner adds to that.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from xtask.core import limits
from xtask.parsing.cases import Case, FileReport
from xtask.runners import failures
from xtask.runners.base import Job, RunFailed, RunnerExit, read_report, reconciled
from xtask.runners.failures import Failure


def read(report: Path, ran: RunnerExit) -> list[dict[str, Any]]:
    try:
        return [json.loads(line) for line in read_report(report, ran).splitlines()]
    except ValueError as error:
        raise RunFailed(f"The runner's report is damaged ({error}).\n{ran.tail}") from None


def file_reports(
    jobs: Sequence[Job], written: Sequence[list[dict[str, Any]]], ran: RunnerExit
) -> list[FileReport | None]:
    """Those of one process. None for a file without events, which the runner did not take."""
    taken = [(job, events) for job, events in zip(jobs, written, strict=True) if events]
    reports = iter(reconciled([file_report(job, events, ran) for job, events in taken], ran))
    return [next(reports) if events else None for events in written]


def file_report(job: Job, events: list[dict[str, Any]], ran: RunnerExit) -> FileReport:
    seen = {key for event in events for key in event}
    cases = [case(job, event) for event in events if "path" in event]
    faults = [str(e[key]) for e in events for key in ("file_failed", "unbuilt") if key in e]
    ending = "" if "finished" in seen else f"The run ended early.\n{ran.tail}"
    return FileReport(
        cases=_with_broken_hooks(cases),
        rest="error" if faults else "not-run",
        detail="\n".join(faults) or ending,
        file_failed=bool(faults),
        cut_short=bool(ending and cases),
        unbuilt="unbuilt" in seen,
        focused="focused" in seen,
        out_of_sight="out_of_sight" in seen,
    )


def case(job: Job, event: dict[str, Any]) -> Case:
    thrown = [failures.of_error(**error) for error in event.get("errors", ())]
    recognised = [Failure(True, files) for files in event.get("assertions", ())]
    return Case(
        path=tuple(map(str, event["path"])),
        status=event["status"],
        position=(int(event["line"]), int(event["column"])) if event.get("line") else None,
        detail=event.get("detail") or "",
        declared_as=tuple(map(str, event.get("declared_as", ()))) or None,
        suite=bool(event.get("suite")),
        flaky=bool(event.get("flaky")),
        expected_failure=bool(event.get("expected_failure")),
        asserted=failures.asserted(job, thrown + recognised),
        screenshot=_image(Path(event["screenshot"])) if event.get("screenshot") else b"",
    )


def _image(file: Path) -> bytes:
    is_usable = file.is_file() and file.stat().st_size <= limits.IMAGE_BYTES
    return file.read_bytes() if is_usable else b""


def _with_broken_hooks(cases: list[Case]) -> list[Case]:
    """Makes an `error` of what passed or was skipped inside a suite whose hook failed."""
    broken = {case.path: case for case in cases if case.status == "error"}

    def judged(case: Case) -> Case:
        outer = (case.path[:depth] for depth in range(1, len(case.path)))
        cause = next((path for path in outer if path in broken), None)
        if cause is None or case.status == "fail":
            return case
        suite = broken[cause]
        # A test that was skipped or never began has asserted nothing itself.
        asserted = case.asserted or (suite.asserted and case.status == "pass")
        return case._replace(status="error", detail=suite.detail, asserted=asserted)

    return [judged(case) for case in cases]
