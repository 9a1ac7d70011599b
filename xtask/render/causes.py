"""Tells when the changes to several questions have one cause, such as one word of a program."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from xtask.core.model import Difference

# The words that went, and those that came.
Cause = frozenset[tuple[str, str]]


def of(changes: Iterable[Difference]) -> Cause:
    return frozenset(pair for change in changes for pair in _replacements(change))


def _replacements(change: Difference) -> Iterator[tuple[str, str]]:
    old, new = (
        re.findall(r"\w+|\S", " ".join(line[1:] for line in change.diff if line[:1] == sign))
        for sign in "-+"
    )
    if old == new:
        yield change.summary.removeprefix(f"{change.question_id}: "), " ".join(change.digests or ())
    for kind, *ends in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield " ".join(old[ends[0] : ends[1]]), " ".join(new[ends[2] : ends[3]])
