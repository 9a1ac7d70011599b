"""A design's blocks as plain paragraphs and items."""

import re
from collections.abc import Iterable, Iterator

from xtask.core import digest
from xtask.core.model import Passage, Span
from xtask.inputs import markdown
from xtask.inputs.markdown import Block

CHECKBOX = re.compile(r"^\[[ xX]\](?:\s+|$)")
_PLACEHOLDERS = {"", "tbd", "todo", "tba", "n a", "to be determined"}


def passages(blocks: Iterable[Block]) -> Iterator[Passage]:
    """The paragraphs, list items, table rows and code of the blocks, in order."""
    for block in blocks:
        if block.is_list:
            for item in block.children:
                yield from passage("item", flattened(item), item.line)
        elif block.kind == "table":
            for row in block.rows()[1:]:
                cells = [
                    cell.source
                    for cell in row.children
                    if not (_is_a_counter(cell.source) or markdown.is_struck_out(cell.source))
                ]
                yield from passage("item", markdown.spans(" — ".join(cells)), row.line)
        elif block.kind == "blockquote":
            yield from passages(block.children)
        elif block.kind in ("fence", "code_block"):
            yield from passage("code", (Span(block.source.rstrip(), code=True),), block.line)
        elif block.kind in ("paragraph", "td"):
            yield from passage("paragraph", markdown.spans(block.source), block.line)


def passage(kind: str, spans: tuple[Span, ...], line: int) -> list[Passage]:
    """A list of one passage, or of none if its text is empty or a placeholder such as `TBD`."""
    found = Passage(kind, spans, line)
    return [] if digest.wording(found.text) in _PLACEHOLDERS else [found]


def flattened(item: Block) -> tuple[Span, ...]:
    """A list item on one line. Nested bullets count with their parent."""
    found: list[Span] = []
    for block in item.walk():
        source = CHECKBOX.sub("", block.source)
        if block.kind == "paragraph" and not markdown.is_struck_out(source):
            if found:
                found.append(Span(" " if found[-1].text[-1] in ":.;,?" else "; "))
            found += markdown.spans(source)
    return markdown.tidy(found)


def joined(parts: Iterable[tuple[Span, ...]]) -> tuple[Span, ...]:
    """Several texts on one line."""
    found: list[Span] = []
    for part in filter(None, parts):
        if found:
            found.append(Span(" " if found[-1].text[-1] in ":.;,?" else "; "))
        found += part
    return markdown.tidy(found)


def _is_a_counter(cell: str) -> bool:
    """True if a table cell only numbers or ticks its row: `3.`, `AC-1`, `[x]`, or nothing."""
    return bool(re.fullmatch(r"(?:[A-Z]{0,3}-?\d+\.?|\[[ xX]\])?", cell))
