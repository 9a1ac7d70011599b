"""Reads off a definition's canonical text what it mentions."""

import re
from typing import NamedTuple

from xtask.parsing.grammar import Grammar

_LITERAL = re.compile(r'"([0-9a-f]*)"')
_MEMBER = re.compile(r"(?:\.|::)([\w$]+)")
_SEPARATOR = re.compile(r"\??\.|::")
# What a language's canonical form puts round a value: `f:`, `r#"`.
_WRAPPING = re.compile(r'^(?:[a-z]{0,2}:|b?r?#*")|"#*$')
_PARAMETERS = re.compile(r"\bdef\b ?\w*\((.*?)\)(?:->.*?)?:")


class References(NamedTuple):
    """What a piece of code mentions.

    `chains` are names with their members, such as `a.b`. `members` are all words after a dot, and
    `strings` its literals. `requests` are its one-word strings and, if it `takes_fixtures`, its
    parameters.
    """

    chains: frozenset[tuple[str, ...]]
    members: frozenset[str]
    strings: frozenset[str]
    requests: frozenset[str]


def strings_in(text: str) -> frozenset[str]:
    literals = (
        bytes.fromhex(spelt).decode(errors="replace")
        for spelt in _LITERAL.findall(text)
        if len(spelt) % 2 == 0
    )
    return frozenset(_WRAPPING.sub("", literal) for literal in literals)


def references(text: str, language: Grammar, *, takes_fixtures: bool = True) -> References:
    strings = strings_in(text)
    # The braces of a format string may hold names.
    formatted = (
        slot for string in strings if "{" in string for slot in re.findall(r"\{([^{}]+)", string)
    )
    code = " ".join([_LITERAL.sub(" ", text), *(formatted if language.formats_strings else ())])
    code = re.sub(r"\.{2,}", " ", code)
    chains = frozenset(map(tuple, map(_SEPARATOR.split, re.findall(language.name_chain, code))))
    words = {string for string in strings if string.isidentifier()}
    signatures = _PARAMETERS.findall(code) if takes_fixtures and "def" in code else ()
    parameters = (word for signature in signatures for word in re.findall(r"\w+", signature))
    return References(
        chains,
        frozenset({*_MEMBER.findall(code), *words}),
        strings,
        frozenset({*parameters, *words}),
    )
