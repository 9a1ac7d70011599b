"""Python: the functions and classes that pytest collects by default."""

import ast
import re
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Node

from xtask.parsing import syntax
from xtask.parsing.syntax import Found, Outline

_QUERY = """
(comment) @comment
(string) @literal
(line_continuation) @continuation
(block) @block
(tuple) @tuple
(parenthesized_expression) @brackets
(subscript "," . "]") @subscript
(concatenated_string) @concatenation
(string (interpolation)) @interpolated
(with_clause ["(" ")"] @idle)
(with_clause "," @idle . ")")
"""
_BRANCHES = {"if_statement", "elif_clause", "else_clause", "try_statement", "except_clause"}
_ENCLOSURES = {"assert_statement", "return_statement", "if_statement", "while_statement"}
_ENCLOSURES |= {"assignment", "keyword_argument", "argument_list", "pair", "list"}
_FINER_ENCLOSURES = {"lambda", "for_statement", "elif_clause", "augmented_assignment", "with_item"}
_CONTAINERS = {*_BRANCHES, "with_statement", "block", "ERROR"}


def outline(path: str, data: bytes) -> Outline:
    root = syntax.parse(tree_sitter_python.language, data)
    nesting, found, names = syntax.Nesting(path, data), [], []
    for declared, name in _definitions(root):
        nesting.enter(declared.start, declared.end)
        found.append(declared)
        names.append(name)
    captured = syntax.capture(tree_sitter_python.language, _QUERY, root)
    comments = captured.get("comment", [])
    rewrites = [syntax.blank(node) for node in comments + captured.get("continuation", [])]
    rewrites += [syntax.literal(node, _value(node)) for node in captured.get("literal", [])]
    rewrites += [syntax.mark(node.start_byte, "@") for node in captured.get("tuple", [])]
    for node in captured.get("brackets", []):
        rewrites += syntax.idle_brackets(node, _ENCLOSURES)
    for block in captured.get("block", []):
        rewrites += _structure(block)
    rewrites += map(syntax.blank, names)
    return Outline(root, found, comments, rewrites, finer=list(_finer(captured)))


def _finer(captured: dict[str, list[Node]]) -> Iterator[syntax.Rewrite]:
    for node in captured.get("subscript", []):
        # `d[1,]` looks up a tuple.
        if len(node.children_by_field_name("subscript")) == 1:
            yield syntax.mark(node.end_byte - 1, "@")
    yield from map(syntax.blank, captured.get("idle", []))
    for node in captured.get("brackets", []):
        yield from syntax.idle_brackets(node, _FINER_ENCLOSURES, unless={"named_expression"})
    for node in captured.get("interpolated", []):
        yield syntax.literal(node, _with_one_quote(node))
    for node in captured.get("concatenation", []):
        strings = (child for child in node.named_children if child.type == "string")
        parts = [_with_one_quote(string).partition(":") for string in strings]
        prefix = max(prefix for prefix, _, _ in parts)
        # Plain text without braces means the same in an f-string.
        if all(
            kind == prefix or (prefix == "f" and not re.search("[{}]", text))
            for kind, _, text in parts
        ):
            yield syntax.literal(node, f"{prefix}:{''.join(text for _, _, text in parts)}")


def _with_one_quote(string: Node) -> str:
    """A string's value, the same for either kind of quote within the braces of an f-string."""
    value = _value(string)
    for slot in (child for child in string.named_children if child.type == "interpolation"):
        if "'" not in syntax.text(slot):
            value = value.replace(syntax.text(slot), syntax.text(slot).replace('"', "'"))
    return value


def _structure(block: Node) -> Iterator[syntax.Rewrite]:
    """Spells out the ends of statements and blocks, since indentation is layout."""
    for statement in block.named_children:
        if statement.type == "comment":
            continue
        lone = statement.named_child(0) if statement.named_child_count == 1 else None
        if statement.type == "expression_statement" and lone and lone.type == "string":
            yield syntax.blank(statement)
        else:
            yield syntax.mark(statement.end_byte, ";")
    yield syntax.mark(block.end_byte, "$")


def _definitions(root: Node) -> Iterator[tuple[Found, Node]]:
    pending = [(node, False) for node in reversed(root.named_children)]
    while pending:
        node, conditional = pending.pop()
        if node.type in _CONTAINERS:
            conditional = conditional or node.type in _BRANCHES
            pending += [(child, conditional) for child in reversed(node.named_children)]
            continue
        definition = node.child_by_field_name("definition") or node
        name = definition.child_by_field_name("name")
        if name is None:
            continue
        title = syntax.text(name)
        decorators = " ".join(syntax.text(child) for child in node.children[:-1])
        span = (node.start_byte, node.end_byte, name.end_byte)
        if definition.type == "function_definition":
            if title.startswith("test") and not re.search(r"@[\w.]*fixture\b", decorators):
                repeats = "parametrize" in decorators
                yield Found("test", title, *span, (), conditional, repeats), name
        elif _is_collected(definition, title):
            yield Found("suite", title, *span, (), conditional), name
            body = definition.child_by_field_name("body")
            if body:
                pending.append((body, conditional))


def _is_collected(definition: Node, title: str) -> bool:
    bases, body = syntax.field(definition, "superclasses"), syntax.field(definition, "body")
    abstract = re.search(r"\bABC", bases) and "abstractmethod" in body
    opts_out = "__test__" in body and re.search(r"^[^\S\n]*+__test__\s*=\s*False", body, re.M)
    return (title.startswith("Test") or "TestCase" in bases) and not (abstract or opts_out)


def _value(node: Node) -> str:
    """A string's prefix and content, the same for either kind of quote."""
    source, opening = syntax.text(node), syntax.text(node.child(0))
    prefix = opening.rstrip("'\"")
    quote = len(opening) - len(prefix)
    content = source[len(opening) : len(source) - quote]
    if "r" not in prefix.lower():
        content = re.sub(r"\\(['\"])|(\\.)", lambda found: found[1] or found[2], content)
    return f"{prefix.lower()}:{content}"


def is_valid(data: bytes) -> bool:
    """True if Python's own parser takes it. The grammar is lax about indentation."""
    try:
        ast.parse(data)
    except (SyntaxError, ValueError):
        return False
    return True
