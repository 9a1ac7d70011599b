"""Puts a copy back as it was, so that nothing which one mutant leaves behind can kill the next."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from xtask.proof import checkout

# What keeps a copy warm. The tools that own these tell for themselves when they are stale.
_KEPT = {".git", "node_modules", "Cargo.lock"}
_SIGNS_OF_A_CACHE = ("CACHEDIR.TAG", "pyvenv.cfg", ".rustc_info.json")


class Snapshot:
    """The files of a folder, saved in `store`."""

    def __init__(self, top: Path, store: Path) -> None:
        self._top, self._store = top, store
        self._files, self._folders, kept = self._survey()
        self._kept = {place: set(os.listdir(place)) for place in kept if os.path.isdir(place)}
        store.mkdir(exist_ok=True)
        for path in self._files:
            checkout.make_room(store, path)
            shutil.copy2(top / path, store / path, follow_symlinks=False)

    def has_what_is_kept(self) -> bool:
        """False if something was deleted at the top of a folder that is too large to save."""
        try:
            return all(names <= set(os.listdir(place)) for place, names in self._kept.items())
        except OSError:
            return False

    def restore(self, edited: frozenset[str]) -> bool:
        """Restores every file, or gives False. The `edited` get a new time, so builds notice."""
        with suppress(OSError):
            if self.has_what_is_kept():
                self._restore(edited)
                return True
        return False

    def _restore(self, edited: frozenset[str]) -> None:
        files, folders, _ = self._survey()
        for path in files.keys() - self._files.keys():
            (self._top / path).unlink()
        for path in sorted(folders - self._folders, reverse=True):
            # It may hold a cache.
            with suppress(OSError):
                (self._top / path).rmdir()
        for path in self._folders - folders:
            (self._top / path).mkdir(parents=True, exist_ok=True)
        for path, state in self._files.items():
            if files.get(path) != state or path in edited:
                checkout.make_room(self._top, path)
                copy = shutil.copy if path in edited else shutil.copy2
                copy(self._store / path, self._top / path, follow_symlinks=False)
                self._files[path] = _state(self._top / path)

    def _survey(self) -> tuple[dict[str, tuple[int, ...]], set[str], list[str]]:
        files, folders, kept, pending = {}, set(), [], [""]
        while pending:
            folder = pending.pop()
            entries = list(os.scandir(self._top / folder))
            names = {entry.name for entry in entries}
            kept += [f"{self._top}/{folder}/{name}" for name in names & {".git", "node_modules"}]
            if folder and not names.isdisjoint(_SIGNS_OF_A_CACHE):
                kept += [f"{self._top}/{folder}"] * ("pyvenv.cfg" in names)
                continue
            folders.add(folder)
            for entry in (entry for entry in entries if entry.name not in _KEPT):
                path = f"{folder}/{entry.name}" if folder else entry.name
                if entry.is_dir(follow_symlinks=False):
                    pending.append(path)
                elif entry.is_symlink() or entry.is_file():
                    files[path] = _state(entry.path)
        return files, folders, kept


def _state(place: str | Path) -> tuple[int, ...]:
    stat = os.lstat(place)
    return stat.st_size, stat.st_mode, stat.st_mtime_ns, stat.st_ctime_ns
