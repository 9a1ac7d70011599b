"""What a language tells of how its test code hangs together, and what it is given for that."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, Protocol

from xtask.languages.listing import TestListing, above
from xtask.parsing.definitions import Code, Definition, Link
from xtask.parsing.references import References

WHOLE_FILE = -1
Chain = tuple[str, ...]
# A file, and a scope in it.
FileScope = tuple[str, int]


class Target(NamedTuple):
    """A definition, by its place among those of its file, or with WHOLE_FILE all of them."""

    path: str
    number: int


# A definition, and whether all of its members count, or only those that are named.
Lead = tuple[Target, bool]


class Gathered(NamedTuple):
    """What a search that began in `scopes` has so far, and the `members` which that names."""

    definitions: Mapping[Target, Definition]
    members: set[str]
    scopes: Sequence[FileScope]


class Resolving(Protocol):
    """The resolver, which works across languages. `discovery/helpers/resolver.py` explains each."""

    def code(self, path: str) -> Code: ...
    def definition(self, target: Target) -> Definition: ...
    def mentioned(self, target: Target) -> References: ...
    def is_test_code(self, target: Target) -> bool: ...
    def loaded_by(self, path: str, link: Link) -> list[tuple[str, Chain]]: ...
    def resolve(self, path: str, scope: int, chain: Chain, sure: bool = False) -> list[Target]: ...
    def by_name(self, path: str, scope: int, chain: Chain, sure: bool) -> list[Target]: ...
    def by_wildcard(self, path: str, scope: int, chain: Chain) -> list[Target]: ...
    def in_file(self, path: str, chain: Chain, sure: bool) -> list[Target]: ...


class Linker:
    """One language's rules in one repository. A subclass overrides those that its language has."""

    # What a runner calls in the `ambient` files.
    SETUP_EXPORTS: tuple[str, ...] = ()
    # Matches the canonical text of a function that installs a hook for all tests.
    INSTALLS_A_HOOK = "(?!)"

    def __init__(self, resolver: Resolving, listing: TestListing) -> None:
        self.resolver, self.listing = resolver, listing
        self._setup_files = cache(lambda folder: list(self.setup_files(folder)))

    def imported(self, module: str, chain: Chain, folder: str) -> list[tuple[str, Chain]]:
        """The files that `module.chain` may lead into, each with what is left of the chain."""
        return []

    def resolve(self, path: str, scope: int, chain: Chain, sure: bool) -> list[Target]:
        """A later wildcard import may replace a name, so those are followed even if it is found."""
        found = self.resolver.by_name(path, scope, chain, sure)
        return found + self.resolver.by_wildcard(path, scope, chain)

    def holds_only_tests(self, path: str) -> bool:
        """True of a file that is test code whatever its name: no block sets its tests apart."""
        return not any(definition.test_only for definition in self.resolver.code(path).definitions)

    def setup_files(self, folder: str) -> Iterable[str]:
        """The files that a runner's settings in this folder load. No settings are executed."""
        return ()

    def ambient(self, path: str) -> list[str]:
        """The files that the runner loads round a test file."""
        folders = reversed(list(above(posixpath.dirname(path))))
        return list(dict.fromkeys(file for base in folders for file in self._setup_files(base)))

    def loaded_before(self, path: str) -> Iterable[str]:
        """The test code that runs when a file is loaded, though that does not import it."""
        return ()

    def implied(self, reached: Gathered) -> Iterable[Lead]:
        """What counts with the definitions reached, though no name in them leads there."""
        return ()

    def used_by_example(self, path: str, text: str, mentions: References) -> Iterable[Target]:
        """The test code that a doc test of the file uses."""
        return ()

    def named(self, text: str, folder: str) -> Iterable[str]:
        """The files that a string in any language may mean as a module of this one."""
        return ()

    def run_by(self, flag: str, word: str, folder: str) -> Iterable[str]:
        """The files that a word of a command may mean as a module, by the flag before it."""
        return ()
