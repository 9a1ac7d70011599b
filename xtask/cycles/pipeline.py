"""The whole way through for a cycle: discover, run, record, judge, render, write or compare."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from xtask.core.model import Receipt
from xtask.cycles import publish, store
from xtask.cycles.publish import Draft
from xtask.cycles.workspace import Cycle
from xtask.discovery import renames, selectors
from xtask.discovery.renames import Rename
from xtask.document import render
from xtask.evidence import environment, receipts
from xtask.evidence.session import Evidence, Session
from xtask.system import process


class Run(NamedTuple):
    """`cycle` has the renames applied. `evidence` is None where nothing was run."""

    cycle: Cycle
    receipt: Receipt
    evidence: Evidence | None = None
    renames: tuple[Rename, ...] = ()


def playback(cycle: Cycle, session: Session | None, *, write: bool) -> tuple[Run, Draft]:
    """Without a session, or for a frozen cycle, the evidence is the receipt's."""
    environment.refuse_recursion(cycle.root, cycle.name)
    cycle.document()  # Refuses a hand-written one before anything runs.
    ran = None
    if session and not cycle.scaffold.frozen:
        with _loading(cycle):
            ran = run(cycle, session)

    def draft() -> Draft:
        # A recorded receipt is read here, under the lock, so that it cannot replace a newer one.
        done = ran or Run(cycle, cycle.recorded())
        return publish.draft(done.cycle, done.receipt, renames=done.renames)

    drafted = publish.write(cycle, draft) if write else draft()
    assert drafted.playback.receipt
    return ran or Run(cycle, drafted.playback.receipt), drafted


def run(cycle: Cycle, session: Session) -> Run:
    evidence = session.collect(cycle.name, cycle.scaffold, cycle.scope)
    previous = store.read_receipt_if_valid(cycle.root, cycle.name) or Receipt({}, ())
    found = renames.find(cycle.scaffold, cycle.scope, previous, evidence.index_of)
    if found:
        file = publish.with_renames(cycle.scaffold_file, found)
        scaffold = cycle.workspace.repository.parse_scaffold(file)
        cycle = Cycle(cycle.workspace, cycle.name, file, scaffold)
    return Run(cycle, record(cycle, evidence), evidence, tuple(found))


def record(cycle: Cycle, evidence: Evidence) -> Receipt:
    selection = selectors.select(cycle.scaffold, cycle.scope, evidence.index_of, before_a_run=False)
    return receipts.assemble(
        cycle.scaffold,
        cycle.basis,
        selection,
        evidence.witnesses,
        evidence.inputs,
        evidence.results,
    )


@contextmanager
def _loading(cycle: Cycle) -> Iterator[None]:
    """Loads what rendering needs while the commands run.

    In a small run that takes as long as the commands do. A long run checks the sign-offs first.
    """
    if cycle.scaffold.setup or cycle.scope.files:
        cycle.signoffs()
    if "markdown_it" in sys.modules:
        yield
        return
    with process.meanwhile(lambda: (cycle.design, cycle.signoffs())) as wait:
        loader = threading.Thread(target=render.template, daemon=True)
        loader.start()
        yield
        loader.join()
        if readings := wait():
            cycle.adopt(*readings)
