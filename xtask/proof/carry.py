"""Carries today's tests into a clone of the base commit, and leaves the code as it was there."""

import os
import re
from collections.abc import Sequence

from xtask.discovery import rust
from xtask.discovery.languages import LANGUAGES, language_of
from xtask.evidence.plan import Plan
from xtask.evidence.session import Options
from xtask.proof import clones, rust_graft
from xtask.proof.clones import Clone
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
# `a.test.js`, `a.spec.rb` and `a.snap`, and each language's own.
_TEST_FILE = re.compile(
    "|".join(
        [r".*\.(?:test|spec)\..*|.*\.snap", *(language.test_file_name for language in LANGUAGES)]
    )
)
# Where tests share a file with the code, only the tests may travel.
_GRAFTERS = {rust.LANGUAGE: rust_graft.graft}


def carry_tests(
    today: Clone, base: Clone, plan: Plan, pinned: Sequence[str], options: Options
) -> set[str]:
    """Returns the test files that cannot be run at the base, as their whole package is new."""
    own_root = today.origin.root
    present = set(clones.working_files(own_root))
    for path in set(filter(belongs_to_tests, git.paths(base.root, "ls-files"))) - present:
        clones.make_room(base.root, path)
    grafted = {path for path in plan.scope.files if language_of(path) in _GRAFTERS}
    for path in sorted({*filter(belongs_to_tests, present), *plan.scope.files, *pinned}):
        # From the user's files where it can be: a command may have changed the copy's.
        source = own_root if path in present else today.root
        whole = path not in grafted or belongs_to_tests(path)
        if whole and os.path.lexists(source / path):
            clones.copy(source, base.root, path)
    absent = set()
    with today.session(options) as session:
        shell = session.shell(plan.cycle, plan.scaffold)
        for path in sorted(grafted):
            _, job = session.task(shell, path)
            if not _GRAFTERS[language_of(path)](job, today.top, base.top):
                absent.add(path)
    return absent


def belongs_to_tests(path: str) -> bool:
    *folders, name = path.split("/")
    names = TEST_FOLDERS if {"src", "lib"} & set(folders) else TEST_FOLDERS + OUTSIDE_SOURCES
    return bool(_TEST_FILE.fullmatch(name)) or any(folder in names for folder in folders)
