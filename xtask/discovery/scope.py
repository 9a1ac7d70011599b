"""Which files a cycle draws its tests from."""

import os
import posixpath
import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from xtask.core.errors import InputError, did_you_mean
from xtask.core.formats import NEWEST_FORMAT
from xtask.core.globs import covered
from xtask.core.model import Problem, Scaffold, Selector
from xtask.discovery import join, selectors, source
from xtask.discovery.helpers.finder import HelperFinder
from xtask.discovery.selectors import Scope, Selection, TestIndex
from xtask.discovery.source import Sources
from xtask.languages.registry import PARSED_EXTENSIONS, is_too_new, language_of
from xtask.parsing import markers
from xtask.parsing.declarations import DOC, SourceFile
from xtask.parsing.markers import Marker
from xtask.system.tree import Tree

# How the name of a doc test ends: `(doc)`, `(doc 2)`, `(doc*`.
_DOC_NAME = re.compile(r"\(doc(?: \d+\)|\)|\*\)?)$")


class Discovery:
    """What is known of a repository's tests without running them. Cycles share it."""

    def __init__(
        self, root: Path, in_format: int = NEWEST_FORMAT, newest: "Discovery | None" = None
    ) -> None:
        self.root, self.format, self._newest = root, in_format, newest
        self.tree: Tree = newest.tree if newest else Tree(root)
        self.sources: Sources = Sources(root, in_format, newest.sources if newest else None)
        self.helpers = HelperFinder(root, self.sources, self.tree)
        self._index = cache(lambda path: TestIndex(join.declared(self.sources[path])))
        self._older = cache(lambda older: Discovery(root, older, self))

    def in_format(self, in_format: int) -> "Discovery":
        """The same, as a cycle in that format sees it: without the languages that came later."""
        newest = self._newest or self
        return newest if in_format == NEWEST_FORMAT else newest._older(in_format)

    @cached_property
    def source_files(self) -> list[str]:
        return [path for path in self.tree.own_files() if path.endswith(PARSED_EXTENSIONS)]

    @cached_property
    def marked(self) -> dict[str, list[str]]:
        """The files that seem to hold a marker, by the cycle name that it gives."""
        if self._newest:
            return {
                name: [path for path in paths if not is_too_new(path, self.format)]
                for name, paths in self._newest.marked.items()
            }
        return markers.files_by_cycle(self.root, self.source_files)

    def with_folders(self, scaffold: Scaffold, marker_names: frozenset[str]) -> Scaffold:
        """The scaffold, with each folder under a question's `tests` read as one.

        Text that may name one of the cycle's tests stays a name, unless it ends in `/`.
        """
        named = (selector for question in scaffold.questions for selector in question.tests)
        folders = {
            selector: folder for selector in named if (folder := self._folder(selector, scaffold))
        }
        if not folders:
            return scaffold
        scope = self.scope(scaffold, marker_names)
        pool = selectors.cycle_pool(scaffold, scope, self._index)

        def resolved(selector: Selector) -> Selector:
            is_a_name = pool.named(selector.name) or pool.maybe_named(selector.name)
            if is_a_name and not selector.text.partition("::")[0].endswith("/"):
                return selector
            return folders.get(selector, selector)

        return _with_selectors(scaffold, resolved)

    def with_doc_tests(self, scaffold: Scaffold) -> Scaffold:
        """The scaffold, with each selector that means doc tests pointed at those."""
        tests = tuple(map(self._for_doc_tests, scaffold.tests))
        return _with_selectors(scaffold._replace(tests=tests), self._for_doc_tests)

    def refuse_doc_tests(self, scaffold: Scaffold, remedy: str) -> None:
        for selector in _selectors(scaffold):
            if _DOC_NAME.search(selector.name or "") and self._for_doc_tests(selector) != selector:
                message = f"Doc tests can be cited from format 2 on. {remedy}"
                raise InputError(message, scaffold.file, selector.line)

    def scope(self, scaffold: Scaffold, marker_names: frozenset[str]) -> Scope:
        patterns = dict.fromkeys(s.file for s in _selectors(scaffold) if s.file)
        expansions = {pattern: self._expand(pattern, scaffold) for pattern in patterns}
        candidates = sorted({path for name in marker_names for path in self.marked.get(name, ())})
        marked = [path for path in candidates if self.markers_in(path, marker_names)]
        self._check_markers(marked, marker_names, scaffold)
        inherited = self._inherited(marked, marker_names)
        paths = {*marked, *inherited, *(path for files in expansions.values() for path in files)}
        return Scope(tuple(sorted(paths)), expansions, marker_names, inherited)

    def declared(self, scaffold: Scaffold, scope: Scope) -> Selection:
        return selectors.select(scaffold, scope, self._index, before_a_run=True)

    def markers_in(self, path: str, names: frozenset[str]) -> list[Marker]:
        file = self.sources[path]
        tied = {marker for declaration in file.declarations for marker in declaration.markers}
        every = (*file.markers, *file.unattached_markers, *tied)
        return sorted(marker for marker in every if marker.cycle in names)

    def _for_doc_tests(self, selector: Selector) -> Selector:
        """A selector means doc tests if it says so, or names their item and no other test."""
        path, name = selector.file or "", selector.name
        if not language_of(path, self.format).doc_tests or self.tree.expand(path) != [path]:
            return selector
        if not _DOC_NAME.search(name or ""):
            if self._may_mean_other_tests(path, name):
                return selector
            name = name and f"{name} (doc*"
        found = self.sources[path + DOC].declarations and self._index(path + DOC).named(name)
        return selector._replace(file=path + DOC, name=name) if found else selector

    def _may_mean_other_tests(self, path: str, name: str | None) -> bool:
        declarations = self.sources[path].declarations
        if name is None or "*" in name:
            # pytest's own `--doctest-modules` may be what a Python file is cited for.
            examples = language_of(path).doc_tests
            run_apart = examples and examples.run_apart
            return not run_apart or any(declared.kind != "suite" for declared in declarations)
        if any(name in declared.text for declared in declarations if declared.kind == "macro"):
            return True
        has_tests = any(declared.kind == "test" for declared in declarations)
        return has_tests and bool(self._index(path).named(name))

    def _folder(self, selector: Selector, scaffold: Scaffold) -> Selector | None:
        """A selector that was read as a name, read as a folder instead, if one with tests fits."""
        start, _, name = selector.text.partition("::")
        path = posixpath.normpath(start)
        if selector.file or not start or path.split("/")[0] in ("", ".."):
            return None
        if not os.path.isdir(self.root / path):
            return None
        try:
            has_tests = bool(self._expand(path, scaffold))
        except InputError:
            # A folder that cannot be read must not fail a question that means a test by this name.
            return None
        return selector._replace(file=path, name=name or None) if has_tests else None

    def _expand(self, pattern: str, scaffold: Scaffold) -> list[str]:
        found = [pattern] if pattern.endswith(DOC) else self.tree.expand(pattern)
        if found == [pattern]:
            return found
        owned = [glob for runner in scaffold.runners.values() for glob in runner.files]

        def holds_tests(path: str) -> bool:
            """False for helpers and data, which a glob takes in too and no runner should get."""
            if language_of(path, self.format).is_parsed:
                return _may_hold_tests(self.sources[path])
            return covered(path, owned) or path.endswith(".bats")

        return list(filter(holds_tests, found))

    def _check_markers(self, paths: list[str], names: frozenset[str], scaffold: Scaffold) -> None:
        ids = {q.question_id.casefold(): q.question_id for q in scaffold.questions}
        problems = []
        for path in paths:
            for marker in self.markers_in(path, names):
                if marker.question_id and marker.question_id.casefold() not in ids:
                    hint = did_you_mean(marker.question_id, ids.values())
                    message = f"{scaffold.file} has no question `{marker.question_id}`."
                    remedy = hint or " Correct the marker, or add the question."
                    problems.append(Problem(message + remedy, path, marker.line))
                elif marker in self.sources[path].unattached_markers:
                    message = "This marker ties nothing. Put it directly above a test or a suite."
                    problems.append(Problem(message, path, marker.line))
        if problems:
            raise InputError(problems)

    def _inherited(self, marked: list[str], names: frozenset[str]) -> dict[str, tuple[Marker, ...]]:
        """The markers by file that stand above a module kept in that file, as `mod name;` is."""
        inherited: dict[str, tuple[Marker, ...]] = {}
        pending = list(marked)
        while pending:
            path = pending.pop()
            for module in self.sources[path].declarations:
                above = tuple(marker for marker in module.markers if marker.cycle in names)
                tied = (*above, *inherited.get(path, ()))
                for child in (f for file in module.files if tied for f in self.tree.expand(file)):
                    if new := tuple(set(tied) - set(inherited.get(child, ()))):
                        inherited[child] = (*inherited.get(child, ()), *new)
                        pending.append(child)
                    break
        return inherited


def _selectors(scaffold: Scaffold) -> list[Selector]:
    return [*scaffold.tests, *(selector for q in scaffold.questions for selector in q.tests)]


def _with_selectors(scaffold: Scaffold, changed: Callable[[Selector], Selector]) -> Scaffold:
    questions = (q._replace(tests=tuple(map(changed, q.tests))) for q in scaffold.questions)
    return scaffold._replace(questions=tuple(questions))


def _may_hold_tests(file: SourceFile) -> bool:
    declares = any(d.kind != "suite" or not d.files for d in file.declarations)
    return declares or source.named_like_a_test(file.path)
