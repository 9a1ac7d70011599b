"""Works out a cycle's files from a receipt, and writes them."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from xtask.core import limits
from xtask.core.commands import command
from xtask.core.errors import Unmet
from xtask.core.formats import ClosedRecord, Proof, Receipt
from xtask.core.model import CycleFiles, CycleState, Playback
from xtask.cycle import assessment, closed_record, coverage, upgrade
from xtask.cycle.cycle import Cycle
from xtask.cycle.workspace import Workspace
from xtask.discovery.renames import Rename
from xtask.inputs import scaffold_edits, signoff_edits
from xtask.inputs.signoffs import read_signoffs
from xtask.inputs.statements import read_statement
from xtask.render import render
from xtask.store import codec, records, writer
from xtask.system import files
from xtask.system.files import TextFile

_ATTEMPTS = 50


class Update(NamedTuple):
    """A file that is not as it should be."""

    old: TextFile | None
    new: TextFile


class Draft(NamedTuple):
    """A judged cycle, and the updates that its files need, in the order of writing."""

    playback: Playback
    updates: Sequence[Update]

    @property
    def out_of_date(self) -> list[Update]:
        """The updates but that of the sign-offs, where an absent section reads as an empty one."""
        signoffs = CycleFiles.of(self.playback.cycle).signoffs
        return [update for update in self.updates if update.new.path != signoffs]


def draft(
    workspace: Workspace,
    cycle: Cycle,
    receipt: Receipt,
    *,
    ran: bool = False,
    renames: Sequence[Rename] = (),
    proof: Proof | None = None,
    sign: Callable[[TextFile], TextFile] | None = None,
    statement: TextFile | None = None,
) -> Draft:
    """Judges and renders the cycle. `proof` and `statement` are new ones.

    `sign` adds to the sign-off file. Unless it `ran`, the receipt is the stored one, whose
    unknown fields are kept.
    """
    root, paths, scaffold = workspace.root, cycle.paths, cycle.scaffold
    added = [read_statement(statement.path, statement.data)] if statement else []
    updates = [Update(None, statement)] if statement else []
    if cycle.state is CycleState.CLOSED:
        lines, proof = workspace.signoffs.read(cycle)[1], records.read_proof(root, cycle.name)
        return Draft(assessment.judged(workspace, cycle, receipt, lines, proof, added), updates)
    if renames:
        saved = files.read_text(root, scaffold.file) or cycle.scaffold_file
        updates.append(Update(saved, with_renames(saved, renames)))
    old_signoffs, signoffs = workspace.signoffs.read(cycle)
    new_signoffs = signoff_edits.with_sections(old_signoffs, paths.signoffs, scaffold, signoffs)
    if cycle.format > 1 and cycle.state is CycleState.OPEN:
        new_signoffs = signoff_edits.with_header(new_signoffs, scaffold)
    if sign:
        new_signoffs = sign(new_signoffs)
        signoffs = read_signoffs(new_signoffs, scaffold.sponsors, scaffold.questions)
    updates.append(Update(old_signoffs, new_signoffs))
    updates += record_updates(root, paths.receipt, receipt, keep_unknown=not ran)
    if proof:
        updates += record_updates(root, paths.proof, proof)
    elif (proof := records.read_proof(root, cycle.name)) and _is_an_upgrade(root, cycle, proof):
        proof = coverage.proof_for(root, receipt, proof)
        updates += record_updates(root, paths.proof, proof, keep_unknown=True)
    playback = assessment.judged(workspace, cycle, receipt, signoffs, proof, added)
    if cycle.former and records.stored_format(root, cycle.name) < cycle.format:
        upgrade.refuse_a_loss(playback)
    document = TextFile(paths.document, render.render(playback))
    updates.append(Update(records.read_document(root, cycle.name), document))
    return Draft(
        playback, [Update(old, new) for old, new in updates if not old or old.text != new.text]
    )


def _is_an_upgrade(root: Path, cycle: Cycle, proof: Proof) -> bool:
    """True if the proof moves on with its receipt. An older one that turns up later is outdated."""
    return proof.format < cycle.format and proof.format == records.stored_format(root, cycle.name)


def write(root: Path, cycle: Cycle, make_draft: Callable[[], Draft]) -> Draft:
    """Drafts and writes under the cycle's lock, and again if a person saves a file meanwhile."""
    edited_by_people = (cycle.scaffold.file, cycle.paths.signoffs)
    with writer.locked(root, cycle.name):
        _refuse_if_closed_meanwhile(root, cycle)
        for _ in range(_ATTEMPTS):
            drafted = make_draft()
            _refuse_if_overtaken(root, cycle, drafted)
            writes = [
                writer.Write(
                    new.path, new.data, old.data if old else None, new.path in edited_by_people
                )
                for old, new in drafted.updates
            ]
            try:
                writer.commit(root, writes)
            except writer.SavedMeanwhile:
                continue
            return drafted
    message = "The file keeps changing, so nothing was written. Run again once it is at rest."
    raise Unmet(message, cycle.paths.signoffs)


def _refuse_if_closed_meanwhile(root: Path, cycle: Cycle) -> None:
    if cycle.state.label != "closed" and os.path.lexists(root / cycle.paths.closed):
        message = f"The cycle was closed meanwhile, so nothing was written. {closed_record.REOPEN}"
        raise Unmet(message, cycle.paths.closed)


def _refuse_if_overtaken(root: Path, cycle: Cycle, drafted: Draft) -> None:
    """Raises Unmet if the draft would replace a record written since the cycle was read."""
    for old, new in drafted.updates:
        seen = cycle.first_seen.get(new.path)
        if old and seen is not None and files.content_digest(root, new.path) != seen:
            again = command("prove" if new.path == cycle.paths.proof else "playback", cycle.name)
            raise Unmet(
                "Another run recorded other results here meanwhile. They may be the newer, so "
                f"nothing was written. Run `{again}` again.",
                new.path,
            )


def with_renames(scaffold: TextFile, renames: Sequence[Rename]) -> TextFile:
    texts = {(rename.question_id, rename.selector.text): rename.text for rename in renames}
    return scaffold_edits.with_selectors(scaffold, texts)


def record_updates(
    root: Path, path: str, record: Receipt | Proof | ClosedRecord, *, keep_unknown: bool = False
) -> list[Update]:
    """The record's update, if it needs one. JSON is compared by value, so it may be reflowed."""
    old = files.read_text(root, path, limits.RECORD_BYTES)
    new = codec.dumps(record, old if keep_unknown else None)
    if old and old.text != new and (reflowed := codec.reflowed(old.raw, new)):
        # Laid out as ours, so that a diff shows only what changed.
        old = old._replace(raw=reflowed)
    return [] if old and old.text == new else [Update(old, TextFile(path, new))]
