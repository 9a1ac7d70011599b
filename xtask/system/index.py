"""What git's index says of a folder. Git is asked once, and again only if the index changes."""

import os
import shutil
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from xtask.system import git


class Index(NamedTuple):
    """Paths from the folder that was asked about.

    `tracked` holds files and the folders above them, and `skipped` the files that git need not
    keep on the disk, as in a sparse checkout.
    """

    tracked: frozenset[str] = frozenset()
    skipped: tuple[str, ...] = ()
    submodules: frozenset[str] = frozenset()


def read(folder: Path) -> Index:
    """The index, which is empty where there is no repository or git is not installed."""
    git_folder = _git_folder(folder)
    if git_folder is None or not os.path.exists(git_folder / "index"):
        return Index()
    facts = os.stat(git_folder / "index")
    return _listed(folder, (facts.st_ino, facts.st_size, facts.st_mtime_ns))


def may_be_sparse(folder: Path) -> bool:
    """False if the checkout is surely not sparse. It starts no process."""
    git_folder = _git_folder(folder)
    return git_folder is not None and os.path.exists(git_folder / "info/sparse-checkout")


def _git_folder(folder: Path) -> Path | None:
    for parent in (folder, *folder.parents):
        place = parent / ".git"
        if os.path.isdir(place):
            return place
        if os.path.isfile(place):
            return parent / os.fsdecode(place.read_bytes()).removeprefix("gitdir:").strip()
    return None


@lru_cache(maxsize=64)
def _listed(folder: Path, version: tuple[int, ...]) -> Index:
    if not shutil.which("git"):
        return Index()
    tracked: set[str] = set()
    skipped, submodules = [], []
    for entry in git.paths(folder, "ls-files", "-t", "--stage"):
        facts, _, path = entry.partition("\t")
        tag, mode, *_ = facts.split()
        if tag == "S":
            skipped.append(path)
        if mode == git.SUBMODULE_MODE:
            submodules.append(path)
        while path and path not in tracked:
            tracked.add(path)
            path = path.rpartition("/")[0]
    return Index(frozenset(tracked), tuple(skipped), frozenset(submodules))
