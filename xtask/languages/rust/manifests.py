"""How Rust files hang together, as far as manifests and `mod` lines say without cargo."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.languages.listing import TestListing, above
from xtask.languages.rust import outline
from xtask.parsing.groups import grouped
from xtask.system import files

_MOD = re.compile(r"\bmod\s+(\w+)\s*;")


class Crates:
    def __init__(self, listing: TestListing) -> None:
        self._listing, self._tree = listing, listing.tree
        self._declared = cache(self._declared_in)

    def roots(self, name: str) -> list[str]:
        """The root files of the repository's libraries that go by this name."""
        return self._libraries.get(name, [])

    def mentioning(self, path: str) -> list[str]:
        """The files beside a module whose text may declare it, as `mod name;` does."""
        folder, _, name = path.removesuffix("/mod.rs").removesuffix(".rs").rpartition("/")
        return self._declared(folder).get(name, [])

    def _declared_in(self, folder: str) -> dict[str, list[str]]:
        beside = self._files_by_folder.get(folder, ())
        return grouped((name, file) for file in beside for name in _MOD.findall(self._text(file)))

    @cached_property
    def _files_by_folder(self) -> dict[str, list[str]]:
        paths = sorted(path for path in self._tree.own_files() if path.endswith(".rs"))
        return grouped((posixpath.dirname(path), path) for path in paths)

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
                given = library.get("name", manifest["package"]["name"])
                for name in {n.replace("-", "_") for n in (given, posixpath.basename(folder))}:
                    found.setdefault(name, []).append(root)
        return found

    def _text(self, path: str) -> str:
        with suppress(InputError):
            return self._listing.text(path)
        return ""


def is_in_a_switchable_module(root: Path, path: str) -> bool:
    """True if the `mod` item of a Rust file, or of one above it, has a `cfg`."""
    parents = list(possible_parents(path))
    for parent in parents:
        data = files.read_bytes(root, parent, limits.TEST_FILE_BYTES) or b""
        owns_folder = posixpath.basename(parent) in ("mod.rs", "lib.rs", "main.rs")
        for link in outline.module_links(parent, data, owns_folder):
            if link.conditional and not set(link.files).isdisjoint([path, *parents]):
                return True
    return False


def possible_parents(path: str, levels: int | None = None) -> Iterator[str]:
    """The files that may declare a module by cargo's layout, the nearest first."""
    for folder in list(above(posixpath.dirname(path)))[:levels]:
        yield from (posixpath.join(folder, name) for name in ("mod.rs", "lib.rs", "main.rs"))
        yield f"{folder}.rs"
