"""Finds the test code that is loaded with a test file, and what of it runs for every test."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from xtask.discovery.helpers.modules import Modules
from xtask.discovery.helpers.references import references
from xtask.discovery.helpers.resolver import WHOLE_FILE, Resolver, Target
from xtask.discovery.helpers.set_ups import SetUps
from xtask.languages.javascript import outline as javascript
from xtask.languages.python import outline as python
from xtask.languages.registry import language_of
from xtask.languages.rust import outline as rust
from xtask.parsing.definitions import TOP

# What jest, vitest and mocha call in a setup file.
_SETUP_EXPORTS = ("setup", "teardown", "default", "mochaHooks", "mochaGlobalSetup")
_HOOK = re.compile(r"\b(?:before|after)(?:Each|All)?\(")


class Loading:
    def __init__(self, resolver: Resolver, modules: Modules, set_ups: SetUps) -> None:
        self._resolver, self._modules, self._set_ups = resolver, modules, set_ups
        self._ambient: dict[str, list[str]] = {}
        self._loaded: dict[str, list[str]] = {}
        self._always: dict[tuple[str, int], list[Target]] = {}
        self._crates: dict[str, list[tuple[str, int]]] = {}

    def always(self, path: str, scope: int) -> list[Target]:
        """What applies to every test of a scope, in the order of the source."""
        if (path, scope) not in self._always:
            code = self._resolver.code(path)
            calls = (n for n in code.in_role("call") if code.definitions[n].scope == scope)
            numbers = {*code.always(scope), *(n for n in calls if self._installs_hooks(path, n))}
            self._always[path, scope] = [Target(path, number) for number in sorted(numbers)]
        return self._always[path, scope]

    def on_loading(self, paths: Iterable[str]) -> Iterator[Target]:
        """What runs when these files, and the test code that they import, are loaded."""
        for path in {loaded for start in paths for loaded in self._with_imports(start)}:
            yield from self.always(path, TOP)

    def ambient(self, path: str) -> list[str]:
        """The files that the runner loads round a test file: conftests, plugins, setup files."""
        if path not in self._ambient:
            self._ambient[path] = self._find_ambient(path)
        return self._ambient[path]

    def called_by_the_runner(self, path: str) -> Iterator[Target]:
        for file in self.ambient(path) if language_of(path) is javascript.LANGUAGE else ():
            for name in _SETUP_EXPORTS:
                yield from self._resolver.resolve(file, TOP, (name,), sure=True)

    def crate_modules(self, path: str) -> list[tuple[str, int]]:
        """The modules of a Rust file's crate that hold test code. An `impl` holds in them all."""
        if language_of(path) is not rust.LANGUAGE:
            return []
        root = self._resolver.crate_root(path)
        if root not in self._crates:
            files, self._crates[root] = [root], []
            for file in files:
                code = self._resolver.code(file)
                links = {d.link for d in code.definitions if d.link and d.link.files}
                below = {f for link in links for f, _ in self._resolver.loaded_by(file, link)}
                files += sorted(below - set(files))
                numbers = range(len(code.definitions))
                own = (n for n in numbers if self._resolver.is_test_code(Target(file, n)))
                self._crates[root] += {(file, code.definitions[n].scope) for n in own}
        return self._crates[root]

    def _installs_hooks(self, path: str, number: int) -> bool:
        call = self._resolver.definition(Target(path, number))
        return any(
            target.number != WHOLE_FILE and _HOOK.search(self._resolver.definition(target).text)
            for chain in references(call.text, language_of(path)).chains
            for target in self._resolver.resolve(path, call.scope, chain)
        )

    def _with_imports(self, start: str) -> list[str]:
        if start not in self._loaded:
            found = [start]
            for path in found:
                definitions = self._resolver.code(path).definitions
                links = {d.link for d in definitions if d.link and (d.link.module or d.link.files)}
                loaded = {
                    file
                    for link in links
                    for file, _ in self._resolver.loaded_by(path, link, link.path)
                }
                if language_of(path) is python.LANGUAGE:
                    loaded.update(self._modules.packages(posixpath.dirname(path)))
                found += sorted(loaded - set(found))
            self._loaded[start] = found
        return self._loaded[start]

    def _find_ambient(self, path: str) -> list[str]:
        folder, language = posixpath.dirname(path), language_of(path)
        if language is javascript.LANGUAGE:
            return self._set_ups.of(folder, language)
        if language is not python.LANGUAGE:
            return []
        found = [path, *self._modules.conftests(folder), *self._set_ups.of(folder, language)]
        for file in found:
            code = self._resolver.code(file)
            for number in code.named(TOP, "pytest_plugins"):
                for name in sorted(references(code.definitions[number].text, language).strings):
                    plugins = self._modules.python(name, (), posixpath.dirname(file))
                    found += [plugin for plugin, _ in plugins if plugin not in found]
        return found[1:]
