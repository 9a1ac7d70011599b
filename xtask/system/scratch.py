"""Temporary folders."""

import os
import shutil
import stat
from contextlib import suppress
from itertools import count
from pathlib import Path

_serial_numbers = count()


class Scratch:
    """Hands out new, empty folders below one, and never the same twice.

    Their names are short because each may be a TMPDIR, and the path of a Unix socket made there
    may be no longer than 104 bytes.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = count()

    def new(self) -> Path:
        folder = self.folder / f"{next(self._numbers):03x}"
        folder.mkdir(0o700)
        return folder


def new_below(parent: Path) -> Path:
    """A new folder with a short name, whatever a command has done to the parent."""
    parent.mkdir(0o700, parents=True, exist_ok=True)
    _unlock(str(parent))
    while True:
        folder = parent / f"x{next(_serial_numbers):03x}"
        with suppress(FileExistsError):
            folder.mkdir(0o700)
            return folder


def remove(folder: Path) -> None:
    """Removes all that can be, even where permissions were taken away. Follows no link."""
    with suppress(OSError, RecursionError):
        if not stat.S_ISDIR(folder.lstat().st_mode):
            folder.unlink()
            return
        shutil.rmtree(folder, ignore_errors=True)
        _unlock(str(folder))
        for parent, names, _ in os.walk(folder):
            for name in names:
                _unlock(os.path.join(parent, name))
        shutil.rmtree(folder, ignore_errors=True)


def _unlock(folder: str) -> None:
    with suppress(OSError):
        if stat.S_ISDIR(mode := os.lstat(folder).st_mode) and ~mode & stat.S_IRWXU:
            os.chmod(folder, mode | stat.S_IRWXU)
