"""Source code as HTML, in which all of it is still text."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.token import Comment, Keyword, Literal, _TokenType
from pygments.util import ClassNotFound

# The tags stand for a keyword, a comment and a literal. The style sheet colours them.
_TAGS = ((Keyword, "b"), (Comment.Preproc, "b"), (Comment, "i"), (Literal, "u"))
_LINES = 400


def code(lines: Sequence[str], path: str) -> Markup:
    text = "\n".join(lines[:_LINES])
    tokens = _lexer(path.rpartition(".")[2]).get_tokens(text)
    parts = []
    for tag, run in groupby(tokens, lambda token: _tag(token[0])):
        words = escape("".join(value for _, value in run))
        parts.append(f"<{tag}>{words}</{tag}>" if tag else words)
    if lines[_LINES:]:
        parts.append(f"\n… {len(lines) - _LINES} more lines")
    return Markup("".join(parts))


@cache
def _tag(kind: _TokenType) -> str:
    return next((tag for family, tag in _TAGS if kind[: len(family)] == family), "")


@cache
def _lexer(extension: str) -> Lexer:
    # Pygments knows `.mjs`, but not `.mts` or `.cts`.
    name = f"a.{'ts' if extension in ('mts', 'cts') else extension}"
    lexer: Lexer = TextLexer(ensurenl=False, stripnl=False)
    with suppress(ClassNotFound):
        lexer = get_lexer_for_filename(name, ensurenl=False, stripnl=False)
    return lexer
