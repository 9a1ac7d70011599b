"""A Go test leans on all the test code of its package, and on the test code that this imports."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property

from xtask.languages.go.outline import TEST_FILE
from xtask.languages.linker import WHOLE_FILE, Gathered, Lead, Linker, Resolving, Target
from xtask.languages.listing import TestListing, above, joined
from xtask.parsing.groups import grouped

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.M)
_EMBED = re.compile(r"^\s*//go:embed (.+)", re.M)
# A folder of data in a string, as in `"../fixtures/*.json"`.
_DATA = re.compile(r'["`/](testdata|fixtures|_*snapshots_*)["`/]')


class GoLinker(Linker):
    def __init__(self, resolver: Resolving, listing: TestListing) -> None:
        super().__init__(resolver, listing)
        self._leads = cache(
            lambda folder: [(Target(p, WHOLE_FILE), True) for p in self._all(folder)]
        )

    def ambient(self, path: str) -> list[str]:
        return [path]

    def implied(self, reached: Gathered) -> Iterator[Lead]:
        for path in {path for path, _ in reached.scopes if path.endswith(TEST_FILE)}:
            yield from self._leads(posixpath.dirname(path))

    def _all(self, package: str) -> set[str]:
        found: set[str] = set()
        folders = [package]
        for folder in folders:
            data = {joined(folder, "testdata")}
            for path in self._by_folder.get(folder, ()):
                if folder == package or not path.endswith(TEST_FILE):
                    text = self.listing.text(path)
                    found |= {path, *self._embedded(folder, text)}
                    names = set(_DATA.findall(text))
                    data |= {joined(base, name) for base in above(folder) for name in names}
                    folders += sorted(set(self._imported_by(path)) - set(folders))
            inside = tuple(f"{place}/" for place in data)
            found.update(path for path in self.listing if path.startswith(inside))
        return found

    def _imported_by(self, path: str) -> Iterator[str]:
        for definition in self.resolver.code(path).definitions:
            if definition.link:
                yield from self._by_import_path.get(definition.link.module, ())

    def _embedded(self, folder: str, text: str) -> Iterator[str]:
        for pattern in " ".join(_EMBED.findall(text)).split():
            place = joined(folder, pattern.strip('"`').removeprefix("all:"))
            if not place.startswith(("..", "/")):
                yield from filter(self.listing.exists, self.listing.tree.expand(place))

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        paths = (path for path in self.listing if path.endswith(".go"))
        return grouped((posixpath.dirname(path), path) for path in paths)

    @cached_property
    def _by_import_path(self) -> dict[str, list[str]]:
        return grouped((self._import_path(folder), folder) for folder in self._by_folder)

    def _import_path(self, folder: str) -> str:
        for base in above(folder):
            if module := _MODULE.search(self.listing.text(joined(base, "go.mod"))):
                return joined(module[1], folder.removeprefix(base).lstrip("/"))
        return ""
