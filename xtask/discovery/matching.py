"""Ties a reported case to its place in the source."""

import re
from collections.abc import Iterator

from xtask.discovery import selectors
from xtask.parsing.cases import Case
from xtask.parsing.declarations import Declaration, SourceFile


class Matcher:
    """Finds the declaration that a case came from. More than one means that it cannot be told."""

    def __init__(self, source: SourceFile) -> None:
        self._all = source.declarations
        self._last_wins = source.language.last_definition_wins
        self._by_name: dict[str, list[int]] = {}
        self._by_path: dict[tuple[str, ...], list[int]] = {}
        self._by_line: dict[int, list[int]] = {}
        self._dynamic: list[int] = []
        self._macros: list[int] = []
        self._by_word: dict[str, list[int]] = {}
        self._used: set[int] = set()
        for index, declaration in enumerate(self._all):
            if declaration.kind == "macro":
                self._macros.append(index)
                for word in set(re.findall(r"\w+", declaration.text)):
                    self._by_word.setdefault(word, []).append(index)
                continue
            for line in range(declaration.line, declaration.head[1][0] + 1):
                self._by_line.setdefault(line, []).append(index)
            if declaration.pieces[-1]:
                self._dynamic.append(index)
            else:
                self._by_name.setdefault(_squeezed(declaration.path[-1]), []).append(index)
                self._by_path.setdefault(tuple(map(_squeezed, declaration.path)), []).append(index)

    def candidates(self, case: Case) -> list[int]:
        path = tuple(map(_squeezed, case.declared_as or case.path))
        for group in self._groups(case, path):
            if found := self._best(case, path, group):
                break
        else:
            return self._macros_for(path)
        twins = [self._all[index] for index in found]
        may_vary = any(twin.repeats or twin.dynamic or twin.conditional for twin in twins)
        if not (case.flat or may_vary):
            # Tests of one name report in the order in which they stand, unless the last wins.
            unused = [index for index in found if index not in self._used]
            found = unused[:1] if unused and not self._last_wins else found[-1:]
        self._used.update(found)
        return found

    def _groups(self, case: Case, path: tuple[str, ...]) -> Iterator[list[int]]:
        """The declarations to look among, the surest first. A transpiler may move lines."""
        if case.position:
            yield self._by_line.get(case.position[0], [])
        yield self._by_path.get(path, [])
        yield self._by_name.get(path[-1], []) + ([] if case.doubtful else self._dynamic)

    def _best(self, case: Case, path: tuple[str, ...], group: list[int]) -> list[int]:
        ranked: dict[tuple[bool, ...], list[int]] = {}
        for index in group:
            declaration = self._all[index]
            depth = self._matching_depth(declaration, path)
            if not depth or (declaration.kind == "suite") != case.suite:
                continue
            here = bool(
                case.position and declaration.head[0] <= case.position <= declaration.head[1]
            )
            whole = depth == len(declaration.path) == len(path)
            # A helper function adds suites that its tests do not show in the source.
            helped = depth == len(declaration.path) and declaration.repeats
            if here or whole or helped or case.flat:
                ranked.setdefault((here, whole, not declaration.pieces[-1]), []).append(index)
        return ranked[max(ranked)] if ranked else []

    @staticmethod
    def _matching_depth(declaration: Declaration, path: tuple[str, ...]) -> int:
        """How many names agree, counted from the test outwards."""
        names = zip(declaration.path[::-1], declaration.pieces[::-1], path[::-1], strict=False)
        for depth, (name, pieces, reported) in enumerate(names):
            if not selectors.fits([_squeezed(piece) for piece in pieces or [name]], reported):
                return depth
        return min(len(declaration.path), len(path))

    def _macros_for(self, path: tuple[str, ...]) -> list[int]:
        def in_reach(indexes: list[int]) -> list[int]:
            return [
                i for i in indexes if path[: len(self._all[i].path) - 1] == self._all[i].path[:-1]
            ]

        for name in reversed(path):
            if found := in_reach(self._by_word.get(name, [])):
                return found
        return in_reach(self._macros)


def _squeezed(name: str) -> str:
    """A name as every runner can report it: TAP turns a newline into a space, and trims."""
    return "".join(name.split())
