"""Puts text into Markdown so that it stays text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from xtask.core import digest
from xtask.core.model import Span

# Part of a link or mention: `https://`, `www.`, `@name`. Forges link these even when they are
# escaped, but not in a code span.
_LINKLIKE = re.compile(r"://|www\.|@\w|mailto:|xmpp:", re.I)
# `#12`, `owner/name!12`, `GH-12`, `:tada:`
_REFERENCE = re.compile(r"[#!]\d|GH-\d|:[\w+-]+:", re.I)
# What needs a backslash within a line: `*`, `[`, the start of `<b>` or `&amp;`, `_` at the edge of
# a word, and the `#` that would close a heading.
_SPECIAL = re.compile(r"[][\\`*~|$]|<(?=\S)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|(?<=\s)#(?=#*$)")
# What some formatter would escape or respell within a word.
_UNSTABLE = re.compile(r"[][\\`*~|$<]|&#?\w+;|(?<![^\W_])_|_(?![^\W_])|^#+$|[^\S ]")
# Where a backslash keeps a line from opening a block: after the `1` of `1. a`, before `# a` or `-
# a`.
_OPENS_A_BLOCK = re.compile(r"^(?:(\d{1,9})(?=[.)](?:\s|$))|(?=[#>=]|[-+](?:[-\s]|$)|<$))")
# Text between single backticks, with no space just inside them: `make test`.
_CODE_SPAN = re.compile(r"(?<!`)`([^`\s](?:[^`]*[^`\s])?)`(?!`)")


def text(plain: str, *, in_table: bool = False) -> str:
    """Escapes text so that it is shown exactly as typed."""
    return spans([Span(plain)], in_table=in_table)


def prose(typed: str, *, in_table: bool = False) -> str:
    """Escapes text so that it is shown as typed, except that `backticks` make code."""
    return spans(_with_code(typed), in_table=in_table)


def spans(parts: Iterable[Span], *, in_table: bool = False) -> str:
    """Writes spans of text and code as one line of Markdown."""
    pieces: list[Span] = []
    for part in parts:
        shown = digest.visible(part.text)
        words = re.split(r"( +)", shown) if not part.code and _LINKLIKE.search(shown) else [shown]
        for word in filter(None, words):
            is_code = part.code or bool(_LINKLIKE.search(word))
            # Two code spans that touch would read as one with a longer delimiter.
            if pieces and pieces[-1].code == is_code:
                pieces[-1] = Span(pieces[-1].text + word, is_code)
            else:
                pieces.append(Span(word, is_code))
    written = "".join(
        _code(piece.text, in_table) if piece.code else _SPECIAL.sub(r"\\\g<0>", piece.text)
        for piece in pieces
    )
    return _OPENS_A_BLOCK.sub(lambda found: f"{found[1] or ''}\\", written.strip(), count=1)


def stable_text(plain: str) -> str:
    """As `text`, in a form that formatters leave alone."""
    return stable_spans([Span(plain)])


def stable_prose(typed: str) -> str:
    """As `prose`, in a form that formatters leave alone."""
    return stable_spans(_with_code(typed))


def on_a_forge(typed: str) -> str:
    """As `prose`, for a comment, in which a forge also links references and draws emoji."""
    return stable_spans(
        Span(word, span.code or bool(_REFERENCE.search(word)))
        for span in _with_code(typed)
        for word in ([span.text] if span.code else re.split(r"( +)", span.text))
    )


def stable_spans(parts: Iterable[Span]) -> str:
    """As `spans`, but a word that would need a backslash is code: formatters disagree on those."""
    pieces: list[Span] = []
    for part in parts:
        shown = digest.visible(part.text)
        for word in filter(None, [shown] if part.code else re.split(r"( +)", shown)):
            opens = not pieces and _OPENS_A_BLOCK.match(word)
            is_code = part.code or bool(opens or _UNSTABLE.search(word) or _LINKLIKE.search(word))
            if pieces and pieces[-1].code == is_code:
                pieces[-1] = Span(pieces[-1].text + word, is_code)
            elif pieces or word.strip(" "):
                pieces.append(Span(word, is_code))
    written = (
        _code(text, False) if is_code else re.sub(" +", " ", text) for text, is_code in pieces
    )
    return "".join(written).rstrip(" ")


def code(plain: str) -> str:
    """Writes text as a code span."""
    return _code(digest.visible(plain), in_table=False)


def fence(lines: Sequence[str], language: str = "text") -> str:
    """Writes lines as a fenced block that none of them can close."""
    body = "".join(digest.visible(line, lines=True) + "\n" for line in lines)
    # Drops the spaces and tabs that end a line.
    body = re.sub(r"(?<![ \t])[ \t]++$", "", body, flags=re.M)
    ticks = "`" * max(3, _longest_run(body) + 1)
    return f"{ticks}{language}\n{body}{ticks}"


def quote(block: str) -> str:
    """Writes Markdown as a block quote."""
    return "\n".join(f"> {line}".rstrip(" ") for line in block.strip("\n").split("\n"))


def box(line: str) -> list[str]:
    """Draws a box around a line, as wide as a terminal shows it."""

    def width(character: str) -> int:
        if unicodedata.combining(character):
            return 0
        return 2 if unicodedata.east_asian_width(character) in "WF" else 1

    rule = "─" * (sum(map(width, line)) + 2)
    return [f"┌{rule}┐", f"│ {line} │", f"└{rule}┘"]


def _with_code(typed: str) -> list[Span]:
    return [Span(part, bool(index % 2)) for index, part in enumerate(_CODE_SPAN.split(typed))]


def _code(shown: str, in_table: bool) -> str:
    if not shown.strip():
        shown = f'"{shown}"'
    if in_table:
        # Parsers disagree on a pipe that follows a backslash, so a space is put between them.
        shown = shown.replace("\\|", "\\ |").replace("|", "\\|")
    ticks = "`" * (_longest_run(shown) + 1)
    padding = " " if "`" in (shown[0], shown[-1]) or shown[0] == shown[-1] == " " else ""
    return f"{ticks}{padding}{shown}{padding}{ticks}"


def _longest_run(content: str) -> int:
    """The length of the longest run of backticks."""
    return max(map(len, re.findall("`+", content)), default=0)
