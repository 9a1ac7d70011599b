"""`close`: makes a cycle that meets the gate a record, which nothing later can turn red."""

from dataclasses import replace
from typing import NamedTuple

from xtask.commands import diagnostics
from xtask.core import digest, errors
from xtask.core.commands import command, needs_upgrade
from xtask.core.errors import InputError, Unmet
from xtask.core.model import CycleState, Playback, Problem
from xtask.core.outcome import Diagnostic, Outcome, unmet, warnings
from xtask.cycle import assessment, closed_record, pipeline, publish, staleness
from xtask.cycle.publish import Draft
from xtask.cycle.workspace import Workspace
from xtask.evidence.session import Options, open_session
from xtask.judge import entry_wording, proofs
from xtask.judge.gate import Facts, Policy


class Closing(NamedTuple):
    """The cycle afterwards. Nothing is `written` if it was closed before, or cannot be."""

    playback: Playback
    written: tuple[str, ...] = ()


def close(
    workspace: Workspace, name: str, options: Options, *, allow_untied: bool = False
) -> Outcome[Closing]:
    cycle = workspace.cycle(workspace.repository.resolve(name))
    if cycle.state.label == "frozen":
        message = "A cycle closes on a run of its evidence. Remove `frozen`, or leave it frozen."
        raise InputError(message, cycle.scaffold.file)
    if cycle.format == 1:
        raise InputError(needs_upgrade("Closing", cycle.name), cycle.paths.receipt)
    with open_session(workspace.discovery, options) as session:
        generated = pipeline.generate(workspace, cycle, session, write=False)

    def unmet_gate(playback: Playback) -> list[Diagnostic]:
        facts = Facts(playback, base_outside=assessment.base_outside(workspace.trust, playback))
        return diagnostics.unmet_gate(facts, Policy(allow_untied), after_a_run=True)

    judged = assessment.trusted(workspace, cycle, generated.playback)
    faults = [
        *diagnostics.failing_evidence(judged, generated.setup_failure, errors.UNMET),
        *diagnostics.out_of_date(generated.draft),
        *unmet_gate(judged),
    ]
    found = warnings(entry_wording.hints(judged))
    if cycle.state.label == "closed":
        return Outcome(cycle.name, Closing(judged), [*found, *faults])
    if faults:
        refusal = unmet(Problem("Only a cycle that meets the gate is closed.", cycle.scaffold.file))
        return Outcome(cycle.name, Closing(judged), [*found, *faults, refusal])
    is_outdated = proofs.is_outdated(judged) or proofs.is_upgraded(judged.proof)
    if is_outdated and not cycle.scaffold.outcome:
        message = (
            "The proof is outdated, so `prove --check` will fail. For a current one, delete "
            f"playback-closed.json, run `{command('prove', cycle.name)}`, and close again."
        )
        found += warnings([Problem(message, cycle.paths.proof)])
    closing = replace(cycle, scaffold=cycle.scaffold._replace(state=CycleState.CLOSED_RERUN))

    def make_draft() -> Draft:
        draft = publish.draft(
            workspace, closing, staleness.current_receipt(workspace.planner, closing)
        )
        playback = assessment.trusted(workspace, closing, draft.playback)
        if meanwhile := unmet_gate(playback):
            raise Unmet(diagnostic.problem for diagnostic in meanwhile)
        digests = closed_record.digests(workspace.repository, cycle.name)
        for _, new in draft.updates:
            digests[new.path.rpartition("/")[2]] = digest.of_content([new.data])
        record = closed_record.of(playback, digests)
        # Last, so that a kill leaves the cycle open.
        updates = publish.record_updates(workspace.root, cycle.paths.closed, record)
        return Draft(playback, [*draft.updates, *updates])

    draft = publish.write(workspace.root, cycle, make_draft)
    written = tuple(update.new.path for update in draft.updates)
    return Outcome(cycle.name, Closing(draft.playback, written), found)
