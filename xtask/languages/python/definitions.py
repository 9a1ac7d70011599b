"""Python: the statements of a module and of its classes, with pytest's and unittest's hooks."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from xtask.parsing import syntax
from xtask.parsing.definitions import ANY, TOP, Builder, Definition, Link

_IMPORTS = {"import_statement", "import_from_statement"}
_BLOCKS = {"if_statement", "try_statement", "with_statement", "for_statement", "while_statement"}
# What a runner calls or reads unasked: `setUp`, `setup_method`, `pytestmark`, `__init__`.
_HOOK = re.compile(
    r"(?:async)?(?:set_?up|tear_?down)(?:_?(?:module|class|function|method))?|pytest_\w+|pytestmark"
    r"|load_tests|__(?!all__|doc__|author__|version__)\w+__",
    re.I,
)
# What unittest, and the test classes of Django, Flask and Tornado, call or read on a class.
_CLASS_HOOK = re.compile(
    r"run|fail|failureException|subTest|_callTestMethod|_baseAssertEqual"
    r"|assert(?:List|Tuple|Sequence|Set|Dict|MultiLine)Equal"
    r"|setUpTestData|fixtures|create_app|get_app"
)
_FIXTURE = re.compile(r"[@=][\w.]*fixture\b")
# Any other decorator may put its function into a table that a test reads.
_INERT_DECORATOR = re.compile(
    r"@(?:pytest\.|(?:\w+\.)*(?:\w*contextmanager|\w*cache|overload|composite|wraps|patch)\b)"
)
# A value that changes something as it is made: `patch("a").start()`.
_HAS_EFFECTS = re.compile(r"\.(?:start|__enter__)\(\)|\b(?:setattr|register\w*)\(")


def define(root: Node, builder: Builder) -> None:
    _statements(root, TOP, builder)
    in_functions = {definition.span[0] for definition in builder.definitions if definition.link}
    for node in syntax.by_keyword(root, b"import", _IMPORTS):
        if node.start_byte not in in_functions:
            _import(node, TOP, builder)


def _statements(block: Node, scope: int, builder: Builder) -> None:
    builder.place_tests(block.start_byte, block.end_byte, scope)
    for node in block.named_children:
        definition = node.child_by_field_name("definition") or node
        if definition.type == "class_definition":
            _class(node, definition, scope, builder)
        elif definition.type == "function_definition":
            _function(node, syntax.field(definition, "name"), scope, builder)
        elif node.type in _BLOCKS:
            _compound(node, scope, builder)
        elif node.type not in ("comment", "pass_statement", "future_import_statement", *_IMPORTS):
            _simple(node, scope, builder)


def _class(node: Node, definition: Node, scope: int, builder: Builder) -> None:
    name, body = syntax.field(definition, "name"), definition.child_by_field_name("body")
    frame = builder.of(node, f"class {name}", scope, [body] if body else [])
    inner, trivial = builder.new_scope(), frame.text in ("class:", "class():", "class(object):")
    builder.add(frame._replace(names=(name,), inner=inner, role="class", trivial=trivial))
    if body:
        _statements(body, inner, builder)


def _function(node: Node, name: str, scope: int, builder: Builder) -> None:
    function = builder.of(node, name, scope)._replace(names=(name,))
    if imports := list(syntax.by_keyword(node, b"import", _IMPORTS)):
        local = builder.local_scope(function)
        function = function._replace(local=local)
        # After `global a`, an import binds `a` for the whole file.
        is_global = re.search(r"\bglobal ", function.text)
        for statement in imports:
            _import(statement, TOP if is_global else local, builder)
    decorators = [syntax.text(child) for child in node.children if child.type == "decorator"]
    if _FIXTURE.search(" ".join(decorators)):
        builder.add(_as_a_fixture(function, " ".join(decorators)))
        return
    is_a_helper = scope == TOP and not builder.tests_in(node.start_byte, node.end_byte)
    registers = is_a_helper and not all(map(_INERT_DECORATOR.match, decorators))
    builder.add(function._replace(always=registers or _is_a_hook(name, scope)))


def _as_a_fixture(definition: Definition, source: str) -> Definition:
    aliases = re.findall(r"""\bname\s*=\s*["'](\w+)""", source)
    always = bool(re.search(r"\bautouse\s*=(?!\s*False)", source))
    return definition._replace(names=(*definition.names, *aliases), always=always, role="fixture")


def _compound(node: Node, scope: int, builder: Builder) -> None:
    """An `if`, a `try` or the like. It counts for all that it holds."""
    if re.match(r"if\s+__name__\s*==", syntax.text(node)[:40]):
        # It binds nothing for a test, and so counts only where the whole file does.
        builder.add(builder.of(node, "__main__", scope))
        return
    blocks, first = list(_blocks(node)), len(builder.definitions)
    for block in blocks:
        _statements(block, scope, builder)
    inside = [definition for definition in builder.definitions[first:] if definition.scope == scope]
    names = tuple(name for definition in inside for name in definition.names)
    frame = builder.of(node, syntax.text(node.children[0]), scope, blocks)
    builder.add(frame._replace(names=names, always=any(d.always for d in inside), role="branch"))


def _blocks(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type == "block":
            yield child
        elif child.type.endswith("_clause"):
            yield from _blocks(child)


def _simple(node: Node, scope: int, builder: Builder) -> None:
    first = node.named_child(0) if node.type == "expression_statement" else None
    if first and first.type in ("string", "concatenated_string", "ellipsis"):
        return
    targets = []
    while first and first.type in ("assignment", "augmented_assignment"):
        targets.append(syntax.field(first, "left"))
        first = first.child_by_field_name("right")
    if node.type == "type_alias_statement":
        targets = [syntax.text(node.named_child(0)).partition("[")[0]]
    names = tuple(re.findall(r"\w+", " ".join(targets)))
    # `a.b = c` and `a[b] = c` change what is already there.
    only_binds = bool(names) and not re.search(r"[.\[]", "".join(targets))
    always = not only_binds or any(_is_a_hook(name, scope) for name in names)
    label = targets[0] if targets else re.split(r"[\s(]", syntax.text(node)[:80])[0]
    definition = builder.of(node, " ".join(label.split()), scope)
    always = always or bool(_HAS_EFFECTS.search(definition.text))
    definition = definition._replace(names=names if only_binds else (), always=always)
    is_a_fixture = only_binds and _FIXTURE.search(definition.text)
    builder.add(_as_a_fixture(definition, syntax.text(node)) if is_a_fixture else definition)


def _is_a_hook(name: str, scope: int) -> bool:
    return bool(_HOOK.fullmatch(name) or (scope != TOP and _CLASS_HOOK.fullmatch(name)))


def _import(node: Node, scope: int, builder: Builder) -> None:
    source = syntax.field(node, "module_name")
    if any(child.type == "wildcard_import" for child in node.children):
        builder.add_import(node, scope, ANY, Link(source))
    for part in node.children_by_field_name("name"):
        original = syntax.field(part, "name") or syntax.text(part)
        alias, package = syntax.field(part, "alias"), original.partition(".")[0]
        if source:
            builder.add_import(node, scope, alias or original, Link(source, (original,)))
        elif alias or package == original:
            builder.add_import(node, scope, alias or package, Link(original))
        else:
            # `import a.b` binds `a`, and loads `a.b`.
            builder.add_import(node, scope, package, Link(package))
            span = (node.start_byte, node.end_byte)
            builder.add(Definition("", original, span, scope, link=Link(original), trivial=True))
