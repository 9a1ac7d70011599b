"""Checks the paths that changed since the base against `allowed_paths` and `protected_paths`."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xtask.core import globs
from xtask.core.errors import InputError
from xtask.core.model import DEFAULTS_FILE, Change, Problem
from xtask.cycles.cycle import Cycle
from xtask.inputs import front_matter, yaml_nodes
from xtask.inputs.kinds import path as normal_path
from xtask.inputs.repository import scaffold_node
from xtask.proof.clones import Origin
from xtask.system import files, git


class Guarded(NamedTuple):
    """What the guards found between the base and a commit. `base` is empty if there is none."""

    base: str = ""
    diff_digest: str = ""
    violations: Sequence[Change] = ()
    warnings: Sequence[Problem] = ()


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
    violations = list(_violations(origin, cycle, base, commit))
    return Guarded(base, _diff_digest(origin, base, commit), violations)


def _diff_digest(origin: Origin, base: str, commit: str) -> str:
    """The digest of git's raw diff, which names every blob and which no user's setting alters."""
    raw = git.output(
        origin.top, "diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", base, commit
    )
    return hashlib.sha256(raw).hexdigest()


def _violations(origin: Origin, cycle: Cycle, base: str, commit: str) -> Iterator[Change]:
    allowed = cycle.scaffold.allowed_paths
    protected = [*cycle.scaffold.protected_paths, *_protected_at(origin, cycle, base)]
    own = {*cycle.paths, cycle.design.file}
    changed = git.paths(origin.top, "diff-tree", "-r", "--name-only", "--no-renames", base, commit)
    for path in map(origin.from_root, changed):
        in_folder = path.startswith(f"{cycle.paths.folder}/")
        if path in own:
            continue
        if globs.covered(path, protected):
            yield Change(f"{path} changed since the base, and is under `protected_paths`")
        elif allowed is not None and not in_folder and not globs.covered(path, allowed):
            yield Change(f"{path} changed since the base, and is not under `allowed_paths`")


def _protected_at(origin: Origin, cycle: Cycle, base: str) -> Iterator[str]:
    """The paths protected at the base, which count too: a change cannot lift its own guard."""
    for path in dict.fromkeys([DEFAULTS_FILE, cycle.paths.scaffold, cycle.design.file]):
        name = f"{base}:{origin.from_top(path)}"
        if git.ask(origin.top, "cat-file", "-t", name) != "blob":
            continue
        file = files.decode(path, git.output(origin.top, "cat-file", "blob", name))
        if "protected_paths" not in file.raw:
            continue
        if path.endswith(".md") and not front_matter.split(file.text).holds_a_scaffold:
            continue
        try:
            root: yaml_nodes.Node | None = scaffold_node(file)
            listed = root.get("protected_paths") if root else None
            yield from (normal_path(str(node.value)) for node in (listed.items() if listed else ()))
        except (InputError, ValueError) as error:
            message = (
                f"At the base its `protected_paths` cannot be read ({error}). Take a later base."
            )
            raise InputError(message, path) from None
