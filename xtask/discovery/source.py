"""A test file as its declarations, each with its name, fingerprint and markers."""

import re
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from xtask.core import digest, limits
from xtask.core.errors import InputError
from xtask.core.model import Problem
from xtask.discovery.markers import Marker
from xtask.system import files


class Language(NamedTuple):
    """`module` has an `outline(path, data)`, and is imported when its first file is met."""

    module: str
    separator: str
    extensions: tuple[str, ...]


LANGUAGES = (
    Language("rust", "::", (".rs",)),
    Language("javascript", " > ", (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")),
    Language("python", "::", (".py",)),
)
PARSED_EXTENSIONS = tuple(each for language in LANGUAGES for each in language.extensions)

_TEST_NAME = re.compile(r"(?:^|[._-])(?:tests?|spec)[._-]|\.bats$")


class Declaration(NamedTuple):
    """`path` names it from the outermost suite in; `pieces` has an entry for each of those names.

    `head` is where the call stands, as two (line, column) pairs. A macro keeps its canonical
    `text`, since the names to leave out of its fingerprint are only known after a run.
    """

    kind: str
    path: tuple[str, ...]
    pieces: tuple[tuple[str, ...], ...]
    head: tuple[tuple[int, int], tuple[int, int]]
    fingerprint: str
    markers: tuple[Marker, ...]
    conditional: bool
    repeats: bool
    parent: int | None
    text: str = ""
    files: tuple[str, ...] = ()

    @property
    def line(self) -> int:
        return self.head[0][0]

    @property
    def dynamic(self) -> bool:
        return any(self.pieces)


class SourceFile(NamedTuple):
    """`language` is empty where we have no grammar. `text` is the whole file's canonical text."""

    path: str
    language: str
    separator: str
    declarations: tuple[Declaration, ...]
    text: str
    markers: tuple[Marker, ...] = ()
    unattached_markers: tuple[Marker, ...] = ()
    imports: frozenset[str] = frozenset()
    warnings: tuple[Problem, ...] = ()

    @property
    def fingerprint(self) -> str:
        return digest.fingerprint(self.text)

    def name(self, path: tuple[str, ...]) -> str:
        return self.separator.join(path)


class Sources:
    """Reads each file once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._read: dict[str, SourceFile] = {}

    def __getitem__(self, path: str) -> SourceFile:
        if path not in self._read:
            data = files.read_bytes(self._root, path, limits.TEST_FILE_BYTES)
            if data is None:
                raise InputError("This test file is gone. Restore it, or run again.", path)
            self._read[path] = read_source(path, data)
        return self._read[path]


def read_source(path: str, data: bytes) -> SourceFile:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError("This file is UTF-16, which no test runner reads. Save it as UTF-8.", path)
    data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    language = next((each for each in LANGUAGES if path.endswith(each.extensions)), None)
    if language is None:
        return SourceFile(path, "", " > ", (), _without_layout(data))
    from xtask.discovery.assemble import assemble

    outline = import_module(f"xtask.discovery.{language.module}").outline(path, data)
    return assemble(SourceFile(path, language.module, language.separator, (), ""), data, outline)


def named_like_a_test(path: str) -> bool:
    return bool(_TEST_NAME.search(path.rpartition("/")[2]))


def _without_layout(data: bytes) -> str:
    """With no grammar to say what is a comment, only blank lines and line ends are layout."""
    lines = (line.rstrip() for line in data.decode(errors="backslashreplace").split("\n"))
    return "\n".join(filter(None, lines))
