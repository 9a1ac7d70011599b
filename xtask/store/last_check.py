"""Keeps what the last `check` found, for commands that run nothing. No gate rests on it."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from xtask.core.findings import CheckedChange
from xtask.core.model import CycleFiles
from xtask.store import user_cache
from xtask.system import files

# No cycle has a slash in its name.
_NAME = "/check"


def keep(root: Path, checked: CheckedChange, cycles: Iterable[str]) -> None:
    """It holds for this change, while the receipts stay, and any page that was out of date."""
    accused = {finding.file for finding in checked.findings}
    folders = list(map(CycleFiles.of, cycles))
    paths = [*(f.receipt for f in folders), *(f.document for f in folders if f.document in accused)]
    pins = {path: files.content_digest(root, path) for path in paths}
    user_cache.put(root, _NAME, json.dumps([pins, checked]).encode())


def kept(root: Path, change: str) -> CheckedChange | None:
    with suppress(ValueError, msgspec.ValidationError):
        value = json.loads(user_cache.get(root, _NAME))
        pins, checked = msgspec.convert(value, tuple[dict[str, str], CheckedChange])
        is_pinned = all(files.content_digest(root, path) == pin for path, pin in pins.items())
        if checked.id == change and is_pinned:
            return checked
    return None
