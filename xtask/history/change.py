"""The change of a branch, and the id by which a sponsor approves exactly that."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from xtask.core import digest
from xtask.core.model import PLAYBACK_FOLDER
from xtask.history import diff
from xtask.history.diff import FileChange
from xtask.languages.registry import language_of
from xtask.parsing import syntax
from xtask.system import git

# What xtask generates, and what sponsors write.
_RECORD = re.compile(
    rf"{PLAYBACK_FOLDER}/[^/]+/(?:playback(?:-signoffs)?\.md|playback-(?:receipt|proof|closed)\.json"
    r"|approvals/[^/]+\.txt)"
)


class BranchChange(NamedTuple):
    """Paths are from the root. The `records` differ too, but are no part of the change."""

    files: dict[str, FileChange]
    records: list[str]

    @property
    def id(self) -> str:
        """It holds no line numbers, so a rebase or a trunk that moved leaves it as it is."""
        return digest.of_value([[path, *_content(file)] for path, file in self.files.items()])


def since(root: Path, base: str, commit: str = "") -> BranchChange:
    """The change from `base` to a commit, or else to the working tree."""
    top = Path(git.text(root, "rev-parse", "--show-toplevel")).resolve()
    files = {
        (path := os.path.relpath(top / file.path, root)): file._replace(path=path)
        for file in diff.between(top, base, commit)
    }
    records = list(filter(_RECORD.fullmatch, files))
    return BranchChange({path: files[path] for path in files if path not in records}, records)


def _content(file: FileChange) -> Iterator[object]:
    old, new = file.old, file.new
    yield [old.mode, new.mode] if old.mode != new.mode else []
    yield [old.id, new.id]
    before, after = old.lines, new.lines
    for hunk, function in zip(file.hunks, _functions(file, before), strict=True):
        start, stop = hunk.removed.start, hunk.removed.stop
        parts = (
            before[max(start - 1, 0) : start],
            before[start:stop],
            after[hunk.added.start : hunk.added.stop],
            before[stop : stop + 1],
        )
        yield [function, *(b"".join(lines).decode("latin-1") for lines in parts)]


def _functions(file: FileChange, lines: Sequence[bytes]) -> Iterator[list[str]]:
    """For each hunk, the names of what the base has round it."""
    read = language_of(file.path).outline
    root = read(file.path, file.old.data).root if read and lines and file.hunks else None
    starts = [0, *accumulate(map(len, lines))]
    for hunk in file.hunks:
        offset, names = starts[hunk.removed.start], []
        node = root and root.descendant_for_byte_range(offset, offset)
        while node:
            names.append(syntax.field(node, "name"))
            node = node.parent
        yield list(filter(None, names))
