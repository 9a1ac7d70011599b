"""Matches paths against globs, without looking at the disk."""

import re
from collections.abc import Iterable
from functools import cache

# One part of a glob: `**/`, `*`, `[a-z]`, or a character that may be escaped.
_PART = re.compile(r"(?<![^/{,])\*\*/|\*+|\[[^]/]+\]|\\?.", re.S)


def is_glob(pattern: str) -> bool:
    return "{" in pattern or has_wildcard(pattern)


def has_wildcard(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def matches(path: str, pattern: str) -> bool:
    """True if the glob matches the whole path."""
    return bool(_compiled(pattern).fullmatch(path))


def covered(path: str, patterns: Iterable[str]) -> bool:
    """True if a pattern names the path, or a folder that holds it."""
    parts = path.split("/")
    if parts[0] == "..":
        return False
    prefixes = ["/".join(parts[:length]) for length in range(1, len(parts) + 1)]
    return any(
        pattern == "." or any(map(_compiled(pattern).fullmatch, prefixes)) for pattern in patterns
    )


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    parts = _PART.findall(pattern)
    translated = [_translate(part) for part in parts]
    # For each brace that is still open, its position and those of its commas.
    opened: list[list[int]] = []
    for position, part in enumerate(parts):
        if part == "{":
            opened.append([position])
        elif part == "," and opened:
            opened[-1].append(position)
        elif part == "}" and opened:
            start, *commas = opened.pop()
            if commas:
                translated[start], translated[position] = "(?:", ")"
            for comma in commas:
                translated[comma] = "|"
    return re.compile("".join(translated), re.S)


def _translate(part: str) -> str:
    if part.startswith("*"):
        return {"*": "[^/]*", "**/": "(?:.*/)?"}.get(part, ".*")
    if part == "?":
        return "[^/]"
    if len(part) > 2:
        return _character_class(part)
    return re.escape(part[-1])


def _character_class(part: str) -> str:
    negation, inside = "", part[1:-1]
    if inside[0] in "!^":
        negation, inside = "^", inside[1:]
    members = "".join(
        f"{re.escape(low)}-{re.escape(max(low, high))}" if low else re.escape(single)
        for low, high, single in re.findall(r"(.)-(.)|(.)", inside, re.S)
    )
    # Web frameworks put brackets in file names, so `[id]` also matches itself.
    return f"(?:{re.escape(part)}|[{negation}{members or '/'}])"
