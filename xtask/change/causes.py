"""Makes one finding of the tests that fail for one reason."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set

from xtask.core.findings import Finding
from xtask.core.formats import TestRecord
from xtask.core.words import clipped
from xtask.history.diff import FileChange

# The likeliest first.
_ERROR_LINES = (
    re.compile(r"^(?:E +)?[\w.]*(?:Error|Exception)(?: \[\w+\])?:|^error(?:\[\w+\])?:"),
    re.compile(r"^E +\w|^assert", re.I),
)
# pytest puts a numbered listing of the docstring before this.
_DOCTEST_REPORT = re.compile(r"^Expected(?::| nothing)\n(?:.+\n)*?Got\b.*(?:\n .*)*", re.M)
_SAID_LENGTH = 160


def lost_names(code: Mapping[str, FileChange]) -> set[str]:
    """The words and module names that the changed code had, and has no more."""

    def words(path: str, data: bytes) -> set[str]:
        return set(re.findall(r"\w{3,}", f"{path} {data.decode(errors='replace')}" if data else ""))

    old = set().union(*(words(path, file.old.data) for path, file in code.items()))
    return old.difference(*(words(path, file.new.data) for path, file in code.items()))


def said(test: TestRecord) -> str:
    """The line of a failure that says the most."""
    if report := _DOCTEST_REPORT.search(test.detail):
        return " ".join(report[0].split())[:_SAID_LENGTH]
    lines = [line.strip() for line in test.detail.split("\n") if line.strip()]
    first = next(
        (n for form in _ERROR_LINES for n, line in enumerate(lines) if form.match(line)), 0
    )
    line, rest = " ".join(lines[first : first + 1]), " ".join(lines[first + 1 : first + 2])
    if line.endswith(":") or rest.startswith("-->"):
        line = f"{line} {rest}"
    return clipped(re.sub(r"^E +", "", line).replace("<root>/", ""), _SAID_LENGTH)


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
        places = (place for each in rest for place in ((each.file, each.name), *each.others))
        others = dict.fromkeys([*first.others, *places])
        others.pop((first.file, first.name), None)
        # A failed test's diff stands for its like, but what is unchecked must all be read.
        shown = [first, *(each for each in rest if each.kind == "unchecked" or not each.name)]
        diff = [line for lines in dict.fromkeys(tuple(f.diff) for f in shown) for line in lines]
        yield first._replace(others=tuple(others), questions=tuple(questions), diff=diff)
