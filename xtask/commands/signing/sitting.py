"""Records one seat's decisions on one cycle, on the evidence that it was shown and no other."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

from xtask.commands import checked_branch
from xtask.commands.signing import signing_key
from xtask.commands.signing.signing_key import SigningKey
from xtask.core import digest
from xtask.core.commands import command, needs_upgrade
from xtask.core.errors import InputError, Unmet
from xtask.core.formats import Reference
from xtask.core.model import (
    DEFAULTS_FILE,
    SIGNERS_FILE,
    Answer,
    CycleState,
    Playback,
    Problem,
    Ruling,
    Seat,
    SignedStatement,
    Signers,
)
from xtask.cycle import assessment, publish, staleness
from xtask.cycle.cycle import Cycle
from xtask.cycle.publish import Draft
from xtask.cycle.workspace import Workspace
from xtask.inputs import statements
from xtask.inputs.signoff_edits import NewEntry, with_entries
from xtask.judge import approvals, doubts, succession
from xtask.judge.doubts import Doubt
from xtask.render import generated, render
from xtask.render.generated import Listing
from xtask.store import last_check, records
from xtask.store.last_check import LastCheck
from xtask.system.files import TextFile


class Signatory(NamedTuple):
    """Who signs. A seat that is listed among the signers has a `key`."""

    seat: str
    name: str
    key: SigningKey | None = None


class Decision(NamedTuple):
    """An approval of the `reference`, or with an `objection` its reason."""

    question_id: str
    reference: Reference
    objection: str = ""


class SeatSession:
    """`playback` is the cycle as it stands. `key` is what `--key` names, if anything."""

    def __init__(
        self, workspace: Workspace, cycle: Cycle, signer: Signatory, key: str | None
    ) -> None:
        self._workspace, self.root, self.cycle = workspace, workspace.root, cycle
        self.signer = signer._replace(key=self._find_key(signer.seat, key))
        receipt = staleness.current_receipt(workspace.planner, cycle)
        proof = records.read_proof(self.root, cycle.name)
        self.playback = assessment.judged(
            workspace, cycle, receipt, workspace.signoffs.read(cycle)[1], proof
        )

    @property
    def is_too_late(self) -> bool:
        """True if the cycle is closed, unless the seat's key was revoked and it must sign anew."""
        is_merged = self._workspace.loader.is_merged(self.cycle.name)
        may_sign_anew = self.signer.key and self.waiting() and not is_merged
        return self.cycle.state is CycleState.CLOSED and not may_sign_anew

    def waiting(self) -> list[Answer]:
        """The questions that the seat has not approved, or only before an upgrade."""
        return [
            answer
            for answer in self.playback.deciding
            for seat in answer.seats
            if seat.sponsor == self.signer.seat and not seat.former
            if seat.state != "approved" or (self.playback.state.is_run and _is_older(seat, answer))
        ]

    def obstacle(self, answer: Answer) -> Problem | None:
        return _obstacle(self.cycle, answer, self._first_shown)

    def doubt(self, question_id: str) -> tuple[Doubt, list[Listing]] | None:
        """What speaks against a question that passes, and faults that it would pass with."""
        last = self._last_check
        proof = last.proofs.get(self.cycle.name) if last else None
        playback = doubts.with_proof(self.playback, proof)
        answer = next(a for a in playback.answers if a.question.question_id == question_id)
        doubt = doubts.of(
            playback, answer, last.change.findings if last else (), is_checked=bool(proof)
        )
        return doubt and (doubt, generated.faults(playback, answer))

    def record(self, decisions: Sequence[Decision]) -> None:
        """Writes all of the decisions, or none."""
        # Nobody is asked for a passphrase in vain, or while the cycle is locked.
        statement = self.signer.key and self._statement(
            self._draft(decisions, None).playback, decisions
        )
        draft = publish.write(self.root, self.cycle, partial(self._draft, decisions, statement))
        self.playback = draft.playback

    def _draft(self, decisions: Sequence[Decision], statement: TextFile | None) -> Draft:
        cycle, (seat, name, key) = self.cycle, self.signer
        entries = [
            NewEntry(question_id, f"{objection} ({name})", Reference())
            if objection
            else NewEntry(question_id, name, evidence)
            for question_id, evidence, objection in decisions
        ]

        def add(file: TextFile) -> TextFile:
            return with_entries(file, cycle.scaffold, seat, entries)

        receipt = staleness.current_receipt(self._workspace.planner, cycle)
        draft = publish.draft(
            self._workspace, cycle, receipt, sign=None if key else add, statement=statement
        )
        answers = {answer.question.question_id: answer for answer in draft.playback.answers}
        shown, problems = self._shown(), []
        for question_id, evidence, _ in (d for d in decisions if not d.objection):
            answer = answers[question_id]
            if obstacle := _obstacle(cycle, answer, shown):
                problems.append(obstacle)
            elif answer.record and answer.record.reference != evidence:
                message = f"The evidence of {question_id} changed meanwhile. Look again."
                problems.append(Problem(message, cycle.paths.document))
        if problems:
            raise Unmet(problems)
        return draft

    def _statement(self, playback: Playback, decisions: Sequence[Decision]) -> TextFile:
        """The decisions as one signed file."""
        seat, name, key = self.signer
        assert key and playback.receipt
        recorded = {record.question_id: record for record in playback.receipt.questions}
        unsigned = SignedStatement(
            seat=seat,
            name=name,
            questions=tuple(recorded),
            replaces=(),
            rulings=tuple(
                Ruling(question, recorded[question].evidence, recorded[question].digest, objection)
                for question, _, objection in decisions
            ),
        )
        content = signing_key.signed(key, statements.text_of(self._in_succession(unsigned, key)))
        file = TextFile(
            f"{self.cycle.paths.approvals}/{statements.file_name(seat, content)}", content
        )
        signed = statements.read_statement(file.path, file.data)
        if reason := approvals.why_unsigned(
            signed, playback.scaffold.require_touch, self._workspace.repository.signers
        ):
            raise InputError(
                f"This signature would not count, because {reason}. Nothing was written."
            )
        return file

    def _in_succession(self, new: SignedStatement, key: SigningKey) -> SignedStatement:
        """The statement with its `replaces`."""
        scaffold, signers = self.cycle.scaffold, self._workspace.repository.signers
        stored = self._workspace.signoffs.statements(self.cycle.name)
        earlier = [old for old in stored if old.seat.casefold() == new.seat.casefold()]
        # Another key may be retired or revoked while this one still counts.
        relied_on = [
            old
            for old in earlier
            if old.key == key.fingerprint
            and not approvals.why_unsigned(old, scaffold.require_touch, signers)
        ]
        named = succession.to_name(new, earlier, relied_on)
        in_use = self._workspace.signoffs.ids_in_use()
        while True:
            new = new._replace(replaces=tuple(sorted(named)))
            if (twin := statements.id_of(statements.text_of(new))) not in in_use:
                return new
            # Word for word another cycle's, it would be taken for a copy.
            named.add(twin)

    def _find_key(self, seat: str, given: str | None) -> SigningKey | None:
        """The key to sign with, if the seat has one or one is given. It must be listed."""
        cycle, signers = self.cycle, self._workspace.repository.signers
        has_a_key = seat.casefold() in approvals.keyed_seats(cycle.scaffold, signers)
        if given is None and not has_a_key:
            refuse_if_by_review(seat, (self._workspace.trust or self._workspace.repository).signers)
        if given is None and (not has_a_key or (cycle.format == 1 and not cycle.state.is_run)):
            return None
        if cycle.format == 1:
            raise InputError(needs_upgrade("Signing with a key", cycle.name), cycle.paths.receipt)
        return signing_key.find(self.root, given, seat, signers)

    @cached_property
    def _last_check(self) -> LastCheck | None:
        last, name = last_check.of_any_change(self.root), self.cycle.name
        # Working out the change takes git a while, and most cycles are no part of it.
        if last and (name in last.proofs or any(f.cycle == name for f in last.change.findings)):
            return checked_branch.find(self._workspace)[1]
        return None

    @cached_property
    def _first_shown(self) -> dict[str, Reference]:
        return self._shown()

    def _shown(self) -> dict[str, Reference]:
        document = records.read_document(self.root, self.cycle.name)
        return render.shown_evidence(document.text) if document else {}


def refuse_if_by_review(seat: str, signers: Signers) -> None:
    """For a seat without a key, whose tick would not count."""
    if logins := signers.logins(seat):
        raise InputError(
            f"{seat} approves by reviewing the pull request, as {' or '.join(logins)}. To sign "
            f"here instead, list a key for it in {SIGNERS_FILE}.",
            DEFAULTS_FILE,
        )


def one_visible_line(text: str) -> str:
    return digest.visible(digest.one_line(text))


def _is_older(seat: Seat, answer: Answer) -> bool:
    digests = {entry.reference.digest for state, entry in seat.entries if state == "approved"}
    return bool(answer.record and digests - {""} and not seat.has_approved(answer.record.reference))


def _obstacle(cycle: Cycle, answer: Answer, shown: dict[str, Reference]) -> Problem | None:
    """Why the question cannot be approved, if it cannot."""
    name, where = answer.question.question_id, (cycle.scaffold.file, answer.question.line)
    if answer.result == "fail":
        return Problem(f"{name} is failing, so it cannot be approved. It must pass first.", *where)
    if answer.result == "no-evidence":
        remedy = "It needs a test, a witness or `manual: true`."
        return Problem(f"{name} has no evidence, so it cannot be approved. {remedy}", *where)
    if not answer.record or shown.get(name) != answer.record.reference:
        remedy = f"Run `{command('playback', cycle.name, '--no-run')}`, and read it again."
        return Problem(f"This does not show the evidence of {name}. {remedy}", cycle.paths.document)
    return None
