"""Finds all the test code that a test, or a command, leans on. When unsure, it takes more."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from xtask.core import digest, limits
from xtask.core.formats import WHOLE, Helper, TestRecord
from xtask.discovery.helpers import contents
from xtask.discovery.helpers.loading import Loading
from xtask.discovery.helpers.modules import Modules
from xtask.discovery.helpers.resolver import Resolver
from xtask.discovery.paths import is_test_code
from xtask.discovery.source import Sources, named_like_a_test
from xtask.languages.linker import WHOLE_FILE, FileScope, Gathered, Lead, Target
from xtask.languages.listing import TestListing
from xtask.languages.registry import language_of
from xtask.parsing.declarations import key_of
from xtask.parsing.definitions import ANY, TOP, Code, Definition
from xtask.parsing.groups import grouped
from xtask.parsing.references import References, references
from xtask.system import files
from xtask.system.tree import Tree


class _Start(NamedTuple):
    """What decides what a test leans on. Each declaration has a scope and mentions."""

    path: str
    is_doc: bool
    scopes: tuple[int, ...]
    mentions: tuple[References, ...]
    steps: tuple[Lead, ...]


class _Found(NamedTuple):
    """`order` is that of the statements which run for the test.

    If it takes snapshots, it has the strings that may be `snapshot_names`.
    """

    helpers: frozenset[Helper]
    order: list[str]
    snapshot_names: set[str] | None


class HelperFinder:
    """What the tests of one repository lean on. Each definition is read once."""

    def __init__(self, root: Path, sources: Sources, tree: Tree) -> None:
        self._root, self._sources, self._tree = root, sources, tree
        listing = TestListing(root, tree, partial(is_test_code, in_format=sources.format))
        self._resolver = Resolver(sources, listing)
        self._modules = Modules(listing, self._resolver.linkers.values())
        self._loading = Loading(self._resolver)
        # The cases of one table have the same start, and so have many tests of one suite.
        self._found = cache(self._find)
        self._steps_from = cache(lambda step: list(self._follow(*step)))
        self._helper = cache(self._as_helper)
        self.in_full = cache(self._with_all_text)
        self._by_fingerprint = cache(self._group_by_fingerprint)
        self._snapshots = cache(lambda path: contents.snapshots(path, self._read(path)))

    def of_test(self, test: TestRecord) -> tuple[frozenset[Helper], str]:
        """The helpers of a recorded test, and a digest of its own text that leaves nothing out."""
        if test.status == "missing":
            return frozenset(), ""
        path, roots = test.file, self._roots(test)
        code = self._resolver.code(path)
        steps = [(Target(path, number), False) for number in _branches(code, roots)]
        # Where whole files count, all tests of one have the same start.
        named = [] if language_of(path).tests_share_a_folder else roots
        if test.doc:
            steps += _in_full(self._used_by_example(test))
        elif not named or code.unsure:
            steps.append((Target(path, WHOLE_FILE), True))
        mentions = tuple(references(root.text, language_of(path)) for root in named)
        start = _Start(path, test.doc, tuple(root.scope for root in named), mentions, tuple(steps))
        helpers, order, snapshot_names = self._found(start)
        if snapshot_names is not None:
            helpers = helpers.union(self._snapshots_of(test, snapshot_names))
        return helpers, digest.of_value([[root.text for root in roots], order])

    def of_command(
        self, command: str, folder: str = "", *, with_folders: bool = False
    ) -> set[Helper]:
        """The files of test code that a command names, with all that those lean on."""
        return self._of_files(self._modules.in_command(command, folder, with_folders=with_folders))

    def of_loaded(self, loaded: Iterable[Path]) -> set[Helper]:
        """Those of these files that are the repository's own, with all that they lean on."""
        inside = (file for file in loaded if file.is_relative_to(self._root))
        paths = {file.relative_to(self._root).as_posix() for file in inside}
        return self._of_files(paths.intersection(self._tree.own_files())) if paths else set()

    def _of_files(self, named: Iterable[str]) -> set[Helper]:
        paths = set(named)
        with_tests = [path for path in paths if self._resolver.code(path).tests]
        ambient = {file for path in with_tests for file in self._loading.ambient(path)}
        steps = [*_whole_files(paths), *self._on_loading(ambient)]
        for path in with_tests:
            steps += [*self._unlinked(path), *_in_full(self._loading.called_by_the_runner(path))]
        scopes = [(file, TOP) for file in ambient]
        return self._as_helpers(self._closure(steps, [], scopes)[0]) if steps else set()

    def holds_only_tests(self, path: str) -> bool:
        """True if none of the file is code under test. It must be cited, or may mix the two."""
        return self._resolver.is_test_code(Target(path, WHOLE_FILE))

    def _roots(self, test: TestRecord) -> list[Definition]:
        """The declarations that the test came from. None if it is only known to be of its file."""
        if test.doc:
            return []
        source, name = self._sources[test.file], test.declared or test.name
        twins = self._by_fingerprint(test.file).get(test.source or test.fingerprint, [])
        same_name = [n for n in twins if source.name(source.declarations[n].path) == name]
        return [source.code.tests[number] for number in same_name or twins]

    def _group_by_fingerprint(self, path: str) -> dict[str, list[int]]:
        return grouped((d.fingerprint, n) for n, d in enumerate(self._sources[path].declarations))

    def _find(self, start: _Start) -> _Found:
        path = start.path
        code, ambient = self._resolver.code(path), self._loading.ambient(path)
        around, callers = self._surroundings(path, start.scopes)
        always = [target for scope in around for target in self._loading.always(path, scope)]
        owners = (owner for owner in map(code.owner, around) if owner is not None)
        steps = [*start.steps, *((Target(path, number), False) for number in (*owners, *callers))]
        for scope, mentioned in zip(start.scopes, start.mentions, strict=True):
            steps += self._named(path, scope, mentioned)
        steps += self._unlinked(path)
        steps += self._on_loading(ambient if start.is_doc else [path, *ambient])
        steps += [(target, True) for target in (*always, *self._loading.called_by_the_runner(path))]
        scopes = [(path, scope) for scope in start.scopes or [TOP]]
        scopes += [(file, TOP) for file in ambient]
        reached, mentions = self._closure(steps, start.mentions, scopes)
        helpers = self._as_helpers(reached)
        statements = (t for t in always if not self._resolver.definition(t).link)
        order = [helper.sha256 for t in statements if (helper := self._helper(t))]
        return _Found(frozenset(helpers), order, _snapshot_names(mentions))

    def _surroundings(self, path: str, innermost: tuple[int, ...]) -> tuple[list[int], list[int]]:
        """The scopes round tests, and what calls a function that holds them, with its scopes."""
        callers = []
        code = self._resolver.code(path)
        scopes = list(dict.fromkeys(outer for scope in innermost for outer in code.outwards(scope)))
        for scope in scopes:
            owner = code.owner(scope)
            if owner is None or code.definitions[owner].role != "code":
                continue
            names = set(code.definitions[owner].names)
            for number, caller in enumerate(code.definitions if names else ()):
                chains = self._resolver.mentioned(Target(path, number)).chains
                if names & {chain[0] for chain in chains}:
                    scopes += [s for s in code.outwards(caller.scope) if s not in scopes]
                    callers.append(number)
        return scopes, callers

    def _used_by_example(self, test: TestRecord) -> Iterator[Target]:
        linker = self._resolver.linker(test.file)
        for example in self._sources[key_of(test)].declarations:
            if example.fingerprint == (test.source or test.fingerprint):
                mentions = references(example.text, language_of(test.file))
                yield from linker.used_by_example(test.file, example.text, mentions)

    def _unlinked(self, path: str) -> Iterator[Lead]:
        """For a parsed file whose language has no linker: itself, and its folder's test code."""
        language = self._resolver.language(path)
        if language.linker or not language.is_parsed:
            return
        folder = posixpath.join(posixpath.dirname(path), "")
        for file in (file for file in self._tree.own_files() if file.startswith(folder)):
            name, is_below, _ = file.removeprefix(folder).partition("/")
            # A folder below counts if it is the tests' as a whole, as `testdata/` is.
            seen_as = f"{folder}{name}/any" if is_below else file
            if is_test_code(seen_as) or named_like_a_test(seen_as):
                yield Target(file, WHOLE_FILE), True
        yield Target(path, WHOLE_FILE), True

    def _closure(
        self, steps: list[Lead], first: Iterable[References], scopes: list[FileScope]
    ) -> tuple[set[Target], list[References]]:
        """All that the steps lead to, and what that mentions. Fixtures come from `scopes`."""
        seen: set[Lead] = set()
        reached: set[Target] = set()
        mentions = list(first)
        while True:
            while steps:
                if (step := steps.pop()) not in seen:
                    seen.add(step)
                    steps += self._steps_from(step)
                    if step[0] not in reached:
                        reached.add(step[0])
                        mentions.append(self._resolver.mentioned(step[0]))
            members = {member for each in mentions for member in each.members}
            requests = {request for each in mentions for request in each.requests}
            parts = {t: self._resolver.definition(t) for t in reached if t.number != WHOLE_FILE}
            so_far = Gathered(parts, members, scopes)
            late = [*self._members(so_far), *self._fixtures(so_far, requests)]
            for linker in {self._resolver.linker(path) for path, _ in (*scopes, *reached)}:
                late += linker.implied(so_far)
            if not (steps := [step for step in late if step not in seen]):
                return reached, mentions

    def _members(self, reached: Gathered) -> Iterator[Lead]:
        """The members that are named, of the classes and types reached."""
        for target, definition in reached.definitions.items():
            if (inner := definition.inner) is not None and definition.role in ("class", "impl"):
                code = self._resolver.code(target.path)
                for name in reached.members:
                    yield from ((Target(target.path, n), True) for n in code.named(inner, name))

    def _fixtures(self, reached: Gathered, names: set[str]) -> Iterator[Lead]:
        """The fixtures of these names: in the scopes, and on the classes reached, such as bases."""
        parts = reached.definitions.items()
        classes = ((t.path, d.inner) for t, d in parts if d.role == "class" and d.inner)
        for path, scope in (*reached.scopes, *classes) if names else ():
            for name in names:
                targets = self._resolver.resolve(path, scope, (name,), sure=True)
                found = (self._resolver.definition(t) for t in targets if t.number != WHOLE_FILE)
                if any(definition.role == "fixture" for definition in found):
                    yield from _in_full(targets)

    def _follow(self, target: Target, whole: bool) -> Iterator[Lead]:
        path, code = target.path, self._resolver.code(target.path)
        if target.number == WHOLE_FILE:
            yield from self._follow_file(target)
            return
        if not self._resolver.is_test_code(target):
            return
        if code.unsure:
            yield Target(path, WHOLE_FILE), True
        definition = code.definitions[target.number]
        if definition.link:
            if definition.always:
                yield from self._on_loading(dict(self._resolver.loaded_by(path, definition.link)))
            return
        # Where not every member of a class counts, nor does every member of its bases.
        in_full = whole or definition.role != "class"
        scope = definition.local or definition.scope
        yield from self._named(path, scope, self._resolver.mentioned(target), whole=in_full)
        if definition.inner is not None and definition.role != "module":
            every = whole and definition.role != "impl"
            numbers = code.within(definition.inner) if every else code.always(definition.inner)
            yield from ((Target(path, number), True) for number in numbers)

    def _follow_file(self, target: Target) -> Iterator[Lead]:
        path, code = target.path, self._resolver.code(target.path)
        if not self._resolver.is_code(path):
            if path.endswith(contents.SHELL_ENDINGS):
                text = files.decode_leniently(self._read(path))
                # bats loads `helper.bash` by the name `helper`.
                loaded = re.findall(r"\bload\s+['\"]?([\w./-]+)", text)
                text = " ".join([text, *(f"./{name}.bash" for name in loaded)])
                yield from _whole_files(self._modules.in_command(text, posixpath.dirname(path)))
            return
        is_whole = self._resolver.is_test_code(target)
        for number, definition in enumerate(code.definitions):
            if is_whole or definition.test_only:
                yield Target(path, number), True
            if is_whole and definition.link and definition.role != "module":
                # It may export what it imports, without using that itself.
                for name in set(definition.names) - {ANY}:
                    yield from _in_full(self._resolver.resolve(path, definition.scope, (name,)))
                if ANY in definition.names:
                    yield from _whole_files(dict(self._resolver.loaded_by(path, definition.link)))
        for test in code.tests:
            yield from self._named(path, test.scope, references(test.text, language_of(path)))
        yield from self._on_loading([path])

    def _named(
        self, path: str, scope: int, mentions: References, *, whole: bool = True
    ) -> Iterator[Lead]:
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
            yield from _whole_files(file for file in named if file != path)

    def _on_loading(self, paths: Iterable[str]) -> Iterator[Lead]:
        return _in_full(self._loading.on_loading(paths))

    def _as_helpers(self, reached: set[Target]) -> set[Helper]:
        helpers = {target: helper for target in reached if (helper := self._helper(target))}
        whole = {target.path for target in helpers if target.number == WHOLE_FILE}
        return {helpers[t] for t in helpers if t.number == WHOLE_FILE or t.path not in whole}

    def _as_helper(self, target: Target) -> Helper | None:
        path = target.path
        if not self._resolver.is_test_code(target):
            return None
        if target.number != WHOLE_FILE:
            definition = self._resolver.definition(target)
            helper = Helper(path, definition.label, digest.of_text(definition.text))
            return None if definition.trivial else helper
        if self._resolver.is_code(path) and not contents.is_data(path):
            return Helper(path, WHOLE, contents.of_code(self._resolver.code(path)))
        return Helper(path, WHOLE, contents.of_data(path, self._read(path)))

    def _with_all_text(self, helper: Helper) -> Helper:
        """The helper as format 3 covers it. Only whole files differ."""
        if helper.name != WHOLE:
            return helper
        path = helper.file
        is_code = self._resolver.is_code(path) and not contents.is_data(path)
        code = self._resolver.code(path) if is_code else None
        return replace(helper, sha256=contents.in_full(path, self._read(path), code))

    def _snapshots_of(self, test: TestRecord, strings: set[str]) -> Iterator[Helper]:
        patterns = contents.snapshot_patterns(test, strings)
        for path in (path for pattern in patterns for path in self._tree.expand(pattern)):
            entries = self._snapshots(path)
            values = (value for entry, value in entries if contents.is_snapshot_of(entry, test))
            # With their numbers, since the order says which assertion each is for.
            for number, value in enumerate(values):
                yield Helper(path, "snapshot", contents.of_snapshot(number, value))

    def _read(self, path: str) -> bytes:
        return files.read_bytes(self._root, path, limits.RECORD_BYTES) or b""


def _in_full(targets: Iterable[Target]) -> Iterator[Lead]:
    return ((target, True) for target in targets)


def _whole_files(paths: Iterable[str]) -> Iterator[Lead]:
    return _in_full(Target(path, WHOLE_FILE) for path in paths)


def _snapshot_names(mentions: list[References]) -> set[str] | None:
    words = (word for each in mentions for word in (*each.members, *(c[0] for c in each.chains)))
    has_snapshots = any("snapshot" in word.lower() for word in words)
    return {string for each in mentions for string in each.strings} if has_snapshots else None


def _branches(code: Code, roots: list[Definition]) -> Iterator[int]:
    """The `if` and `try` statements round the tests."""
    for number in code.in_role("branch"):
        start, end = code.definitions[number].span
        if any(start <= root.span[0] < end for root in roots):
            yield number
