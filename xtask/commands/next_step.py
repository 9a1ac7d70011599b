"""`next`: the one next step towards a closed cycle, and whose it is. It runs nothing."""

from functools import partial
from typing import Literal, NamedTuple

from xtask.commands.authoring import rewording, tie
from xtask.core.commands import command
from xtask.core.model import Playback
from xtask.core.outcome import Outcome, attempt
from xtask.cycle import assessment, staleness, unanswered
from xtask.cycle.cycle import Cycle
from xtask.cycle.workspace import Workspace
from xtask.discovery.search import TestSearch
from xtask.inputs.sources import openspec
from xtask.judge import gate, judge, proofs


class Step(NamedTuple):
    """What is to be done. One that takes an edit may have no `command`. `seat` is a sponsor's."""

    cycle: str
    why: str
    command: str = ""
    who: Literal["author", "sponsor"] = "author"
    seat: str = ""


def next_step(workspace: Workspace, only: str | None = None) -> Outcome[Step]:
    """The step for `only` that cycle. Of all, the author's first. No value if nothing is left."""
    repository, search = workspace.repository, TestSearch(workspace.discovery)
    if not repository.cycles:
        why = "There is no design yet. Write one, such as docs/design/0001-name.md."
        return Outcome("", Step("", why))
    adopted = workspace.loader.adopted()
    names = [repository.resolve(only)] if only is not None else adopted
    outcomes = []
    for name in names:
        outcomes.append(
            attempt(workspace.root, name, partial(_of, workspace, search, name, adopted))
        )
        if outcomes[-1].diagnostics or (outcomes[-1].value and outcomes[-1].value.who == "author"):
            return outcomes[-1]
    if waiting := next((outcome for outcome in outcomes if outcome.value), None):
        return waiting
    for name in (name for name in repository.cycles if only is None and name not in adopted):
        design = attempt(None, name, partial(_of, workspace, search, name, adopted))
        is_archived = any(p.startswith(openspec.ARCHIVE) for p in repository.design_paths(name)[:1])
        if design.value and (design.value.command or not adopted) and not is_archived:
            return design
    return Outcome("")


def _of(workspace: Workspace, search: TestSearch, name: str, adopted: list[str]) -> Outcome[Step]:
    if name not in adopted:
        design, _ = workspace.repository.read_design(name, None)
        if not design.questions:
            return Outcome(name, Step(name, f"{design.warnings[-1]}"))
        return Outcome(name, Step(name, "The design has no scaffold yet.", command("init", name)))
    if reuse := unanswered.reused_name(workspace.loader, name):
        return Outcome(name, Step(name, str(reuse)))
    if workspace.loader.is_settled(name):
        return Outcome(name)
    cycle = workspace.cycle(name)
    step = (
        None
        if not cycle.state.is_run or cycle.scaffold.outcome
        else _to_draft(workspace, search, cycle)
    )
    return Outcome(name, step or _to_finish(workspace, cycle))


def _to_draft(workspace: Workspace, search: TestSearch, cycle: Cycle) -> Step | None:
    """What the scaffold still lacks."""
    name, drift = cycle.name, rewording.between(cycle.design, cycle.scaffold)
    for old, now in drift.reworded:
        why = f'The design seems to have reworded {old.question_id} as "{now.text}".'
        why += " If it is another question, delete that one and list it under `retired` instead."
        return Step(name, why, command("init", name, "--reword"))
    if drift.new:
        return Step(name, "The design asks more than the scaffold.", command("init", name))
    for question in tie.untied(workspace.planner, cycle):
        lack = f'{question.question_id} has no evidence: "{question.question}"'
        if tie.namesakes(search, cycle.design, [question.question, *question.covers]):
            return Step(name, f"{lack} A test has its name.", command("init", name))
        if offers := tie.offers(search, cycle, question):
            advice = "If the nearest test answers it, tie that. Else write one, or give a witness."
            return Step(name, f"{lack} {advice}", offers[0])
        tying = command("tie", name, question.question_id)
        return Step(
            name,
            f"{lack} Write a test of that name, or run `{tying}` with `--test` or `--witness`.",
        )
    return None


def _to_finish(workspace: Workspace, cycle: Cycle) -> Step | None:
    name, run = cycle.name, command("playback", cycle.name)
    playback, unusable = assessment.as_recorded(workspace, cycle)
    if unusable:
        return Step(
            name, unusable.message.partition(" Run `")[0], "" if not cycle.state.is_run else run
        )
    if staleness.why_page_differs(workspace.root, playback):
        return Step(name, "The page is out of date.", command("playback", name, "--no-run"))
    is_live = not (not cycle.state.is_run or cycle.scaffold.outcome)
    if is_live and not judge.holds(playback):
        failing = [a.question.question_id for a in playback.answers if gate.failing(playback, a)]
        failing += [f"the test `{test.name}`" for test in judge.failing_others(playback.receipt)]
        return Step(name, f"Make {', '.join(failing[:5])} pass. The run says why it does not.", run)
    if step := (_to_prove(playback) if is_live else None) or _to_sign(playback):
        return step
    if points := gate.unmet(
        playback, allow_untied=playback.state.label == "closed", results=is_live
    ):
        return Step(name, str(points[0]))
    if cycle.state.label:
        return None
    if cycle.format == 1:
        why = "All is signed, and closing needs format 2. The signatures stay current."
        return Step(name, why, command("playback", name, "--upgrade"))
    return Step(name, "All is signed.", command("close", name))


def _to_prove(playback: Playback) -> Step | None:
    scaffold, name = playback.scaffold, playback.cycle
    prove = command("prove", name)
    if failures := gate.proof_failures(playback):
        return Step(name, f"The proof failed: {'; '.join(failures[:5])}. Mend that first.", prove)
    if proofs.is_due(playback):
        return Step(name, "There is no current proof that the evidence can fail.", prove)
    lacks = next(gate.of_the_proof(playback), None)
    return lacks and Step(name, lacks.message, prove if scaffold.base and scaffold.mutate else "")


def _to_sign(playback: Playback) -> Step | None:
    name = playback.cycle
    answers = playback.answers[-1:] if playback.scaffold.outcome else playback.answers
    seats = [(answer, seat) for answer in answers for seat in answer.seats if seat.counts]
    for answer, seat in seats:
        if seat.state == "withheld":
            said = next(entry.text for state, entry in seat.entries if state == "withheld")
            why = f'{seat.sponsor or "Somebody"} withholds {answer.question.question_id}: "{said}"'
            return Step(
                name,
                f"{why} Once the work meets that, its writer withdraws it. Nobody else may.",
                "",
                "sponsor",
                seat.sponsor,
            )
    for answer, seat in seats:
        if seat.state == "approved" or (
            seat.state == "untied" and playback.state.label == "closed"
        ):
            continue
        if seat.keyed and answer.record and not answer.record.digest:
            return Step(name, "Keys need format 2.", command("playback", name, "--upgrade"))
        why = f"{seat.sponsor} must read the playback and sign. Nobody may do that for them."
        return Step(name, why, command("sign", name, "--as", seat.sponsor), "sponsor", seat.sponsor)
    return None
