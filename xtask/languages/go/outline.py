"""Finds Go's tests: functions, examples with output, suites' methods, and literal subtests."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import tree_sitter_go
from tree_sitter import Node

from xtask.parsing import syntax
from xtask.parsing.definitions import TOP, Builder, Link
from xtask.parsing.syntax import Found, Outline, Rewrite

TEST_FILE = "_test.go"

_QUERY = """
(comment) @comment
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @literal
(statement_list (_) @statement)
"""
# The comments that the toolchain obeys.
_DIRECTIVE = re.compile(r"//(?:go:(?!generate)\w|export |line | ?\+build )")
_OUTPUT = re.compile(r"(?://|/\*)\s*(?:unordered )?output:", re.I)
_BRANCHES = re.compile(r"if_statement|\w+_case")


def parse(data: bytes) -> Node:
    return syntax.parse(tree_sitter_go.language, data)


def outline(path: str, data: bytes) -> Outline:
    root = parse(data)
    captured = syntax.capture(tree_sitter_go.language, _QUERY, root)
    comments = captured.get("comment", [])
    found: list[Found] = []
    rewrites = [syntax.literal(node, _value(node)) for node in captured.get("literal", ())]
    # A line's end is a semicolon.
    statements = (node for node in captured.get("statement", ()) if not node.is_extra)
    rewrites += [syntax.mark(node.end_byte, ";") for node in statements]
    kept = {comment for comment in comments if _DIRECTIVE.match(syntax.text(comment))}
    kept.update(_preambles(root) if b'"C"' in data else ())
    nesting = syntax.Nesting(path, data)
    functions = root.named_children if path.endswith(TEST_FILE) else []
    no_suites = set(_types_that_embed_nothing(functions))
    for function in (node for node in functions if receiver_of(node) not in no_suites):
        name = function.child_by_field_name("name")
        is_an_example = _is_named(syntax.text(name), "Example") and _takes_nothing(function)
        output = _output_of(function, comments, data) if is_an_example else []
        if name and (output or is_a_test(function)):
            kept.update(output)
            for test, title in _with_subtests(function, name, function, nesting):
                found.append(test)
                rewrites.append(syntax.blank(title))
    rewrites += [_spelt(node) if node in kept else syntax.blank(node) for node in comments]
    return Outline(root, found, comments, rewrites)


def define(root: Node, builder: Builder) -> None:
    """A file is its imports, its tests, and all the rest as one piece."""
    holes = []
    for node in root.named_children:
        if node.type == "import_declaration":
            holes.append(node)
            for spec in imports(node):
                module = syntax.field(spec, "path")[1:-1]
                name = imported_as(spec)
                builder.add_import(spec, TOP, "" if name == "_" else name, Link(module))
        elif builder.tests_in(node.start_byte, node.end_byte):
            holes.append(node)
    builder.add(builder.of(root, "the code round the tests", TOP, holes))


def imports(declaration: Node) -> Iterator[Node]:
    for child in declaration.named_children:
        if child.type == "import_spec":
            yield child
        elif child.type == "import_spec_list":
            yield from imports(child)


def imported_as(spec: Node) -> str:
    """The name that an import binds, by convention if it gives none: `yaml` of `a/yaml.v3`."""
    path = re.sub(r"[./]v\d+$", "", syntax.field(spec, "path")[1:-1])
    return syntax.field(spec, "name") or path.rpartition("/")[2].removeprefix("go-")


def receiver_of(method: Node) -> str:
    """The name of a method's type, without its star and its parameters. Empty of a function."""
    receiver = _first_parameter(method, "receiver")
    return "".join(re.findall(r"\w+", syntax.field(receiver, "type"))[:1]) if receiver else ""


def _types_that_embed_nothing(declarations: list[Node]) -> Iterator[str]:
    """A suite embeds its framework's type, so a method of these is no test, whatever its name."""
    for declaration in (node for node in declarations if node.type == "type_declaration"):
        for spec in declaration.named_children:
            kind = spec.child_by_field_name("type")
            if kind and kind.type == "struct_type":
                fields = (n for listed in kind.named_children for n in listed.named_children)
                if all(field.is_extra or syntax.field(field, "name") for field in fields):
                    yield syntax.field(spec, "name")


def _is_named(name: str, prefix: str) -> bool:
    """True of `Test`, `TestA` and `Test_a`, but not of `Testify`."""
    return name.startswith(prefix) and not name[len(prefix) :][:1].islower()


def is_a_test(function: Node) -> bool:
    name = syntax.field(function, "name")
    if function.type == "method_declaration":
        return name.startswith("Test") and _takes_nothing(function)
    parameter = _first_parameter(function, "parameters")
    if function.type != "function_declaration" or parameter is None:
        return False
    is_the_main = name == "TestMain" and not syntax.field(parameter, "type").endswith("T")
    return (_is_named(name, "Test") or _is_named(name, "Fuzz")) and not is_the_main


def _takes_nothing(function: Node) -> bool:
    return not (_first_parameter(function, "parameters") or syntax.field(function, "result"))


def _first_parameter(function: Node, field: str) -> Node | None:
    listed = function.child_by_field_name(field)
    return next((n for n in listed.named_children if not n.is_extra), None) if listed else None


def _output_of(example: Node, comments: list[Node], data: bytes) -> list[Node]:
    """The last group of comments, if it says what the example prints. Only then does that run."""
    group: list[Node] = []
    for comment in comments if example.type == "function_declaration" else ():
        if example.start_byte < comment.start_byte < example.end_byte:
            is_next = group and comment.start_point.row <= group[-1].end_point.row + 1
            is_next = is_next and all(_starts_a_line(each, data) for each in (group[-1], comment))
            group = [*group, comment] if is_next else [comment]
    worded = (text for text in map(syntax.text, group) if text.strip("/ \t"))
    return group if _OUTPUT.match(next(worded, "")) else []


def _starts_a_line(node: Node, data: bytes) -> bool:
    return not data[node.start_byte - node.start_point.column : node.start_byte].strip()


def _with_subtests(
    node: Node, title: Node, function: Node, nesting: syntax.Nesting, handle: str = ""
) -> Iterator[tuple[Found, Node]]:
    """The test and those inside it, each with the node that names it.

    Its `handle` is the `t` or the suite on which it starts subtests. It `repeats` if it starts
    any whose names are only known at run time.
    """
    nesting.enter(node.start_byte, node.end_byte)
    own = _first_parameter(function, "receiver") or _first_parameter(function, "parameters")
    handle = syntax.field(own, "name") if own else handle
    calls = list(_calls_of_run(function))
    literal = [found for call in calls if (found := _subtest(call, handle, function))]
    is_a_subtest = node != function
    around = syntax.outwards(node) if is_a_subtest else ()
    test = Found(
        "test",
        _subtest_name(title) if is_a_subtest else syntax.text(title),
        node.start_byte,
        node.end_byte,
        title.end_byte,
        conditional=any(_BRANCHES.fullmatch(outer.type) for outer in around),
        repeats=len(literal) < len(calls),
    )
    yield test, title
    for call, name, body in literal:
        yield from _with_subtests(call, name, body, nesting, handle)


def _calls_of_run(function: Node) -> Iterator[Node]:
    """The calls of a method `Run`, but for those inside another."""
    body, end = function.child_by_field_name("body"), 0
    for method in syntax.by_keyword(body, b"Run", {"selector_expression"}) if body else ():
        call = method.parent
        if call and call.type == "call_expression" and call.start_byte >= end:
            end = call.end_byte
            yield call


def _subtest(call: Node, handle: str, function: Node) -> tuple[Node, Node, Node] | None:
    """The call with its name and its body, if it is `t.Run("name", …)` and runs at most once."""
    listed = call.child_by_field_name("arguments")
    arguments = [node for node in listed.named_children if not node.is_extra] if listed else []
    if syntax.field(call, "function") != f"{handle}.Run" or len(arguments) != 2:
        return None
    for outer in syntax.outwards(call):
        if outer == function:
            break
        if outer.type in ("for_statement", "func_literal"):
            return None
    return (call, arguments[0], arguments[1]) if _subtest_name(arguments[0]) else None


def _subtest_name(literal: Node) -> str:
    """As Go reports it, with underscores for spaces. Empty if we cannot be sure of that."""
    text = syntax.text(literal)
    name = text[1:-1] if literal.type == "raw_string_literal" else ""
    if literal.type == "interpreted_string_literal":
        with suppress(ValueError):
            name = json.loads(text)
    name = re.sub(r"[ \t\n]", "_", name)
    return name if name.isprintable() else ""


def _value(literal: Node) -> str:
    """A string as it is written between double quotes, and a rune with its own."""
    text = syntax.text(literal)
    if literal.type == "raw_string_literal":
        return json.dumps(text[1:-1], ensure_ascii=False)[1:-1]
    return f"\0{text}" if literal.type == "rune_literal" else text[1:-1]


def _spelt(comment: Node) -> Rewrite:
    return syntax.literal(comment, syntax.text(comment).rstrip())


def _preambles(root: Node) -> Iterator[Node]:
    """The comments above `import "C"`, which are code in C."""
    for node in root.named_children:
        if node.type == "import_declaration" and b'"C"' in (node.text or b""):
            yield from syntax.capture(tree_sitter_go.language, _QUERY, node).get("comment", ())
            above = node.prev_sibling
            while above and above.type == "comment":
                yield above
                above = above.prev_sibling
