"""Splits code into statements, and tells which of them a change left as they were."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from tree_sitter import Node

from xtask.core.formats import TOP_LEVEL
from xtask.discovery.mutations.walk import MutableFile
from xtask.parsing.groups import grouped
from xtask.parsing.operators import Site

_TYPES = {"type", "type_annotation", "type_arguments", "type_parameters"}
Range = tuple[int, int]


class SitedStatement(NamedTuple):
    """Code that a probe can stand before.

    `pieces` are its canonical text, less the statements and functions in it, and the first ends
    at `head_end`. `within` is the text of the statements round it in its function.
    """

    function: str
    site: Site
    kind: str
    pieces: tuple[str, ...]
    head_end: int
    within: tuple[str, ...]
    switchable: bool

    @property
    def key(self) -> str:
        return "".join(self.pieces)


class Alignment(NamedTuple):
    """By the site of a statement of today: those that are `untouched`, and what others replaced."""

    untouched: set[Site]
    replaced: dict[Site, SitedStatement]


def split(code: MutableFile) -> list[SitedStatement]:
    """The statements that do something: no definition, import, docstring or logging."""
    mutator = code.mutator
    functions = [node for node, _ in code.nodes if node.type in mutator.FUNCTIONS]
    sited = [(node, where) for node, where in code.nodes if mutator.site(node, code.data)]
    idle = (node for node in code.skipped if mutator.site(node, code.data))
    inner = sorted({*map(_range, [*functions, *idle, *(node for node, _ in sited)])})
    starts, typed, idle_text = (
        sorted(n.start_byte for n in functions),
        types(code),
        set(map(_range, _empty(code))),
    )
    found: list[SitedStatement] = []
    outer: list[SitedStatement] = []
    for node, where in sited:
        assert where.site
        start, end = _range(node)
        holds_a_function = bisect_left(starts, start) < bisect_left(starts, end)
        is_a_definition = node.type in mutator.FUNCTIONS or (
            where.function == TOP_LEVEL and holds_a_function
        )
        is_prose = (start, end) in idle_text
        if is_a_definition or is_prose or re.match(mutator.WIRING, code.shown(start, start)):
            continue
        parts = list(outside(inner, start, end))
        pieces = tuple(
            "".join(code.canonical.between(*bit) for bit in outside(typed, *part)) for part in parts
        )
        outer = [o for o in outer if o.site.end > start and o.function == where.function]
        within = tuple(statement.key for statement in outer)
        found.append(
            SitedStatement(
                where.function, where.site, node.type, pieces, parts[0][1], within, where.switchable
            )
        )
        outer.append(found[-1])
    return found


def types(code: MutableFile) -> list[Range]:
    """Annotations, also those among a function's parameters."""
    found = [node for node in code.skipped if node.type in _TYPES]
    for node in (node for node, _ in code.nodes if node.type in code.mutator.FUNCTIONS):
        listed = node.child_by_field_name("parameters")
        typed = [each.child_by_field_name("type") for each in listed.children] if listed else []
        found += filter(None, [*typed, node.child_by_field_name("return_type")])
    return sorted(set(map(_range, found)))


def prose(code: MutableFile) -> list[Range]:
    """The docstrings."""
    return [_range(node) for node in _empty(code) if node.named_children[0].type == "string"]


def _empty(code: MutableFile) -> list[Node]:
    """The statements that only wrap what is left alone, such as a docstring or a type."""
    skipped = set(code.skipped)
    wrappers = (n for n, _ in code.nodes if n.type in ("expression_statement", "export_statement"))
    return [node for node in wrappers if node.named_children and {*node.named_children} <= skipped]


def functions(code: MutableFile) -> dict[str, Range]:
    """Where each function with a unique name stands, with its decorators."""
    places: dict[str, list[Range]] = {}
    for node, where in code.nodes:
        if node.type in code.mutator.FUNCTIONS and code.mutator.name_of(node):
            places.setdefault(where.function, []).append(_decorated(node))
    return {name: ranges[0] for name, ranges in places.items() if len(ranges) == 1}


def align(old: Sequence[SitedStatement], new: Sequence[SitedStatement]) -> Alignment:
    """Compares two versions of a file, function by function. Twins differ by what is round them."""
    alignment, before = Alignment(set(), {}), grouped((each.function, each) for each in old)
    for function, now in grouped((each.function, each) for each in new).items():
        then = before.get(function, [])
        placed = ([(each.within, each.key) for each in side] for side in (then, now))
        for kind, olds, news in _runs(then, now, *placed):
            if kind == "equal":
                alignment.untouched.update(statement.site for statement in news)
            elif kind == "replace":
                _align_by_text(olds, news, alignment)
    return alignment


def _align_by_text(
    old: Sequence[SitedStatement], new: Sequence[SitedStatement], into: Alignment
) -> None:
    for kind, olds, news in _runs(old, new, *([s.key for s in side] for side in (old, new))):
        if kind == "equal":
            into.untouched.update(statement.site for statement in news)
        unpaired = list(olds) if kind == "replace" else []
        for statement in news:
            alike = [other for other in unpaired if other.kind == statement.kind]
            if alike:
                nearest = max(alike, key=lambda other: _likeness(other, statement))
                if _likeness(nearest, statement) >= 0.5 or len(olds) == len(news) == 1:
                    into.replaced[statement.site] = nearest
                    unpaired.remove(nearest)


def _likeness(one: SitedStatement, other: SitedStatement) -> float:
    return SequenceMatcher(None, one.key, other.key).quick_ratio()


def _runs(
    old: Sequence[SitedStatement],
    new: Sequence[SitedStatement],
    old_keys: Sequence[object],
    new_keys: Sequence[object],
) -> Iterator[tuple[str, Sequence[SitedStatement], Sequence[SitedStatement]]]:
    for kind, a, b, c, d in SequenceMatcher(None, old_keys, new_keys, False).get_opcodes():
        yield kind, old[a:b], new[c:d]


def outside(holes: Sequence[Range], start: int, end: int) -> Iterator[Range]:
    """The parts of a range that lie in none of the smaller, sorted `holes` in it."""
    whole = start, end
    for hole in holes[bisect_left(holes, (start, 0)) : bisect_left(holes, (end, 0))]:
        if hole != whole and start <= hole[0] and hole[1] <= end:
            yield start, hole[0]
            start = hole[1]
    yield start, end


def _decorated(function: Node) -> Range:
    first = function
    while (above := first.prev_named_sibling) and above.type == "decorator":
        first = above
    return first.start_byte, function.end_byte


def _range(node: Node) -> Range:
    return node.start_byte, node.end_byte
