"""Edits a scaffold in place, leaving every other byte as its author wrote it."""

import json
import re
from collections.abc import Mapping, Sequence

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.inputs.repository import scaffold_node
from xtask.inputs.yaml_nodes import Node
from xtask.system.files import TextFile


def with_selectors(file: TextFile, renames: Mapping[tuple[str, str], str]) -> TextFile:
    """Replaces selectors under `tests`.

    `renames` gives the new text by question id (empty for the cycle's own) and old text.
    """
    root = _root(file)
    owners = [("", root)]
    for question in root.items_of("questions"):
        name = question.get("question_id")
        owners.append((name.text if name else "", question))
    edits = {
        (node.start, node.end): _restyled(renames[owner, node.text], node, file.raw)
        for owner, mapping in owners
        for node in mapping.items_of("tests")
        if node.kind == "text" and (owner, node.text) in renames
    }
    for (start, end), text in sorted(edits.items(), reverse=True):
        file = file.spliced(start, end, text)
    return file


def with_questions(file: TextFile, blocks: Sequence[str], inline: Sequence[str]) -> TextFile:
    """Appends questions, given both as block entries and as `{…}` for a list in brackets."""
    questions = _root(file).get("questions")
    assert questions is not None
    if questions.kind != "list":
        raise InputError(
            "`questions` is one question, not a list. Put `- ` before it, so that more can follow.",
            file.path,
            questions.line,
        )
    if questions.style == "flow":
        end = questions.children[-1].end
        return file.spliced(end, end, "".join(f", {entry}" for entry in inline))
    last = _last(questions)
    column = _dash_column(file.raw, questions)
    # Comments that are indented under the last question stay with it.
    ends_a_line = file.raw[last.end - 1] == "\n"
    # Lines that start to the right of the dash, such as `    # why`, and blank ones between.
    indented_lines = rf"(?:(?:[ \t]*\r?\n)*[ \t]{{{column + 1},}}\S.*\n?)*"
    pattern = indented_lines if ends_a_line else rf".*\n?{indented_lines}"
    found = re.compile(pattern).match(file.raw, last.end)
    assert found
    text = "".join(f"\n{block}" for block in blocks)
    indented = re.sub(r"^(?=.)", " " * column, text, flags=re.M)
    if file.raw[found.end() - 1] != "\n":
        indented = f"\n{indented}"
    return file.spliced(found.end(), found.end(), indented)


def with_values(file: TextFile, question_id: str, key: str, texts: Sequence[str]) -> TextFile:
    """Adds to a question's `tests` or `witness`, which becomes a list if it is not one."""
    if not texts:
        return file
    question = _question(file, question_id)
    value = question.get(key)
    if question.style == "flow" or (value and value.kind == "list" and value.style == "flow"):
        edited = _with_flow_values(file, question, key, texts)
    else:
        edited = _with_block_values(file, question, key, texts)
    _root(edited)
    return edited


def with_wording(file: TextFile, question_id: str, text: str) -> TextFile:
    """Replaces the design's words: those under `covers` if there are any, or else the question."""
    question = _question(file, question_id)
    node = next(iter(question.items_of("covers")), question.get("question"))
    assert node
    return file.spliced(node.start, node.end, _restyled(text, node, file.raw))


def without_question(file: TextFile, question_id: str) -> TextFile:
    """The scaffold less a question in a block list, with the comments indented under it."""
    question = _question(file, question_id)
    start = file.raw.rfind("\n", 0, question.start) + 1
    below = re.compile(rf"(?: {{{question.column}}}#.*\n?)*")
    found = below.match(file.raw, _next_line(file.raw, _last(question).end))
    assert found
    return file.spliced(start, found.end(), "")


def without_empty_questions(file: TextFile) -> TextFile | None:
    """A scaffold that has no question yet, less its empty `questions`. None if it has some."""
    if file.path.endswith(".md"):
        return None
    root = scaffold_node(file)
    if root and (root.items_of("questions") or (root.kind, root.style) != ("mapping", "")):
        return None
    # The line `questions:` or `questions: []`.
    empty = re.search(r"^questions:[ \t]*(?:\[\s*\])?[ \t]*(?:\r?\n)?", file.raw, re.M)
    return file.spliced(*empty.span(), "") if empty else file


def quoted(text: str) -> str:
    """Writes text as a YAML string, in the quotes that prettier would choose."""
    if '"' in text and "'" not in text and digest.visible(text) == text:
        return f"'{text}'"
    return _double_quoted(text)


def _double_quoted(text: str) -> str:
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(
        character if digest.visible(character) == character else f"\\u{ord(character):04x}"
        for character in escaped
    )


def scalar(text: str) -> str:
    """Writes text as a YAML string, unquoted if that is safe in a list of either style."""
    # A letter, then only harmless characters: `tests/a.rs::adds (twice)`.
    plain = re.fullmatch(r"[^\W\d](?:[\w ./>*()+=-]|::(?=\w))*(?<! )", text)
    return text if plain else quoted(text)


def _with_flow_values(file: TextFile, question: Node, key: str, texts: Sequence[str]) -> TextFile:
    items, value = ", ".join(map(_double_quoted, texts)), question.get(key)
    if value is None:
        end = question.children[-1].end
        return file.spliced(end, end, f', "{key}": [{items}]')
    if value.kind == "list" and value.children:
        return file.spliced(value.children[-1].end, value.children[-1].end, f", {items}")
    if value.kind == "list":
        return file.spliced(value.end - 1, value.end - 1, items)
    if value.blank:
        return file.spliced(value.end, value.end, f" [{items}]")
    return file.spliced(value.end, value.end, f", {items}]").spliced(value.start, value.start, "[")


def _with_block_values(file: TextFile, question: Node, key: str, texts: Sequence[str]) -> TextFile:
    value, column, opening = question.get(key), question.column + 2, ""
    if value is None:
        opening = f"{' ' * question.column}{key}:\n"
    elif value.kind == "list":
        column = _dash_column(file.raw, value)
    elif value.kind == "mapping" and not value.style:
        column = value.column - 2
    elif value.style in ("|", ">") or "\n" in file.raw[value.start : value.end]:
        column = question.column
    end = _next_line(file.raw, _last(value or question).end)
    lines = opening + "".join(f"{' ' * column}- {quoted(text)}\n" for text in texts)
    file = file.spliced(end, end, lines if file.raw[end - 1] == "\n" else f"\n{lines}")
    if value is None or value.blank or value.kind == "list":
        return file
    # The value that was there becomes the first entry.
    gap = len(file.raw[: value.start].rstrip(" \t"))
    dash_line = f"{' ' * column}- "
    return file.spliced(
        gap, value.start, dash_line if file.raw[gap - 1] == "\n" else f"\n{dash_line}"
    )


def _question(file: TextFile, question_id: str) -> Node:
    for question in _root(file).items_of("questions"):
        if (name := question.get("question_id")) and name.text.strip() == question_id:
            return question
    raise InputError(f"`{question_id}` is not written in the scaffold.", file.path)


def _last(node: Node) -> Node:
    """The scalar or the brackets with which a node ends."""
    while node.kind != "text" and node.style != "flow":
        node = max(node.children, key=lambda child: child.end)
    return node


def _dash_column(raw: str, block_list: Node) -> int:
    return len(re.findall(r"^( *)-(?!\S)", raw[: block_list.children[0].start], re.M)[-1])


def _next_line(raw: str, end: int) -> int:
    """Where the line begins that follows a node's end."""
    return raw.find("\n", end - 1) + 1 or len(raw)


def _root(file: TextFile) -> Node:
    root = scaffold_node(file, exact=True)
    if root is None:
        raise InputError("The scaffold changed during the run. Run again.", file.path)
    return root


def _restyled(text: str, node: Node, raw: str) -> str:
    """Writes `text` to take the node's place, with its anchor and its style of quotes."""
    anchor = re.match(r"&\S+\s+", raw[node.start : node.end])
    if node.style == "'" and digest.visible(text) == text:
        new = "'" + text.replace("'", "''") + "'"
    else:
        new = quoted(text) if node.style else scalar(text)
    ending = ""
    if node.style in ("|", ">"):
        comment = re.match(r"\S+( +#[^\r\n]*)?", raw[node.start :])
        ending = f"{(comment and comment[1]) or ''}\n"
    return (anchor[0] if anchor else "") + new + ending
