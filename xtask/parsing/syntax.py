"""What the language modules share: parsing with tree-sitter, and the outline they return."""

import re
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache
from typing import Literal, NamedTuple

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from xtask.core import limits
from xtask.core.errors import InputError

Kind = Literal["test", "suite", "macro"]


class Found(NamedTuple):
    """A test, a suite, or a macro call that may make tests. Offsets count bytes.

    A name that is only known at run time has its fixed `pieces`, between which anything may stand.
    """

    kind: Kind
    name: str
    start: int
    end: int
    head_end: int
    pieces: tuple[str, ...] = ()
    conditional: bool = False
    repeats: bool = False
    definition: tuple[int, int] | None = None
    files: tuple[str, ...] = ()
    focused: bool = False
    expected_failure: bool = False


class Rewrite(NamedTuple):
    """What stands for a range of the source in its canonical text."""

    start: int
    end: int
    text: str


class Outline(NamedTuple):
    """All that a language's module finds in a file.

    `finer` rewrites serve digests alone, since fingerprints can never change. `harmless` ranges may
    hold an error of the grammar's, which is known to end there.
    """

    root: Node
    found: list[Found]
    comments: list[Node]
    rewrites: list[Rewrite]
    imports: frozenset[str] = frozenset()
    finer: Sequence[Rewrite] = ()
    harmless: Sequence[tuple[int, int]] = ()

    @property
    def finest(self) -> list[Rewrite]:
        replaced = {(start, end) for start, end, _ in self.finer if start < end}
        return [*(rewrite for rewrite in self.rewrites if rewrite[:2] not in replaced), *self.finer]

    @property
    def is_unsure(self) -> bool:
        """True if the grammar may have misread where statements begin and end."""
        pending = [self.root]
        while pending:
            node = pending.pop()
            if not (node.is_error or node.is_missing):
                pending += [child for child in node.children if child.has_error]
            elif not any(a <= node.start_byte and node.end_byte <= b for a, b in self.harmless):
                return True
        return False


class DocTest(NamedTuple):
    """An example. `path` names the item that it documents, and `text` is canonical."""

    path: tuple[str, ...]
    line: int
    text: str


class Nesting:
    """Holds a file's declarations, met in source order, to the limit of nesting.

    Each level costs time in proportion to its depth, so a language asks before it works on one.
    """

    def __init__(self, path: str, data: bytes) -> None:
        self._path, self._data = path, data
        self._ends: list[int] = []

    def enter(self, start: int, end: int) -> None:
        """Notes a declaration by its offsets. Raises InputError if it lies too deep."""
        while self._ends and self._ends[-1] <= start:
            self._ends.pop()
        if len(self._ends) >= limits.NESTING:
            message = f"Tests are nested over the limit of {limits.NESTING} deep. Flatten them."
            raise InputError(message, self._path, self._data.count(b"\n", 0, start) + 1)
        self._ends.append(end)


def parse(grammar: Callable[[], object], data: bytes) -> Node:
    return Parser(_language(grammar)).parse(data).root_node


def capture(grammar: Callable[[], object], query: str, root: Node) -> dict[str, list[Node]]:
    """The nodes of each capture, in source order."""
    found = QueryCursor(_query(grammar, query)).captures(root)
    return {
        name: sorted(nodes, key=lambda node: (node.start_byte, -node.end_byte))
        for name, nodes in found.items()
    }


def by_keyword(root: Node, keyword: bytes, types: Set[str]) -> Iterator[Node]:
    """The nodes of these types below the root that hold the keyword. It is quicker than a walk."""
    for found in re.finditer(rb"\b%s\b" % keyword, root.text or b""):
        offset = root.start_byte + found.start()
        word = root.descendant_for_byte_range(offset, offset + len(keyword))
        if word and word.parent and word.parent.type in types:
            yield word.parent


def outwards(node: Node | None) -> Iterator[Node]:
    """The node, and each one around it."""
    while node:
        yield node
        node = node.parent


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def literal(node: Node, value: str) -> Rewrite:
    """Rewrites a literal as its value in hex, so that the rules for layout cannot reach into it."""
    return Rewrite(node.start_byte, node.end_byte, f'"{spelt(value)}"')


def spelt(value: str) -> str:
    return value.encode(errors="surrogatepass").hex()


def blank(node: Node) -> Rewrite:
    return Rewrite(node.start_byte, node.end_byte, " ")


def mark(offset: int, sign: str) -> Rewrite:
    return Rewrite(offset, offset, sign)


def idle_brackets(
    node: Node, enclosures: Set[str], unless: Set[str] = frozenset()
) -> list[Rewrite]:
    """Blanks the brackets round an expression that stands alone in one of the `enclosures`."""
    alone = node.parent is not None and node.parent.type in enclosures
    if not alone or any(child.type in unless for child in node.named_children):
        return []
    return [blank(node.children[0]), blank(node.children[-1])]


@cache
def _language(grammar: Callable[[], object]) -> Language:
    return Language(grammar())


@cache
def _query(grammar: Callable[[], object], query: str) -> Query:
    return Query(_language(grammar), query)
