"""Turns the reviews of a pull request into what their seats say of a change."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.core.findings import Note
from xtask.core.formats import Receipt
from xtask.core.model import ChangeStatement, CycleFiles, Ruling
from xtask.core.words import clipped
from xtask.forge.pulls import PullRequest, Review
from xtask.history import reviewed
from xtask.history.branch import Branch
from xtask.store import codec
from xtask.system import files, git

_OBJECTION_LENGTH = 300


class Heard(NamedTuple):
    """The `notes` say why the review of a seat's account does not count."""

    statements: list[ChangeStatement]
    notes: list[Note]


def hear(checkout: Path, root: Path, branch: Branch, pull: PullRequest) -> Heard:
    """`root` is in a copy at the pull request's head. Only the `checkout` can fetch a commit."""
    heard = Heard([], [])
    for seat, login in branch.trust.signers.accounts:
        is_the_author = login.casefold() == pull.author.casefold()
        if is_the_author:
            heard.notes.append(Note(f"{login} opened this, and so cannot review it for {seat}."))
        for review in pull.reviews:
            if is_the_author or review.login.casefold() != login.casefold():
                continue
            if not review.approves:
                said = clipped(digest.one_line(review.text), _OBJECTION_LENGTH)
                heard.statements.append(
                    _statement(seat, review)._replace(objection=said or "changes are requested")
                )
            elif review.moved:
                when = "before the base of this pull request changed, and must approve again"
                heard.notes.append(Note(f"{review.login} approved {when}."))
            elif approval := reviewed.have(checkout, review.commit) and _approval(
                root, branch, seat, review
            ):
                heard.statements.append(approval)
            else:
                lack = "a commit that can no longer be had, so that counts for nothing"
                heard.notes.append(Note(f"{review.login} approved {lack}."))
    return heard


def _statement(seat: str, review: Review) -> ChangeStatement:
    return ChangeStatement(seat, review.login, "", is_a_review=True, commit=review.commit)


def _approval(root: Path, branch: Branch, seat: str, review: Review) -> ChangeStatement | None:
    if (then := branch.change_at(review.commit)) is None:
        return None
    return _statement(seat, review)._replace(
        change=then.id,
        parts=then.parts,
        # What no key has signed, the seat could withdraw in no other way.
        replaces=tuple(each.id for each in then.statements if not each.key),
        questions=tuple(_questions(root, review.commit, sorted(branch.touched_cycles))),
    )


def _questions(root: Path, commit: str, cycles: Sequence[str]) -> Iterator[tuple[str, Ruling]]:
    for cycle in cycles:
        path = CycleFiles.of(cycle).receipt
        # Without a receipt that can be read, no question was put to the reviewer.
        with suppress(InputError):
            data = git.output(root, "cat-file", "blob", f"{commit}:./{path}")
            for record in codec.loads(Receipt, files.decode(path, data), "").questions:
                yield cycle, Ruling(record.question_id, record.evidence, record.digest)
