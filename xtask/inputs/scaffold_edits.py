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
    """Replaces selectors under `tests`.

    `renames` gives the new text by question id (empty for the cycle's own) and old text.
    """
    root = _root(file)
    questions = root.get("questions")
    owners = [("", root)]
    for question in questions.items() if questions else []:
        name = question.get("question_id")
        owners.append((name.text if name else "", question))
    edits = {
        (node.start, node.end): _restyled(renames[owner, node.text], node, file.raw)
        for owner, mapping in owners
        for tests in filter(None, [mapping.get("tests")])
        for node in tests.items()
        if node.kind == "text" and (owner, node.text) in renames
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
        end = questions.children[-1].end
        return file.spliced(end, end, "".join(f", {entry}" for entry in inline))
    last = questions
    while last.kind != "text" and last.style != "flow":
        last = max(last.children, key=lambda node: node.end)
    dash = file.raw.rindex("-", 0, questions.children[0].start)
    column = dash - (file.raw.rfind("\n", 0, dash) + 1)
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


def without_empty_questions(file: TextFile) -> TextFile | None:
    """A scaffold that has no question yet, less its empty `questions`. None if it has some."""
    if file.path.endswith(".md"):
        return None
    root = yaml_nodes.parse(file.path, file.text)
    questions = root.get("questions") if root else None
    if (questions and questions.items()) or (root and (root.kind, root.style) != ("mapping", "")):
        return None
    # The line `questions:` or `questions: []`.
    empty = re.search(r"^questions:[ \t]*(?:\[\s*\])?[ \t]*(?:\r?\n)?", file.raw, re.M)
    return file.spliced(*empty.span(), "") if empty else file


def quoted(text: str) -> str:
    """Writes text as a YAML string, in the quotes that prettier would choose."""
    if '"' in text and "'" not in text and digest.visible(text) == text:
        return f"'{text}'"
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


def _root(file: TextFile) -> Node:
    in_design = file.path.endswith(".md")
    text = front_matter.split(file.raw).yaml if in_design else file.raw
    root = yaml_nodes.parse(file.path, text, exact=True)
    root = root.get("playback") if root and in_design else root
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
    ending = "\n" if node.style in ("|", ">") else ""
    return (anchor[0] if anchor else "") + new + ending
