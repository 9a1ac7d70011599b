"""Turns prose and code into the stems by which a question and a test are compared."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

_WORD = re.compile(r"[^\W_]+(?:['’]t\b)?")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_IDLE = re.compile(
    "a|an|the|is|are|was|were|been|has|have|it|its|s|does|do|can|be|of|to|in|on|at|by|as|or|and|for"
    "|with|from|given|when|then|if|should|shall|must|will|tests?|that|this|their|i|my"
)
_NEGATION = re.compile(r"not?|never|without|neither|nor|none|nothing|cannot|non|\w+n['’]t", re.I)
# Other ways to say that something is not there, or is not done.
_LACK = re.compile(
    r"(?:miss|lack|omit|skip|ignor|exclud|suppress|reject|refus|den[iy]|fail)(?:[pt]?(?:ing|ed)|e?s|e|ures?)?"
    r"|absent|invalid|unavailable|unknown|empty|null",
    re.I,
)


def stems(text: str) -> frozenset[str]:
    """The stems of its telling words. `macOS` counts both whole and in its parts."""
    words = set(_WORD.findall(unicodedata.normalize("NFC", text)))
    return frozenset().union(*map(_stems_of, words))


def is_negative(text: str) -> bool:
    """True if it says that something is not so."""
    words = _WORD.findall(_HUMP.sub(" ", text))
    return any(_NEGATION.fullmatch(word) or _LACK.fullmatch(word) for word in words)


@cache
def _stems_of(word: str) -> tuple[str, ...]:
    forms = {form.casefold() for form in (word, *_HUMP.split(word))}
    telling = (form for form in forms if not (_IDLE.fullmatch(form) or _NEGATION.fullmatch(form)))
    return tuple(map(_stemmer(), telling))


@cache
def _stemmer() -> Callable[[str], str]:
    # It loads every language, which takes a tenth of a second.
    import snowballstemmer  # type: ignore[import-untyped]

    stem: Callable[[str], str] = snowballstemmer.stemmer("english").stemWord
    return cache(stem)
