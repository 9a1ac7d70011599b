"""Rust's operators and probes. Only functions that run after compilation can hold a probe."""

import json
import re
from collections.abc import Iterator

from tree_sitter import Node

from xtask.languages.rust import outline
from xtask.parsing import operators, syntax
from xtask.parsing.operators import Edit, Mutator, Site

_FUNCTIONS = {"function_item"}

_LEFT_ALONE = {
    *("use_declaration", "const_item", "static_item", "const_block", "enum_item", "struct_item"),
    *("attribute_item", "macro_definition", "token_tree", "parameters", "type_arguments"),
    "inner_attribute_item",
    # A fault in unsafe code is undefined behaviour, which differs from run to run.
    "unsafe_block",
}
# Subtraction would panic on unsigned numbers, which any test notices.
_SWAPS = operators.SWAPS | {"+": "*", "+=": "*="}
_ACTIONS = {"call_expression", "assignment_expression", "compound_assignment_expr"}
_ACTIONS |= {"try_expression", "await_expression", "macro_invocation"}
_ACTIONS |= {"return_expression", "continue_expression"}
_NO_RESULTS = {"block", "if_expression", "match_expression", "expression_statement", "match_arm"}
_NO_RESULTS |= {"else_clause", "match_block", "return_expression", "loop_expression"}
_NO_RESULTS |= {"let_declaration", "boolean_literal", "integer_literal"}
_STEPS = {"trim", "trim_start", "trim_end", "trim_start_matches", "trim_end_matches", "abs"}
_STEPS |= {"filter", "rev", "skip", "clamp", "saturating_sub"}
_VALUES = {
    "bool": ("false", "true"),
    r"[iu](?:\d+|size)": ("0", "1"),
    r"f\d\d": ("0.0", "1.0"),
    r"&(?:'\w+ )?str": ('""',),
    r"String|(?:\w+::)*(?:Vec|VecDeque|\w+Map|\w+Set)<.*>": ("Default::default()",),
    r"Option<.*>": ("None",),
    r"\(\)": ("()",),
}
# `io::Result<u8>`, `Result<Vec<u8>, Error>`, `fmt::Result`
_FALLIBLE = re.compile(r"(?:\w+::)*Result(?:<([^<,]*(?:<.*?>)?)(?:,.*)?>)?")


class RustMutator(Mutator):
    """It is not `lenient`: nothing in a file can lift `forbid`, so rustc's start caps lints."""

    FUNCTIONS = _FUNCTIONS
    LOOPS = frozenset({"while_expression"})
    SEPARATOR = "::"
    WRAPPERS = (*Mutator.WRAPPERS, "try_expression")

    def name_of(self, node: Node) -> str:
        if node.type == "impl_item":
            name, trait = syntax.field(node, "type").partition("<")[0], syntax.field(node, "trait")
            return f"<{name} as {''.join(trait.split())}>" if trait else name
        is_named = node.type in (*_FUNCTIONS, "mod_item", "trait_item")
        return syntax.field(node, "name") if is_named else ""

    def is_left_alone(self, node: Node) -> bool:
        if node.type == "function_item":
            modifiers = [syntax.text(n) for n in node.children if n.type == "function_modifiers"]
            if re.search(r"\b(?:const|unsafe)\b", "".join(modifiers)):
                return True
        is_no_code = node.type.endswith(("_pattern", "_type")) or node.type in _LEFT_ALONE
        is_switched_off = (
            node.type == "if_expression" and syntax.field(node, "condition") == "false"
        )
        is_no_code = is_no_code or (node.type == "block" and operators.is_field(node, "length"))
        return is_no_code or is_switched_off or outline.item_of(node).only_in_tests

    def is_switchable(self, node: Node) -> bool:
        if node.type == "if_expression" and "cfg!" in syntax.field(node, "condition"):
            return True
        return outline.item_of(node).conditional

    def callee(self, node: Node) -> str:
        if node.type == "macro_invocation":
            return f"{syntax.field(node, 'macro')}!"
        return super().callee(node)

    def site(self, node: Node, data: bytes) -> Site | None:
        parent = operators.parent_type(node)
        if parent == "block" and node.type != "label":
            # A probe between a statement and its attribute would take that over.
            return None if outline.item_of(node).attributes else Site.of(node, "{};")
        is_an_arm = parent == "match_arm" and operators.is_field(node, "value")
        if (is_an_arm or parent == "else_clause") and node.type != "block":
            return Site.of(node, "{{};", "}")
        return None

    def edits(self, node: Node) -> Iterator[Edit]:
        if node.type in ("if_expression", *self.LOOPS):
            condition = node.child_by_field_name("condition")
            if condition and not re.search(r"\blet\b|\bcfg!", syntax.text(condition)):
                yield from operators.forced(
                    condition, "false", "true", of_a_loop=node.type in self.LOOPS
                )
        elif node.type == "expression_statement":
            is_an_action = node.named_children[0].type in _ACTIONS and node.children[-1].type == ";"
            if is_an_action and not _steadies(node, self.callee(node)):
                yield Edit("delete a statement", node, ";")
        elif node.type in ("binary_expression", "compound_assignment_expr"):
            yield from operators.swapped(node, _SWAPS)
        elif node.type in ("boolean_literal", "integer_literal") and _is_worth_flipping(node):
            yield from operators.flipped(node)
        elif node.type == "call_expression":
            yield from operators.skipped(node, _STEPS)
        if node.type not in _NO_RESULTS and (function := _returned_from(node)):
            values = _values(syntax.field(function, "return_type"))
            if not values and syntax.field(node, "function") == "Err":
                values = ("Ok(Default::default())",)
            yield from operators.replaced(node, *values)

    def probe(self, marker: str) -> str:
        near, afar = (json.dumps(marker + end, ensure_ascii=False) for end in ("", operators.AFAR))
        # Cargo sets the first for the compiler, where a macro runs, and the second for build.rs.
        in_a_build = " || ".join(
            f'xtask::env::var_os("{name}").is_some()' for name in ("CARGO_CRATE_NAME", "NUM_JOBS")
        )
        # `extern crate` serves a `no_std` crate too.
        return (
            "{extern crate std as xtask; "
            "static ONCE: xtask::sync::Once = xtask::sync::Once::new(); "
            "ONCE.call_once(|| {let _ = xtask::fs::create_dir("
            f"if {in_a_build} {{{afar}}} else {{{near}}});}})}}"
        )


def _steadies(statement: Node, called: str) -> bool:
    """True of a sort near a hash table. Without it, a test would pass or fail by chance."""
    *_, root = syntax.outwards(statement)
    is_a_sort = called.rpartition(".")[2].startswith("sort")
    return is_a_sort and bool(re.search(rb"Hash(?:Map|Set)", root.text or b""))


def _is_worth_flipping(literal: Node) -> bool:
    """False of an index, which only panics, and of the zero at which a field starts."""
    parent = operators.parent_type(literal)
    if parent == "field_initializer":
        return syntax.text(literal) != "0"
    is_a_length = operators.is_field(literal, "length")
    return parent not in ("index_expression", "field_expression") and not is_a_length


def _returned_from(node: Node) -> Node | None:
    """The function whose result the expression is, if it is one."""
    while (parent := node.parent) and parent.type != "return_expression":
        if parent.type in _FUNCTIONS:
            return parent if node.type == "block" else None
        if not _gives_its_value(node, parent):
            return None
        node = parent
    while parent and parent.type not in (*_FUNCTIONS, "closure_expression", "async_block"):
        parent = parent.parent
    return parent if parent and parent.type in _FUNCTIONS else None


def _gives_its_value(node: Node, parent: Node) -> bool:
    if parent.type == "block":
        return operators.statements(parent)[-1:] == [node]
    if parent.type == "expression_statement":
        return parent.children[-1].type != ";"
    if parent.type == "match_arm":
        return operators.is_field(node, "value")
    if parent.type in ("if_expression", "match_expression"):
        return operators.is_field(node, "consequence", "alternative", "body")
    return parent.type in ("else_clause", "match_block")


def _values(written: str) -> tuple[str, ...]:
    """Plain values of a type, if we know any."""
    written = " ".join(written.split())
    if fallible := _FALLIBLE.fullmatch(written):
        return tuple(f"Ok({value})" for value in _values(fallible[1] or "()"))
    return next((plain for pattern, plain in _VALUES.items() if re.fullmatch(pattern, written)), ())
