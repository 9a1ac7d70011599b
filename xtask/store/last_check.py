"""Keeps what the last `check` found, for commands that run nothing. No gate rests on it."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from xtask.core.findings import CheckedChange
from xtask.core.formats import Proof
from xtask.core.model import CycleFiles
from xtask.store import user_cache
from xtask.system import files

# No cycle has a slash in its name.
_NAME = "/check"


class LastCheck(NamedTuple):
    """A change against the revision `trunk`, with the `proofs` that were made of its cycles.

    It holds while the files that it `pins` stay: the receipts, and any page that was out of date.
    """

    change: CheckedChange
    trunk: str
    proofs: Mapping[str, Proof]
    pins: Mapping[str, str]


def keep(
    root: Path,
    checked: CheckedChange,
    cycles: Iterable[str],
    trunk: str,
    proofs: Mapping[str, Proof],
) -> None:
    accused = {finding.file for finding in checked.findings}
    folders = list(map(CycleFiles.of, cycles))
    paths = [*(f.receipt for f in folders), *(f.document for f in folders if f.document in accused)]
    pins = {path: files.content_digest(root, path) for path in paths}
    value = msgspec.to_builtins(LastCheck(checked, trunk, proofs, pins))
    user_cache.put(root, _NAME, json.dumps(value).encode())


def of_any_change(root: Path) -> LastCheck | None:
    with suppress(ValueError, msgspec.ValidationError):
        return msgspec.convert(json.loads(user_cache.get(root, _NAME)), LastCheck)
    return None


def of_change(root: Path, change: str) -> LastCheck | None:
    """The last check, if it is one of the change with this id, and still holds."""
    last = of_any_change(root)
    if last is None or last.change.id != change:
        return None
    is_pinned = all(files.content_digest(root, path) == pin for path, pin in last.pins.items())
    return last if is_pinned else None


def kept(root: Path, change: str) -> CheckedChange | None:
    last = of_change(root, change)
    return last.change if last else None
