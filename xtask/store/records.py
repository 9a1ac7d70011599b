"""Reads the files that we generate for a cycle: its records and its document."""

from contextlib import suppress
from pathlib import Path

from xtask.core import limits
from xtask.core.commands import command
from xtask.core.errors import InputError
from xtask.core.formats import NEWEST_FORMAT, ClosedRecord, Proof, Receipt
from xtask.core.model import CycleFiles
from xtask.render import render
from xtask.store import codec
from xtask.system import files
from xtask.system.files import TextFile


def read_receipt(root: Path, cycle: str) -> Receipt | None:
    file = files.read_text(root, CycleFiles.of(cycle).receipt, limits.RECORD_BYTES)
    remedy = f"Run `{command('playback', cycle)}` to record it again."
    return codec.loads(Receipt, file, remedy) if file else None


def read_receipt_if_valid(root: Path, cycle: str) -> Receipt | None:
    """The receipt, or None if it is damaged: for callers that can do without one."""
    with suppress(codec.Damaged):
        return read_receipt(root, cycle)
    return None


def stored_format(root: Path, cycle: str) -> int:
    """The format of the cycle's receipt, or else of its page. A new cycle has the newest."""
    # What is wrong with either file is raised when it is read for its content.
    with suppress(InputError):
        file = files.read_text(root, CycleFiles.of(cycle).receipt, limits.RECORD_BYTES)
        if stated := file and codec.format_of(file):
            return stated
    with suppress(InputError):
        if (page := read_document(root, cycle)) and page.raw:
            return render.format_of(page.text)
    return NEWEST_FORMAT


def formats_of(root: Path, cycle: str, *, upgrade: bool = False) -> tuple[int, int]:
    """The cycle's format, and the one that it had before format 3, or 0 if it had none."""
    stored = stored_format(root, cycle)
    if stored < NEWEST_FORMAT:
        return (NEWEST_FORMAT, stored) if upgrade else (stored, 0)
    former = 0
    with suppress(InputError):
        if receipt := read_receipt_if_valid(root, cycle):
            former = receipt.upgraded_from
        elif page := read_document(root, cycle):
            former = render.upgraded_from(page.text)
    return stored, former if former in range(stored) else 0


def read_proof(root: Path, cycle: str) -> Proof | None:
    file = files.read_text(root, CycleFiles.of(cycle).proof, limits.RECORD_BYTES)
    remedy = f"Run `{command('prove', cycle)}`, or delete it."
    return codec.loads(Proof, file, remedy) if file else None


def read_closed_record(root: Path, cycle: str) -> ClosedRecord | None:
    file = files.read_text(root, CycleFiles.of(cycle).closed)
    remedy = "Restore it from git, or delete it to reopen the cycle."
    return codec.loads(ClosedRecord, file, remedy) if file else None


def read_document(root: Path, cycle: str) -> TextFile | None:
    """The cycle's `playback.md`. Raises InputError if somebody wrote it by hand."""
    file = files.read_text(root, CycleFiles.of(cycle).document, limits.RECORD_BYTES)
    if file and file.raw and not render.is_generated(file.text):
        raise InputError(
            "This has no generated note, so it is somebody's own work and is never "
            "overwritten. Move it away to generate the playback.",
            file.path,
            1,
        )
    return file


def digests(root: Path, cycle: str) -> dict[str, str]:
    """The digests of the receipt and the proof, by path. That of an absent file is empty."""
    paths = CycleFiles.of(cycle)
    return {path: files.content_digest(root, path) for path in (paths.receipt, paths.proof)}


def has_generated_document(root: Path, cycle: str) -> bool:
    try:
        file = read_document(root, cycle)
    except InputError:
        return False
    return bool(file and file.raw)
