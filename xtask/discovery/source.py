"""Reads test files."""

import codecs
import json
import re
from functools import cache, lru_cache
from pathlib import Path

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.core.formats import NEWEST_FORMAT
from xtask.discovery import doc_tests
from xtask.discovery.assemble import assemble
from xtask.languages.registry import is_too_new, language_of
from xtask.parsing.declarations import DOC, SourceFile
from xtask.system import files

# `a.test.js`, `test_a.py`, `a_spec.rb`, `a.bats`
_TEST_NAME = re.compile(r"(?:^|[._-])(?:tests?|spec)[._-]|\.bats$")


class Sources:
    """A repository's test files by key, which is the path but for doc tests. Each is read once.

    Those of an older format take from the `newest` all that both read alike.
    """

    def __init__(
        self, root: Path, in_format: int = NEWEST_FORMAT, newest: "Sources | None" = None
    ) -> None:
        self._root, self.format, self._newest = root, in_format, newest
        self._read = cache(self._parse)

    def __getitem__(self, key: str) -> SourceFile:
        return self._read(key)

    def _parse(self, key: str) -> SourceFile:
        path = key.removesuffix(DOC)
        if self._newest and not is_too_new(path, self.format):
            return self._newest[key]
        data = files.read_bytes(self._root, path, limits.TEST_FILE_BYTES)
        if data is None:
            raise InputError("This test file is gone. Restore it, or run again.", path)
        if key != path:
            return doc_tests.read(path, normalised(data))
        return read_source(path, data, self.format) if self._newest else read_source(path, data)


# A report, a proof and a replay meet the same bytes again, and a syntax tree is large.
@lru_cache(maxsize=16)
def read_source(path: str, data: bytes, in_format: int = NEWEST_FORMAT) -> SourceFile:
    if json.detect_encoding(data) in ("utf-16", "utf-32"):
        raise InputError("This file is UTF-16, which no test runner reads. Save it as UTF-8.", path)
    data = normalised(data)
    language = language_of(path, in_format)
    if language.outline is None:
        return SourceFile(path, language, (), _without_layout(data))
    return assemble(SourceFile(path, language, (), ""), data)


def normalised(data: bytes) -> bytes:
    """The bytes that offsets into a source count."""
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def named_like_a_test(path: str) -> bool:
    return bool(_TEST_NAME.search(path.rpartition("/")[2]))


def _without_layout(data: bytes) -> str:
    """The text without blank lines and line ends: with no grammar, nothing else is layout."""
    lines = (line.rstrip() for line in data.decode(errors="backslashreplace").split("\n"))
    return "\n".join(filter(None, lines))
