"""Joins what a runner reported to what the source declares.

Every reported case becomes a test, and so does every declared test without one. Nothing is merged,
so one case's pass can never cover another's failure.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from xtask.core import digest
from xtask.core.formats import TestRecord, TestStatus
from xtask.discovery import rules, selectors
from xtask.discovery.matching import Matcher
from xtask.discovery.selectors import Test
from xtask.parsing.cases import Case, FileReport
from xtask.parsing.declarations import Declaration, SourceFile
from xtask.parsing.markers import Marker


def join(source: SourceFile, report: FileReport) -> list[Test]:
    """The file's tests, each with its state."""
    matcher = Matcher(source)
    matched = [(case, matcher.candidates(case)) for case in report.cases]
    matched = [(case, found) for case, found in matched if found or not case.doubtful]
    declarations = [[source.declarations[index] for index in found] for _, found in matched]
    cases = rules.applied([case for case, _ in matched], declarations)
    matched = [(case, found) for case, (_, found) in zip(cases, matched, strict=True)]
    states = {found[0]: case for case, found in matched if len(found) == 1}
    parents = {case.path[:-1] for case, _ in matched}
    generated: dict[int | None, set[str]] = {}
    for case, found in matched:
        generated.setdefault(found[0] if len(found) == 1 else None, set()).update(case.path[-2:])
    builder = _TestBuilder(source, generated)

    tests: list[Test] = []
    names_of: dict[int, set[str]] = {}
    for case, found in matched:
        if case.suite and (case.status in ("pass", "skipped") or case.path in parents):
            continue
        if report.file_failed and case.status == "pass":
            case = case._replace(status="error", detail=report.detail)
        tests.append(builder.from_case(case, found))
        for index in found:
            if len(found) == 1 or not source.declarations[index].markers:
                names_of.setdefault(index, set()).update(tests[-1].aliases)

    for index, declaration in enumerate(source.declarations):
        if declaration.kind == "suite" or index in report.no_tests:
            continue
        if index in names_of:
            if report.cut_short and (declaration.repeats or declaration.dynamic):
                more = builder.from_declaration(declaration, "not-run", report.detail)
                tests.append(more._replace(aliases=more.aliases | names_of[index]))
        # A macro call may visibly make tests, which a run that broke could not name.
        elif declaration.kind == "test" or (declaration.repeats and report.rest == "error"):
            status, detail = _explain(source, declaration, states, report)
            tests.append(builder.from_declaration(declaration, status, detail))
    undeclared = report.cut_short and None in generated
    if undeclared or (not tests and report.rest == "error"):
        names = frozenset(name for test in tests if not test.record.line for name in test.aliases)
        record = TestRecord(source.path, source.path, report.rest, detail=report.detail)
        tests.append(Test(record, names, source.markers, (("", ""),)))
    if why := rules.stray_only(source, report):
        return [t._replace(record=replace(t.record, status="fail", detail=why)) for t in tests]
    return tests


def declared(source: SourceFile) -> list[Test]:
    """The tests as far as they are known without a run, with a stand-in for any others."""
    builder = _TestBuilder(source, {})
    tests = [
        builder.from_declaration(declaration)
        for declaration in source.declarations
        if declaration.kind != "suite"
    ]
    if not tests:
        record = TestRecord(source.path, source.path, "not-run", source.fingerprint)
        tests.append(Test(record, frozenset(), source.markers, (("", ""),)))
    return tests


def _explain(
    source: SourceFile, declaration: Declaration, states: dict[int, Case], report: FileReport
) -> tuple[TestStatus, str]:
    """The state of a declared test for which no result came."""
    for index in _ancestors(source, declaration):
        if (outer := states.get(index)) and outer.status != "pass":
            if outer.status == "skipped":
                return "skipped", ""
            return "error" if outer.status == "error" else "not-run", outer.detail
    switched_off = declaration.conditional and source.language.compiles_tests_out
    if switched_off and report.rest == "not-run" and not report.detail:
        return "skipped", ""
    return report.rest, report.detail or "The runner gave no result for this test."


def _ancestors(source: SourceFile, declaration: Declaration) -> Iterator[int]:
    while declaration.parent is not None:
        yield declaration.parent
        declaration = source.declarations[declaration.parent]


class _TestBuilder:
    """Makes a file's tests from its cases and declarations."""

    def __init__(self, source: SourceFile, generated: dict[int | None, set[str]]) -> None:
        self._source = source
        self._generated = {
            index: _generated_fingerprints(source, index, names)
            for index, names in generated.items()
            if index is None or source.declarations[index].kind == "macro"
        }
        self._counts = Counter(d.fingerprint for d in source.declarations if d.kind == "test")
        self._counts.update(bare for bare, _ in self._generated.values())

    def from_case(self, case: Case, found: list[int]) -> Test:
        source = self._source
        index = found[0] if len(found) == 1 else None
        declaration = None if index is None else source.declarations[index]
        path, paths = case.path, [case.path]
        markers = self._markers(case, found)
        if declaration is None or declaration.kind == "macro":
            fingerprint, origin = self._generated[index]
            declared = ""
        else:
            fingerprint, origin = declaration.fingerprint, ""
            paths.append(declaration.path)
            declared = source.name(declaration.path)
            exact = not declaration.dynamic and not case.declared_as
            if exact and (case.flat or len(path) == len(declaration.path)):
                # TAP and JUnit cannot carry every character, but the source does.
                path = declaration.path
        name = source.name(path)
        record = TestRecord(
            file=source.path,
            name=name,
            status=case.status,
            fingerprint=fingerprint,
            declared="" if declared == name else declared,
            source=origin,
            twin=self._counts[fingerprint] > 1,
            doc=source.doc,
            line=declaration.line if declaration else None,
            detail=case.detail,
            asserted=case.asserted,
            screenshot=case.screenshot,
        )
        return Test(record, selectors.aliases(source, *paths), markers)

    def from_declaration(
        self, declaration: Declaration, status: TestStatus = "not-run", detail: str = ""
    ) -> Test:
        source = self._source
        record = TestRecord(
            file=source.path,
            name=source.name(declaration.path),
            status=status,
            fingerprint=declaration.fingerprint,
            twin=self._counts[declaration.fingerprint] > 1,
            doc=source.doc,
            line=declaration.line,
            detail=detail,
        )
        names = selectors.aliases(source, declaration.path)
        markers = (*source.markers, *declaration.markers)
        return Test(record, names, markers, selectors.shapes(source, declaration))

    def _markers(self, case: Case, found: list[int]) -> tuple[Marker, ...]:
        """The markers that a case answers to.

        Where it may be one of several tests, its failure counts for each, a pass for none.
        One that the source does not declare belongs to whatever encloses it.
        """
        declarations = self._source.declarations
        if not found:
            owners = [
                declaration
                for declaration in declarations
                if declaration.markers
                and not declaration.dynamic
                and case.path[: len(declaration.path)] == declaration.path
            ]
            tied = {marker for owner in owners for marker in owner.markers}
        else:
            sets = [set(declarations[index].markers) for index in found]
            tied = set.intersection(*sets) if case.status == "pass" else set.union(*sets)
        return (*self._source.markers, *sorted(tied))


def _generated_fingerprints(
    source: SourceFile, index: int | None, names: set[str]
) -> tuple[str, str]:
    """The fingerprint of a macro call or the file, without its cases' names, and with them."""
    text = source.text if index is None else source.declarations[index].text
    if source.language.is_parsed:
        bare = re.sub(r"\w+", lambda word: "" if word[0] in names else word[0], text)
    else:
        bare = _without_names(text, names)
    return digest.fingerprint(bare), digest.fingerprint(text)


def _without_names(text: str, names: set[str]) -> str:
    """Leaves out each name where it stands once. Elsewhere it may as well be part of a body."""
    for name in sorted(names, key=lambda name: (-len(name), name)):
        if name and text.count(name) == 1:
            text = text.replace(name, "")
    return text
