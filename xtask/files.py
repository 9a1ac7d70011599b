"""Reads the repository's files, whichever editor saved them, and never from outside it."""

import codecs
import os
import stat
from pathlib import Path
from typing import NamedTuple

from xtask import digest, limits
from xtask.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class TextFile(NamedTuple):
    """`raw` keeps the file's own line ends, so that an edit can leave every other byte alone."""

    path: str
    raw: str
    mark: bytes = b""
    encoding: str = "utf-8"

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


def inside(root: Path, path: str) -> Path:
    """The real location of `path`, where `root` is itself a real path."""
    place = f"{root}/{path}"
    if _may_lead_elsewhere(str(root), path):
        place = os.path.realpath(os.path.join(root, path))
        if os.path.commonpath([root, place]) != str(root):
            raise InputError("This leads out of the repository. Keep the file inside it.", path)
    return Path(place)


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
    mark, encoding = next((each for each in _MARKS if data.startswith(each[0])), (b"", "utf-8"))
    body = data[len(mark) :]
    try:
        raw = body.decode(encoding)
    except UnicodeDecodeError as error:
        line = body.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"This line is not valid {encoding.upper()}. Save the file as UTF-8.", path, line
        ) from None
    if "\0" in raw:
        line = raw.count("\n", 0, raw.index("\0")) + 1
        raise InputError(
            "This line holds a NUL, as UTF-16 without a byte order mark does. "
            "Save the file as UTF-8.",
            path,
            line,
        )
    return TextFile(path, raw, mark, encoding)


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
