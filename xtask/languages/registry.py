"""The table of languages. Nothing else knows their folders, or asks which language it has."""

from functools import lru_cache
from importlib import import_module

from xtask.core.formats import NEWEST_FORMAT
from xtask.languages.base import UNKNOWN, Language

# Each is a folder beside this file, whose `language.py` holds the record.
NAMES = ("rust", "javascript", "python", "go")

LANGUAGES: tuple[Language, ...] = tuple(
    import_module(f"xtask.languages.{name}.language").LANGUAGE for name in NAMES
)
PARSED_EXTENSIONS = tuple(
    extension for language in LANGUAGES if language.is_parsed for extension in language.extensions
)
RUNNERS = dict(sorted(named for language in LANGUAGES for named in language.runners.items()))


def languages_in(in_format: int) -> tuple[Language, ...]:
    return tuple(language for language in LANGUAGES if language.since_format <= in_format)


@lru_cache(maxsize=4096)
def language_of(path: str, in_format: int = NEWEST_FORMAT) -> Language:
    known = languages_in(in_format)
    return next((language for language in known if path.endswith(language.extensions)), UNKNOWN)


def is_too_new(path: str, in_format: int) -> bool:
    """True of a file in a language that only a later format parses."""
    return language_of(path).since_format > in_format
