"""The kinds of value in a scaffold. Each reads a YAML node, and states itself as JSON Schema."""

import posixpath
import re
from collections.abc import Callable
from typing import Any, Generic, Protocol, Self, TypeVar, cast

from xtask.core.errors import did_you_mean
from xtask.core.model import Problem
from xtask.inputs.yaml_nodes import Node

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
V = TypeVar("V", bound="Values")


class Reader:
    """Gathers a file's problems, so that all are reported together."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []

    def error(self, line: int, message: str) -> None:
        self.errors.append(Problem(message, self.file, line))


class Kind(Protocol[T_co]):
    """A kind of value, which knows how it is read and how JSON Schema describes it."""

    def read(self, node: Node, key: str, reader: Reader) -> T_co | None:
        """Returns the node's value, or None after telling the reader what is wrong."""

    def schema(self) -> dict[str, Any]: ...


class Values:
    """What a mapping with known keys holds. A subclass declares each key as a `Key` attribute.

    `given` has the valid values that the file states, and `lines` the line of each key, by name.
    """

    def __init__(self, line: int = 1) -> None:
        self.line = line
        self.given: dict[str, object] = {}
        self.lines: dict[str, int] = {}

    def with_fallback(self, fallback: Self) -> Self:
        """A copy that takes from `fallback` each key that is not given here."""
        merged = type(self)(self.line)
        merged.given = fallback.given | self.given
        return merged


class Key(Generic[T]):
    """One key of a `Values` class. As an attribute it gives the key's value, or else its default.

    A required key's default only stands in while the file's other errors are gathered.
    A `shared` key may also stand in the repository's defaults file.
    `name` is for a key that cannot be spelt as its attribute, and `shown_default` for a default
    that the manual must put in words.
    """

    def __init__(
        self,
        kind: Kind[T],
        default: T,
        meaning: str,
        *,
        required: bool = False,
        shared: bool = False,
        name: str = "",
        shown_default: str = "",
    ) -> None:
        self.kind = kind
        self.default = default
        self.meaning = meaning
        self.required = required
        self.shared = shared
        self.name = name
        self.shown_default = "required" if required else shown_default or _shown(default)

    def __set_name__(self, owner: type[Values], attribute: str) -> None:
        self.name = self.name or attribute

    def __get__(self, values: Values, owner: type[Values]) -> T:
        return cast(T, values.given.get(self.name, self.default))


class Text(Generic[T]):
    """A scalar, which `convert` turns into its value or refuses with a ValueError and the remedy.

    YAML takes ` #` for the start of a comment. That is reported in `prose`, where the `#` may be
    meant, and in a `selector` if text is glued to it, as in `fixes #12`.
    """

    def __init__(
        self,
        convert: Callable[[str], T],
        *,
        prose: bool = False,
        selector: bool = False,
        allow_empty: bool = False,
        schema: dict[str, Any] | None = None,
    ) -> None:
        self.prose = prose
        self._convert = convert
        self._selector = selector
        self._allow_empty = allow_empty
        self._schema = schema or {"type": ["string", "number", "boolean"]}

    def read(self, node: Node, key: str, reader: Reader) -> T | None:
        if node.kind != "text":
            reader.error(
                node.line,
                f"`{key}` takes one value here, not a {node.kind}. If it is text that holds `: ` "
                "or starts with a bracket, put it in quotes.",
            )
            return None
        if node.comment:
            self._check_cut(node, key, reader)
            if node.blank and self.prose and not self._allow_empty:
                return None
        if not self._allow_empty and not node.text.strip():
            reader.error(node.line, f"`{key}` is empty. Give it a value, or remove it.")
            return None
        try:
            if re.search("[\0\ud800-\udfff]", node.text):
                raise ValueError("Remove the NUL or the lone surrogate from it.")
            return self._convert(node.text)
        except ValueError as error:
            reader.error(node.line, f"`{node.text[:80]}` will not do for `{key}`. {error}")
            return None

    def schema(self) -> dict[str, Any]:
        return self._schema

    def _check_cut(self, node: Node, key: str, reader: Reader) -> None:
        glued = not re.match(r"\s+#(\s|$)", node.comment)
        set_apart = node.comment.startswith("  ") and not glued and not node.blank
        if self.prose or (glued and self._selector):
            message = (
                f"YAML cuts this `{key}` short at ` #`. Put the value in quotes, with the `#` "
                "inside them if it is part of the value."
            )
            problems = reader.warnings if set_apart else reader.errors
            problems.append(Problem(message, reader.file, node.line))


class WithLine(Generic[T]):
    """A value of another kind, paired with its line."""

    def __init__(self, kind: Kind[T]) -> None:
        self._kind = kind

    def read(self, node: Node, key: str, reader: Reader) -> tuple[T, int] | None:
        value = self._kind.read(node, key, reader)
        return None if value is None else (value, node.line)

    def schema(self) -> dict[str, Any]:
        return self._kind.schema()


class Many(Generic[T]):
    """A list of values of one kind. A single value may stand for a list of one."""

    def __init__(self, kind: Kind[T], *, at_least_one: bool = False) -> None:
        self.kind = kind
        self._at_least_one = at_least_one

    def read(self, node: Node, key: str, reader: Reader) -> tuple[T, ...] | None:
        if self._at_least_one and not node.items():
            reader.error(node.line, f"`{key}` needs at least one entry. Add one.")
            return None
        items = [node] if node.blank and node.comment else node.items()
        values = [self.kind.read(item, key, reader) for item in items]
        return tuple(value for value in values if value is not None)

    def schema(self) -> dict[str, Any]:
        one = self.kind.schema()
        many = {"type": "array", "items": one, "minItems": int(self._at_least_one)}
        return {"anyOf": [one, many]}


class FlagOr(Generic[T]):
    """`true`, `false`, or a mapping that says more."""

    def __init__(self, flag: Kind[bool], mapping: Kind[T]) -> None:
        self._flag, self._mapping = flag, mapping

    def read(self, node: Node, key: str, reader: Reader) -> T | bool | None:
        if node.kind == "text":
            return self._flag.read(node, key, reader)
        return self._mapping.read(node, key, reader)

    def schema(self) -> dict[str, Any]:
        return {"anyOf": [self._flag.schema(), self._mapping.schema()]}


class TableValues(dict[str, T]):
    """What a `Table` holds, with the line of each key."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str, int] = {}


class Table(Generic[T]):
    """A mapping whose keys are the author's own."""

    def __init__(self, name_kind: Text[str], value_kind: Kind[T]) -> None:
        self._name_kind = name_kind
        self._value_kind = value_kind

    def read(self, node: Node, key: str, reader: Reader) -> TableValues[T]:
        values = TableValues[T]()
        for name, child in _pairs(node, key, reader):
            value = self._value_kind.read(child, name.text, reader)
            if self._name_kind.read(name, key, reader) is not None and value is not None:
                values[name.text] = value
                values.lines[name.text] = name.line
        return values

    def schema(self) -> dict[str, Any]:
        return {"type": "object", "additionalProperties": self._value_kind.schema()}


class Record(Generic[V]):
    """A mapping with the keys that a `Values` class declares.

    With `shorthand`, a lone scalar stands for that key.
    """

    def __init__(
        self, values_class: type[V], *, shorthand: str = "", only_shared: bool = False
    ) -> None:
        self.keys: dict[str, Key[object]] = {
            key.name: key
            for key in vars(values_class).values()
            if isinstance(key, Key) and (key.shared or not only_shared)
        }
        self._values_class = values_class
        self._shorthand = shorthand

    def read(self, node: Node, key: str, reader: Reader) -> V | None:
        if not (self._shorthand and node.kind == "text"):
            return self.read_mapping(node, key, reader)
        value = self.keys[self._shorthand].kind.read(node, key, reader)
        if value is None:
            return None
        values = self._values_class(node.line)
        values.given[self._shorthand] = value
        return values

    def read_mapping(self, node: Node, key: str, reader: Reader) -> V:
        """Returns the mapping's valid values, and tells the reader what is wrong with the rest."""
        values = self._values_class(node.line)
        errors_before = len(reader.errors)
        for name, child in _pairs(node, key, reader):
            known = self.keys.get(name.text)
            if known is None:
                reader.error(name.line, self._unknown_key_message(name.text, child))
            elif known.required or not child.blank or (child.comment and _is_prose(known.kind)):
                values.lines[known.name] = name.line
                if (value := known.kind.read(child, known.name, reader)) is not None:
                    values.given[known.name] = value
        for known in self.keys.values():
            explained = len(reader.errors) > errors_before and (self._shorthand or not values.lines)
            if known.required and known.name not in values.lines and not explained:
                reader.error(node.line, f"`{known.name}` is missing here. Add it.")
        return values

    def schema(self) -> dict[str, Any]:
        def key_schema(key: Key[object]) -> dict[str, Any]:
            value = key.kind.schema()
            choices = value.get("anyOf", [value])
            return value if key.required else {"anyOf": [*choices, {"type": "null"}]}

        whole = {
            "type": "object",
            "properties": {
                key.name: {"description": key.meaning, **key_schema(key)}
                for key in self.keys.values()
            },
            "required": [key.name for key in self.keys.values() if key.required],
            "additionalProperties": False,
        }
        if self._shorthand:
            return {"anyOf": [self.keys[self._shorthand].kind.schema(), whole]}
        return whole

    def _unknown_key_message(self, name: str, value: Node) -> str:
        if " " in name or value.blank:
            hint = " If it is part of a value that holds `: ` or a comma, put the value in quotes."
        else:
            hint = f" The keys here are {', '.join(self.keys)}."
        return f"`{name[:80]}` is not a key here.{did_you_mean(name, self.keys) or hint}"


def _shown(default: object) -> str:
    """A default as the manual shows it."""
    if isinstance(default, bool):
        return "`true`" if default else "`false`"
    if isinstance(default, int | float):
        return str(default)
    if not default:
        return "none"
    if isinstance(default, tuple):
        return f"`[{', '.join(default)}]`"
    return f"`{default}`"


def _is_prose(kind: Kind[object]) -> bool:
    inner = kind.kind if isinstance(kind, Many) else kind
    return isinstance(inner, Text) and inner.prose


def _pairs(node: Node, key: str, reader: Reader) -> list[tuple[Node, Node]]:
    """A mapping's keys and values, with those that `<<` merges in."""
    if node.kind != "mapping":
        reader.error(node.line, f"`{key}` takes `key: value` pairs here. Check the indentation.")
        return []
    found: dict[str, tuple[Node, Node]] = {}
    merged: dict[str, tuple[Node, Node]] = {}
    for name, value in node.pairs():
        if name.kind != "text":
            reader.error(name.line, "A key must be text. If this is a value, put it in quotes.")
        elif name.text == "<<":
            for other in reversed(value.items()):
                merged |= {pair[0].text: pair for pair in _pairs(other, "<<", reader)}
        elif name.text in found:
            first = found[name.text][0].line
            reader.error(name.line, f"`{name.text}` is already on line {first}. Keep one.")
        else:
            found[name.text] = (name, value)
    return list((merged | found).values())


def matching(pattern: str, remedy: str) -> Callable[[str], str]:
    """Makes a converter that accepts only text that matches the pattern in full."""

    def convert(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(remedy)
        return text

    return convert


def flag(text: str) -> bool:
    return matching("(?i)true|false", "Write `true` or `false`.")(text).lower() == "true"


def exit_code(text: str) -> int:
    # 0 to 255, without a sign or padding to three digits.
    pattern = r"25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9]"
    return int(matching(pattern, "Write a whole number from 0 to 255.")(text))


def count(text: str) -> int:
    return int(matching("[1-9][0-9]{0,5}", "Write a whole number above 0.")(text))


def seconds(text: str) -> float:
    # A decimal number that is not zero: `30`, `1.5`, `.5`.
    pattern = r"(?=.*[1-9])[0-9]{0,9}\.?[0-9]{1,9}"
    return float(matching(pattern, "Write a number of seconds above 0, without a unit.")(text))


def path(text: str) -> str:
    """Normalises a path, which must stay inside the repository."""
    normal = posixpath.normpath(text.strip())
    if normal.startswith("/") or normal.split("/")[0] in ("..", "~"):
        raise ValueError("It leads out of the repository. Write it relative to the root.")
    if max(map(len, normal.encode().split(b"/"))) > 255:
        raise ValueError("No file has so long a name.")
    return normal


def expression(text: str) -> str:
    """Accepts a valid regular expression."""
    try:
        re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"As a regular expression it has a fault: {error}.") from None
    return text
