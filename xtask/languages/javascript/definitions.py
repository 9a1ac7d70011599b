"""JavaScript and TypeScript: the statements of a file and its suites, in ES and CJS modules."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from xtask.parsing import syntax
from xtask.parsing.definitions import ANY, TOP, Builder, Definition, Link, Role

_VARIABLES = {"lexical_declaration", "variable_declaration"}
_FUNCTIONS = {"arrow_function", "function_expression", "generator_function", "class"}
_CALLS = {"call_expression", "await_expression", "new_expression"}
_INERT = {"comment", "empty_statement", "hash_bang_line", "ambient_declaration"}
# `require('./a')`, `await import('./a')`, `require('./a').b`
_LOAD = re.compile(
    r"""(?:await\s+)?(?:require|import)\(\s*["']([^"']+)["'],?\s*\)((?:\.[\w$]+)*)"""
)
# `module.exports`, `exports.a`, `module.exports.a`
_EXPORTS = re.compile(r"(?:module\.)?exports(?:\.([\w$]+))?")
# A value that changes something as it is made: `vi.spyOn(a, 'b')`, `(a.b = c)`.
_HAS_EFFECTS = re.compile(
    r"\b(?:spyOn|mock\w*|doMock|stub\w*|assign|defineProperty|useFakeTimers|(?:before|after)\w*)\("
    r"|\.[\w$]+=(?![=>])"
)
# A suite or a parent test with nothing but its name and its body: `describe(,async(t)=>)`.
_PLAIN_SUITE = re.compile(r"(?:await )?[\w$.]+\(,(?:async ?)?(?:function)?\([\w$]*\)(?:=>)?,?\)")


def define(root: Node, builder: Builder) -> None:
    _statements(root, TOP, builder, test_only=False)


def _statements(block: Node, scope: int, builder: Builder, *, test_only: bool) -> None:
    builder.place_tests(block.start_byte, block.end_byte, scope)
    for node in block.named_children:
        if node.type in _INERT:
            continue
        if builder.tests_in(node.start_byte, node.end_byte):
            _suite(node, scope, builder, test_only=test_only)
            continue
        first = len(builder.definitions)
        _statement(node, scope, builder)
        if test_only:
            builder.definitions[first:] = [
                d._replace(test_only=True) for d in builder.definitions[first:]
            ]


def _suite(node: Node, scope: int, builder: Builder, *, test_only: bool) -> None:
    """A statement with tests in it: a suite, a loop, a function. What is around them counts too."""
    if _is_a_lone_test(node, builder):
        return
    holes = list(_bodies(node, builder))
    inner, names = builder.new_scope(), tuple(_declared_names(node))
    frame = builder.of(node, names[0] if names else _label(node), scope, holes)
    test_only = test_only or frame.text.startswith("if(import.meta.vitest")
    trivial = bool(_PLAIN_SUITE.fullmatch(frame.text))
    builder.add(frame._replace(names=names, inner=inner, trivial=trivial, test_only=test_only))
    for hole in holes:
        if hole.type == "statement_block":
            _statements(hole, inner, builder, test_only=test_only)
        else:
            builder.place_tests(hole.start_byte, hole.end_byte, inner)


def _is_a_lone_test(node: Node, builder: Builder) -> bool:
    """True of one test with none inside it, and nothing around it but `await` and `;`."""
    inside = builder.tests_in(node.start_byte, node.end_byte)
    test = builder.found[inside[0]]
    code = [child for child in node.children if child.type != "comment"]
    end = code[-1].end_byte if code else node.end_byte
    around = test.start - node.start_byte + end - test.end
    is_bare = node.type in ("expression_statement", "call_expression") and around <= len("await ;")
    is_within = node.start_byte <= test.start and test.end <= end
    return len(inside) == 1 and test.kind == "test" and is_bare and is_within


def _bodies(node: Node, builder: Builder) -> Iterator[Node]:
    """The outermost blocks that hold tests, and the tests that stand in none, in source order."""
    pending = list(reversed(node.named_children))
    while pending:
        child = pending.pop()
        if not builder.tests_in(child.start_byte, child.end_byte):
            continue
        if child.type == "statement_block" or _is_a_lone_test(child, builder):
            yield child
        else:
            pending += reversed(child.named_children)


def _statement(node: Node, scope: int, builder: Builder) -> None:
    if node.type == "import_statement":
        _import(node, scope, builder)
    elif node.type == "export_statement":
        _export(node, scope, builder)
    elif node.type in _VARIABLES:
        for declarator in node.named_children:
            if declarator.type == "variable_declarator":
                _variable(declarator, scope, builder)
    elif names := tuple(_declared_names(node)):
        builder.add(builder.of(node, names[0], scope)._replace(names=names))
    elif not _common_js_export(node, scope, builder) and not _is_a_directive(node):
        builder.add(builder.of(node, _label(node), scope)._replace(always=True))


def _import(node: Node, scope: int, builder: Builder) -> None:
    module = syntax.field(node, "source")[1:-1]
    clause = next((child for child in node.named_children if child.type == "import_clause"), None)
    if not module:
        # `import a = require('./a')`, whose file is found by its name in the text.
        builder.add(builder.of(node, "import", scope)._replace(always=True))
    elif clause is None:
        builder.add_import(node, scope, "", Link(module))
    for part in clause.named_children if clause else ():
        if part.type == "identifier":
            builder.add_import(node, scope, syntax.text(part), Link(module, ("default",)))
        elif part.type == "namespace_import":
            builder.add_import(node, scope, syntax.text(part.named_children[-1]), Link(module))
        else:
            _specifiers(node, part, module, scope, builder)


def _export(node: Node, scope: int, builder: Builder) -> None:
    module = syntax.field(node, "source")[1:-1]
    declaration = node.child_by_field_name("declaration")
    parts = {child.type: child for child in node.children}
    if "default" in parts or "=" in parts:
        names = ("default", *(_declared_names(declaration) if declaration else ()))
        builder.add(builder.of(node, names[-1], scope)._replace(names=names))
    elif declaration:
        _statement(declaration, scope, builder)
    elif "export_clause" in parts:
        _specifiers(node, parts["export_clause"], module, scope, builder)
    else:
        alias = parts.get("namespace_export")
        builder.add_import(
            node, scope, syntax.text(alias.children[-1]) if alias else ANY, Link(module)
        )


def _specifiers(statement: Node, listing: Node, module: str, scope: int, builder: Builder) -> None:
    """The names in the braces of `import {a as b}` or `export {a as b}`."""
    for specifier in listing.named_children:
        original = syntax.field(specifier, "name")
        name = syntax.field(specifier, "alias") or original
        if original and (module or name != original):
            builder.add_import(statement, scope, name, Link(module, (original,)))


def _variable(declarator: Node, scope: int, builder: Builder) -> None:
    target, value = (declarator.child_by_field_name(name) for name in ("name", "value"))
    assert target
    is_short = value and value.end_byte - value.start_byte < 300
    loaded = _LOAD.fullmatch(syntax.text(value)) if is_short else None
    picked = _picked(target)
    if loaded and picked:
        for name, path in picked.items():
            builder.add_import(
                declarator, scope, name, Link(loaded[1], (*loaded[2].split(".")[1:], *path))
            )
        return
    names = tuple(_bound_names(target))
    definition = builder.of(declarator, ", ".join(names), scope)
    has_effects = bool(value and value.type not in _FUNCTIONS and _has_effects(definition))
    role: Role = "call" if value and value.type in _CALLS else "code"
    builder.add(definition._replace(names=names, always=has_effects, role=role))


def _has_effects(definition: Definition) -> bool:
    """True if a value changes something before any function in it begins."""
    return bool(_HAS_EFFECTS.search(re.split(r"=>|\bfunction\b|\)\{", definition.text)[0]))


def _picked(target: Node) -> dict[str, tuple[str, ...]]:
    """The names that `a` or `{a, b: c}` binds, each with what it takes. Other patterns: none."""
    if target.type == "identifier":
        return {syntax.text(target): ()}
    picked: dict[str, tuple[str, ...]] = {}
    for part in target.named_children:
        pair = re.fullmatch(r"([\w$]+)(?:\s*:\s*([\w$]+))?", syntax.text(part))
        if pair and target.type == "object_pattern":
            picked[pair[2] or pair[1]] = (pair[1],)
        elif part.type != "comment":
            return {}
    return picked


def _common_js_export(statement: Node, scope: int, builder: Builder) -> bool:
    """Adds what an assignment to `exports` defines. False if the statement is no such one."""
    assignment = statement.named_child(0) if statement.named_child_count else None
    if assignment is None or assignment.type != "assignment_expression":
        return False
    target = _EXPORTS.fullmatch(syntax.field(assignment, "left"))
    value = assignment.child_by_field_name("right")
    if not (target and value):
        return False
    members = [member for member in value.named_children if member.type != "comment"]
    keys = [
        syntax.field(member, "key") or syntax.field(member, "name") or syntax.text(member)
        for member in members
    ]
    if not target[1] and value.type == "object" and all(key.isidentifier() for key in keys):
        for key, member in zip(keys, members, strict=True):
            if member.type != "shorthand_property_identifier":
                builder.add(builder.of(member, key, scope)._replace(names=(key,)))
    else:
        # Without a name it may export anything, in place of whatever the file defines.
        name = target[1] or "default"
        definition = builder.of(statement, target[0], scope)
        builder.add(
            definition._replace(names=(name,), always=not target[1] and value.type == "object")
        )
    return True


def _declared_names(node: Node) -> Iterator[str]:
    if node.type == "export_statement":
        if any(child.type == "default" for child in node.children):
            yield "default"
        node = node.child_by_field_name("declaration") or node
    if node.type in _VARIABLES:
        targets = (child.child_by_field_name("name") for child in node.named_children)
        yield from (name for target in targets if target for name in _bound_names(target))
    elif node.type.endswith(("_declaration", "_signature")) and (
        name := syntax.field(node, "name")
    ):
        yield name


def _bound_names(target: Node) -> list[str]:
    return re.findall(r"[^\W\d][\w$]*|\$[\w$]*", syntax.text(target))


def _is_a_directive(statement: Node) -> bool:
    return statement.type == "expression_statement" and statement.children[0].type == "string"


def _label(node: Node) -> str:
    """How a statement begins: `beforeEach`, `describe.each`, `for`."""
    start = re.match(r"(?:await\s+)?([\w$.]*)", syntax.text(node)[:80])
    return (start and start[1]) or "statement"
