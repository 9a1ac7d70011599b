"""Searches a repository's tests for those that a new scaffold might cite."""

import re
from functools import cached_property

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.discovery.languages import language_of
from xtask.discovery.scope import Discovery
from xtask.discovery.source import named_like_a_test

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?)/")
# The words of `0031-lru-cache` or `DX-046-cache`, as a number and a slug.
_NUMBERED = re.compile(r"((?:[a-z]+ )?\d{3,}\w*) (.+)")


class TestSearch:
    """One search of the repository, which many cycles can share."""

    def __init__(self, discovery: Discovery) -> None:
        self._discovery = discovery

    def selectors_for(self, question: str) -> list[str]:
        """A selector for each test whose name is the question, ignoring case and punctuation."""
        return self._by_wording.get(digest.wording(question), [])

    def files_named_after(self, cycle: str) -> list[str]:
        found = {path for name in _names_of(cycle) for path in self._by_file_name.get(name, ())}
        return sorted(filter(self.is_test_file, found))

    def is_test_file(self, path: str) -> bool:
        if path not in self._candidates:
            return False
        try:
            declarations = self._discovery.sources[path].declarations
        except InputError:
            # No cycle has asked for this file, so what is wrong with it is no cycle's error.
            return False
        return any(declaration.kind == "test" for declaration in declarations)

    @cached_property
    def _candidates(self) -> set[str]:
        return {
            path
            for path in self._discovery.source_files
            if language_of(path).has_inline_tests
            or named_like_a_test(path)
            or _TEST_FOLDER.search(path)
        }

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._candidates:
            for name in _names_in(path):
                found.setdefault(name, []).append(path)
        return found

    @cached_property
    def _by_wording(self) -> dict[str, list[str]]:
        found: dict[str, dict[str, None]] = {}
        for path in filter(self.is_test_file, sorted(self._candidates)):
            source = self._discovery.sources[path]
            for test in source.declarations:
                if test.kind != "test" or test.pieces[-1]:
                    continue
                name = test.path[-1]
                bare = name.removeprefix(source.language.test_prefix)
                for wording in {digest.wording(name), digest.wording(bare)} - {""}:
                    found.setdefault(wording, {})[f"{path}::{name}"] = None
        return {wording: list(selectors) for wording, selectors in found.items()}


def _names_of(cycle: str) -> set[str]:
    """The cycle's name, and its number and slug where those are long enough to tell."""
    words = digest.wording(cycle)
    numbered = _NUMBERED.fullmatch(words)
    parts = numbered.groups() if numbered else ()
    return {words, *(part for part in parts if " " in part or part[0].isdigit())}


def _names_in(path: str) -> set[str]:
    """The words of the file's name and of each of its folders, less `test`."""
    parts = map(digest.wording, path.rpartition(".")[0].split("/"))
    return {re.sub(r"^(?:test|cycle) | (?:tests?|spec)$", "", part) for part in parts}
