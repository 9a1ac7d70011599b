"""The table of languages."""

from functools import lru_cache

from xtask.discovery import javascript, python, rust
from xtask.discovery.language import UNKNOWN, Language

LANGUAGES = (rust.LANGUAGE, javascript.LANGUAGE, python.LANGUAGE)
PARSED_EXTENSIONS = tuple(extension for language in LANGUAGES for extension in language.extensions)


@lru_cache(maxsize=4096)
def language_of(path: str) -> Language:
    return next((language for language in LANGUAGES if path.endswith(language.extensions)), UNKNOWN)
