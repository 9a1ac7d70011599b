"""Go's operators and probes.

An unused variable or import does not compile, so what a fault replaces stays, as dead code.
"""

import json
import re
from collections.abc import Iterator

from tree_sitter import Node

from xtask.core.model import Operator
from xtask.languages.go import outline
from xtask.parsing import operators, syntax
from xtask.parsing.operators import Edit, Mutator, Site, Splice

_FUNCTIONS = {"function_declaration", "method_declaration", "func_literal"}
_LEFT_ALONE = {
    *("package_clause", "import_declaration", "const_declaration", "type_declaration"),
    *("parameter_list", "type_parameter_list", "type_arguments"),
}
_LOGGING = re.compile(
    r"(?:^|\.)(?:s?log|klog|logger|logrus)\.(?:Print|Trace|Debug|Info|Warn|Error)\w*$", re.I
)
_ACTIONS = {"expression_statement", "assignment_statement", "inc_statement", "dec_statement"}
_ACTIONS |= {"send_statement", "defer_statement", "go_statement"}
_ACTIONS |= {"continue_statement", "break_statement"}
_STEP = re.compile(r"strings\.(?:Trim\w*|To(?:Lower|Upper)|ReplaceAll)")
_PLAIN = re.compile(r"nil|true|false|\d+|[\w.]+\{\}")
_VALUES = {
    "bool": ("false", "true"),
    r"u?int\d*|byte|rune|float\d\d|time\.Duration": ("0", "1"),
    "string": ('""',),
    r"error|any|(?:\*|\[\]|map\[|func\b|chan\b|<-|interface\b).*": ("nil",),
}
_PROBE = re.compile(rb"\b(%s\d+)\.Do\(func" % operators.MARKER.encode())


class GoMutator(Mutator):
    FUNCTIONS = _FUNCTIONS
    LOOPS = frozenset({"for_clause"})
    WRAPPERS = ("expression_statement", "defer_statement")

    def name_of(self, node: Node) -> str:
        if node.type == "func_literal":
            return _name_of_literal(node)
        parts = (
            [outline.receiver_of(node), syntax.field(node, "name")]
            if node.type in _FUNCTIONS
            else []
        )
        return ".".join(filter(None, parts))

    def is_left_alone(self, node: Node) -> bool:
        if node.type == "if_statement" and syntax.field(node, "condition") == "false":
            return not node.child_by_field_name("alternative")
        return node.type in _LEFT_ALONE or node.type.endswith("_type") or self._only_logs(node)

    def site(self, node: Node, data: bytes) -> Site | None:
        if operators.parent_type(node) == "statement_list":
            return Site.of(node, "{};")
        if node.type == "if_statement" and operators.is_field(node, "alternative"):
            return Site.of(node, "{{};", "}")
        return None

    def edits(self, node: Node) -> Iterator[Edit]:
        if operators.parent_type(node) == "statement_list" and self._can_go(node):
            yield Edit("delete a statement", node, "")
        for condition, of_a_loop in _conditions(node):
            yield from operators.forced(condition, "false", "true", of_a_loop=of_a_loop)
        if node.type in ("binary_expression", "assignment_statement"):
            yield from (edit for edit in operators.swapped(node, operators.SWAPS) if _fits(edit))
        elif node.type in ("true", "false", "int_literal") and _is_worth_flipping(node):
            yield from operators.flipped(node)
        elif node.type == "return_statement":
            yield from _other_results(node)
        elif node.type == "call_expression" and _STEP.fullmatch(self.callee(node)):
            arguments = node.child_by_field_name("arguments")
            for text in map(syntax.text, operators.statements(arguments)[:1] if arguments else ()):
                yield from operators.replaced(node, *re.findall(r"^[\w.]+\Z", text))

    def buildable(self, operator: Operator, fault: Splice, site: Site, data: bytes) -> list[Splice]:
        old, statement = data[fault.start : fault.end], data[site.start : site.end]
        if operator == "force a condition":
            sign = b"||" if fault.text == b"true" else b"&&"
            return [fault._replace(text=b"%s %s (%s)" % (fault.text, sign, old))]
        if operator == "delete a statement":
            return [fault._replace(text=b"if false { %s }" % old)]
        if operator == "replace a result" and re.match(rb"return\b", statement):
            return [Splice(site.start, site.start, b"if false { %s }; " % statement), fault]
        if operator == "replace a result":
            return [fault._replace(text=b"[]string{%s, %s}[0]" % (fault.text, old))]
        return [*_spare_imports(data, fault), fault] if operator == "undo a change" else [fault]

    def probe(self, marker: str) -> str:
        once, path = marker.rpartition("/")[2], json.dumps(marker, ensure_ascii=False)
        return f"{once}.Do(func() {{ xtaskos.Mkdir({path}, 0700) }})"

    def with_probes(self, path: str, data: bytes, loaded: str) -> bytes:
        clauses = (n for n in outline.parse(data).children if n.type == "package_clause")
        end = next((clause.end_byte for clause in clauses), 0)
        imports = b'; import xtaskos "os"; import xtasksync "sync"'
        variables = b"\nvar %s xtasksync.Once\n" % b", ".join(dict.fromkeys(_PROBE.findall(data)))
        return data[:end] + imports + data[end:] + variables

    def _only_logs(self, node: Node) -> bool:
        body = node.child_by_field_name("consequence")
        if body and node.named_child_count == 2:
            inside = operators.statements(body)
            return bool(inside) and all(map(self._only_logs, inside))
        return node.type == "expression_statement" and bool(_LOGGING.search(self.callee(node)))

    def _can_go(self, statement: Node) -> bool:
        """A function with results must end in a `return` or a `panic`."""
        if statement.type == "return_statement" or self.callee(statement) == "panic":
            function = _function_round(statement)
            return bool(function) and not _result_types(function) and not _ends(statement, function)
        is_idle = (
            statement.type == "assignment_statement" and syntax.field(statement, "left") == "_"
        )
        return statement.type in _ACTIONS and not is_idle and not self._steadies(statement)

    def _steadies(self, statement: Node) -> bool:
        """True of a lock, a wait, and a sort of what may come from a map.

        Without one, a test would pass or fail by chance.
        """
        called = self.callee(statement)
        if re.match(r"sort\.|slices\.Sort", called):
            return bool(re.search(r"\b(?:range|maps)\b", syntax.text(_function_round(statement))))
        return bool(re.search(r"\.(?:R?Lock|R?Unlock|Wait|Done)$", called))


def _function_round(node: Node) -> Node | None:
    return next((outer for outer in syntax.outwards(node.parent) if outer.type in _FUNCTIONS), None)


def _ends(statement: Node, function: Node | None) -> bool:
    """True of a `return` that is the last statement of the function, and so does nothing."""
    body = function.child_by_field_name("body") if function else None
    is_last = body and operators.statements(body)[-1:] == [statement]
    return bool(is_last) and statement.type == "return_statement"


def _name_of_literal(function: Node) -> str:
    """One outside any other is named after its variable, and the keys that lead to it."""
    if _function_round(function):
        return ""
    holders = (n for n in syntax.outwards(function) if n.type in ("var_spec", "keyed_element"))
    return ".".join(reversed([syntax.text(holder.named_child(0)) for holder in holders]))


def _conditions(node: Node) -> Iterator[tuple[Node, bool]]:
    """What decides whether a branch is taken, each with whether it is a loop's."""
    if node.type in ("if_statement", "for_clause"):
        if condition := node.child_by_field_name("condition"):
            yield condition, node.type == "for_clause"
    elif node.type == "for_statement":
        head = operators.statements(node)[0]
        if head.type not in ("block", "for_clause", "range_clause"):
            yield head, True
    elif node.type == "expression_case" and node.parent and not syntax.field(node.parent, "value"):
        values = node.child_by_field_name("value")
        yield from ((value, False) for value in (operators.statements(values) if values else ()))


def _fits(edit: Edit) -> bool:
    """Strings can only be added."""
    return not (edit.text[0] == "-" and re.search(r'["`]', syntax.text(edit.context)))


def _is_worth_flipping(literal: Node) -> bool:
    """False of an index, which only panics, of a capacity, and of what must have no twin."""
    parent = literal.parent
    outer = parent.parent if parent else None
    if not parent or not outer or parent.type == "index_expression":
        return False
    if outer.type == "keyed_element":
        return not operators.is_field(parent, "key") and syntax.text(literal) != "0"
    is_a_capacity = syntax.field(outer, "function") == "make" and parent.named_child(2) == literal
    return outer.type != "expression_case" and not is_a_capacity


def _other_results(statement: Node) -> Iterator[Edit]:
    listed = operators.statements(statement)
    results = operators.statements(listed[0]) if listed else []
    values = list(map(_values, _result_types(_function_round(statement))))
    if len(results) == len(values):
        for result, others in zip(results, values, strict=True):
            if not _PLAIN.fullmatch(syntax.text(result)):
                yield from operators.replaced(result, *others)
    elif len(results) == 1:
        yield from operators.replaced(results[0], ", ".join(others[0] for others in values))


def _result_types(function: Node | None) -> list[str]:
    result = function.child_by_field_name("result") if function else None
    if not result or result.type != "parameter_list":
        return [syntax.text(result)] if result else []
    return [
        syntax.field(declared, "type")
        for declared in operators.statements(result)
        for _ in range(len(declared.children_by_field_name("name")) or 1)
    ]


def _values(written: str) -> tuple[str, ...]:
    """Plain values of a type, the zero first."""
    written = " ".join(written.split())
    known = (plain for pattern, plain in _VALUES.items() if re.fullmatch(pattern, written))
    return next(known, (f"*new({written})",))


def _spare_imports(data: bytes, fault: Splice) -> Iterator[Splice]:
    """Blanks the names of the imports that only the replaced code used."""
    root = outline.parse(data)
    edited = outline.parse(data[: fault.start] + fault.text + data[fault.end :])
    for declaration in (node for node in root.children if node.type == "import_declaration"):
        for spec in outline.imports(declaration):
            name, path = outline.imported_as(spec), spec.child_by_field_name("path")
            if path and _uses(root, name) and not _uses(edited, name):
                yield Splice(spec.start_byte, path.start_byte, b"_ ")


def _uses(root: Node, package: str) -> bool:
    word = re.escape(package).encode()
    found = syntax.by_keyword(root, word, {"selector_expression", "qualified_type"})
    return any(syntax.text(node.named_child(0)) == package for node in found)
