"""A source file as the tests and suites that it declares."""

from typing import NamedTuple

from xtask.core import digest
from xtask.core.formats import TestRecord
from xtask.core.model import Problem
from xtask.parsing.definitions import Code
from xtask.parsing.grammar import Grammar
from xtask.parsing.markers import Marker
from xtask.parsing.syntax import Kind

# Ends the key under which a file's doc tests go, apart from its other tests. No path holds it.
DOC = "\0doc"


def key_of(test: TestRecord) -> str:
    """The key of the source that declares the test."""
    return test.file + DOC * test.doc


class Declaration(NamedTuple):
    """A test, a suite, or a macro call that may make tests.

    `path` names it from the outermost suite in; `pieces` has an entry for each of those names.
    `head` is where the call stands, as two (line, column) pairs. A macro keeps its canonical
    `text`, since the names to leave out of its fingerprint are only known after a run. It is
    `focused` by a `.only`, and an `expected_failure` if it is marked as known to fail. A doc test
    keeps its `text` too.
    """

    kind: Kind
    path: tuple[str, ...]
    pieces: tuple[tuple[str, ...], ...]
    head: tuple[tuple[int, int], tuple[int, int]]
    fingerprint: str
    markers: tuple[Marker, ...] = ()
    conditional: bool = False
    repeats: bool = False
    parent: int | None = None
    text: str = ""
    files: tuple[str, ...] = ()
    focused: bool = False
    expected_failure: bool = False

    @property
    def line(self) -> int:
        return self.head[0][0]

    @property
    def dynamic(self) -> bool:
        """True if part of its full name is only known at run time."""
        return any(self.pieces)


class SourceFile(NamedTuple):
    """A parsed file. `text` is its whole canonical text, and `markers` claim all of it.

    With `doc`, it is only the examples in the file's documentation.
    """

    path: str
    language: Grammar
    declarations: tuple[Declaration, ...]
    text: str
    markers: tuple[Marker, ...] = ()
    unattached_markers: tuple[Marker, ...] = ()
    imports: frozenset[str] = frozenset()
    warnings: tuple[Problem, ...] = ()
    code: Code = Code()
    doc: bool = False

    @property
    def key(self) -> str:
        return self.path + DOC * self.doc

    @property
    def fingerprint(self) -> str:
        return digest.fingerprint(self.text)

    def name(self, path: tuple[str, ...]) -> str:
        """A test's full name, as the language spells it."""
        return self.language.separator.join(path)
