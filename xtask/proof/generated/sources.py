"""Which of the files that changed since the base hold code to mutate."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from xtask.core import globs, limits
from xtask.core.model import MutateSettings
from xtask.discovery.paths import is_test_code
from xtask.discovery.scope import Discovery
from xtask.discovery.source import named_like_a_test, normalised
from xtask.evidence.plan import Plan
from xtask.languages.registry import language_of
from xtask.system import files, git

# What is built, borrowed, or read by a tool: `dist/a.js`, `a.d.ts`, `a_pb2.py`, `vite.config.ts`.
_NO_SOURCE = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third_party|dist)/|\.(?:d|test-d|min|config|generated)\.\w+$"
    r"|_pb2(?:_grpc)?\.py$|^(?:setup|noxfile)\.py$"
)
# A comment which says that this very file is generated, as "Checks auto-generated ids" does not.
_GENERATED_NOTE = re.compile(
    rb"^\W*?(?:#|//|/?\*|\"\"\")(?:.*@generated\b|.*\bgenerated\b.*\s*.*do not (?:edit|modify)"
    rb"|.*do not (?:edit|modify).*\s*.*generated\b"
    rb"|.*\bthis (?:file|code|module) (?:is|was|has been) (?:auto\w*[- ]?)?generated\b"
    rb"|\W*auto\w*[- ]?generated(?:\W*$| (?:by|from|with|file|code)\b))",
    re.I | re.M,
)
_NOTE_WITHIN = 600
_PROSE = re.compile(r"^docs/|\.md$")


class ChangedFiles(NamedTuple):
    """The changed files of code by path, with LF line ends, `now` and as they were `before`.

    Only the `chosen` are mutated. Other code is `left_out`, and `has_others` says that settings,
    data or code that we cannot mutate changed too.
    """

    now: dict[str, bytes]
    before: dict[str, bytes]
    chosen: list[str]
    left_out: list[str]
    has_others: bool = False


def find(discovery: Discovery, plan: Plan, base: str, settings: MutateSettings) -> ChangedFiles:
    root = discovery.root
    differing = ("diff", "--name-only", "--no-renames", "--relative", "--ignore-submodules", base)
    new = git.paths(root, "ls-files", "-o", "--exclude-standard")
    every = {*git.paths(root, *differing, "--"), *new}
    paths = [path for path in every if not is_test_code(path, plan.format)]
    code = sorted(path for path in paths if language_of(path, plan.format).mutator)
    at_base = set(git.paths(root, "ls-tree", "-r", "--name-only", base))
    before = {
        path: normalised(git.output(root, "cat-file", "blob", f"{base}:./{path}"))
        for path in code
        if path in at_base
    }
    present = [path for path in code if (root / path).is_file() and not (root / path).is_symlink()]
    now = {
        path: normalised(files.read_bytes(root, path, limits.TEST_FILE_BYTES) or b"")
        if not _NO_SOURCE.search(path)
        else b""
        for path in present
        if _NO_SOURCE.search(path) or not _is_a_test(discovery, plan, path)
    }
    others = set(paths) - set(present)
    return among(root, before, now, settings)._replace(
        has_others=not all(map(_PROSE.search, others))
    )


def among(
    root: Path, before: Mapping[str, bytes], now: Mapping[str, bytes], settings: MutateSettings
) -> ChangedFiles:
    """Sorts changed files of code, given as they were and as they are."""
    attributes = [f":(attr:linguist-generated{value})" for value in ("", "=true")] if now else []
    listing = ("ls-files", "-co", "--exclude-standard")
    marked = {path for attribute in attributes for path in git.paths(root, *listing, attribute)}
    written = {
        path: data
        for path, data in now.items()
        if not (path in marked or _NO_SOURCE.search(path))
        # A note that the change puts on a file written by hand is only its author's word.
        if not (is_generated(data) and is_generated(before.get(path, data)))
    }
    old = {path: data for path, data in before.items() if not _NO_SOURCE.search(path)}
    chosen = [path for path in written if not settings.files or globs.covered(path, settings.files)]
    return ChangedFiles(written, old, chosen, sorted(set(now) - set(chosen)))


def is_generated(data: bytes) -> bool:
    return bool(_GENERATED_NOTE.search(data[:_NOTE_WITHIN]))


def _is_a_test(discovery: Discovery, plan: Plan, path: str) -> bool:
    if language_of(path).has_inline_tests or path in plan.scope.files:
        return discovery.helpers.holds_only_tests(path)
    return named_like_a_test(path) and bool(discovery.sources[path].declarations)
