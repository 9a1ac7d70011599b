"""Lists a repository's files, and those that a glob names.

`.gitignore` files are read here and not through git, so that a copy without git, or a user with
other global excludes, sees the same files.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from xtask.core import globs
from xtask.system.files import inside, is_root

_NEVER_ENTERED = {".git", "node_modules", "__pycache__"}
_SIGNS_OF_A_BUILD = {"CACHEDIR.TAG", "pyvenv.cfg"}


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    ignores: bool
    folders_only: bool


class _Listing(NamedTuple):
    files: list[str]
    folders: list[str]


class Tree:
    """A view of the files as they are when first asked for."""

    def __init__(self, root: Path, *, honour_ignores: bool = True) -> None:
        self.root = root
        self._honour_ignores = honour_ignores
        self._listings: dict[str, _Listing] = {}
        self._rules: dict[str, list[_Rule]] = {}

    def own_files(self) -> Iterator[str]:
        """Every file but those in hidden folders and in other roots nested in this one."""
        pending = [""]
        while pending:
            listing = self._listing(pending.pop())
            yield from listing.files
            pending += [each for each in reversed(listing.folders) if self._is_own(each)]

    def expand(self, pattern: str) -> list[str]:
        """The files that a path, folder or glob names. A file named in full is never ignored."""
        place = inside(self.root, pattern)
        if os.path.isfile(place):
            return [pattern]
        if os.path.isdir(place):
            return self._below("" if pattern == "." else pattern, None)
        if not globs.is_glob(pattern):
            return []
        parts = pattern.split("/")
        fixed = next(index for index, part in enumerate(parts) if globs.is_glob(part))
        start = "/".join(parts[:fixed])
        inside(self.root, start or ".")
        depth = None if "**" in pattern else len(parts) - fixed
        return [path for path in self._below(start, depth) if globs.matches(path, pattern)]

    def _below(self, folder: str, depth: int | None) -> list[str]:
        found: list[str] = []
        level = [folder]
        while level and depth != 0:
            listings = [self._listing(each) for each in level]
            found += [path for listing in listings for path in listing.files]
            level = [path for listing in listings for path in listing.folders]
            depth = depth and depth - 1
        return sorted(found)

    def _is_own(self, folder: str) -> bool:
        if folder.rpartition("/")[2].startswith("."):
            return False
        has_docs = f"{folder}/docs" in self._listing(folder).folders
        return not (has_docs and is_root(self.root / folder))

    def _listing(self, folder: str) -> _Listing:
        if folder not in self._listings:
            self._listings[folder] = self._read(folder)
        return self._listings[folder]

    def _read(self, folder: str) -> _Listing:
        listing = _Listing([], [])
        try:
            with os.scandir(f"{self.root}/{folder}") as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return listing
        names = {entry.name for entry in entries}
        if folder and self._honour_ignores and names & _SIGNS_OF_A_BUILD:
            return listing
        rules = self._rules_in(folder)
        for entry in entries:
            path = f"{folder}/{entry.name}" if folder else entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name in _NEVER_ENTERED or _ignored(path, is_folder, rules):
                continue
            if is_folder:
                listing.folders.append(path)
            elif entry.is_file(follow_symlinks=False) or os.path.isfile(entry):
                listing.files.append(path)
        return listing

    def _rules_in(self, folder: str) -> list[_Rule]:
        """The ignore rules in force, the strongest first."""
        if not self._honour_ignores:
            return []
        if folder not in self._rules:
            inherited = self._rules_in(folder.rpartition("/")[0]) if folder else []
            place = self.root / folder / ".gitignore"
            text = place.read_text("utf-8-sig", "replace") if os.path.isfile(place) else ""
            own = [_rule(folder, line.rstrip()) for line in text.splitlines() if line.strip()]
            self._rules[folder] = [rule for rule in reversed(own) if rule] + inherited
        return self._rules[folder]


def _ignored(path: str, is_folder: bool, rules: list[_Rule]) -> bool:
    for rule in rules:
        if (is_folder or not rule.folders_only) and rule.pattern.fullmatch(path):
            return rule.ignores
    return False


def _rule(folder: str, line: str) -> _Rule | None:
    if line.startswith("#"):
        return None
    pattern = line.removeprefix("!").rstrip("/")
    anywhere = "" if "/" in pattern else "(?:.*/)?"
    prefix = re.escape(f"{folder}/") if folder else ""
    expression = re.compile(prefix + anywhere + globs.to_regex(pattern.lstrip("/")), re.S)
    return _Rule(expression, not line.startswith("!"), line.endswith("/"))
