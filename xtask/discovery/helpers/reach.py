"""Finds all the test code that a test, or a command, leans on. When unsure, it takes more."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from xtask.core import digest, limits
from xtask.core.formats import WHOLE, Helper, TestRecord
from xtask.discovery.helpers import contents
from xtask.discovery.helpers.loading import Loading
from xtask.discovery.helpers.modules import Modules
from xtask.discovery.helpers.references import References, references
from xtask.discovery.helpers.resolver import WHOLE_FILE, Resolver, Target
from xtask.discovery.helpers.set_ups import SetUps
from xtask.discovery.source import Sources
from xtask.languages.python import outline as python
from xtask.languages.registry import language_of
from xtask.languages.rust import outline as rust
from xtask.languages.rust.definitions import IMPL_OF
from xtask.languages.rust.manifests import Crates
from xtask.parsing.declarations import key_of
from xtask.parsing.definitions import ANY, TOP, Code, Definition
from xtask.system import files
from xtask.system.tree import Tree

# A definition, and whether all of its members count, or only those that are named.
_Step = tuple[Target, bool]
# In a doc test: `from tests import a, b`, `import rig`.
_IMPORTED = re.compile(r"\b(?:from|import) ([\w.]+)(?: import \(?([\w, ]+))?")


class _Start(NamedTuple):
    """What decides what a test leans on. Each declaration has a scope and mentions."""

    path: str
    is_doc: bool
    scopes: tuple[int, ...]
    mentions: tuple[References, ...]
    steps: tuple[_Step, ...]


class _Found(NamedTuple):
    """`order` is that of the statements which run for the test.

    If it takes snapshots, it has the strings that may be `snapshot_names`.
    """

    helpers: frozenset[Helper]
    order: list[str]
    snapshot_names: set[str] | None


class Reach:
    """What the tests of one repository lean on. Each definition is read once."""

    def __init__(self, root: Path, sources: Sources, tree: Tree) -> None:
        self._root, self._sources, self._tree = root, sources, tree
        self._modules = Modules(root, tree)
        self._resolver = Resolver(sources, self._modules, Crates(root, tree))
        self._mentions: dict[Target, References] = {}
        self._found: dict[_Start, _Found] = {}
        self._next: dict[_Step, list[_Step]] = {}
        self._helpers: dict[Target, Helper | None] = {}
        self._loading = Loading(self._resolver, self._modules, SetUps(root, self._modules))
        self._by_fingerprint: dict[str, dict[str, list[int]]] = {}
        self._snapshots: dict[str, list[tuple[str, str]]] = {}

    def of_test(self, test: TestRecord) -> tuple[frozenset[Helper], str]:
        """The helpers of a recorded test, and a digest of its own text that leaves nothing out."""
        if test.status == "missing":
            return frozenset(), ""
        path, roots = test.file, self._roots(test)
        code = self._resolver.code(path)
        steps = [(Target(path, number), False) for number in _branches(code, roots)]
        if test.doc:
            steps += [(target, True) for target in self._used_by_example(test)]
        elif not roots or code.unsure:
            steps.append((Target(path, WHOLE_FILE), True))
        mentions = tuple(references(root.text, language_of(path)) for root in roots)
        start = _Start(path, test.doc, tuple(root.scope for root in roots), mentions, tuple(steps))
        # The cases of one table have the same start, and so have many tests of one suite.
        if start not in self._found:
            self._found[start] = self._find(start)
        helpers, order, snapshot_names = self._found[start]
        if snapshot_names is not None:
            helpers = helpers.union(self._snapshots_of(test, snapshot_names))
        return helpers, digest.of_value([[root.text for root in roots], order])

    def of_command(
        self, command: str, folder: str = "", *, with_folders: bool = False
    ) -> set[Helper]:
        """The files of test code that a command names, with all that those lean on."""
        paths = set(self._modules.in_command(command, folder, with_folders=with_folders))
        with_tests = [path for path in paths if self._resolver.code(path).tests]
        ambient = {file for path in with_tests for file in self._loading.ambient(path)}
        steps = [(Target(path, WHOLE_FILE), True) for path in paths]
        steps += self._on_loading(ambient)
        steps += [
            (t, True) for path in with_tests for t in self._loading.called_by_the_runner(path)
        ]
        scopes = [(file, TOP) for file in ambient]
        return self._as_helpers(self._closure(steps, [], scopes)[0]) if steps else set()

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

    def _find(self, start: _Start) -> _Found:
        path = start.path
        code, ambient = self._resolver.code(path), self._loading.ambient(path)
        around, callers = self._surroundings(path, start.scopes)
        always = [target for scope in around for target in self._loading.always(path, scope)]
        owners = (owner for owner in map(code.owner, around) if owner is not None)
        steps = [*start.steps, *((Target(path, number), False) for number in (*owners, *callers))]
        for scope, own in zip(start.scopes, start.mentions, strict=True):
            steps += self._named(path, scope, own)
        steps += self._on_loading(ambient if start.is_doc else [path, *ambient])
        steps += [(target, True) for target in (*always, *self._loading.called_by_the_runner(path))]
        scopes = [(path, scope) for scope in start.scopes or [TOP]]
        scopes += [(file, TOP) for file in ambient]
        reached, mentions = self._closure(steps, start.mentions, scopes)
        helpers = self._as_helpers(reached)
        statements = (t for t in always if not self._resolver.definition(t).link)
        order = [helper.sha256 for t in statements if (helper := self._helpers[t])]
        words = (word for own in mentions for word in (*own.members, *(c[0] for c in own.chains)))
        has_snapshots = any("snapshot" in word.lower() for word in words)
        strings = {string for own in mentions for string in own.strings} if has_snapshots else None
        return _Found(frozenset(helpers), order, strings)

    def _surroundings(self, path: str, own: tuple[int, ...]) -> tuple[list[int], list[int]]:
        """The scopes round tests, and what calls a function that holds them, with its scopes."""
        callers = []
        code = self._resolver.code(path)
        scopes = list(dict.fromkeys(outer for scope in own for outer in code.outwards(scope)))
        for scope in scopes:
            owner = code.owner(scope)
            if owner is None or code.definitions[owner].role != "code":
                continue
            names = set(code.definitions[owner].names)
            for number, caller in enumerate(code.definitions if names else ()):
                if names & {chain[0] for chain in self._mentioned(Target(path, number)).chains}:
                    scopes += [s for s in code.outwards(caller.scope) if s not in scopes]
                    callers.append(number)
        return scopes, callers

    def _used_by_example(self, test: TestRecord) -> Iterator[Target]:
        language, folder = language_of(test.file), posixpath.dirname(test.file)
        for example in self._sources[key_of(test)].declarations:
            if example.fingerprint != (test.source or test.fingerprint):
                continue
            if language is python.LANGUAGE:
                for module, names in _IMPORTED.findall(example.text):
                    for chain in ((), *zip(re.findall(r"\w+", names))):
                        found = self._modules.python(module, chain, folder)
                        yield from (Target(path, WHOLE_FILE) for path, _ in found)
                continue
            root = self._resolver.crate_root(test.file)
            for name, *rest in references(example.text, language).chains:
                yield from self._resolver.in_crate(name, tuple(rest))
                # As in `use own_crate::{test_utils::check}`.
                within = self._resolver.resolve(root, TOP, (name, *rest)) if rest else ()
                yield from filter(self._resolver.is_test_code, within)

    def _closure(
        self, steps: list[_Step], first: Iterable[References], scopes: list[tuple[str, int]]
    ) -> tuple[set[Target], list[References]]:
        """All that the steps lead to, and what that mentions. Fixtures come from `scopes`."""
        seen: set[_Step] = set()
        reached: set[Target] = set()
        mentions = list(first)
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
            late = [
                *self._members(reached, members, scopes[0][0] if scopes else ""),
                *self._fixtures(reached, requests, scopes),
            ]
            paths = (path for path, _ in (*scopes, *reached))
            if any(language_of(path) is rust.LANGUAGE for path in paths):
                late += self._impls(reached, members, scopes)
                late += self._at_call_sites(reached, scopes)
            if not (steps := [step for step in late if step not in seen]):
                return reached, mentions

    def _members(self, reached: set[Target], names: set[str], path: str) -> Iterator[_Step]:
        """The members of these names, of the classes and types reached. `path` is the test's."""
        # A fixture reads the globals of the test's file through `request.module`.
        if "module" in names and language_of(path) is python.LANGUAGE:
            numbers = (n for name in names for n in self._resolver.code(path).named(TOP, name))
            yield from ((Target(path, number), True) for number in numbers)
        for target, definition in self._definitions(reached):
            if definition.inner is not None and definition.role in ("class", "impl"):
                code = self._resolver.code(target.path)
                numbers = (n for name in names for n in code.named(definition.inner, name))
                yield from ((Target(target.path, number), True) for number in numbers)

    def _impls(
        self, reached: set[Target], names: set[str], scopes: list[tuple[str, int]]
    ) -> Iterator[_Step]:
        """Rust's `impl` blocks: of the types reached, and those in sight with a method named."""
        places = {
            (path, outer)
            for path, scope in scopes
            for outer in self._resolver.code(path).outwards(scope)
        }
        places.update(place for path, _ in scopes for place in self._loading.crate_modules(path))
        keys = {f".{name}" for name in names}
        for target, definition in self._definitions(reached):
            places.add((target.path, definition.scope))
            if definition.role != "impl":
                keys.update(IMPL_OF + name for name in definition.names)
            if definition.inner is not None and definition.role in ("class", "impl"):
                places.add((target.path, definition.inner))
        for path, scope in places:
            code = self._resolver.code(path)
            yield from ((Target(path, n), False) for key in keys for n in code.named(scope, key))

    def _definitions(self, reached: set[Target]) -> Iterator[tuple[Target, Definition]]:
        return ((t, self._resolver.definition(t)) for t in reached if t.number != WHOLE_FILE)

    def _at_call_sites(
        self, reached: set[Target], scopes: list[tuple[str, int]]
    ) -> Iterator[_Step]:
        """What the names in a Rust macro mean where the test calls it."""
        for target, definition in self._definitions(reached):
            if definition.label.endswith("!"):
                for (path, scope), chain in product(scopes, self._mentioned(target).chains):
                    yield from ((t, True) for t in self._resolver.resolve(path, scope, chain))

    def _fixtures(
        self, reached: set[Target], names: set[str], scopes: list[tuple[str, int]]
    ) -> Iterator[_Step]:
        """The fixtures of these names: in the scopes, and on the classes reached, such as bases."""
        parts = self._definitions(reached)
        classes = ((t.path, d.inner) for t, d in parts if d.role == "class" and d.inner)
        for path, scope in (*scopes, *classes) if names else ():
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
        if code.unsure:
            yield Target(path, WHOLE_FILE), True
        definition = code.definitions[target.number]
        if definition.link:
            if definition.always:
                yield from self._on_loading(
                    file for file, _ in self._resolver.loaded_by(path, definition.link)
                )
            return
        # Where not every member of a class counts, nor does every member of its bases.
        in_full = whole or definition.role != "class"
        scope = definition.local or definition.scope
        yield from self._named(path, scope, self._mentioned(target), whole=in_full)
        if definition.inner is not None and definition.role != "module":
            every = whole and definition.role != "impl"
            numbers = code.within(definition.inner) if every else code.always(definition.inner)
            yield from ((Target(path, number), True) for number in numbers)

    def _follow_file(self, target: Target) -> Iterator[_Step]:
        path, code = target.path, self._resolver.code(target.path)
        if not self._resolver.is_code(path):
            if path.endswith(contents.SHELL_ENDINGS):
                text = files.decode_leniently(self._read(path))
                # bats loads `helper.bash` by the name `helper`.
                loads = " ".join(
                    f"./{name}.bash" for name in re.findall(r"\bload\s+['\"]?([\w./-]+)", text)
                )
                yield from (
                    (Target(file, WHOLE_FILE), True)
                    for file in self._modules.in_command(f"{text} {loads}", posixpath.dirname(path))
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
            yield from self._named(path, test.scope, references(test.text, language_of(path)))
        yield from self._on_loading([path])

    def _named(
        self, path: str, scope: int, mentions: References, *, whole: bool = True
    ) -> Iterator[_Step]:
        """What is named in a scope. Of a test's own class, not every member counts."""
        code = self._resolver.code(path)
        around = {(path, code.owner(outer)) for outer in code.outwards(scope)}
        for chain in mentions.chains:
            for target in self._resolver.resolve(path, scope, chain):
                is_own_class = target in around and code.definitions[target.number].role == "class"
                yield target, whole and not is_own_class
        folder = posixpath.dirname(path)
        for string in mentions.strings:
            named = self._modules.named(string, folder, mentions.strings)
            if not named and re.fullmatch(r"[\w./-]+ .{1,300}", string):
                named = list(self._modules.in_command(string, folder))
            yield from ((Target(file, WHOLE_FILE), True) for file in named if file != path)

    def _on_loading(self, paths: Iterable[str]) -> Iterator[_Step]:
        return ((target, True) for target in self._loading.on_loading(paths))

    def _mentioned(self, target: Target) -> References:
        if target not in self._mentions:
            text, takes_fixtures = "", True
            if target.number == WHOLE_FILE:
                text = " ".join(test.text for test in self._resolver.code(target.path).tests)
            elif self._resolver.is_test_code(target):
                definition = self._resolver.definition(target)
                text = "" if definition.link else definition.text
                takes_fixtures = (
                    definition.role != "code"
                    or definition.always
                    or definition.label.startswith(("test", "_"))
                )
            language = language_of(target.path)
            self._mentions[target] = references(text, language, takes_fixtures=takes_fixtures)
        return self._mentions[target]

    def _as_helpers(self, reached: set[Target]) -> set[Helper]:
        for target in reached.difference(self._helpers):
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
        if self._resolver.is_code(path) and not contents.is_data(path):
            return Helper(path, WHOLE, contents.of_code(self._resolver.code(path)))
        return Helper(path, WHOLE, contents.of_data(path, self._read(path)))

    def _snapshots_of(self, test: TestRecord, strings: set[str]) -> Iterator[Helper]:
        for path in (
            p
            for pattern in contents.snapshot_patterns(test, strings)
            for p in self._tree.expand(pattern)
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


def _branches(code: Code, roots: list[Definition]) -> Iterator[int]:
    """The `if` and `try` statements round the tests."""
    for number in code.in_role("branch"):
        start, end = code.definitions[number].span
        if any(start <= root.span[0] < end for root in roots):
            yield number
