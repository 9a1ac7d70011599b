"""Finds the files of test code that an import, or a path in a string or a command, means."""

import os
import posixpath
import re
from collections.abc import Iterator, Set
from functools import cached_property
from pathlib import Path

from xtask.discovery.paths import is_test_code
from xtask.languages.javascript import outline as javascript
from xtask.system.tree import Tree

Chain = tuple[str, ...]

_SCRIPT_ENDINGS = (*javascript.LANGUAGE.extensions, ".json")
# A word of a command, unless output is sent to it, and what before it says that it is no input.
_WORD = re.compile(r">+\s*\S+|(=|(?<!\S)(?:cd|-[CImp])\s+)?([\w@+./-]+)")
_CHANGE_OF_FOLDER = re.compile(r"(?<![\w-])cd\s+[\"']?([\w@+./-]+)")


class Modules:
    """One repository's files of test code, by the ways in which other files name them."""

    def __init__(self, root: Path, tree: Tree) -> None:
        self._root, self._tree = root, tree

    def exists(self, path: str) -> bool:
        return not path.startswith(("../", "/")) and os.path.isfile(f"{self._root}/{path}")

    def named(self, text: str, folder: str, beside: Set[str] = frozenset()) -> list[str]:
        """The files that a string or a word of a command may name, seen from a folder.

        The strings `beside` it may name its folder.
        """
        if not 0 < len(text) <= 300 or "\n" in text or "*" in text:
            return []
        if "." not in text and "/" not in text:
            return self._mocks.get(text, [])
        for base in (folder, ""):
            path = _joined(base, text)
            if self._is_listed(path):
                return [path]
        # As in `join(__dirname, '..', 'fixtures', 'a.json')`: the nearest, or else the only one.
        ending = self._ending_in(text)
        folders = {posixpath.basename(string.rstrip("/")) for string in beside} if ending else ()
        parents = ((path, posixpath.basename(path.removesuffix(text)[:-1])) for path in ending)
        if in_named_folders := [path for path, parent in parents if parent and parent in folders]:
            return in_named_folders
        for base in filter(None, above(folder)) if ending else ():
            if near := [path for path in ending if path.startswith(f"{base}/")]:
                # A bare name that several files further off have is more likely one that it writes.
                return near if base == folder or "/" in text or not near[1:] else []
        if text.startswith("."):
            return list(filter(self._is_listed, self.javascript(text, folder)))
        if text.startswith(("@", "~", "#")):
            aliased = self.javascript(text, folder) if "/" in text else []
            return [*self._mocks.get(posixpath.basename(text), []), *aliased]
        is_the_only = len(ending) == 1 and not self.exists(text)
        return ending if is_the_only else []

    def in_command(self, command: str, folder: str, *, with_folders: bool = False) -> Iterator[str]:
        """The files that a command names, by their paths or as Python's modules."""
        folders = [folder, *(_joined(folder, path) for path in _CHANGE_OF_FOLDER.findall(command))]
        for before, word in _WORD.findall(command):
            for base in folders if word else ():
                yield from self.named(word.lstrip("/"), base)
                if before.strip() in ("-m", "-p"):
                    modules = self.python(f"{word}.__main__", (), base) or self.python(
                        word, (), base
                    )
                    yield from (path for path, _ in modules)
            inside = f"{_joined(folder, word)}/"
            if with_folders and word and not before and is_test_code(inside):
                listed = (path for paths in self._by_name.values() for path in paths)
                yield from (path for path in listed if path.startswith(inside))

    def javascript(self, specifier: str, folder: str) -> list[str]:
        """The files that an import may load, with the manual mock of one."""
        if specifier.startswith("node:"):
            return []
        if specifier.startswith("."):
            target = _joined(folder, specifier.partition("?")[0])
            mock = posixpath.join(
                posixpath.dirname(target), "__mocks__", posixpath.basename(target)
            )
            found = (next(filter(self.exists, _spellings(path)), "") for path in (target, mock))
            return [path for path in found if path and is_test_code(path)]
        # An alias such as `@/test/utils`, `#helpers` or `@test/helpers`, by what the path ends in.
        whole = specifier.lstrip("@#~$/")
        tails = [whole, whole.partition("/")[2]] if whole != specifier else [whole]
        for tail in filter(None, tails):
            names = (*_spellings(tail), *_spellings(f"{tail}/src"))
            if paths := [path for name in names for path in self._ending_in(name)]:
                return paths
        return []

    def python(self, module: str, chain: Chain, folder: str) -> list[tuple[str, Chain]]:
        """The files that `module.chain` may lead into, each with what is left of the chain."""
        named = tuple(filter(None, module.split(".")))
        levels = len(module) - len(module.lstrip("."))
        bases = [_joined(folder, "../" * (levels - 1) or ".")] if levels else list(above(folder))
        whole = (*named, *chain)
        for length in range(len(whole), len(named) - 1, -1):
            stem = "/".join(whole[:length])
            names = [f"{stem}.py", f"{stem}/__init__.py"] if stem else ["__init__.py"]
            known = [path for name in names for path in self._ending_in(name)]
            paths = [
                path
                for path in (_joined(b, name) for b in bases for name in names)
                if path in known
            ]
            if not paths and not levels:
                # On a `pythonpath` that we do not know, which is never inside a package.
                paths = [
                    path
                    for name in names
                    for path in self._ending_in(name)
                    if not self.exists(path.removesuffix(name) + "__init__.py")
                ]
            if paths:
                return [(path, whole[length:]) for path in paths]
        return []

    def conftests(self, folder: str) -> list[str]:
        return list(filter(self.exists, (_joined(base, "conftest.py") for base in above(folder))))

    def packages(self, folder: str) -> list[str]:
        """The `__init__.py` files of test code that Python runs before a module in the folder."""
        return list(
            filter(self._is_listed, (_joined(base, "__init__.py") for base in above(folder)))
        )

    def script(self, path: str) -> str:
        """The file that a JavaScript setting means by this path, if any. It may be any code."""
        return next(filter(self.exists, _spellings(posixpath.normpath(path))), "")

    def _is_listed(self, path: str) -> bool:
        """True of a file of test code that git does not ignore."""
        return path in self._by_name.get(posixpath.basename(path), ())

    @cached_property
    def _mocks(self) -> dict[str, list[str]]:
        """The manual mocks, by the name of the module that each stands for."""
        found: dict[str, list[str]] = {}
        for name, paths in self._by_name.items():
            if mocks := [path for path in paths if "/__mocks__/" in f"/{path}"]:
                found.setdefault(name.rpartition(".")[0], []).extend(mocks)
        return found

    def _ending_in(self, tail: str) -> list[str]:
        same_name = self._by_name.get(posixpath.basename(tail), ())
        return [path for path in same_name if f"/{path}".endswith(f"/{tail}")]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in filter(is_test_code, self._tree.own_files()):
            found.setdefault(posixpath.basename(path), []).append(path)
        return found


def above(folder: str) -> Iterator[str]:
    """The folder and each above it, up to the root, which is ""."""
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def _joined(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def _spellings(path: str) -> Iterator[str]:
    """The files that a JavaScript import of this path may mean. `a.js` may be `a.ts`."""
    yield path
    for stem in dict.fromkeys([path, re.sub(r"\.[cm]?jsx?$", "", path), f"{path}/index"]):
        yield from (stem + ending for ending in _SCRIPT_ENDINGS)
