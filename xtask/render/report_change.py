"""What the report shows of the branch's change."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xtask.core.commands import command_on_page
from xtask.core.findings import Account, CheckedChange
from xtask.core.model import ChangeSeat, Difference
from xtask.judge import gate
from xtask.judge.gate import Blocker, ChangeFacts, Reason

_OBJECTIONS = {Reason.OBJECTION, Reason.CHANGE_OBJECTION}
_APPROVALS = {Reason.SIGNATURE, Reason.CHANGE_APPROVAL}


class Change(NamedTuple):
    """A change before the gate. `checked` is the last check, if that was of this change.

    `files` has each file's diff by its path, and `since` what differs from what a seat approved.
    `sign` approves it only if nothing is `uncommitted`, and it `is_against_the_trunk`.
    """

    trunk: str
    facts: ChangeFacts
    blockers: Sequence[Blocker]
    checked: CheckedChange | None
    files: Mapping[str, Difference]
    since: Mapping[str, Sequence[Difference]]
    uncommitted: Sequence[str]
    is_against_the_trunk: bool

    @property
    def for_the_author(self) -> list[Blocker]:
        others = _OBJECTIONS | _APPROVALS
        return [b for b in gate.as_printed(self.blockers) if b.reason not in others]

    @property
    def standing(self) -> tuple[str, str]:
        """The style of a cycle that stands alike, and a sentence. No run, no pass."""
        reasons = {blocker.reason for blocker in self.blockers}
        if self.for_the_author:
            return "failing", "It waits for its author."
        if reasons & _OBJECTIONS:
            return "objected", "A sponsor objects."
        if not self.checked:
            return "stale", "It is not checked."
        if not reasons:
            return "signed", "It meets the gate."
        seats = [
            (b.seat and b.seat.by_review) or (b.change_seat and b.change_seat.logins)
            for b in self.blockers
        ]
        return "passing", "The pull request decides." if all(seats) else "It waits for approval."

    @property
    def asked(self) -> list[ChangeSeat]:
        """The seats that the gate waits for. Without a run, it may yet wait for any."""
        waiting = {blocker.change_seat for blocker in self.blockers}
        unapproved = (seat for seat in self.facts.seats if seat.state != "approved")
        return [seat for seat in unapproved if seat in waiting or not self.checked]

    @property
    def hindrance(self) -> str:
        """Why no seat should approve it yet, if none should."""
        if any(blocker.reason <= Reason.FINDING for blocker in self.for_the_author):
            return "No approval meets the gate until the author has mended what is listed above."
        if self.uncommitted:
            listed = ", ".join(self.uncommitted[:3]) + (", …" if self.uncommitted[3:] else "")
            return f"Only what is committed can be approved. The author must commit {listed}."
        return ""

    def account(self, path: str) -> Account | None:
        return self.checked.files.get(path) if self.checked else None


def signing(seat: ChangeSeat) -> str:
    return command_on_page("sign", "", "--change", "--as", seat.sponsor)
