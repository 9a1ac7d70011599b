"""Finds all the test code that a test, or a command, leans on. When unsure, it takes more."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from xtask.core import digest, limits
from xtask.core.model import WHOLE, Helper, TestRecord
from xtask.discovery import contents, javascript, python
from xtask.discovery.definitions.model import ANY, TOP, Definition
from xtask.discovery.languages import language_of
from xtask.discovery.modules import Modules
from xtask.discovery.references import References, references
from xtask.discovery.resolver import WHOLE_FILE, Resolver, Target
from xtask.discovery.source import Sources
from xtask.system import files
from xtask.system.tree import Tree

# A definition, and whether all of its members count, or only those that are named.
_Step = tuple[Target, bool]
# A word of a command, unless output is sent to it.
_WORD = re.compile(r">+\s*\S+|([\w@+./-]+)")


class Reach:
    """What the tests of one repository lean on. Each definition is read once."""

    def __init__(self, root: Path, sources: Sources, tree: Tree) -> None:
        self._root, self._sources, self._tree = root, sources, tree
        self._modules = Modules(root, tree)
        self._resolver = Resolver(sources, self._modules, tree)
        self._mentions: dict[Target, References] = {}
        self._next: dict[_Step, list[_Step]] = {}
        self._helpers: dict[Target, Helper | None] = {}
        self._loaded: dict[str, list[str]] = {}
        self._by_fingerprint: dict[str, dict[str, list[int]]] = {}
        self._snapshots: dict[str, list[tuple[str, str]]] = {}

    def of_test(self, test: TestRecord) -> tuple[set[Helper], str]:
        """The helpers of a recorded test, and a digest of its own text that leaves nothing out."""
        if test.status == "missing":
            return set(), ""
        path, roots = test.file, self._roots(test)
        code = self._resolver.code(path)
        mentions = [references(root.text, language_of(path)) for root in roots]
        steps = [
            step
            for root, own in zip(roots, mentions, strict=True)
            for step in self._named(path, root, own)
        ]
        for scope in {outer for root in roots for outer in code.outwards(root.scope)} - {TOP}:
            owner = code.owner(scope)
            assert owner is not None
            steps += [(Target(path, number), False) for number in (owner, *code.always(scope))]
        if not roots and not test.doc:
            steps.append((Target(path, WHOLE_FILE), True))
        ambient = self._ambient(path)
        steps += self._on_loading([*ambient] if test.doc else [path, *ambient])
        scopes = [(path, root.scope) for root in roots] or [(path, TOP)]
        reached, mentions = self._closure(
            steps, mentions, [*scopes, *((file, TOP) for file in ambient)]
        )
        helpers = self._as_helpers(reached)
        if any(
            "snapshot" in word.lower()
            for own in mentions
            for word in (*own.members, *(chain[0] for chain in own.chains))
        ):
            helpers.update(self._snapshots_of(test))
        return helpers, digest.of_value([root.text for root in roots])

    def of_command(self, command: str, folder: str = "") -> set[Helper]:
        """The files of test code that a command names, with all that those lean on."""
        paths = list(self._files_in(command, folder))
        steps = [(Target(path, WHOLE_FILE), True) for path in paths]
        return self._as_helpers(self._closure(steps, [], [])[0]) if paths else set()

    def holds_only_tests(self, path: str) -> bool:
        """True of a Rust file, or of one that is cited, if none of it is code under test."""
        return self._resolver.is_test_code(Target(path, WHOLE_FILE))

    def _roots(self, test: TestRecord) -> list[Definition]:
        """The declarations that the test came from. None if it is only known to be of its file."""
        if test.doc:
            return []
        source = self._sources[test.file]
        if test.file not in self._by_fingerprint:
            known = self._by_fingerprint[test.file] = {}
            for number, declaration in enumerate(source.declarations):
                known.setdefault(declaration.fingerprint, []).append(number)
        twins = self._by_fingerprint[test.file].get(test.source or test.fingerprint, [])
        own = [
            n
            for n in twins
            if source.name(source.declarations[n].path) == (test.declared or test.name)
        ]
        return [source.code.tests[number] for number in own or twins]

    def _closure(
        self, steps: list[_Step], mentions: list[References], scopes: list[tuple[str, int]]
    ) -> tuple[set[Target], list[References]]:
        """All that the steps lead to, and what that mentions. Fixtures come from `scopes`."""
        seen: set[_Step] = set()
        reached: set[Target] = set()
        mentions = list(mentions)
        while True:
            while steps:
                if (step := steps.pop()) not in seen:
                    seen.add(step)
                    steps += self._steps_from(step)
                    if step[0] not in reached:
                        reached.add(step[0])
                        mentions.append(self._mentioned(step[0]))
            members = {member for own in mentions for member in own.members}
            requests = {request for own in mentions for request in own.requests}
            late = [*self._members(reached, members, scopes), *self._fixtures(requests, scopes)]
            if not (steps := [step for step in late if step not in seen]):
                return reached, mentions

    def _members(
        self, reached: set[Target], names: set[str], scopes: list[tuple[str, int]]
    ) -> Iterator[_Step]:
        """The members of these names: of the classes and types reached, and of traits in sight."""
        places = {
            (path, outer)
            for path, scope in scopes
            for outer in self._resolver.code(path).outwards(scope)
        }
        for target in reached:
            if target.number != WHOLE_FILE:
                definition = self._resolver.definition(target)
                places.add((target.path, definition.scope))
                if definition.inner is not None and definition.role in ("class", "impl"):
                    code = self._resolver.code(target.path)
                    places.add((target.path, definition.inner))
                    numbers = (n for name in names for n in code.named(definition.inner, name))
                    yield from ((Target(target.path, number), True) for number in numbers)
        for path, scope in places:
            code = self._resolver.code(path)
            yield from (
                (Target(path, n), False) for name in names for n in code.named(scope, f".{name}")
            )

    def _fixtures(self, names: set[str], scopes: list[tuple[str, int]]) -> Iterator[_Step]:
        for path, scope in scopes if names else ():
            for name in names:
                targets = self._resolver.resolve(path, scope, (name,), sure=True)
                roles = (
                    self._resolver.definition(t).role for t in targets if t.number != WHOLE_FILE
                )
                if "fixture" in roles:
                    yield from ((target, True) for target in targets)

    def _steps_from(self, step: _Step) -> list[_Step]:
        if step not in self._next:
            self._next[step] = list(self._follow(*step))
        return self._next[step]

    def _follow(self, target: Target, whole: bool) -> Iterator[_Step]:
        path, code = target.path, self._resolver.code(target.path)
        if not self._resolver.is_test_code(target) and target.number != WHOLE_FILE:
            return
        if target.number == WHOLE_FILE:
            yield from self._follow_file(target)
            return
        definition = code.definitions[target.number]
        if definition.link:
            if definition.always:
                yield from self._on_loading(
                    file for file, _ in self._resolver.loaded_by(path, definition.link)
                )
            return
        yield from self._named(path, definition, self._mentioned(target), of_bases=not whole)
        if definition.inner is not None and definition.role != "module":
            every = whole and definition.role != "impl"
            numbers = code.within(definition.inner) if every else code.always(definition.inner)
            yield from ((Target(path, number), True) for number in numbers)

    def _follow_file(self, target: Target) -> Iterator[_Step]:
        path, code = target.path, self._resolver.code(target.path)
        if not language_of(path).is_parsed:
            if path.endswith(contents.SHELL_ENDINGS):
                text = files.decode_leniently(self._read(path))
                # bats loads `helper.bash` by the name `helper`.
                loads = " ".join(
                    f"./{name}.bash" for name in re.findall(r"\bload\s+['\"]?([\w./-]+)", text)
                )
                yield from (
                    (Target(file, WHOLE_FILE), True)
                    for file in self._files_in(f"{text} {loads}", posixpath.dirname(path))
                )
            return
        is_whole = self._resolver.is_test_code(target)
        for number, definition in enumerate(code.definitions):
            if is_whole or definition.test_only:
                yield Target(path, number), True
            if is_whole and definition.link and definition.role != "module":
                # It may export what it imports, without using that itself.
                for name in set(definition.names) - {ANY}:
                    yield from (
                        (t, True) for t in self._resolver.resolve(path, definition.scope, (name,))
                    )
                if ANY in definition.names:
                    loaded = self._resolver.loaded_by(path, definition.link)
                    yield from ((Target(file, WHOLE_FILE), True) for file, _ in loaded)
        for test in code.tests:
            yield from self._named(path, test, references(test.text, language_of(path)))
        yield from self._on_loading([path])

    def _named(
        self, path: str, definition: Definition, mentions: References, *, of_bases: bool = False
    ) -> Iterator[_Step]:
        """What a definition names. Of a test's own class and its bases, not every member counts."""
        whole = not (of_bases and definition.role == "class")
        for chain in mentions.chains:
            yield from ((t, whole) for t in self._resolver.resolve(path, definition.scope, chain))
        for string in mentions.strings:
            named = self._modules.named(string, posixpath.dirname(path))
            yield from ((Target(file, WHOLE_FILE), True) for file in named if file != path)

    def _on_loading(self, paths: Iterable[str]) -> Iterator[_Step]:
        """What runs for every test when these files, and the test code they import, are loaded."""
        for path in {loaded for start in paths for loaded in self._with_imports(start)}:
            yield from ((Target(path, n), True) for n in self._resolver.code(path).always(TOP))

    def _with_imports(self, start: str) -> list[str]:
        if start not in self._loaded:
            found = [start]
            for path in found:
                links = {
                    d.link
                    for d in self._resolver.code(path).definitions
                    if d.link and d.link.module
                }
                loaded = {
                    file
                    for link in links
                    for file, _ in self._resolver.loaded_by(path, link, link.path)
                }
                found += sorted(loaded - set(found))
            self._loaded[start] = found
        return self._loaded[start]

    def _ambient(self, path: str) -> list[str]:
        """The files that the runner loads round a test file: conftests, plugins, setup files."""
        folder, language = posixpath.dirname(path), language_of(path)
        if language is javascript.LANGUAGE:
            return self._modules.set_ups(folder)
        if language is not python.LANGUAGE:
            return []
        found = self._modules.conftests(folder)
        for file in (path, *found):
            for number in self._resolver.code(file).named(TOP, "pytest_plugins"):
                for name in sorted(self._mentioned(Target(file, number)).strings):
                    found += [
                        plugin
                        for plugin, _ in self._modules.python(name, (), posixpath.dirname(file))
                    ]
        return found

    def _files_in(self, command: str, folder: str) -> Iterator[str]:
        for word in filter(None, _WORD.findall(command)):
            yield from self._modules.named(word.lstrip("/"), folder)

    def _mentioned(self, target: Target) -> References:
        if target not in self._mentions:
            text = ""
            if target.number == WHOLE_FILE:
                text = " ".join(test.text for test in self._resolver.code(target.path).tests)
            elif self._resolver.is_test_code(target) and not self._resolver.definition(target).link:
                text = self._resolver.definition(target).text
            self._mentions[target] = references(text, language_of(target.path))
        return self._mentions[target]

    def _as_helpers(self, reached: set[Target]) -> set[Helper]:
        for target in reached - self._helpers.keys():
            self._helpers[target] = self._helper(target)
        whole = {t.path for t in reached if t.number == WHOLE_FILE and self._helpers[t]}
        helpers = (
            self._helpers[t] for t in reached if t.number == WHOLE_FILE or t.path not in whole
        )
        return {helper for helper in helpers if helper}

    def _helper(self, target: Target) -> Helper | None:
        path = target.path
        if not self._resolver.is_test_code(target):
            return None
        if target.number != WHOLE_FILE:
            definition = self._resolver.definition(target)
            return (
                None
                if definition.trivial
                else Helper(path, definition.label, digest.of_text(definition.text))
            )
        if language_of(path).is_parsed:
            return Helper(path, WHOLE, contents.of_code(self._resolver.code(path)))
        return Helper(path, WHOLE, contents.of_data(path, self._read(path)))

    def _snapshots_of(self, test: TestRecord) -> Iterator[Helper]:
        for path in (
            p for pattern in contents.snapshot_patterns(test) for p in self._tree.expand(pattern)
        ):
            if path not in self._snapshots:
                self._snapshots[path] = contents.snapshots(path, self._read(path))
            own = [
                value
                for entry, value in self._snapshots[path]
                if contents.is_snapshot_of(entry, test)
            ]
            # With their numbers, since the order says which assertion each is for.
            yield from (
                Helper(path, "snapshot", contents.of_snapshot(n, value))
                for n, value in enumerate(own)
            )

    def _read(self, path: str) -> bytes:
        return files.read_bytes(self._root, path, limits.RECORD_BYTES) or b""
