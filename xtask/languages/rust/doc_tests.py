"""Finds the examples in doc comments, which rustdoc tests."""

import re
import textwrap
from collections.abc import Iterator

from markdown_it import MarkdownIt
from tree_sitter import Node

from xtask.languages.rust import outline
from xtask.parsing import syntax
from xtask.parsing.canonical import CanonicalText
from xtask.parsing.syntax import DocTest

# The words of a fence that rustdoc still takes for Rust.
_RUST_FENCE = re.compile(
    r"rust|ignore.*|should_panic|no_run|compile_fail|edition\d+|test_harness|standalone_crate|E\d+"
)


def find(data: bytes) -> Iterator[DocTest]:
    """One for each block of Rust in a `///` or `//!` comment."""
    pending: list[tuple[Node, tuple[str, ...]]] = [(outline.parse(data), ())]
    while pending:
        holder, path = pending.pop()
        outer: list[Node] = []
        comments = (node for node in holder.children if node.type == "line_comment")
        inner = [comment for comment in comments if syntax.text(comment).startswith("//!")]
        yield from _blocks(inner, path or ("crate",), data)
        for node in holder.named_children:
            if node.type == "line_comment" and re.match(r"///(?!/)", syntax.text(node)):
                outer.append(node)
            elif not node.type.endswith(("comment", "attribute_item")):
                written = syntax.field(node, "name") or syntax.field(node, "type").partition("<")[0]
                item = (*path, written.rpartition("::")[2] or node.type)
                yield from _blocks(outer, item, data)
                outer = []
                if node.type != "function_item" and (body := node.child_by_field_name("body")):
                    pending.append((body, item))


def _blocks(comments: list[Node], path: tuple[str, ...], data: bytes) -> Iterator[DocTest]:
    lines = textwrap.dedent("\n".join(syntax.text(comment)[3:].rstrip() for comment in comments))
    for block in MarkdownIt("commonmark").parse(lines) if comments else ():
        words = sorted(re.findall(r"[^\s,]+", block.info))
        is_rust = "rust" in words or all(map(_RUST_FENCE.fullmatch, words))
        if block.type in ("fence", "code_block") and block.map and is_rust:
            # A leading `#` only hides a line from the reader.
            source = re.sub(r"^\s*#(?: |$)", "", block.content, flags=re.M).encode()
            text = CanonicalText(source, outline.outline("", source).rewrites).between(
                0, len(source)
            )
            line = data.count(b"\n", 0, comments[block.map[0]].start_byte) + 1
            yield DocTest(path, line, " ".join([*(word for word in words if word != "rust"), text]))
