"""Finds a tree's test files without a scaffold, and runs them in a copy."""

import os
import posixpath
import re
import time
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace

from xtask.core import globs
from xtask.core.errors import InputError
from xtask.core.formats import TestRecord
from xtask.core.model import Scaffold, Selector
from xtask.discovery.paths import belongs_to_tests
from xtask.discovery.scope import Discovery
from xtask.discovery.selectors import Scope, Selection
from xtask.discovery.source import named_like_a_test
from xtask.evidence import receipts
from xtask.evidence.batches import TestedFile
from xtask.evidence.plan import Plan
from xtask.evidence.session import Evidence, Options
from xtask.languages.registry import LANGUAGES, language_of
from xtask.parsing.declarations import DOC
from xtask.proof.clones import Clone
from xtask.proof.mutants import Observation

# The name of the cycle, and of the one question, under which a whole suite runs.
NAME = "check"
# Tests in here are data for other tests, or somebody else's.
_NOT_OURS = re.compile(r"(?:^|/)(?:_*fixtures_*|testdata|node_modules|vendor|third_party|dist)/")
_GENERIC_STEMS = {"index", "lib", "main", "mod", "__init__", "src"}
_FILES_AT_ONCE = 40


def test_files(discovery: Discovery, scaffold: Scaffold) -> list[str]:
    """The keys of all sources that declare tests, or that the scaffold gives to a runner."""
    owned = [glob for runner in scaffold.runners.values() for glob in runner.files]
    with_examples = {
        lg for lg in LANGUAGES if lg.doc_tests and lg.doc_tests.are_run(discovery.root)
    }
    found = []
    for path in (path for path in discovery.tree.own_files() if not _NOT_OURS.search(path)):
        language = language_of(path)
        if globs.covered(path, owned) and not language.is_parsed:
            found.append(path)
        elif language.is_parsed:
            keys = [path] * _may_hold_tests(discovery, path) + [path + DOC] * (
                language in with_examples
            )
            found += [key for key in keys if _has_tests(discovery, key)]
    return sorted(found)


def nearest_first(discovery: Discovery, keys: Sequence[str], changed: Iterable[str]) -> list[str]:
    """Those of the test files that changed, and then those that name a changed module."""
    paths = set(changed)
    names = {re.escape(name) for name in map(_module_name, paths) if name}
    mention = re.compile(os.fsencode(rf"\b(?:{'|'.join(sorted(names)) or '(?!)'})\b"))
    edited = [key for key in keys if key in paths]
    edited += [key for key in built_with(keys, paths) if key not in paths]
    others = (key for key in keys if key not in edited and not key.endswith(DOC))
    return edited + [key for key in others if mention.search((discovery.root / key).read_bytes())]


def built_with(keys: Iterable[str], paths: Iterable[str]) -> list[str]:
    """Those of the test files that are built as one with any of the paths."""
    folders = {(language_of(path), posixpath.dirname(path)) for path in paths}
    shared = {place for place in folders if place[0].tests_share_a_folder}
    return [key for key in keys if (language_of(key), posixpath.dirname(key)) in shared]


def plan_of(scaffold: Scaffold, keys: Sequence[str]) -> Plan:
    """A cycle whose one question cites all of these files."""
    selectors = tuple(Selector(key, key, None, 1) for key in keys)
    question = scaffold.questions[0]._replace(question_id=NAME, tests=selectors)
    scope = Scope(tuple(keys), {key: [key] for key in keys}, frozenset(), {})
    return Plan(NAME, scaffold._replace(questions=(question,)), scope, Selection({}, ()))


class Results:
    """What test files showed in one copy, by key, and why others are `unrunnable`.

    A file took at most its `seconds`.
    """

    def __init__(self, copy: Clone, scaffold: Scaffold, options: Options) -> None:
        self.copy, self._scaffold, self._options = copy, scaffold, options
        self.files: dict[str, TestedFile] = {}
        self.unrunnable: dict[str, str] = {}
        self.seconds: dict[str, float] = {}
        self.flaky: list[TestRecord] = []

    def run(self, keys: Iterable[str]) -> None:
        """In portions, so that a budget which runs out loses little."""
        wanted = [key for key in keys if key not in self.files and key not in self.unrunnable]
        for start in range(0, len(wanted), _FILES_AT_ONCE):
            began, portion = time.monotonic(), wanted[start : start + _FILES_AT_ONCE]
            self.files |= self._collect(portion)
            self.seconds |= dict.fromkeys(portion, time.monotonic() - began)

    def repeat(self, keys: Iterable[str]) -> None:
        """Runs files again. A test that then passes is only `flaky`, and counts as passing."""
        # Each alone, as one that failed in a batch would be run a third time.
        for key, again in (pair for each in keys for pair in self._collect([each]).items()):
            failed = {test.name for test in self.tests(key) if has_failed(test)}
            if not any(has_failed(test.record) for test in again.tests.tests):
                self.files[key] = again
                self.flaky += [test for test in self.tests(key) if test.name in failed]

    def tests(self, key: str) -> list[TestRecord]:
        tested = self.files.get(key)
        return [test.record for test in tested.tests.tests] if tested else []

    def passing(self, key: str) -> frozenset[str]:
        """The names of the tests that passed, as did any other of that name."""
        tests = self.tests(key)
        return frozenset(t.name for t in tests) - {t.name for t in tests if t.status != "pass"}

    def observation(
        self, keys: Sequence[str], only: Mapping[str, Set[str]] | None = None
    ) -> tuple[Plan, Observation]:
        """These files as a cycle that has run, with all or `only` some tests, in this order."""
        plan = plan_of(self._scaffold, keys)
        evidence = Evidence(
            None, (), {key: self.files[key] for key in keys}, {NAME: ()}, {NAME: ()}
        )
        receipt = receipts.record(plan, evidence)
        tests = tuple(t for key in keys for t in self.tests(key) if not only or t.name in only[key])
        question = replace(receipt.questions[0], tests=tests)
        return plan, Observation(replace(receipt, questions=(question,)), evidence)

    def _collect(self, keys: Sequence[str]) -> dict[str, TestedFile]:
        with self.copy.session(self._options) as session:
            shell = session.shell(NAME, self._scaffold)
            for key in keys:
                try:
                    runner, job = session.task(shell, key)
                    runner.program(job)
                except InputError as error:
                    self.unrunnable[key] = error.problems[0].message
            while True:
                runnable = [key for key in keys if key not in self.unrunnable]
                try:
                    return session.collect(plan_of(self._scaffold, runnable)).tests
                except InputError as error:
                    # Only the run showed what the file lacks. The session keeps the other results.
                    [problem, *_] = error.problems
                    if problem.file not in runnable:
                        raise
                    self.unrunnable[problem.file] = problem.message


def has_failed(test: TestRecord) -> bool:
    return test.status in ("fail", "error")


def _may_hold_tests(discovery: Discovery, path: str) -> bool:
    language = language_of(path)
    if language.has_inline_tests or named_like_a_test(path) or belongs_to_tests(path):
        return language.collects(path)
    graft = language.graft_text
    return bool(graft and graft(path, b"", (discovery.root / path).read_bytes()))


def _has_tests(discovery: Discovery, key: str) -> bool:
    # A file that cannot be read is no test file.
    with suppress(InputError):
        declarations = discovery.sources[key].declarations
        is_inline = not belongs_to_tests(key)
        return any(
            d.kind == "test" or (d.kind == "macro" and (d.repeats or not is_inline))
            for d in declarations
        )
    return False


def _module_name(path: str) -> str:
    parts = (part.partition(".")[0] for part in reversed(posixpath.normpath(path).split("/")))
    return next((part for part in parts if part not in _GENERIC_STEMS), "")
