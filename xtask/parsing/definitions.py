"""A file as definitions in nested scopes, and the builder that each language's module fills."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tree_sitter import Node

from xtask.core.formats import IMPORT
from xtask.parsing.canonical import CanonicalText
from xtask.parsing.groups import grouped
from xtask.parsing.syntax import Found

TOP = 0
# The name of a definition that may bind any name, such as `from a import *`, or any macro's.
ANY, ANY_MACRO = "*", "*!"

# A `class` or `impl` has members that count only where they are named, and a `module` holds others
# but is no code itself. A `fixture` is also found from the files below its own. A `branch`
# counts for the tests inside it, and a `call` for all if what it calls installs hooks.
Role = Literal["code", "class", "impl", "module", "fixture", "branch", "call"]


class Link(NamedTuple):
    """Where an imported name leads: along `path`, from `module`, one of `files`, or here."""

    module: str = ""
    path: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


class Definition(NamedTuple):
    """One piece of a file: a function, an import, a hook, or a suite without its body.

    `text` is canonical, and `span` is its place in the source. It binds `names` in `scope`, and
    with `always` it applies to every test there. `inner` is the scope of its body. A `trivial` one
    is followed, but says nothing itself. It is `test_only` by its own mark, such as `cfg(test)`.
    If it has imports of its own, those stand in the scope `local`.
    """

    label: str
    text: str
    span: tuple[int, int]
    scope: int
    names: tuple[str, ...] = ()
    always: bool = False
    link: Link | None = None
    inner: int | None = None
    role: Role = "code"
    trivial: bool = False
    test_only: bool = False
    local: int | None = None


class Code:
    """A file's definitions. `tests` has one for each of the file's declarations, in their order.

    `unsure` is all of its canonical text, if some was not read, or not split into definitions.
    """

    def __init__(
        self,
        definitions: Sequence[Definition] = (),
        tests: Sequence[Definition] = (),
        unsure: str = "",
    ) -> None:
        self.definitions, self.tests, self.unsure = definitions, tests, unsure
        numbered = list(enumerate(definitions))
        self._roles = grouped((d.role, n) for n, d in numbered)
        self._owners = {d.inner: n for n, d in numbered if d.inner is not None}
        self._named = grouped(((d.scope, name), n) for n, d in numbered for name in d.names)
        self._within = grouped((d.scope, n) for n, d in numbered)
        self._always = grouped((d.scope, n) for n, d in numbered if d.always)

    def owner(self, scope: int) -> int | None:
        """The definition whose body the scope is. None for the top."""
        return self._owners.get(scope)

    def outwards(self, scope: int) -> Iterator[int]:
        """The scope, and each one around it."""
        yield scope
        while (owner := self.owner(scope)) is not None:
            scope = self.definitions[owner].scope
            yield scope

    def within(self, scope: int) -> Sequence[int]:
        return self._within.get(scope, ())

    def always(self, scope: int) -> Sequence[int]:
        return self._always.get(scope, ())

    def in_role(self, role: Role) -> Sequence[int]:
        return self._roles.get(role, ())

    def named(self, scope: int, name: str) -> Sequence[int]:
        return self._named.get((scope, name), ())

    def visible(self, scope: int, name: str) -> list[int]:
        """All that binds the name in the scope or around it, even where one hides another."""
        return [index for outer in self.outwards(scope) for index in self.named(outer, name)]


class Builder:
    """Gathers a file's definitions. `found` are its tests and suites, in source order."""

    def __init__(self, canonical: CanonicalText, found: Sequence[Found]) -> None:
        self.found = found
        self.definitions: list[Definition] = []
        self._canonical = canonical
        self._starts = [item.start for item in found]
        self._scopes = [TOP] * len(found)
        self._last_scope = TOP

    def new_scope(self) -> int:
        self._last_scope += 1
        return self._last_scope

    def local_scope(self, of: Definition) -> int:
        """A new scope for the imports inside a function, which no other function sees."""
        inner = self.new_scope()
        self.add(Definition("", "", of.span, of.scope, inner=inner, trivial=True))
        self.place_tests(*of.span, inner)
        return inner

    def text(self, start: int, end: int, holes: Sequence[Node] = ()) -> str:
        """The canonical text of a range, less the holes in it."""
        parts = []
        for hole in holes:
            parts.append(self._canonical.between(start, hole.start_byte))
            start = hole.end_byte
        return "".join([*parts, self._canonical.between(start, end)])

    def of(self, node: Node, label: str, scope: int, holes: Sequence[Node] = ()) -> Definition:
        """A definition of the node, to be adjusted and added."""
        span = (node.start_byte, node.end_byte)
        return Definition(label, self.text(*span, holes), span, scope)

    def add(self, definition: Definition) -> None:
        self.definitions.append(definition)

    def add_import(
        self,
        node: Node,
        scope: int,
        name: str,
        link: Link,
        *,
        test_only: bool = False,
        condition: str = "",
    ) -> None:
        """Adds one name of an import, so that the others and their order do not matter."""
        text = f"{condition}{name}={link.module}:{'.'.join(link.path)}"
        span = (node.start_byte, node.end_byte)
        label = IMPORT + (name or link.module)
        names = (name,) if name else ()
        self.add(Definition(label, text, span, scope, names, not name, link, test_only=test_only))

    def tests_in(self, start: int, end: int) -> range:
        """The indexes of the tests and suites that begin in the range."""
        return range(bisect_left(self._starts, start), bisect_left(self._starts, end))

    def place_tests(self, start: int, end: int, scope: int) -> None:
        for index in self.tests_in(start, end):
            self._scopes[index] = scope

    def finished(self, unsure: str) -> Code:
        tests = [
            Definition(item.name, self._canonical.of(item), (item.start, item.end), scope)
            for item, scope in zip(self.found, self._scopes, strict=True)
        ]
        return Code(list(_numbered(self.definitions)), tests, unsure)


def _numbered(definitions: Sequence[Definition]) -> Iterator[Definition]:
    """Numbers each later definition of a name, since it may replace the earlier."""
    seen: dict[tuple[int, tuple[str, ...]], list[str]] = {}
    for definition in definitions:
        earlier = seen.setdefault((definition.scope, definition.names), [])
        if definition.names and definition.text not in earlier:
            earlier.append(definition.text)
        counts = definition.names not in ((), (ANY,)) and definition.role != "impl"
        number = earlier.index(definition.text) if counts else 0
        yield definition._replace(text=f"{definition.text}#{number}") if number else definition
