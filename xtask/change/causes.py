"""Makes one finding of the tests that fail for one reason."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set

from xtask.core.findings import Finding
from xtask.core.formats import TestRecord
from xtask.history.diff import FileChange

_ERROR_LINE = re.compile(
    r"^E +\w|^\W*[\w.]*(?:Error|Exception)\b|^error(?:\[\w+\])?:|^assert", re.I
)
_SAID_LENGTH = 160


def lost_names(code: Mapping[str, FileChange]) -> set[str]:
    """The words and module names that the changed code had, and has no more."""

    def words(path: str, data: bytes) -> set[str]:
        return set(re.findall(r"\w{3,}", f"{path} {data.decode(errors='replace')}" if data else ""))

    old = set().union(*(words(path, file.old.data) for path, file in code.items()))
    return old.difference(*(words(path, file.new.data) for path, file in code.items()))


def said(test: TestRecord) -> str:
    """The line of a failure that says the most."""
    lines = [line.strip() for line in test.detail.split("\n") if line.strip()]
    line = next(filter(_ERROR_LINE.search, lines), lines[0] if lines else "")
    return re.sub(r"^E +", "", line)[:_SAID_LENGTH]


def of(test: TestRecord, lost: Set[str]) -> object:
    """A name that went, or else the error. Assertions differ by their values, so by their file."""
    if names := sorted(lost & set(re.findall(r"\w+", said(test)))):
        return names[0]
    return test.file if test.asserted else re.sub(r"\d+", "", said(test))


def merged(found: Iterable[tuple[object, Finding]]) -> Iterator[Finding]:
    """The first finding of each kind and cause, with the rest as its `others`."""
    groups: dict[object, list[Finding]] = {}
    for cause, finding in found:
        groups.setdefault((finding.kind, cause), []).append(finding)
    for first, *rest in groups.values():
        questions = dict.fromkeys(name for each in (first, *rest) for name in each.questions)
        others = dict.fromkeys((each.file, each.name) for each in rest)
        yield first._replace(others=tuple(others), questions=tuple(questions))
