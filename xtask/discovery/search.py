"""Searches a repository's tests for those that a new scaffold might cite."""

import math
import re
from collections import Counter
from functools import cached_property

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.discovery.scope import Discovery
from xtask.discovery.source import named_like_a_test
from xtask.languages.registry import language_of
from xtask.parsing.groups import grouped

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?)/")
# The words of `0031-lru-cache` or `DX-046-cache`, as a number and a slug.
_NUMBERED = re.compile(r"((?:[a-z]+ )?\d{3,}\w*) (.+)")
_IDLE_WORD = re.compile(
    "a|an|the|is|are|it|its|does|do|can|be|of|to|in|on|and|for|with"
    "|given|when|then|should|shall|test|that"
)
_NEAREST = 3


class TestSearch:
    """One search of the repository, which many cycles can share."""

    def __init__(self, discovery: Discovery) -> None:
        self._discovery = discovery

    def selectors_for(self, question: str) -> list[str]:
        """A selector for each test whose name is the question, ignoring case and punctuation."""
        return list(dict.fromkeys(self._by_wording.get(digest.wording(question), ())))

    def count_named(self, question: str) -> int:
        return len(self._by_wording.get(digest.wording(question), ()))

    def nearest(self, question: str, title: str = "") -> list[str]:
        """Selectors of the tests whose names share the most telling words with the question.

        The words of a scenario's `title` count double.
        """
        wanted = Counter(_stems(question)) + Counter(_stems(title))
        shared = grouped((test, stem) for stem in wanted for test in self._by_stem.get(stem, ()))

        def score(selector: str) -> float:
            total = len(self._stems_of) + 1
            weights = (
                wanted[s] * math.log(total / len(self._by_stem[s]) + 1) for s in shared[selector]
            )
            return sum(weights) / math.sqrt(len(self._stems_of[selector]))

        def is_near(selector: str) -> bool:
            return len(shared[selector]) > 1 or min(len(wanted), len(self._stems_of[selector])) <= 2

        return sorted(filter(is_near, shared), key=lambda selector: (-score(selector), selector))[
            :_NEAREST
        ]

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
    def _stems_of(self) -> dict[str, set[str]]:
        selectors = {selector for alike in self._by_wording.values() for selector in alike}
        return {selector: _stems(selector.partition("::")[2]) for selector in selectors}

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        return grouped((stem, test) for test, stems in self._stems_of.items() for stem in stems)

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


def _stems(text: str) -> set[str]:
    words = digest.wording(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).split()
    telling = (word for word in words if not _IDLE_WORD.fullmatch(word))
    return {re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word) for word in telling}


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
