"""The only place that locks and writes a repository's files."""

import fcntl
import os
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from xtask.core.model import CycleFiles
from xtask.system import files, interrupts

# How long we give a save that has begun: one that only appends, and one that writes a whole file.
_APPEND_SECONDS, _SAVE_SECONDS = 0.05, 0.2


class Write(NamedTuple):
    """A file to write. If people edit it, `old` is what `new` was made from: None if absent."""

    path: str
    new: bytes
    old: bytes | None = None
    edited_by_people: bool = False


class SavedMeanwhile(Exception):
    """Somebody saved the file after it was read. It is as they left it: read it and try again."""


@contextmanager
def locked(root: Path, cycle: str) -> Iterator[None]:
    """Locks the cycle's folder itself, so the lock leaves no file and dies with the process."""
    folder = files.inside(root, CycleFiles.of(cycle).folder)
    created = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        for leftover in folder.glob(".*.xtask-new"):
            leftover.unlink()
        yield
    finally:
        if created:
            with suppress(OSError):
                folder.rmdir()
        os.close(descriptor)


def commit(root: Path, writes: Sequence[Write]) -> None:
    """Replaces the files. All are written aside first, so a full disk leaves the old ones."""
    with interrupts.held(), ExitStack() as cleanup:
        places = [files.inside(root, write.path) for write in writes]
        for place in places:
            place.parent.mkdir(exist_ok=True)
        drafts = [
            _draft(place, write.new, cleanup) for place, write in zip(places, writes, strict=True)
        ]
        for write, place, draft in zip(writes, places, drafts, strict=True):
            if write.edited_by_people:
                _replace_unless_saved(place, draft, write, cleanup)
            else:
                os.replace(draft, place)


def create(root: Path, path: str, data: bytes) -> None:
    """Writes a file that is nobody's yet, with the folders that it needs."""
    files.inside(root, path).parent.mkdir(parents=True, exist_ok=True)
    commit(root, [Write(path, data)])


def append(path: Path, data: bytes) -> None:
    """Adds to the end of a file or a stream, whoever else is adding to it."""
    with path.open("ab") as stream:
        stream.write(data)


def write_output(path: Path, data: bytes) -> None:
    """Replaces a file that the user named with `--output`."""
    place = Path(os.path.realpath(path))
    place.parent.mkdir(parents=True, exist_ok=True)
    with interrupts.held(), ExitStack() as cleanup:
        os.replace(_draft(place, data, cleanup), place)


def _draft(place: Path, data: bytes, cleanup: ExitStack) -> Path:
    draft = place.with_name(f".{place.name}.xtask-new")
    draft.unlink(missing_ok=True)
    cleanup.callback(draft.unlink, missing_ok=True)
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            with suppress(FileNotFoundError):
                os.fchmod(stream.fileno(), stat.S_IMODE(place.stat().st_mode))
            os.fsync(stream.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(place)) from None
    return draft


def _replace_unless_saved(place: Path, draft: Path, write: Write, cleanup: ExitStack) -> None:
    """Replaces a file that editors save without our lock, comparing just before and after."""
    old = write.old
    if old is None or not place.exists():
        if old is not None or place.exists():
            raise SavedMeanwhile
        os.replace(draft, place)
        return
    if not old:
        # An editor that saves in place empties the file first.
        time.sleep(_SAVE_SECONDS)
    with place.open("rb") as replaced:
        if replaced.read() != old or not os.path.sameopenfile(
            replaced.fileno(), _open(place, cleanup)
        ):
            raise SavedMeanwhile
        os.replace(draft, place)
        time.sleep(_APPEND_SECONDS)
        replaced.seek(0)
        if replaced.read() != old:
            _put_back(place, replaced, write, cleanup)
            raise SavedMeanwhile


def _put_back(place: Path, replaced: BinaryIO, write: Write, cleanup: ExitStack) -> None:
    """Restores a file that was saved as we replaced it, with what has been saved to ours since."""
    time.sleep(_SAVE_SECONDS)
    replaced.seek(0)
    saved = replaced.read()
    draft = _draft(place, saved, cleanup)
    with place.open("rb") as ours:
        os.replace(draft, place)
        time.sleep(_APPEND_SECONDS)
        later = ours.read()
    if later.startswith(write.new):
        append(place, later.removeprefix(write.new))
        return
    # The whole file was saved again. That stands, with any appended lines that it lacks.
    old = write.old or b""
    appended = saved.removeprefix(old) if saved.startswith(old) else b""
    os.replace(_draft(place, later if appended in later else later + appended, cleanup), place)


def _open(place: Path, cleanup: ExitStack) -> int:
    return cleanup.enter_context(place.open("rb")).fileno()
