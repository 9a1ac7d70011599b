"""What changed since a signature was given, from the receipt in git history that it names."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from xtask.core.errors import InputError
from xtask.core.model import Answer, CycleFiles, Playback, Receipt, SinceSigning
from xtask.cycles import formats
from xtask.document import changes
from xtask.system import files, git

_LOG = (
    "log --format=%H --raw --root -m --full-history "
    "--no-abbrev --no-renames --no-color --no-show-signature"
)


def by_question(root: Path, playback: Playback) -> dict[str, list[SinceSigning]]:
    return {
        answer.question.question_id: since_signing(root, playback, answer)
        for answer in playback.answers
    }


def since_signing(root: Path, playback: Playback, answer: Answer) -> list[SinceSigning]:
    """What changed since each evidence id that a seat signed last, if that is now outdated."""
    signed = [seat.entries[-1][1].evidence for seat in answer.seats if seat.state == "outdated"]
    return [_since(root, playback, answer, evidence) for evidence in dict.fromkeys(signed)]


def _since(root: Path, playback: Playback, answer: Answer, evidence: str) -> SinceSigning:
    # The cycle may have had another name, so failing its own file, every receipt is searched.
    places = (CycleFiles.of(playback.cycle).receipt, CycleFiles.of("*").receipt)
    for commit, old in chain.from_iterable(_receipts(root, place, evidence) for place in places):
        then = next((record for record in old.questions if record.evidence == evidence), None)
        if then and playback.receipt and answer.record:
            found = changes.between_questions(old, then, playback.receipt, answer.record)
            return SinceSigning(evidence, commit, tuple(found))
    return SinceSigning(evidence, "", ())


def _receipts(root: Path, place: str, evidence: str) -> Iterator[tuple[str, Receipt]]:
    """The receipts of the commits that brought or removed the evidence id, the newest first."""
    commit = ""
    for line in git.ask(root, *_LOG.split(), f"-S{evidence}", "--", place).split("\n"):
        if not line.startswith(":"):
            commit = line or commit
            continue
        # The commit may have deleted the file, or left it with a conflict.
        with suppress(InputError):
            data = git.output(root, "cat-file", "blob", line.split()[3])
            yield commit, formats.loads(Receipt, files.decode(place, data), "")
