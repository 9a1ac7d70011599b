"""What the languages' operators share, and the class that each language's extends."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from tree_sitter import Node

from xtask.core.model import Operator
from xtask.parsing import syntax

# The marker that a probed file leaves when it is loaded, where a language has such a moment.
LOADED = "loaded"
# Starts every other marker's name, so that it can be found in the text of a function.
MARKER = "xtasksite"
# Ends a marker of code that ran in a build, or that was sent elsewhere as text.
AFAR = ".afar"

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_ARITHMETIC = {"+": "-", "-": "+", "*": "+", "/": "*", "%": "+"}
_ASSIGNMENTS = {"+=": "-=", "-=": "+=", "*=": "+="}
_LOGIC = {"==": "!=", "!=": "==", "&&": "||", "||": "&&"}
SWAPS = _ARITHMETIC | _ASSIGNMENTS | _LOGIC


class Edit(NamedTuple):
    """`text` in place of a node. It is known again by `context`, or else by the node itself.

    The first `kept` bytes of the node stay.
    """

    operator: Operator
    node: Node
    text: str
    context: Node | None = None
    kept: int = 0


class Splice(NamedTuple):
    """`text` in place of a range of bytes."""

    start: int
    end: int
    text: bytes


class Site(NamedTuple):
    """Code whose running a probe can report. The probe stands for `{}` in `opening`."""

    start: int
    end: int
    opening: str
    closing: str = ""

    @classmethod
    def of(cls, node: Node, opening: str, closing: str = "") -> "Site":
        return cls(node.start_byte, node.end_byte, opening, closing)


class Mutator(ABC):
    """One language's operators and probes."""

    # The types of the nodes that are functions, and of the loops that run until told otherwise.
    FUNCTIONS: Set[str]
    LOOPS: Set[str]
    # The types of the nodes that are calls, and of those that only wrap their first child.
    CALL = "call_expression"
    WRAPPERS: tuple[str, ...] = ("expression_statement", "await_expression")
    # What joins the name of a function to those round it.
    SEPARATOR = "."
    # Matches the line of a statement that only connects modules.
    WIRING = "(?!)"
    # True if `with_probes` reports that a file is loaded.
    REPORTS_LOADING = False

    @abstractmethod
    def name_of(self, node: Node) -> str:
        """The name that the node adds to those of the functions in it, if any."""

    @abstractmethod
    def is_left_alone(self, node: Node) -> bool:
        """True of tests, types, imports and the like."""

    @abstractmethod
    def site(self, node: Node, data: bytes) -> Site | None:
        """How a probe goes before the node, if one can."""

    @abstractmethod
    def edits(self, node: Node) -> Iterator[Edit]:
        """The faults for this node, but not for those inside it."""

    @abstractmethod
    def probe(self, marker: str) -> str:
        """Code that makes the folder `marker` when it first runs, and can raise nothing."""

    def is_switchable(self, node: Node) -> bool:
        """True if the compiler may leave the node out."""
        return False

    def callee(self, node: Node) -> str:
        """What the node calls, if it is a call or a statement that is only one."""
        if node.type in self.WRAPPERS and node.named_children:
            return self.callee(node.named_children[0])
        return syntax.field(node, "function") if node.type == self.CALL else ""

    def with_probes(self, path: str, data: bytes, loaded: str) -> bytes:
        """A file that holds probes, with all that those need. It makes `loaded` as it loads."""
        return data

    def buildable(self, operator: Operator, fault: Splice, site: Site, data: bytes) -> list[Splice]:
        """How a fault is written so that it builds, in the order of the source."""
        return [fault]

    def lenient(self, path: str, data: bytes) -> bytes:
        """An edited file, with whatever keeps a mere lint from failing its build."""
        return data


def statements(block: Node) -> list[Node]:
    found = [child for child in block.named_children if not child.type.endswith("comment")]
    return statements(found[0]) if found and found[0].type == "statement_list" else found


def bare(node: Node) -> Node:
    """An expression without the brackets that a formatter may put round it."""
    while node.type == "parenthesized_expression" and len(inner := statements(node)) == 1:
        node = inner[0]
    return node


def is_field(node: Node, *names: str) -> bool:
    parent = node.parent
    return bool(parent) and any(parent and parent.child_by_field_name(n) == node for n in names)


def parent_type(node: Node) -> str:
    return parent.type if (parent := node.parent) else ""


def forced(condition: Node, false: str, true: str, *, of_a_loop: bool) -> Iterator[Edit]:
    values = (false,) if of_a_loop else (false, true)
    if syntax.text(condition).lower() not in ("true", "false", "0", "1"):
        yield from (Edit("force a condition", condition, value) for value in values)


def swapped(node: Node, swaps: Mapping[str, str]) -> Iterator[Edit]:
    """The edits of a binary expression's or an assignment's operators."""
    for field in ("operator", "operators"):
        for sign in node.children_by_field_name(field):
            if sign.type in _BOUNDARIES:
                yield Edit("shift a boundary", sign, _BOUNDARIES[sign.type], node)
            elif sign.type in swaps:
                yield Edit("swap an operator", sign, swaps[sign.type], node)


def flipped(literal: Node) -> Iterator[Edit]:
    """The other truth value, or the next whole number."""
    text = syntax.text(literal)
    flips = {"true": "false", "false": "true", "True": "False", "False": "True"}
    if number := re.fullmatch(r"(0|[1-9][\d_]{0,30})((?:[iu](?:\d+|size)|n)?)", text):
        flips[text] = f"{int(number[1].replace('_', '')) + 1}{number[2]}"
    if text in flips:
        yield Edit("flip a literal", literal, flips[text], literal.parent)


def skipped(call: Node, steps: Set[str]) -> Iterator[Edit]:
    """`a` for `a.trim()`, if the method is one of the `steps`, which keep the type."""
    method = call.child_by_field_name("function")
    parts = statements(method) if method else []
    if parts[1:] and syntax.text(parts[-1]) in steps:
        yield Edit("replace a result", call, "", kept=parts[0].end_byte - call.start_byte)


def replaced(result: Node, *values: str) -> Iterator[Edit]:
    others = (value for value in values if value != syntax.text(bare(result)))
    return (Edit("replace a result", result, value) for value in others)
