"""Gathers what the judge needs from the disk, and hands it over."""

from pathlib import Path
from typing import NamedTuple

from xtask.core.model import Playback, Problem, Proof, Receipt
from xtask.cycles import coverage, records, staleness
from xtask.cycles.cycle import Cycle
from xtask.cycles.workspace import Workspace
from xtask.document import judge, proofs
from xtask.inputs.signoffs import Signoffs
from xtask.system import files


class Recorded(NamedTuple):
    """A cycle as it was last recorded. `unusable` says why that is not to be relied on."""

    playback: Playback
    unusable: Problem | None


def judged(
    root: Path, cycle: Cycle, receipt: Receipt | None, signoffs: Signoffs, proof: Proof | None
) -> Playback:
    mutated = proofs.mutated_files(proof) if proof else {}
    if proof and not cycle.scaffold.frozen:
        digest_of = files.content_digest if proof.format == 1 else coverage.code_digest
        mutated = {path: digest_of(root, path) for path in mutated}
    return judge.judge(
        cycle.name, cycle.design, cycle.scaffold, receipt, signoffs.entries, proof, mutated
    )


def as_recorded(workspace: Workspace, cycle: Cycle) -> Recorded:
    stored = records.read_receipt(workspace.root, cycle.name)
    receipt = stored and coverage.in_present_words(cycle, stored)
    proof = records.read_proof(workspace.root, cycle.name)
    _, signoffs = workspace.signoffs(cycle)
    playback = judged(workspace.root, cycle, receipt, signoffs, proof)
    return Recorded(playback, staleness.why_unusable(workspace, cycle, stored))
