"""Carries today's tests into a clone of the base commit, and leaves the code as it was there."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from xtask.discovery.paths import belongs_to_tests
from xtask.evidence.plan import Plan
from xtask.evidence.session import Options
from xtask.languages.registry import language_of
from xtask.parsing.declarations import DOC
from xtask.proof import checkout
from xtask.proof.clones import Clone
from xtask.system import git

# `tests.py`, `TestCalc.py`, `calcSpec.js`, but not `latest.py`
_NAMED_FOR_TESTS = re.compile(r"(?:(?<![a-z])(?:test|spec)|Test|Spec)s?(?![a-z])")
# A statement that loads a module: `import a`, `from a import b`, `const a = require("a")`.
_IMPORT = re.compile(rb"(?:import|from)\b|(?:const|let|var)\b[^=]*=\s*require\(")


class Carried(NamedTuple):
    """The test files that did not travel as they should.

    The `absent` cannot be run at the base, as their module or package is new. The `mixed` took
    changed code with them.
    """

    absent: set[str]
    mixed: list[str]


def carry_tests(
    today: Clone, base: Clone, plan: Plan, pinned: Sequence[str], options: Options
) -> Carried:
    users_root = today.origin.working_root
    present = set(checkout.working_files(users_root))
    is_of_the_tests = partial(belongs_to_tests, in_format=plan.format)
    for path in set(filter(is_of_the_tests, git.paths(base.root, "ls-files"))) - present:
        checkout.make_room(base.root, path)
    # A doc test stands in the code, so it is run as the base has it.
    docs = {key for key in plan.scope.files if key.endswith(DOC)}
    new = {key for key in docs if not (base.root / key.removesuffix(DOC)).is_file()}
    carried, cited = Carried(new, []), set(plan.scope.files) - docs
    for path in sorted({*filter(is_of_the_tests, present), *cited, *pinned}):
        # From the user's files where it can be: a command may have changed the copy's.
        source = users_root if path in present else today.root
        if path in cited and not belongs_to_tests(path):
            _carry_from_source_file(source, base.root, path, carried)
        elif os.path.lexists(source / path):
            checkout.copy(source, base.root, path)
    return _graft_files(today, base, plan, options, carried)


def carry_inline_tests(source: Clone, target: Clone, plan: Plan, options: Options) -> set[str]:
    """Carries only the tests of files that hold code too. Returns those that cannot run there."""
    carried = Carried(set(), [])
    for path in plan.scope.files:
        if not belongs_to_tests(path):
            _carry_from_source_file(source.root, target.root, path, carried)
    return _graft_files(source, target, plan, options, carried).absent


def _graft_files(
    today: Clone, base: Clone, plan: Plan, options: Options, carried: Carried
) -> Carried:
    with today.session(options) as session:
        shell = session.shell(plan.cycle, plan.scaffold)
        for path in sorted(key for key in plan.scope.files if not key.endswith(DOC)):
            if graft := language_of(path).graft_files:
                job = session.task(shell, path).job
                if not graft(job, today.top, base.top, checkout.write):
                    carried.absent.add(path)
    return carried


def _carry_from_source_file(source: Path, base: Path, path: str, carried: Carried) -> None:
    """Carries a cited file that may hold code too, unless `graft_files` will."""
    language = language_of(path)
    if language.graft_files or not (source / path).is_file():
        return
    new = (source / path).read_bytes()
    old = (base / path).read_bytes() if (base / path).is_file() else None
    if language.graft_text and (grafted := language.graft_text(path, old or b"", new)):
        if old is None:
            carried.absent.add(path)
        else:
            checkout.write(base, path, grafted)
        return
    checkout.copy(source, base, path)
    if not _NAMED_FOR_TESTS.search(Path(path).stem) and _code(path, new) != _code(path, old or b""):
        carried.mixed.append(path)


def _code(path: str, data: bytes) -> list[bytes]:
    """The file's outermost statements that are no tests, comments or imports."""
    read = language_of(path).outline
    if read is None:
        return []
    outline = read(path, data)
    return [
        node.text
        for node in outline.root.named_children
        if node.text and node.type != "comment" and not _IMPORT.match(node.text)
        if not any(node.start_byte <= test.start < node.end_byte for test in outline.found)
    ]
