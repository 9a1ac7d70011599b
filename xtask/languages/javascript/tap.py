"""node-tap: `node FILE`, and the nested TAP that it prints."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xtask.core.formats import TestStatus
from xtask.languages.javascript import npm, tap_points
from xtask.parsing.cases import Case, FileReport
from xtask.runners import failures
from xtask.runners.base import Job, Runner, one_by_one, reconciled
from xtask.runners.failures import Failure

# `not ok 2 - name # TODO`
_POINT = re.compile(r"(not )?ok \d+(?: -)?(?: (.*))?")
_NAME_AND_DIRECTIVE = re.compile(r"((?:[^\\#]|\\.?)*+)(?:#\s*(.*))?")
_STARTS_WELL = re.compile(r" *(?:(?:not )?ok \d|# Subtest|1\.\.\d)")
# tap's own line at the end of another: `working...    ok 1 - a # time=1ms`
_GLUED = re.compile(r"(?<! )( *+)(# Subtest: .*|(?:not )?ok \d+ - .* # time=.*)")
_PLAN = re.compile(r"1\.\.\d+(?: #.*)?")

# Tells from the failed points of a test whether it is `asserted`.
_Judge = Callable[[Sequence[Failure]], bool]


class _Open(NamedTuple):
    """A subtest that has begun. A buffered one has given its verdict already, and ends in `}`."""

    depth: int
    cases: list[Case]
    failures: list[Failure]
    plans: list[str]
    verdict: Case | None = None

    def note(self, point: str, diagnostic: list[str]) -> None:
        self.failures.append(tap_points.failure(point, diagnostic, has_a_plan=bool(self.plans)))


def program(job: Job) -> str:
    npm.installed(job, "tap")
    return npm.node(job)


def _run(job: Job) -> FileReport:
    folder = npm.package_folder(job)
    ran = job.execute([program(job), *job.settings.args, str(job.file)], folder)
    result = parse(ran.output, lambda points: failures.asserted(job, points, folder))
    if ran.exit and all(case.doubtful for case in result.cases):
        return FileReport.broken(ran.tail, unbuilt=True)
    if result.cut_short or result.file_failed:
        result = result._replace(detail=f"{result.detail}\n{ran.tail}")
    return reconciled([result], ran)[0]


def parse(output: str, asserted: _Judge = lambda _: False) -> FileReport:
    """Reads nested TAP. A point is a test if it closes a subtest, and otherwise an assertion."""
    stack = [_Open(-1, [], [], [])]
    planned = stray_failure = False
    diagnostic: list[str] | None = None
    details: list[str] = []
    ending, after_point = "", False
    failed_point: str | None = None
    for line in output.split("\n"):
        if diagnostic is not None:
            if line == ending:
                details += diagnostic[:30]
                if failed_point is not None:
                    stack[-1].note(failed_point, diagnostic)
                diagnostic = None
            else:
                diagnostic.append(line)
            continue
        if not _STARTS_WELL.match(line) and (glued := _GLUED.search(line)):
            # A test printed something without a newline, and tap's own line follows it.
            line = " " * (len(glued[1]) // 4 * 4) + glued[2]
        text = line.lstrip(" ")
        depth, odd = divmod(len(line) - len(text), 4)
        if after_point and odd == 2 and text == "---":
            diagnostic, ending = [], line.replace("---", "...")
            continue
        after_point, failed_point = False, None
        if odd:
            continue
        if text.startswith("# Subtest") and depth < 100:
            stack.append(_Open(depth, [], [], []))
        elif text == "}" and stack[-1].depth == depth and (verdict := stack[-1].verdict):
            _close(stack, verdict, asserted)
        elif _PLAN.fullmatch(text):
            planned = planned or depth == 0
            stack[-1].plans.append(text)
        elif point := _POINT.fullmatch(text.removesuffix(" {")):
            after_point = True
            case = _case(point, "\n".join(details))
            if text.endswith(" {") and "# time=" in text:
                stack.append(_Open(depth, [], [], [], case))
            elif stack[-1].depth == depth and not stack[-1].verdict:
                _close(stack, case, asserted)
                details = details if depth else []
            elif case.status == "skipped":
                # A subtest that is skipped never opens, so it looks like an assertion.
                stack[-1].cases.append(case._replace(doubtful=True))
            elif case.status == "fail":
                failed_point = case.path[0]
                stray_failure |= len(stack) == 1
    cut_short = not planned or len(stack) > 1
    detail = "An assertion outside the tests failed." if stray_failure else ""
    detail = detail or ("The run ended early." if cut_short else "")
    return FileReport(stack[0].cases, detail=detail, file_failed=stray_failure, cut_short=cut_short)


def _case(point: re.Match[str], detail: str) -> Case:
    parts = _NAME_AND_DIRECTIVE.match(point[2] or "")
    assert parts
    directive = (parts[2] or "").lower()
    status: TestStatus = "fail" if point[1] else "pass"
    if directive.startswith("todo") or (directive.startswith("skip") and not point[1]):
        status = "skipped"
    name = re.sub(r"\\([\\#])", r"\1", parts[1].strip())
    return Case((name,), status, detail=detail if status == "fail" else "")


def _close(stack: list[_Open], verdict: Case, asserted: _Judge) -> None:
    closed = stack.pop()
    stack[-1].cases.append(verdict._replace(asserted=asserted(closed.failures)))
    stack[-1].cases.extend(case._replace(path=(*verdict.path, *case.path)) for case in closed.cases)


RUNNER = Runner(program, one_by_one(_run), module="tap")
