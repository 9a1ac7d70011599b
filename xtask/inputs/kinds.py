"""The kinds of value in a scaffold. Each reads a YAML node, and states itself as JSON Schema."""

import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from xtask.core.errors import did_you_mean
from xtask.core.model import Problem
from xtask.inputs.yaml_nodes import Node


class Reader:
    """Gathers a file's problems, so that all are reported together."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []

    def error(self, line: int, message: str) -> None:
        self.errors.append(Problem(message, self.file, line))


class Kind(Protocol):
    def read(self, node: Node, key: str, reader: Reader) -> Any:
        """The value, or None after telling the reader what is wrong."""

    def schema(self) -> dict[str, Any]: ...


class Key(NamedTuple):
    name: str
    kind: Kind
    meaning: str
    default: str = ""
    required: bool = False
    shared: bool = False


class Values(dict[str, Any]):
    """A mapping's values, with the line of the mapping and of each key."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[str, int] = {}


class Text:
    """`convert` raises ValueError with the remedy. `prose` is text in which `#` may be meant."""

    def __init__(
        self,
        convert: Callable[[str], Any] = str,
        *,
        prose: bool = False,
        empty: bool = False,
        located: bool = False,
        schema: dict[str, Any] | None = None,
    ) -> None:
        self._convert, self.prose, self._empty, self._located = convert, prose, empty, located
        self._schema = schema or {"type": ["string", "number", "boolean"]}

    def read(self, node: Node, key: str, reader: Reader) -> Any:
        if node.kind != "text":
            return reader.error(
                node.line,
                f"`{key}` takes one value here, not a {node.kind}. If it is text that holds `: ` "
                "or starts with a bracket, put it in quotes.",
            )
        if node.comment:
            self._check_cut(node, key, reader)
            if node.blank and self.prose and not self._empty:
                return None
        if not self._empty and not node.value.strip():
            return reader.error(node.line, f"`{key}` is empty. Give it a value, or remove it.")
        try:
            if re.search("[\0\ud800-\udfff]", node.value):
                raise ValueError("Remove the NUL or the lone surrogate from it.")
            value = self._convert(node.value)
        except ValueError as error:
            return reader.error(node.line, f"`{node.value[:80]}` will not do for `{key}`. {error}")
        return (value, node.line) if self._located else value

    def schema(self) -> dict[str, Any]:
        return self._schema

    def _check_cut(self, node: Node, key: str, reader: Reader) -> None:
        glued = not re.match(r"\s+#(\s|$)", node.comment)
        set_apart = node.comment.startswith("  ") and not glued and not node.blank
        if self.prose or (glued and self._located):
            message = (
                f"YAML cuts this `{key}` short at ` #`. Put the value in quotes, with the `#` "
                "inside them if it is part of the value."
            )
            problems = reader.warnings if set_apart else reader.errors
            problems.append(Problem(message, reader.file, node.line))


class Many:
    def __init__(self, kind: Kind, *, at_least_one: bool = False) -> None:
        self.kind, self._at_least_one = kind, at_least_one

    def read(self, node: Node, key: str, reader: Reader) -> Any:
        if self._at_least_one and not node.items():
            return reader.error(node.line, f"`{key}` needs at least one entry. Add one.")
        items = [node] if node.blank and node.comment else node.items()
        values = [self.kind.read(item, key, reader) for item in items]
        return tuple(value for value in values if value is not None)

    def schema(self) -> dict[str, Any]:
        one = self.kind.schema()
        many = {"type": "array", "items": one, "minItems": int(self._at_least_one)}
        return {"anyOf": [one, many]}


class Table:
    """A mapping whose keys are the author's own."""

    def __init__(self, name: Text, kind: Kind) -> None:
        self._name, self.kind = name, kind

    def read(self, node: Node, key: str, reader: Reader) -> Any:
        values = Values(node.line)
        for name, value in _pairs(node, key, reader):
            read = self.kind.read(value, name.value, reader)
            if self._name.read(name, key, reader) is not None and read is not None:
                values[name.value], values.lines[name.value] = read, name.line
        return values

    def schema(self) -> dict[str, Any]:
        return {"type": "object", "additionalProperties": self.kind.schema()}


class Record:
    """A mapping with known keys. With `shorthand`, a lone text stands for that key."""

    def __init__(self, *keys: Key, shorthand: str = "") -> None:
        self.keys = {key.name: key for key in keys}
        self._shorthand = shorthand

    def read(self, node: Node, key: str, reader: Reader) -> Any:
        values = Values(node.line)
        if self._shorthand and node.kind == "text":
            values[self._shorthand] = self.keys[self._shorthand].kind.read(node, key, reader)
            return values if values[self._shorthand] is not None else None
        errors_before = len(reader.errors)
        for name, value in _pairs(node, key, reader):
            known = self.keys.get(name.value)
            if known is None:
                reader.error(name.line, self._unknown(name.value, value))
            elif known.required or not value.blank or (value.comment and _is_prose(known.kind)):
                values.lines[known.name] = name.line
                if (read := known.kind.read(value, known.name, reader)) is not None:
                    values[known.name] = read
        absent = [
            each.name for each in self.keys.values() if each.required and each.name not in values
        ]
        for each in absent:
            explained = len(reader.errors) > errors_before and (self._shorthand or not values.lines)
            if each not in values.lines and not explained:
                reader.error(node.line, f"`{each}` is missing here. Add it.")
        return values

    def schema(self) -> dict[str, Any]:
        def optional(key: Key) -> dict[str, Any]:
            own = key.kind.schema()
            return own if key.required else {"anyOf": [*own.get("anyOf", [own]), {"type": "null"}]}

        whole = {
            "type": "object",
            "properties": {
                key.name: {"description": key.meaning, **optional(key)}
                for key in self.keys.values()
            },
            "required": [key.name for key in self.keys.values() if key.required],
            "additionalProperties": False,
        }
        if self._shorthand:
            return {"anyOf": [self.keys[self._shorthand].kind.schema(), whole]}
        return whole

    def _unknown(self, name: str, value: Node) -> str:
        if " " in name or value.blank:
            hint = " If it is part of a value that holds `: ` or a comma, put the value in quotes."
        else:
            hint = f" The keys here are {', '.join(self.keys)}."
        return f"`{name[:80]}` is not a key here.{did_you_mean(name, self.keys) or hint}"


def _is_prose(kind: Kind) -> bool:
    inner = kind.kind if isinstance(kind, Many) else kind
    return isinstance(inner, Text) and inner.prose


def _pairs(node: Node, key: str, reader: Reader) -> list[tuple[Node, Node]]:
    if node.kind != "mapping":
        reader.error(node.line, f"`{key}` takes `key: value` pairs here. Check the indentation.")
        return []
    found: dict[str, tuple[Node, Node]] = {}
    merged: dict[str, tuple[Node, Node]] = {}
    for name, value in node.pairs():
        if name.kind != "text":
            reader.error(name.line, "A key must be text. If this is a value, put it in quotes.")
        elif name.value == "<<":
            for other in reversed(value.items()):
                merged |= {pair[0].value: pair for pair in _pairs(other, "<<", reader)}
        elif name.value in found:
            first = found[name.value][0].line
            reader.error(name.line, f"`{name.value}` is already on line {first}. Keep one.")
        else:
            found[name.value] = (name, value)
    return list((merged | found).values())


def matching(pattern: str, remedy: str) -> Callable[[str], str]:
    def convert(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(remedy)
        return text

    return convert


def flag(text: str) -> bool:
    return matching("(?i)true|false", "Write `true` or `false`.")(text).lower() == "true"


def exit_code(text: str) -> int:
    pattern = r"25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9]"
    return int(matching(pattern, "Write a whole number from 0 to 255.")(text))


def seconds(text: str) -> float:
    pattern = r"(?=.*[1-9])[0-9]{0,9}\.?[0-9]{1,9}"
    return float(matching(pattern, "Write a number of seconds above 0, without a unit.")(text))


def path(text: str) -> str:
    normal = posixpath.normpath(text.strip())
    if normal.startswith("/") or normal.split("/")[0] in ("..", "~"):
        raise ValueError("It leads out of the repository. Write it relative to the root.")
    if max(map(len, normal.encode().split(b"/"))) > 255:
        raise ValueError("No file has so long a name.")
    return normal


def expression(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"As a regular expression it has a fault: {error}.") from None
    return text
