"""Walks the code of a file that may be mutated, and knows where each node stands."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from tree_sitter import Node

from xtask.core import digest
from xtask.core.formats import TOP_LEVEL
from xtask.languages.registry import language_of
from xtask.parsing import operators, syntax
from xtask.parsing.canonical import CanonicalText
from xtask.parsing.operators import Mutator, Site

# Logging, assertions and hints: `self._logger.info`, `console.debug`, `tracing::warn!`, `debug`.
_IDLE_CALL = re.compile(
    r"(?:^|[._:#])(?:log|logger|logging|tracing)(?:\.|::)"
    r"(?:trace|debug|verbose|info|log|warn(?:ing)?|error|exception|critical|fatal|\w*span)!?$"
    r"|^console\.(?:debug|trace|assert)$|^debug(?:log)?$|::with_capacity$"
    r"|^(?:trace|debug|info|warn|error|dbg|(?:debug_)?assert\w*|unreachable|todo)!$",
    re.I,
)
_SHOWN_LENGTH = 200


class Context(NamedTuple):
    """Where a node stands. `counters` are the names that decide when a loop round it ends."""

    names: tuple[str, ...] = ()
    function: str = TOP_LEVEL
    site: Site | None = None
    switchable: bool = False
    counters: frozenset[str] = frozenset()


class MutableFile:
    """A parsed file with LF line ends.

    `nodes` may be mutated, and are in source order. The `skipped` are left alone, with all in them.
    """

    def __init__(self, path: str, data: bytes, skip_calls: Sequence[str] = ()) -> None:
        read = language_of(path).outline
        assert read
        outline = read(path, data)
        self.path, self.data, self.mutator = path, data, mutator_of(path)
        self.canonical = CanonicalText(data, outline.rewrites)
        self._readable = bytearray(data + b"\n")
        for comment in outline.comments:
            blanked = re.sub(rb".", b" ", comment.text or b"")
            self._readable[comment.start_byte : comment.end_byte] = blanked
        self.skipped: list[Node] = []
        self.nodes = list(self._walk(outline.root, skip_calls))

    def shown(self, start: int, end: int, new: str | None = None) -> str:
        """The lines of a range as one, for a reader, perhaps with `new` text in its place."""
        first, last = self.data.rfind(b"\n", 0, start) + 1, self._readable.find(b"\n", end)
        middle = self._readable[start:end] if new is None else new.encode()
        lines = self._readable[first:start] + middle + self._readable[end:last]
        text = digest.visible(" ".join(lines.decode(errors="replace").split()))
        return text if len(text) <= _SHOWN_LENGTH else f"{text[:_SHOWN_LENGTH]}…"

    def _walk(self, root: Node, skip_calls: Sequence[str]) -> Iterator[tuple[Node, Context]]:
        mutator, pending = self.mutator, [(root, Context())]
        while pending:
            node, where = pending.pop()
            if node.is_extra:
                continue
            if mutator.is_left_alone(node) or _is_idle(mutator, node, skip_calls):
                self.skipped.append(node)
                continue
            if name := "".join(mutator.name_of(node).split("\n")):
                where = where._replace(names=(*where.names, name))
                if node.type in mutator.FUNCTIONS:
                    function = mutator.SEPARATOR.join(where.names)
                    where = Context(where.names, function, None, where.switchable)
            if mutator.is_switchable(node):
                where = where._replace(site=None, switchable=True)
            if node.type in mutator.LOOPS:
                words = re.findall(r"\w+", syntax.field(node, "condition"))
                where = where._replace(counters=frozenset(words))
            where = where._replace(site=mutator.site(node, self.data) or where.site)
            yield node, where
            pending += [(child, where) for child in reversed(node.named_children)]


def mutator_of(path: str) -> Mutator:
    mutator = language_of(path).mutator
    assert mutator
    return mutator


def _is_idle(mutator: Mutator, node: Node, skip_calls: Sequence[str]) -> bool:
    """True of a call that is left alone, and of an `if` that does nothing else."""
    if called := "".join(mutator.callee(node).split()):
        names = {called, called.rstrip("!"), re.split(r"\.|::", called.rstrip("!"))[-1]}
        is_listed = any(fnmatchcase(name, pattern) for name in names for pattern in skip_calls)
        return is_listed or bool(_IDLE_CALL.search(called))
    is_a_lone_if = node.type.startswith("if_") and not node.child_by_field_name("alternative")
    body = node.child_by_field_name("consequence") if is_a_lone_if else None
    inside = body and (operators.statements(body) if body.type.endswith("block") else [body])
    return bool(inside) and all(_is_idle(mutator, inner, skip_calls) for inner in inside or ())
