"""The stored records as JSON. A field that has its default value is left out."""

import dataclasses
import json
from typing import Any, TypeVar

import msgspec

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.core.formats import NEWEST_FORMAT, ClosedRecord, Output, Proof, QuestionRecord, Receipt
from xtask.system.files import TextFile

_FORMATS = range(1, NEWEST_FORMAT + 1)
Record = TypeVar("Record", Receipt, Proof, ClosedRecord)


class Damaged(InputError):
    """A record that a new run may replace."""


def dumps(record: Receipt | Proof | ClosedRecord, read_from: TextFile | None = None) -> str:
    """The record as JSON, with any fields that we do not know of the file it was `read_from`."""
    earlier = json.loads(read_from.raw) if read_from else None
    value = {"format": record.format, **_stored(record, earlier)}
    return _laid_out(value | {"checksum": _checksum(value)} if record.format > 1 else value)


def format_of(file: TextFile) -> int | None:
    """The format that a record states, if it is one that we know."""
    try:
        stated = json.loads(file.raw)["format"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return int(stated) if stated in _FORMATS else None


def reflowed(text: str, ours: str) -> str:
    """JSON laid out as `ours` is, and so equal to it if the values are. Empty if it is not JSON."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return ""
    return ours if value == json.loads(ours) else _laid_out(value)


def loads(kind: type[Record], file: TextFile, remedy: str) -> Record:
    """The record in the file. Raises Damaged, with the remedy, if it is not whole."""
    try:
        # Not msgspec's own parser, which refuses the surrogates of a file name that is not UTF-8.
        value = json.loads(file.raw)
        if isinstance(value["format"], int) and value["format"] > NEWEST_FORMAT:
            message = f"This is format {value['format']}, from a newer xtask. Upgrade xtask."
            raise InputError(message, file.path)
        if value["format"] not in _FORMATS:
            raise ValueError("its format is unknown")
        is_summed = value["format"] > 1 or "checksum" in value
        if is_summed and value.get("checksum") != _checksum(value):
            raise ValueError("its values do not match its checksum")
        record = msgspec.convert(value, kind)
        if isinstance(record, Receipt):
            _check_digests(record)
    except json.JSONDecodeError as error:
        message = f"This is not valid JSON, as after a merge conflict. {remedy}"
        raise Damaged(message, file.path, error.lineno) from None
    except (msgspec.ValidationError, TypeError, KeyError, RecursionError):
        message = f"This file was edited or merged: its fields are not as expected. {remedy}"
        raise Damaged(message, file.path) from None
    except ValueError as error:
        raise Damaged(f"This file was edited or merged: {error}. {remedy}", file.path) from None
    return record


def _checksum(value: dict[str, Any]) -> str:
    return digest.of_value({key: held for key, held in value.items() if key != "checksum"})


def _stored(value: Any, earlier: Any) -> Any:
    """The value as JSON holds it: without the fields that are at their default or never stored.

    `earlier` is the JSON that it was read from, if any, whose unknown fields are carried over.
    """
    if isinstance(value, tuple):
        return list(map(_stored, value, _counterparts(value, earlier or [])))
    if not dataclasses.is_dataclass(value):
        return value
    earlier = earlier or {}
    fields = {field: getattr(value, field.name) for field in dataclasses.fields(value)}
    known = {field.name for field in fields}
    return {
        field.name: _stored(held, earlier.get(field.name))
        for field, held in fields.items()
        if field.compare and (_required(field) or held not in (field.default, {}))
    } | {name: held for name, held in earlier.items() if name not in known}


def _counterparts(items: tuple[Any, ...], earlier: list[Any]) -> list[Any]:
    """What each item was read from. Questions may have come and gone, so they go by their ids."""
    if items and isinstance(items[0], QuestionRecord):
        by_id = {question["question_id"]: question for question in earlier}
        return [by_id.get(question.question_id) for question in items]
    return earlier if len(earlier) == len(items) else [None] * len(items)


def _laid_out(value: object) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    # A file name that is not UTF-8 holds surrogates, which only JSON's own escapes can carry.
    return text.encode(errors="backslashreplace").decode() + "\n"


def _required(field: "dataclasses.Field[Any]") -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def _check_digests(receipt: Receipt) -> None:
    for question in receipt.questions:
        expected = digest.evidence_id(question, receipt.setup, receipt.files)
        outputs = (witness.output for witness in question.witnesses if witness.output)
        if question.evidence != expected or any(map(_was_edited, outputs)):
            raise ValueError(f"the evidence of {question.question_id} does not match its digest")


def _was_edited(output: Output) -> bool:
    """True if the output is stored whole, and is not what its digest was made from."""
    if output.omitted or output.clipped:
        return False
    return output.sha256 != digest.of_text("".join(f"{line}\n" for line in output.lines))
