"""How the working tree differs from a commit. No git setting or attribute alters or hides that."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from xtask.core import limits
from xtask.system import git, outputs, process

ABSENT = "000000"
_DIFF = (
    "diff --no-index --no-ext-diff --no-textconv --no-color --no-renames --text --unified=0 "
    "--inter-hunk-context=0 --diff-algorithm=myers --indent-heuristic --no-prefix old new"
)
_HEADER = re.compile(rb"^diff --git old/(\d+) |^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)


class Hunk(NamedTuple):
    """Lines that went and lines that came, as ranges of indexes into each side's lines."""

    removed: range
    added: range


class Side(NamedTuple):
    """A file at one end of a change. One that is not text has only its git object's `id`."""

    mode: str = ABSENT
    id: str = ""
    data: bytes = b""

    @property
    def exists(self) -> bool:
        return self.mode != ABSENT

    @property
    def lines(self) -> list[bytes]:
        return re.findall(rb"[^\n]*\n|[^\n]+", self.data)


class FileChange(NamedTuple):
    path: str
    old: Side
    new: Side
    hunks: Sequence[Hunk] = ()

    @property
    def is_text(self) -> bool:
        return not (self.old.id or self.new.id)

    def within(self, old: range) -> "FileChange":
        """With only the hunks that take away some of these lines."""
        return self._replace(hunks=[hunk for hunk in self.hunks if set(hunk.removed) & set(old)])

    def shown(self, *wanted: Container[int]) -> list[str]:
        """The diff for a reader: all of it, or what lies within given lines of the two sides."""
        sides = self.old.lines, self.new.lines
        return [
            "-+"[side] + sides[side][number].decode(errors="replace").rstrip("\r\n")
            for hunk in self.hunks
            for side, numbers in enumerate(hunk)
            for number in numbers
            if not wanted or number in wanted[side]
        ]


def between(top: Path, base: str, commit: str = "", folder: str = "") -> list[FileChange]:
    """What differs from `base` to a commit, or else to the working tree, by path from the top."""
    only = ("--", f":(literal){folder}") if folder else ()
    flags = ("-r", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    if commit:
        entries = dict(_raw(git.paths(top, "diff-tree", *flags, base, commit, *only)))
    else:
        entries = dict(_raw(git.paths(top, "diff-index", *flags, base, *only)))
    staged = {} if commit else _add_unseen(top, only, entries)
    blobs = (side for pair in entries.values() for side in pair if side.mode != git.SUBMODULE_MODE)
    contents = git.blobs(top, [*{side.id for side in blobs if side.id}, *staged.values()])
    changes = []
    for path, (old, new) in sorted(entries.items()):
        if new.exists and not new.id:
            new = _in_the_working_tree(top, path, new.mode, contents.get(staged.get(path, "")))
        old, new = (_read(top, side, contents.get(side.id, side.data)) for side in (old, new))
        if old != new:
            changes.append(FileChange(path, old, new))
    return with_hunks(changes)


def _raw(words: Sequence[str]) -> Iterator[tuple[str, tuple[Side, Side]]]:
    for facts, path in zip(words[::2], words[1::2], strict=True):
        old_mode, new_mode, *ids, _ = facts.removeprefix(":").split()
        old_id, new_id = (name if name.strip("0") else "" for name in ids)
        yield path, (Side(old_mode, old_id), Side(new_mode, new_id))


def _add_unseen(
    top: Path, only: Sequence[str], entries: dict[str, tuple[Side, Side]]
) -> dict[str, str]:
    """Adds the files that git was told not to look at, or does not track and xtask did not write.

    Returns the blobs in the index of all that must be read from the working tree.
    """
    untracked = git.paths(top, "ls-files", "-o", "--exclude-standard", *only)
    tracked, unseen = {}, [path for path in untracked if not outputs.is_ours(top / path)]
    for line in git.paths(top, "ls-files", "-sv", *only):
        facts, _, path = line.partition("\t")
        tag, mode, blob, _ = facts.split()
        if mode != git.SUBMODULE_MODE:
            tracked[path] = Side(mode, blob)
            # A sparse checkout lacks its skipped files.
            if tag.islower() or (tag == "S" and os.path.lexists(top / path)):
                unseen.append(path)
    for path in (path.rstrip("/") for path in unseen):
        old = entries[path][0] if path in entries else tracked.get(path, Side())
        entries[path] = old, Side(_mode(top / path))
    unread = (path for path, (_, new) in entries.items() if path in tracked and not new.id)
    return {path: tracked[path].id for path in unread}


def _mode(place: Path) -> str:
    if place.is_symlink():
        return git.SYMLINK_MODE
    if place.is_dir():
        return git.SUBMODULE_MODE
    if not place.is_file():
        return ABSENT
    return "100755" if place.stat().st_mode & 0o100 else "100644"


def _in_the_working_tree(top: Path, path: str, mode: str, staged: bytes | None) -> Side:
    place = top / path
    if mode == git.SUBMODULE_MODE:
        head = git.ask(place, "rev-parse", "HEAD")
        return Side(mode, head + "-dirty" * bool(git.ask(place, "status", "--porcelain")))
    data = os.fsencode(os.readlink(place)) if place.is_symlink() else place.read_bytes()
    # A checkout may have given it these line ends, which a commit takes away again.
    is_converted = b"\r\n" in data and b"\r\n" not in (staged or b"") and _is_converted(top, path)
    return Side(mode, "", data.replace(b"\r\n", b"\n") if is_converted else data)


def _is_converted(top: Path, path: str) -> bool:
    filtered = git.text(top, "hash-object", "--", path)
    return filtered != git.text(top, "hash-object", "--no-filters", "--", path)


def _read(top: Path, side: Side, data: bytes) -> Side:
    if side.mode == git.SUBMODULE_MODE:
        return side
    if b"\0" not in data and len(data) <= limits.TEST_FILE_BYTES:
        return Side(side.mode, "", data)
    return Side(side.mode, side.id or git.object_id(top, data))


def with_hunks(changes: list[FileChange]) -> list[FileChange]:
    """Git compares numbered copies outside any repository, so no attribute applies."""
    if not changes:
        return []
    hunks: dict[int, list[Hunk]] = {number: [] for number in range(len(changes))}
    with process.scratch_folder() as folder:
        for name in ("old", "new"):
            (folder / name).mkdir()
        for number, change in enumerate(changes):
            (folder / f"old/{number}").write_bytes(change.old.data)
            (folder / f"new/{number}").write_bytes(change.new.data)
        said = git.output(folder, "-c", "core.autocrlf=false", *_DIFF.split(), accepted=(0, 1))
    number = 0
    for header in _HEADER.finditer(said):
        if header[1]:
            number = int(header[1])
        else:
            hunks[number].append(Hunk(_lines(*header.group(2, 3)), _lines(*header.group(4, 5))))
    return [change._replace(hunks=hunks[number]) for number, change in enumerate(changes)]


def _lines(first: bytes, count: bytes | None) -> range:
    """Git names an empty range by the line before it."""
    size = 1 if count is None else int(count)
    start = int(first) - bool(size)
    return range(start, start + size)
