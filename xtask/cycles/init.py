"""`init`: drafts a scaffold from a design, and later adds the questions that are new."""

import re
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xtask.core.commands import command
from xtask.core.errors import InputError, Unmet
from xtask.core.model import CycleFiles, DesignQuestion, Playback, Problem, Scaffold
from xtask.cycles import drafting, judging, records, store
from xtask.cycles.choice import Choice, choose
from xtask.cycles.drafting import NewQuestion
from xtask.cycles.outcomes import Outcome, attempt, warnings
from xtask.cycles.workspace import Workspace
from xtask.discovery.search import TestSearch
from xtask.discovery.selectors import Selection
from xtask.document import judge
from xtask.inputs import scaffold_edits
from xtask.inputs.design import read_design
from xtask.inputs.repository import Repository
from xtask.inputs.signoffs import Signoffs, read_signoffs
from xtask.system import files
from xtask.system.files import TextFile

_PLACEHOLDER = DesignQuestion("TODO: what must a sponsor see to accept this cycle?", (), 0)


class Initialised(NamedTuple):
    """What `init` did for a cycle. There is no `playback` if its design was skipped."""

    playback: Playback | None = None
    added: Sequence[NewQuestion] = ()
    created: bool = False
    declared: Selection | None = None
    next_step: str = ""


class _Extension(NamedTuple):
    added: Sequence[NewQuestion] = ()
    created: bool = False
    warnings: Sequence[Problem] = ()


def init(
    workspace: Workspace, choice: Choice, *, list_tests: bool = False
) -> Generator[Outcome[Initialised], None, None]:
    """Under "all", a design that asks nothing is skipped. One that is named gets a placeholder."""
    names, unknown = choose(workspace, choice, designs=True)
    yield Outcome("", None, unknown)
    search, alone = TestSearch(workspace.discovery), len(names) == 1

    def initialise(name: str) -> Outcome[Initialised]:
        if workspace.is_closed(name):
            closed = judging.as_recorded(workspace, workspace.cycle(name)).playback
            return Outcome(name, Initialised(closed))
        with store.locked(workspace.root, name):
            extension = _extend(workspace.repository, search, name, placeholder=not choice.all)
        if extension is None:
            return Outcome(name, Initialised())
        cycle = workspace.cycle(name)
        found = warnings(extension.warnings)
        if alone or list_tests:
            found += warnings(workspace.warnings(cycle))
        signoffs, declared = Signoffs(), None
        if list_tests:
            signoffs, declared = workspace.signoffs(cycle)[1], workspace.plan(cycle).declared
        next_step = ""
        if alone and extension.added:
            then = command("playback", name)
            next_step = f"Next: give each question `tests` or a `witness`, and run `{then}`."
        playback = judging.judged(workspace, cycle, None, signoffs, None)
        done = Initialised(playback, extension.added, extension.created, declared, next_step)
        return Outcome(name, done, found)

    for name in names:
        yield attempt(workspace.root, name, partial(initialise, name))


def _extend(
    repository: Repository, search: TestSearch, cycle: str, *, placeholder: bool
) -> _Extension | None:
    """Writes the design's new questions into the scaffold. None if there is no question at all."""
    shared = repository.shared_sponsors
    old = repository.scaffold_file(cycle)
    scaffold = _read_even_if_empty(repository, old) if old else None
    design_file, _ = repository.design(cycle, scaffold)
    design = read_design(design_file, partial(repository.card, design_file.path))
    new = judge.uncovered(design, scaffold) if scaffold else design.questions
    if not new and not (scaffold and scaffold.questions):
        if not placeholder:
            return None
        new = (_PLACEHOLDER,)
    if not new or (scaffold and scaffold.frozen):
        return _Extension()

    roles = tuple(dict.fromkeys(role for question in new for role in question.roles))
    own_seats = roles if _lacking(roles, shared) else ()
    seats = scaffold.sponsors if scaffold else own_seats or shared
    first = _highest_number(repository.root, cycle, scaffold) + 1
    added = [
        NewQuestion(
            f"q-{number:03}", asked.text, _signers(asked, seats), search.selectors_for(asked.text)
        )
        for number, asked in enumerate(new, first)
    ]
    begun = old or TextFile(
        CycleFiles.of(cycle).scaffold,
        drafting.opening(cycle, design_file, search, own_seats, has_shared_seats=bool(shared)),
    )
    drafted = drafting.with_questions(begun, added)
    after = _read_back(repository, drafted, scaffold, added)
    write = store.Write(
        drafted.path, drafted.data, old.data if old else None, edited_by_people=True
    )
    try:
        store.commit(repository.root, [write])
    except store.SavedMeanwhile:
        raise Unmet("This was saved meanwhile. Run `init` again.", drafted.path) from None
    return _Extension(added, not old, _seat_warnings(after, roles, () if old else shared))


def _read_even_if_empty(repository: Repository, file: TextFile) -> Scaffold:
    begun = scaffold_edits.without_empty_questions(file)
    if begun is None:
        return repository.parse_scaffold(file)
    stand_in = drafting.with_questions(begun, [NewQuestion("stand-in", "none")])
    return repository.parse_scaffold(stand_in)._replace(questions=())


def _read_back(
    repository: Repository, drafted: TextFile, before: Scaffold | None, added: list[NewQuestion]
) -> Scaffold:
    """The drafted scaffold, if it holds just the old questions and the new."""
    expected = {question.question_id for question in added}
    expected.update(question.question_id for question in (before.questions if before else ()))
    with suppress(InputError):
        after = repository.parse_scaffold(drafted)
        if {question.question_id for question in after.questions} == expected:
            return after
    message = "Questions cannot be added to this layout. Write `questions` as a plain list."
    raise InputError(message, drafted.path)


def _signers(question: DesignQuestion, seats: Sequence[str]) -> list[str]:
    """The seats of the question's roles, if each role has one and they are not all the seats."""
    roles = {role.casefold() for role in question.roles}
    own = [seat for seat in seats if seat.casefold() in roles]
    return own if len(own) == len(roles) and len(own) < len(seats) else []


def _highest_number(root: Path, cycle: str, scaffold: Scaffold | None) -> int:
    """The highest N of any `q-N` that the cycle has left a trace of."""
    signoffs = read_signoffs(files.read_text(root, CycleFiles.of(cycle).signoffs), ())
    used = [heading.question_id for heading in signoffs.headings]
    if scaffold:
        used += [*scaffold.retired, *(question.question_id for question in scaffold.questions)]
    if receipt := records.read_receipt_if_valid(root, cycle):
        used += [question.question_id for question in receipt.questions]
    numbers = (re.fullmatch(r"q-?([0-9]{1,9})", question_id, re.I) for question_id in used)
    return max((int(found[1]) for found in numbers if found), default=0)


def _lacking(names: Iterable[str], seats: Iterable[str]) -> list[str]:
    known = {seat.casefold() for seat in seats}
    return [name for name in names if name.casefold() not in known]


def _seat_warnings(
    scaffold: Scaffold, roles: Sequence[str], shared: Sequence[str]
) -> list[Problem]:
    signing = [seat for question in scaffold.questions for seat in question.sponsors]
    messages = [
        f"The design has questions for {role}, which is no seat. Add it to `sponsors`, here and "
        "on those questions, or others will sign them."
        for role in _lacking(roles, scaffold.sponsors)
    ] + [
        f"The design has no question for the shared seat {seat}, so it signs nothing here."
        for seat in _lacking(shared, signing)
    ]
    return [Problem(message, scaffold.file) for message in messages]
