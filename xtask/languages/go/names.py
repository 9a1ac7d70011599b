"""Ties the names that Go reports to the declarations of a package's files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from tree_sitter import Node

from xtask.languages.go import outline
from xtask.parsing import syntax
from xtask.parsing.cases import Case
from xtask.parsing.declarations import SourceFile
from xtask.parsing.groups import grouped

_FUNCTION = re.compile(rb"(?:^|;) *func\s+((?:Test|Fuzz|Example)[^\s(]*)\s*\(", re.M)
_METHOD = re.compile(rb"\bfunc\s*\([^()]*\)\s*Test[^\s(]*\s*\(\s*\)")
# `a#01` is the second subtest named `a`.
_TWIN = re.compile(r"(.+)#(\d{2,6})")


class Method(NamedTuple):
    """A test of a suite, as testify has them."""

    file: str
    line: int
    name: str
    receiver: str


class Package:
    """The text of the test files that are built together, by name."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self._distances = cache(self._distances_from)

    def functions(self, *files: str) -> list[str]:
        """The names of all that may be a test at the top level of these files."""
        names = (name for file in files for name in _FUNCTION.findall(self.files[file]))
        return [name.decode(errors="replace") for name in dict.fromkeys(names)]

    @cached_property
    def methods(self) -> list[Method]:
        return [
            Method(file, node.start_point.row + 1, syntax.field(node, "name"), receiver)
            for file, node in self._declarations
            if (receiver := outline.receiver_of(node)) and outline.is_a_test(node)
        ]

    def method_of(self, path: Sequence[str]) -> tuple[int, Method] | None:
        """The method that a test is or stands in, with the depth of its name in the path.

        Of several types with such a method, it is of the one that the test function names soonest.
        """
        for depth, name in enumerate(path[1:], 1):
            if namesakes := self._methods_by_name.get(_without_number(name)[0]):
                steps = self._distances(path[0])
                near = grouped((steps[m.receiver], m) for m in namesakes if m.receiver in steps)
                if near and len(nearest := near[min(near)]) == 1:
                    return depth, nearest[0]
        return None

    def starters_of(self, file: str) -> set[str]:
        """The test functions that may run a method of the file."""
        suites = {method.receiver for method in self.methods if method.file == file}
        every = self.functions(*self.files) if suites else ()
        return {name for name in every if not suites.isdisjoint(self._distances(name))}

    @cached_property
    def _declarations(self) -> list[tuple[str, Node]]:
        """Only a package with suites is parsed."""
        files = self.files if any(map(_METHOD.search, self.files.values())) else {}
        return [(file, n) for file in files for n in outline.parse(files[file]).named_children]

    @cached_property
    def _methods_by_name(self) -> dict[str, list[Method]]:
        return grouped((method.name, method) for method in self.methods)

    @cached_property
    def _mentions(self) -> dict[str, list[str]]:
        """The words of each function, variable and type."""
        return grouped(
            (name, word)
            for _, node in self._declarations
            if not outline.receiver_of(node)
            for part in (node.named_children if node.type != "function_declaration" else [node])
            if (name := syntax.field(part, "name"))
            for word in set(re.findall(r"\w+", syntax.text(part)))
        )

    def _distances_from(self, function: str) -> dict[str, int]:
        """Through how many declarations the function names each word."""
        distances, pending = {function: 0}, [function]
        for name in pending:
            for word in self._mentions.get(name, ()):
                if word not in distances:
                    distances[word] = distances[name] + 1
                    pending.append(word)
        return distances


class FileNames:
    """One file's declarations, by the names under which Go reports them."""

    def __init__(self, source: SourceFile, package: Package) -> None:
        self._all, self._package = source.declarations, package
        self._file = source.path.rpartition("/")[2]
        self._inside = grouped(((d.parent, d.path[-1]), n) for n, d in enumerate(self._all))
        tops = {(d.line, d.path[0]): n for n, d in enumerate(self._all) if d.parent is None}
        own = (method for method in package.methods if method.file == self._file)
        self._methods = {m: tops.pop((m.line, m.name)) for m in own if (m.line, m.name) in tops}
        self._functions = {name: index for (_, name), index in tops.items()}
        # If Go runs one that we took for no test, its result must not be lost.
        self._unread = set(package.functions(self._file))

    @cached_property
    def starters(self) -> set[str]:
        """The test functions that must run for all of its tests to."""
        return {*self._functions, *self._unread, *self._package.starters_of(self._file)}

    def tied(self, case: Case) -> Iterator[Case]:
        """The case with its declaration, if it is of this file."""
        depth, method = self._package.method_of(case.path) or (0, None)
        function = self._functions.get(case.path[0])
        if method in self._methods:
            yield self._below(self._methods[method], depth, case)
        elif function is None:
            yield from [case] * (case.path[0] in self._unread)
        elif not method:
            yield self._below(function, 0, case)
        elif case.status in ("pass", "skipped"):
            # Another file's method, which only counts towards the state of its starter.
            yield case._replace(suite=True)

    def _below(self, index: int, depth: int, case: Case) -> Case:
        """A case that the source does not spell belongs to the innermost test that it does."""
        for name in case.path[depth + 1 :]:
            bare, number = _without_number(name)
            twins = self._inside.get((index, name)) or self._inside.get((index, bare), [])[number:]
            if not twins:
                break
            index = twins[0]
        declaration = self._all[index]
        declared_as = None if declaration.path == case.path else declaration.path
        return case._replace(position=declaration.head[0], declared_as=declared_as)


def _without_number(name: str) -> tuple[str, int]:
    twin = _TWIN.fullmatch(name)
    return (twin[1], int(twin[2])) if twin else (name, 0)
