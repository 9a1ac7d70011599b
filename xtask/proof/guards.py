"""Checks the paths that changed since the base against `allowed_paths` and `protected_paths`."""

import hashlib
from collections.abc import Iterator

from xtask.core.errors import InputError
from xtask.core.model import DEFAULTS_FILE, Change
from xtask.cycles.workspace import Cycle
from xtask.inputs import front_matter, yaml_nodes
from xtask.inputs.kinds import path as normal_path
from xtask.inputs.repository import scaffold_node
from xtask.proof.clones import Origin
from xtask.system import files, git, tree


def diff_digest(origin: Origin, base: str, commit: str) -> str:
    """Of git's raw diff, which names every blob and which no setting of the user's can alter."""
    raw = git.output(
        origin.top, "diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", base, commit
    )
    return hashlib.sha256(raw).hexdigest()


def violations(origin: Origin, cycle: Cycle, base: str, commit: str) -> Iterator[Change]:
    allowed = cycle.scaffold.allowed_paths
    protected = [*cycle.scaffold.protected_paths, *_protected_at(origin, cycle, base)]
    own = {*cycle.paths, cycle.design_file.path}
    changed = git.paths(origin.top, "diff-tree", "-r", "--name-only", "--no-renames", base, commit)
    for path in map(origin.from_root, changed):
        in_folder = path.startswith(f"{cycle.paths.folder}/")
        if path in own:
            continue
        if tree.covered(path, protected):
            yield Change(f"{path} changed since the base, and is under `protected_paths`")
        elif allowed is not None and not in_folder and not tree.covered(path, allowed):
            yield Change(f"{path} changed since the base, and is not under `allowed_paths`")


def _protected_at(origin: Origin, cycle: Cycle, base: str) -> Iterator[str]:
    """Those at the base count too, so that a change cannot lift its own guard."""
    for path in dict.fromkeys([DEFAULTS_FILE, cycle.paths.scaffold, cycle.design_file.path]):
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
            yield from (normal_path(str(each.value)) for each in (listed.items() if listed else ()))
        except (InputError, ValueError) as error:
            message = (
                f"At the base its `protected_paths` cannot be read ({error}). Take a later base."
            )
            raise InputError(message, path) from None
