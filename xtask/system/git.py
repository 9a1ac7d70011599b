"""Asks git, so that neither the caller's environment nor the user's settings alter the answer."""

import errno
import io
import math
import os
import signal
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from xtask.core.errors import InputError
from xtask.system import process

# A commit hook sets GIT_DIR and GIT_INDEX_FILE, which would point our clones at the user's index.
# Only what says how to read the config and reach a remote is kept.
_KEPT = (
    "GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_PROXY_",
    "GIT_ALLOW_PROTOCOL", "GIT_NO_LAZY_FETCH",
)  # fmt: skip
_PINNED = {
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_DEFAULT_REF_FORMAT": "files",
    "LC_ALL": "C",
}
# These outrank every file of settings, the repository's own too, which git cannot be told to skip.
# What describes the user's checkout stays theirs: its line ends, filters, links and ignored files.
# Nothing unsets `diff.external` or a `textconv`, so a call that prints a patch turns those off.
_OVERRULED = {
    "color.diff": "never",
    "color.status": "never",
    "color.ui": "never",
    "core.abbrev": "auto",
    "core.attributesFile": os.devnull,
    "core.bigFileThreshold": "512m",
    "core.checkStat": "default",
    "core.eol": "lf",
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.ignoreStat": "false",
    "core.quotePath": "false",
    "core.safecrlf": "false",
    "core.trustctime": "true",
    "core.useReplaceRefs": "false",
    "diff.algorithm": "myers",
    "diff.autoRefreshIndex": "true",
    "diff.context": "3",
    "diff.ignoreSubmodules": "untracked",
    "diff.indentHeuristic": "true",
    "diff.interHunkContext": "0",
    "diff.mnemonicPrefix": "false",
    "diff.noprefix": "false",
    "diff.orderFile": os.devnull,
    "diff.relative": "false",
    "diff.renames": "true",
    "diff.submodule": "short",
    "i18n.logOutputEncoding": "UTF-8",
    "log.diffMerges": "separate",
    "log.follow": "false",
    "log.showRoot": "true",
    "log.showSignature": "false",
    "status.showUntrackedFiles": "normal",
    "submodule.recurse": "false",
}
_SETTINGS = [word for key, value in _OVERRULED.items() for word in ("-c", f"{key}={value}")]
# Git has no exit code for a failure to write, only these words.
_WRITE_FAILURES = (
    "unable to write",
    "unable to create file",
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)),
)

SUBMODULE_MODE, SYMLINK_MODE = "160000", "120000"


class GitError(InputError):
    """Git refused, or is not installed. A failure of the machine is an OSError instead."""


def output(
    folder: Path, *arguments: str, accepted: tuple[int, ...] = (0,), feed: IO[bytes] | None = None
) -> bytes:
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT)
    }
    argv = ["git", *_SETTINGS, *arguments]
    with (
        tempfile.TemporaryFile() as errors,
        process.run(
            argv,
            folder,
            env | _PINNED,
            math.inf,
            errors=errors,
            feed=feed,
            limit=math.inf,
            confined=False,
        ) as done,
    ):
        if done.exit is None:
            raise GitError("git could not be started. Install it, or put it on PATH.")
        if done.exit not in accepted:
            errors.seek(0)
            raise _failure(arguments, done.exit, errors.read(2000).decode(errors="replace").strip())
        return done.read()


def text(folder: Path, *arguments: str) -> str:
    return os.fsdecode(output(folder, *arguments)).removesuffix("\n")


def paths(folder: Path, command: str, *arguments: str) -> list[str]:
    return [path for path in text(folder, command, "-z", *arguments).split("\0") if path]


def lookup(folder: Path, *arguments: str) -> str:
    """Git's answer, or nothing if it exits 1 to say that there is none. A failure is raised."""
    return os.fsdecode(output(folder, *arguments, accepted=(0, 1))).removesuffix("\n")


def ask(folder: Path, *arguments: str) -> str:
    """Git's answer, or nothing if it fails or is not there. No verdict may rest on this."""
    try:
        return lookup(folder, *arguments)
    except GitError:
        return ""


def blobs(folder: Path, ids: Sequence[str]) -> dict[str, bytes]:
    """The contents of many objects, through one process."""
    with tempfile.TemporaryFile() as feed:
        feed.write("".join(f"{name}\n" for name in ids).encode())
        feed.seek(0)
        answers = io.BytesIO(output(folder, "cat-file", "--batch", feed=feed))
    contents = {}
    for name in ids:
        size = answers.readline().split()[-1]
        if not size.isdigit():
            raise GitError(f"This clone lacks the object {name}. Run `git fetch --refetch`.")
        contents[name] = answers.read(int(size) + 1)[:-1]
    return contents


def object_id(folder: Path, data: bytes) -> str:
    """The id that these very bytes have as a blob."""
    with tempfile.TemporaryFile() as feed:
        feed.write(data)
        feed.seek(0)
        return output(folder, "hash-object", "--stdin", feed=feed).decode().strip()


def commit_id(folder: Path, revision: str) -> str:
    """Empty if the revision names no commit here."""
    name = f"{revision}^{{commit}}"
    return lookup(folder, "rev-parse", "--verify", "-q", "--end-of-options", name)


def is_ancestor(folder: Path, commit: str, descendant: str) -> bool:
    """True if the first, a full id, is the second or in its history. False if it is unknown."""
    known = commit_id(folder, commit)
    return bool(known) and lookup(folder, "merge-base", known, descendant) == known


def _failure(arguments: tuple[str, ...], code: int, said: str) -> Exception:
    failed = f"`git {' '.join(arguments)}` failed"
    if code - 128 in signal.valid_signals() and not said:
        return OSError(f"{failed}: {signal.strsignal(code - 128)}")
    if not said:
        return OSError(f"{failed} with exit {code} and no message, as it does on a full disk")
    if any(words in said for words in _WRITE_FAILURES):
        return OSError(f"{failed}: {said}")
    return GitError(f"{failed}: {said}")
