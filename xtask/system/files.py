"""Reads the repository's files, whichever editor saved them, and never from outside it."""

import json
import os
import stat
from pathlib import Path
from typing import NamedTuple

from xtask.core import digest, limits
from xtask.core.errors import InputError


class TextFile(NamedTuple):
    """A file that people edit. `raw` keeps its line ends, so an edit can leave them alone."""

    path: str
    raw: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def text(self) -> str:
        return with_lf(self.raw)

    @property
    def data(self) -> bytes:
        return self.mark + self.raw.encode(self.encoding)

    def spliced(self, start: int, end: int, new: str) -> "TextFile":
        """Replaces `raw[start:end]`, giving `new` the line ends that the file has."""
        newline = "\r\n" if "\r\n" in self.raw else "\n"
        return self._replace(raw=self.raw[:start] + new.replace("\n", newline) + self.raw[end:])


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_root(folder: Path) -> bool:
    """True if the folder holds `docs/design` or `docs/method`, as a repository's root does."""
    return os.path.isdir(folder / "docs/design") or os.path.isdir(folder / "docs/method")


def inside(root: Path, path: str) -> Path:
    """The real location of `path`, where `root` is itself a real path."""
    place = f"{root}/{path}"
    if _may_lead_elsewhere(str(root), path):
        place = os.path.realpath(os.path.join(root, path))
        if os.path.commonpath([root, place]) != str(root):
            raise InputError("This leads out of the repository. Keep the file inside it.", path)
    return Path(place)


def entries(root: Path, folder: str) -> list[tuple[str, bool]]:
    """The visible names in a folder, in order, each with whether it is a folder."""
    try:
        with os.scandir(f"{root}/{folder}") as scan:
            found = [(entry.name, os.path.isdir(entry)) for entry in scan]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(entry for entry in found if not entry[0].startswith("."))


def read_bytes(root: Path, path: str, limit: int) -> bytes | None:
    """None if there is no such file."""
    place = inside(root, path)
    try:
        facts = place.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(facts.st_mode):
        raise InputError("This is not a regular file. Put a file in its place.", path)
    if facts.st_size > limit:
        size = f"{limit // limits.MIB} MiB"
        raise InputError(f"The file is over the limit of {size}. Split or shorten it.", path)
    return place.read_bytes()


def read_text(root: Path, path: str, limit: int = limits.DOCUMENT_BYTES) -> TextFile | None:
    data = read_bytes(root, path, limit)
    return None if data is None else decode(path, data)


def decode(path: str, data: bytes) -> TextFile:
    encoding = json.detect_encoding(data)
    try:
        raw = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"This line is not valid {error.encoding.upper()}. Save the file as UTF-8."
        raise InputError(message, path, line) from None
    if "\0" in raw:
        line = raw.count("\n", 0, raw.index("\0")) + 1
        message = "This line holds a NUL, as UTF-16 without a byte order mark does."
        raise InputError(f"{message} Save the file as UTF-8.", path, line)
    if data.startswith(mark := "".encode(encoding)):
        return TextFile(path, raw, encoding)
    # Python's codec reads either byte order, but writes only the usual one.
    return TextFile(path, raw, f"{encoding}-be", mark[::-1])


def decode_leniently(data: bytes) -> str:
    """The text of a file that is only searched, and so need not be valid."""
    return with_lf(data.decode(json.detect_encoding(data), errors="replace"))


def content_digest(root: Path, path: str) -> str:
    """Empty if there is no such file."""
    place = inside(root, path)
    if not place.is_file():
        return ""
    with place.open("rb") as stream:
        return digest.of_content(iter(lambda: stream.read(limits.MIB), b""))


def _may_lead_elsewhere(folder: str, path: str) -> bool:
    for part in path.split("/"):
        folder = f"{folder}/{part}"
        if part in ("", "..") or os.path.islink(folder):
            return True
    return False
