"""What the report shows of the branch's change."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xtask.core.commands import command_on_page
from xtask.core.findings import Account, CheckedChange
from xtask.core.model import ChangeSeat, Difference
from xtask.core.words import plural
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
    def of_cycles(self) -> list[Blocker]:
        """What the author must do about the branch's cycles, other than mend a finding."""
        others = {*_OBJECTIONS, *_APPROVALS, Reason.FINDING}
        return [b for b in gate.as_printed(self.blockers) if b.reason not in others]

    @property
    def standing(self) -> tuple[str, str]:
        """The style of a cycle that stands alike, and a sentence. No run, no pass."""
        reasons = [blocker.reason for blocker in self.blockers]
        if to_mend := reasons.count(Reason.FINDING):
            return "failing", f"Its author must mend {plural(to_mend, 'finding')}."
        if self.of_cycles:
            return "incomplete", "It waits for its author."
        if _OBJECTIONS.intersection(reasons):
            return "objected", "A sponsor objects."
        if not self.checked:
            return "stale", "It is not checked."
        if reasons and all(map(_is_for_a_review, self.blockers)):
            return "passing", "The pull request decides."
        if reasons:
            return "passing", "It waits for approval."
        if self.facts.needs_approval:
            return "signed", "It is approved."
        if self.facts.findings:
            return "passing", "Whoever reviews it must judge."
        return "signed", "Nothing more is asked of it."

    @property
    def asked(self) -> list[ChangeSeat]:
        """The seats that the gate waits for. Without a run, it may yet wait for any."""
        waiting = {blocker.change_seat for blocker in self.blockers}
        unapproved = (seat for seat in self.facts.seats if seat.state != "approved")
        return [seat for seat in unapproved if seat in waiting or not self.checked]

    @property
    def hindrance(self) -> str:
        """Why no seat should approve it yet, if none should."""
        if any(blocker.reason <= Reason.FINDING for blocker in self.blockers):
            return "No approval meets the gate until the author has mended what is named above."
        if self.uncommitted:
            listed = ", ".join(self.uncommitted[:3]) + (", …" if self.uncommitted[3:] else "")
            return f"Only what is committed can be approved. The author must commit {listed}."
        return ""

    def account(self, path: str) -> Account | None:
        return self.checked.files.get(path) if self.checked else None


def signing(seat: ChangeSeat) -> str:
    return command_on_page("sign", "", "--change", "--as", seat.sponsor)


def _is_for_a_review(blocker: Blocker) -> bool:
    seat, change_seat = blocker.seat, blocker.change_seat
    return bool((seat and seat.by_review) or (change_seat and change_seat.logins))
