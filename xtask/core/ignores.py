"""The rules of `.gitignore` files, as git reads them.

Git matches bytes, so names and patterns are spelt here with one character for each byte.
"""

import codecs
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

# `[a-z]`, `[!]x]`, `[[:digit:]_]`
_BRACKETS = r"\[[!^]?+\]?+(?:\[:[^]]*:\]|\\.|[^]\\])*+\]"
# One part of a pattern: `**/`, a last `**`, `*`, brackets, or a character that may be escaped.
_PART = re.compile(rf"(?<![^/])\*\*+(?:/|\Z)|\*+|{_BRACKETS}|\\?.", re.S)
# One member of brackets: `[:digit:]`, `a-z` or `a`.
_MEMBER = re.compile(r"\[:([^]]*):\]|\\?(.)(?:-\\?(.))?", re.S)
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_NOTHING = "(?!)"


class Rule(NamedTuple):
    """One line of a `.gitignore`. Its pattern matches paths from the top of the repository."""

    pattern: re.Pattern[str]
    ignores: bool
    folders_only: bool


@lru_cache(maxsize=1024)
def parse(folder: str, data: bytes) -> tuple[Rule, ...]:
    """The rules of the `.gitignore` in a folder, the strongest first."""
    lines = data.removeprefix(codecs.BOM_UTF8).decode("latin-1").split("\n")
    trimmed = (_without_trailing_spaces(line.removesuffix("\r")) for line in reversed(lines))
    return tuple(_rule(folder, line) for line in trimmed if line and not line.startswith("#"))


def is_ignored(path: str, is_folder: bool, rules: Sequence[Rule]) -> bool:
    """True if the rules ignore this entry itself, whatever they say of the folders above it."""
    spelt = _bytewise(path)
    for rule in rules:
        if (is_folder or not rule.folders_only) and rule.pattern.fullmatch(spelt):
            return rule.ignores
    return False


def _bytewise(path: str) -> str:
    return os.fsencode(path).decode("latin-1")


def _without_trailing_spaces(line: str) -> str:
    trimmed = line.rstrip(" ")
    backslashes = len(trimmed) - len(trimmed.rstrip("\\"))
    return line[: len(trimmed) + backslashes % 2]


def _rule(folder: str, line: str) -> Rule:
    pattern = line.removeprefix("!").removesuffix("/")
    prefix = re.escape(_bytewise(f"{folder}/")) if folder else ""
    if "/" not in pattern:
        prefix += "(?:.*/)?"
    body = "".join(map(_translate, _PART.findall(pattern.removeprefix("/"))))
    return Rule(re.compile(prefix + body, re.S), not line.startswith("!"), line.endswith("/"))


def _translate(part: str) -> str:
    if part.startswith("**") and part.endswith("/"):
        return "(?:.*/)?"
    if part.startswith("**"):
        # It crosses folders only as the whole last name, and is otherwise one star.
        return r"(?:(?<![^/]).*\Z|[^/]*)"
    if part in ("[", "\\"):
        return _NOTHING
    if part.startswith("["):
        return _brackets(part[1:-1])
    return {"*": "[^/]*", "?": "[^/]"}.get(part) or re.escape(part[-1])


def _brackets(inside: str) -> str:
    negation = "^" if inside.startswith(("!", "^")) else ""
    members = ""
    for name, low, high in _MEMBER.findall(inside[len(negation) :]):
        if low:
            members += f"{re.escape(low)}-{re.escape(max(low, high))}"
        elif name in _CLASSES:
            members += _CLASSES[name]
        else:
            return _NOTHING
    return f"(?!/)[{negation}{members}]"
