"""Runs the trunk's tests, as the trunk has them, against the branch's code, and compares."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from typing import NamedTuple

from xtask.change import causes, suite
from xtask.change.edits import TestEdits
from xtask.change.roles import Role
from xtask.change.suite import Results, has_failed
from xtask.core.findings import Finding, FindingKind, Note
from xtask.core.formats import TestRecord
from xtask.core.model import Scaffold
from xtask.core.words import plural
from xtask.evidence.session import Options
from xtask.history.diff import FileChange
from xtask.languages.registry import LANGUAGES
from xtask.parsing.declarations import DOC
from xtask.proof import carry, checkout, clones
from xtask.proof.clones import Clone, Origin
from xtask.runners.base import Shortcuts

_IMPLICIT = re.compile(r"conftest|__mocks__|snap|set-?up|customize|__init__", re.I)
_PASSES_ONLY_HERE = "This passes, but with the trunk's test code and settings it fails on this code"
_MANIFEST = re.compile("|".join(language.manifest for language in LANGUAGES))


class Crossing(NamedTuple):
    """What to take from the trunk: these files of `tests`, and test code or settings by path."""

    tests: Sequence[str]
    files: Sequence[FileChange]


def crossing(
    files: Mapping[str, FileChange],
    roles: Mapping[str, Role],
    edits: TestEdits,
    trunks: Sequence[str],
    is_any_off: bool,
) -> Crossing:
    """The new code may not build with the old manifest, so that goes back only if it must."""
    settings = [
        files[path]
        for path, role in roles.items()
        if role == "settings" and (is_any_off or not _MANIFEST.fullmatch(posixpath.basename(path)))
    ]
    is_shared = settings or edits.shared_files
    of_the_tests = [path for path, role in roles.items() if role == "tests"]
    edited = {*edits.edited_files, *suite.built_with(trunks, of_the_tests)}
    keys = [key for key in trunks if key in edited or is_shared]
    # The new code may import a new file of the tests, so that stays unless it acts unasked.
    test_code = [
        files[path]
        for path in of_the_tests
        if files[path].old.exists or _IMPLICIT.search(path) or suite.built_with(trunks, [path])
    ]
    return Crossing([key for key in keys if not key.endswith(DOC)], [*settings, *test_code])


@contextmanager
def crossed(
    origin: Origin, base: Clone, scaffold: Scaffold, wanted: Crossing, options: Options
) -> Iterator[Results]:
    """A copy of the branch's code, in which the trunk's tests have run. `base` must be as new."""
    with clones.of_working_tree(origin) as copy:
        copy.install(suite.NAME, scaffold, options)
        inline = [key for key in wanted.tests if key not in {file.path for file in wanted.files}]
        absent = carry.carry_inline_tests(base, copy, suite.plan_of(scaffold, inline), options)
        for file in wanted.files:
            checkout.make_room(copy.root, file.path)
            if file.old.exists and not (base.root / file.path).is_dir():
                checkout.copy(base.root, copy.root, file.path)
        results = Results(copy, scaffold, options)
        results.run(key for key in wanted.tests if key not in absent)
        yield results


def in_doubt(branch: Results, cross: Results | None, trunks: Set[str]) -> list[str]:
    """The trunk's test files of which it matters how they fared at the base."""
    doubted = {key for key in branch.files if any(t.status != "pass" for t in branch.tests(key))}
    for key in [*cross.files, *cross.unrunnable] if cross else ():
        assert cross
        now = {test.name for test in branch.tests(key)}
        if key not in cross.files or any(
            test.status != "pass" or test.name not in now for test in cross.tests(key)
        ):
            doubted.add(key)
    return sorted(doubted & trunks)


def sparing(branch: Results, cross: Results | None) -> dict[str, Shortcuts]:
    """How a test fared at the base makes no finding if it passes now, and in the trunk's form."""
    found = {}
    for key in branch.files:
        forms = [branch, *([cross] if cross and key in {*cross.files, *cross.unrunnable} else [])]
        if not any(has_failed(test) for results in forms for test in results.tests(key)):
            spared = frozenset.intersection(*(results.passing(key) for results in forms))
            found[key] = Shortcuts(spared=spared)
    return found


def new_cases(branch: Results, cross: Results | None, edits: TestEdits) -> dict[str, set[str]]:
    """By key, the passing cases whose text the branch wrote, or that the trunk's tables lack."""
    written, found = {test.place for test in edits.written}, {}
    for key in branch.files:
        old = {test.name for test in cross.tests(key)} if cross else set()
        cases = (
            t
            for t in branch.tests(key)
            if (t.file, t.line) in written or (old and t.name not in old)
        )
        found[key] = {test.name for test in cases} & branch.passing(key)
    return found


def newly_failing(now: Results, base: Results) -> list[str]:
    """The files with a test that fails, and did not at the base."""

    def is_new(key: str, test: TestRecord) -> bool:
        return has_failed(test) and not any(map(has_failed, _named(base.tests(key), test)))

    finished = (key for key, tested in now.files.items() if not tested.report.timed_out)
    return [key for key in finished if any(is_new(key, test) for test in now.tests(key))]


class Comparison:
    """The tests on the `branch`, the trunk's at the `base`, and those on the branch's code."""

    def __init__(
        self,
        branch: Results,
        base: Results,
        cross: Results | None,
        edits: TestEdits,
        lost: Set[str],
    ) -> None:
        self._branch, self._base, self._cross = branch, base, cross
        self._edits, self._lost = edits, lost
        passing = (t for key in branch.files for t in branch.tests(key) if t.status == "pass")
        self._cases = Counter((test.file, test.line) for test in passing)

    def findings(self, gone: Set[str]) -> list[tuple[object, Finding]]:
        """Each with its cause. The files that are `gone` hold no tests on the branch."""
        found = [pair for key in self._branch.files for pair in self._failing(key)]
        for key in self._base.files:
            if key in gone or key in self._branch.files:
                found += self._of_the_trunk(key)
        return found

    def notes(self) -> Iterator[Note]:
        for key in self._branch.files:
            failed = [test for test in self._branch.tests(key) if has_failed(test)]
            if old := [test for test in failed if self._failed_before(key, test)]:
                count = plural(len(old), "test")
                is_left_out = self._branch.files[key].report.left_out
                what = (
                    "did not run on the trunk either" if is_left_out else "failed on the trunk too"
                )
                message = f"{count} here {what}: {causes.said(old[0])}"
                yield Note(message, old[0].file, old[0].line)
        for test in self._branch.flaky:
            yield Note(f"`{test.name}` failed once, and then passed.", test.file, test.line)

    def _failing(self, key: str) -> Iterator[tuple[object, Finding]]:
        for test in self._branch.tests(key):
            if not has_failed(test) or self._failed_before(key, test):
                continue
            if self._branch.files[key].report.left_out:
                continue
            is_new = not _named(self._base.tests(key), test)
            message = f"This {'new test fails' if is_new else 'passed at the base, and fails now'}"
            yield (
                causes.of(test, self._lost),
                _finding("failing", test, f"{message}: {causes.said(test)}"),
            )

    def _failed_before(self, key: str, test: TestRecord) -> bool:
        before = self._base.tests(key)
        same = _named(before, test)
        # What keeps a whole file from loading is no fault of a test that was added to it.
        is_unloadable = before and all(old.status == "error" for old in before)
        return any(map(has_failed, same)) or bool(is_unloadable and test.status == "error")

    def _of_the_trunk(self, key: str) -> Iterator[tuple[object, Finding]]:
        passed = [test for test in self._base.tests(key) if test.status == "pass"]
        cases = Counter(test.line for test in passed)
        is_left_out = key in self._branch.files and self._branch.files[key].report.left_out
        for test in passed:
            now = [] if is_left_out else _named(self._branch.tests(key), test)
            if any(map(has_failed, now)) or test.doc:
                continue
            runs = any(other.status == "pass" for other in now)
            old = self._edits.old_tests.get((test.file, test.line or 0))
            diff = self._edits.diff_of(old) if old else []
            if failure := self._failure_when_crossed(key, test):
                what = "edited it" if runs else "switched it off" if now else "removed it"
                if runs and not diff:
                    what, diff = "edited what it leans on", self._edits.diff_of_support(test.file)
                kind: FindingKind = "broken"
                message = f"The trunk's test fails on this code, and the branch {what}"
                if runs and not diff:
                    kind, message = "unchecked", _PASSES_ONLY_HERE
                finding = _finding(kind, test, f"{message}: {causes.said(failure)}", diff)
                yield causes.of(failure, self._lost), finding
            elif not runs and not self._has_an_heir(test, cases[test.line]):
                what = "no longer runs" if now else "is gone"
                message = f"This passed at the base and {what}, and no test has all its statements."
                yield test.file, _finding("dropped", test, message, diff)

    def _failure_when_crossed(self, key: str, test: TestRecord) -> TestRecord | None:
        if self._cross is None:
            return None
        if key in self._cross.unrunnable:
            return TestRecord(test.file, test.name, "error", detail="Its file is gone.")
        crossed = self._cross.tests(key)
        same = _named(crossed, test) or [t for t in crossed if t.status == "error"]
        return next(filter(has_failed, same), None)

    def _has_an_heir(self, test: TestRecord, cases: int) -> bool:
        """True if a test with all its statements passes, in at least as many cases."""
        if old := self._edits.old_tests.get((test.file, test.line or 0)):
            return any(self._cases[heir.place] >= cases for heir in self._edits.heirs(old))
        if test.file in self._edits.edited_files:
            # A macro or a loop made it, so only its text can tell.
            others = (t for key in self._branch.files for t in self._branch.tests(key))
            return any(t.fingerprint == test.fingerprint and t.status == "pass" for t in others)
        return self._cases[test.file, test.line] >= cases


def _named(tests: Sequence[TestRecord], test: TestRecord) -> list[TestRecord]:
    """A file that does not load gives its tests' declared names, and not those of their cases."""
    same = [other for other in tests if other.name == test.name]
    declared = test.declared or test.name
    unloaded = (t for t in tests if "error" in (t.status, test.status))
    return same or [other for other in unloaded if (other.declared or other.name) == declared]


def _finding(
    kind: FindingKind, test: TestRecord, message: str, diff: Sequence[str] = ()
) -> Finding:
    return Finding(kind, test.file, test.name, message, test.line, diff)
