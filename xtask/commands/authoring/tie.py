"""`tie`: adds tests or witnesses to a question, and changes no other byte of the scaffold."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from xtask.commands.choice import find_question
from xtask.core import digest
from xtask.core.commands import command
from xtask.core.errors import InputError, Unmet
from xtask.core.model import Design, Playback, Problem, Question, Scaffold
from xtask.core.outcome import Diagnostic, Outcome
from xtask.cycle import assessment, closed_record
from xtask.cycle.cycle import Cycle
from xtask.cycle.planner import Planner
from xtask.cycle.workspace import Workspace
from xtask.discovery.likeness import AddedLines, Asked
from xtask.discovery.search import TestSearch
from xtask.discovery.selectors import Selection
from xtask.history import change, trunk
from xtask.inputs import scaffold_edits
from xtask.inputs.repository import Repository
from xtask.inputs.signoffs import Signoffs
from xtask.store import writer
from xtask.system.files import TextFile

_OFFERED = 20


class Tied(NamedTuple):
    """The cycle afterwards, with its tests as the source declares them. `added` is what was new."""

    playback: Playback
    declared: Selection
    question_id: str
    added: Sequence[str]


def tie(
    workspace: Workspace,
    cycle_name: str,
    question_id: str,
    *,
    tests: Sequence[str] = (),
    witnesses: Sequence[str] = (),
) -> Outcome[Tied]:
    name = workspace.repository.resolve(cycle_name)
    with writer.locked(workspace.root, name):
        cycle = workspace.cycle(name)
        question = _find(workspace.root, cycle, question_id)
        new_tests = [test for test in dict.fromkeys(tests) if test not in _evidence(question)[0]]
        runs = dict.fromkeys(map(str.strip, witnesses))
        new_runs = [run for run in runs if run not in _evidence(question)[1]]
        old = cycle.scaffold_file
        file = with_evidence(workspace.repository, old, question.question_id, new_tests, new_runs)
        tied = workspace.loader.with_scaffold(cycle, file)
        _refuse_what_matches_nothing(workspace, tied, question.question_id, new_tests)
        save(workspace.root, old, file, "tie")
    playback = assessment.judged(workspace, tied, None, Signoffs(), None)
    added = [*new_tests, *new_runs]
    return Outcome(name, Tied(playback, workspace.plan(tied).declared, question.question_id, added))


def save(root: Path, old: TextFile | None, new: TextFile, verb: str) -> None:
    try:
        if new != old:
            writer.commit(root, [writer.Write(new.path, new.data, old.data if old else None, True)])
    except writer.SavedMeanwhile:
        raise Unmet(f"This was saved meanwhile. Run `{verb}` again.", new.path) from None


def with_evidence(
    repository: Repository,
    file: TextFile,
    question_id: str,
    tests: Sequence[str],
    witnesses: Sequence[str] = (),
) -> TextFile:
    """The scaffold with more evidence. Raises InputError unless it reads back as just that."""

    def evidence(scaffold: Scaffold) -> dict[str, tuple[list[str], list[str]]]:
        return {question.question_id: _evidence(question) for question in scaffold.questions}

    expected = evidence(repository.parse_scaffold(file))
    old_tests, old_witnesses = expected[question_id]
    expected[question_id] = [*old_tests, *tests], [*old_witnesses, *witnesses]
    edited = None
    with suppress(InputError):
        with_tests = scaffold_edits.with_values(file, question_id, "tests", tests)
        edited = scaffold_edits.with_values(with_tests, question_id, "witness", witnesses)
    if edited is None or evidence(repository.parse_scaffold(edited)) != expected:
        message = f"Evidence cannot be added to {question_id} in this layout. Add it by hand."
        raise InputError(message, file.path)
    return edited


def offers(search: TestSearch, cycle: Cycle, question: Question) -> list[str]:
    """The commands that would tie the question's nearest tests to it, the likeliest first."""
    return _offers(search, cycle, question, _added_lines(search, cycle))


def _offers(
    search: TestSearch, cycle: Cycle, question: Question, added: AddedLines | None
) -> list[str]:
    wordings = question.question, *question.covers
    scenarios = (q for q in cycle.design.questions if q.text in wordings)
    title, steps = next(((scenario.title, scenario.steps) for scenario in scenarios), ("", ""))
    nearest = search.nearest(Asked(question.question.removesuffix(steps), title, steps), added)
    return [command("tie", cycle.name, question.question_id, "--test", test) for test in nearest]


def _added_lines(search: TestSearch, cycle: Cycle) -> AddedLines | None:
    """None if there is no trunk, or if the branch changes neither the design nor a test."""
    try:
        base = trunk.find(search.root, "", Workspace(search.root).repository.defaults.trunk).base
        changed = change.since(search.root, base).files
    except InputError:
        return None
    if cycle.design.file not in changed and not any(map(search.is_test_file, changed)):
        return None
    return {
        path: frozenset(line for hunk in file.hunks for line in hunk.added)
        for path, file in changed.items()
    }


def near_misses(planner: Planner, search: TestSearch, cycle: Cycle) -> list[Diagnostic]:
    """A note for each of the first untied questions, with the commands to tie its nearest tests."""
    notes = []
    questions = untied(planner, cycle)[:_OFFERED] if cycle.state.is_run else []
    added = _added_lines(search, cycle) if questions else None
    for question in questions:
        if commands := _offers(search, cycle, question, added):
            message = f"{question.question_id} has no evidence. If one of these tests answers it:"
            notes.append(
                Diagnostic(
                    Problem(message, cycle.scaffold.file, question.line),
                    "note",
                    detail="\n".join(commands),
                )
            )
    return notes


def tests_named_as(search: TestSearch, design: Design, wordings: Sequence[str]) -> list[str]:
    """Selectors of the tests that are named as a question is.

    A scenario's title serves alone if just one scenario and one test have it.
    """
    found = [test for text in wordings for test in search.selectors_for(text)]
    for title in (q.title for q in design.questions if q.title and q.text in wordings):
        is_unique = [digest.wording(q.title) for q in design.questions].count(
            digest.wording(title)
        ) == 1
        found += search.selectors_for(title) if is_unique and search.count_named(title) == 1 else []
    return list(dict.fromkeys(found))


def untied(planner: Planner, cycle: Cycle) -> list[Question]:
    """The questions with no test and no witness, that are not `manual`."""
    bare = [q for q in cycle.scaffold.questions if not (q.tests or q.witnesses or q.manual)]
    marked = planner.plan(cycle).declared.by_question if bare else {}
    return [question for question in bare if not marked[question.question_id]]


def _evidence(question: Question) -> tuple[list[str], list[str]]:
    return [test.text for test in question.tests], [witness.run for witness in question.witnesses]


def _find(root: Path, cycle: Cycle, question_id: str) -> Question:
    scaffold = cycle.scaffold
    if label := cycle.state.label:
        reopening = closed_record.how_to_reopen(root, cycle.name)
        remedy = reopening if label == "closed" else "Remove `frozen` first."
        raise InputError(f"The cycle is {label}. {remedy}", scaffold.file)
    return find_question(scaffold, question_id)


def _refuse_what_matches_nothing(
    workspace: Workspace, cycle: Cycle, question_id: str, texts: Sequence[str]
) -> None:
    if not texts:
        return
    plan, problems = workspace.plan(cycle), []
    [question] = [q for q in plan.scaffold.questions if q.question_id == question_id]
    for selector in question.tests[-len(texts) :]:
        alone = plan.scaffold._replace(questions=(question._replace(tests=(selector,)),))
        declared = workspace.discovery.in_format(cycle.format).declared(alone, plan.scope)
        for test in declared.by_question[question_id]:
            if test.status == "missing":
                nearest = TestSearch(workspace.discovery).nearest(Asked(test.name))
                hint = f" Did you mean `{nearest[0]}`?" if nearest else ""
                problems.append(Problem(f"`{selector.text}` matches no test. {test.detail}{hint}"))
    if problems:
        raise InputError(problems)
