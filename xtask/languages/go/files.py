"""What a Go file's name and head say of it, and where a clone builds."""

import re
from pathlib import Path

from xtask.core import limits
from xtask.languages.base import CloneFolders
from xtask.languages.go.outline import TEST_FILE
from xtask.system import files

# `a_linux.go`, `a_arm64.go`
_FOR_A_PLATFORM = re.compile(
    r"_(?:aix|android|darwin|dragonfly|\w+bsd|hurd|illumos|ios|js|linux|plan9|solaris|wasip1"
    r"|windows|zos|386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm)\.go$"
)
_CONSTRAINT = re.compile(rb'^//(?:go:build| \+build) |^import "C"', re.M)


def is_collected(path: str) -> bool:
    """`go test ./...` passes over a name that starts with a dot or an underscore."""
    return path.endswith(TEST_FILE) and not re.search(r"(?:^|/)[._]", path)


def is_constrained(root: Path, path: str) -> bool:
    data = files.read_bytes(root, path, limits.TEST_FILE_BYTES) or b""
    return bool(_FOR_A_PLATFORM.search(path) or _CONSTRAINT.search(data))


def redirect(clone: CloneFolders, caller: dict[str, str], added: dict[str, str]) -> None:
    """A clone does without a build cache that stands in the user's checkout."""
    if "GOCACHE" in caller and clone.moved(caller["GOCACHE"]) != caller["GOCACHE"]:
        del caller["GOCACHE"]
