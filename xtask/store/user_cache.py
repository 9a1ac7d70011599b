"""Keeps what varies from run to run in the user's cache, and never in the repository."""

import os
from contextlib import suppress
from pathlib import Path

from xtask.core import digest
from xtask.store import writer


def put(root: Path, name: str, data: bytes) -> None:
    """Replaces what was kept, or with no data forgets it. Without a cache, nothing is kept."""
    with suppress(OSError, RuntimeError):
        place = _place(root, name)
        if data:
            place.parent.mkdir(0o700, parents=True, exist_ok=True)
            writer.write_output(place, data)
        else:
            place.unlink(missing_ok=True)


def get(root: Path, name: str) -> bytes:
    with suppress(OSError, RuntimeError):
        return _place(root, name).read_bytes()
    return b""


def _place(root: Path, name: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "xtask" / f"{digest.of_value([str(root), name])[:24]}.json"
