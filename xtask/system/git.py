"""Asks git, whatever the caller's environment says about which repository is meant."""

import math
import os
import tempfile
from pathlib import Path

from xtask.core.errors import InputError
from xtask.system import process

# A commit hook sets GIT_DIR and GIT_INDEX_FILE, which would point our clones at the user's index.
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_SETTINGS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")


class GitError(InputError):
    pass


def output(folder: Path, *arguments: str) -> bytes:
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in _KEPT
    }
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    argv = ["git", *_SETTINGS, *arguments]
    with (
        tempfile.TemporaryFile() as errors,
        process.run(argv, folder, env, math.inf, errors=errors, limit=math.inf) as done,
    ):
        if done.fault:
            raise GitError("git could not be started. Install it, or put it on PATH.")
        if done.exit:
            errors.seek(0)
            said = errors.read(2000).decode(errors="replace").strip()
            raise GitError(f"`git {' '.join(arguments)}` failed: {said}")
        return done.read()


def text(folder: Path, *arguments: str) -> str:
    return os.fsdecode(output(folder, *arguments)).removesuffix("\n")


def paths(folder: Path, command: str, *arguments: str) -> list[str]:
    return [path for path in text(folder, command, "-z", *arguments).split("\0") if path]


def ask(folder: Path, *arguments: str) -> str:
    """Git's answer, or nothing if it has none or is not there."""
    try:
        return text(folder, *arguments)
    except GitError:
        return ""
