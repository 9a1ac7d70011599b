"""Tells the files that hold xtask's own output from a user's work."""

import os
import re
from contextlib import suppress
from pathlib import Path

from xtask.system import files

HEAD_BYTES = 4096
# How each begins: the report, a replay as text, and any command's JSON.
_OURS = re.compile(
    r"\s*<!doctype html>.*<title>Playback report[:<]"
    r"|cycle +[^\n]+\ncommit +[0-9a-f]{40,}\n"
    r'|\{\s*"format": ?1,\s*"cycles": ?\[\s*(?:\],\s*"problems":|\{\s*"cycle":)',
    re.S,
)
_STDOUT, _STDERR = 1, 2


def head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(HEAD_BYTES)


def is_earlier(path: Path) -> bool:
    return bool(_OURS.match(files.decode_leniently(head(path))))


def is_ours(path: Path) -> bool:
    """True of an earlier output, and of the file to which this command's own is redirected."""
    if path.is_symlink() or not path.is_file():
        return False
    for stream in (_STDOUT, _STDERR):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(stream)):
                return True
    return is_earlier(path)
