"""Follows Rust's paths through modules and crates, and finds the `impl`s that count."""

import posixpath
from collections.abc import Iterator
from functools import cache
from itertools import product

from xtask.languages.linker import Chain, FileScope, Gathered, Lead, Linker, Resolving, Target
from xtask.languages.listing import TestListing
from xtask.languages.rust.definitions import IMPL_OF
from xtask.languages.rust.manifests import Crates, possible_parents
from xtask.parsing.definitions import TOP
from xtask.parsing.references import References


class RustLinker(Linker):
    def __init__(self, resolver: Resolving, listing: TestListing) -> None:
        super().__init__(resolver, listing)
        self._crates = Crates(listing)
        self._declaring = cache(self._find_declaring)
        self._test_modules = cache(lambda root: set(self._find_test_modules(root)))

    def resolve(self, path: str, scope: int, chain: Chain, sure: bool) -> list[Target]:
        resolver, name, rest = self.resolver, chain[0], chain[1:]
        if name in ("self", "super", "crate"):
            places = self._modules(path, scope, name) if rest else ()
            return [t for place in places for t in resolver.resolve(*place, rest, sure)]
        found = resolver.by_name(path, scope, chain, sure)
        if found := found or resolver.by_wildcard(path, scope, chain):
            return found
        if rest:
            return self._in_crate(name, rest, sure)
        outer = self._modules(path, TOP, "macros") if name.endswith("!") else []
        return [t for place in outer for t in resolver.resolve(*place, chain, sure=True)]

    def holds_only_tests(self, path: str) -> bool:
        if declarers := self._declaring(path, widely=False):
            return any(map(self.resolver.is_test_code, declarers))
        *folders, name = path.split("/")
        mixed = any(d.test_only and d.inner for d in self.resolver.code(path).definitions)
        return "src" not in folders and name not in ("lib.rs", "main.rs") and not mixed

    def implied(self, reached: Gathered) -> Iterator[Lead]:
        yield from self._impls(reached)
        # What the names in a macro mean where the test calls it.
        for macro in (t for t, d in reached.definitions.items() if d.label.endswith("!")):
            for place, chain in product(reached.scopes, self.resolver.mentioned(macro).chains):
                yield from ((target, True) for target in self.resolver.resolve(*place, chain))

    def used_by_example(self, path: str, text: str, mentions: References) -> Iterator[Target]:
        root = self._crate_root(path)
        for chain in mentions.chains:
            yield from self._in_crate(chain[0], chain[1:], sure=False)
            # As in `use own_crate::{test_utils::check}`.
            within = self.resolver.resolve(root, TOP, chain) if chain[1:] else ()
            yield from filter(self.resolver.is_test_code, within)

    def _impls(self, reached: Gathered) -> Iterator[Lead]:
        """The `impl` blocks of the types reached, and those in sight with a method named."""
        places: set[FileScope] = set()
        for path, scope in reached.scopes:
            places.update((path, outer) for outer in self.resolver.code(path).outwards(scope))
            places.update(
                self._test_modules(self._crate_root(path)) if path.endswith(".rs") else ()
            )
        keys = {f".{name}" for name in reached.members}
        for target, definition in reached.definitions.items():
            places.add((target.path, definition.scope))
            if definition.role != "impl":
                keys.update(IMPL_OF + name for name in definition.names)
            if definition.inner is not None and definition.role in ("class", "impl"):
                places.add((target.path, definition.inner))
        for path, scope in places:
            code = self.resolver.code(path)
            yield from ((Target(path, n), False) for key in keys for n in code.named(scope, key))

    def _find_test_modules(self, root: str) -> Iterator[FileScope]:
        """The modules of a crate that hold test code. An `impl` holds in them all."""
        files = [root]
        for file in files:
            definitions = self.resolver.code(file).definitions
            links = {d.link for d in definitions if d.link and d.link.files}
            below = {child for link in links for child, _ in self.resolver.loaded_by(file, link)}
            files += sorted(below - set(files))
            for number, definition in enumerate(definitions):
                if self.resolver.is_test_code(Target(file, number)):
                    yield file, definition.scope

    def _crate_root(self, path: str) -> str:
        return self._modules(path, TOP, "crate")[0][0]

    def _in_crate(self, name: str, chain: Chain, sure: bool) -> list[Target]:
        """The test code that a path means in the library of this name."""
        roots = filter(self.listing.exists, self._crates.roots(name))
        found = (target for root in roots for target in self.resolver.in_file(root, chain, sure))
        return list(filter(self.resolver.is_test_code, found))

    def _modules(
        self, path: str, scope: int, which: str, below: tuple[str, ...] = ()
    ) -> list[FileScope]:
        """What `self`, `super` or `crate` means at a place, or where its outer `macros` stand.

        `below` are the files that led up to it.
        """
        code = self.resolver.code(path)
        owners = ((outer, code.owner(outer)) for outer in code.outwards(scope))
        modules = [
            s for s, owner in owners if owner is None or code.definitions[owner].role == "module"
        ]
        if which == "self" or (which == "super" and modules[1:]):
            return [(path, modules[which == "super"])]
        declarers = self._declaring(path, widely=False)
        # What a shared `mod.rs` takes from each file that calls its macros is found at the call.
        is_shared = which == "macros" and posixpath.basename(path) == "mod.rs"
        if not declarers and self.listing.is_test_code(path) and not is_shared:
            declarers = self._declaring(path, widely=True)
        outer = [(target.path, self.resolver.definition(target).scope) for target in declarers]
        if which != "crate":
            return outer
        below = (*below, path)
        above_it = (place for place in outer if place[0] not in below)
        roots = [root for place in above_it for root in self._modules(*place, which, below)]
        return roots or [(path, TOP)]

    def _find_declaring(self, path: str, *, widely: bool) -> list[Target]:
        """The `mod` items that load a Rust file: where cargo's layout has them, or `widely`, in any
        file beside it."""
        is_a_root = posixpath.basename(path) in ("lib.rs", "main.rs")
        usual = possible_parents(path, 0 if is_a_root else 3)
        parents = self._crates.mentioning(path) if widely else usual
        return [
            Target(file, number)
            for file in dict.fromkeys(parents)
            if file != path and self.listing.exists(file)
            for number, definition in enumerate(self.resolver.code(file).definitions)
            if definition.link and path in definition.link.files
        ]
