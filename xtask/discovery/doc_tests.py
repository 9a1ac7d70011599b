"""Finds the examples in Rust's doc comments and Python's docstrings, which their runners test."""

import ast
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from tree_sitter import Node

from xtask.core import digest
from xtask.languages.python import outline as python
from xtask.languages.registry import language_of
from xtask.languages.rust import outline as rust
from xtask.parsing import syntax
from xtask.parsing.canonical import CanonicalText
from xtask.parsing.declarations import Declaration, SourceFile

# The words of a fence that rustdoc still takes for Rust.
_RUST_FENCE = re.compile(
    r"rust|ignore.*|should_panic|no_run|compile_fail|edition\d+|test_harness|standalone_crate|E\d+"
)
# From a `>>>` line to the next blank one.
_PYTHON_EXAMPLE = re.compile(r"^[ \t]*>>>.*(?:\n[ \t]*\S.*)*", re.M)
# The comment of `>>> add(1, 2)  # small`, unless it is a directive or may lie in a string.
_PYTHON_COMMENT = re.compile(
    r"""^(?!.*(?:"{3}|'{3}|doctest:))( *>>>(?:[^#"'\n]|"[^"\\\n]*"|'[^'\\\n]*')*?) *#.*""", re.M
)


class DocTest(NamedTuple):
    """An example. `path` names the item that it documents, and `text` is canonical."""

    path: tuple[str, ...]
    line: int
    text: str


def read(path: str, data: bytes) -> SourceFile:
    """A file's doc tests, named `add (doc)`, `add (doc 2)` and so on after what they document."""
    language, declarations = language_of(path), []
    counts: Counter[tuple[str, ...]] = Counter()
    for test in sorted(FINDERS[language](data), key=lambda test: test.line):
        counts[test.path] += 1
        number = f" {counts[test.path]}" if counts[test.path] > 1 else ""
        names = (*test.path[:-1], f"{test.path[-1]} (doc{number})")
        declarations.append(
            Declaration(
                kind="test",
                path=names,
                pieces=((),) * len(names),
                head=((test.line, 1), (test.line, 1)),
                fingerprint=digest.fingerprint(test.text),
                markers=(),
                conditional=False,
                repeats=False,
                parent=None,
                text=test.text,
            )
        )
    return SourceFile(path, language, tuple(declarations), "", doc=True)


def in_rust(data: bytes) -> Iterator[DocTest]:
    """One for each block of Rust in a `///` or `//!` comment."""
    pending: list[tuple[Node, tuple[str, ...]]] = [(rust.parse(data), ())]
    while pending:
        holder, path = pending.pop()
        outer: list[Node] = []
        yield from _rust_blocks(
            [
                n
                for n in holder.children
                if syntax.text(n).startswith("//!") and n.type == "line_comment"
            ],
            path or ("crate",),
            data,
        )
        for node in holder.named_children:
            if node.type == "line_comment" and re.match(r"///(?!/)", syntax.text(node)):
                outer.append(node)
            elif not node.type.endswith(("comment", "attribute_item")):
                written = syntax.field(node, "name") or syntax.field(node, "type").partition("<")[0]
                own = (*path, written.rpartition("::")[2] or node.type)
                yield from _rust_blocks(outer, own, data)
                outer = []
                if node.type != "function_item" and (body := node.child_by_field_name("body")):
                    pending.append((body, own))


def _rust_blocks(comments: list[Node], path: tuple[str, ...], data: bytes) -> Iterator[DocTest]:
    lines = textwrap.dedent("\n".join(syntax.text(comment)[3:].rstrip() for comment in comments))
    for block in MarkdownIt("commonmark").parse(lines) if comments else ():
        words = sorted(re.findall(r"[^\s,]+", block.info))
        is_rust = "rust" in words or all(map(_RUST_FENCE.fullmatch, words))
        if block.type in ("fence", "code_block") and block.map and is_rust:
            # A leading `#` only hides a line from the reader.
            source = re.sub(r"^\s*#(?: |$)", "", block.content, flags=re.M).encode()
            text = CanonicalText(source, rust.outline("", source).rewrites).between(0, len(source))
            line = data.count(b"\n", 0, comments[block.map[0]].start_byte) + 1
            yield DocTest(path, line, " ".join([*(word for word in words if word != "rust"), text]))


def in_python(data: bytes) -> Iterator[DocTest]:
    """One for each docstring that holds examples, as doctest runs them together."""
    if not python.LANGUAGE.is_valid or not python.LANGUAGE.is_valid(data):
        return
    pending: list[tuple[ast.AST, tuple[str, ...]]] = [(ast.parse(data), ())]
    while pending:
        node, path = pending.pop()
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            path = path if isinstance(node, ast.Module) else (*path, node.name)
            if examples := _PYTHON_EXAMPLE.findall(ast.get_docstring(node) or ""):
                text = _PYTHON_COMMENT.sub(r"\1", "\n".join(map(textwrap.dedent, examples)))
                yield DocTest(path or ("module",), node.body[0].lineno, text)
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            pending += [(child, path) for child in ast.iter_child_nodes(node)]


FINDERS = {rust.LANGUAGE: in_rust, python.LANGUAGE: in_python}
