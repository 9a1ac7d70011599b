"""JavaScript's and TypeScript's operators and probes."""

import json
import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from xtask.core import digest
from xtask.languages.javascript import outline
from xtask.parsing import operators, syntax
from xtask.parsing.operators import Edit, Mutator, Site

_DECLARED = {"function_declaration", "generator_function_declaration", "method_definition"}
_UNNAMED = {"arrow_function", "function_expression", "generator_function"}
_FUNCTIONS = _DECLARED | _UNNAMED

_LEFT_ALONE = {
    *("import_statement", "decorator", "formal_parameters", "enum_declaration", "literal_type"),
    *("type_annotation", "type_alias_declaration", "type_arguments", "type_parameters"),
    *("interface_declaration", "ambient_declaration"),
}
_SWITCHED_OFF = re.compile(r"\(\s*(?:false|0|import\.meta\.vitest)\s*\)")
_IS_MAIN = re.compile(r"require\.main\b|import\.meta\.(?:url|main)\b")
_SWAPS = operators.SWAPS | {"===": "!==", "!==": "==="}
_LISTS = {"statement_block", "program", "switch_case", "switch_default"}
_ACTIONS = {"call_expression", "await_expression", "update_expression", "yield_expression"}
_ACTIONS |= {"assignment_expression", "augmented_assignment_expression", "unary_expression"}
# A statement that is part of how modules and classes are put together.
_WIRING = re.compile(r"(?:super|require)\s*\(|(?:module\.)?exports\b|[\w$.]+\.prototype\b")
_RESULTS = {
    **dict.fromkeys(("string", "template_string"), ('""',)),
    **dict.fromkeys(("true", "false", "number", "null", "undefined", *_UNNAMED), ()),
    "array": ("[]",),
    "object": ("({})",),
}
_STEPS = {"trim", "trimStart", "trimEnd", "toLowerCase", "toUpperCase", "replace", "replaceAll"}
_STEPS |= {"normalize", "padStart", "padEnd", "slice", "substring", "filter", "sort", "reverse"}
_COMPARISONS = {"<", "<=", ">", ">=", "==", "!=", "===", "!==", "!", "in", "instanceof"}
# A declaration at the end moves no line, and is hoisted. Tests mock `fs` by its import.
_REPORTER = """
;function __xtaskProbe(marker) {
  if (__xtaskProbe[marker]) return;
  __xtaskProbe[marker] = true;
  try {
    (globalThis.process.getBuiltinModule || require)("fs").mkdirSync(marker);
  } catch (error) {}
}
function __xtaskWatch(marker, afar) {
  const text = Function.prototype.toString;
  function toString() {
    const source = text.call(this);
    for (const name of source.match(new RegExp(marker.split("/").pop() + "\\\\d+", "g")) || [])
      __xtaskProbe(marker.replace(/[^/]*$/, name) + afar);
    return source;
  }
  toString[marker] = true;
  try {
    if (!text[marker]) Function.prototype.toString = toString;
  } catch (error) {}
}
"""


class JavaScriptMutator(Mutator):
    FUNCTIONS = _FUNCTIONS
    LOOPS = frozenset({"while_statement", "do_statement"})
    WIRING = r"(?:const|let|var)\b[^=]*= ?require\(|module\.exports ?= ?\{|export [{*]|.use \w+\W+$"
    REPORTS_LOADING = True

    def name_of(self, node: Node) -> str:
        if node.type in _DECLARED or node.type.endswith(("class", "class_declaration")):
            is_a_setter = any(child.type == "set" for child in node.children)
            return syntax.field(node, "name") + (" (setter)" if is_a_setter else "")
        parent = node.parent if node.type in _UNNAMED else None
        if parent is None:
            return ""
        if parent.type == "variable_declarator":
            return syntax.field(parent, "name")
        if any(outer.type in _FUNCTIONS for outer in syntax.outwards(parent)):
            return ""
        if parent.type == "arguments" and parent.parent:
            strings = (
                syntax.text(child)[1:-1] for child in parent.children if child.type == "string"
            )
            title = f"{self.callee(parent.parent).rpartition('.')[2]} {next(strings, '')}".strip()
            return f"(callback of {digest.visible(title[:60])})"
        named = (syntax.field(parent, field) for field in ("key", "name", "property", "left"))
        return re.sub(r"^(?:module\.)?exports\.", "", next(filter(None, named), "(default)"))

    def is_left_alone(self, node: Node) -> bool:
        if node.type == "if_statement" and not node.child_by_field_name("alternative"):
            return bool(_SWITCHED_OFF.fullmatch(syntax.field(node, "condition")))
        if node.type == "parenthesized_expression" and operators.is_field(node, "condition"):
            return bool(_IS_MAIN.search(syntax.text(node)))
        return node.type in _LEFT_ALONE

    def site(self, node: Node, data: bytes) -> Site | None:
        parent = operators.parent_type(node)
        if node.type.endswith(("_statement", "_declaration")):
            if parent in _LISTS:
                return Site.of(node, "{};")
            if _is_a_branch(node):
                return Site.of(node, "{{};", "}")
        if parent == "arrow_function" and _is_a_result(node):
            return Site.of(node, "({},", ")")
        return None

    def edits(self, node: Node) -> Iterator[Edit]:
        parent = operators.parent_type(node)
        if node.type in ("if_statement", "while_statement", "ternary_expression"):
            condition = node.child_by_field_name("condition")
            if condition and not self.is_left_alone(condition):
                is_bare = node.type == "ternary_expression"
                inner = condition if is_bare else operators.statements(condition)[0]
                yield from operators.forced(
                    inner, "false", "true", of_a_loop=node.type in self.LOOPS
                )
        if (parent in _LISTS or _is_a_branch(node)) and _can_be_deleted(node):
            yield Edit("delete a statement", node, ";")
        if node.type in ("binary_expression", "augmented_assignment_expression"):
            yield from operators.swapped(node, _SWAPS)
        elif node.type in ("true", "false", "number") and parent != "subscript_expression":
            yield from operators.flipped(node)
        elif node.type == "string" and parent == "variable_declarator" and node.named_children:
            yield Edit("flip a literal", node, '""', node.parent)
        elif node.type == "call_expression" and parent != "expression_statement":
            yield from operators.skipped(node, _STEPS)
        if _is_a_result(node):
            result = operators.bare(node)
            is_a_test = syntax.field(result, "operator") in _COMPARISONS
            values = ("false", "true") if is_a_test else _RESULTS.get(result.type, ("undefined",))
            yield from operators.replaced(node, *values)

    def probe(self, marker: str) -> str:
        # A function may be sent as text to where the reporter is not, as to a browser.
        return f'typeof __xtaskProbe=="function"&&__xtaskProbe({json.dumps(marker)})'

    def with_probes(self, path: str, data: bytes, loaded: str) -> bytes:
        """From the start, to take a function's text reports the probes in it."""
        marker = posixpath.join(posixpath.dirname(loaded), operators.MARKER)
        opening = (
            f"{self.probe(loaded)};__xtaskWatch({json.dumps(marker)},{json.dumps(operators.AFAR)});"
        )
        statements = operators.statements(outline.outline(path, data).root)
        start = next(node.start_byte for node in statements if not _must_lead(node))
        return data[:start] + opening.encode() + data[start:] + _REPORTER.encode()

    def lenient(self, path: str, data: bytes) -> bytes:
        if not path.endswith(("ts", "tsx")):
            return data
        return re.sub(rb"\A(?:#!.*\n)?", rb"\g<0>// @ts-nocheck\n", data)


def _must_lead(statement: Node) -> bool:
    """True of `#!`, of directives such as "use strict", and of imports, which tools look for."""
    kinds = [child.type for child in statement.named_children]
    return statement.type in ("hash_bang_line", "import_statement") or kinds == ["string"]


def _is_a_branch(node: Node) -> bool:
    """True of a statement that stands without braces under an `if`, an `else` or a loop."""
    if not node.type.endswith("_statement"):
        return False
    parent = operators.parent_type(node)
    is_a_body = parent != "labeled_statement" and operators.is_field(node, "consequence", "body")
    return is_a_body or parent == "else_clause"


def _is_a_result(node: Node) -> bool:
    parent = operators.parent_type(node)
    if parent == "arrow_function":
        return node.type != "statement_block" and operators.is_field(node, "body")
    return parent == "return_statement" and node.type != "comment"


def _can_be_deleted(node: Node) -> bool:
    if node.type == "return_statement":
        return not operators.statements(node)
    if node.type != "expression_statement":
        return node.type in ("throw_statement", "continue_statement")
    return node.named_children[0].type in _ACTIONS and not _WIRING.match(syntax.text(node))
