"""Tells test code that was only moved, renamed or added to from test code that was edited."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from xtask.discovery.source import normalised
from xtask.languages.registry import language_of
from xtask.parsing.canonical import CanonicalText
from xtask.parsing.syntax import Found

_BLOCK = re.compile(r".*(?:block|_body|declaration_list|statement_list)|decorated_definition")
_TABLE = re.compile(
    r"list|array|array_expression|tuple|set|dictionary|object|token_tree|literal_value"
)
_ASSERTION = re.compile(r"(?:await )?(?:self\.)?(?:\w*assert|expect|require\.|t\.(?!test|Run))")
# An addition of this kind keeps the older statements from counting.
_SWITCH = re.compile(r"skip|xfail|should_panic|\bexit\(|\.(?:todo|only)\b", re.I)
_ASSIGNMENT = re.compile(r"([\w.]+)=(?!=)")
_JUMP = re.compile(r"(?:return|continue|break)_(?:statement|expression)")
_FUNCTION = re.compile(r"func|lambda|closure|method")
# The count of assertions rises with them, and the runner holds the test to it.
_PLAN = re.compile(r"(?:\w+\.plan|expect\.assertions)\(\d+\)")
_IMPORT = re.compile(
    r"(?:import|package \w+$|from|use|extern crate)\b|(?:const|let|var)\b[^=]*=require\(|mod \w+$"
)
# What acts on tests that do not name it.
_AMBIENT = re.compile(
    r"autouse|^(?:jest|vi)\.\w*[mM]ock|^pytestmark|^def pytest_|^collect_ignore|^before\w*\("
    r"|^(?!exports|module\.exports)\w+\.[\w.]+=(?!=)|^func (?:init|TestMain)\("
)


class Piece(NamedTuple):
    """Some nodes of a file, side by side."""

    nodes: Sequence[Node]
    canonical: CanonicalText

    @property
    def text(self) -> str:
        return "".join(self.canonical.between(n.start_byte, n.end_byte) for n in self.nodes)

    @property
    def lines(self) -> range:
        return range(self.nodes[0].start_point.row, self.nodes[-1].end_point.row + 1)

    @property
    def own_lines(self) -> set[int]:
        """Those of each node, wherever it stands."""
        return {row for n in self.nodes for row in range(n.start_point.row, n.end_point.row + 1)}

    def is_within(self, other: "Piece") -> bool:
        """True if the other has all its statements in order, and all the rows of its tables."""
        return _Comparison(self.canonical, other.canonical).fit(self.nodes, other.nodes, True)


class ParsedTests:
    """A parsed file as its `tests`, in the order of its declarations, and the code round them."""

    def __init__(self, path: str, data: bytes) -> None:
        read = language_of(path).outline
        assert read
        outline = read(path, normalised(data))
        self._canonical = CanonicalText(normalised(data), outline.rewrites)
        self._root = outline.root
        self._found = sorted(outline.found, key=lambda item: (item.start, -item.end))
        self.tests = list(map(self._piece, self._found))

    def support(self, spans: Sequence[tuple[int, int]] | None = None) -> list[Piece]:
        """The statements that hold no test and import nothing: all, or those within `spans`."""
        pieces = (Piece([node], self._canonical) for node in self._outside_tests(self._root))
        return [
            piece
            for piece in pieces
            if piece.text and not _IMPORT.match(piece.text)
            if spans is None or any(a <= piece.nodes[0].start_byte < b for a, b in spans)
        ]

    def ambient(self) -> list[Piece]:
        at_the_top = (piece for piece in self.support() if piece.nodes[0].parent == self._root)
        return [piece for piece in at_the_top if _AMBIENT.search(piece.text)]

    def _piece(self, found: Found) -> Piece:
        nodes = []
        for start, end in filter(None, [(found.start, found.end), found.definition]):
            node = self._root.named_descendant_for_byte_range(start, end) or self._root
            inner = [n for n in node.named_children if start <= n.start_byte and n.end_byte <= end]
            nodes += (
                [node] if start <= node.start_byte and node.end_byte <= end else inner or [node]
            )
        return Piece(nodes, self._canonical)

    def _outside_tests(self, node: Node) -> Iterator[Node]:
        spans = [(f.start, f.end) for f in self._found if f.kind != "suite"]
        spans += [found.definition for found in self._found if found.definition]
        pending = list(reversed(node.named_children))
        while pending:
            child = pending.pop()
            start, end = child.start_byte, child.end_byte
            if any(a <= start and end <= b for a, b in spans):
                continue
            if any(start <= a and b <= end for a, b in spans):
                pending += reversed(child.named_children)
            elif child.parent == node or not _is_a_suites_head(child):
                yield child


def _is_a_suites_head(node: Node) -> bool:
    """True of the name and the parameters of what holds tests, as a loop's table is not."""
    return bool(re.search(r"identifier|string|parameters|member_expr|argument_list", node.type))


class _Comparison(NamedTuple):
    old: CanonicalText
    new: CanonicalText

    def fit(self, olds: Sequence[Node], news: Sequence[Node], may_grow: bool) -> bool:
        """True if each old node has its like among the new, in order."""
        rest = iter(news)
        for old in (node for node in olds if _text(self.old, node)):
            for new in rest:
                if self._fits(old, new, may_grow):
                    break
                added = _text(self.new, new)
                target = _ASSIGNMENT.match(added)
                is_rebound = target and re.search(
                    rf"\b{re.escape(target[1])}\b", _text(self.old, old)
                )
                if is_rebound or _SWITCH.search(added[:80]) or _jumps(new):
                    return False
            else:
                return False
        return True

    def _fits(self, old: Node, new: Node, may_grow: bool) -> bool:
        text, now = _text(self.old, old), _text(self.new, new)
        if text == now or (_PLAN.fullmatch(text) and _PLAN.fullmatch(now)):
            return True
        if old.type != new.type or "string" in old.type or not old.named_child_count:
            return False
        # A longer list in an assertion may accept more.
        may_grow = may_grow and not _ASSERTION.match(text)
        is_a_table = _TABLE.fullmatch(old.type) and (old.type != "token_tree" or text[0] != "(")
        if _BLOCK.fullmatch(old.type) or (may_grow and is_a_table):
            return self.fit(old.named_children, new.named_children, may_grow)
        olds = [child for child in old.children if _text(self.old, child).strip(",")]
        news = [child for child in new.children if _text(self.new, child).strip(",")]
        pairs = zip(olds, news, strict=False)
        return len(olds) == len(news) and all(self._fits(a, b, may_grow) for a, b in pairs)


def _jumps(node: Node) -> bool:
    inner = () if _FUNCTION.search(node.type) else node.named_children
    return bool(_JUMP.fullmatch(node.type)) or any(map(_jumps, inner))


def _text(canonical: CanonicalText, node: Node) -> str:
    return canonical.between(node.start_byte, node.end_byte)
