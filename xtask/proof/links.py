"""Redirects the symlinks through which a clone would run the user's code, or replace a build."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from xtask.languages.registry import LANGUAGES
from xtask.system import git, index

_CACHES = {
    name: caches for language in LANGUAGES for name, caches in language.package_caches.items()
}


def redirect(top: Path, users_top: Path) -> None:
    """Points links to the user's checkout at the clone, and linked builds at a new folder."""
    for link in list(_links(top)):
        real = Path(os.path.realpath(link))
        if real.is_relative_to(top):
            continue
        if any(language.is_build_folder(link) for language in LANGUAGES):
            builds_of(top).mkdir(exist_ok=True)
            _point(link, Path(tempfile.mkdtemp(dir=builds_of(top))))
        elif real.is_relative_to(users_top):
            _point(link, top / real.relative_to(users_top))


def builds_of(top: Path) -> Path:
    """Where the clone's linked build folders lead."""
    return top.with_name(f"{top.name}.builds")


def borrow_packages(top: Path) -> None:
    """Makes linked packages a folder of links, so that tools keep their caches in here."""
    for link in [link for link in _links(top) if link.name in _CACHES and link.is_dir()]:
        real = Path(os.path.realpath(link))
        if not real.is_relative_to(top):
            link.unlink()
            link.mkdir()
            for name in set(os.listdir(real)) - _CACHES[link.name]:
                (link / name).symlink_to(real / name)


def _links(folder: Path) -> Iterator[Path]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_symlink():
            yield Path(entry)
        elif entry.is_dir():
            yield from _links(Path(entry))


def _point(link: Path, destination: Path) -> None:
    if link.name in index.read(link.parent).tracked:
        # Or a replay would blame a command for the change.
        git.output(link.parent, "update-index", "--assume-unchanged", "--", link.name)
    link.unlink()
    link.symlink_to(destination)
