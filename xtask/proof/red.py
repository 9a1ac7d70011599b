"""Runs today's tests and witnesses against the code at the base commit."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from xtask.core.errors import InputError
from xtask.core.model import (
    Problem,
    QuestionProof,
    QuestionRecord,
    Receipt,
    Redness,
    RedTest,
    TestRecord,
    WitnessRecord,
)
from xtask.cycles.workspace import Cycle
from xtask.evidence.session import Evidence, Options
from xtask.proof import clones, graft
from xtask.proof.clones import Clone
from xtask.runners import crates
from xtask.runners.base import RunFailed
from xtask.system import git

TEST_FOLDERS = (
    "test",
    "tests",
    "__tests__",
    "__fixtures__",
    "__mocks__",
    "__snapshots__",
    "testdata",
    "test-utils",
    "test-helpers",
)
# Among the sources, a folder of such a name may as well hold the code under test.
OUTSIDE_SOURCES = ("spec", "specs", "e2e", "fixtures", "snapshots")
_TEST_FILE = re.compile(
    r".*\.(?:test|spec)\..*|test_.*\.py|.*_test\.py|conftest\.py|.*\.snap|.*test[-_.](?:helper|util)s?\.[cm]?[jt]sx?"
)


def at_base(
    today: Clone, cycle: Cycle, receipt: Receipt, base: str, options: Options
) -> tuple[list[QuestionProof], list[Problem]]:
    """`cycle` and `receipt` are those of `today`. The problems say why anything is unknown."""
    options.progress(f"{cycle.name}: cloning the base {base[:12]}")
    with clones.at_commit(today.origin, base) as old:
        absent = _carry_tests(today, old, cycle, receipt, options)
        if failure := old.install(cycle.name, cycle.scaffold, options):
            nothing = Evidence("", (), {}, {}, {})
            problem = Problem(f"At the base the install failed, so nothing is known.\n{failure}")
            return [_judged(each, nothing, set()) for each in receipt.questions], [problem]
        problems = []
        scope = cycle.scope._replace(files=tuple(f for f in cycle.scope.files if f not in absent))
        with old.session(options) as session:
            try:
                evidence = session.collect(cycle.name, cycle.scaffold, scope, despite_setup=True)
            except InputError as error:
                problems = [p._replace(message=f"At the base: {p.message}") for p in error.problems]
                evidence = session.collect(cycle.name, cycle.scaffold, scope._replace(files=()))
        if evidence.setup_failure:
            problems.append(Problem(f"At the base the setup failed.\n{evidence.setup_failure}"))
        return [_judged(each, evidence, absent) for each in receipt.questions], problems


def _carry_tests(
    today: Clone, old: Clone, cycle: Cycle, receipt: Receipt, options: Options
) -> set[str]:
    """Returns the Rust files whose whole package is absent at the base."""
    origin = today.origin
    present = clones.working_files(origin.top / origin.prefix)
    for path in set(filter(_belongs_to_tests, git.paths(old.root, "ls-files"))) - set(present):
        clones.make_room(old.root, path)
    in_rust = [path for path in cycle.scope.files if path.endswith(".rs")]
    pinned = [pin.path for pin in receipt.files]
    carried = {*filter(_belongs_to_tests, present), *cycle.scope.files, *pinned}
    for path in sorted(carried - {each for each in in_rust if not _belongs_to_tests(each)}):
        # From the user's files where it can be: a command may have changed the copy's.
        source = origin.top / origin.prefix if path in present else today.root
        if os.path.lexists(source / path):
            clones.copy(source, old.root, path)
    absent = set()
    with today.session(options) as session:
        for path in in_rust:
            _, job = session.job(session.shell(cycle.name, cycle.scaffold), path)
            try:
                places = crates.places(job)
            except RunFailed:
                continue
            for place in places:
                package = old.top / os.path.relpath(place.target.folder, today.top)
                if (package / "Cargo.toml").exists():
                    graft.carry(today.top, old.top, place, crates.modules(job, place.target))
                else:
                    absent.add(path)
    return absent


def _belongs_to_tests(path: str) -> bool:
    *folders, name = path.split("/")
    names = TEST_FOLDERS if {"src", "lib"} & set(folders) else TEST_FOLDERS + OUTSIDE_SOURCES
    return bool(_TEST_FILE.fullmatch(name)) or any(folder in names for folder in folders)


def _judged(record: QuestionRecord, evidence: Evidence, absent: set[str]) -> QuestionProof:
    states: dict[tuple[str, str, str], list[str]] = {}
    for path in {test.file for test in record.tests} & set(evidence.tests):
        for then in (each.record for each in evidence.index_of(path).tests):
            states.setdefault((path, then.name, then.fingerprint), []).append(then.status)
    tests, moved = [], []
    for test in record.tests:
        seen = states.get((test.file, test.name, test.fingerprint))
        status = seen.pop() if seen else ""
        result = evidence.tests.get(test.file)
        unbuilt = test.file in absent or bool(result and result.run.unbuilt)
        red = _redness(test, status, unbuilt, bool(evidence.setup_failure))
        tests.append(RedTest(test.file, test.name, test.fingerprint, red))
        moved += [f"test {test.name}"] if status != test.status else []
    before = evidence.witnesses.get(record.question_id, ())
    moved += _moved_witnesses(record.witnesses, before)
    pins = set(record.files) ^ set(evidence.results.get(record.question_id, ()))
    moved += sorted({f"file {pin.path}" for pin in pins})
    stored = tuple(replace(each, detail="") for each in before)
    return QuestionProof(record.question_id, record.evidence, tuple(tests), stored, tuple(moved))


def _redness(test: TestRecord, status: str, unbuilt: bool, setup_failed: bool) -> Redness:
    if test.status != "pass":
        return "unknown"
    if status == "pass":
        return "already-green"
    if unbuilt:
        return "red-unbuilt"
    # Without its setup, a test may fail for reasons that have nothing to do with the change.
    return "red" if status == "fail" and not setup_failed else "unknown"


def _moved_witnesses(
    now: tuple[WitnessRecord, ...], before: tuple[WitnessRecord, ...]
) -> Iterator[str]:
    for index, witness in enumerate(now):
        if before[index : index + 1] != (witness,):
            yield f"witness {witness.run}"
