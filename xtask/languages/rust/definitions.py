"""Rust: the items of a file and of its inline modules."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from xtask.languages.rust import outline
from xtask.languages.rust.outline import Item
from xtask.parsing import syntax
from xtask.parsing.definitions import ANY, ANY_MACRO, TOP, Builder, Definition, Link

# What a macro call defines: `static ref A`, `fn b`, or its first argument, as in `make!(c, 1)`.
_DEFINED = re.compile(r"\b(?:static(?: mut| ref)?|const|fn|struct|enum|type) (\w+)")
_FIRST_ARGUMENT = re.compile(r"[\w:]+![(\[{](\w+)")
# Before a type's name, it names the `impl`s for that type, which hold in every module of the crate.
IMPL_OF = "="


def define(root: Node, builder: Builder) -> None:
    scopes: dict[tuple[str, ...], int] = {(): TOP}
    test_only = {TOP: outline.item_of(root).only_in_tests}
    variables = _only_variables(syntax.text(root))
    files = {item.start: item.files for item in builder.found}
    items = list(outline.items(root))
    types = {item.name for item in items if item.node.type in ("struct_item", "enum_item")}
    for item in items:
        node, scope = item.node, scopes[item.modules]
        only = test_only[scope] or item.only_in_tests
        span = (item.start, node.end_byte)
        whole = Definition(item.name, "", span, scope, (item.name,), test_only=only)
        builder.place_tests(item.start, item.start + 1, scope)
        if node.type == "use_declaration":
            _use(item, scope, builder, test_only=only)
        elif node.type == "mod_item":
            inner = scopes[*item.modules, item.name] = builder.new_scope()
            test_only[inner] = only
            _module(item, whole._replace(inner=inner), files.get(item.start, ()), builder)
        elif node.type == "impl_item":
            _impl(item, whole._replace(role="impl"), types, builder)
        else:
            text = builder.text(*span)
            names = () if item.is_test and item.name in variables else _names(item, text)
            whole = _with_local_uses(whole, node, builder)
            # What such a macro defines, we cannot tell.
            is_opaque = node.type == "macro_invocation" and not names
            always = is_opaque or any(
                re.match(r"#\[(?:\w+::)?[cd]tor\b", a) for a in item.attributes
            )
            if names or always:
                label = names[0] if names else f"{syntax.field(node, 'macro')}!"
                builder.add(whole._replace(label=label, text=text, names=names, always=always))


def _only_variables(source: str) -> set[str]:
    """The names that `let` binds and nothing calls. They do not mean a test of that name."""
    called = re.findall(r"(?<!fn )\b(\w+)\(", source)
    return set(re.findall(r"\blet (?:mut )?(\w+)", source)) - set(called)


def _use(item: Item, scope: int, builder: Builder, *, test_only: bool) -> None:
    condition = "".join(mark for mark in item.attributes if mark.startswith("#[cfg"))
    for name, path in _uses(item.node.child_by_field_name("argument"), ()):
        builder.add_import(
            item.node, scope, name, Link(path=path), test_only=test_only, condition=condition
        )


def _with_local_uses(definition: Definition, node: Node, builder: Builder) -> Definition:
    """The definition of a node, with a scope for any `use` inside that."""
    uses = list(syntax.by_keyword(node, b"use", {"use_declaration"}))
    if not uses:
        return definition
    local = builder.local_scope(definition)
    for use in uses:
        _use(outline.item_of(use), local, builder, test_only=definition.test_only)
    return definition._replace(local=local)


def _names(item: Item, text: str) -> tuple[str, ...]:
    if item.node.type == "macro_invocation":
        return tuple(_DEFINED.findall(text) or _FIRST_ARGUMENT.findall(text)[:1])
    if item.node.type == "macro_definition":
        return f"{item.name}!", *_DEFINED.findall(text)
    if item.node.type == "trait_item":
        return item.name, *(f".{name}" for name in re.findall(r"\bfn (\w+)", text))
    return (item.name,) if item.name else ()


def _module(item: Item, module: Definition, files: tuple[str, ...], builder: Builder) -> None:
    link = None if item.body else Link(files=files)
    builder.add(module._replace(link=link, role="module", trivial=True))
    is_in_the_sources = any("src/" in file for file in files)
    if "#[macro_use]" in item.attributes or module.test_only or not is_in_the_sources:
        macros = Link(path=(item.name,))
        builder.add(module._replace(names=(ANY_MACRO,), link=macros, inner=None, trivial=True))


def _impl(item: Item, impl: Definition, own_types: set[str], builder: Builder) -> None:
    """A trait's `impl` counts whole: for its type, or if that is another file's, for its methods.

    Any other counts method by method.
    """
    node, body = item.node, item.node.child_by_field_name("body")
    type_name, trait = (_last_name(syntax.field(node, part)) for part in ("type", "trait"))
    members = [
        member for member in (body.named_children if body else ()) if syntax.field(member, "name")
    ]
    if trait or body is None:
        arguments = re.findall(r"\b[A-Z]\w+", syntax.field(node, "trait").partition("<")[2])
        names = (type_name, *(IMPL_OF + name for name in (type_name, *arguments)))
        if type_name not in own_types:
            names += tuple(f".{syntax.field(member, 'name')}" for member in members)
        text, impl = builder.text(*impl.span), _with_local_uses(impl, node, builder)
        builder.add(impl._replace(label=f"impl {trait} for {type_name}", text=text, names=names))
        return
    inner, head = builder.new_scope(), builder.text(item.start, body.start_byte)
    names = (type_name, IMPL_OF + type_name)
    builder.add(impl._replace(label=f"impl {type_name}", text=head, names=names, inner=inner))
    for member in outline.items(body):
        span = (member.start, member.node.end_byte)
        only, label = impl.test_only or member.only_in_tests, f"{type_name}::{member.name}"
        names = (f".{member.name}",)
        method = Definition(label, builder.text(*span), span, inner, names, test_only=only)
        builder.add(_with_local_uses(method._replace(always=not member.name), member.node, builder))


def _last_name(written: str) -> str:
    """`Bucket` for `&'a mut limiter::Bucket<T>`."""
    names = re.findall(r"\w+", written.partition("<")[0])
    return names[-1] if names else ""


def _uses(node: Node | None, prefix: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each name that a `use` tree binds, with its path."""
    if node is None or node.type.endswith("comment"):
        return
    if node.type == "use_list":
        yield from (use for child in node.named_children for use in _uses(child, prefix))
    elif node.type == "scoped_use_list":
        path = (*prefix, *_parts(syntax.field(node, "path")))
        yield from _uses(node.child_by_field_name("list"), path)
    elif node.type == "use_wildcard":
        yield ANY, (*prefix, *_parts(syntax.text(node)))
    else:
        written = syntax.field(node, "path") if node.type == "use_as_clause" else syntax.text(node)
        path = (*prefix, *_parts(written))
        path = path[:-1] if path[1:] and path[-1] == "self" else path
        if path:
            yield syntax.field(node, "alias") or path[-1], path


def _parts(path: str) -> list[str]:
    return re.findall(r"\w+", path.replace("r#", ""))
