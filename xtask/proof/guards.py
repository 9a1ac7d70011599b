"""Checks the paths that changed since the base against `allowed_paths` and `protected_paths`."""

import hashlib
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xtask.core import globs
from xtask.core.errors import InputError
from xtask.core.model import DEFAULTS_FILE, Difference, Problem
from xtask.cycle.cycle import Cycle
from xtask.inputs import front_matter, yaml_nodes
from xtask.inputs.kinds import path as normal_path
from xtask.inputs.repository import scaffold_node
from xtask.proof.clones import Origin
from xtask.system import files, git
from xtask.system.files import TextFile


class Guarded(NamedTuple):
    """What the guards found between the base and a commit. `base` is empty if there is none."""

    base: str = ""
    diff_digest: str = ""
    violations: Sequence[Difference] = ()
    warnings: Sequence[Problem] = ()


class _Snapshot:
    """The files of a commit. `modes` has git's mode of every path, from the root."""

    def __init__(self, origin: Origin, commit: str) -> None:
        self.origin, self.commit = origin, commit
        entries = (line.partition("\t") for line in git.paths(origin.top, "ls-tree", "-r", commit))
        self.modes = {origin.from_root(path): facts.split()[0] for facts, _, path in entries}

    def read(self, path: str, links_left: int = 8) -> bytes | None:
        if self.modes.get(path) in (None, git.SUBMODULE_MODE):
            return None
        name = f"{self.commit}:{self.origin.from_top(path)}"
        data = git.output(self.origin.top, "cat-file", "blob", name)
        if self.modes[path] == git.SYMLINK_MODE and links_left:
            linked = posixpath.join(posixpath.dirname(path), data.decode(errors="replace"))
            return self.read(posixpath.normpath(linked), links_left - 1)
        return data


def check(origin: Origin, cycle: Cycle, given_base: str | None, commit: str) -> Guarded:
    scaffold = cycle.scaffold
    named = given_base or scaffold.base
    if not named and scaffold.allowed_paths is not None:
        message = (
            "`allowed_paths` needs a `base` to compare with. Add the commit before the change."
        )
        raise InputError(message, scaffold.file)
    if not named and scaffold.protected_paths:
        message = (
            "There is no `base`, so `protected_paths` was not checked. Add one, or give `--base`."
        )
        return Guarded(warnings=[Problem(message, scaffold.file)])
    if not named:
        return Guarded()
    base = origin.commit(named, "The base", scaffold.file)
    if base == commit and named == scaffold.base:
        message = f"The base `{named}` is the very commit that is replayed, so it guards nothing."
        raise InputError(f"{message} Write the id of the commit before the change.", scaffold.file)
    before = _Snapshot(origin, base)
    violations = list(_violations(before, cycle, commit))
    return Guarded(
        base, _diff_digest(origin, base, commit), violations, _idle_guards(before, cycle, commit)
    )


def _diff_digest(origin: Origin, base: str, commit: str) -> str:
    """The digest of git's raw diff, which names every blob and which no user's setting alters."""
    raw = git.output(
        origin.top, "diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", base, commit
    )
    return hashlib.sha256(raw).hexdigest()


def _violations(before: _Snapshot, cycle: Cycle, commit: str) -> Iterator[Difference]:
    origin, allowed, design = before.origin, cycle.scaffold.allowed_paths, cycle.design.file
    protected = [*cycle.scaffold.protected_paths, *_values_at(before, cycle, "protected_paths")]
    if allowed is None and not protected:
        return
    exempt = set(cycle.paths)
    if _usual_designs(cycle).fullmatch(design):
        exempt.add(design)
    diff = ("diff-tree", "-r", "--name-only", "--no-renames", "--ignore-submodules=none")
    for path in map(origin.from_root, git.paths(origin.top, *diff, before.commit, commit)):
        if path in exempt:
            continue
        if globs.covered(path, protected):
            yield Difference(f"{path} changed since the base, and is under `protected_paths`")
        elif not (allowed is None or globs.covered(path, allowed) or _belongs(path, before, cycle)):
            yield Difference(f"{path} changed since the base, and is not under `allowed_paths`")


def _usual_designs(cycle: Cycle) -> re.Pattern[str]:
    """The paths that are the cycle's design by their name alone."""
    return re.compile(rf"docs/(?:releases/[^/]+/)?design/{re.escape(cycle.name)}(?:/[^/]+)?\.md")


def _belongs(path: str, before: _Snapshot, cycle: Cycle) -> bool:
    """True for a file in the cycle's folder, and for a `design` that was never anything else."""
    if path == cycle.design.file and path.endswith((".md", ".markdown", ".mdx")):
        return path not in before.modes or path in _values_at(before, cycle, "design")
    return path.startswith(f"{cycle.paths.folder}/")


def _idle_guards(before: _Snapshot, cycle: Cycle, commit: str) -> list[Problem]:
    """A warning for each protected path that names no file, at the base or now."""

    def idle(patterns: Sequence[str], snapshot: _Snapshot) -> list[str]:
        return [
            pattern
            for pattern in patterns
            if not any(globs.covered(path, [pattern]) for path in snapshot.modes)
        ]

    patterns = idle(cycle.scaffold.protected_paths, before)
    if patterns:
        patterns = idle(patterns, _Snapshot(before.origin, commit))
    remedy = f"Check its spelling, here or in {DEFAULTS_FILE}."
    return [
        Problem(f"`{pattern}` in `protected_paths` matches no file. {remedy}", cycle.scaffold.file)
        for pattern in patterns
    ]


def _values_at(before: _Snapshot, cycle: Cycle, key: str) -> Iterator[str]:
    """The paths under a key at the base, in any file that could have held the cycle's settings."""
    stems = (path.removesuffix(".yaml") for path in (DEFAULTS_FILE, cycle.paths.scaffold))
    paths = [stem + extension for stem in stems for extension in (".yaml", ".yml")]
    paths += filter(_usual_designs(cycle).fullmatch, before.modes)
    if cycle.design.file.endswith(".md"):
        paths.append(cycle.design.file)
    for path in dict.fromkeys(paths):
        if data := before.read(path):
            yield from _values(files.decode(path, data), key)


def _values(file: TextFile, key: str) -> list[str]:
    if key not in file.raw:
        return []
    if file.path.endswith(".md") and not front_matter.split(file.text).holds_a_scaffold:
        return []
    try:
        root: yaml_nodes.Node | None = scaffold_node(file)
        listed = root.get(key) if root else None
        return [normal_path(str(node.value)) for node in (listed.items() if listed else ())]
    except (InputError, ValueError) as error:
        message = f"At the base its `{key}` cannot be read ({error}). Take a later base."
        raise InputError(message, file.path) from None
