"""`init`: drafts a scaffold from a design, and later brings it up to date."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xtask.commands.authoring import drafting, rewording, tie
from xtask.commands.authoring.drafting import NewQuestion
from xtask.commands.authoring.rewording import Drift
from xtask.commands.choice import Choice, choose
from xtask.core.commands import command
from xtask.core.errors import InputError
from xtask.core.model import CycleFiles, Design, DesignQuestion, Playback, Problem, Scaffold
from xtask.core.outcome import Outcome, attempt, warnings
from xtask.cycle import assessment, unanswered
from xtask.cycle.workspace import Workspace
from xtask.discovery.search import TestSearch
from xtask.discovery.selectors import Selection
from xtask.inputs import matching, scaffold_edits, sources
from xtask.inputs.repository import Repository
from xtask.inputs.signoffs import Signoffs, read_signoffs
from xtask.store import records, writer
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
    tied: Sequence[str] = ()
    reworded: Sequence[str] = ()
    why_skipped: str = ""
    warnings: Sequence[Problem] = ()


def init(
    workspace: Workspace, choice: Choice, *, reword: bool = False, list_tests: bool = False
) -> Generator[Outcome[Initialised], None, None]:
    """Under "all", a design that asks nothing is skipped. One that is named gets a placeholder.

    With `reword`, a question that the design seems to have reworded takes the new words.
    """
    names, unknown = choose(workspace.loader, choice, designs=True)
    yield Outcome("", None, unknown)
    if choice.all:
        yield Outcome("", None, warnings(sources.misplaced(workspace.root)))
    search, alone = TestSearch(workspace.discovery), len(names) == 1

    def initialise(name: str) -> Outcome[Initialised]:
        with writer.locked(workspace.root, name):
            if workspace.loader.is_closed(name):
                closed = assessment.as_recorded(workspace, workspace.cycle(name)).playback
                reuse = unanswered.reused_name(workspace.loader, name)
                return Outcome(name, Initialised(closed), warnings(filter(None, [reuse])))
            extension = _extend(workspace, search, name, placeholder=not choice.all, reword=reword)
        if extension is None:
            design = workspace.repository.read_design(name, None)[0]
            why = "".join(problem.message for problem in design.warnings[-1:])
            return Outcome(name, Initialised(why_skipped=why), warnings(_of_other_files(design)))
        cycle = workspace.cycle(name)
        found = warnings(extension.warnings)
        if alone or list_tests:
            found += warnings(workspace.planner.warnings(cycle))
        else:
            found += warnings(_of_other_files(cycle.design))
        signoffs, declared = Signoffs(), None
        if list_tests:
            signoffs, declared = workspace.signoffs.read(cycle)[1], workspace.plan(cycle).declared
        next_step = ""
        if alone and cycle.state.is_run:
            found += tie.near_misses(workspace.planner, search, cycle)
            then, tying = command("playback", name), command("tie", name)
            next_step = f"Next: run `{then}`."
            if tie.untied(workspace.planner, cycle):
                next_step = (
                    f"Next: give each question evidence, with `{tying} ID --test SELECTOR` or "
                    f"`--witness COMMAND`, and run `{then}`."
                )
        playback = assessment.judged(workspace, cycle, None, signoffs, None)
        done = extension._replace(playback=playback, declared=declared, next_step=next_step)
        return Outcome(name, done, found)

    for name in names:
        yield attempt(workspace.root, name, partial(initialise, name))


def _of_other_files(design: Design) -> list[Problem]:
    """The warnings of files beside the design that are not read."""
    return [problem for problem in design.warnings if problem.file != design.file]


def _extend(
    workspace: Workspace, search: TestSearch, cycle: str, *, placeholder: bool, reword: bool
) -> Initialised | None:
    """Brings the scaffold up to date with the design and the tests. None if it has no question."""
    repository = workspace.repository
    saved = file = repository.scaffold_file(cycle)
    scaffold = _read_even_if_empty(repository, file) if file else None
    in_format, upgraded_from = records.formats_of(repository.root, cycle)
    design, _ = repository.read_design(cycle, scaffold, in_format)
    if scaffold and not scaffold.state.is_run:
        return Initialised()
    if file and scaffold and design.questions and _is_only_the_placeholder(file, scaffold):
        file = scaffold_edits.without_question(file, scaffold.questions[0].question_id)
        file = drafting.with_seats(file, _seats_to_name(repository, design.questions))
        scaffold = _read_even_if_empty(repository, file)
    if scaffold and in_format > 2:
        former = (
            repository.read_design(cycle, scaffold, upgraded_from)[0] if upgraded_from else None
        )
        scaffold = matching.with_covers(scaffold, design, former)
    drift = rewording.between(design, scaffold) if scaffold else Drift([*design.questions], [], [])
    if not drift.new and not (scaffold and scaffold.questions):
        if not placeholder:
            return None
        drift.new.append(_PLACEHOLDER)
    problems = list(_flags(cycle, drift, file.path, reword=reword)) if file else []
    reworded = drift.reworded if reword else []
    for old, now in reworded:
        assert file
        file = scaffold_edits.with_wording(file, old.question_id, now.text)
    added: list[NewQuestion] = []
    if drift.new:
        file, added, more = _with_new(repository, search, cycle, file, scaffold, design, drift.new)
        problems += more
    assert file
    tied = []
    for question in repository.parse_scaffold(file).questions if saved else ():
        is_bare = not (question.tests or question.witnesses or question.manual)
        tests = (
            tie.tests_named_as(search, design, [question.question, *question.covers])
            if is_bare
            else []
        )
        if tests and not workspace.planner.is_marked(cycle, question.question_id):
            file = tie.with_evidence(repository, file, question.question_id, tests)
            tied.append(question.question_id)
    tie.save(repository.root, saved, file, "init")
    ids = [old.question_id for old, _ in reworded]
    return Initialised(None, added, not saved, tied=tied, reworded=ids, warnings=problems)


def _with_new(
    repository: Repository,
    search: TestSearch,
    cycle: str,
    file: TextFile | None,
    scaffold: Scaffold | None,
    design: Design,
    new: Sequence[DesignQuestion],
) -> tuple[TextFile, list[NewQuestion], list[Problem]]:
    """The scaffold with the new questions, begun if there is none, and warnings about its seats."""
    shared, named_seats = repository.shared_sponsors, _seats_to_name(repository, new)
    seats = scaffold.sponsors if scaffold else named_seats or shared
    added = []
    for number, asked in enumerate(new, _highest_number(repository.root, cycle, scaffold) + 1):
        tests = tie.tests_named_as(search, design, [asked.text])
        added.append(NewQuestion(f"q-{number:03}", asked.text, _signers(asked, seats), tests))
    begun = file or TextFile(
        CycleFiles.of(cycle).scaffold,
        drafting.opening(
            cycle,
            repository.design(cycle, None)[0],
            search,
            named_seats,
            has_shared_seats=bool(shared),
            # `check` runs them anyway, and a test that the trunk added would outdate the page.
            with_tests=not repository.trunk,
        ),
    )
    drafted = drafting.with_questions(begun, added)
    after = _read_back(repository, drafted, scaffold, added)
    return drafted, added, _seat_warnings(after, _roles(new), () if file else shared)


def _flags(cycle: str, drift: Drift, file: str, *, reword: bool) -> Iterator[Problem]:
    for old, now in () if reword else drift.reworded:
        message = (
            f'The design seems to have reworded {old.question_id} as "{now.text}". To take the new '
            f"words, run `{command('init', cycle, '--reword')}`. If it is another question, delete "
            "this one and list it under `retired`."
        )
        yield Problem(message, file, old.line)
    for old in drift.dropped:
        message = (
            f"The design does not ask {old.question_id}. If it was dropped there, delete it and "
            "list it under `retired`."
        )
        yield Problem(message, file, old.line)


def _is_only_the_placeholder(file: TextFile, scaffold: Scaffold) -> bool:
    """True if its one question is still just as it was drafted."""
    untouched = (NewQuestion(q.question_id, _PLACEHOLDER.text) for q in scaffold.questions)
    drafted = drafting.with_questions(TextFile("", ""), list(untouched))
    return len(scaffold.questions) == 1 and file.text.rstrip().endswith(drafted.raw.rstrip())


def _roles(questions: Iterable[DesignQuestion]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(role for question in questions for role in question.roles))


def _seats_to_name(repository: Repository, questions: Iterable[DesignQuestion]) -> tuple[str, ...]:
    """The seats that a scaffold must name, since the shared ones lack one of the design's roles."""
    roles = _roles(questions)
    return roles if _lacking(roles, repository.shared_sponsors) else ()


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
    fitting = [seat for seat in seats if seat.casefold() in roles]
    return fitting if len(fitting) == len(roles) and len(fitting) < len(seats) else []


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
