"""Follows a renamed test by its fingerprint, and never by a likeness of names."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from xtask.core.formats import Receipt, TestRecord
from xtask.core.model import Scaffold, Selector
from xtask.discovery.selectors import Scope, TestIndex
from xtask.languages.registry import language_of


class Rename(NamedTuple):
    """A selector and its new text. `question_id` is empty for one of the cycle's own."""

    question_id: str
    selector: Selector
    text: str


def find(
    scaffold: Scaffold, scope: Scope, receipt: Receipt, index_of: Callable[[str], TestIndex]
) -> list[Rename]:
    recorded = {question.question_id: question.tests for question in receipt.questions}
    # A test that answers two questions is recorded twice, and is one test.
    counts: Counter[TestRecord] = Counter()
    for tests in (*recorded.values(), receipt.other_tests):
        counts |= Counter(tests)
    recorded[""] = tuple(counts.elements())
    owners = [("", scaffold.tests), *((q.question_id, q.tests) for q in scaffold.questions)]
    found = []
    for owner, selectors in owners:
        for selector in selectors:
            paths = scope.expansions[selector.file] if selector.file else scope.files
            indexes = {path: index_of(path) for path in paths}
            if text := _new_text(selector, recorded.get(owner, ()), indexes, scaffold.read_in):
                found.append(Rename(owner, selector, text))
    return found


def _new_text(
    selector: Selector, recorded: Sequence[TestRecord], indexes: dict[str, TestIndex], read_in: int
) -> str:
    name = selector.name
    if not name or "*" in name:
        return ""
    before = [test for test in recorded if test.file in indexes and name in _names(test, read_in)]
    if not before or any(test.twin or not test.fingerprint for test in before):
        return ""
    if any(indexes[path].named(name) for path in {test.file for test in before}):
        return ""
    wanted = Counter((test.file, test.fingerprint) for test in before)

    def key(record: TestRecord) -> tuple[str, str]:
        return record.file, record.fingerprint

    after = [t.record for index in indexes.values() for t in index.tests if key(t.record) in wanted]
    if any(test.twin for test in after) or Counter(map(key, after)) != wanted:
        return ""
    old = before[0]
    new = next(test for test in after if key(test) == key(old))
    # The new name must select the very same tests. Where the short form does not, a longer may.
    for candidate in (*_counterparts(name, old, new, read_in), new.declared or new.name):
        for paths, prefix in (
            (indexes, selector.text.removesuffix(name)),
            ([old.file], f"{old.file}::"),
        ):
            chosen = {id(t): t.record for path in paths for t in indexes[path].named(candidate)}
            like_a_file = not prefix and re.search(r"\.\w+$|/\*", candidate.partition("::")[0])
            if Counter(map(key, chosen.values())) == wanted and not like_a_file:
                return prefix + candidate
    return ""


def _counterparts(name: str, old: TestRecord, new: TestRecord, read_in: int) -> Iterator[str]:
    """The names of the new test that stand where `name` stood in the old."""
    before, after = _names(old, read_in), _names(new, read_in)
    if len(before) == len(after):
        yield from (now for then, now in zip(before, after, strict=True) if then == name)


def _names(test: TestRecord, read_in: int) -> list[str]:
    separator = language_of(test.file, read_in).separator
    paths = [name.split(separator) for name in (test.declared, test.name) if name]
    return [
        name
        for path in paths
        for depth in range(len(path))
        for name in (path[depth], separator.join(path[: depth + 1]), separator.join(path[depth:]))
    ]
