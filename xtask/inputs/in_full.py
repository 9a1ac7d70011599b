"""A design's blocks with every word, number and link that a reader sees, as format 3 reads them."""

import re
from collections.abc import Iterable, Iterator

from xtask.core import digest
from xtask.core.model import Passage, Span
from xtask.inputs import markdown
from xtask.inputs.markdown import Block
from xtask.inputs.passages import CHECKBOX, joined, passage

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)


def passages(blocks: Iterable[Block]) -> list[Passage]:
    """All that the blocks say. Headings alone say nothing."""
    found = list(_passages(blocks))
    return [] if all(part.context for part in found) else found


def as_context(blocks: Iterable[Block]) -> list[Passage]:
    return [part._replace(context=True) for part in _passages(blocks)]


def criteria(blocks: Iterable[Block]) -> list[Passage]:
    """The items, or failing those the paragraphs, with all else as their context."""
    found = passages(blocks)
    kind = "item" if any(part.kind == "item" for part in found) else "paragraph"
    return [
        part._replace(kind="item")
        if part.kind == kind and not part.context
        else part._replace(context=True)
        for part in found
    ]


def on_one_line(blocks: Iterable[Block]) -> str:
    return digest.one_line(" ".join(part.text for part in _passages(blocks)))


def row(head: Block, cells: Block) -> tuple[Span, ...]:
    """A table's row, with each cell under its column's name."""
    found: list[Span] = []
    for column, cell in zip(head.children, cells.children, strict=False):
        name = spans(column)
        found += [Span(" — " if found else ""), *name, Span(": " if name else ""), *spans(cell)]
    return markdown.tidy(found)


def spans(leaf: Block) -> tuple[Span, ...]:
    """The text of a block that holds no others. A tick is no part of it."""
    if leaf.kind in ("fence", "code_block"):
        return markdown.tidy([Span(leaf.source, code=True)])
    if leaf.kind == "html_block":
        return markdown.tidy([Span(_html(leaf.source))])
    return markdown.spans(CHECKBOX.sub("", leaf.source), links=leaf.links)


def _html(source: str) -> str:
    """HTML as it was written, unless it only opens or closes what is struck out."""
    text = _COMMENT.sub("", source)
    return text if markdown.STRIKE_TAG.sub("", text).strip() else ""


def _passages(blocks: Iterable[Block]) -> Iterator[Passage]:
    for block in blocks:
        if block.is_list:
            yield from _passages(block.children)
        elif block.kind == "list_item":
            yield from passage("item", joined(map(spans, block.walk())), block.line)
        elif block.kind == "table":
            yield from _rows(block)
        elif block.kind == "blockquote":
            yield from _passages(block.children)
        elif block.kind in ("fence", "code_block") and block.source.strip():
            yield Passage("code", (Span(block.source.rstrip(), code=True),), block.line)
        else:
            is_context = block.kind == "heading" or block.source.startswith("</")
            found = passage("paragraph", spans(block), block.line)
            yield from (part._replace(context=is_context) for part in found)


def _rows(table: Block) -> Iterator[Passage]:
    head, *rows = table.rows()
    rows = [cells for cells in rows if any(map(spans, cells.children))]
    for cells in rows:
        yield Passage("item", row(head, cells), cells.line)
    if not rows:
        yield Passage("paragraph", joined(map(spans, head.children)), head.line, context=True)
