"""The table of languages. Nothing else knows their folders, or asks which language it has."""

from functools import lru_cache
from importlib import import_module

from xtask.languages.base import UNKNOWN, Language

# Each is a folder beside this file, whose `language.py` holds the record.
NAMES = ("rust", "javascript", "python")

LANGUAGES: tuple[Language, ...] = tuple(
    import_module(f"xtask.languages.{name}.language").LANGUAGE for name in NAMES
)
PARSED_EXTENSIONS = tuple(
    extension for language in LANGUAGES if language.is_parsed for extension in language.extensions
)
RUNNERS = dict(sorted(named for language in LANGUAGES for named in language.runners.items()))


@lru_cache(maxsize=4096)
def language_of(path: str) -> Language:
    return next((language for language in LANGUAGES if path.endswith(language.extensions)), UNKNOWN)
