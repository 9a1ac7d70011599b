"""What changed since a signature was given, from the receipt in git history that it names."""

from pathlib import Path

from xtask import files, formats, git
from xtask.document import changes
from xtask.errors import InputError
from xtask.model import PLAYBACK_FOLDER, Answer, CycleFiles, Playback, Receipt, SinceSigning


def since_signing(root: Path, playback: Playback, answer: Answer) -> list[SinceSigning]:
    """One for each evidence id that a seat signed last, where that is now outdated."""
    signed = [seat.entries[-1][1].evidence for seat in answer.seats if seat.state == "outdated"]
    return [_since(root, playback, answer, evidence) for evidence in dict.fromkeys(signed)]


def _since(root: Path, playback: Playback, answer: Answer, evidence: str) -> SinceSigning:
    if not (playback.receipt and answer.record):
        return SinceSigning(evidence, "", ())
    # The cycle may have had another name, so failing its own file, every receipt is searched.
    for where in (
        CycleFiles.of(playback.cycle).receipt,
        f"{PLAYBACK_FOLDER}/*/playback-receipt.json",
    ):
        search = (
            "log",
            "--format=%H",
            "--root",
            "--no-color",
            "--no-show-signature",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "--full-history",
            "-m",
        )
        commit = ""
        for line in git.ask(root, *search, f"-S{evidence}", "--", where).split("\n"):
            commit = commit if line.startswith(":") else line or commit
            old = _receipt(root, line.split()[3]) if line.startswith(":") else None
            for then in old.questions if old else ():
                if old and then.evidence == evidence:
                    found = changes.between_questions(old, then, playback.receipt, answer.record)
                    return SinceSigning(evidence, commit, tuple(found))
    return SinceSigning(evidence, "", ())


def _receipt(root: Path, blob: str) -> Receipt | None:
    try:
        return formats.loads(
            Receipt, files.decode(blob, git.output(root, "cat-file", "blob", blob)), ""
        )
    except InputError:
        return None
