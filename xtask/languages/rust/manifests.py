"""How Rust files hang together, as far as manifests and `mod` lines say without cargo."""

import posixpath
import re
import tomllib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.system import files
from xtask.system.tree import Tree


class Crates:
    def __init__(self, root: Path, tree: Tree) -> None:
        self._root, self._tree = root, tree
        self._declared: dict[str, dict[str, list[str]]] = {}

    def roots(self, name: str) -> list[str]:
        """The root files of the repository's libraries that go by this name."""
        return self._libraries.get(name, [])

    def mentioning(self, path: str) -> list[str]:
        """The files beside a module whose text may declare it, as `mod name;` does."""
        folder, _, name = path.removesuffix("/mod.rs").removesuffix(".rs").rpartition("/")
        if folder not in self._declared:
            by_name = self._declared[folder] = {}
            for file in self._files_by_folder.get(folder, ()):
                for declared in re.findall(r"\bmod\s+(\w+)\s*;", self._text(file)):
                    by_name.setdefault(declared, []).append(file)
        return self._declared[folder].get(name, [])

    @cached_property
    def _files_by_folder(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in sorted(path for path in self._tree.own_files() if path.endswith(".rs")):
            found.setdefault(posixpath.dirname(path), []).append(path)
        return found

    @cached_property
    def _libraries(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        manifests = (p for p in self._tree.own_files() if posixpath.basename(p) == "Cargo.toml")
        for path in sorted(manifests):
            # A workspace's manifest has no package, and one among the tests' data may be anything.
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                manifest = tomllib.loads(self._text(path))
                library, folder = manifest.get("lib", {}), posixpath.dirname(path)
                root = posixpath.normpath(posixpath.join(folder, library.get("path", "src/lib.rs")))
                # A dependency that is renamed often takes its folder's name.
                names = (
                    library.get("name", manifest["package"]["name"]),
                    posixpath.basename(folder),
                )
                for name in {name.replace("-", "_") for name in names}:
                    found.setdefault(name, []).append(root)
        return found

    def _text(self, path: str) -> str:
        with suppress(InputError):
            data = files.read_bytes(self._root, path, limits.TEST_FILE_BYTES)
            return files.decode_leniently(data or b"")
        return ""
