"""Python's operators and probes. They avoid faults that only crash, which any test notices."""

import re
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Node

from xtask.parsing import operators, syntax
from xtask.parsing.operators import Edit, Mutator, Site

_FUNCTIONS = {"function_definition"}

_LEFT_ALONE = {
    *("import_statement", "import_from_statement", "type", "type_alias_statement", "decorator"),
    *("parameters", "lambda_parameters", "assert_statement", "case_pattern", "string"),
    "future_import_statement",
}
_SWITCHED_OFF = re.compile(r"(?:\w+\.)?TYPE_CHECKING|False|0")
_SWAPS = operators.SWAPS | {"//": "*", "and": "or", "or": "and"}
_SWAPS |= {"in": "not in", "not in": "in", "is": "is not", "is not": "is"}
_BINARY = {"binary_operator", "boolean_operator", "comparison_operator", "augmented_assignment"}
_SEQUENCES = {"string", "concatenated_string", "list", "tuple", "list_comprehension"}
_STEPS = {"strip", "lstrip", "rstrip", "lower", "upper", "casefold", "replace", "expanduser"}
_STEPS |= {"removeprefix", "removesuffix", "ljust", "rjust", "resolve", "copy"}
_RESULTS = {
    **dict.fromkeys(("comparison_operator", "not_operator"), ("False", "True")),
    **dict.fromkeys(("string", "concatenated_string"), ('""',)),
    **dict.fromkeys(("list", "list_comprehension"), ("[]",)),
    **dict.fromkeys(("dictionary", "dictionary_comprehension"), ("{}",)),
    **dict.fromkeys(("true", "false", "integer", "none"), ()),
}
# `posix`, because tests mock `os`.
_REPORTER = """\
def _xtask_probe(marker, seen=set(), mkdir=__import__("posix").mkdir):
    if marker not in seen:
        seen.add(marker)
        try:
            mkdir(marker)
        except OSError:
            pass
"""


class PythonMutator(Mutator):
    FUNCTIONS = _FUNCTIONS
    LOOPS = frozenset({"while_statement"})
    REPORTS_LOADING = True
    CALL = "call"
    WRAPPERS = ("expression_statement", "await")

    def name_of(self, node: Node) -> str:
        if node.type not in (*_FUNCTIONS, "class_definition"):
            return ""
        above = node.prev_named_sibling
        decorator = syntax.text(above) if above and above.type == "decorator" else ""
        accessor = re.search(r"\.(setter|deleter)\b", decorator)
        return syntax.field(node, "name") + (f" ({accessor[1]})" if accessor else "")

    def is_left_alone(self, node: Node) -> bool:
        if node.type == "block" and (parent := node.parent):
            return bool(_SWITCHED_OFF.fullmatch(syntax.field(parent, "condition")))
        if node.type == "assignment":
            return bool(re.fullmatch(r"__\w+__", syntax.field(node, "left")))
        if node.type == "comparison_operator":
            return syntax.text(node.child(0)) == "__name__"
        return node.type in _LEFT_ALONE

    def site(self, node: Node, data: bytes) -> Site | None:
        parent = operators.parent_type(node)
        if parent == "elif_clause" and operators.is_field(node, "condition"):
            return Site.of(node, "{} or (", ")")
        if parent not in ("block", "module") or node.type == "case_clause":
            return None
        before = data[data.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
        return Site.of(node, "{}; " if before.strip() else "{}\n" + before.decode())

    def edits(self, node: Node) -> Iterator[Edit]:
        parent = node.parent
        if parent is None:
            return
        if _is_a_condition(node, parent):
            yield from operators.forced(node, "False", "True", of_a_loop=parent.type in self.LOOPS)
        if _can_be_deleted(node):
            yield Edit("delete a statement", node, "pass")
        if node.type in _BINARY:
            joins = any(operand.type in _SEQUENCES for operand in node.named_children)
            if not (joins and node.type in ("binary_operator", "augmented_assignment")):
                yield from operators.swapped(node, _SWAPS)
        elif node.type in ("true", "false", "integer") and not _is_an_index(node):
            yield from operators.flipped(node)
        elif node.type == "assignment" and (value := node.child_by_field_name("right")):
            literal = operators.bare(value)
            if literal.type == "string" and len(syntax.text(literal)) > len('""'):
                yield Edit("flip a literal", value, '""', node)
        elif node.type == "call" and parent.type != "expression_statement":
            yield from operators.skipped(node, _STEPS)
        elif node.type == "return_statement":
            for result in operators.statements(node):
                values = _RESULTS.get(operators.bare(result).type, ("None",))
                yield from operators.replaced(result, *values)

    def probe(self, marker: str) -> str:
        # A function may be sent as text to where the reporter is not, and may shadow `globals`.
        elsewhere = 'lambda marker: __import__("os").makedirs(marker, exist_ok=True)'
        return f'(lambda: 0).__globals__.get("_xtask_probe", {elsewhere})({marker!a})'

    def with_probes(self, path: str, data: bytes, loaded: str) -> bytes:
        root = syntax.parse(tree_sitter_python.language, data)
        start = next(node.start_byte for node in operators.statements(root) if not _must_lead(node))
        return data[:start] + f"{_REPORTER}{self.probe(loaded)}\n".encode() + data[start:]


def _must_lead(statement: Node) -> bool:
    kinds = [child.type for child in statement.children]
    return statement.type == "future_import_statement" or kinds == ["string"]


def _is_a_condition(node: Node, parent: Node) -> bool:
    if parent.type == "conditional_expression":
        is_one = operators.statements(parent)[1] == node
    else:
        is_one = operators.is_field(node, "condition")
    text = syntax.text(node) if is_one else ""
    return is_one and ":=" not in text and not _SWITCHED_OFF.fullmatch(text)


def _is_an_index(literal: Node) -> bool:
    parent = literal.parent
    whole = parent if parent and parent.type == "unary_operator" else literal
    return operators.parent_type(whole) == "subscript"


def _can_be_deleted(node: Node) -> bool:
    if node.type == "return_statement":
        following = node.parent and operators.parent_type(node.parent) not in _FUNCTIONS
        return bool(following) and not operators.statements(node)
    if node.type != "expression_statement":
        return node.type in ("raise_statement", "delete_statement", "continue_statement")
    inner = node.named_children[0]
    if inner.type != "assignment":
        return inner.type in ("call", "await", "augmented_assignment", "yield")
    target = inner.child_by_field_name("left")
    if target is None or inner.child_by_field_name("right") is None:
        return False
    return target.type in ("attribute", "subscript") or _was_bound(syntax.text(target), node)


def _was_bound(name: str, statement: Node) -> bool:
    """True if the name surely has a value before this statement of a function."""
    word = re.compile(rf"(?<![\w.]){re.escape(name)}(?![\w.\[])")
    node, is_assigned = statement, False
    while (parent := node.parent) and parent.type != "module":
        if parent.type in _FUNCTIONS:
            return is_assigned or bool(word.search(syntax.field(parent, "parameters")))
        earlier = (other for other in parent.named_children if other.end_byte <= node.start_byte)
        targets = (
            syntax.text(other).rpartition(" = ")[0].partition("(")[0]
            for other in earlier
            if other.type == "expression_statement"
        )
        is_assigned = is_assigned or any(map(word.search, targets))
        node = parent
    return False
