"""The table of languages."""

from functools import lru_cache

from xtask.languages.javascript import outline as javascript
from xtask.languages.python import outline as python
from xtask.languages.rust import outline as rust
from xtask.parsing.language import UNKNOWN, Language

LANGUAGES = (rust.LANGUAGE, javascript.LANGUAGE, python.LANGUAGE)
PARSED_EXTENSIONS = tuple(extension for language in LANGUAGES for extension in language.extensions)


@lru_cache(maxsize=4096)
def language_of(path: str) -> Language:
    return next((language for language in LANGUAGES if path.endswith(language.extensions)), UNKNOWN)
