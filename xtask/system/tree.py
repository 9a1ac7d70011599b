"""Lists a repository's files, and those that a glob names.

`.gitignore` files are read here and not through git, so that a copy without git, or a user with
other global excludes, sees the same files. Git is only asked what it tracks, which always counts.
"""

import os
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from xtask.core import globs, ignores
from xtask.core.errors import InputError
from xtask.system import index
from xtask.system.files import inside, is_root

_NEVER_ENTERED = {".git", "node_modules", "__pycache__"}
_SIGNS_OF_A_BUILD = {"CACHEDIR.TAG", "pyvenv.cfg"}


class _Folder(NamedTuple):
    """A folder to list. In an `ignored` one, only tracked files count."""

    path: str
    ignored: bool = False


class _Listing(NamedTuple):
    files: list[str]
    folders: list[_Folder]
    readable: bool = True


class _Context(NamedTuple):
    """The folder of the innermost repository, and its ignore rules with the strongest first."""

    repository: str = ""
    rules: tuple[ignores.Rule, ...] = ()


class _Above(NamedTuple):
    """The root's place in its repository, and the ignore rules of the folders above it there."""

    prefix: str = ""
    rules: tuple[ignores.Rule, ...] = ()


class Tree:
    """A view of the files as they are when first asked for."""

    def __init__(self, root: Path, *, honour_ignores: bool = True) -> None:
        self.root = root
        # The files listed so far that would be ignored if git did not track them.
        self.force_added: set[str] = set()
        self._honour_ignores = honour_ignores
        self._listings: dict[_Folder, _Listing] = {}
        self._contexts: dict[str, _Context] = {}
        self._index = cache(lambda repository: index.read(root / repository))

    def own_files(self) -> Iterator[str]:
        """Every file but those in hidden folders and in other roots nested in this one."""
        pending = [_Folder("")]
        while pending:
            folder = pending.pop()
            listing = self._listing(folder)
            # One that git knows nothing of is another program's, such as a database's.
            if not listing.readable and self._is_tracked(folder.path):
                raise _unreadable(folder.path)
            yield from listing.files
            pending += filter(self._is_own, reversed(listing.folders))

    def expand(self, pattern: str) -> list[str]:
        """The files that a path, folder or glob names. A file named in full is never ignored."""
        place = inside(self.root, pattern)
        if os.path.isfile(place):
            return [pattern]
        if os.path.isdir(place):
            self._check_not_sparse(pattern)
            return self._below("" if pattern == "." else pattern, None)
        if not globs.is_glob(pattern):
            return []
        self._check_not_sparse(pattern)
        parts = pattern.split("/")
        fixed = next(number for number, part in enumerate(parts) if globs.is_glob(part))
        start = "/".join(parts[:fixed])
        inside(self.root, start or ".")
        depth = None if "**" in pattern else len(parts) - fixed
        found = [path for path in self._below(start, depth) if globs.matches(path, pattern)]
        if not globs.has_wildcard(pattern):
            # Braces alone spell out names, and some may be folders.
            for folder, _ in self._walk(start, depth and depth + 1):
                if globs.matches(folder, pattern):
                    found += self._below(folder, None)
        return sorted(set(found))

    @cached_property
    def _above(self) -> _Above:
        return _read_above(self.root) if self._honour_ignores else _Above()

    def _below(self, start: str, depth: int | None) -> list[str]:
        found: list[str] = []
        for folder, listing in self._walk(start, depth):
            if not listing.readable:
                raise _unreadable(folder)
            if start and not (listing.files or listing.folders):
                self._check_no_empty_submodule(folder)
            found += listing.files
        return sorted(found)

    def _walk(self, start: str, depth: int | None) -> Iterator[tuple[str, _Listing]]:
        level = [_Folder(start)]
        while level and depth != 0:
            yield from ((folder.path, self._listing(folder)) for folder in level)
            level = [inner for folder in level for inner in self._listing(folder).folders]
            depth = depth and depth - 1

    def _check_not_sparse(self, pattern: str) -> None:
        if not index.may_be_sparse(self.root):
            return
        for path in self._index("").skipped:
            if globs.covered(path, [pattern]) and not os.path.lexists(self.root / path):
                raise InputError(
                    f"`{pattern}` names this file, which the sparse checkout leaves out. "
                    "Add its folder with `git sparse-checkout add`.",
                    path,
                )

    def _check_no_empty_submodule(self, folder: str) -> None:
        if folder in self._index("").submodules and not (self.root / folder / ".git").exists():
            raise InputError(
                "This submodule is not checked out. Run `git submodule update --init --recursive`.",
                folder,
            )

    def _is_own(self, folder: _Folder) -> bool:
        if folder.path.rpartition("/")[2].startswith("."):
            return False
        docs = f"{folder.path}/docs"
        has_docs = any(inner.path == docs for inner in self._listing(folder).folders)
        return not (has_docs and is_root(self.root / folder.path))

    def _listing(self, folder: _Folder) -> _Listing:
        if folder not in self._listings:
            self._listings[folder] = self._read(*folder)
        return self._listings[folder]

    def _read(self, folder: str, all_ignored: bool) -> _Listing:
        try:
            with os.scandir(f"{self.root}/{folder}") as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except (FileNotFoundError, NotADirectoryError):
            return _Listing([], [])
        except PermissionError:
            return _Listing([], [], readable=False)
        names = {entry.name for entry in entries}
        if ".git" in names:
            all_ignored = False
        if folder and self._honour_ignores and names & _SIGNS_OF_A_BUILD:
            all_ignored = True
        rules = self._context(folder).rules if self._honour_ignores else ()
        listing = _Listing([], [])
        for entry in entries:
            if entry.name in _NEVER_ENTERED:
                continue
            path = f"{folder}/{entry.name}" if folder else entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            ignored = all_ignored or ignores.is_ignored(self._above.prefix + path, is_folder, rules)
            if ignored and not self._is_tracked(path):
                continue
            if is_folder:
                listing.folders.append(_Folder(path, ignored))
            elif entry.is_file(follow_symlinks=False) or os.path.isfile(entry):
                listing.files.append(path)
                if ignored:
                    self.force_added.add(path)
        return listing

    def _is_tracked(self, path: str) -> bool:
        repository = self._context(path.rpartition("/")[0]).repository
        return path.removeprefix(f"{repository}/") in self._index(repository).tracked

    def _context(self, folder: str) -> _Context:
        if folder not in self._contexts:
            if not folder:
                context = _Context("", self._above.rules)
            elif os.path.lexists(f"{self.root}/{folder}/.git"):
                context = _Context(folder)
            else:
                context = self._context(folder.rpartition("/")[0])
            nearest = _rules_in(f"{self.root}/{folder}", self._above.prefix + folder)
            self._contexts[folder] = context._replace(rules=nearest + context.rules)
        return self._contexts[folder]


def _rules_in(place: str, from_top: str) -> tuple[ignores.Rule, ...]:
    file = f"{place}/.gitignore"
    if not os.path.isfile(file) or os.path.islink(file):
        return ()
    return ignores.parse(from_top.removesuffix("/"), Path(file).read_bytes())


def _read_above(root: Path) -> _Above:
    """Nothing if the repository ignores the root itself, as a home folder's may."""
    top = next((up for up in (root, *root.parents) if os.path.lexists(up / ".git")), root)
    prefix = ""
    rules: tuple[ignores.Rule, ...] = ()
    for name in root.relative_to(top).parts:
        rules = _rules_in(f"{top}/{prefix}", prefix) + rules
        if ignores.is_ignored(prefix + name, True, rules):
            return _Above()
        prefix += f"{name}/"
    return _Above(prefix, rules)


def _unreadable(folder: str) -> InputError:
    return InputError(
        "This folder cannot be read, so its files would be left out. "
        "Make it readable, or list it in `.gitignore`.",
        folder,
    )
