"""Rust: test functions, inline modules, and macro calls that may make tests."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_rust
from tree_sitter import Node

from xtask.parsing import syntax
from xtask.parsing.syntax import Found, Outline

_QUERY = """
[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @literal
(tuple_expression) @tuple
(match_arm) @arm
(match_arm value: (block) @body)
(closure_expression !return_type body: (block) @body)
(macro_definition) @definition
(where_clause "," @idle .)
(type_arguments "," @idle . ">")
(type_parameters "," @idle . ">")
"""
_TEST_ATTRIBUTE = r"(?:\w+::)*(?:test|rstest|test_case|test_matrix|quickcheck|proptest|\w+_test)"
# `#[tokio::test(…)]`, `#[cfg_attr(unix,test)]`
_MARKS_A_TEST = re.compile(rf"(?:#\[|#\[cfg_attr\(.*,){_TEST_ATTRIBUTE}[](),]")
_TEST_IN_TOKENS = re.compile(r"#\s*\[\s*(?:\w+::)*test\b|\bproptest\b")


class Item(NamedTuple):
    """An item with its attributes, which the grammar makes its siblings and not its children."""

    node: Node
    attributes: tuple[str, ...]
    start: int
    modules: tuple[str, ...]

    @property
    def name(self) -> str:
        return syntax.field(self.node, "name").removeprefix("r#")

    @property
    def body(self) -> Node | None:
        return self.node.child_by_field_name("body") if self.node.type == "mod_item" else None

    @property
    def is_test(self) -> bool:
        marked = any(map(_marks_a_test, self.attributes))
        return marked and self.node.type == "function_item" and "#[template]" not in self.attributes

    @property
    def only_in_tests(self) -> bool:
        return self.is_test or any(map(is_for_tests, self.attributes))

    @property
    def conditional(self) -> bool:
        return any(map(_is_a_condition, self.attributes))


class ModuleLink(NamedTuple):
    """A `mod name;` or an `include!`, with the files that it may mean, the likeliest first."""

    item: Item
    modules: tuple[str, ...]
    files: tuple[str, ...]
    conditional: bool
    only_in_tests: bool
    owns_folder: bool


def outline(path: str, data: bytes) -> Outline:
    root = parse(data)
    nesting, everything = syntax.Nesting(path, data), []
    for item in items(root):
        if item.body:
            nesting.enter(item.start, item.node.end_byte)
        everything.append(item)
    captured = syntax.capture(tree_sitter_rust.language, _QUERY, root)
    comments = captured.get("comment", [])
    rewrites = [syntax.blank(node) for node in comments]
    rewrites += [syntax.literal(node, _value(node)) for node in captured.get("literal", [])]
    rewrites += [syntax.mark(node.start_byte, "@") for node in captured.get("tuple", [])]
    rewrites += _formatting(captured)
    definitions = {syntax.field(node, "name"): node for node in captured.get("definition", [])}
    linked = {link.item.start: link.files for link in _links(path, everything, None)}
    switchable = any(map(_is_a_condition, _inner_attributes(root)))
    found = []
    for item in everything:
        node, name = item.node, item.node.child_by_field_name("name")
        conditional = switchable or item.conditional
        span = (item.start, node.end_byte, name.end_byte if name else node.start_byte)
        if name and (item.is_test or node.type == "mod_item"):
            rewrites.append(syntax.blank(name))
            files = linked.get(item.start, ())
            kind: syntax.Kind = "test" if item.is_test else "suite"
            found.append(Found(kind, item.name, *span, conditional=conditional, files=files))
        elif node.type == "macro_invocation":
            macro = syntax.field(node, "macro")
            made = definitions.get(macro)
            where = (made.start_byte, made.end_byte) if made else None
            sure = bool(_TEST_IN_TOKENS.search(syntax.text(node) + syntax.text(made)))
            found.append(Found("macro", f"{macro}!", *span, (), conditional, sure, where))
    finer = list(map(syntax.blank, captured.get("idle", [])))
    return Outline(root, found, comments, rewrites, finer=finer)


def _formatting(captured: dict[str, list[Node]]) -> Iterator[syntax.Rewrite]:
    """Undoes rustfmt, which by a line's length puts braces round an arm or a closure."""
    for arm in captured.get("arm", []):
        last = arm.children[-1]
        yield syntax.mark(last.start_byte if last.type == "," else arm.end_byte, ",")
        if last.type == ",":
            yield syntax.blank(last)
    for body in captured.get("body", []):
        inner = [child for child in body.named_children if not child.type.endswith("comment")]
        alone = len(inner) == 1 and not syntax.text(inner[0]).endswith(";")
        if alone and body.children[0].type == "{":
            yield from map(syntax.blank, (body.children[0], body.children[-1]))


def parse(data: bytes) -> Node:
    return syntax.parse(tree_sitter_rust.language, data)


def items(root: Node) -> Iterator[Item]:
    """The items of a file and of its inline modules, in source order."""
    pending: list[tuple[Iterator[Node], tuple[str, ...]]] = [(iter(root.named_children), ())]
    attributes: list[Node] = []
    while pending:
        siblings, modules = pending[-1]
        node = next(siblings, None)
        if node is None:
            pending.pop()
        elif node.type == "ERROR":
            pending.append((iter(node.named_children), modules))
        elif node.type == "attribute_item":
            attributes.append(node)
        elif node.type not in ("line_comment", "block_comment", "inner_attribute_item"):
            start = (attributes[0] if attributes else node).start_byte
            if node.type == "expression_statement" and node.named_children:
                node = node.named_children[0]
            item = Item(node, tuple(map(_compact, attributes)), start, modules)
            attributes = []
            if body := item.body:
                item = item._replace(attributes=(*item.attributes, *_inner_attributes(body)))
                pending.append((iter(body.named_children), (*modules, item.name)))
            yield item


def item_of(node: Node) -> Item:
    """Any node as an item, with the attributes above it and those at the top of its body."""
    attributes, above = [], node.prev_named_sibling
    while above and above.type in ("attribute_item", "line_comment", "block_comment"):
        attributes.append(above)
        above = above.prev_named_sibling
    attributes += [child for child in node.named_children[:1] if child.type == "attribute_item"]
    body = node if node.type == "source_file" else node.child_by_field_name("body")
    inner = _inner_attributes(body) if body and node.type in ("source_file", "mod_item") else []
    outer = (_compact(mark) for mark in attributes if mark.type == "attribute_item")
    return Item(node, (*outer, *inner), node.start_byte, ())


def module_links(path: str, data: bytes, owns_folder: bool) -> list[ModuleLink]:
    """The links from a file to others.

    `owns_folder` is true of a crate root, a `mod.rs`, and a file reached by `#[path]`.
    """
    if b"mod" not in data and b"include!" not in data:
        return []
    return list(_links(path, list(items(parse(data))), owns_folder))


def _links(path: str, everything: list[Item], owns_folder: bool | None) -> Iterator[ModuleLink]:
    here = posixpath.dirname(path)
    choices = {True: [here], False: [path.removesuffix(".rs")]}
    bases = choices[False] + choices[True] if owns_folder is None else choices[owns_folder]
    inline = {(*item.modules, item.name): item for item in everything if item.body}
    for item in everything:
        if item.node.type not in ("mod_item", "macro_invocation") or item.body:
            continue
        outer = [inline[item.modules[: depth + 1]] for depth in range(len(item.modules))]
        nested = [next(iter(_paths(module)), module.name) for module in outer]
        folders = [posixpath.join(base, *nested) for base in bases]
        conditional = any(owner.conditional for owner in (*outer, item))
        only_in_tests = any(owner.only_in_tests for owner in (*outer, item))
        source = syntax.text(item.node)
        if included := re.fullmatch(r'include!\s*\(\s*"([^"]+)"\s*\)', source):
            file = posixpath.normpath(posixpath.join(here, included[1]))
            yield ModuleLink(item, item.modules, (file,), conditional, only_in_tests, True)
            continue
        in_macro = item.node.type == "macro_invocation"
        for name in re.findall(r"\bmod\s+(\w+)\s*;", source) if in_macro else [item.name]:
            named = [
                posixpath.normpath(posixpath.join(folder, path))
                for path in _paths(item)
                for folder in (folders if outer else [here])
            ]
            usual = [
                posixpath.join(folder, file)
                for folder in folders
                for file in (f"{name}.rs", f"{name}/mod.rs")
            ]
            modules, files = (*item.modules, name), tuple(named or usual)
            switchable = conditional or in_macro
            yield ModuleLink(item, modules, files, switchable, only_in_tests, bool(named))


def is_for_tests(attribute: str) -> bool:
    """True of `#[cfg(test)]` and `#![cfg(all(not(unix),test))]`, but not of `#[cfg(not(test))]`."""

    def reduced(call: re.Match[str]) -> str:
        return "test" if call[1] in ("cfg", "all", "any") and "test" in call[2].split(",") else ""

    if "cfg(" not in attribute:
        return False
    while (flatter := re.sub(r"(\w+)\(([^()]*)\)", reduced, attribute)) != attribute:
        attribute = flatter
    return attribute in ("#[test]", "#![test]")


def _paths(item: Item) -> list[str]:
    return re.findall(r'[\[,]path="([^"]+)"', "".join(item.attributes))


def _marks_a_test(attribute: str) -> bool:
    """True if the attribute makes a test. The `test` in `any(unix, test)` does not."""
    while (flatter := re.sub(r"(?<!cfg_attr)\([^()]*\)", "", attribute)) != attribute:
        attribute = flatter
    return bool(_MARKS_A_TEST.match(attribute))


def _is_a_condition(attribute: str) -> bool:
    if attribute.startswith("#[cfg_attr("):
        return _marks_a_test(attribute)
    return bool(re.match(r"#!?\[cfg\((?!test\))", attribute))


def _inner_attributes(body: Node) -> list[str]:
    return [_compact(node) for node in body.named_children if node.type == "inner_attribute_item"]


def _compact(attribute: Node) -> str:
    return re.sub(r'("(?:[^"\\]|\\.)*")|\s+', r"\1", syntax.text(attribute))


def _value(node: Node) -> str:
    source = syntax.text(node)
    if node.type != "string_literal":
        return source
    # A backslash at the end of a line drops the indentation that follows, so that is layout.
    return re.sub(r"\\\n\s*|(\\.)", r"\1", source)
