"""The digests of whole files of test code, and of the snapshots that belong to one test."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from xtask.core import digest
from xtask.core.formats import TestRecord
from xtask.discovery.paths import is_test_code
from xtask.languages.registry import language_of
from xtask.parsing.definitions import Code
from xtask.system import files

SHELL_ENDINGS = (".sh", ".bash", ".bats")

_DATA_FOLDER = re.compile(r"(?<![^/])(?:data|testdata|cases|golden|expected|samples|ui)/")

# jest's, vitest's and node's: exports[`suite name 1`] = `value`;
_JS_ENTRY = re.compile(r"^exports\[`((?:[^`\\]|\\.)*) \d+`\] = `((?:[^`\\]|\\.)*)`;", re.M | re.S)
# syrupy's: `# name: TestA.test_b`, the value, `# ---`.
_AMBER_ENTRY = re.compile(r"^# name: (.*)\n((?s:.*?))^# ---", re.M)
# insta's header, which holds line numbers and paths.
_INSTA_HEADER = re.compile(r"\A---\n.*?^---\n", re.M | re.S)
# A line of shell that leaves nothing open: no here-document, no quote, no continuation.
_CLOSED_LINE = re.compile(
    r"""(?:[^'"`\\<$]|<(?!<)|\$(?!')|\\.|'[^']*'|"(?:[^"`\\$]|\\.|\$(?![({])|\$\{\w+\})*+")*+"""
)


def is_data(path: str) -> bool:
    """True in a folder of the tests' data. Code there is read as text, comments and all."""
    folders = (path[: folder.end()] for folder in _DATA_FOLDER.finditer(path))
    return any(is_test_code(f"{folder}any") for folder in folders)


def of_code(code: Code) -> str:
    """The digest of a parsed file, in which the order of the imports does not count."""
    if code.unsure:
        return digest.of_text(code.unsure)
    imports = sorted({definition.text for definition in code.definitions if definition.link})
    others = [d.text for d in (*code.definitions, *code.tests) if not d.link]
    return digest.of_value([imports, others])


def of_data(path: str, data: bytes) -> str:
    """The digest of any other file: JSON by its value, and a script without its comment lines."""
    if path.endswith(".json"):
        with suppress(ValueError, RecursionError):
            return digest.of_value(json.loads(data))
    if path.endswith(SHELL_ENDINGS):
        lines = (line.strip() for line in files.decode_leniently(data).split("\n"))
        return digest.of_value([line for line in lines if line and not re.match(r"#(?!!)", line)])
    return digest.of_content([data])


def in_full(path: str, data: bytes, code: Code | None) -> str:
    """The digest of a whole file from format 3 on. Only what is surely idle is left out."""
    text = files.decode_leniently(data)
    if code:
        examples = language_of(path).examples(text)
        return digest.of_value([of_code(code), examples]) if examples else of_code(code)
    if path.endswith(SHELL_ENDINGS) and not is_data(path) and "\ufffd" not in text:
        return digest.of_value(list(_script_lines(text)))
    return digest.of_content([data])


def _script_lines(text: str) -> Iterator[str]:
    """Without comment lines and layout, up to the first line after which those may be text."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if re.match(r"\s*(?:#(?!!)|$)", line):
            continue
        if not _CLOSED_LINE.fullmatch(line):
            yield from lines[number:]
            return
        yield line.strip()


def snapshot_patterns(test: TestRecord, strings: Iterable[str]) -> Iterator[str]:
    """Globs of the files that may hold the test's snapshots. insta may name one by a string."""
    folder, name = posixpath.split(test.file)
    stem, function = name.rpartition(".")[0], test.name.rpartition("::")[2].removeprefix("test_")
    yield posixpath.join(folder, "__snapshots__", f"{name}.snap")
    yield posixpath.join(folder, "__snapshots__", f"{stem}.ambr")
    yield f"{test.file}.snapshot"
    yield f"tap-snapshots/{test.file}.test.cjs"
    if function.isidentifier():
        yield posixpath.join(folder, "snapshots", f"*__{{,test_}}{function}{{,-*}}.snap")
    for string in sorted(strings) if language_of(name).names_snapshots else ():
        if re.fullmatch(r"[\w -]{1,100}", string):
            yield posixpath.join(folder, "snapshots", f"*__{string}.snap")


def snapshots(path: str, data: bytes) -> list[tuple[str, str]]:
    """A snapshot file's entries: whose each is, if it says, and its value."""
    text = files.decode_leniently(data)
    entries = _JS_ENTRY.findall(text) or _AMBER_ENTRY.findall(text)
    if entries and not path.startswith("tap-snapshots/"):
        return [(re.sub(r"\\(.)", r"\1", name), value) for name, value in entries]
    return [("", _INSTA_HEADER.sub("", text))]


def is_snapshot_of(entry: str, test: TestRecord) -> bool:
    """True if the entry has the test's name, perhaps with a hint or a number after it."""
    name = "(?: > |::|[. ])".join(map(re.escape, re.split(" > |::", test.name)))
    return not entry or bool(re.match(rf"{name}(?:$|: | > |[.\[])", entry))


def of_snapshot(number: int, value: str) -> str:
    """A digest that ends in the snapshot's number among its test's, and begins as its value's."""
    return f"{digest.of_text(value)[:60]}{number:04x}"
