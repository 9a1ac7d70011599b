"""Reads off a definition's canonical text what it mentions."""

import re
from typing import NamedTuple

from xtask.discovery.language import Language

_LITERAL = re.compile(r'"([0-9a-f]*)"')
_MEMBER = re.compile(r"(?:\.|::)([\w$]+)")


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


def references(text: str, language: Language, *, takes_fixtures: bool = True) -> References:
    literals = (
        bytes.fromhex(spelt).decode(errors="replace")
        for spelt in _LITERAL.findall(text)
        if len(spelt) % 2 == 0
    )
    # Without what a language's canonical form puts round a value: `f:`, `r#"`.
    strings = frozenset(
        re.sub(r'^(?:[a-z]{0,2}:|b?r?#*")|"#*$', "", literal) for literal in literals
    )
    # The braces of a format string may hold names.
    formatted = (
        slot for string in strings if "{" in string for slot in re.findall(r"\{([^{}]+)", string)
    )
    code = " ".join([_LITERAL.sub(" ", text), *(formatted if language.formats_strings else ())])
    code = re.sub(r"\.{2,}", " ", code)
    chains = frozenset(
        tuple(re.split(r"\??\.|::", chain)) for chain in re.findall(language.name_chain, code)
    )
    words = {string for string in strings if string.isidentifier()}
    parameters = re.findall(r"\w+", " ".join(re.findall(r"\bdef\b ?\w*\((.*?)\)(?:->.*?)?:", code)))
    return References(
        chains,
        frozenset({*_MEMBER.findall(code), *words}),
        strings,
        frozenset({*parameters, *words} if takes_fixtures else words),
    )
