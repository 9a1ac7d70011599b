"""The gate and its next step, over many made-up states of a cycle."""

import random
import re
from pathlib import Path

import pytest

from xtask.core.formats import (
    MutantRecord,
    Proof,
    QuestionProof,
    QuestionRecord,
    Receipt,
    WitnessRecord,
)
from xtask.core.model import CycleState, Design, DesignQuestion, Problem, Stale
from xtask.cycle.workspace import Workspace
from xtask.inputs.signoffs import read_signoffs
from xtask.judge import gate, judge, steps
from xtask.judge.gate import Facts, Policy, Reason
from xtask.system.files import TextFile

EVIDENCE, DIGEST = "a" * 12, "b" * 64
SETTINGS = (
    "require_proof: true",
    "base: abc",
    "mutate: true",
    "outcome: partial\noutcome_reason: It is slow.",
)
SURVIVOR = MutantRecord("a.py", "", "1", "2", "survived")
TICK = f"- [x] Human: Sample, evidence {EVIDENCE}"
SAID = ("", "- [x] Human: Sample", "- [ ] Human: no", "No.", f"{TICK}\n## gone\n{TICK}")


def made_up(chance, repository):
    def sometimes():
        return chance.random() < 0.2

    settings = "\n".join(setting for setting in SETTINGS if chance.random() < 0.3)
    text = f"sponsors: [Human]\n{settings}\nquestions: {{question_id: q1, question: A, witness: x}}"
    state = chance.choice([CycleState.OPEN, CycleState.FROZEN])
    scaffold = repository.parse_scaffold(TextFile("s.yaml", text))._replace(state=state)
    version = 1 if sometimes() else 3
    digest = DIGEST if version > 1 else ""
    witnesses = (WitnessRecord("x", "fail" if sometimes() else "pass", {}),)
    ids = [question.question_id for question in scaffold.questions]
    records = (QuestionRecord(i, "", EVIDENCE, witnesses=witnesses, digest=digest) for i in ids)
    approval = f"{TICK}, digest {digest[:12]}" if digest else TICK
    said = "".join(f"## {i}\n\n{chance.choice([*SAID, *[approval] * 6])}\n\n" for i in ids)
    playback = judge.judge(
        "c1",
        Design("d.md", (), (), (DesignQuestion("B", (), 1),) if sometimes() else ()),
        scaffold,
        Receipt({}, tuple(records), format=version),
        read_signoffs(TextFile("s.md", said), scaffold.sponsors, scaffold.questions).entries,
        Proof((QuestionProof("q1", EVIDENCE),), mutants=(SURVIVOR,)) if sometimes() else None,
        {},
        {"human"} if sometimes() and (version > 1 or state.is_run) else set(),
    )
    # In format 1 an outcome can only have been added since the run.
    is_stale = sometimes() or (scaffold.outcome and version == 1)
    stale = Stale("It changed.", "Run it.", "r.json") if is_stale else None
    return Facts(playback, stale, Problem("It differs.") if sometimes() else None, sometimes())


@pytest.fixture(scope="module")
def states():
    chance, repository = random.Random(22), Workspace(Path(__file__).parent).repository
    return [made_up(chance, repository) for _ in range(1500)]


def would_be_refused(command, facts):
    """What each command demands, as the manual has it."""
    playback, scaffold = facts.playback, facts.playback.scaffold
    is_open, is_old = playback.state is CycleState.OPEN, playback.format == 1
    match command.partition(" method ")[2].split():
        case ["close", _]:
            return not is_open or is_old or bool(gate.blockers(facts, Policy()))
        case ["prove", _]:
            return (
                not is_open or scaffold.outcome or not scaffold.base or (is_old and scaffold.mutate)
            )
        case ["sign", *_]:
            answer = playback.deciding[0]
            return (
                facts.stale_receipt or answer.result == "fail" or (is_old and answer.seats[0].keyed)
            )
        case ["playback", _, "--no-run"]:
            return facts.stale_receipt
        case ["playback", _]:
            return not is_open or (is_old and scaffold.outcome)
        case ["playback", _, "--upgrade"] | ["init", _]:
            return not is_open
    raise AssertionError(command)


@pytest.mark.parametrize("among_many", [False, True])
def test_no_step_is_left_only_if_the_gate_is_met(states, among_many):
    policy = Policy(among_many=among_many)
    finished = [facts for facts in states if steps.first(facts, policy) is None]
    assert finished
    assert not any(gate.blockers(facts, policy) for facts in finished)


@pytest.mark.parametrize("among_many", [False, True])
def test_no_step_has_a_command_that_would_be_refused(states, among_many):
    for facts in states:
        step = steps.first(facts, Policy(among_many=among_many))
        assert not (step and step.command and would_be_refused(step.command, facts)), step


def test_a_hint_names_only_the_command_of_its_step(states):
    for facts in states:
        step = steps.first(facts, Policy())
        named = set(re.findall(r"`([^`]* method [^`]*)`", steps.hint(facts, on_a_branch=False)))
        if step is None or step.command:
            assert named <= {step and step.command}, step
        else:
            # It asks for an edit first, and names only what follows that.
            assert not any(" close " in command or " sign " in command for command in named), step


def test_the_states_meet_every_blocker_that_needs_no_trust(states):
    seen = {blocker.reason for facts in states for blocker in gate.blockers(facts, Policy())}
    rare = {Reason.PROOF_BASE, Reason.DELETED_OBJECTION, Reason.WRONG_RECORD}
    of_a_change = {Reason.FINDING, Reason.CHANGE_OBJECTION, Reason.CHANGE_APPROVAL}
    assert seen == set(Reason) - rare - of_a_change
