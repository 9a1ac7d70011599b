"""Carries the `if (import.meta.vitest)` blocks of a source file over to its old version."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from xtask.languages.javascript import outline
from xtask.parsing import syntax


def grafted(path: str, old: bytes, new: bytes) -> bytes | None:
    """The old code with the new tests in place of its own, and the imports that those need."""
    if b"import.meta.vitest" not in new or not _blocks(root := outline.parse(path, new)):
        return None
    for _, body in reversed(_blocks(outline.parse(path, old))):
        old = old[: body.start_byte] + b"{}" + old[body.end_byte :]
    tests = b"\n".join(new[block.start_byte : body.end_byte] for block, body in _blocks(root))
    needed = _names(outline.parse(path, tests)) - _names(outline.parse(path, old))
    imports = [line.encode() for name, line in _imports(root) if name in needed]
    return b"\n".join([old, *imports, tests, b""])


def _blocks(root: Node) -> list[tuple[Node, Node]]:
    """Each `if` statement that holds tests, with its body. An `else` is code."""
    return [
        (node, body)
        for node in root.named_children
        if node.type == "if_statement"
        and re.search(r"(?<!!)\bimport\.meta\.vitest\b", syntax.field(node, "condition"))
        and (body := node.child_by_field_name("consequence"))
    ]


def _names(root: Node) -> set[str]:
    kinds = ("identifier", "shorthand_property_identifier")
    return {syntax.text(node) for node in _descendants(root) if node.type in kinds}


def _imports(root: Node) -> Iterator[tuple[str, str]]:
    """Each imported name, with a statement that imports it alone."""
    for statement in root.named_children:
        source = statement.child_by_field_name("source")
        if statement.type != "import_statement" or source is None:
            continue
        rest = (statement.text or b"")[source.start_byte - statement.start_byte :].decode()
        for node in _descendants(statement):
            text = syntax.text(node)
            is_default = node.parent is not None and node.parent.type == "import_clause"
            if node.type == "import_specifier":
                yield text.split()[-1], f"import {{ {text} }} from {rest}"
            elif node.type == "namespace_import" or (is_default and node.type == "identifier"):
                yield text.split()[-1], f"import {text} from {rest}"


def _descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)
