"""One clone for many cycles in turn, as long as it can be made exactly as it was when new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from xtask.proof import clones
from xtask.proof.clones import Clone, Origin

_State = tuple[int, ...]


class _New(NamedTuple):
    """A clone as it was made. Git rewrites its index even when it only reads."""

    clone: Clone
    git_index: bytes
    entries: dict[str, _State]


class ReusedClone:
    """Lends a clone of one commit. What is added is deleted, and any other change spoils it."""

    def __init__(self, origin: Origin, commit: str) -> None:
        self._origin, self._commit = origin, commit
        self._cleanup = ExitStack()
        self._new: _New | None = None

    @contextmanager
    def borrowed(self) -> Iterator[Clone]:
        if not (self._new and _renew(self._new)):
            self.close()
            clone = self._cleanup.enter_context(clones.at_commit(self._origin, self._commit))
            index = (clone.top / ".git/index").read_bytes()
            self._new = _New(clone, index, dict(_entries(str(clone.top.parent))))
        yield self._new.clone

    def close(self) -> None:
        self._new = None
        self._cleanup.close()


def _renew(new: _New) -> bool:
    """Deletes what was added in and beside the clone. False if anything else has changed."""
    index, seen = f"{new.clone.top}/.git/index", 0
    with suppress(OSError):
        for path, state in _entries(str(new.clone.top.parent)):
            if path not in new.entries:
                remove = shutil.rmtree if _is_a_folder(path) else os.unlink
                remove(path)
            elif state == new.entries[path] or path == index:
                seen += 1
        os.unlink(index)
        with open(index, "xb") as file:
            file.write(new.git_index)
        return seen == len(new.entries)
    return False


def _entries(folder: str) -> Iterator[tuple[str, _State]]:
    """All below the folder, but for the inside of what the caller deletes on the way."""
    for entry in list(os.scandir(folder)):
        stat = entry.stat(follow_symlinks=False)
        if not entry.is_dir(follow_symlinks=False):
            # No program can set the time of the last change of an inode.
            yield entry.path, (stat.st_mode, stat.st_ino, stat.st_size, stat.st_ctime_ns)
            continue
        yield entry.path, (stat.st_mode,)
        if _is_a_folder(entry.path):
            yield from _entries(entry.path)


def _is_a_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
