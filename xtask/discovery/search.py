"""Searches a repository's tests for those that a new scaffold might cite."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from xtask.core import digest, limits
from xtask.core.errors import InputError
from xtask.discovery.likeness import AddedLines, Asked, Candidate, Ranking
from xtask.discovery.scope import Discovery
from xtask.discovery.source import named_like_a_test, normalised
from xtask.discovery.terms import stems
from xtask.languages.registry import language_of
from xtask.parsing.groups import grouped
from xtask.system import files

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?)/")
# The words of `0031-lru-cache` or `DX-046-cache`, as a number and a slug.
_NUMBERED = re.compile(r"((?:[a-z]+ )?\d{3,}\w*) (.+)")
_NEAREST = 3


class TestSearch:
    """One search of the repository, which many cycles can share."""

    def __init__(self, discovery: Discovery) -> None:
        self.root, self._discovery = discovery.root, discovery

    def selectors_for(self, question: str) -> list[str]:
        """A selector for each test whose name is the question, ignoring case and punctuation."""
        return list(dict.fromkeys(self._by_wording.get(digest.wording(question), ())))

    def count_named(self, question: str) -> int:
        return len(self._by_wording.get(digest.wording(question), ()))

    def nearest(self, asked: Asked, added: AddedLines | None = None) -> list[str]:
        """Selectors of the few tests that fit best, if any fit. Those with `added` lines gain."""
        return self._ranking.fitting(asked, added)[:_NEAREST]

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
    def _ranking(self) -> Ranking:
        paths = filter(self.is_test_file, sorted(self._candidates))
        return Ranking([test for path in paths for test in self._tests_in(path)])

    def _tests_in(self, path: str) -> Iterator[Candidate]:
        source = self._discovery.sources[path]
        data = normalised(files.read_bytes(self.root, path, limits.TEST_FILE_BYTES) or b"")
        uses = Counter(test.path[-1] for test in source.declarations)
        file_name = path.rpartition("/")[2].partition(".")[0]
        for test, code in zip(source.declarations, source.code.tests, strict=True):
            if test.kind != "test":
                continue
            name = "*".join(test.pieces[-1]) or test.path[-1]
            is_shared = uses[name] > 1 and not test.dynamic
            selector = f"{path}::{source.name(test.path) if is_shared else name}"
            body = data[slice(*code.span)].decode(errors="replace")
            every = stems(" ".join((file_name, *test.path, body)))
            lines = range(test.line - 1, test.line + body.count("\n"))
            yield Candidate(selector, name, every, path, lines)

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        return grouped((name, path) for path in self._candidates for name in _names_in(path))

    @cached_property
    def _by_wording(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in filter(self.is_test_file, sorted(self._candidates)):
            source = self._discovery.sources[path]
            for test in source.declarations:
                if test.kind != "test" or test.pieces[-1]:
                    continue
                name = test.path[-1]
                forms = name, name.replace("`", ""), name.removeprefix(source.language.test_prefix)
                for wording in set(map(digest.wording, forms)) - {""}:
                    found.setdefault(wording, []).append(f"{path}::{name}")
        return found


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
