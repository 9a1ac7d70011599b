"""One error that failed a test, and whether it is an assertion of that test."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from xtask.runners import assertions
from xtask.runners.base import Job

# `at f (/a/b.js:1:2)`, `at async file:///a/b.js:1:2`. A stack quoted in a message lies deeper.
_NODE_FRAME = re.compile(r"^ {4}at (?:async )?(?:[^(/\n]*\()?(.+?):\d+:\d+\)?(?: \{)?$", re.M)
# Python's `File "a.py", line 1`, and pytest's `a.py:1: in f`.
_PYTHON_FRAME = re.compile(r'^ +File "(.+)", line \d+|^(\S.*\.py):\d+:(?: |$)', re.M)
_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|site-packages|lib/python3\.\d+)/")


class Failure(NamedTuple):
    """`files` are those of its stack's frames, the innermost first, as far as they are known."""

    is_assertion: bool
    files: Sequence[str] = ()


def of_error(name: str, message: str, stack: str, *, of_a_matcher: bool = False) -> Failure:
    """A JavaScript error. It is `of_a_matcher` if the runner says so."""
    recognised = of_a_matcher or assertions.is_an_assertion(name, message)
    return Failure(recognised and not assertions.wraps_a_crash(message), frames(stack))


def frames(stack: str) -> list[str]:
    python = ["".join(groups) for groups in _PYTHON_FRAME.findall(stack)]
    return _NODE_FRAME.findall(assertions.without_colours(stack)) or python[::-1]


def asserted(job: Job, failures: Iterable[Failure], cwd: Path | None = None) -> bool:
    """True if one is an assertion that does not stand in the code under test."""
    stacks = (failure.files for failure in failures if failure.is_assertion)
    return any(_stands_in_tests(job, cwd or job.root, files) for files in stacks)


def _stands_in_tests(job: Job, cwd: Path, files: Sequence[str]) -> bool:
    innermost = next(filter(None, (_in_project(job.root, cwd, file) for file in files)), "")
    is_the_test_file = innermost == job.source.path and not job.source.doc
    return not innermost or is_the_test_file or job.is_test_code(innermost)


def _in_project(root: Path, cwd: Path, file: str) -> str:
    """The file's path from the root, or nothing if it is not one of the project's."""
    if file.startswith("file://"):
        file = unquote(file.removeprefix("file://").partition("?")[0])
    if not os.path.isfile(cwd / file):
        return ""
    path = os.path.relpath(os.path.realpath(cwd / file), os.path.realpath(root))
    return "" if path.startswith("../") or _INSTALLED.search(path) else path
