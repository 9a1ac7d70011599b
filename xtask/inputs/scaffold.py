"""Reads a scaffold, checks what its keys cannot check alone, and applies the shared defaults."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xtask.core import digest, globs, model
from xtask.core.errors import InputError, did_you_mean
from xtask.core.formats import Shortfall
from xtask.core.model import Question, Scaffold, Selector
from xtask.inputs import keys, kinds
from xtask.inputs.keys import CycleValues
from xtask.inputs.kinds import Reader
from xtask.inputs.yaml_nodes import Node
from xtask.judge import change_seats

# Test files in languages that xtask does not parse.
_OTHER_EXTENSIONS = (
    ".bats", ".sh", ".bash", ".rb", ".java", ".kt", ".swift", ".c", ".cc", ".cpp", ".cs",
    ".php", ".ex", ".exs", ".lua", ".zig", ".pl", ".feature",
)  # fmt: skip
# The end of a glob such as `*.{js,ts}`.
_CHOICE_OF_EXTENSIONS = re.compile(r"\.\{\w+(,\w+)+\}$")
_OUTCOMES: dict[str, Shortfall] = {"met": "", "partial": "partial", "not-met": "not-met"}


class Builtins(NamedTuple):
    """What xtask supports by itself: the extensions that it parses, and its runners' names."""

    source_extensions: tuple[str, ...]
    runners: tuple[str, ...]


def read_defaults(file: str, node: Node | None, builtins: Builtins) -> CycleValues:
    """Reads the defaults that all cycles share. `node` is None if the file is absent or empty."""
    reader = Reader(file)
    values = keys.DEFAULTS.read_mapping(node, "the file", reader) if node else CycleValues()
    _redactions(values.redact, reader)
    for seat, line in values.accounts.lines.items():
        if seat.casefold() in map(str.casefold, values.require_touch):
            remedy = "Take it from `accounts` or from `require_touch`."
            reader.error(line, f"{seat} must touch a key, which a review does not show. {remedy}")
    _check_runners(values, builtins, reader)
    _raise_errors(reader)
    return values


def accounts(defaults: CycleValues) -> tuple[tuple[str, str], ...]:
    """Each seat with each of its logins."""
    seats = defaults.accounts.items()
    return tuple((digest.one_line(seat), login) for seat, logins in seats for login in logins)


def read_scaffold(
    file: str, node: Node | None, defaults: CycleValues, builtins: Builtins
) -> Scaffold:
    """Reads a cycle's scaffold, or raises one InputError with all that is wrong in it."""
    if node is None or node.blank:
        raise InputError(
            "The scaffold is empty. Add `questions`, or let `init` draft them.", file, 1
        )
    reader = Reader(file)
    written = keys.CYCLE.read_mapping(node, "the file", reader)
    values = written.with_fallback(defaults)
    _check_runners(written, builtins, reader)
    _check_ids(written, reader)
    if written.accounts:
        message = f"`accounts` counts for nothing here. Move it to {model.DEFAULTS_FILE}."
        reader.warnings.append(model.Problem(message, file, written.lines["accounts"]))
    if len({seat.casefold() for seat in values.sponsors}) < len(values.sponsors):
        line = written.lines.get("sponsors", 1)
        reader.error(line, "A seat stands twice under `sponsors`. Keep one.")
    runners = {
        name: model.RunnerSettings(runner.files, runner.args, runner.command)
        for name, runner in (defaults.runners | written.runners).items()
    }
    test_files = _TestFiles(
        extensions=builtins.source_extensions + _OTHER_EXTENSIONS,
        runner_globs=[pattern for runner in runners.values() for pattern in runner.files],
    )
    required = defaults.required_sponsors + written.required_sponsors
    seats = _with_seats(
        values.sponsors if "sponsors" in values.given else required or values.sponsors, required
    )
    questions = [_question(question, seats, test_files, reader) for question in written.questions]
    questions_by_id = sorted(questions, key=lambda question: digest.id_order(question.question_id))
    outcome = _OUTCOMES[written.outcome]
    if outcome:
        questions_by_id.append(_outcome_question(written, seats, test_files, reader))
    scaffold = Scaffold(
        file=file,
        questions=tuple(questions_by_id),
        tests=_selectors(written.tests, None, reader),
        design=written.design,
        setup=tuple(map(str.strip, written.setup)),
        files=written.files,
        retired=written.retired,
        state=model.CycleState.FROZEN if written.frozen else model.CycleState.OPEN,
        outcome=outcome,
        outcome_reason=digest.one_line(written.outcome_reason) if outcome else "",
        base=written.base,
        mutants=tuple(_mutant(mutant, questions, reader) for mutant in written.mutants),
        allowed_paths=written.allowed_paths,
        sponsors=seats,
        timeout=values.timeout,
        parallel=values.parallel,
        env=defaults.env | written.env,
        pass_env=defaults.pass_env + written.pass_env,
        redact=_redactions(defaults.redact + written.redact, reader),
        runners=runners,
        header=values.header,
        install=tuple(map(str.strip, values.install)),
        protected_paths=values.protected_paths,
        mutate=_mutate(values.mutate),
        dismissed=tuple(
            model.Dismissal(d.id, digest.one_line(d.reason), d.line) for d in written.dismissed
        ),
        require_proof=values.require_proof,
        require_touch=defaults.require_touch + written.require_touch,
        warnings=tuple(reader.warnings),
    )
    _raise_errors(reader)
    return with_required_seats(scaffold, required)


def with_required_seats(scaffold: Scaffold, required: Sequence[str]) -> Scaffold:
    """The scaffold with these seats on every question."""
    if not required:
        return scaffold
    seats, questions = _with_seats(scaffold.sponsors, required), []
    for question in scaffold.questions:
        wanted = {seat.casefold() for seat in (*question.sponsors, *required)}
        signing = tuple(seat for seat in seats if seat.casefold() in wanted)
        questions.append(question._replace(sponsors=signing))
    return scaffold._replace(sponsors=seats, questions=tuple(questions))


def _with_seats(seats: Sequence[str], more: Sequence[str]) -> tuple[str, ...]:
    return tuple(change_seats.distinct((*seats, *more)))


class _TestFiles(NamedTuple):
    """Tells a selector that names a file from one that names a test."""

    extensions: tuple[str, ...]
    runner_globs: Sequence[str]

    def match(self, text: str) -> bool:
        if text.endswith(self.extensions) or _CHOICE_OF_EXTENSIONS.search(text):
            return True
        return "." in text and globs.covered(text, self.runner_globs)


def _raise_errors(reader: Reader) -> None:
    if reader.errors:
        raise InputError(sorted(reader.errors, key=lambda problem: problem.line or 0))


def _question(
    values: keys.QuestionValues, seats: tuple[str, ...], test_files: _TestFiles, reader: Reader
) -> Question:
    known = {seat.casefold() for seat in seats}
    chosen = seats if values.sponsors is None else values.sponsors
    for seat in chosen:
        if seat.casefold() not in known:
            hint = did_you_mean(seat, seats) or " Add it to the cycle's `sponsors`."
            reader.error(values.lines["sponsors"], f"`{seat}` is not one of the seats.{hint}")
    wanted = {seat.casefold() for seat in chosen}
    return Question(
        question_id=values.question_id,
        question=digest.one_line(values.question),
        tests=_selectors(values.tests, test_files, reader),
        witnesses=tuple(_witness(witness, reader) for witness in values.witness),
        files=values.files,
        sponsors=tuple(seat for seat in seats if seat.casefold() in wanted),
        manual=values.manual,
        note=digest.one_line(values.note),
        covers=values.covers,
        invariant=values.invariant,
        line=values.line,
    )


def _outcome_question(
    values: CycleValues, seats: tuple[str, ...], test_files: _TestFiles, reader: Reader
) -> Question:
    """The question by which sponsors accept a shortfall. Its words are signed, so never change."""
    line = values.lines["outcome"]
    if not values.outcome_reason and "outcome_reason" not in values.lines:
        reader.error(line, "Say why the cycle falls short, under `outcome_reason`.")
    if model.OUTCOME in (question.question_id.casefold() for question in values.questions):
        reader.error(
            line, f"This adds a question with the id `{model.OUTCOME}`. Give yours another."
        )
    return _question(keys.QuestionValues(line), seats, test_files, reader)._replace(
        question_id=model.OUTCOME,
        question=f"May this cycle end as {values.outcome}, with all that this page shows?",
        note=digest.one_line(values.outcome_reason),
        manual=True,
    )


def _witness(values: keys.WitnessValues, reader: Reader) -> model.Witness:
    return model.Witness(
        run=values.run.strip(),
        exit=values.exit,
        expect=values.expect,
        cwd=values.cwd,
        env=dict(values.env),
        timeout=values.timeout,
        redact=_redactions(values.redact, reader),
        sort=values.sort,
        record=values.record,
        line=values.line,
    )


def _mutant(values: keys.MutantValues, questions: list[Question], reader: Reader) -> model.Mutant:
    ids = {question.question_id.casefold(): question.question_id for question in questions}
    named = values.question_id
    if named and named.casefold() not in ids:
        hint = did_you_mean(named, ids.values()) or " Name one of the scaffold's."
        reader.error(values.lines["question_id"], f"There is no question `{named}`.{hint}")
    return model.Mutant(
        file=values.file,
        find=values.find,
        replace=values.replace,
        question_id=ids.get(named.casefold(), ""),
        precheck=values.precheck,
        line=values.line,
    )


def _mutate(values: keys.MutateValues | bool) -> model.MutateSettings | None:
    if isinstance(values, bool):
        return model.MutateSettings() if values else None
    return model.MutateSettings(values.files, values.limit, values.skip_calls, values.writable)


def _selectors(
    tests: Iterable[tuple[str, int]], test_files: _TestFiles | None, reader: Reader
) -> tuple[Selector, ...]:
    """Parses the entries of `tests`. Without `test_files`, every entry starts with a file."""
    selectors = []
    for text, line in tests:
        try:
            selectors.append(_selector(text, line, test_files))
        except ValueError as error:
            reader.error(line, f"`{text}` will not do for `tests`. {error}")
    return tuple(selectors)


def _selector(text: str, line: int, test_files: _TestFiles | None) -> Selector:
    file, separator, name = text.partition("::")
    if test_files is not None and not test_files.match(file):
        return Selector(text, None, text, line)
    if separator and not name:
        raise ValueError("Write a name after `::`, or leave the `::` out.")
    return Selector(text, kinds.path(file), name or None, line)


def _redactions(
    rules: Sequence[keys.RedactionValues], reader: Reader
) -> tuple[model.Redaction, ...]:
    for rule in rules:
        try:
            re.compile(rule.pattern).sub(rule.replacement, "")
        except (re.error, IndexError) as error:
            reader.error(rule.line, f"`with` has a fault: {error}. Write a backslash as `\\\\`.")
    return tuple(model.Redaction(rule.pattern, rule.replacement) for rule in rules)


def _check_ids(values: CycleValues, reader: Reader) -> None:
    retired = {name.casefold() for name in values.retired}
    first_lines: dict[str, int] = {}
    for question in values.questions:
        name = question.question_id
        if not name:
            continue
        line = question.lines["question_id"]
        if name.casefold() in retired:
            reader.error(line, f"`{name}` is retired, and may not be used again. Take a new id.")
        elif name.casefold() in first_lines:
            earlier = first_lines[name.casefold()]
            reader.error(line, f"The id `{name}` is already on line {earlier}. Take a new one.")
        first_lines.setdefault(name.casefold(), line)


def _check_runners(values: CycleValues, builtins: Builtins, reader: Reader) -> None:
    for name, runner in values.runners.items():
        line = values.runners.lines[name]
        if name not in builtins.runners and not runner.command:
            hint = did_you_mean(name, builtins.runners) or " Give it `files` and a `command`."
            reader.error(line, f"`{name}` is no built-in runner.{hint}")
        elif runner.command and "{junit}" not in runner.command:
            reader.error(line, "The `command` must write its JUnit report to `{junit}`. Add that.")
