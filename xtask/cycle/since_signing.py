"""What changed since a signature was given, from the receipt in git history that it names."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from xtask.core.errors import InputError
from xtask.core.formats import Receipt, Reference
from xtask.core.model import OUTCOME, Answer, CycleFiles, Playback, SinceSigning
from xtask.cycle import coverage
from xtask.history.sources_at import SourcesAt
from xtask.render import changes
from xtask.store import codec
from xtask.system import files, git

_LOG = (
    "-c core.quotePath=false log --format=%H --raw --root -m --full-history "
    "--no-abbrev --no-renames --no-color --no-show-signature"
)


def by_question(root: Path, playback: Playback) -> dict[str, list[SinceSigning]]:
    return {
        answer.question.question_id: since_signing(root, playback, answer)
        for answer in playback.answers
    }


def since_signing(root: Path, playback: Playback, answer: Answer) -> list[SinceSigning]:
    """What changed since each reference that a seat signed last, if that is now outdated."""
    latest = (
        [entry for state, entry in seat.entries if state == "outdated"][-1]
        for seat in answer.seats
        if seat.state == "outdated"
    )
    now = answer.record and answer.record.reference
    signed = [entry.reference for entry in latest if not (entry.caveat and entry.reference == now)]
    return [_since(root, playback, answer, reference) for reference in dict.fromkeys(signed)]


def _since(root: Path, playback: Playback, answer: Answer, signed: Reference) -> SinceSigning:
    # The cycle may have had another name, so failing its own file, every receipt is searched.
    places = (CycleFiles.of(playback.cycle).receipt, CycleFiles.of("*").receipt)
    sought = signed.digest or signed.evidence
    for commit, old in chain.from_iterable(_receipts(root, place, sought) for place in places):
        then = next((record for record in old.questions if sought in record.reference), None)
        if then and playback.receipt and answer.record:
            lines = SourcesAt(root, commit).lines, SourcesAt(root).lines
            found = changes.between_questions(
                old, then, playback.receipt, answer.record, *lines, with_digest=bool(signed.digest)
            )
            return SinceSigning(signed, commit, tuple(found))
    return SinceSigning(signed, "", ())


def _receipts(root: Path, place: str, sought: str) -> Iterator[tuple[str, Receipt]]:
    """The receipts of the commits that brought or removed an id or a digest, the newest first."""
    commit = ""
    for line in git.ask(root, *_LOG.split(), f"-S{sought}", "--", place).split("\n"):
        if not line.startswith(":"):
            commit = line or commit
            continue
        # The commit may have deleted the file, or left it with a conflict.
        with suppress(InputError):
            data = git.output(root, "cat-file", "blob", line.split()[3])
            receipt = codec.loads(Receipt, files.decode(place, data), "")
            # An author can commit anything, and would choose what the sponsor is shown.
            cycle, stated = line.split("/")[-2], (q for q in receipt.questions if q.digest)
            if all(
                q.question_id == OUTCOME or q.digest == coverage.digest_of(q, receipt, cycle)
                for q in stated
            ):
                yield commit, receipt
