"""Temporary folders."""

from itertools import count
from pathlib import Path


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
