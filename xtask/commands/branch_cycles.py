"""The cycles whose folders a branch changes: each is run in a copy, compared, and proven."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from xtask.commands import branch_gate, diagnostics, prove
from xtask.commands.prove import Proved
from xtask.core.errors import OverBudget
from xtask.core.findings import Finding, FindingKind, Note
from xtask.core.formats import Proof, QuestionRecord
from xtask.core.model import CycleFiles, MutateSettings, Playback
from xtask.core.outcome import Outcome, attempt
from xtask.cycle import assessment, publish
from xtask.cycle.workspace import Workspace
from xtask.judge import gate
from xtask.proof.budget import Budget
from xtask.proof.clones import Origin

_TO_PROVE = (
    "Cite a test that fails without the change, or say `invariant: true` if the question is about "
    "what must stay as it is"
)


class Examined(NamedTuple):
    outcomes: list[Outcome[Proved]]
    findings: list[Finding]
    notes: list[Note]

    @property
    def proofs(self) -> dict[str, Proof]:
        """By cycle, without the questions of which none is asked."""
        playbacks = (outcome.value.playback for outcome in self.outcomes if outcome.value)
        return {
            p.cycle: replace(p.proof, questions=tuple(a.proof.record for a in p.answers if a.proof))
            for p in playbacks
            if p.proof
        }


def examine(
    workspace: Workspace, names: Sequence[str], origin: Origin, base: str, budget: Budget
) -> Examined:
    examined = Examined([], [], [])
    for name in names:
        try:
            outcome = attempt(
                workspace.root, name, partial(_run, workspace, name, origin, base, budget)
            )
        except OverBudget:
            message = (
                f"The budget {budget.ran_out}, so this cycle was not proven. Raise `--budget`."
            )
            scaffold = CycleFiles.of(name).scaffold
            examined.findings.append(Finding("unchecked", scaffold, name, message, cycle=name))
            continue
        examined.outcomes.append(outcome)
        if outcome.value:
            playback = outcome.value.playback
            if workspace.trust:
                playback = playback._replace(
                    scaffold=workspace.trust.imposed(name, playback.scaffold)
                )
            examined.findings.extend(_of_questions(playback, _merged_evidence(workspace, name)))
            examined.notes.extend(_weak_questions(playback))
        examined.findings.extend(branch_gate.as_findings(outcome))
    return examined


def _run(
    workspace: Workspace, name: str, origin: Origin, base: str, budget: Budget
) -> Outcome[Proved]:
    """The cycle with a proof that is stored nowhere, and how its files differ from this run."""
    cycle = workspace.cycle(name)
    if not cycle.state.is_run:
        return Outcome(
            name, Proved(assessment.as_recorded(workspace, cycle).playback._replace(proof=None))
        )
    mutate = cycle.scaffold.mutate or MutateSettings()
    proving = replace(
        cycle, scaffold=cycle.scaffold._replace(mutate=mutate if cycle.format > 1 else None)
    )
    playback, found = prove.against(workspace, proving, origin, base, budget)
    # What was merged passes without this change, which did not bring it.
    merged = _merged_evidence(workspace, name)
    answers = (
        answer._replace(proof=None)
        if answer.record and merged.get(answer.question.question_id) == _cited(answer.record)
        else answer
        for answer in playback.answers
    )
    playback = playback._replace(answers=tuple(answers))
    assert playback.receipt
    draft = publish.draft(workspace, cycle, playback.receipt, ran=True)
    found += diagnostics.out_of_date(draft)
    return Outcome(
        name, Proved(playback._replace(scaffold=cycle.scaffold), diagnostics.diff(draft)), found
    )


def _merged_evidence(workspace: Workspace, name: str) -> dict[str, list[str]]:
    """By id, what each question cites on the trunk, if the branch reopens the cycle."""
    receipt = workspace.trust and workspace.trust.receipt(name)
    return {record.question_id: _cited(record) for record in receipt.questions} if receipt else {}


def _cited(record: QuestionRecord) -> list[str]:
    return sorted(test.fingerprint for test in record.tests)


def _of_questions(playback: Playback, merged: Container[str] = ()) -> Iterator[Finding]:
    """A sponsor may accept other tests for a `merged` question, which no longer can be proven."""
    proof, scaffold = playback.proof, playback.scaffold
    probed = proof and proof.generated and proof.generated.probed
    for answer in playback.answers if playback.state.is_run and not scaffold.outcome else ():
        question, verdict = answer.question, answer.proof
        name = question.question_id
        is_idle = (
            probed and name not in probed.running and not (question.invariant or question.manual)
        )
        found: tuple[FindingKind, str] | None = None
        if failure := gate.failing(playback, answer):
            found = "failing", failure.message
        elif verdict and verdict.verdict in ("hollow", "unproven"):
            why = verdict.weakness or f"at the base, {verdict.summary}. {_TO_PROVE}"
            found = verdict.verdict, f"This question is {verdict.verdict}: {why}."
        elif verdict and verdict.verdict == "weak" and is_idle:
            found = "unproven", "This question runs none of the changed code."
        elif verdict and verdict.verdict == "weak" and scaffold.require_proof:
            found = (
                "unproven",
                f"This question is weak, and a proof is required: {verdict.weakness}.",
            )
        if found:
            cycle = "" if name in merged and not failure else playback.cycle
            yield Finding(found[0], scaffold.file, name, found[1], question.line, cycle=cycle)


def _weak_questions(playback: Playback) -> Iterator[Note]:
    accused = {finding.name for finding in _of_questions(playback)}
    for answer in playback.answers:
        name = answer.question.question_id
        if answer.proof and answer.proof.verdict == "weak" and name not in accused:
            message = f"{name} is weak: {answer.proof.weakness}."
            yield Note(message, playback.scaffold.file, answer.question.line)
