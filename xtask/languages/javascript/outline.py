"""JavaScript and TypeScript: calls of `test`, `it`, `describe` and their relatives."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Node

from xtask.parsing import syntax
from xtask.parsing.syntax import Found, Kind, Outline, Rewrite

_QUERY = """
(comment) @comment
[(string) (regex)] @literal
(pair key: (string) @key)
(template_string [(string_fragment) (escape_sequence)] @literal)
(parenthesized_expression) @brackets
(new_expression !arguments) @bare_new
(call_expression arguments: (arguments . (_))) @call
(import_statement) @import
(variable_declarator) @binding
(arrow_function parameter: (identifier) @parameter)
[(expression_statement) (lexical_declaration) (variable_declaration) (return_statement)
 (throw_statement) (break_statement) (continue_statement) (do_statement)] @statement
"""
_TYPESCRIPT_QUERY = """
(object_type "," @separator)
(interface_body "," @separator)
[(property_signature) (method_signature) (call_signature) (index_signature) (construct_signature)
 (type_alias_declaration) (public_field_definition)] @member
(union_type . "|" @idle)
(intersection_type . "&" @idle)
(parenthesized_expression
  "(" @idle . (as_expression . [(identifier) (object) (array) (call_expression)]) . ")" @idle)
"""
_JAVASCRIPT_QUERY = "(field_definition) @member"
_BRANCH_QUERY = """
(ternary_expression (parenthesized_expression "(" @idle . (binary_expression) . ")" @idle))
"""
_FUNCTIONS: dict[str, Kind] = {
    **dict.fromkeys(("test", "it", "xit", "fit", "xtest", "specify"), "test"),
    **dict.fromkeys(("describe", "suite", "xdescribe", "fdescribe", "context"), "suite"),
}
_MEMBERS: dict[str, Kind] = {"test": "test", "it": "test", "describe": "suite", "suite": "suite"}
_TABLES = {"each", "for"}
_CURRIED = {*_TABLES, "skipIf", "runIf"}
_MODIFIERS = {*_CURRIED, "skip", "todo", "only", "concurrent", "sequential", "shuffle"}
_FAILING = {"fails", "failing", "expectFailure"}
_MODIFIERS |= {*_FAILING, "serial"}
_OFF = {"fixme", "fail"}
# `test.describe('a', `, whose title is known without a run.
_PLAIN_SUITE = re.compile(r"""(?:[\w$]+\.)?describe(?:\.(?:serial|skip))?\(\s*(['"]).*?\1\s*,""")
_HARNESSES = {"node:test", "tap", "tape", "vitest", "@jest/globals"}
_CALLBACKS = {"arrow_function", "function_expression", "generator_function"}
_REPEATERS = {*_CALLBACKS, "function_declaration", "method_definition", "do_statement"}
_REPEATERS |= {"for_statement", "for_in_statement", "while_statement"}
_BRANCHES = {"if_statement", "switch_statement", "ternary_expression", "try_statement"}
_ENCLOSURES = {"return_statement", "throw_statement", "variable_declarator"}
_ENCLOSURES |= {"arguments", "array", "pair"}
# `\u{1F389}`, `\u00e9`, `\x41`, `\n`
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
# What the grammar cannot read, and vitest's manual teaches: `importOriginal<typeof import('a')>();`
_KNOWN_GAP = re.compile(rb"<\s*typeof import\([^()]*\)\s*>\(\);")
# In the title of `it.each`: `%s`, `$row.name`
_TABLE_SLOT = re.compile(r"%[sdifjoOp#$c%]|\$[\w.#]+")


def outline(path: str, data: bytes) -> Outline:
    grammar = _grammar(path)
    root = syntax.parse(grammar, data)
    captured = syntax.capture(grammar, _QUERY, root)
    comments = captured.get("comment", [])
    rewrites = list(map(syntax.blank, comments))
    names, imports = _bindings(captured)
    found: list[Found] = []
    callbacks: set[int] = set()
    nesting = syntax.Nesting(path, data)
    for call in captured.get("call", []):
        if declared := _declaration(call, names, callbacks):
            nesting.enter(call.start_byte, call.end_byte)
            found.append(declared[0])
            rewrites += map(syntax.blank, filter(None, [declared[1]]))
    rewrites += _formatting(captured)
    harmless = [gap.span() for gap in _KNOWN_GAP.finditer(data)] if root.has_error else []
    return Outline(
        root, found, comments, rewrites, frozenset(imports), _finer(grammar, root), harmless
    )


def parse(path: str, data: bytes) -> Node:
    return syntax.parse(_grammar(path), data)


def _formatting(captured: dict[str, list[Node]]) -> Iterator[Rewrite]:
    """Undoes what a formatter may choose: quotes, semicolons and idle brackets."""
    bare = {
        key for key in captured.get("key", []) if re.fullmatch(r"[A-Za-z_$][\w$]*", _value(key))
    }
    for node in captured.get("literal", []):
        literal = syntax.literal(node, _value(node))
        yield literal._replace(text=_value(node)) if node in bare else literal
    for node in captured.get("brackets", []):
        yield from syntax.idle_brackets(node, _ENCLOSURES, unless={"sequence_expression"})
    yield from (syntax.mark(node.end_byte, "()") for node in captured.get("bare_new", []))
    yield from (syntax.mark(node.end_byte, ";") for node in captured.get("statement", []))
    for node in captured.get("parameter", []):
        yield Rewrite(node.start_byte, node.end_byte, f"({syntax.text(node)})")


def _finer(grammar: Callable[[], object], root: Node) -> list[Rewrite]:
    """Undoes more of a formatter's choices: what ends a member, and idle signs in types."""
    is_typed = grammar is not tree_sitter_javascript.language
    query = (_TYPESCRIPT_QUERY if is_typed else _JAVASCRIPT_QUERY) + _BRANCH_QUERY
    captured = syntax.capture(grammar, query, root)
    return [
        *map(syntax.blank, captured.get("idle", []) + captured.get("separator", [])),
        *(syntax.mark(node.end_byte, ";") for node in captured.get("member", [])),
    ]


def _grammar(path: str) -> Callable[[], object]:
    if path.endswith(".tsx"):
        return tree_sitter_typescript.language_tsx
    if path.endswith("ts"):
        return tree_sitter_typescript.language_typescript
    return tree_sitter_javascript.language


def _bindings(captured: dict[str, list[Node]]) -> tuple[dict[str, Kind], set[str]]:
    """The local names that declare tests, and the modules that the file imports."""
    names = dict(_FUNCTIONS)
    imports = set()
    for statement in captured.get("import", []):
        source = statement.child_by_field_name("source")
        if source and not re.match(r"import\s+type\b", syntax.text(statement)):
            imports.add(module := _value(source))
            clause = syntax.text(statement).partition(syntax.text(source))[0]
            whole = re.findall(r"(?:^import|\*\s*as)\s+([\w$]+)", clause)
            names.update(dict.fromkeys(whole if module in _HARNESSES else [], "test"))
            names.update(_renamed(r"([\w$]+)\s+as\s+([\w$]+)", clause))
    for call in captured.get("call", []):
        function = call.child(0)
        if function and function.child_count == 0 and function.text in (b"require", b"import"):
            imports.update(
                _value(argument) for argument in _arguments(call) if argument.type == "string"
            )
    for binding in captured.get("binding", []):
        target, value = (binding.child_by_field_name(field) for field in ("name", "value"))
        if target and value:
            names.update(_bound(target, value, names))
    return names, imports


def _bound(target: Node, value: Node, names: dict[str, Kind]) -> Iterator[tuple[str, Kind]]:
    source = syntax.text(value)[:200]
    # `require('node:test').it`, `await import('tap')`
    loaded = re.fullmatch(r"(?:await )?(?:require|import)\(\s*.(.+?).\s*\)(?:\.(\w+))?", source)
    if target.type == "object_pattern":
        if loaded or source in names:
            yield from _renamed(r"([\w$]+)\s*:\s*([\w$]+)", syntax.text(target))
    elif loaded:
        if loaded[1] in _HARNESSES and (loaded[2] or "test") in _MEMBERS:
            yield syntax.text(target), _MEMBERS[loaded[2] or "test"]
    elif value.type == "ternary_expression":
        choice = value.child_by_field_name("consequence")
        if choice and choice.type != "ternary_expression":
            yield from _bound(target, choice, names)
    elif derived := re.match(r"([\w$]+)(?:\.(\w+))?(?:$|[(<])", source):
        alias = derived[2] in (*_MEMBERS, *_MODIFIERS, None) and value.type != "call_expression"
        if derived[1] in names and (alias or derived[2] in ("extend", "skipIf", "runIf")):
            yield syntax.text(target), _MEMBERS.get(derived[2], names[derived[1]])


def _renamed(pattern: str, source: str) -> Iterator[tuple[str, Kind]]:
    return ((new, _MEMBERS[old]) for old, new in re.findall(pattern, source) if old in _MEMBERS)


def _declaration(
    call: Node, names: dict[str, Kind], callbacks: set[int]
) -> tuple[Found, Node | None] | None:
    """The test or suite that a call declares, and the node that names it."""
    chain = _callee(call)
    modifiers = set()
    if not chain or chain[-1] in _CURRIED:
        return None
    if len(chain) == 2 and chain[0] in names and chain[1] in _OFF and _needs_a_place(call):
        modifiers.add(chain.pop())
    while len(chain) > 1 and chain[-1].removesuffix("()") in _MODIFIERS:
        modifiers.add(chain.pop().removesuffix("()"))
    known = chain[0] in names and len(chain) <= 2
    kind = names.get(chain[0]) if len(chain) == 1 else _MEMBERS.get(chain[-1])
    if not kind and len(chain) == 1 and modifiers and modifiers <= {"skip", "todo", "only"}:
        kind = "test"
    arguments = _arguments(call) if kind else []
    if not kind or not arguments:
        return None
    callback = next(
        (argument for argument in reversed(arguments) if argument.type in _CALLBACKS), None
    )
    first = arguments[0]
    titled = first.type in ("string", "template_string")
    if known and chain[0] != "context":
        # A lone title is a todo, which the runner reports. Unmarked, it may as well be a helper.
        plausible = bool(callback) or (titled and (len(arguments) > 1 or bool(modifiers)))
    else:
        # `pattern.test(s)` has one argument, and `rows.skip(1, f)` no title.
        by_name = titled and len(arguments) > 1 and arguments[-1].type == "identifier"
        plausible = bool(callback or by_name) and (titled or len(chain) > 1)
        # Schema builders have a `.test(name, message, check)` of their own.
        built = any(part.endswith("()") and part != "require()" for part in chain)
        plausible = plausible and not built and not any(a.type == "string" for a in arguments[1:])
    if not plausible:
        return None
    name, pieces, name_node = _title(first, callback)
    if modifiers & _TABLES:
        pieces = tuple(part for piece in pieces or [name] for part in _TABLE_SLOT.split(piece))
    within_its_test = takewhile(lambda n: n.id not in callbacks, syntax.outwards(call.parent))
    around = {node.type for node in within_its_test}
    repeats = bool(modifiers & _TABLES or around & _REPEATERS)
    conditional = bool(around & _BRANCHES)
    if callback:
        callbacks.add(callback.id)
    span = (call.start_byte, call.end_byte, first.start_byte)
    found = Found(kind, name, *span, pieces if len(pieces) > 1 else (), conditional, repeats)
    modifiers |= _options_set(arguments)
    focused = "only" in modifiers or chain[0] in ("fit", "fdescribe")
    return found._replace(focused=focused, expected_failure=bool(modifiers & _FAILING)), name_node


def _needs_a_place(call: Node) -> bool:
    """True of a `test.fixme` or `test.fail` that a marker covers, and cannot reach by its name.

    The others are known from a run alone: to declare them would change the stored digests.
    """
    arguments = _arguments(call)
    if not (arguments[1:] and arguments[-1].type in _CALLBACKS):
        return False
    statements = [node for node in syntax.outwards(call) if node.type.endswith("_statement")]
    marked = list(map(_has_a_marker, statements))
    is_named = all(_PLAIN_SUITE.match(syntax.text(node)) for node in statements[1:])
    return any(marked) and (marked[0] or not is_named)


def _has_a_marker(statement: Node) -> bool:
    node = statement
    while (above := node.prev_named_sibling) and (node := above).type == "comment":
        if re.search(r"@playback\s+\S+/", syntax.text(node)):
            return True
    return False


def _options_set(arguments: list[Node]) -> set[str]:
    """The keys that are plainly true in a test's options, as in `{ only: true }`."""
    pairs = (pair for node in arguments if node.type == "object" for pair in node.named_children)
    return {syntax.field(pair, "key") for pair in pairs if syntax.field(pair, "value") == "true"}


def _callee(call: Node) -> list[str]:
    """The chain of names that is called, such as `["it", "each()"]`. Empty if it is none."""
    parts: list[str] = []
    node, called = call.child_by_field_name("function"), ""
    while node and len(parts) < 8:
        if node.type == "identifier":
            return [syntax.text(node) + called, *parts]
        if node.type == "member_expression":
            parts.insert(0, syntax.field(node, "property") + called)
            node, called = node.child_by_field_name("object"), ""
        elif node.type == "call_expression" and not called:
            node, called = node.child_by_field_name("function"), "()"
        elif node.type in ("await_expression", "non_null_expression"):
            node = node.named_child(0)
        else:
            break
    return []


def _arguments(call: Node) -> list[Node]:
    node = call.child_by_field_name("arguments")
    if node is None or node.type != "arguments":
        return []
    return [child for child in node.named_children if child.type != "comment"]


def _title(first: Node, callback: Node | None) -> tuple[str, tuple[str, ...], Node | None]:
    if first.type in (*_CALLBACKS, "object"):
        name = callback.child_by_field_name("name") if callback else None
        return syntax.text(name) or "<anonymous>", () if name else ("", ""), name
    shown, pieces = "", [""]
    for part in _title_parts(first):
        if isinstance(part, str):
            shown += part
            pieces[-1] += part
        else:
            shown += "${" + " ".join(syntax.text(part).split()) + "}"
            pieces.append("")
    return shown, tuple(pieces), first


def _title_parts(title: Node) -> Iterator[str | Node]:
    pending = [title]
    while pending:
        node = pending.pop()
        if node.type == "string":
            yield _value(node)
        elif node.type == "template_string":
            pending += reversed(node.named_children)
        elif node.type in ("string_fragment", "escape_sequence"):
            yield _unescape(syntax.text(node))
        elif node.type == "binary_expression" and syntax.field(node, "operator") == "+":
            pending += [child for child in node.named_children[::-1] if child.type != "comment"]
        elif node.type == "template_substitution":
            yield node.named_child(0) or node
        else:
            yield node


def _value(node: Node) -> str:
    source = syntax.text(node)
    return _unescape(source[1:-1]) if node.type == "string" else source


def _unescape(source: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[4] is not None:
            return _ESCAPED.get(found[4], found[4])
        return chr(min(int(found[1] or found[2] or found[3], 16), 0x10FFFF))

    if "\\" not in source:
        return source
    units = _ESCAPE.sub(character, source).encode("utf-16-le", "surrogatepass")
    return units.decode("utf-16-le", "replace")
