"""Finds the files of test code that a path in a string or a command means."""

import posixpath
import re
from collections.abc import Collection, Iterator, Set

from xtask.languages.linker import Linker
from xtask.languages.listing import TestListing, above, joined

# A word of a command, unless output is sent to it, and what before it says that it is no input.
_WORD = re.compile(r">+\s*\S+|(=|(?<!\S)(?:cd|-[CImp])\s+)?([\w@+./-]+)")
_CHANGE_OF_FOLDER = re.compile(r"(?<![\w-])cd\s+[\"']?([\w@+./-]+)")


class Modules:
    def __init__(self, listing: TestListing, linkers: Collection[Linker]) -> None:
        self._listing, self._linkers = listing, linkers

    def named(self, text: str, folder: str, beside: Set[str] = frozenset()) -> list[str]:
        """The files that a string or a word of a command may name, seen from a folder.

        The strings `beside` it may name its folder.
        """
        if not 0 < len(text) <= 300 or "\n" in text or "*" in text:
            return []
        if "." not in text and "/" not in text:
            return self._as_a_module(text, folder)
        for base in (folder, ""):
            if self._listing.has(path := joined(base, text)):
                return [path]
        # As in `join(__dirname, '..', 'fixtures', 'a.json')`: the nearest, or else the only one.
        ending = self._listing.ending_in(text)
        folders = {posixpath.basename(string.rstrip("/")) for string in beside} if ending else ()
        parents = ((path, posixpath.basename(path.removesuffix(text)[:-1])) for path in ending)
        if in_named_folders := [path for path, parent in parents if parent and parent in folders]:
            return in_named_folders
        for base in filter(None, above(folder)) if ending else ():
            if near := [path for path in ending if path.startswith(f"{base}/")]:
                # A bare name that several files further off have is more likely one that it writes.
                return near if base == folder or "/" in text or not near[1:] else []
        if text.startswith((".", "@", "~", "#")):
            return self._as_a_module(text, folder)
        is_the_only = len(ending) == 1 and not self._listing.exists(text)
        return ending if is_the_only else []

    def in_command(self, command: str, folder: str, *, with_folders: bool = False) -> Iterator[str]:
        """The files that a command names, by their paths or as modules."""
        folders = [folder, *(joined(folder, path) for path in _CHANGE_OF_FOLDER.findall(command))]
        for before, word in _WORD.findall(command):
            for base in folders if word else ():
                yield from self.named(word.lstrip("/"), base)
                for linker in self._linkers:
                    yield from linker.run_by(before.strip(), word, base)
            inside = f"{joined(folder, word)}/"
            if with_folders and word and not before:
                yield from (path for path in self._listing if path.startswith(inside))

    def _as_a_module(self, text: str, folder: str) -> list[str]:
        return [path for linker in self._linkers for path in linker.named(text, folder)]
