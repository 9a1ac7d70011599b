"""Reads a scaffold, checks what its keys cannot check alone, and applies the shared defaults."""

import re
from collections.abc import Iterable

from xtask.core import digest
from xtask.core.errors import InputError, did_you_mean
from xtask.core.model import (
    Mutant,
    Question,
    Redaction,
    RunnerSettings,
    Scaffold,
    Selector,
    Witness,
)
from xtask.discovery.languages import PARSED_EXTENSIONS
from xtask.inputs import keys, kinds
from xtask.inputs.kinds import Reader, Record, Values
from xtask.inputs.yaml_nodes import Node
from xtask.system import tree

_OTHER_EXTENSIONS = "bats sh bash go rb java kt swift c cc cpp cs php ex exs lua zig pl feature"
_SOURCE_EXTENSIONS = (*PARSED_EXTENSIONS, *(f".{each}" for each in _OTHER_EXTENSIONS.split()))


def read_defaults(file: str, node: Node | None) -> Values:
    reader = Reader(file)
    values = _values(keys.DEFAULTS, node, reader) if node else Values(1)
    _redactions(values, reader)
    _check_runners(values, reader)
    if reader.errors:
        raise InputError(sorted(reader.errors, key=lambda each: each.line or 0))
    return values


def read_scaffold(file: str, node: Node | None, defaults: Values) -> Scaffold:
    if node is None or node.blank:
        raise InputError("The scaffold is empty. Add `questions`, or run `method init`.", file, 1)
    reader = Reader(file)
    own = _values(keys.CYCLE, node, reader)
    _check_runners(own, reader)
    values = {**defaults, **own}
    runners = {
        name: RunnerSettings(**settings)
        for name, settings in {**defaults.get("runners", {}), **own.get("runners", {})}.items()
    }
    owned = [pattern for runner in runners.values() for pattern in runner.files]
    sponsors = values.get("sponsors", keys.DEFAULT_SPONSORS)
    _check_ids(own, reader)
    _check_seats(sponsors, own.lines.get("sponsors", 1), reader)
    questions = [_question(each, sponsors, owned, reader) for each in own.get("questions", ())]
    scaffold = Scaffold(
        file=file,
        questions=tuple(sorted(questions, key=lambda each: digest.id_order(each.question_id))),
        tests=_selectors(own, None, reader),
        design=own.get("design", ""),
        setup=_commands(own.get("setup", ())),
        files=own.get("files", ()),
        retired=own.get("retired", ()),
        frozen=own.get("frozen", False),
        base=own.get("base", ""),
        mutants=tuple(_mutant(each, questions, reader) for each in own.get("mutants", ())),
        allowed_paths=own.get("allowed_paths"),
        sponsors=sponsors,
        timeout=values.get("timeout", keys.DEFAULT_TIMEOUT),
        parallel=values.get("parallel", False),
        env={**defaults.get("env", {}), **own.get("env", {})},
        pass_env=defaults.get("pass_env", ()) + own.get("pass_env", ()),
        redact=_redactions(defaults, reader) + _redactions(own, reader),
        runners=runners,
        header=values.get("header", ""),
        install=_commands(values.get("install", ())),
        protected_paths=values.get("protected_paths", ()),
        warnings=tuple(reader.warnings),
    )
    if reader.errors:
        raise InputError(sorted(reader.errors, key=lambda each: each.line or 0))
    return scaffold


def selector(text: str, line: int, owned: Iterable[str] | None) -> Selector:
    """`owned` are the runners' globs. It is None where only files may stand."""
    file, separator, name = text.partition("::")
    is_source = file.endswith(_SOURCE_EXTENSIONS) or re.search(r"\.\{\w+(,\w+)+\}$", file)
    if not (owned is None or is_source or ("." in file and tree.covered(file, owned))):
        return Selector(text, None, text, line)
    if separator and not name:
        raise ValueError("Write a name after `::`, or leave the `::` out.")
    return Selector(text, kinds.path(file), name or None, line)


def _values(record: Record, node: Node, reader: Reader) -> Values:
    values: Values = record.read(node, "the file", reader)
    return values


def _question(values: Values, seats: tuple[str, ...], owned: list[str], reader: Reader) -> Question:
    spelling = {seat.casefold(): seat for seat in seats}
    chosen = values.get("sponsors", seats)
    for seat in chosen:
        if seat.casefold() not in spelling:
            hint = did_you_mean(seat, seats) or " Add it to the cycle's `sponsors`."
            reader.error(values.lines["sponsors"], f"`{seat}` is not one of the seats.{hint}")
    wanted = {seat.casefold() for seat in chosen}
    return Question(
        question_id=values.get("question_id", ""),
        question=digest.one_line(values.get("question", "")),
        tests=_selectors(values, owned, reader),
        witnesses=tuple(_witness(each, reader) for each in values.get("witness", ())),
        files=values.get("files", ()),
        sponsors=tuple(seat for seat in seats if seat.casefold() in wanted),
        manual=values.get("manual", False),
        note=digest.one_line(values.get("note", "")),
        covers=values.get("covers", ()),
        invariant=values.get("invariant", False),
        line=values.line,
    )


def _witness(values: Values, reader: Reader) -> Witness:
    return Witness(
        run=values.get("run", "").strip(),
        exit=values.get("exit", 0),
        expect=values.get("expect", ()),
        cwd=values.get("cwd", "."),
        env=dict(values.get("env", {})),
        timeout=values.get("timeout"),
        redact=_redactions(values, reader),
        sort=values.get("sort", False),
        record=values.get("record", True),
        line=values.line,
    )


def _mutant(values: Values, questions: list[Question], reader: Reader) -> Mutant:
    ids = {each.question_id.casefold(): each.question_id for each in questions}
    named = values.get("question_id", "")
    if named and named.casefold() not in ids:
        hint = did_you_mean(named, ids.values()) or " Name one of the scaffold's."
        reader.error(values.lines["question_id"], f"There is no question `{named}`.{hint}")
    file, find, replace, precheck = (
        values.get(key, "") for key in ("file", "find", "replace", "precheck")
    )
    return Mutant(file, find, replace, ids.get(named.casefold(), ""), precheck, values.line)


def _selectors(values: Values, owned: list[str] | None, reader: Reader) -> tuple[Selector, ...]:
    found = []
    for text, line in values.get("tests", ()):
        try:
            found.append(selector(text, line, owned))
        except ValueError as error:
            reader.error(line, f"`{text}` will not do for `tests`. {error}")
    return tuple(found)


def _redactions(values: Values, reader: Reader) -> tuple[Redaction, ...]:
    rules = []
    for each in values.get("redact", ()):
        rules.append(Redaction(each.get("pattern", ""), each.get("with", "")))
        try:
            re.compile(rules[-1].pattern).sub(rules[-1].replacement, "")
        except (re.error, IndexError) as error:
            reader.error(each.line, f"`with` has a fault: {error}. Write a backslash as `\\\\`.")
    return tuple(rules)


def _commands(commands: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(command.strip() for command in commands)


def _check_ids(values: Values, reader: Reader) -> None:
    retired = {each.casefold() for each in values.get("retired", ())}
    first: dict[str, int] = {}
    for question in values.get("questions", ()):
        if name := question.get("question_id"):
            line = question.lines["question_id"]
            if name.casefold() in retired:
                reader.error(
                    line, f"`{name}` is retired, and may not be used again. Take a new id."
                )
            elif name.casefold() in first:
                earlier = first[name.casefold()]
                reader.error(line, f"The id `{name}` is already on line {earlier}. Take a new one.")
            first.setdefault(name.casefold(), line)


def _check_seats(seats: tuple[str, ...], line: int, reader: Reader) -> None:
    if len({seat.casefold() for seat in seats}) < len(seats):
        reader.error(line, "A seat stands twice under `sponsors`. Keep one.")


def _check_runners(values: Values, reader: Reader) -> None:
    if "runners" not in values:
        return
    from xtask.runners import RUNNERS

    runners = values["runners"]
    for name, settings in runners.items():
        line = runners.lines[name]
        if name not in RUNNERS and "command" not in settings:
            hint = did_you_mean(name, RUNNERS) or " Give it `files` and a `command`."
            reader.error(line, f"`{name}` is no built-in runner.{hint}")
        elif "{junit}" not in settings.get("command", "{junit}"):
            reader.error(line, "The `command` must write its JUnit report to `{junit}`. Add that.")
