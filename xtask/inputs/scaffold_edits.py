"""Edits a scaffold in place, leaving every other byte as its author wrote it."""

import json
import re
from collections.abc import Mapping, Sequence

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.inputs import front_matter, yaml_nodes
from xtask.inputs.yaml_nodes import Node
from xtask.system.files import TextFile


def with_selectors(file: TextFile, renames: Mapping[tuple[str, str], str]) -> TextFile:
    """`renames` gives the new text by question id (empty for the cycle's own) and old text."""
    root = _root(file)
    questions = root.get("questions")
    owners = [("", root)]
    for question in questions.items() if questions else []:
        name = question.get("question_id")
        owners.append((name.value if name else "", question))
    edits = {
        (node.start, node.end): _restyled(renames[owner, node.value], node, file.raw)
        for owner, mapping in owners
        for tests in filter(None, [mapping.get("tests")])
        for node in tests.items()
        if node.kind == "text" and (owner, node.value) in renames
    }
    for (start, end), text in sorted(edits.items(), reverse=True):
        file = file.spliced(start, end, text)
    return file


def with_questions(file: TextFile, blocks: Sequence[str], inline: Sequence[str]) -> TextFile:
    """Appends questions, given both as block entries and as `{…}` for a list in brackets."""
    root = _root(file)
    questions = root.get("questions")
    assert questions is not None
    if questions.kind != "list":
        raise InputError(
            "`questions` is one question, not a list. Put `- ` before it, so that more can follow.",
            file.path,
            questions.line,
        )
    if questions.style == "flow":
        end = questions.value[-1].end
        return file.spliced(end, end, "".join(f", {each}" for each in inline))
    last = questions
    while last.kind != "text" and last.style != "flow":
        last = max(last.value, key=lambda node: node.end)
    dash = file.raw.rindex("-", 0, questions.value[0].start)
    column = dash - (file.raw.rfind("\n", 0, dash) + 1)
    # Comments that are indented under the last question stay with it.
    ends_a_line = file.raw[last.end - 1] == "\n"
    rest = rf"(?:(?:[ \t]*\r?\n)*[ \t]{{{column + 1},}}\S.*\n?)*"
    found = re.compile(rest if ends_a_line else rf".*\n?{rest}").match(file.raw, last.end)
    assert found
    text = "".join(f"\n{block}" for block in blocks)
    indented = re.sub(r"^(?=.)", " " * column, text, flags=re.M)
    unended = file.raw[found.end() - 1] != "\n"
    return file.spliced(found.end(), found.end(), "\n" * unended + indented)


def without_empty_questions(file: TextFile) -> TextFile | None:
    """A scaffold that has no question yet, less its empty `questions`. None if it has some."""
    if file.path.endswith(".md"):
        return None
    root = yaml_nodes.parse(file.path, file.text)
    questions = root.get("questions") if root else None
    if (questions and questions.items()) or (root and (root.kind, root.style) != ("mapping", "")):
        return None
    empty = re.search(r"^questions:[ \t]*(?:\[\s*\])?[ \t]*(?:\r?\n)?", file.raw, re.M)
    return file.spliced(*empty.span(), "") if empty else file


def quoted(text: str) -> str:
    """In the quotes that prettier would choose."""
    if '"' in text and "'" not in text and digest.visible(text) == text:
        return f"'{text}'"
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(c if digest.visible(c) == c else f"\\u{ord(c):04x}" for c in escaped)


def scalar(text: str) -> str:
    """Unquoted if that is safe in a list of either style, whatever comment may follow."""
    plain = re.fullmatch(r"[^\W\d](?:[\w ./>*()+=-]|::(?=\w))*(?<! )", text)
    return text if plain else quoted(text)


def _root(file: TextFile) -> Node:
    in_design = file.path.endswith(".md")
    text = front_matter.split(file.raw).yaml if in_design else file.raw
    root = yaml_nodes.parse(file.path, text, exact=True)
    root = root.get("playback") if root and in_design else root
    if root is None:
        raise InputError("The scaffold changed during the run. Run again.", file.path)
    return root


def _restyled(text: str, node: Node, raw: str) -> str:
    anchor = re.match(r"&\S+\s+", raw[node.start : node.end])
    if node.style == "'" and digest.visible(text) == text:
        new = "'" + text.replace("'", "''") + "'"
    else:
        new = quoted(text) if node.style else scalar(text)
    ending = "\n" if node.style in ("|", ">") else ""
    return (anchor[0] if anchor else "") + new + ending
