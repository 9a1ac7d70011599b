"""Guards and writes the file that `--output` names."""

import re
from pathlib import Path

from xtask.core.errors import InputError
from xtask.store import writer
from xtask.system import outputs

# A stream that the caller opened, which may lead to a regular file: `/dev/stdout`, `/dev/fd/3`.
_OPEN_STREAM = re.compile(r"/dev/std(?:out|err)|/(?:dev|proc/self)/fd/\d+")


def check(root: Path, path: Path) -> None:
    """Raises InputError if the path holds somebody's work, or can hold no file."""
    place, docs = path.resolve(), root / "docs"
    ours = any(
        place.is_relative_to(docs / folder) for folder in ("design", "releases", "method/playback")
    )
    taken = place.is_file() or place.name.startswith(("playback", "scaffold"))
    is_source = ours and taken and place.suffix in (".md", ".yaml", ".json")
    if is_source or place == docs / "method/playback.yaml":
        raise InputError("This is a design's or a cycle's own file. Name another.", str(path))
    if place.is_dir() or any(parent.is_file() for parent in place.parents):
        raise InputError("No file can be written here. Name one in a folder.", str(path))
    _refuse_foreign(path)


def write(path: Path, text: str) -> None:
    """Writes to a path that passed `check`, unless somebody has saved a file there since."""
    data = text.encode(errors="backslashreplace")
    if _is_a_stream(path):
        writer.append(path, data)
    else:
        _refuse_foreign(path)
        writer.write_output(path, data)


def _is_a_stream(path: Path) -> bool:
    return bool(_OPEN_STREAM.fullmatch(str(path))) or (path.exists() and not path.is_file())


def _refuse_foreign(path: Path) -> None:
    if _is_a_stream(path) or not path.exists():
        return
    head = outputs.head(path)
    is_blank = not head.strip() and len(head) < outputs.HEAD_BYTES
    if not (is_blank or outputs.is_earlier(path)):
        raise InputError(
            "This is no report or replay result, so it is not replaced. Name another file, "
            "or delete this one.",
            str(path),
        )
