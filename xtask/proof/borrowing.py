"""Lends a copy what the user's checkout has installed or generated, and git ignores."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xtask.core import limits
from xtask.core.model import Scaffold
from xtask.evidence.session import Options
from xtask.languages.base import CloneFolders
from xtask.languages.registry import LANGUAGES
from xtask.system import git, process
from xtask.system.sandbox import Sandbox

# Of one ignored file or folder.
_MOST_BYTES = 64 * limits.MIB
_INSTALLS = re.compile(
    r"\b(?:install|ci|sync|add|venv|develop)\b|\b(?:p?npm|bun) i\b|^yarn(?: +-|$)"
)
_CACHES = ("__pycache__", "coverage", "htmlcov")
_PACKAGES = {name: caches for each in LANGUAGES for name, caches in each.package_caches.items()}


def borrow(clone: CloneFolders) -> None:
    """Packages are linked. The rest is copied, so that a test which rewrites it does no harm."""
    for path in _ignored(clone.users_top):
        source, target = clone.users_top / path, clone.top / path
        is_ours = Path(os.path.realpath(target.parent)).is_relative_to(clone.top)
        if os.path.lexists(target) or not (is_ours and target.parent.is_dir()):
            continue
        if source.is_dir() and (source.name in _PACKAGES or _is_an_environment(source)):
            _link_each(source, target, clone)
        elif source.is_file() and source.stat().st_size <= _MOST_BYTES:
            shutil.copy(source, target)
        elif source.is_dir() and _is_worth_copying(source):
            shutil.copytree(source, target, symlinks=True, ignore=_unfit)


@contextmanager
def read_only(top: Path) -> Iterator[None]:
    """No command of the block can write to the checkout or its packages, if the kernel helps."""
    packages = (top / name for name in _PACKAGES)
    protected = {folder.resolve() for folder in (top, *packages, *_environments(top))}
    with (
        process.scratch_folder() as temporary,
        Sandbox(list(_beside(Path("/"), protected)), temporary).entered(),
    ):
        yield


def _beside(folder: Path, protected: set[Path]) -> Iterator[Path]:
    """The largest folders that hold none of the protected: the kernel knows only what to allow."""
    with suppress(PermissionError), os.scandir(folder) as entries:
        for place in (Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False)):
            if not any(each.is_relative_to(place) for each in protected):
                yield place
            elif place not in protected:
                yield from _beside(place, protected)


def is_installed_by(scaffold: Scaffold) -> bool:
    """True if its own commands install, which through borrowed links would change the user's."""
    return bool(scaffold.install) or any(map(_INSTALLS.search, scaffold.setup))


def with_environments(top: Path, options: Options) -> Options:
    """The options with the programs of the checkout's own environment on PATH."""
    path = options.caller.get("PATH", os.defpath).split(os.pathsep)
    folders = [str(folder / "bin") for folder in _environments(top)]
    if set(folders) & set(path):
        return options
    return options._replace(caller={**options.caller, "PATH": os.pathsep.join([*folders, *path])})


def _environments(top: Path) -> list[Path]:
    return sorted(folder for folder in top.iterdir() if _is_an_environment(folder))


def _ignored(top: Path) -> list[str]:
    listing = ("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    # An environment may ignore itself from within, and is then listed by its parts.
    whole = [folder.name for folder in _environments(top)]
    return [*whole, *(path.rstrip("/") for path in git.paths(top, *listing))]


def _is_an_environment(folder: Path) -> bool:
    return any(language.is_environment(folder) for language in LANGUAGES)


def _link_each(source: Path, target: Path, clone: CloneFolders) -> None:
    """A package of the checkout's own workspace is the copy's, and tools keep their caches here."""
    target.mkdir()
    for entry in source.iterdir():
        real = entry.resolve()
        if entry.name in _PACKAGES.get(source.name, ()):
            continue
        if entry.name.startswith("@") and entry.is_dir():
            _link_each(entry, target / entry.name, clone)
        elif entry.is_symlink() and _is_of_the_workspace(real, source, clone):
            (target / entry.name).symlink_to(clone.moved(str(real)))
        else:
            (target / entry.name).symlink_to(real)


def _is_of_the_workspace(real: Path, packages: Path, clone: CloneFolders) -> bool:
    if not real.is_relative_to(clone.users_top) or real.is_relative_to(packages):
        return False
    return _PACKAGES.keys().isdisjoint(real.relative_to(clone.users_top).parts)


def _is_worth_copying(folder: Path) -> bool:
    is_a_build = any(language.is_build_folder(folder) for language in LANGUAGES)
    is_a_cache = folder.name in _CACHES or (folder / "CACHEDIR.TAG").exists()
    if is_a_build or is_a_cache or (folder.name.startswith(".") and not _has_settings(folder)):
        return False
    total = 0
    for size in _sizes(folder):
        total += size + 4096
        if total > _MOST_BYTES:
            return False
    return True


def _has_settings(folder: Path) -> bool:
    """True of a hidden folder such as `.svelte-kit`, which the project's settings extend."""
    return any(folder.glob("*config.json"))


def _sizes(folder: Path) -> Iterator[int]:
    for parent, _, names in os.walk(folder):
        yield from (os.lstat(os.path.join(parent, name)).st_size for name in names)


def _unfit(folder: str, names: list[str]) -> list[str]:
    """Sockets, pipes and the like."""
    places = {name: Path(folder, name) for name in names}
    return [name for name, place in places.items() if not (place.is_file() or place.is_dir())]
