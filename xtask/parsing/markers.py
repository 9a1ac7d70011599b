"""`@playback <cycle>/<question_id>` comments."""

import mmap
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from xtask.core import limits
from xtask.parsing.groups import grouped

# `@playback 0031-cache/q-001`, `@playback 0031`
PATTERN = re.compile(r"(?<![\w`])@playback[ \t]+(\w(?:[\w.+-]*\w)?)(?:/([\w.-]*\w))?")


class Marker(NamedTuple):
    """A comment that ties a test to a question, or with no question id, its file to a cycle."""

    cycle: str
    question_id: str
    line: int


def files_by_cycle(root: Path, paths: Iterable[str]) -> dict[str, list[str]]:
    """Which files seem to name which cycle. Nothing is parsed, so a hit may be in a string."""
    return grouped((cycle, path) for path in paths for cycle in _named_in(f"{root}/{path}"))


def _named_in(place: str) -> set[str]:
    try:
        descriptor = os.open(place, os.O_RDONLY | os.O_NOFOLLOW)
    except OSError:
        # A link's target is found under its own name, and what we cannot read no runner can.
        return set()
    try:
        size = os.fstat(descriptor).st_size
        if size <= limits.MIB:
            return _names(os.read(descriptor, size))
        with mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ) as data:
            return _names(data)
    finally:
        os.close(descriptor)


def _names(data: bytes | mmap.mmap) -> set[str]:
    names = set()
    position = data.find(b"@playback")
    while position >= 0:
        if found := PATTERN.match(data[position : position + 400].decode(errors="replace")):
            names.add(found[1])
        position = data.find(b"@playback", position + 1)
    return names
