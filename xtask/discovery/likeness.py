"""Ranks tests by how well their words fit a question's."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from xtask.discovery.terms import is_negative, stems
from xtask.parsing.groups import grouped

# These were tuned on real commits. The manual's figures hold for these values only.
_TITLE, _HEADING, _STEPS = 3.0, 0.7, 1.0
_OUTSIDE_THE_NAME = 0.7
_SHARE_OF_THE_NAME = 0.3
_USUAL_STEMS, _FOR_LENGTH = 40, 0.1
_OPPOSITE = 0.85
_WRITTEN, _EDITED, _BESIDE, _UNTOUCHED = 1.0, 0.9, 0.8, 0.67
_FITS = 0.3

# The lines that a branch adds, counted from 0, in each file that it changes.
AddedLines = Mapping[str, frozenset[int]]


class Asked(NamedTuple):
    """A question. A scenario also has `steps`, and a `title` within its text."""

    text: str
    title: str = ""
    steps: str = ""


class Candidate(NamedTuple):
    """A test. `every` stem is of its name, its source, its suites or its file's name."""

    selector: str
    name: str
    every: frozenset[str]
    file: str
    lines: range


class Ranking:
    def __init__(self, tests: Sequence[Candidate]) -> None:
        self._count = len(tests)
        self._holders = Counter(stem for test in tests for stem in test.every)
        self._by_stem = grouped((stem, test) for test in tests for stem in stems(test.name))

    def fitting(self, asked: Asked, added: AddedLines | None) -> list[str]:
        """Selectors of the tests that fit, the best first. Without `added`, none is preferred."""
        weights = self._weights(asked)
        near = {test for stem in weights for test in self._by_stem.get(stem, ())}
        headline = asked.title or asked.text
        denies, may_deny = is_negative(headline), is_negative(f"{headline} {asked.steps}")

        def score(test: Candidate) -> float:
            is_opposite = not may_deny if is_negative(test.name) else denies
            fit = self._fit(test, weights) * (_OPPOSITE if is_opposite else 1)
            return fit * (_EDITED if added is None else _preference(test, added))

        ranked = sorted((-score(test), test.selector) for test in near)
        return list(dict.fromkeys(selector for minus, selector in ranked if -minus >= _FITS))

    def _weights(self, asked: Asked) -> dict[str, float]:
        weights = dict.fromkeys(stems(asked.text), _HEADING)
        weights |= dict.fromkeys(stems(asked.title or asked.text), _TITLE)
        for stem in stems(asked.steps):
            weights[stem] = weights.get(stem, 0) + _STEPS
        return {stem: weight * self._rarity([stem]) for stem, weight in weights.items()}

    def _fit(self, test: Candidate, weights: Mapping[str, float]) -> float:
        """How much of the question the test holds, and how much of its name was asked for."""
        name = stems(test.name)
        # Unlike `sum`, `fsum` does not depend on the order of a set.
        held = math.fsum(
            weights[stem] * (1 if stem in name else _OUTSIDE_THE_NAME)
            for stem in weights.keys() & test.every
        )
        of_question = held / math.fsum(weights.values())
        of_name = self._rarity(weights.keys() & name) / self._rarity(name)
        mean = math.pow(of_question, 1 - _SHARE_OF_THE_NAME) * math.pow(of_name, _SHARE_OF_THE_NAME)
        # A long test holds many words by chance.
        return mean * math.pow(_USUAL_STEMS / len(test.every), _FOR_LENGTH)

    def _rarity(self, some: Iterable[str]) -> float:
        return math.fsum(math.log1p((self._count + 1) / (self._holders[s] + 1)) for s in some)


def _preference(test: Candidate, added: AddedLines) -> float:
    if test.file not in added:
        return _UNTOUCHED
    new = len(added[test.file].intersection(test.lines))
    return _WRITTEN if new > len(test.lines) / 2 else _EDITED if new else _BESIDE
