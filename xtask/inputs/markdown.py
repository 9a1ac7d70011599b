"""Markdown as a tree of blocks. Inline text is only parsed where somebody asks for it."""

import re
from collections.abc import Iterator, Mapping
from copy import copy
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.core.model import Span

# Tags that people use for looks. Any other `<word>` is more likely a placeholder or a generic.
_MARKUP = re.compile(r"<!--|</?(?:a|b|i|u|s|em|strong|kbd|code|sub|sup|span|img|br)\b", re.I)
# A code span, which is skipped, or a reference link: `[text][label]`.
_CODE_OR_REFERENCE = re.compile(r"(`+).*?\1|(?<=\s)(\[[^][]+\])\[[^][]*\]", re.S)
# A code span, which is skipped, or what forges strike out between single tildes: `~never~`.
_CODE_OR_TILDES = re.compile(r"(`+).*?\1|(?<![\w~\\])(~\w[^~`]*(?<![\s\\])~)(?![\w~])", re.S)
# A tag that strikes text out: `<del>`, `</s>`.
STRIKE_TAG = re.compile(r"<(?P<closing>/?)(?:del|s|strike)(?:\s[^<>]*)?>", re.I)
# What a tag says beside its looks: `href="…"`, `alt='…'`.
_ATTRIBUTE = re.compile(r"""\b(?:href|src|alt|title) *= *("[^"]*"|'[^']*'|[^\s>]+)""", re.I)

# A file's definitions of reference links, as the parser keeps them.
Links = Mapping[str, Any]


class Block:
    """A block of Markdown, such as a paragraph, list or table, with the blocks inside it.

    `line` and `last_line` count from 1. `source` is a leaf's Markdown, or a fence's text.
    """

    __slots__ = ("children", "kind", "last_line", "level", "line", "links", "markup", "source")

    def __init__(self, token: Token, links: Links) -> None:
        self.links = links
        self.kind = token.type.removesuffix("_open")
        self.level = int(token.tag[1]) if self.kind == "heading" else 0
        first, last = token.map or (0, 0)
        self.line, self.last_line = first + 1, last
        self.source = token.content
        self.markup = token.markup
        self.children: list[Block] = []

    @property
    def is_list(self) -> bool:
        return self.kind in ("bullet_list", "ordered_list")

    def with_source(self, source: str) -> "Block":
        other = copy(self)
        other.source = source
        return other

    def with_children(self, children: list["Block"]) -> "Block":
        other = copy(self)
        other.children = children
        return other

    def walk(self) -> Iterator["Block"]:
        """This block and all those inside it, in document order."""
        yield self
        for child in self.children:
            yield from child.walk()

    def rows(self) -> list["Block"]:
        return [block for block in self.walk() if block.kind == "tr"]


def blocks(file: str, text: str) -> list[Block]:
    """Parses Markdown into its top-level blocks."""
    top: list[Block] = []
    stack: list[Block] = []
    links: dict[str, Any] = {}
    for token in parser().parse(text, {"references": links}):
        if token.nesting < 0:
            stack.pop()
        elif token.type == "inline":
            stack[-1].source = token.content
        else:
            block = Block(token, links)
            (stack[-1].children if stack else top).append(block)
            if token.nesting:
                stack.append(block)
            # Past its own limit the parser drops text in silence, so ours is the lower.
            if len(stack) > limits.NESTING:
                message = f"This is nested over the limit of {limits.NESTING} deep. Flatten it."
                raise InputError(message, file, block.line)
    return top


def spans(
    source: str, *, keep_struck: bool = False, links: Links | None = None
) -> tuple[Span, ...]:
    """Inline Markdown as plain text and code, on one line, less the words that are struck out.

    Given the file's `links`, the target of each link and image follows its text.
    """
    # Text with none of Markdown's inline marks needs no parsing.
    if not re.search(r"[][\\`*_<&~]", source):
        return (Span(" ".join(source.split())),) if source.strip() else ()
    tokens = _inline_tokens(source, links)
    tokens = tokens if keep_struck else _standing(tokens)
    found: list[Span] = []
    for token in tokens if links is None else _with_targets(tokens):
        if token.type == "code_inline":
            found.append(Span(" ".join(token.content.split()), code=True))
        elif token.type == "html_inline" and _MARKUP.match(token.content):
            found.append(Span(" " if token.content.lower().startswith("<br") else ""))
        else:
            found.append(Span(" " if token.type.endswith("break") else token.content))
    return tidy(found)


def plain(source: str) -> str:
    """Inline Markdown without its marks, on one line."""
    return "".join(span.text for span in spans(source))


def has_struck_words(source: str) -> bool:
    """True if some of this inline Markdown is struck out."""
    if "~" not in source and not STRIKE_TAG.search(source):
        return False
    return spans(source) != spans(source, keep_struck=True)


def is_struck_out(source: str) -> bool:
    """True if all of this inline Markdown is struck out."""
    return has_struck_words(source) and not spans(source)


def without_struck(found: list[Block]) -> list[Block]:
    """The blocks, less those between a `<del>` and a `</del>` that are blocks themselves."""
    kept: list[Block] = []
    openings: list[int] = []
    for block in found:
        kept.append(block)
        for tag in STRIKE_TAG.finditer(block.source if block.kind == "html_block" else ""):
            if not tag["closing"]:
                openings.append(len(kept))
            elif openings:
                del kept[openings.pop() :]
    return kept


def tidy(found: list[Span]) -> tuple[Span, ...]:
    """Joins neighbouring text, and trims and collapses its white space."""
    joined: list[Span] = []
    for span in found:
        if joined and joined[-1].code == span.code:
            joined[-1] = Span(joined[-1].text + span.text, span.code)
        elif span.text:
            joined.append(span)
    texts = [re.sub(r"\s+", " ", span.text) for span in joined]
    if texts:
        texts[0] = texts[0].lstrip()
        texts[-1] = texts[-1].rstrip()
    return tuple(Span(text, span.code) for text, span in zip(texts, joined, strict=True) if text)


@cache
def parser() -> MarkdownIt:
    """The CommonMark parser with tables, set to leave inline text unparsed."""
    options: Any = {"maxNesting": limits.NESTING + 8}
    markdown = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    markdown.core.ruler.disable(["inline", "text_join"])
    return markdown


def _with_targets(tokens: list[Token]) -> Iterator[Token]:
    pending: list[str] = []
    for token in tokens:
        yield token
        pending += _targets(token)
        is_an_end = token.type in ("link_close", "image") or token.content.lower() == "</a>"
        if pending and (is_an_end or token is tokens[-1]):
            yield Token("text", "", 0, content=f" ({' '.join(pending)})")
            pending = []


def _targets(token: Token) -> list[str]:
    if token.type == "html_inline" and _MARKUP.match(token.content):
        is_a_comment = token.content.startswith("<!--")
        return [] if is_a_comment else [v.strip("\"'") for v in _ATTRIBUTE.findall(token.content)]
    return [str(value) for value in token.attrs.values() if value and token.markup != "autolink"]


def _inline_tokens(source: str, links: Links | None) -> list[Token]:
    if links is None:
        # References are defined elsewhere in the file, so `[text][label]` is made an inline link.
        source = _CODE_OR_REFERENCE.sub(_inline_link, source)
    source = _CODE_OR_TILDES.sub(lambda found: f"~{found[2]}~" if found[2] else found[0], source)
    tokens: list[Token] = []
    parser().inline.parse(source, parser(), {"references": links} if links else {}, tokens)
    return tokens


def _standing(tokens: list[Token]) -> list[Token]:
    """The tokens that are not struck out. A tag that is never closed strikes nothing."""
    kept: list[Token] = []
    openings: list[int] = []
    after_a_gap = False
    for token in tokens:
        tag = STRIKE_TAG.fullmatch(token.content) if token.type == "html_inline" else None
        if token.type == "s_open" or (tag and not tag["closing"]):
            openings.append(len(kept))
        elif openings and (tag or token.type == "s_close"):
            del kept[openings.pop() :]
            after_a_gap = True
            continue
        # `Is it fast ~~enough~~?` keeps no space before its question mark.
        if after_a_gap and kept and re.match(r"[.,;:?!](?!\w)", token.content):
            kept[-1].content = kept[-1].content.rstrip()
        kept.append(token)
        after_a_gap = False
    return kept


def _inline_link(found: re.Match[str]) -> str:
    return f"{found[2]}(#)" if found[2] else found[0]
