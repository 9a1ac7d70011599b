"""Selectors: which tests belong to which question."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xtask.core.errors import did_you_mean
from xtask.core.formats import TestRecord
from xtask.core.model import Scaffold, Selector
from xtask.parsing.declarations import DOC, Declaration, SourceFile
from xtask.parsing.groups import grouped
from xtask.parsing.markers import Marker


class Test(NamedTuple):
    """A test with every name that selects it.

    `shapes` is set while only its declaration is known: the forms that its names may take.
    """

    record: TestRecord
    aliases: frozenset[str]
    markers: tuple[Marker, ...]
    shapes: tuple[tuple[str, ...], ...] = ()


class Scope(NamedTuple):
    """The files that a cycle draws tests from, and the names by which its markers call it."""

    files: tuple[str, ...]
    expansions: Mapping[str, Sequence[str]]
    marker_names: frozenset[str]
    inherited: Mapping[str, tuple[Marker, ...]]


class Selection(NamedTuple):
    """A cycle's tests by question id, and those that answer no question."""

    by_question: dict[str, tuple[TestRecord, ...]]
    others: tuple[TestRecord, ...]


class TestIndex:
    """Tests by name."""

    def __init__(self, tests: Iterable[Test]) -> None:
        self.tests = list(tests)
        self._unresolved = [test for test in self.tests if test.shapes]
        self._by_alias = grouped((alias, test) for test in self.tests for alias in test.aliases)

    def named(self, name: str | None) -> list[Test]:
        if name is None:
            return self.tests
        name = unicodedata.normalize("NFC", name)
        if "*" not in name:
            return self._by_alias.get(name, [])
        pieces = name.split("*")
        return [
            test for alias, tests in self._by_alias.items() if fits(pieces, alias) for test in tests
        ]

    def maybe_named(self, name: str | None) -> list[Test]:
        """The declarations whose cases might have this name."""
        if name is None:
            return []
        start, wildcard, _ = name.partition("*")

        def could_be(shape: tuple[str, ...]) -> bool:
            if wildcard:
                return start.startswith(shape[0]) or shape[0].startswith(start)
            return fits(shape, name)

        return [test for test in self._unresolved if any(map(could_be, test.shapes))]


def select(
    scaffold: Scaffold, scope: Scope, index_of: Callable[[str], TestIndex], *, before_a_run: bool
) -> Selection:
    """Deals the tests out among the questions.

    `before_a_run`, a selector also takes the declarations whose cases it might match.
    """

    def matches(selector: Selector, indexes: list[TestIndex]) -> list[Test]:
        found = [test for index in indexes for test in index.named(selector.name)]
        if before_a_run or not found:
            found = found + [test for index in indexes for test in index.maybe_named(selector.name)]
        return found or [_missing(selector, indexes, hint=not before_a_run)]

    def in_files(selector: Selector) -> list[Test]:
        return matches(selector, [index_of(path) for path in scope.expansions[selector.file or ""]])

    of_the_cycle = [test for selector in scaffold.tests for test in in_files(selector)]
    marked: dict[str, list[Test]] = {}
    for marker, test in _marked(scope, index_of):
        of_the_cycle.append(test)
        marked.setdefault(marker.question_id.casefold(), []).append(test)
    of_the_cycle = _distinct(of_the_cycle)
    pool = TestIndex(test for test in of_the_cycle if test.record.status != "missing")
    by_question = {}
    answering: set[int] = set()
    for question in scaffold.questions:
        tests = list(marked.get(question.question_id.casefold(), ()))
        for selector in question.tests:
            tests += in_files(selector) if selector.file else matches(selector, [pool])
        answering.update(map(id, tests))
        by_question[question.question_id] = _records(tests)
    others = (test for test in of_the_cycle if id(test) not in answering)
    return Selection(by_question, _records(others))


def cycle_pool(scaffold: Scaffold, scope: Scope, index_of: Callable[[str], TestIndex]) -> TestIndex:
    """The declared tests among which a bare name selects: the cycle's own, and marked ones."""
    tests = [test for _, test in _marked(scope, index_of)]
    for selector in scaffold.tests:
        for index in map(index_of, scope.expansions[selector.file or ""]):
            tests += index.named(selector.name) + index.maybe_named(selector.name)
    return TestIndex(tests)


def aliases(source: SourceFile, *paths: tuple[str, ...]) -> frozenset[str]:
    """A test's own name, its full name, and the same for each suite that encloses it."""
    return frozenset(
        unicodedata.normalize("NFC", name)
        for path in paths
        for depth in range(len(path))
        for name in (path[depth], source.name(path[: depth + 1]))
    )


def shapes(source: SourceFile, declaration: Declaration) -> tuple[tuple[str, ...], ...]:
    """The names that a declaration's cases may have, as fixed pieces with gaps between."""
    if declaration.kind == "macro":
        return (("", ""),)
    names = [
        pieces or (name,) for name, pieces in zip(declaration.path, declaration.pieces, strict=True)
    ]
    if after := source.language.case_separator:
        short, full = declaration.path[-1], source.name(declaration.path)
        return ((short + after, ""), (full + after, ""))
    if not declaration.dynamic:
        return ()
    full_shape = list(names[0])
    for pieces in names[1:]:
        full_shape[-1:] = [full_shape[-1] + source.language.separator + pieces[0], *pieces[1:]]
    return (*(pieces for pieces in names if len(pieces) > 1), tuple(full_shape))


def fits(pieces: Sequence[str], name: str) -> bool:
    """Whether `name` is the pieces in order, with anything between them."""
    if len(pieces) == 1:
        return name == pieces[0]
    if not (name.startswith(pieces[0]) and name.endswith(pieces[-1])):
        return False
    position, end = len(pieces[0]), len(name) - len(pieces[-1])
    for piece in pieces[1:-1]:
        position = name.find(piece, position, end)
        if position < 0:
            return False
        position += len(piece)
    return position <= end


def _marked(scope: Scope, index_of: Callable[[str], TestIndex]) -> Iterator[tuple[Marker, Test]]:
    """Each marker of the cycle, with each test that it ties."""
    for path in scope.files if scope.marker_names else ():
        for test in index_of(path).tests:
            for marker in (*test.markers, *scope.inherited.get(path, ())):
                if marker.cycle in scope.marker_names:
                    yield marker, test


def _missing(selector: Selector, indexes: list[TestIndex], *, hint: bool) -> Test:
    names = {alias for index in indexes for test in index.tests for alias in test.aliases}
    if not indexes:
        detail = "There is no such file."
        if re.search(r"\s", selector.file or ""):
            detail += " If this is a test's name, write it as FILE::NAME."
    elif not names:
        detail = "The file has no tests."
        if not selector.file:
            detail = "The cycle has no tests. List their files under `tests`, or write FILE::NAME."
    else:
        detail = "No test has this name."
        if hint:
            detail += did_you_mean(selector.name or "", names, 3)
    name = selector.name or selector.text
    file = (selector.file or "").removesuffix(DOC)
    record = TestRecord(file, name, "missing", line=selector.line, detail=detail)
    return Test(record, frozenset(), ())


def _distinct(tests: Iterable[Test]) -> list[Test]:
    # By identity: two tests of one name are two tests.
    return list({id(test): test for test in tests}.values())


def _records(tests: Iterable[Test]) -> tuple[TestRecord, ...]:
    records = [test.record for test in _distinct(tests)]
    return tuple(sorted(records, key=lambda r: (r.name, r.file, r.fingerprint, r.status)))
