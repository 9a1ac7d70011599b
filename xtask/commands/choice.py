"""Which cycles and questions a command is to work on."""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from xtask.core.commands import command
from xtask.core.errors import InputError, did_you_mean
from xtask.core.model import Problem, Question, Scaffold
from xtask.core.outcome import Diagnostic, explain
from xtask.cycle import branch_scope
from xtask.cycle.loader import CycleLoader
from xtask.cycle.workspace import Workspace


class Choice(NamedTuple):
    """Cycles by name or prefix. With no `names`, all of them, or the Kth of N parts."""

    names: Sequence[str] = ()
    shard: tuple[int, int] = (1, 1)

    @property
    def all(self) -> bool:
        return not self.names


def choose(
    loader: CycleLoader, choice: Choice, *, designs: bool = False
) -> tuple[list[str], list[Diagnostic]]:
    """The chosen cycles' full names, and an error for each name that is none.

    "All" means those with a scaffold, or with `designs`, those with a design.
    """
    repository = loader.repository
    if choice.all:
        with_a_design = filter(repository.has_design, repository.cycles)
        names = list(with_a_design) if designs else loader.adopted()
        if not names:
            remedy = (
                "Write a design under docs/design/."
                if designs
                else f"Start with `{command('init', '--all')}`."
            )
            raise InputError(f"There is no cycle for `--all` to take. {remedy}")
        if not designs:
            # A scaffold that the trunk has merged without a playback is not this branch's work.
            names = [n for n in names if loader.is_closed(n) or not loader.is_left_alone(n)]
        part, parts = choice.shard
        if part > max(len(names), 1):
            note = Problem("There are too few cycles for this shard to have one.")
            return [], [Diagnostic(note, "note")]
        return names[part - 1 :: parts], []
    names, unknown = [], []
    for name in choice.names:
        try:
            names.append(repository.resolve(name))
        except InputError as error:
            unknown += explain(error, loader.root)
    return list(dict.fromkeys(names)), unknown


def refuse_unnamed(workspace: Workspace) -> NoReturn:
    """Raises first what is wrong in the policy, which may be what hides its `trunk`."""
    _ = workspace.repository.defaults
    raise InputError("Name a cycle, or give `--all` where the command takes that.")


def of_the_branch(workspace: Workspace, *, designs: bool = False) -> list[str]:
    """What a command takes when no cycle is named: the branch's, and perhaps its new `designs`."""
    loader, branch = workspace.loader, workspace.branch
    if branch is None:
        refuse_unnamed(workspace)
    new = branch_scope.new_designs(loader, branch)
    if names := [*branch_scope.cycles(loader, branch), *(new if designs else ())]:
        return names
    if new:
        raise InputError(f"This branch's design has no scaffold yet. Run `{command('init', '')}`.")
    raise InputError("This branch has no cycle and no new design. Name one, or write a design.")


def find_question(scaffold: Scaffold, question_id: str) -> Question:
    questions = {question.question_id.casefold(): question for question in scaffold.questions}
    if question := questions.get(question_id.casefold()):
        return question
    known = [question.question_id for question in scaffold.questions]
    hint = did_you_mean(question_id, known) or f" The ids are {', '.join(known[:30])}."
    raise InputError(f"There is no question `{question_id}`.{hint}", scaffold.file)
