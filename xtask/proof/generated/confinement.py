"""What a mutant may touch: its copy, its temporary folder, its toolchain's caches, and no more."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from xtask.core import limits
from xtask.proof import links
from xtask.proof.clones import Clone
from xtask.system import sandbox, scratch
from xtask.system.sandbox import Sandbox, Usage

LESS_CONFINED = (
    "Mutants are less confined here than on Linux 5.19 or newer, with Landlock. They get a "
    "throwaway HOME, but one that names another folder outside its copy can change it."
)
# Below HOME. Cargo needs none: it builds in the copy, from what the unchanged code has fetched.
_BUILD_CACHES = (
    *(".npm", ".cache/node", ".cache/uv", ".cache/pip"),
    *(".cache/sccache", ".cache/ccache", ".ccache", ".cache/go-build"),
)
# The variables that move one of those.
_CACHE_VARIABLES = ("GOCACHE",)
# The variable that finds each toolchain, and where below HOME it is without that.
_TOOLCHAINS = {
    "CARGO_HOME": ".cargo",
    "RUSTUP_HOME": ".rustup",
    "NVM_DIR": ".nvm",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "COREPACK_HOME": ".cache/node/corepack",
    "PYENV_ROOT": ".pyenv",
    "PYTHONUSERBASE": ".local",
    "GOPATH": "go",
    "GOCACHE": "Library/Caches/go-build" if sys.platform == "darwin" else ".cache/go-build",
}
# What a toolchain reads in HOME, and no variable moves.
_SETTINGS = (".gitconfig", ".tool-versions", ".npmrc")
_MEMORY_FACTOR, _MEMORY_MARGIN = 2, 512 * limits.MIB


class Confinement:
    """That of one copy. `temporary` is its own folder, and `granted` are the user's `writable`."""

    def __init__(
        self, copy: Clone, temporary: Path, granted: Iterable[str], caller: Mapping[str, str]
    ) -> None:
        self.temporary = temporary
        self._home = Path(caller.get("HOME") or os.path.expanduser("~"))
        self._granted = [self._located(folder, copy.origin.root) for folder in granted]
        caches = [self._home / cache for cache in _BUILD_CACHES]
        moved = (Path(caller[name]).resolve() for name in _CACHE_VARIABLES if caller.get(name))
        caches += [cache for cache in moved if self._is_apart(cache, copy.origin.top)]
        writable = [copy.top, links.builds_of(copy.top), *caches, *self._granted]
        self._sandbox = Sandbox(writable, temporary)
        self._stand_in = None if sandbox.is_enforced() else temporary / "home"

    @property
    def variables(self) -> dict[str, str]:
        """Where the kernel does not help: a throwaway HOME, from which the toolchains are found."""
        if self._stand_in is None:
            return {}
        places = {name: self._home / folder for name, folder in _TOOLCHAINS.items()}
        found = {name: str(place) for name, place in places.items() if place.is_dir()}
        return found | {"HOME": str(self._stand_in)}

    @contextmanager
    def memory_capped(self, unchanged_peak: int) -> Iterator[None]:
        self._sandbox.memory_limit = _MEMORY_FACTOR * unchanged_peak + _MEMORY_MARGIN
        try:
            yield
        finally:
            self._sandbox.memory_limit = None

    @contextmanager
    def entered(self) -> Iterator[Usage]:
        with self._sandbox.entered() as usage:
            yield usage

    def renew_home(self) -> None:
        if self._stand_in is None:
            return
        scratch.remove(self._stand_in)
        self._stand_in.mkdir(parents=True, exist_ok=True)
        for name in _SETTINGS:
            with suppress(OSError):
                (self._stand_in / name).unlink(missing_ok=True)
                shutil.copyfile(self._home / name, self._stand_in / name)
        for folder in self._granted:
            with suppress(OSError, ValueError):
                link = self._stand_in / folder.relative_to(self._home)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(folder)

    def why_it_fails(self, refused: Iterable[str]) -> str:
        """What to say if the unchanged code passes, but not in here."""
        cause = "It may need a file in HOME."
        if paths := sorted(map(self._shown, refused)):
            cause = f"It was not let write {', '.join(paths[:5])}{', …' if paths[5:] else ''}."
        elif self._stand_in is None:
            cause = "It may write outside them."
        return (
            "The unchanged code passes, but not when it is confined, as a mutant is, to its copy "
            f"and its TMPDIR. {cause} Have it use TMPDIR, or grant a folder that a mutant may "
            "empty: `mutate: {writable: [FOLDER]}`."
        )

    def _is_apart(self, cache: Path, checkout: Path) -> bool:
        """False if a write there could reach the user's files."""
        holds_them = any(own.resolve().is_relative_to(cache) for own in (checkout, self._home))
        return not (holds_them or cache.is_relative_to(checkout))

    def _located(self, folder: str, root: Path) -> Path:
        first, _, rest = folder.partition("/")
        return self._home / rest if first == "~" else root / folder

    def _shown(self, path: str) -> str:
        home = os.path.realpath(self._home)
        return f"~{path.removeprefix(home)}" if path.startswith(f"{home}/") else path
