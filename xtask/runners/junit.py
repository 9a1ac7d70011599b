"""Reads JUnit XML."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from xtask.core.model import TestStatus
from xtask.runners.base import RunFailed, RunnerExit, read_report

_OUTCOMES: dict[str, TestStatus] = {
    "error": "error",
    "failure": "fail",
    # nextest records a test that passed on a retry with these.
    "flakyFailure": "fail",
    "flakyError": "fail",
    "skipped": "skipped",
}
_BY_ATTRIBUTE: dict[str, TestStatus] = {
    "failed": "fail",
    "fail": "fail",
    "error": "error",
    "notrun": "skipped",
    "disabled": "skipped",
    "skipped": "skipped",
}


class Reported(NamedTuple):
    name: str
    classname: str
    suites: tuple[str, ...]
    file: str
    status: TestStatus
    detail: str


def read(report: Path, ran: RunnerExit) -> list[Reported]:
    try:
        # Runners copy their tests' output into the report, with characters that XML forbids.
        data = read_report(report, ran).translate(None, bytes({*range(32)} - {9, 10, 13}))
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise RunFailed(f"The JUnit report is not valid XML ({error}).\n{ran.tail}") from None
    found = []
    pending: list[tuple[ElementTree.Element, tuple[str, ...], str]] = [(root, (), "")]
    while pending:
        element, suites, file = pending.pop()
        file = element.get("file") or file
        name = element.get("name", "")
        if element.tag != "testcase":
            suites = (*suites[-63:], name) if element.tag == "testsuite" else suites
            pending += [(child, suites, file) for child in reversed(element)]
            continue
        status, detail = _BY_ATTRIBUTE.get(element.get("status", ""), "pass"), ""
        for tag, outcome in _OUTCOMES.items():
            if (child := element.find(tag)) is not None:
                status, detail = outcome, child.text or child.get("message", "")
                break
        found.append(Reported(name, element.get("classname", ""), suites, file, status, detail))
    return found
