"""Finds the branch as the last `check` saw it: that needs no key `trunk`, and takes `--trust`."""

import os
from contextlib import suppress
from pathlib import Path

from xtask.core.errors import InputError
from xtask.cycle.workspace import Workspace
from xtask.history.branch import Branch
from xtask.store import last_check
from xtask.store.last_check import LastCheck


def find(workspace: Workspace, output: Path | None = None) -> tuple[Workspace, LastCheck | None]:
    """A workspace with the branch, if one is known, and the last check if it is of that change.

    An `output` of ours that is not committed is taken out of the change.
    """
    root, last = workspace.root, last_check.of_any_change(workspace.root)
    if workspace.branch:
        _leave_out(root, workspace.branch, output)
    if last is None:
        return workspace, None
    then = workspace
    if not workspace.branch or workspace.branch.trunk.revision != last.trunk:
        # That revision may be gone.
        with suppress(InputError):
            then = Workspace.of_checkout(
                root, trusted=last.trunk, upgrade=False, needs_a_branch=True
            )
    if then.branch:
        _leave_out(root, then.branch, output)
        if checked := last_check.of_change(root, then.branch.change.id):
            return then, checked
    return workspace if workspace.branch else then, None


def _leave_out(root: Path, branch: Branch, output: Path | None) -> None:
    path = os.path.relpath(output.resolve(), root.resolve()) if output else ""
    if path in branch.change.files and (file := branch.uncommitted.files.get(path)):
        for change in (branch.change, branch.uncommitted) if not file.old.exists else ():
            del change.files[path]
