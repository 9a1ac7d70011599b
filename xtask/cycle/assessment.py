"""Gathers what the judge needs from the disk, and hands it over."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from xtask.core import model
from xtask.core.formats import Proof, Receipt
from xtask.core.model import (
    ChangeStatement,
    CycleFiles,
    CycleState,
    Entry,
    Playback,
    SignedStatement,
    Signers,
)
from xtask.cycle import closed_record, coverage, staleness
from xtask.cycle.cycle import Cycle
from xtask.cycle.loader import CycleLoader
from xtask.cycle.workspace import Workspace
from xtask.history.trust import Trust
from xtask.inputs.signoffs import Signoffs, read_signoffs
from xtask.judge import approvals, change_seats, judge, proofs, succession
from xtask.judge.gate import Facts
from xtask.render import render
from xtask.store import records
from xtask.system import files
from xtask.system.files import TextFile


def judged(
    workspace: Workspace,
    cycle: Cycle,
    receipt: Receipt | None,
    signoffs: Signoffs,
    proof: Proof | None,
    added: Sequence[SignedStatement] = (),
) -> Playback:
    """The cycle by the working tree's rules, as its page shows it. `added` are not stored yet."""
    root, is_at_its_commit = workspace.root, cycle.name == workspace.loader.rerun
    # On a branch, `check` proves it anew, so a fix after it was closed leaves its page as it is.
    is_final = cycle.state is not CycleState.OPEN and (is_at_its_commit or workspace.branch)
    is_past = not cycle.state.is_run or is_final
    mutated = proofs.mutated_files(proof) if proof else {}
    if proof and not is_past:
        of_code = partial(coverage.code_digest, in_format=proof.format)
        digest_of = files.content_digest if proof.format == 1 else of_code
        mutated = {path: digest_of(root, path) for path in mutated}
    statements = [*workspace.signoffs.statements(cycle.name), *added]
    signers = workspace.repository.signers
    playback = _with_keys(cycle, receipt, signoffs.entries, statements, signers, proof, mutated)
    if cycle.closed_record:
        return playback._replace(mutants_outdated=cycle.closed_record.mutants_outdated)
    if proof and is_past and not playback.mutants_outdated:
        # Today's code says nothing of it, so it keeps the warning that its page already has.
        page = records.read_document(root, cycle.name)
        return playback._replace(
            mutants_outdated=bool(page and render.has_outdated_mutants(page.text))
        )
    return playback


def trusted(
    workspace: Workspace, cycle: Cycle, playback: Playback, reviews: Sequence[ChangeStatement] = ()
) -> Playback:
    """The playback by the trusted revision's rules and with its objections, if there is one."""
    if (trust := workspace.trust) is None:
        return playback
    is_closed = cycle.state is CycleState.CLOSED
    scaffold = playback.scaffold if is_closed else trust.imposed(cycle.name, playback.scaffold)
    stored = workspace.signoffs.statements(cycle.name)
    ids = {statement.id for statement in stored}
    stored = approvals.with_copies_marked(stored, trust.other_owners(cycle.name, ids))
    names = trust.names_of(cycle.name, ids)
    merged = [statement for name in names for statement in trust.statements(name)]
    present = {(statement.id, statement.key) for statement in stored}
    statements = [
        *stored,
        *(s._replace(deleted=True) for s in merged if s.key and (s.id, s.key) not in present),
    ]

    def lines(file: TextFile | None) -> Signoffs:
        return read_signoffs(file, scaffold.sponsors, scaffold.questions)

    entries = lines(workspace.signoffs.read(cycle)[0]).entries
    # Deleting a keyed seat's typed objection withdraws it only beside a new signature.
    receipt = playback.receipt and _anchored(playback.receipt, trust, names)
    recorded = receipt.questions if receipt else ()
    current = {each.digest for record in recorded for each in (record, record.former) if each}
    settled = {
        (entry.seat.casefold(), entry.question_id.casefold())
        for entry in entries
        if _objects(entry)
    }
    genuine = [
        s
        for s in statements
        if not approvals.why_unsigned(s, scaffold.require_touch, trust.signers)
    ]
    ancestors = succession.ancestors(genuine)
    settled |= {
        (statement.seat.casefold(), ruling.question_id.casefold())
        for statement in genuine
        if _follows(statement, ancestors[statement.id], merged)
        for ruling in statement.rulings
        if ruling.digest in current
    }
    keyed = approvals.keyed_seats(scaffold, trust.signers)
    entries += tuple(
        replace(entry, line=0, only_at=trust.name)
        for name in (names if keyed else ())
        for entry in lines(trust.text(CycleFiles.of(name).signoffs)).typed_lines
        if _objects(entry)
        and entry.seat.casefold() in keyed
        and (entry.seat.casefold(), entry.question_id.casefold()) not in settled
    )
    cycle = replace(cycle, scaffold=scaffold)
    change = workspace.branch.change.id if reviews and workspace.branch else ""
    reviewed = list(change_seats.on_questions(reviews, change, cycle.name, scaffold))
    again = _with_keys(
        cycle, receipt, entries, statements, trust.signers, playback.proof, {}, reviewed
    )
    return again._replace(mutants_outdated=playback.mutants_outdated)


def _anchored(receipt: Receipt, trust: Trust, names: Sequence[str]) -> Receipt:
    """Once an upgrade is merged, an older signature counts only for what was merged with it."""
    if not receipt.upgraded_from:
        return receipt
    merged = next(filter(None, map(trust.receipt, names)), None)
    if merged is None or merged.format < receipt.format:
        return receipt
    digests = {record.digest for record in merged.questions if record.former}
    records = (r if r.digest in digests else replace(r, former=None) for r in receipt.questions)
    return replace(receipt, questions=tuple(records))


def _follows(
    statement: SignedStatement, ancestors: set[str], others: Sequence[SignedStatement]
) -> bool:
    """True if it was signed after all of its seat's among the others."""
    seat = statement.seat.casefold()
    return all(old.id in ancestors for old in others if old.seat.casefold() == seat)


def _objects(entry: Entry) -> bool:
    return bool(entry.text) and not entry.ticked


def _with_keys(
    cycle: Cycle,
    receipt: Receipt | None,
    lines: Sequence[Entry],
    statements: Sequence[SignedStatement],
    signers: Signers,
    proof: Proof | None,
    mutated: Mapping[str, str],
    reviewed: Sequence[Entry] = (),
) -> Playback:
    scaffold = cycle.scaffold
    if not scaffold.state.is_run and cycle.format == 1:
        # It has no digests to sign, and cannot be upgraded.
        scaffold, signers = scaffold._replace(require_touch=()), Signers()
    if cycle.closed_record:
        # Its own keys count though they are no longer listed, and a new one may sign instead.
        then = [model.Signer(used.seat, used.key) for used in cycle.closed_record.keys]
        signed = {signer.seat.casefold() for signer in then}
        now = (signer for signer in signers.allowed if signer.seat.casefold() in signed)
        signers = signers._replace(allowed=(*then, *now))
    if cycle.state is CycleState.CLOSED:
        # An account that a seat gets later takes no tick from a record.
        signers = signers._replace(accounts=())
    entries = [*approvals.entries(lines, statements, scaffold, signers), *reviewed]
    seats = approvals.keyed_seats(scaffold, signers), approvals.reviewing_seats(signers)
    return judge.judge(cycle.name, cycle.design, scaffold, receipt, entries, proof, mutated, *seats)


def as_recorded(workspace: Workspace, cycle: Cycle, *, with_page: bool = True) -> Facts:
    """The cycle as it was last recorded, by the working tree's rules."""
    stored = records.read_receipt(workspace.root, cycle.name)
    receipt = stored and coverage.in_present_words(cycle, stored)
    proof = records.read_proof(workspace.root, cycle.name)
    playback = judged(workspace, cycle, receipt, workspace.signoffs.read(cycle)[1], proof)
    if (stale := staleness.why_unusable(workspace.planner, cycle, stored)) or not with_page:
        return Facts(playback, stale)
    return Facts(playback, stale_page=staleness.why_page_differs(workspace.root, playback))


def base_outside(trust: Trust | None, playback: Playback) -> str:
    """The trusted revision's name, if its history lacks the base of a required proof."""
    base = playback.proof.base if playback.proof and playback.scaffold.require_proof else ""
    return trust.name if trust and base and not trust.holds(base) else ""


def with_trust(loader: CycleLoader, facts: Facts) -> Facts:
    """The facts, with those that arise only where a revision is trusted."""
    playback, name = facts.playback, facts.playback.cycle
    if playback.receipt and playback.state is CycleState.CLOSED_RERUN:
        expected = closed_record.of(playback, closed_record.digests(loader.repository, name))
        facts = facts._replace(
            wrong_record=records.read_closed_record(loader.root, name) != expected
        )
    return facts._replace(base_outside=base_outside(loader.trust, playback))
