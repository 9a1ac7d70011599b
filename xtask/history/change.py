"""The change of a branch, and the id by which a sponsor approves exactly that."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from tree_sitter import Node

from xtask.core import digest
from xtask.core.model import PLAYBACK_FOLDER, ChangeStatement
from xtask.history import diff
from xtask.history.diff import FileChange
from xtask.inputs import change_statements
from xtask.languages.registry import language_of
from xtask.parsing import syntax
from xtask.system import git

# What xtask generates, and what sponsors write.
_RECORD = re.compile(
    rf"{PLAYBACK_FOLDER}/[^/]+/(?:playback(?:-signoffs)?\.md|playback-(?:receipt|proof|closed)\.json"
    r"|approvals/[^/]+\.txt)"
)


@dataclass(frozen=True)
class BranchChange:
    """Paths are from the root.

    The `records` of cycles differ too, and the `statements` are new, but they are no part of it.
    To delete either is.
    """

    files: dict[str, FileChange]
    records: list[str]
    statements: list[ChangeStatement]

    @cached_property
    def parts(self) -> tuple[tuple[str, str], ...]:
        """Each file's path as it is shown, and the digest of what is done to it."""
        return tuple(
            (digest.visible(path), digest.of_value([path, *_content(file)]))
            for path, file in self.files.items()
        )

    @property
    def id(self) -> str:
        """It holds no line numbers, so a rebase or a trunk that moved leaves it as it is."""
        return digest.of_value([part for _, part in self.parts])


def since(root: Path, base: str, commit: str = "", *, within: str = "") -> BranchChange:
    """The change from `base` to a commit, or else to the working tree, `within` any folder."""
    top = Path(git.text(root, "rev-parse", "--show-toplevel")).resolve()
    change = BranchChange({}, [], [])
    for file in diff.between(top, base, commit, within and os.path.relpath(root / within, top)):
        path = os.path.relpath(top / file.path, root)
        if is_a_record(path) and file.new.exists:
            change.records.append(path)
        elif not file.old.exists and (statement := change_statements.read(path, file.new.data)):
            change.statements.append(statement)
        else:
            change.files[path] = file._replace(path=path)
    return change


def is_a_record(path: str) -> bool:
    return bool(_RECORD.fullmatch(path))


def cycle_of(path: str) -> str:
    """The cycle in whose folder the file stands, if any."""
    found = re.match(rf"{PLAYBACK_FOLDER}/([^/]+)/", path)
    return found[1] if found else ""


def _content(file: FileChange) -> Iterator[object]:
    old, new = file.old, file.new
    yield [old.mode, new.mode] if old.mode != new.mode else []
    yield [old.id, new.id]
    before, after = old.lines, new.lines
    starts = [0, *accumulate(map(len, before))]
    for hunk, function in zip(file.hunks, _functions(file, starts), strict=True):
        start, stop = hunk.removed.start, hunk.removed.stop
        parts = (
            before[max(start - 1, 0) : start],
            before[start:stop],
            after[hunk.added.start : hunk.added.stop],
            before[stop : stop + 1],
        )
        texts = [b"".join(lines) for lines in parts]
        # Where no function tells two like places apart, their order does.
        is_vague = hunk.removed and not language_of(file.path).is_parsed
        window = texts[0] + texts[1] + texts[3]
        earlier = old.data.count(window, 0, starts[stop]) if is_vague else 0
        yield [function, earlier, *(text.decode("latin-1") for text in texts)]


def _functions(file: FileChange, starts: Sequence[int]) -> Iterator[list[str]]:
    """For each hunk, the names of what the base has round it."""
    read = language_of(file.path).outline
    root = read(file.path, file.old.data).root if read and file.old.data and file.hunks else None
    for hunk in file.hunks:
        offset, names = starts[hunk.removed.start], []
        node = root and root.descendant_for_byte_range(offset, offset)
        while node:
            names.append(_name(node))
            node = node.parent
        yield list(filter(None, names))


def _name(node: Node) -> str:
    """Its own name, what it is assigned to, or the title that a call gives its callback."""
    fields = (syntax.field(node, field) for field in ("name", "left", "key", "type"))
    arguments = node.child_by_field_name("arguments")
    title = arguments.named_child(0) if arguments and arguments.named_child_count else None
    return next(
        filter(None, fields), syntax.text(title) if title and title.type == "string" else ""
    )
