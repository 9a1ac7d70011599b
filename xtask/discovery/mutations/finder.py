"""Lists a file's mutations, and writes the file with one of them, or with probes."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, get_args

from tree_sitter import Node

from xtask.core import digest
from xtask.core.model import TOP_LEVEL, Operator
from xtask.discovery import javascript, python, rust, syntax
from xtask.discovery.canonical import CanonicalText
from xtask.discovery.languages import language_of
from xtask.discovery.mutations import javascript as javascript_dialect
from xtask.discovery.mutations import model
from xtask.discovery.mutations import python as python_dialect
from xtask.discovery.mutations import rust as rust_dialect
from xtask.discovery.mutations.model import Dialect, Edit, Site

_DIALECTS: Mapping[object, Dialect] = {
    rust.LANGUAGE: rust_dialect,
    javascript.LANGUAGE: javascript_dialect,
    python.LANGUAGE: python_dialect,
}
# Logging, assertions and hints: `self._logger.info`, `console.debug`, `tracing::warn!`, `debug`.
_IDLE_CALL = re.compile(
    r"(?:^|[._:#])(?:log|logger|logging|tracing)(?:\.|::)"
    r"(?:trace|debug|verbose|info|log|warn(?:ing)?|error|exception|critical|fatal|\w*span)!?$"
    r"|^console\.(?:debug|trace|assert)$|^debug(?:log)?$|::with_capacity$"
    r"|^(?:trace|debug|info|warn|error|dbg|(?:debug_)?assert\w*|unreachable|todo)!$",
    re.I,
)
_SHOWN_LENGTH = 200


class Mutation(NamedTuple):
    """One fault in one file: `text` in place of a range of bytes.

    `key` is what it changes, whatever the layout. `before` and `after` are its line for a reader.
    Of a line's mutations, the lowest `rank` is tried first. It runs only if its `site` does.
    """

    id: str
    file: str
    function: str
    operator: Operator
    key: str
    start: int
    end: int
    text: str
    line: int
    before: str
    after: str
    rank: int
    site: Site
    switchable: bool


class _Context(NamedTuple):
    """Where a node stands. `counters` are the names that decide when a loop round it ends."""

    names: tuple[str, ...] = ()
    function: str = TOP_LEVEL
    site: Site | None = None
    switchable: bool = False
    counters: frozenset[str] = frozenset()


def find(path: str, data: bytes, skip_calls: Sequence[str] = ()) -> list[Mutation]:
    """The mutations of a file with LF line ends, in source order."""
    language = language_of(path)
    assert language.outline
    outline = language.outline(path, data)
    canonical, readable = CanonicalText(data, outline.rewrites), bytearray(data)
    for comment in outline.comments:
        readable[comment.start_byte : comment.end_byte] = re.sub(rb".", b" ", comment.text or b"")
    seen: Counter[tuple[str, str]] = Counter()
    found, spans = [], set()
    for edit, where in _edits(_DIALECTS[language], outline.root, data, skip_calls, path):
        start, end = edit.node.start_byte + edit.kept, edit.node.end_byte
        known_by = edit.context or edit.node
        if where.site is None or (start, end, edit.text) in spans:
            continue
        spans.add((start, end, edit.text))
        parts = ((known_by.start_byte, start), (start, end), (end, known_by.end_byte))
        key = digest.of_value([edit.text, *(canonical.between(*part) for part in parts)])
        seen[where.function, key] += 1
        first, last = data.rfind(b"\n", 0, start) + 1, (data + b"\n").find(b"\n", end)
        shown = b"" if edit.operator == "delete a statement" else edit.text.encode()
        found.append(
            Mutation(
                id=digest.of_value([path, where.function, key, seen[where.function, key]])[:12],
                file=path,
                function=where.function,
                operator=edit.operator,
                key=key,
                start=start,
                end=end,
                text=edit.text,
                line=(edit.node.end_point if edit.kept else edit.node.start_point).row + 1,
                before=_one_line(readable[first:last]),
                after=_one_line(readable[first:start] + shown + readable[end:last]),
                rank=_rank(edit, where),
                site=where.site,
                switchable=where.switchable,
            )
        )
    return sorted(found, key=lambda mutation: (mutation.line, mutation.rank))


def applied(mutation: Mutation, data: bytes) -> bytes:
    """The file with the fault in it."""
    language = language_of(mutation.file)
    # Doc tests are known by their lines, so those stay where a newline is only layout.
    lost = data.count(b"\n", mutation.start, mutation.end) if language.has_inline_tests else 0
    head, tail = data[: mutation.start], b"\n" * lost + data[mutation.end :]
    edited = _joined([head, mutation.text.encode(), tail])
    return _DIALECTS[language].lenient(mutation.file, edited)


def probed(path: str, data: bytes, markers: Mapping[Site, str], loaded: str) -> bytes:
    """The file with a probe at each site, which makes the folder that is its marker."""
    dialect = _DIALECTS[language_of(path)]
    insertions = []
    for site, marker in markers.items():
        opening = site.opening.replace("{}", dialect.probe(marker))
        # At one offset, closings come first, the innermost leading; then openings, the outermost.
        insertions += [
            (site.start, 1, -site.end, opening),
            (site.end, 0, -site.start, site.closing),
        ]
    parts, position = [], 0
    for offset, _, _, text in sorted(insertions):
        parts += [data[position:offset], text.encode()]
        position = offset
    whole = _joined([*parts, data[position:]])
    return dialect.lenient(path, dialect.with_probes(whole, loaded))


def _joined(parts: Sequence[bytes]) -> bytes:
    """The parts, with a space where two words would fuse, as `return` and `None` would."""
    whole = bytearray()
    for part in parts:
        whole += b" " + part if re.fullmatch(rb"\w\w", whole[-1:] + part[:1]) else part
    return bytes(whole)


def _edits(
    dialect: Dialect, root: Node, data: bytes, skip_calls: Sequence[str], path: str
) -> Iterator[tuple[Edit, _Context]]:
    separator = "::" if language_of(path) is rust.LANGUAGE else "."
    pending = [(root, _Context())]
    while pending:
        node, where = pending.pop()
        if node.is_extra or dialect.is_left_alone(node) or _is_idle(dialect, node, skip_calls):
            continue
        if name := "".join(dialect.name_of(node).split("\n")):
            where = where._replace(names=(*where.names, name))
            if node.type in dialect.FUNCTIONS:
                where = _Context(where.names, separator.join(where.names), None, where.switchable)
        if dialect.is_switchable(node):
            where = where._replace(site=None, switchable=True)
        if node.type in dialect.LOOPS:
            words = re.findall(r"\w+", syntax.field(node, "condition"))
            where = where._replace(counters=frozenset(words))
        where = where._replace(site=dialect.site(node, data) or where.site)
        yield from ((edit, where) for edit in dialect.edits(node))
        pending += [(child, where) for child in reversed(node.named_children)]


def _is_idle(dialect: Dialect, node: Node, skip_calls: Sequence[str]) -> bool:
    """True of a call that is left alone, and of an `if` that does nothing else."""
    if called := "".join(dialect.callee(node).split()):
        names = {called, called.rstrip("!"), re.split(r"\.|::", called.rstrip("!"))[-1]}
        is_listed = any(fnmatchcase(name, pattern) for name in names for pattern in skip_calls)
        return is_listed or bool(_IDLE_CALL.search(called))
    is_a_lone_if = node.type.startswith("if_") and not node.child_by_field_name("alternative")
    body = node.child_by_field_name("consequence") if is_a_lone_if else None
    inside = body and (model.statements(body) if body.type.endswith("block") else [body])
    return bool(inside) and all(_is_idle(dialect, own, skip_calls) for own in inside or ())


def _rank(edit: Edit, where: _Context) -> int:
    """The operators in their order. An endless loop shows nothing, so what makes one is last."""
    target = re.findall(r"\w+", syntax.text(edit.context or edit.node).partition("=")[0])
    stalls = edit.operator in ("delete a statement", "swap an operator")
    is_last = stalls and not where.counters.isdisjoint(target)
    operators = get_args(Operator)
    return operators.index(edit.operator) + len(operators) * is_last


def _one_line(source: bytes | bytearray) -> str:
    text = digest.visible(" ".join(source.decode(errors="replace").split()))
    return text if len(text) <= _SHOWN_LENGTH else f"{text[:_SHOWN_LENGTH]}…"
