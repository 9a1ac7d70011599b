"""Works out a cycle's files from a receipt, then writes them or says how they differ."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xtask.core import limits
from xtask.core.errors import Unmet
from xtask.core.model import Playback, Proof, Receipt
from xtask.cycles import formats, store
from xtask.cycles.workspace import Cycle
from xtask.discovery.renames import Rename
from xtask.document import render
from xtask.inputs import scaffold_edits, signoff_edits
from xtask.inputs.signoffs import read_signoffs
from xtask.system import files
from xtask.system.files import TextFile

_ATTEMPTS = 50


class Update(NamedTuple):
    """A file that is not as it should be."""

    old: TextFile | None
    new: TextFile


class Draft(NamedTuple):
    """`updates` is in the order of writing. New sections for the sign-offs are among them."""

    playback: Playback
    updates: tuple[Update, ...]


def draft(
    cycle: Cycle,
    receipt: Receipt,
    *,
    renames: Sequence[Rename] = (),
    proof: Proof | None = None,
    sign: Callable[[TextFile], TextFile] | None = None,
) -> Draft:
    """`proof` is a new one. `sign` adds to the sign-off file."""
    paths, scaffold = cycle.paths, cycle.scaffold
    updates = []
    if renames:
        saved = files.read_text(cycle.root, scaffold.file) or cycle.scaffold_file
        updates.append(Update(saved, with_renames(saved, renames)))
    old_signoffs, signoffs = cycle.signoffs()
    new_signoffs = signoff_edits.with_sections(old_signoffs, paths.signoffs, scaffold, signoffs)
    if sign:
        new_signoffs = sign(new_signoffs)
        signoffs = read_signoffs(new_signoffs, scaffold.sponsors)
    updates.append(Update(old_signoffs, new_signoffs))
    updates += record_update(cycle, paths.receipt, receipt)
    updates += record_update(cycle, paths.proof, proof) if proof else []
    playback = cycle.judged(receipt, signoffs, proof or store.read_proof(cycle.root, cycle.name))
    document = render.render(playback)
    updates.append(Update(cycle.document(), TextFile(paths.document, document)))
    changed = tuple(each for each in updates if not each.old or each.old.text != each.new.text)
    return Draft(playback, changed)


def out_of_date(cycle: Cycle, drafted: Draft) -> list[Update]:
    """An absent sign-off file or section reads the same as an empty one, so it does not count."""
    return [each for each in drafted.updates if each.new.path != cycle.paths.signoffs]


def write(cycle: Cycle, make: Callable[[], Draft]) -> Draft:
    """Drafts under the cycle's lock, and again if a person saves a file meanwhile."""
    with store.locked(cycle.root, cycle.name):
        for _ in range(_ATTEMPTS):
            drafted = make()
            try:
                commit(cycle, drafted.updates)
            except store.SavedMeanwhile:
                continue
            return drafted
    message = "The file keeps changing, so nothing was written. Run again once it is at rest."
    raise Unmet(message, cycle.paths.signoffs)


def commit(cycle: Cycle, updates: Sequence[Update]) -> None:
    peoples = (cycle.scaffold.file, cycle.paths.signoffs)
    writes = [
        store.Write(new.path, new.data, old.data if old else None, new.path in peoples)
        for old, new in updates
    ]
    store.commit(cycle.root, writes)


def with_renames(scaffold: TextFile, renames: Sequence[Rename]) -> TextFile:
    texts = {(each.question_id, each.selector.text): each.text for each in renames}
    return scaffold_edits.with_selectors(scaffold, texts)


def record_update(cycle: Cycle, path: str, record: Receipt | Proof) -> list[Update]:
    """JSON is compared by value, so that a formatter may reflow it."""
    old = files.read_text(cycle.root, path, limits.RECORD_BYTES)
    new = formats.dumps(record)
    if old and old.text != new and (reflowed := formats.reflowed(old.raw, new)):
        # Laid out as ours, so that a diff shows only what changed.
        old = old._replace(raw=reflowed)
    return [] if old and old.text == new else [Update(old, TextFile(path, new))]
