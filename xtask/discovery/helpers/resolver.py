"""Follows a name through scopes, imports and modules, to the definitions that it may mean."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from xtask.core.errors import InputError
from xtask.discovery.helpers.modules import Chain, Modules, above
from xtask.discovery.paths import is_test_code
from xtask.discovery.source import Sources
from xtask.languages.javascript import outline as javascript
from xtask.languages.python import outline as python
from xtask.languages.registry import language_of
from xtask.languages.rust import outline as rust
from xtask.languages.rust.manifests import Crates
from xtask.parsing.definitions import ANY, ANY_MACRO, TOP, Code, Definition, Link

WHOLE_FILE = -1
# How one export of a CommonJS module calls another: `module.exports.a()`, `this.a()`.
_OWN_EXPORTS = ("module", "exports", "this")


class Target(NamedTuple):
    """A definition, by its place among those of its file, or with WHOLE_FILE all of them."""

    path: str
    number: int


class _Place(NamedTuple):
    path: str
    scope: int


class Resolver:
    """Where a name is not found in a file that it leads into, it means that whole file."""

    def __init__(self, sources: Sources, modules: Modules, crates: Crates) -> None:
        self._sources, self._modules, self._crates = sources, modules, crates
        self._under_way: set[tuple[_Place, Chain]] = set()
        self._resolved: dict[tuple[str, int, Chain, bool], list[Target]] = {}
        self._is_code: dict[str, bool] = {}
        self._wholly_tests: dict[str, bool] = {}
        self._declarers: dict[tuple[str, bool], list[Target]] = {}

    def code(self, path: str) -> Code:
        return self._sources[path].code if self.is_code(path) else Code()

    def is_code(self, path: str) -> bool:
        """True if the file can be parsed. One that cannot, as in UTF-16, is data."""
        if path not in self._is_code:
            try:
                self._is_code[path] = language_of(path).is_parsed and bool(self._sources[path])
            except InputError:
                self._is_code[path] = False
        return self._is_code[path]

    def definition(self, target: Target) -> Definition:
        return self.code(target.path).definitions[target.number]

    def resolve(self, path: str, scope: int, chain: Chain, *, sure: bool = False) -> list[Target]:
        """The definitions on the way to what the chain names. If `sure`, only if it is found."""
        # An answer that is found on the way to another may have been cut short at a circle.
        if self._under_way:
            return self._guarded(_Place(path, scope), chain, sure)
        if (key := (path, scope, chain, sure)) not in self._resolved:
            self._resolved[key] = self._guarded(_Place(path, scope), chain, sure)
        return self._resolved[key]

    def loaded_by(self, path: str, link: Link, chain: Chain = ()) -> list[tuple[str, Chain]]:
        """The files that an import leads into, each with what is left of the chain."""
        folder = posixpath.dirname(path)
        if link.files:
            return [(file, chain) for file in link.files if self._modules.exists(file)]
        if not link.module:
            return []
        if language_of(path) is python.LANGUAGE:
            return self._modules.python(link.module, chain, folder)
        return [(file, chain) for file in self._modules.javascript(link.module, folder)]

    def is_test_code(self, target: Target) -> bool:
        if target.number != WHOLE_FILE and self.definition(target).test_only:
            return True
        if target.path not in self._wholly_tests:
            self._wholly_tests[target.path] = False
            self._wholly_tests[target.path] = is_test_code(target.path) or self._holds_only_tests(
                target.path
            )
        return self._wholly_tests[target.path]

    def crate_root(self, path: str) -> str:
        """The file in which `crate` begins, for a Rust file."""
        return self._rust_modules(_Place(path, TOP), "crate")[0].path

    def in_crate(self, name: str, chain: Chain, sure: bool = False) -> list[Target]:
        """The test code that a path means in the Rust library of this name."""
        roots = filter(self._modules.exists, self._crates.roots(name))
        return [
            t for root in roots for t in self._in_file(root, chain, sure) if self.is_test_code(t)
        ]

    def _guarded(self, place: _Place, chain: Chain, sure: bool) -> list[Target]:
        key = (place, chain)
        # Imports may lead in a circle, or ever deeper.
        if key in self._under_way or len(self._under_way) > 60:
            return []
        self._under_way.add(key)
        try:
            return self._resolve(*key, sure)
        finally:
            self._under_way.remove(key)

    def _resolve(self, place: _Place, chain: Chain, sure: bool) -> list[Target]:
        path, scope = place
        code, (name, *rest) = self.code(path), chain
        is_rust = language_of(path) is rust.LANGUAGE
        if is_rust and name in ("self", "super", "crate"):
            places = self._rust_modules(place, name) if rest else ()
            return [t for outer in places for t in self.resolve(*outer, tuple(rest), sure=sure)]
        if language_of(path) is javascript.LANGUAGE and rest and name in _OWN_EXPORTS:
            return self.resolve(path, scope, tuple(rest), sure=sure)
        is_macro = name.endswith("!")
        numbers = code.visible(scope, name)
        if is_macro:
            numbers += [n for n in code.visible(scope, name[:-1]) if code.definitions[n].link]
        found = [
            t for n in numbers for t in self._through(Target(path, n), tuple(rest), sure, is_macro)
        ]
        # A later `import *` replaces a name in Python, so those are followed even if it was found.
        wildcards = code.visible(scope, ANY) + (code.visible(scope, ANY_MACRO) if is_macro else [])
        for number in wildcards if not (found and is_rust) else ():
            found += self._through(Target(path, number), chain, True, False)
        if is_rust and not found:
            outer = self._rust_modules(_Place(path, TOP), "macros") if is_macro and not rest else []
            found += [t for place in outer for t in self.resolve(*place, chain, sure=True)]
            found += self.in_crate(name, tuple(rest), sure) if rest else []
        return found

    def _through(self, target: Target, rest: Chain, sure: bool, is_macro: bool) -> list[Target]:
        """The definition, and where it leads if it is an import or a module."""
        definition, beyond = self.definition(target), []
        if link := definition.link:
            chain = (*link.path, *rest)
            if link.module or link.files:
                for file, left in self.loaded_by(target.path, link, chain):
                    beyond += self._in_file(file, left, sure and bool(rest))
            elif chain:
                chain = (*chain[:-1], f"{chain[-1]}!") if is_macro else chain
                beyond = self.resolve(
                    target.path, definition.scope, chain, sure=sure and bool(rest)
                )
        elif definition.role == "module" and definition.inner is not None:
            inside = self.code(target.path).within(definition.inner)
            beyond = (
                self.resolve(target.path, definition.inner, rest, sure=sure)
                if rest
                else [Target(target.path, n) for n in inside]
            )
        else:
            return [target]
        return [target, *beyond] if beyond or not (sure and rest) else []

    def _in_file(self, path: str, chain: Chain, sure: bool) -> list[Target]:
        found = self.resolve(path, TOP, chain, sure=True) if chain else []
        if not found and chain[:1] == ("default",) and chain[1:]:
            # The default import of a CommonJS module is all of its exports.
            found = self.resolve(path, TOP, chain[1:], sure=True)
        return found or ([] if sure else [Target(path, WHOLE_FILE)])

    def _holds_only_tests(self, path: str) -> bool:
        """True of a file that is test code whatever its name."""
        if language_of(path) is not rust.LANGUAGE:
            # Unless its tests stand in a block of their own, beside the code.
            return not any(definition.test_only for definition in self.code(path).definitions)
        if declarers := self._declaring(path, widely=False):
            return any(map(self.is_test_code, declarers))
        *folders, name = path.split("/")
        has_inline_tests = any(d.test_only and d.inner for d in self.code(path).definitions)
        return "src" not in folders and name not in ("lib.rs", "main.rs") and not has_inline_tests

    def _rust_modules(self, place: _Place, which: str, below: tuple[str, ...] = ()) -> list[_Place]:
        """What `self`, `super` or `crate` means at a place, or where its outer `macros` stand.

        `below` are the files that led up to it.
        """
        code = self.code(place.path)
        owners = ((scope, code.owner(scope)) for scope in code.outwards(place.scope))
        modules = [
            s for s, owner in owners if owner is None or code.definitions[owner].role == "module"
        ]
        if which == "self" or (which == "super" and modules[1:]):
            return [_Place(place.path, modules[which == "super"])]
        declarers = self._declaring(place.path, widely=False)
        # What a shared `mod.rs` takes from each file that calls its macros is found at the call.
        is_shared = which == "macros" and posixpath.basename(place.path) == "mod.rs"
        if not declarers and is_test_code(place.path) and not is_shared:
            declarers = self._declaring(place.path, widely=True)
        outer = [_Place(target.path, self.definition(target).scope) for target in declarers]
        if which != "crate":
            return outer
        below = (*below, place.path)
        above_it = (own for own in outer if own.path not in below)
        roots = [root for own in above_it for root in self._rust_modules(own, which, below)]
        return roots or [_Place(place.path, TOP)]

    def _declaring(self, path: str, *, widely: bool) -> list[Target]:
        """The `mod` items that load a Rust file: where cargo's layout has them, or `widely`, in any
        file beside it."""
        if (path, widely) not in self._declarers:
            parents = self._crates.mentioning(path) if widely else _usual_parents(path)
            self._declarers[path, widely] = [
                Target(file, number)
                for file in dict.fromkeys(parents)
                if file != path and self._modules.exists(file)
                for number, definition in enumerate(self.code(file).definitions)
                if definition.link and path in definition.link.files
            ]
        return self._declarers[path, widely]


def _usual_parents(path: str) -> Iterator[str]:
    if posixpath.basename(path) not in ("lib.rs", "main.rs"):
        for folder in list(above(posixpath.dirname(path)))[:3]:
            yield from (posixpath.join(folder, name) for name in ("mod.rs", "lib.rs", "main.rs"))
            yield f"{folder}.rs"
