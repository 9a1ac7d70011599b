"""Tells test code from the code under test, by its path."""

import re
from functools import cache

from xtask.core.formats import NEWEST_FORMAT
from xtask.languages.registry import languages_in

_JEST_FOLDERS = ("__tests__", "__fixtures__", "__mocks__", "__snapshots__")
TEST_FOLDERS = ("test", "tests", *_JEST_FOLDERS, "testdata", "test-utils", "test-helpers")
# Among the sources, a folder of such a name may as well hold the code under test.
OUTSIDE_SOURCES = ("spec", "specs", "e2e", "fixtures", "snapshots")
# `testing/`, `test_support.rs`, `testUtils.ts`, `setupTests.js`, `jest.setup.js`, `a-test-utils/`.
_SUPPORT = re.compile(
    r"(?:^|/)_?(?:testing|tests?(?:[-_.]?(?:util|helper|support|setup|common)s?)?|setup[-_.]?tests?"
    r"|(?:jest|vitest)[-_.]setup)(?:/|\.\w+$)|[-_]test[-_]?(?:util|helper|support)s?/",
    re.I,
)


def belongs_to_tests(path: str, in_format: int = NEWEST_FORMAT) -> bool:
    """True if the file is surely part of the tests."""
    *folders, name = path.split("/")
    names = TEST_FOLDERS if {"src", "lib"} & set(folders) else TEST_FOLDERS + OUTSIDE_SOURCES
    return bool(_test_file(in_format).fullmatch(name)) or any(folder in names for folder in folders)


def is_test_code(path: str, in_format: int = NEWEST_FORMAT) -> bool:
    """True if it is that, or is named as what supports them. A signature covers such files."""
    return belongs_to_tests(path, in_format) or bool(_SUPPORT.search(path))


@cache
def _test_file(in_format: int) -> re.Pattern[str]:
    """`a.test.js`, `a.spec.rb` and `a.snap`, and each language's own."""
    names = (language.test_file_name for language in languages_in(in_format))
    return re.compile("|".join([r".*\.(?:test|spec)\..*|.*\.snap", *names]))
