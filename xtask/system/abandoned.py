"""Marks a temporary folder as in use, so that a later run can remove it if this one is killed.

The marker is a file beside the folder, which so stays empty. Its owner holds a lock on it, which
the kernel releases however the owner ends.
"""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from xtask.system import scratch

_SUFFIX = ".xtask"
_HEADING = b"xtask removes the folder of this name once this file is unlocked. Its inode: "


@contextmanager
def marked(folder: Path) -> Iterator[None]:
    """The marker stays if the folder outlasts the block. Without locks nothing is marked."""
    marker = folder.with_suffix(_SUFFIX)
    with ExitStack() as cleanup:
        with suppress(OSError):
            descriptor = os.open(marker, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            cleanup.callback(os.close, descriptor)
            cleanup.callback(_unmark, marker)
            # It is no marker until it has its text, so it is never found before it is locked.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            os.write(descriptor, _text(folder.lstat()))
        yield


def remove_from(parent: Path) -> None:
    with suppress(OSError):
        for name in os.listdir(parent):
            if name.startswith("x") and name.endswith(_SUFFIX):
                with suppress(OSError):
                    _remove_if_abandoned(parent / name)


def _remove_if_abandoned(marker: Path) -> None:
    if not _is_ours(marker.lstat(), stat.S_IFREG):
        return
    with open(os.open(marker, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        text = file.read(200)
        if not (_is_ours(os.fstat(file.fileno()), stat.S_IFREG) and text.startswith(_HEADING)):
            return
        folder = marker.with_suffix("")
        with suppress(FileNotFoundError):
            if _is_ours(status := folder.lstat(), stat.S_IFDIR) and text == _text(status):
                scratch.remove(folder)
        _unmark(marker)


def _is_ours(status: os.stat_result, kind: int) -> bool:
    return status.st_uid == os.geteuid() and stat.S_IFMT(status.st_mode) == kind


def _text(folder: os.stat_result) -> bytes:
    return b"%s%d\n" % (_HEADING, folder.st_ino)


def _unmark(marker: Path) -> None:
    if not os.path.lexists(marker.with_suffix("")):
        with suppress(OSError):
            marker.unlink()
