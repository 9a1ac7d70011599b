"""Turns a language's outline into declarations: nests them, fingerprints them, ties markers."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from tree_sitter import Node

from xtask.core import digest
from xtask.core.model import Problem
from xtask.parsing import markers, syntax
from xtask.parsing.canonical import CanonicalText
from xtask.parsing.declarations import Declaration, SourceFile
from xtask.parsing.definitions import Builder
from xtask.parsing.groups import grouped
from xtask.parsing.markers import Marker
from xtask.parsing.syntax import Found, Outline
from xtask.system import memory

# A syntax tree takes about 60 times the size of its source.
_LARGE_BYTES = 100_000


class _Lines:
    """Turns byte offsets into lines and columns."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._starts = [0, *(found.end() for found in re.finditer(b"\n", data))]

    def number(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def before(self, offset: int) -> bytes:
        return self._data[self._starts[self.number(offset) - 1] : offset]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column as JavaScript counts: from 1, in UTF-16 units."""
        before = self.before(offset).decode(errors="replace")
        return self.number(offset), len(before.encode("utf-16-le")) // 2 + 1


def assemble(source: SourceFile, data: bytes) -> SourceFile:
    """The file with all that it declares. Its language must have a grammar."""
    assert source.language.outline
    outline, lines = source.language.outline(source.path, data), _Lines(data)
    found = sorted(outline.found, key=lambda item: (item.start, -item.end))
    nesting = syntax.Nesting(source.path, data)
    for item in found:
        nesting.enter(item.start, item.end)
    tied, whole_file, unattached = _tied_markers(outline, found, lines)
    canonical = CanonicalText(data, outline.rewrites)
    builder = Builder(CanonicalText(data, outline.finest) if outline.finer else canonical, found)
    if define := source.language.define:
        define(outline.root, builder)
    is_unsure, imports = outline.is_unsure or not define, outline.imports
    warnings = tuple(_syntax_warnings(source.path, outline.root, lines))
    del outline
    if len(data) > _LARGE_BYTES:
        memory.release()
    return source._replace(
        declarations=_declarations(found, tied, canonical, lines),
        text=canonical.between(0, len(data)),
        markers=tuple(whole_file),
        unattached_markers=tuple(unattached),
        imports=imports,
        warnings=warnings,
        code=builder.finished(builder.text(0, len(data)) if is_unsure else ""),
    )


def _tied_markers(
    outline: Outline, found: list[Found], lines: _Lines
) -> tuple[dict[int, list[Marker]], list[Marker], list[Marker]]:
    """The markers by the index of what was `found`, those of the whole file, and the rest."""
    starts = [item.start for item in found]
    tied: list[tuple[int, Marker]] = []
    whole_file, unattached = [], []
    for comment, marker in _markers(outline.comments, lines):
        inner = syntax.text(comment).startswith(("//!", "/*!"))
        if not marker.question_id or (inner and comment.parent == outline.root):
            whole_file.append(marker)
        elif targets := _targets(comment, found, starts, lines, inner):
            tied += [(index, marker) for index in targets]
        else:
            unattached.append(marker)
    return grouped(tied), whole_file, unattached


def _declarations(
    found: list[Found], tied: dict[int, list[Marker]], canonical: CanonicalText, lines: _Lines
) -> tuple[Declaration, ...]:
    declarations: list[Declaration] = []
    enclosing: list[int] = []
    for index, item in enumerate(found):
        while enclosing and found[enclosing[-1]].end <= item.start:
            enclosing.pop()
        outer = declarations[enclosing[-1]] if enclosing else None
        text = canonical.of(item)
        declarations.append(
            Declaration(
                kind=item.kind,
                path=(*(outer.path if outer else ()), item.name),
                pieces=(*(outer.pieces if outer else ()), item.pieces),
                head=(lines.position(item.start), lines.position(item.head_end)),
                fingerprint=digest.fingerprint(text),
                markers=(*(outer.markers if outer else ()), *tied.get(index, ())),
                conditional=item.conditional or bool(outer and outer.conditional),
                repeats=item.repeats or bool(outer and outer.repeats),
                parent=enclosing[-1] if enclosing else None,
                text=text if item.kind == "macro" else "",
                files=item.files,
                focused=item.focused,
                expected_failure=item.expected_failure,
            )
        )
        enclosing.append(index)
    return tuple(declarations)


def _markers(comments: list[Node], lines: _Lines) -> Iterator[tuple[Node, Marker]]:
    for comment in comments:
        if b"@playback" in (comment.text or b""):
            text = syntax.text(comment)
            for found in markers.PATTERN.finditer(text):
                line = lines.number(comment.start_byte) + text.count("\n", 0, found.start())
                yield comment, Marker(found[1], found[2] or "", line)


def _targets(
    comment: Node, found: list[Found], starts: list[int], lines: _Lines, inner: bool
) -> list[int]:
    """The declarations that a comment stands above: one, or all that a loop holds."""
    following = bisect_left(starts, comment.start_byte)
    if following and comment.start_byte < found[following - 1].head_end:
        return [following - 1]
    if inner:
        return [index for index in range(following) if found[index].end > comment.start_byte][-1:]
    if lines.before(comment.start_byte).rstrip()[-1:] not in (b"", b"{"):
        return []
    node = comment.next_named_sibling
    while node and node.type.endswith("comment"):
        node = node.next_named_sibling
    if node and node.type in ("block", "statement_list"):
        # A grammar may leave the comment above a body's first statement outside that body.
        node = node.named_child(0)
    if node is None:
        return []
    return list(range(following, bisect_left(starts, node.end_byte)))


def _syntax_warnings(path: str, root: Node, lines: _Lines) -> Iterator[Problem]:
    if not root.has_error:
        return
    node = root
    while not node.is_error and (child := next((c for c in node.children if c.has_error), None)):
        node = child
    message = "The grammar cannot read this line. If the code is valid, its tests still run."
    yield Problem(message, path, lines.number(node.start_byte))
