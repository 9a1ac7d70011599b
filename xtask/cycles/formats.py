"""The receipt and the proof as JSON. A field that has its default value is left out."""

import dataclasses
import json
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.core.model import Proof, Receipt
from xtask.system.files import TextFile

FORMAT = 1
Record = TypeVar("Record", Receipt, Proof)


class Damaged(InputError):
    """A record that a new run may replace."""


def dumps(record: Receipt | Proof) -> str:
    return _laid_out({"format": FORMAT, **plain(record)})


def reflowed(text: str, ours: str) -> str:
    """JSON laid out as `ours` is, and so equal to it if the values are. Empty if it is not JSON."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return ""
    return ours if value == json.loads(ours) else _laid_out(value)


def loads(kind: type[Record], file: TextFile, remedy: str) -> Record:
    try:
        value = json.loads(file.raw)
        if isinstance(value["format"], int) and value["format"] > FORMAT:
            message = f"This is format {value['format']}, from a newer xtask. Upgrade xtask."
            raise InputError(message, file.path)
        if value["format"] != FORMAT:
            raise ValueError("its format is unknown")
        record: Record = _readers()[kind](value)
        if isinstance(record, Receipt):
            _check_digests(record)
    except json.JSONDecodeError as error:
        message = f"This is not valid JSON, as after a merge conflict. {remedy}"
        raise Damaged(message, file.path, error.lineno) from None
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        why = str(error) if isinstance(error, ValueError) else "its fields are not as expected"
        raise Damaged(f"This file was edited or merged: {why}. {remedy}", file.path) from None
    return record


def plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [plain(each) for each in value]
    if not dataclasses.is_dataclass(value):
        return value
    pairs = ((each, getattr(value, each.name)) for each in _stored_fields(type(value)))
    return {
        each.name: plain(own)
        for each, own in pairs
        if _required(each) or own not in (each.default, {})
    }


def _laid_out(value: object) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    # A file name that is not UTF-8 holds surrogates, which only JSON's own escapes can carry.
    return text.encode(errors="backslashreplace").decode() + "\n"


def _required(field: "dataclasses.Field[Any]") -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def _stored_fields(kind: Any) -> list["dataclasses.Field[Any]"]:
    return [each for each in dataclasses.fields(kind) if each.compare]


@cache
def _readers() -> dict[type, Callable[[Any], Any]]:
    return {kind: _reader(kind) for kind in (Receipt, Proof)}


def _reader(kind: Any) -> Callable[[Any], Any]:
    """A function that checks a JSON value against the type, and builds it."""
    origin, arguments = get_origin(kind), get_args(kind)
    if dataclasses.is_dataclass(kind):
        readers = {each.name: _reader(each.type) for each in _stored_fields(kind)}
        build: Any = kind
        return lambda value: build(
            **{
                name: readers[name](own)
                for name, own in _is(dict, value).items()
                if name in readers
            }
        )
    if origin is tuple:
        item = _reader(arguments[0])
        return lambda value: tuple(map(item, _is(list, value)))
    if origin is UnionType and arguments[1] is NoneType:
        present = _reader(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is Literal:
        return lambda value: {each: each for each in arguments}[value]
    return lambda value: _is(origin or kind, value)


def _is(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError
    return value


def _check_digests(receipt: Receipt) -> None:
    for question in receipt.questions:
        outputs = (each.output for each in question.witnesses if each.output)
        whole = (each for each in outputs if not each.omitted and not each.clipped)
        if question.evidence != digest.evidence_id(question, receipt.setup, receipt.files) or any(
            each.sha256 != digest.of_text("".join(f"{line}\n" for line in each.lines))
            for each in whole
        ):
            raise ValueError(f"the evidence of {question.question_id} does not match its digest")
