"""Finds the test code that is loaded with a test file, and what of it runs for every test."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from xtask.discovery.helpers.resolver import Resolver
from xtask.languages.linker import WHOLE_FILE, Target
from xtask.languages.registry import language_of
from xtask.parsing.definitions import TOP
from xtask.parsing.references import references


class Loading:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.ambient = cache(lambda path: resolver.linker(path).ambient(path))
        self._loaded = cache(self._with_imports)
        self.always = cache(self._always)

    def _always(self, path: str, scope: int) -> list[Target]:
        """What applies to every test of a scope, in the order of the source."""
        code = self._resolver.code(path)
        calls = (n for n in code.in_role("call") if code.definitions[n].scope == scope)
        numbers = {*code.always(scope), *(n for n in calls if self._installs_hooks(path, n))}
        return [Target(path, number) for number in sorted(numbers)]

    def on_loading(self, paths: Iterable[str]) -> Iterator[Target]:
        """What runs when these files, and the test code that they import, are loaded."""
        for path in {loaded for start in paths for loaded in self._loaded(start)}:
            yield from self.always(path, TOP)

    def called_by_the_runner(self, path: str) -> Iterator[Target]:
        for file in self.ambient(path):
            for name in self._resolver.linker(path).SETUP_EXPORTS:
                yield from self._resolver.resolve(file, TOP, (name,), sure=True)

    def _installs_hooks(self, path: str, number: int) -> bool:
        call = self._resolver.definition(Target(path, number))
        hook = re.compile(self._resolver.linker(path).INSTALLS_A_HOOK)
        return any(
            target.number != WHOLE_FILE and hook.search(self._resolver.definition(target).text)
            for chain in references(call.text, language_of(path)).chains
            for target in self._resolver.resolve(path, call.scope, chain)
        )

    def _with_imports(self, start: str) -> list[str]:
        found = [start]
        for path in found:
            definitions = self._resolver.code(path).definitions
            links = {d.link for d in definitions if d.link and (d.link.module or d.link.files)}
            led_to = (self._resolver.loaded_by(path, link, link.path) for link in links)
            loaded = {file for files in led_to for file, _ in files}
            loaded.update(self._resolver.linker(path).loaded_before(path))
            found += sorted(loaded - set(found))
        return found
