"""YAML as typed: every scalar is text and knows its line, and size and depth are bounded."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from xtask.core import limits
from xtask.core.errors import InputError

_QUOTE = "If the value holds `: ` or ` #`, or starts with a symbol such as `, put it in quotes."
_FAST: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Node(NamedTuple):
    """`value` is text, a list of nodes, or for a mapping its keys and values in turn.

    `start` and `end` are offsets into the text, exact only if it was parsed with `exact`.
    `comment` is what followed an unquoted scalar on its line, if that was a comment.
    """

    kind: str
    value: Any
    line: int
    column: int
    start: int
    end: int
    style: str = ""
    comment: str = ""
    size: int = 1
    depth: int = 0

    @property
    def blank(self) -> bool:
        return self.kind == "text" and not self.value and not self.style

    def pairs(self) -> Iterator[tuple["Node", "Node"]]:
        return zip(self.value[::2], self.value[1::2], strict=True)

    def get(self, key: str) -> "Node | None":
        pairs = self.pairs() if self.kind == "mapping" else ()
        return next((value for name, value in pairs if name.value == key), None)

    def items(self) -> list["Node"]:
        """One value may stand where a list is expected."""
        return self.value if self.kind == "list" else [] if self.blank else [self]


def parse(file: str, text: str, *, exact: bool = False) -> Node | None:
    """None for an empty document."""
    try:
        return _compose(file, text, yaml.parse(text, yaml.SafeLoader if exact else _FAST))
    except yaml.MarkedYAMLError as error:
        raise _explain(file, text, error) from None
    except yaml.YAMLError:
        found = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]", text)
        line = text.count("\n", 0, found.start()) + 1 if found else 1
        message = 'YAML forbids a control character here. Write it as in "\\x1b", or remove it.'
        raise InputError(message, file, line) from None


def _compose(file: str, text: str, events: Iterator[Any]) -> Node | None:
    lines = re.split("\r\n|[\n\r\x85\u2028\u2029]", text) if "#" in text else None
    anchors: dict[str, Node] = {}
    open_: list[tuple[Any, list[Node]]] = [(None, [])]
    for event in events:
        line = event.start_mark.line + 1
        if getattr(event, "tag", None):
            raise InputError(
                "YAML reads a leading `!` as a tag. Put the value in quotes.", file, line
            )
        if isinstance(event, yaml.CollectionStartEvent):
            open_.append((event, []))
            _within_limits(file, line, len(open_), 0)
            continue
        if isinstance(event, yaml.ScalarEvent):
            node = _scalar(event, lines)
        elif isinstance(event, yaml.CollectionEndEvent):
            end = event.end_mark.index if event.end_mark else 0
            event, children = open_.pop()
            node = _collection(event, children, end)
            _within_limits(file, node.line, node.depth, node.size)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                message = "YAML reads a leading `*` as an alias. Put the value in quotes."
                raise InputError(message, file, line)
            node = anchors[event.anchor or ""]
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = node
        open_[-1][1].append(node)
        _within_limits(file, line, 0, len(open_[-1][1]))
    documents = [node for node in open_[0][1] if not node.blank]
    if len(documents) > 1:
        message = "A second YAML document starts here. Remove the `---` above."
        raise InputError(message, file, documents[1].line)
    return documents[0] if documents else None


def _scalar(event: Any, lines: list[str] | None) -> Node:
    start, end = event.start_mark, event.end_mark
    comment = ""
    if lines and not event.style and end.line < len(lines):
        rest = lines[end.line][end.column :]
        comment = rest if rest.lstrip().startswith("#") else ""
    place = (start.line + 1, start.column, start.index, end.index)
    return Node("text", event.value, *place, event.style or "", comment)


def _collection(event: Any, children: list[Node], end: int) -> Node:
    start = event.start_mark
    return Node(
        "mapping" if isinstance(event, yaml.MappingStartEvent) else "list",
        children,
        start.line + 1,
        start.column,
        start.index,
        end,
        "flow" if event.flow_style else "",
        size=1 + sum(child.size for child in children),
        depth=1 + max((child.depth for child in children), default=0),
    )


def _within_limits(file: str, line: int, depth: int, size: int) -> None:
    if depth > limits.NESTING:
        message = f"This is nested over the limit of {limits.NESTING} deep. Flatten it."
        raise InputError(message, file, line)
    if size > limits.YAML_VALUES:
        message = f"With its aliases this is over the limit of {limits.YAML_VALUES:,} values."
        raise InputError(f"{message} Use fewer.", file, line)


def _explain(file: str, text: str, error: yaml.MarkedYAMLError) -> InputError:
    unfinished = "quoted scalar" in (error.context or "") or "simple key" in (error.context or "")
    mark = error.context_mark if unfinished else error.problem_mark
    line = mark.line + 1 if mark else 1
    if conflict := re.search(r"^<{7}( |$)", text, re.M):
        line = text.count("\n", 0, conflict.start()) + 1
        return InputError("A merge conflict starts here. Resolve it.", file, line)
    if "nesting" in (error.problem or ""):
        _within_limits(file, line, limits.NESTING + 1, 0)
    source = "".join(text.split("\n")[line - 1 : line])
    remedy = f"{_QUOTE} Check the indentation too."
    if re.match(r"[ -]*[\t\xa0]", source):
        remedy = "Indent with plain spaces: YAML allows no tab or no-break space there."
    elif ":\xa0" in source:
        remedy = "A no-break space follows the colon. Type a plain one."
    elif source.startswith("```"):
        remedy = "Remove the Markdown fence from around the YAML."
    elif "escape" in (error.problem or ""):
        remedy = "Within double quotes a backslash is an escape. Use single quotes."
    return InputError(f"This is not valid YAML: {error.problem}. {remedy}", file, line)
