"""What speaks against approving a question whose recorded evidence passes."""

from collections.abc import Iterable
from typing import NamedTuple

from xtask.core.findings import Finding
from xtask.core.formats import Proof
from xtask.core.model import Answer, Playback
from xtask.judge import proofs


class Doubt(NamedTuple):
    """`kind` is a finding's. While it `holds_the_gate`, no approval is enough."""

    kind: str
    message: str
    holds_the_gate: bool

    @property
    def warning(self) -> str:
        remedy = " No approval meets the gate until the author mends that."
        return self.message + remedy * self.holds_the_gate


def of(
    playback: Playback,
    answer: Answer,
    findings: Iterable[Finding] = (),
    *,
    is_checked: bool = False,
) -> Doubt | None:
    """By the `findings` of a check, or else by the question's proof.

    If that `is_checked`, only a finding holds the gate: a sponsor may approve the rest.
    """
    name, proof = answer.question.question_id, answer.proof
    if answer.result not in ("pass", "manual"):
        return None
    for finding in findings:
        if (finding.cycle, finding.name) == (playback.cycle, name):
            if finding.kind == "failing":
                return Doubt(finding.kind, "This question failed when `check` ran it.", True)
            if finding.is_against_the_author:
                return Doubt(finding.kind, finding.message, True)
    if not proof or proof.verdict not in ("hollow", "unproven"):
        return None
    why = proof.weakness or f"at the base, {proof.summary}"
    opening = "By its outdated proof, this" if proof.outdated else "This"
    holds = playback.format > 1 and playback.state.is_run and not playback.scaffold.outcome
    return Doubt(
        proof.verdict, f"{opening} question is {proof.verdict}: {why}.", holds and not is_checked
    )


def with_proof(playback: Playback, proof: Proof | None) -> Playback:
    """The playback with a proof that `check` made, if there is one, in place of its own."""
    if proof is None:
        return playback
    scaffold = playback.scaffold._replace(base=proof.declared_base)
    proved = {question.question_id: question for question in proof.questions}

    def judged(answer: Answer) -> Answer:
        if (found := proved.get(answer.question.question_id)) is None:
            return answer._replace(proof=None)
        verdict = proofs.verdict(answer.question, answer.record, found, proof, scaffold)
        return answer._replace(proof=verdict)

    answers = tuple(map(judged, playback.answers))
    return playback._replace(answers=answers, proof=proof, mutants_outdated=False)
