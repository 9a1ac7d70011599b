"""`next`: the one next step towards a closed cycle or a merge, and whose it is. It runs nothing."""

from functools import partial

from xtask.commands import branch_gate
from xtask.commands.authoring import rewording, tie
from xtask.core.commands import command
from xtask.core.errors import InputError
from xtask.core.outcome import Outcome, attempt
from xtask.cycle import assessment, branch_scope, unanswered
from xtask.cycle.cycle import Cycle
from xtask.cycle.workspace import Workspace
from xtask.discovery.search import TestSearch
from xtask.history.branch import Branch
from xtask.inputs.sources import openspec
from xtask.judge import steps
from xtask.judge.gate import Policy
from xtask.judge.steps import NextStep
from xtask.store import last_check, records


def next_step(workspace: Workspace, only: str | None = None) -> Outcome[NextStep]:
    """The step for `only` that cycle. Of all, the author's first. No value if nothing is left."""
    repository, search = workspace.repository, TestSearch(workspace.discovery)
    if workspace.branch:
        return _on_a_branch(workspace, workspace.branch, search, only)
    if not repository.cycles:
        why = "There is no design yet. Write one, such as docs/design/0001-name.md."
        return Outcome("", NextStep("", why))
    adopted = workspace.loader.adopted()
    names = [repository.resolve(only)] if only is not None else adopted
    step_of = partial(_of, workspace, search, adopted, Policy(among_many=only is None))
    outcomes = []
    for name in names:
        outcomes.append(attempt(workspace.root, name, partial(step_of, name)))
        if outcomes[-1].diagnostics or (outcomes[-1].value and outcomes[-1].value.who == "author"):
            return outcomes[-1]
    if waiting := next((outcome for outcome in outcomes if outcome.value), None):
        return waiting
    for name in (name for name in repository.cycles if only is None and name not in adopted):
        design = attempt(None, name, partial(step_of, name))
        is_archived = any(p.startswith(openspec.ARCHIVE) for p in repository.design_paths(name)[:1])
        if design.value and (design.value.command or not adopted) and not is_archived:
            return design
    return Outcome("")


def _on_a_branch(
    workspace: Workspace, branch: Branch, search: TestSearch, only: str | None
) -> Outcome[NextStep]:
    """The step for the whole change. A design that is named is taken for the branch's."""
    loader, change = workspace.loader, branch.change
    named = [workspace.repository.resolve(only)] if only is not None else []
    checked = last_check.kept(workspace.root, change.id)
    findings = checked.findings if checked else []
    is_empty = not (change.files or change.records)
    facts = branch_gate.judge(workspace, branch, findings, was_run=bool(checked) or is_empty).facts
    pending = branch.uncommitted
    step = steps.first_for_a_change(facts, is_committed=not (pending.files or pending.records))
    # A design may merge alone, once `check` has said so.
    own = [
        *branch_scope.cycles(loader, branch),
        *(branch_scope.new_designs(loader, branch) if step else ()),
    ]
    for name in (name for name in named or own if not loader.is_closed(name)):
        drafting = attempt(workspace.root, name, partial(_to_begin, workspace, search, name))
        if drafting.diagnostics or drafting.value:
            return drafting
    return Outcome("", step)


def _to_begin(workspace: Workspace, search: TestSearch, name: str) -> Outcome[NextStep]:
    """What a cycle of the branch needs before it can be judged. A design may ask nothing."""
    if name not in workspace.loader.adopted():
        step = NextStep(name, "The design has no scaffold yet.", command("init", name))
        asks = workspace.repository.read_design(name, None)[0].questions
        return Outcome(name, step if asks else None)
    cycle = workspace.cycle(name)
    if not cycle.scaffold.outcome and (draft := _to_draft(workspace, search, cycle)):
        return Outcome(name, draft)
    if not (workspace.root / cycle.paths.receipt).exists():
        return Outcome(name, steps.first(assessment.as_recorded(workspace, cycle), Policy()))
    return Outcome(name)


def _of(
    workspace: Workspace, search: TestSearch, adopted: list[str], policy: Policy, name: str
) -> Outcome[NextStep]:
    if name not in adopted:
        design, _ = workspace.repository.read_design(name, None)
        if not design.questions:
            return Outcome(name, NextStep(name, f"{design.warnings[-1]}"))
        return Outcome(
            name, NextStep(name, "The design has no scaffold yet.", command("init", name))
        )
    if reuse := unanswered.reused_name(workspace.loader, name):
        return Outcome(name, NextStep(name, str(reuse)))
    if workspace.loader.is_settled(name):
        return Outcome(name)
    cycle = workspace.cycle(name)
    may_change = cycle.state.is_run and not cycle.scaffold.outcome
    if may_change and (step := _to_draft(workspace, search, cycle)):
        return Outcome(name, step)
    facts = assessment.as_recorded(workspace, cycle)
    try:
        records.read_document(workspace.root, name)
    except InputError as error:
        # `playback` would refuse to replace it.
        return Outcome(name, NextStep(name, str(error)))
    return Outcome(name, steps.first(facts, policy))


def _to_draft(workspace: Workspace, search: TestSearch, cycle: Cycle) -> NextStep | None:
    """What the scaffold still lacks."""
    name, drift = cycle.name, rewording.between(cycle.design, cycle.scaffold)
    for old, now in drift.reworded:
        why = f'The design seems to have reworded {old.question_id} as "{now.text}".'
        why += " If it is another question, delete that one and list it under `retired` instead."
        return NextStep(name, why, command("init", name, "--reword"))
    if drift.new:
        return NextStep(name, "The design asks more than the scaffold.", command("init", name))
    for question in tie.untied(workspace.planner, cycle):
        lack = f'{question.question_id} has no evidence: "{question.question}"'
        if tie.tests_named_as(search, cycle.design, [question.question, *question.covers]):
            return NextStep(name, f"{lack} A test has its name.", command("init", name))
        if offers := tie.offers(search, cycle, question):
            advice = "If the nearest test answers it, tie that. Else write one, or give a witness."
            return NextStep(name, f"{lack} {advice}", offers[0])
        tying = command("tie", name, question.question_id)
        advice = f"Write a test of that name, or run `{tying}` with `--test` or `--witness`."
        return NextStep(name, f"{lack} {advice}")
    return None
