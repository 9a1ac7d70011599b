"""Parses YAML into nodes that know their lines. Every scalar stays text, as it was typed."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import yaml

from xtask.core import limits
from xtask.core.errors import InputError

# Unicode reserves this one for a program's own use.
_QUESTION_MARK = "\ufdd0"
_FAST_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Node(NamedTuple):
    """A scalar, list or mapping, and its place in the file.

    `start` and `end` are offsets into the text, exact only if it was parsed with `exact`.
    `comment` is what followed an unquoted scalar on its line, if that was a comment.
    """

    kind: Literal["text", "list", "mapping"]
    value: "str | list[Node]"
    line: int
    column: int
    start: int
    end: int
    style: str = ""
    comment: str = ""
    size: int = 1
    depth: int = 0

    @property
    def text(self) -> str:
        """A scalar's text. Empty for a list or mapping."""
        return self.value if isinstance(self.value, str) else ""

    @property
    def children(self) -> list["Node"]:
        """A list's entries, or a mapping's keys and values in turn. Empty for a scalar."""
        return [] if isinstance(self.value, str) else self.value

    @property
    def blank(self) -> bool:
        """True if nothing was written, as after `key:`. An empty pair of quotes is not blank."""
        return self.kind == "text" and not self.value and not self.style

    def pairs(self) -> Iterator[tuple["Node", "Node"]]:
        return zip(self.children[::2], self.children[1::2], strict=True)

    def get(self, key: str) -> "Node | None":
        pairs = self.pairs() if self.kind == "mapping" else ()
        return next((value for name, value in pairs if name.value == key), None)

    def items(self) -> list["Node"]:
        """The entries of a list. Any other value counts as a list of one, and a blank as none."""
        if self.kind == "list":
            return self.children
        return [] if self.blank else [self]

    def items_of(self, key: str) -> list["Node"]:
        return value.items() if (value := self.get(key)) else []


def parse(file: str, text: str, *, exact: bool = False) -> Node | None:
    """Parses one YAML document, within the limits of size and depth. None if it is empty."""
    # The exact loader alone refuses the `?` of `{question: Why?}`, so it gets another character.
    source = re.sub(r"(?<=[^\s\[{,])\?", _QUESTION_MARK, text) if exact else text
    try:
        return _compose(file, text, yaml.parse(source, yaml.SafeLoader if exact else _FAST_LOADER))
    except yaml.MarkedYAMLError as error:
        raise _explain(file, text, error) from None
    except yaml.YAMLError:
        # The control characters and non-characters that YAML forbids, such as ESC.
        found = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]", text)
        line = text.count("\n", 0, found.start()) + 1 if found else 1
        message = 'YAML forbids a control character here. Write it as in "\\x1b", or remove it.'
        raise InputError(message, file, line) from None


def _compose(file: str, text: str, events: Iterator[Any]) -> Node | None:
    # Split wherever YAML ends a line, so that its line numbers fit.
    lines = re.split("\r\n|[\n\r\x85\u2028\u2029]", text) if "#" in text else None
    anchors: dict[str, Node] = {}
    stack: list[tuple[Any, list[Node]]] = [(None, [])]
    for event in events:
        line = event.start_mark.line + 1
        if getattr(event, "tag", None):
            raise InputError(
                "YAML reads a leading `!` as a tag. Put the value in quotes.", file, line
            )
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append((event, []))
            _check_limits(file, line, len(stack), 0)
            continue
        if isinstance(event, yaml.ScalarEvent):
            node = _scalar(event, lines)
        elif isinstance(event, yaml.CollectionEndEvent):
            end = event.end_mark.index if event.end_mark else 0
            event, children = stack.pop()
            node = _collection(event, children, end)
            _check_limits(file, node.line, node.depth, node.size)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                message = "YAML reads a leading `*` as an alias. Put the value in quotes."
                raise InputError(message, file, line)
            node = anchors[event.anchor or ""]
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = node
        stack[-1][1].append(node)
        _check_limits(file, line, 0, len(stack[-1][1]))
    documents = [node for node in stack[0][1] if not node.blank]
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
    return Node(
        "text", event.value.replace(_QUESTION_MARK, "?"), *place, event.style or "", comment
    )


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


def _check_limits(file: str, line: int, depth: int, size: int) -> None:
    if depth > limits.NESTING:
        message = f"This is nested over the limit of {limits.NESTING} deep. Flatten it."
        raise InputError(message, file, line)
    if size > limits.YAML_VALUES:
        message = f"With its aliases this is over the limit of {limits.YAML_VALUES:,} values."
        raise InputError(f"{message} Use fewer.", file, line)


def _explain(file: str, text: str, error: yaml.MarkedYAMLError) -> InputError:
    """Turns PyYAML's error into one with the likely line and remedy."""
    unfinished = "quoted scalar" in (error.context or "") or "simple key" in (error.context or "")
    mark = error.context_mark if unfinished else error.problem_mark
    line = mark.line + 1 if mark else 1
    if conflict := re.search(r"^<{7}( |$)", text, re.M):
        line = text.count("\n", 0, conflict.start()) + 1
        return InputError("A merge conflict starts here. Resolve it.", file, line)
    if "nesting" in (error.problem or ""):
        _check_limits(file, line, limits.NESTING + 1, 0)
    source = "".join(text.split("\n")[line - 1 : line])
    remedy = (
        "If the value holds `: ` or ` #`, or starts with a symbol such as `, put it in quotes. "
        "Check the indentation too."
    )
    if re.match(r"[ -]*[\t\xa0]", source):
        remedy = "Indent with plain spaces: YAML allows no tab or no-break space there."
    elif ":\xa0" in source:
        remedy = "A no-break space follows the colon. Type a plain one."
    elif source.startswith("```"):
        remedy = "Remove the Markdown fence from around the YAML."
    elif "escape" in (error.problem or ""):
        remedy = "Within double quotes a backslash is an escape. Use single quotes."
    return InputError(f"This is not valid YAML: {error.problem}. {remedy}", file, line)
