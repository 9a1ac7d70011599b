"""Joins what a runner reported to what the source declares.

Every reported case becomes a test, and so does every declared test without one. Nothing is merged,
so one case's pass can never cover another's failure.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xtask import digest
from xtask.discovery import selectors
from xtask.discovery.markers import Marker
from xtask.discovery.selectors import Test
from xtask.discovery.source import Declaration, SourceFile
from xtask.model import TestRecord, TestStatus


class Case(NamedTuple):
    """One result from a runner.

    `declared_as` is the declaration's path where the runner adds to it. A `suite` is no test, but
    its state explains those inside it. A `doubtful` case may be an assertion, so it counts only if
    the source declares it. A `flat` case comes without its suites.
    """

    path: tuple[str, ...]
    status: TestStatus
    position: tuple[int, int] | None = None
    detail: str = ""
    declared_as: tuple[str, ...] | None = None
    suite: bool = False
    doubtful: bool = False
    flat: bool = False


class FileRun(NamedTuple):
    """`rest` is the state of declared tests that have no case.

    A run is `spoilt` by a failure that belongs to no one test, `cut_short` if it ended before its
    time, and `unbuilt` if the file did not build or load.
    """

    cases: Sequence[Case] = ()
    rest: TestStatus = "not-run"
    detail: str = ""
    spoilt: bool = False
    cut_short: bool = False
    unbuilt: bool = False

    @classmethod
    def broken(cls, detail: str, *, unbuilt: bool = False) -> "FileRun":
        return cls(rest="error", detail=detail, unbuilt=unbuilt)


def join(source: SourceFile, run: FileRun) -> list[Test]:
    matcher = _Matcher(source)
    matched = [(case, matcher.candidates(case)) for case in run.cases]
    matched = [(case, found) for case, found in matched if found or not case.doubtful]
    states = {found[0]: case for case, found in matched if len(found) == 1}
    parents = {case.path[:-1] for case, _ in matched}
    generated: dict[int | None, set[str]] = {}
    for case, found in matched:
        generated.setdefault(found[0] if len(found) == 1 else None, set()).update(case.path[-2:])
    maker = _Maker(source, generated)

    tests: list[Test] = []
    names_of: dict[int, set[str]] = {}
    for case, found in matched:
        if case.suite and (case.status in ("pass", "skipped") or case.path in parents):
            continue
        if run.spoilt and case.status == "pass":
            case = case._replace(status="error", detail=run.detail)
        tests.append(maker.from_case(case, found))
        for index in found:
            if len(found) == 1 or not source.declarations[index].markers:
                names_of.setdefault(index, set()).update(tests[-1].aliases)

    for index, declaration in enumerate(source.declarations):
        if declaration.kind == "suite":
            continue
        if index in names_of:
            if run.cut_short and (declaration.repeats or declaration.dynamic):
                more = maker.from_declaration(declaration, "not-run", run.detail)
                tests.append(more._replace(aliases=more.aliases | names_of[index]))
        elif declaration.kind == "test" or _may_hide_tests(declaration, run):
            status, detail = _explain(source, declaration, states, run)
            tests.append(maker.from_declaration(declaration, status, detail))
    undeclared = run.cut_short and None in generated
    if undeclared or (not tests and run.rest == "error"):
        names = frozenset(name for test in tests if not test.record.line for name in test.aliases)
        record = TestRecord(source.path, source.path, run.rest, detail=run.detail)
        tests.append(Test(record, names, source.markers, (("", ""),)))
    return tests


def declared(source: SourceFile) -> list[Test]:
    """The tests as far as they are known without a run, with a stand-in for any others."""
    maker = _Maker(source, {})
    tests = [maker.from_declaration(each) for each in source.declarations if each.kind != "suite"]
    if not tests:
        record = TestRecord(source.path, source.path, "not-run", source.fingerprint)
        tests.append(Test(record, frozenset(), source.markers, (("", ""),)))
    return tests


def _may_hide_tests(macro: Declaration, run: FileRun) -> bool:
    """Most macro calls make no test. One that visibly does is listed if the run broke."""
    return macro.repeats and run.rest == "error"


def _explain(
    source: SourceFile, declaration: Declaration, states: dict[int, Case], run: FileRun
) -> tuple[TestStatus, str]:
    """The state of a declared test for which no result came."""
    for index in _ancestors(source, declaration):
        if (outer := states.get(index)) and outer.status != "pass":
            if outer.status == "skipped":
                return "skipped", ""
            return "error" if outer.status == "error" else "not-run", outer.detail
    if declaration.conditional and run.rest == "not-run" and not run.detail:
        return "skipped", ""
    return run.rest, run.detail or "The runner gave no result for this test."


def _ancestors(source: SourceFile, declaration: Declaration) -> Iterator[int]:
    while declaration.parent is not None:
        yield declaration.parent
        declaration = source.declarations[declaration.parent]


class _Matcher:
    """Finds the declaration that a case came from. More than one means that it cannot be told."""

    def __init__(self, source: SourceFile) -> None:
        self._all = source.declarations
        self._by_name: dict[str, list[int]] = {}
        self._by_path: dict[tuple[str, ...], list[int]] = {}
        self._by_line: dict[int, list[int]] = {}
        self._dynamic: list[int] = []
        self._macros: list[int] = []
        self._by_word: dict[str, list[int]] = {}
        self._used: set[int] = set()
        for index, each in enumerate(self._all):
            if each.kind == "macro":
                self._macros.append(index)
                for word in set(re.findall(r"\w+", each.text)):
                    self._by_word.setdefault(word, []).append(index)
                continue
            for line in range(each.line, each.head[1][0] + 1):
                self._by_line.setdefault(line, []).append(index)
            if each.pieces[-1]:
                self._dynamic.append(index)
            else:
                self._by_name.setdefault(_squeezed(each.path[-1]), []).append(index)
                self._by_path.setdefault(tuple(map(_squeezed, each.path)), []).append(index)

    def candidates(self, case: Case) -> list[int]:
        path = tuple(map(_squeezed, case.declared_as or case.path))
        for group in self._groups(case, path):
            if found := self._best(case, path, group):
                break
        else:
            return self._macros_for(path)
        repeating = any(self._all[index].repeats or self._all[index].dynamic for index in found)
        if len(found) > 1 and not repeating and not case.flat:
            # Tests of one name report in the order in which they stand.
            found = [next((index for index in found if index not in self._used), found[-1])]
        self._used.update(found)
        return found

    def _groups(self, case: Case, path: tuple[str, ...]) -> Iterator[list[int]]:
        """Where to look, the surest first. A transpiler may have moved the lines."""
        if case.position:
            yield self._by_line.get(case.position[0], [])
        yield self._by_path.get(path, [])
        yield self._by_name.get(path[-1], []) + ([] if case.doubtful else self._dynamic)

    def _best(self, case: Case, path: tuple[str, ...], group: list[int]) -> list[int]:
        ranked: dict[tuple[bool, ...], list[int]] = {}
        for index in group:
            each = self._all[index]
            depth = self._matching_depth(each, path)
            if not depth or (each.kind == "suite") != case.suite:
                continue
            here = bool(case.position and each.head[0] <= case.position <= each.head[1])
            whole = depth == len(each.path) == len(path)
            # A helper function adds suites that its tests do not show in the source.
            helped = depth == len(each.path) and each.repeats
            if here or whole or helped or case.flat:
                ranked.setdefault((here, whole, not each.pieces[-1]), []).append(index)
        return ranked[max(ranked)] if ranked else []

    @staticmethod
    def _matching_depth(declaration: Declaration, path: tuple[str, ...]) -> int:
        """How many names agree, counted from the test outwards."""
        names = zip(declaration.path[::-1], declaration.pieces[::-1], path[::-1], strict=False)
        for depth, (name, pieces, reported) in enumerate(names):
            if not selectors.fits([_squeezed(each) for each in pieces or [name]], reported):
                return depth
        return min(len(declaration.path), len(path))

    def _macros_for(self, path: tuple[str, ...]) -> list[int]:
        def in_reach(indexes: list[int]) -> list[int]:
            return [
                i for i in indexes if path[: len(self._all[i].path) - 1] == self._all[i].path[:-1]
            ]

        for name in reversed(path):
            if found := in_reach(self._by_word.get(name, [])):
                return found
        return in_reach(self._macros)


class _Maker:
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
            line=declaration.line if declaration else None,
            detail=case.detail,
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
            line=declaration.line,
            detail=detail,
        )
        names = selectors.aliases(source, declaration.path)
        markers = (*source.markers, *declaration.markers)
        return Test(record, names, markers, selectors.shapes(source, declaration))

    def _markers(self, case: Case, found: list[int]) -> tuple[Marker, ...]:
        """Where a case may be one of several tests, its failure counts for each, a pass for none.

        One that the source does not declare belongs to whatever encloses it.
        """
        declarations = self._source.declarations
        if not found:
            owners = [
                each
                for each in declarations
                if each.markers and not each.dynamic and case.path[: len(each.path)] == each.path
            ]
            tied = {marker for each in owners for marker in each.markers}
        else:
            sets = [set(declarations[index].markers) for index in found]
            tied = set.intersection(*sets) if case.status == "pass" else set.union(*sets)
        return (*self._source.markers, *sorted(tied))


def _generated_fingerprints(
    source: SourceFile, index: int | None, names: set[str]
) -> tuple[str, str]:
    """That of the macro call or the whole file, without its cases' names, and with them."""
    text = source.text if index is None else source.declarations[index].text
    if source.language:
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


def _squeezed(name: str) -> str:
    """A name as every runner can report it: TAP turns a newline into a space, and trims."""
    return "".join(name.split())
