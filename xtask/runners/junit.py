"""Reads JUnit XML."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from xtask.core.formats import TestStatus
from xtask.runners import assertions, failures
from xtask.runners.base import RunFailed, RunnerExit, read_report
from xtask.runners.failures import Failure

_OUTCOMES: dict[str, TestStatus] = {
    "error": "error",
    "failure": "fail",
    # nextest and Surefire record with these the failed attempts of a test that was retried.
    **dict.fromkeys(("flakyFailure", "flakyError", "rerunFailure", "rerunError"), "fail"),
    "skipped": "skipped",
}
_BY_ATTRIBUTE: dict[str, TestStatus] = {
    "failed": "fail",
    "fail": "fail",
    "error": "error",
    **dict.fromkeys(("notrun", "disabled", "skipped"), "skipped"),
}


class Reported(NamedTuple):
    """One result of a report. With no `name`, it is the failure of a suite, not of a test.

    `output` is all that a failed test printed, after its `failures`.
    """

    name: str
    classname: str
    suites: tuple[str, ...]
    file: str
    status: TestStatus
    detail: str
    failures: tuple[Failure, ...] = ()
    output: str = ""

    @property
    def failed(self) -> bool:
        return self.status in ("fail", "error")


def read(report: Path, ran: RunnerExit) -> list[Reported]:
    try:
        # Runners copy their tests' output into the report, with characters that XML forbids.
        data = read_report(report, ran).translate(None, bytes({*range(32)} - {9, 10, 13}))
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise RunFailed(f"The JUnit report is not valid XML ({error}).\n{ran.tail}") from None
    found = []
    counted_failures = False
    pending: list[tuple[Element, tuple[str, ...], str]] = [(root, (), "")]
    while pending:
        element, suites, file = pending.pop()
        file = element.get("file") or file
        name = element.get("name", "")
        if element.tag == "testcase":
            result = Reported(name, element.get("classname", ""), suites, file, *_outcome(element))
            found.append(_with_failures(result, element) if result.failed else result)
        elif element.tag in ("error", "failure"):
            found.append(
                Reported("", "".join(suites[-1:]), suites, file, "error", _message(element))
            )
        else:
            counts = (element.get(key, "") for key in ("errors", "failures"))
            counted_failures |= any(count.strip("0") for count in counts)
            suites = (*suites[-63:], name) if element.tag == "testsuite" else suites
            pending += [(child, suites, file) for child in reversed(element)]
    if counted_failures and all(result.status == "pass" for result in found):
        found.append(Reported("", "", (), "", "error", "It counts a failure, but names none."))
    return found


def _outcome(testcase: Element) -> tuple[TestStatus, str]:
    for tag, status in _OUTCOMES.items():
        if (child := testcase.find(tag)) is not None:
            return status, _message(child)
    return _BY_ATTRIBUTE.get(testcase.get("status", ""), "pass"), ""


def _with_failures(result: Reported, testcase: Element) -> Reported:
    faults = [child for child in testcase if _OUTCOMES.get(child.tag) in ("fail", "error")]
    output = "\n".join(testcase.itertext())
    return result._replace(failures=tuple(map(_failure, faults)), output=output)


def _failure(element: Element) -> Failure:
    """By its type and its words. Many tools call every failure a `failure`, and some an `error`."""
    text = "\n".join([element.get("message", ""), *element.itertext()])
    is_of_the_type = assertions.is_an_assertion(element.get("type", ""), "")
    recognised = is_of_the_type or assertions.shows_an_assertion(text)
    return Failure(recognised and not assertions.wraps_a_crash(text), failures.frames(text))


def _message(element: Element) -> str:
    return element.text or element.get("message", "")
