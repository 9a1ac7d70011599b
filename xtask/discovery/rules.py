"""What counts as a pass. These rules hold for every runner, whatever it says itself."""

from collections.abc import Sequence

from xtask.parsing.cases import Case, FileReport
from xtask.parsing.declarations import Declaration, SourceFile

_FLAKY = "It failed, and passed only when it was tried again."


def applied(cases: Sequence[Case], declared: Sequence[Sequence[Declaration]]) -> list[Case]:
    """The cases with their true states. `declared` has the declarations that each may be."""
    judged = [_of_one(case, candidates) for case, candidates in zip(cases, declared, strict=True)]
    # The innermost first, so that a skip or a failed assertion carries upwards.
    inside: dict[tuple[str, ...], set[str]] = {}
    asserted_inside: set[tuple[str, ...]] = set()
    for index in sorted(range(len(judged)), key=lambda index: -len(judged[index].path)):
        case = judged[index]
        if case.status == "pass" and inside.get(case.path) == {"skipped"}:
            judged[index] = case = case._replace(status="skipped")
        inside.setdefault(case.path[:-1], set()).add(case.status)
        asserted = case.status in ("fail", "error") and (
            case.asserted or case.path in asserted_inside
        )
        judged[index] = case._replace(asserted=asserted)
        if asserted:
            asserted_inside.add(case.path[:-1])
    return judged


def stray_only(source: SourceFile, report: FileReport) -> str:
    """Why every test of the file fails, if a `.only` may have kept some from running."""
    marked = (d for d in source.declarations if d.focused and not d.conditional)
    if first := next(marked, None):
        return f"The `only` on line {first.line} keeps other tests from running. Remove it."
    if report.focused:
        return "An `only` in this file keeps other tests from running. Remove it."
    return ""


def _of_one(case: Case, declared: Sequence[Declaration]) -> Case:
    if case.status != "pass":
        return case
    if case.expected_failure or (declared and all(d.expected_failure for d in declared)):
        return case._replace(status="skipped")
    if case.flaky:
        return case._replace(status="fail", detail=f"{_FLAKY}\n{case.detail}".rstrip())
    return case
