"""Follows a name through scopes, imports and modules, to the definitions that it may mean."""

import posixpath
from functools import cache

from xtask.core.errors import InputError
from xtask.discovery.source import Sources
from xtask.languages.base import UNKNOWN, Language
from xtask.languages.linker import WHOLE_FILE, Chain, Linker, Target
from xtask.languages.listing import TestListing
from xtask.languages.registry import language_of, languages_in
from xtask.parsing.definitions import ANY, ANY_MACRO, TOP, Code, Definition, Link
from xtask.parsing.references import References, references


class Resolver:
    """Where a name is not found in a file that it leads into, it means that whole file."""

    def __init__(self, sources: Sources, listing: TestListing) -> None:
        self._sources, self._listing = sources, listing
        self.linkers = {
            language: (language.linker or Linker)(self, listing)
            for language in (*languages_in(sources.format), UNKNOWN)
        }
        self._under_way: set[tuple[str, int, Chain]] = set()
        self._resolved: dict[tuple[str, int, Chain, bool], list[Target]] = {}
        self.is_code = cache(self._is_code)
        self._wholly_tests: dict[str, bool] = {}
        self.mentioned = cache(self._mentioned)

    def language(self, path: str) -> Language:
        return language_of(path, self._sources.format)

    def linker(self, path: str) -> Linker:
        return self.linkers[self.language(path)]

    def code(self, path: str) -> Code:
        return self._sources[path].code if self.is_code(path) else Code()

    def _is_code(self, path: str) -> bool:
        """True if the file can be parsed. One that cannot, as in UTF-16, is data."""
        try:
            return self.language(path).is_parsed and bool(self._sources[path])
        except InputError:
            return False

    def definition(self, target: Target) -> Definition:
        return self.code(target.path).definitions[target.number]

    def _mentioned(self, target: Target) -> References:
        text, takes_fixtures = "", True
        if target.number == WHOLE_FILE:
            text = " ".join(test.text for test in self.code(target.path).tests)
        elif self.is_test_code(target):
            definition = self.definition(target)
            text = "" if definition.link else definition.text
            takes_fixtures = (
                definition.role != "code"
                or definition.always
                or definition.label.startswith(("test", "_"))
            )
        return references(text, self.language(target.path), takes_fixtures=takes_fixtures)

    def resolve(self, path: str, scope: int, chain: Chain, sure: bool = False) -> list[Target]:
        """The definitions on the way to what the chain names. If `sure`, only if it is found."""
        # An answer that is found on the way to another may have been cut short at a circle.
        if self._under_way:
            return self._guarded(path, scope, chain, sure)
        if (key := (path, scope, chain, sure)) not in self._resolved:
            self._resolved[key] = self._guarded(path, scope, chain, sure)
        return self._resolved[key]

    def loaded_by(self, path: str, link: Link, chain: Chain = ()) -> list[tuple[str, Chain]]:
        """The files that an import leads into, each with what is left of the chain."""
        if link.files:
            return [(file, chain) for file in link.files if self._listing.exists(file)]
        if not link.module:
            return []
        return self.linker(path).imported(link.module, chain, posixpath.dirname(path))

    def is_test_code(self, target: Target) -> bool:
        if target.number != WHOLE_FILE and self.definition(target).test_only:
            return True
        if (path := target.path) not in self._wholly_tests:
            self._wholly_tests[path] = False
            wholly = self._listing.is_test_code(path) or self.linker(path).holds_only_tests(path)
            self._wholly_tests[path] = wholly
        return self._wholly_tests[path]

    def by_name(self, path: str, scope: int, chain: Chain, sure: bool) -> list[Target]:
        """Where the chain leads through the definitions in sight that bind its first name."""
        code, name, rest = self.code(path), chain[0], chain[1:]
        numbers = code.visible(scope, name)
        if is_macro := name.endswith("!"):
            numbers += [n for n in code.visible(scope, name[:-1]) if code.definitions[n].link]
        return [t for n in numbers for t in self._through(Target(path, n), rest, sure, is_macro)]

    def by_wildcard(self, path: str, scope: int, chain: Chain) -> list[Target]:
        """Where it leads through the imports in sight that may bind any name."""
        wildcards = (ANY, ANY_MACRO) if chain[0].endswith("!") else (ANY,)
        numbers = (n for name in wildcards for n in self.code(path).visible(scope, name))
        return [t for n in numbers for t in self._through(Target(path, n), chain, True, False)]

    def _guarded(self, path: str, scope: int, chain: Chain, sure: bool) -> list[Target]:
        key = (path, scope, chain)
        # Imports may lead in a circle, or ever deeper.
        if key in self._under_way or len(self._under_way) > 60:
            return []
        self._under_way.add(key)
        try:
            return self.linker(path).resolve(*key, sure)
        finally:
            self._under_way.remove(key)

    def _through(self, target: Target, rest: Chain, sure: bool, is_macro: bool) -> list[Target]:
        """The definition, and where it leads if it is an import or a module."""
        definition, beyond = self.definition(target), []
        sure = sure and bool(rest)
        if link := definition.link:
            chain = (*link.path, *rest)
            if link.module or link.files:
                for file, left in self.loaded_by(target.path, link, chain):
                    beyond += self.in_file(file, left, sure)
            elif chain:
                chain = (*chain[:-1], f"{chain[-1]}!") if is_macro else chain
                beyond = self.resolve(target.path, definition.scope, chain, sure)
        elif definition.role != "module" or definition.inner is None:
            return [target]
        elif rest:
            beyond = self.resolve(target.path, definition.inner, rest, sure)
        else:
            inside = self.code(target.path).within(definition.inner)
            beyond = [Target(target.path, number) for number in inside]
        return [target, *beyond] if beyond or not sure else []

    def in_file(self, path: str, chain: Chain, sure: bool) -> list[Target]:
        """What the chain names at the top of a file, or else, unless `sure`, all of that."""
        found = self.resolve(path, TOP, chain, sure=True) if chain else []
        if not found and chain[:1] == ("default",) and chain[1:]:
            # The default import of a CommonJS module is all of its exports.
            found = self.resolve(path, TOP, chain[1:], sure=True)
        return found or ([] if sure else [Target(path, WHOLE_FILE)])
