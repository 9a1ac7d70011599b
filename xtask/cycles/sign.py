"""`sign`: records a sponsor's decisions, on the evidence that they were shown and no other."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple, Protocol

from xtask.core import digest
from xtask.core.commands import command
from xtask.core.errors import InputError, Unmet, did_you_mean
from xtask.core.model import (
    SIGNERS_FILE,
    Answer,
    CycleFiles,
    Playback,
    Problem,
    Reference,
    Ruling,
    Scaffold,
    SinceSigning,
    Statement,
)
from xtask.cycles import history, judging, publish, records, signing_key, staleness
from xtask.cycles.cycle import Cycle
from xtask.cycles.outcomes import Outcome, warnings
from xtask.cycles.publish import Draft
from xtask.cycles.signing_key import SigningKey
from xtask.cycles.workspace import Workspace
from xtask.document import approvals, gate, render
from xtask.inputs import statements
from xtask.inputs.signoff_edits import NewEntry, with_entries
from xtask.inputs.signoffs import is_a_name
from xtask.system import git
from xtask.system.files import TextFile

Action = Literal["approve", "object", "skip", "quit"]


class Signer(NamedTuple):
    """Who signs. A seat that is listed among the signers has a `key`."""

    seat: str
    name: str
    key: SigningKey | None = None


class Decision(NamedTuple):
    """An approval of the `reference`, or with an `objection` its reason."""

    question_id: str
    reference: Reference
    objection: str = ""


class Review(NamedTuple):
    """An open question as it is put to a sponsor. With an `obstacle` it cannot be approved."""

    answer: Answer
    since: Sequence[SinceSigning]
    obstacle: Problem | None


class Reply(NamedTuple):
    action: Action
    reason: str = ""


class Sponsor(Protocol):
    """The person in a walk-through."""

    def begin(self, cycle: str, signer: Signer, questions: int) -> None: ...

    def decide(self, review: Review) -> Reply: ...

    def recorded(self, decision: Decision, *, saved: bool) -> None: ...


class Signed(NamedTuple):
    """The cycle after signing. `decisions` are those for named ids: none after a walk-through."""

    playback: Playback
    signer: Signer
    decisions: Sequence[Decision]


def sign(
    workspace: Workspace,
    cycle_name: str,
    seat: str,
    ids: Sequence[str],
    *,
    name: str | None = None,
    key: str | None = None,
    objection: str | None = None,
    sponsor: Sponsor | None = None,
) -> Outcome[Signed]:
    """Approves or objects to the questions with these ids. With none, asks the `sponsor`."""
    root = workspace.root
    cycle = workspace.cycle(workspace.repository.resolve(cycle_name))
    seat = _find_seat(cycle.scaffold, seat)
    ids = _find_questions(cycle.scaffold, ids, seat)
    reason = _one_visible_line(objection or "")
    if objection is not None and not (ids and reason):
        raise InputError(
            "`--object` needs a reason, and the ids of the questions that it is about."
        )
    if not ids and not sponsor:
        raise InputError(
            "There is no terminal to walk through the questions on. Name the ids that you "
            "approve: nothing is ever approved unseen."
        )
    name = _checked_name(git.ask(root, "config", "user.name") if name is None else name)
    signer = Signer(seat, name, _find_key(workspace, cycle, seat, key))
    receipt = staleness.current_receipt(workspace, cycle)
    evidence = {question.question_id: question.reference for question in receipt.questions}
    decisions = [Decision(question_id, evidence[question_id], reason) for question_id in ids]
    if sponsor and not decisions:
        _, signoffs = workspace.signoffs(cycle)
        playback = judging.judged(
            workspace, cycle, receipt, signoffs, records.read_proof(root, cycle.name)
        )
        playback = _walk_through(workspace, cycle, playback, signer, sponsor)
    else:
        playback = _record(workspace, cycle, signer, decisions)
    return Outcome(cycle.name, Signed(playback, signer, decisions), warnings(gate.hints(playback)))


def _walk_through(
    workspace: Workspace, cycle: Cycle, playback: Playback, signer: Signer, sponsor: Sponsor
) -> Playback:
    """Puts each open question to the sponsor, and saves each decision as it is made.

    With a key they are saved at the end, under one signature.
    """
    waiting = [
        answer
        for answer in playback.answers
        for seat in answer.seats
        if seat.sponsor == signer.seat and seat.state != "approved" and not seat.former
    ]
    sponsor.begin(cycle.name, signer, len(waiting))
    unsaved = []
    for answer in waiting:
        assert answer.record
        since = history.since_signing(workspace.root, playback, answer)
        obstacle = _obstacle(cycle, answer, _shown_evidence(workspace, cycle))
        reply = sponsor.decide(Review(answer, since, obstacle))
        if reply.action == "quit":
            break
        reason = _one_visible_line(reply.reason)
        if reply.action == "approve" or reason:
            decision = Decision(answer.question.question_id, answer.record.reference, reason)
            if signer.key:
                unsaved.append(decision)
            else:
                playback = _record(workspace, cycle, signer, [decision])
            sponsor.recorded(decision, saved=not signer.key)
    return _record(workspace, cycle, signer, unsaved) if unsaved else playback


def _record(
    workspace: Workspace, cycle: Cycle, signer: Signer, decisions: Sequence[Decision]
) -> Playback:
    """Writes all of the decisions, or none."""

    entries = [
        NewEntry(question_id, f"{objection} ({signer.name})", Reference())
        if objection
        else NewEntry(question_id, signer.name, evidence)
        for question_id, evidence, objection in decisions
    ]

    def add(file: TextFile) -> TextFile:
        return with_entries(file, cycle.scaffold, signer.seat, entries)

    def make_draft(statement: TextFile | None) -> Draft:
        receipt = staleness.current_receipt(workspace, cycle)
        edit = None if signer.key else add
        draft = publish.draft(workspace, cycle, receipt, sign=edit, statement=statement)
        answers = {answer.question.question_id: answer for answer in draft.playback.answers}
        shown = _shown_evidence(workspace, cycle)
        problems = []
        for question_id, evidence, objection in decisions:
            answer = answers[question_id]
            if objection:
                continue
            if obstacle := _obstacle(cycle, answer, shown):
                problems.append(obstacle)
            elif answer.record and answer.record.reference != evidence:
                message = f"The evidence of {question_id} changed meanwhile. Look again."
                problems.append(Problem(message, cycle.paths.document))
        if problems:
            raise Unmet(problems)
        return draft

    # Nobody is asked for a passphrase in vain, or while the cycle is locked.
    statement = signer.key and _statement(workspace, make_draft(None).playback, signer, decisions)
    return publish.write(workspace.root, cycle, partial(make_draft, statement)).playback


def _statement(
    workspace: Workspace, playback: Playback, signer: Signer, decisions: Sequence[Decision]
) -> TextFile:
    """The decisions as one signed file."""
    assert signer.key and playback.receipt
    recorded = {record.question_id: record for record in playback.receipt.questions}
    earlier = workspace.statements(playback.cycle)
    unsigned = Statement(
        seat=signer.seat,
        name=signer.name,
        questions=tuple(recorded),
        replaces=tuple(
            sorted({s.id for s in earlier if s.seat.casefold() == signer.seat.casefold()})
        ),
        rulings=tuple(
            Ruling(name, recorded[name].evidence, recorded[name].digest, objection)
            for name, _, objection in decisions
        ),
    )
    content = signing_key.signed(signer.key, statements.text_of(unsigned))
    folder = CycleFiles.of(playback.cycle).approvals
    file = TextFile(f"{folder}/{statements.file_name(signer.seat, content)}", content)
    signed = statements.read_statement(file.path, file.data)
    if doubt := approvals.doubt(signed, playback.scaffold, workspace.repository.signers):
        raise InputError(f"This signature would not count, because {doubt}. Nothing was written.")
    return file


def _find_key(
    workspace: Workspace, cycle: Cycle, seat: str, given: str | None
) -> SigningKey | None:
    """The key to sign with, if the seat has one or one is given. It must be listed."""
    signers = workspace.repository.signers
    has_a_key = seat.casefold() in approvals.keyed_seats(cycle.scaffold, signers)
    if given is None and (not has_a_key or (cycle.scaffold.frozen and cycle.format == 1)):
        return None
    if cycle.format == 1:
        upgrade = command("playback", cycle.name, "--upgrade")
        raise InputError(
            f"Signing with a key needs format 2. Run `{upgrade}`.", cycle.paths.receipt
        )
    key = signing_key.find(workspace.root, given, seat)
    if problem := approvals.why_not_allowed(key.fingerprint, seat, signers):
        remedy = "Sign with a listed key, or have a new one added here."
        raise InputError(f"The key {key.fingerprint} {problem}. {remedy}", SIGNERS_FILE)
    return key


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


def _shown_evidence(workspace: Workspace, cycle: Cycle) -> dict[str, Reference]:
    document = records.read_document(workspace.root, cycle.name)
    return render.shown_evidence(document.text) if document else {}


def _find_seat(scaffold: Scaffold, name: str) -> str:
    for seat in scaffold.sponsors:
        if seat.casefold() == digest.one_line(name).casefold():
            return seat
    listed = ", ".join(scaffold.sponsors)
    raise InputError(f"There is no seat `{name}`. Give `--as` one of: {listed}.", scaffold.file)


def _find_questions(scaffold: Scaffold, ids: Sequence[str], seat: str) -> list[str]:
    """The ids as the scaffold spells them, once each. All must be the seat's to sign."""
    questions = {question.question_id.casefold(): question for question in scaffold.questions}
    found = []
    for question_id in ids:
        question = questions.get(question_id.casefold())
        if question is None:
            known = [question.question_id for question in scaffold.questions]
            hint = did_you_mean(question_id, known) or f" The ids are {', '.join(known[:30])}."
            raise InputError(f"There is no question `{question_id}`.{hint}", scaffold.file)
        if seat not in question.sponsors:
            seats = " and ".join(question.sponsors)
            message = f"{question.question_id} is for {seats} to sign, not {seat}. Leave it out."
            raise InputError(message, scaffold.file, question.line)
        found.append(question.question_id)
    return list(dict.fromkeys(found))


def _checked_name(name: str) -> str:
    if not name:
        raise InputError("Nobody is named. Give `--name`, or set `git config user.name`.")
    if digest.visible(name) != name or not is_a_name(name):
        raise InputError(f"`{digest.visible(name)}` is not a name. Give yours with `--name`.")
    return digest.one_line(name).strip(",; ")


def _one_visible_line(text: str) -> str:
    return digest.visible(digest.one_line(text))
