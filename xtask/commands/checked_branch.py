"""Finds the branch as the last `check` saw it: that needs no key `trunk`, and takes `--trust`."""

from contextlib import suppress

from xtask.core.errors import InputError
from xtask.cycle.workspace import Workspace
from xtask.store import last_check
from xtask.store.last_check import LastCheck


def find(workspace: Workspace) -> tuple[Workspace, LastCheck | None]:
    """A workspace with the branch, if one is known, and the last check if it is of that change."""
    root, last = workspace.root, last_check.of_any_change(workspace.root)
    if last is None:
        return workspace, None
    then = workspace
    if not workspace.branch or workspace.branch.trunk.revision != last.trunk:
        # That revision may be gone.
        with suppress(InputError):
            then = Workspace.of_checkout(
                root, trusted=last.trunk, upgrade=False, needs_a_branch=True
            )
    if then.branch and (checked := last_check.of_change(root, then.branch.change.id)):
        return then, checked
    return workspace if workspace.branch else then, None
