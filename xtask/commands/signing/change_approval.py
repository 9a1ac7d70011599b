"""Records one seat's decision on the branch's change, as it is committed."""

from collections.abc import Sequence
from typing import NamedTuple

from xtask.change.reading import Reading
from xtask.commands import branch_gate
from xtask.commands.signing import signing_key
from xtask.commands.signing.sitting import Signatory, refuse_if_by_review
from xtask.core import digest
from xtask.core.commands import command
from xtask.core.errors import InputError, Unmet
from xtask.core.findings import Finding
from xtask.core.model import DEFAULTS_FILE, ChangeSeat, ChangeStatement, Difference
from xtask.cycle.workspace import Workspace
from xtask.history import since_approval
from xtask.history.branch import Branch
from xtask.inputs import change_statements
from xtask.judge import change_seats
from xtask.store import last_check, writer
from xtask.system.files import TextFile


class ChangeReview(NamedTuple):
    """A change as it is put to a sponsor: all of it or, if they approved one, what `differs`.

    Unless it `was_run`, its `findings` are only those that need no run.
    """

    id: str
    trunk: str
    seat: ChangeSeat
    differs: Sequence[Difference]
    findings: Sequence[Finding]
    was_run: bool


class ChangeSitting:
    """`seats` approve the change. There are none until the trunk has the key `trunk`."""

    def __init__(self, workspace: Workspace, branch: Branch) -> None:
        self._root, self._branch = workspace.root, branch
        checked = last_check.kept(self._root, branch.change.id)
        findings = checked.findings if checked else Reading(workspace, branch).findings()
        self._judged = branch_gate.judge(workspace, branch, findings, was_run=bool(checked))
        self.seats = self._judged.facts.seats

    def seat_named(self, name: str) -> ChangeSeat | None:
        wanted = digest.one_line(name).casefold()
        return next((seat for seat in self.seats if seat.sponsor.casefold() == wanted), None)

    def signatory(self, seat_name: str, name: str, key: str | None) -> Signatory:
        """Raises unless this seat can decide on the change now."""
        branch, rules = self._branch, branch_gate.rules_of(self._branch)
        if not branch.is_gated:
            raise InputError(
                f"No approval of a change is asked until {branch.trunk.name} has the key `trunk`. "
                f"Merge what `{command('adopt', '')}` writes."
            )
        if (seat := self.seat_named(seat_name)) is None:
            listed = ", ".join(seat.sponsor for seat in self.seats)
            message = (
                f"`{seat_name}` is no seat that approves a change. Give `--as` one of: {listed}."
            )
            raise InputError(message, DEFAULTS_FILE)
        if not (branch.change.files or branch.change.records):
            raise Unmet(f"Nothing has changed since {branch.trunk.name}. Check out the branch.")
        for path in branch.uncommitted.files:
            raise Unmet(
                "This is not committed, and only what is committed can be approved. Commit it, "
                "or undo or ignore it.",
                path,
            )
        if key is None and not rules.is_keyed(seat.sponsor):
            refuse_if_by_review(seat.sponsor, rules.signers)
            return Signatory(seat.sponsor, name)
        found = signing_key.find(self._root, key, seat.sponsor, rules.signers)
        return Signatory(seat.sponsor, name, found)

    def review(self, signer: Signatory) -> ChangeReview:
        facts, seat = self._judged.facts, self.seat_named(signer.seat)
        assert seat
        differs = self._judged.since.get(seat.sponsor) or since_approval.whole(self._branch.change)
        trunk = self._branch.trunk.name
        return ChangeReview(facts.id, trunk, seat, differs, facts.findings, facts.was_run)

    def record(self, signer: Signatory, objection: str = "") -> ChangeSeat:
        """Writes a new statement, unless the seat's approval stands already."""
        change, seat = self._branch.change, self.seat_named(signer.seat)
        if seat and seat.state == "approved" and not objection:
            return seat
        earlier = (
            old.id
            for old in (*change.statements, *self._branch.spent)
            if old.seat.casefold() == signer.seat.casefold()
        )
        replaces = tuple(sorted(set(earlier)))
        new = ChangeStatement(
            signer.seat, signer.name, change.id, change.parts, replaces, objection
        )
        text = change_statements.text_of(new)
        content = signing_key.signed(signer.key, text) if signer.key else text
        file = TextFile(change_statements.path_of(new, content), content)
        stored = change_statements.read(file.path, file.data)
        assert stored
        if reason := change_seats.why_unsigned(stored, branch_gate.rules_of(self._branch)):
            raise InputError(
                f"This signature would not count, because {reason}. Nothing was written."
            )
        writer.create(self._root, file.path, file.data)
        return ChangeSeat(signer.seat, "withheld" if objection else "approved", stored)
