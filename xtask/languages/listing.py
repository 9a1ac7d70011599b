"""One repository's files of test code, by their paths and by what those end in."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from xtask.core import limits
from xtask.parsing.groups import grouped
from xtask.system import files
from xtask.system.tree import Tree


class TestListing:
    def __init__(self, root: Path, tree: Tree, is_test_code: Callable[[str], bool]) -> None:
        self.root, self.tree, self.is_test_code = root, tree, is_test_code

    def __iter__(self) -> Iterator[str]:
        return (path for paths in self._by_name.values() for path in paths)

    def exists(self, path: str) -> bool:
        return not path.startswith(("../", "/")) and os.path.isfile(f"{self.root}/{path}")

    def text(self, path: str) -> str:
        if not self.exists(path):
            return ""
        data = files.read_bytes(self.root, path, limits.TEST_FILE_BYTES)
        return files.decode_leniently(data or b"")

    def settings(self, folder: str, names: re.Pattern[str]) -> list[str]:
        """The files in a folder that have such names, test code or not."""
        found = sorted(filter(names.fullmatch, os.listdir(self.root / folder)))
        return [posixpath.join(folder, name) for name in found]

    def has(self, path: str) -> bool:
        """True of a file of test code that git does not ignore."""
        return path in self._by_name.get(posixpath.basename(path), ())

    def ending_in(self, tail: str) -> list[str]:
        same_name = self._by_name.get(posixpath.basename(tail), ())
        return [path for path in same_name if f"/{path}".endswith(f"/{tail}")]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = filter(self.is_test_code, self.tree.own_files())
        return grouped((posixpath.basename(path), path) for path in paths)


def above(folder: str) -> Iterator[str]:
    """The folder and each above it, up to the root, which is ""."""
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def joined(folder: str, path: str) -> str:
    whole = posixpath.normpath(posixpath.join(folder, path))
    return "" if whole == "." else whole
