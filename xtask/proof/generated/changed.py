"""The mutations of the code that changed since the base.

A mutation is new if its function had none like it there. So moving or reformatting code, or editing
a comment, makes none.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from xtask.core import globs, limits
from xtask.core.model import MutateSettings
from xtask.discovery import rust
from xtask.discovery.languages import language_of
from xtask.discovery.modules import above
from xtask.discovery.mutations import finder
from xtask.discovery.mutations.finder import Mutation
from xtask.discovery.paths import is_test_code
from xtask.discovery.scope import Discovery
from xtask.discovery.source import named_like_a_test, normalised
from xtask.evidence.plan import Plan
from xtask.system import files, git

# What is built, borrowed, or read by a tool: `dist/a.js`, `a.d.ts`, `a_pb2.py`, `vite.config.ts`.
_NO_SOURCE = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third_party|dist)/|\.(?:d|min|config|generated)\.\w+$"
    r"|_pb2(?:_grpc)?\.py$|^(?:setup|noxfile)\.py$"
)
_GENERATED_NOTE = re.compile(
    rb"^\W*(?:#|//|/?\*|\"\"\").*(?:@generated|do not edit|(?:auto|automatically)[- ]?generated)",
    re.I | re.M,
)
_NOTE_WITHIN = 600


class Changed(NamedTuple):
    """The changed files of code, with LF line ends, and their new mutations in source order."""

    sources: dict[str, bytes]
    mutations: list[Mutation]


def find(discovery: Discovery, plan: Plan, base: str, settings: MutateSettings) -> Changed:
    root = discovery.root
    differing = ("diff", "--name-only", "--no-renames", "--relative", "--ignore-submodules", base)
    paths = {
        *git.paths(root, *differing, "--"),
        *git.paths(root, "ls-files", "-o", "--exclude-standard"),
    }
    code = sorted(path for path in paths if language_of(path).is_parsed)
    marked = set(
        git.paths(root, "ls-files", "-co", "--exclude-standard", ":(attr:linguist-generated)")
    )
    marked |= set(
        git.paths(root, "ls-files", "-co", "--exclude-standard", ":(attr:linguist-generated=true)")
    )
    at_base = set(git.paths(root, "ls-tree", "-r", "--name-only", base))
    before = {path: _old(root, base, path, settings) for path in code if path in at_base}
    sources, now = {}, {}
    for path in code:
        is_file = (root / path).is_file() and not (root / path).is_symlink()
        if is_file and path not in marked and _is_under_test(discovery, plan, path):
            data = normalised(files.read_bytes(root, path, limits.TEST_FILE_BYTES) or b"")
            if not _GENERATED_NOTE.search(data[:_NOTE_WITHIN]):
                sources[path], now[path] = data, finder.find(path, data, settings.skip_calls)
    # What has left one file may have moved to another.
    departed: Counter[tuple[str, str]] = Counter()
    for path, old in before.items():
        departed += old - Counter(map(_likeness, now.get(path, ())))
    mutations = []
    for path, own in now.items():
        old, switchable = before.get(path, Counter()), _is_in_a_switchable_module(root, path)
        # Of a statement that now stands more often, any copy may be the new one.
        counts = Counter(map(_likeness, own))
        old = Counter({key: count for key, count in old.items() if counts[key] <= count})
        for mutation in own:
            if known := next((k for k in (old, departed) if k[_likeness(mutation)] > 0), None):
                known[_likeness(mutation)] -= 1
            elif not settings.files or globs.covered(path, settings.files):
                mutations.append(mutation._replace(switchable=mutation.switchable or switchable))
    chosen = (path for path in sources if not settings.files or globs.covered(path, settings.files))
    return Changed({path: sources[path] for path in chosen}, mutations)


def _old(root: Path, base: str, path: str, settings: MutateSettings) -> Counter[tuple[str, str]]:
    if is_test_code(path) or _NO_SOURCE.search(path):
        return Counter()
    data = normalised(git.output(root, "cat-file", "blob", f"{base}:./{path}"))
    return Counter(map(_likeness, finder.find(path, data, settings.skip_calls)))


def _likeness(mutation: Mutation) -> tuple[str, str]:
    return mutation.function, mutation.key


def _is_under_test(discovery: Discovery, plan: Plan, path: str) -> bool:
    if is_test_code(path) or _NO_SOURCE.search(path):
        return False
    if language_of(path).has_inline_tests or path in plan.scope.files:
        return not discovery.reach.holds_only_tests(path)
    return not (named_like_a_test(path) and discovery.sources[path].declarations)


def _is_in_a_switchable_module(root: Path, path: str) -> bool:
    """True if the `mod` item of a Rust file, or of one above it, has a `cfg`."""
    if language_of(path) is not rust.LANGUAGE:
        return False
    parents = list(_possible_parents(path))
    for parent in parents:
        data = files.read_bytes(root, parent, limits.TEST_FILE_BYTES) or b""
        owns_folder = posixpath.basename(parent) in ("mod.rs", "lib.rs", "main.rs")
        for link in rust.module_links(parent, data, owns_folder):
            if link.conditional and not set(link.files).isdisjoint([path, *parents]):
                return True
    return False


def _possible_parents(path: str) -> Iterator[str]:
    for folder in above(posixpath.dirname(path)):
        yield from (posixpath.join(folder, name) for name in ("mod.rs", "lib.rs", "main.rs"))
        yield f"{folder}.rs"
