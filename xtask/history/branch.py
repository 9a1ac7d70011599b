"""The branch that is checked out: its trunk, its change, and the cycles that it leaves alone."""

import posixpath
from functools import cached_property
from pathlib import Path

from xtask.core.model import CHANGES_FOLDER, PLAYBACK_FOLDER, ChangeStatement
from xtask.history import change, trunk
from xtask.history.change import BranchChange, cycle_of
from xtask.history.trunk import Trunk
from xtask.history.trust import Trust
from xtask.inputs import change_statements
from xtask.system import git


class Branch:
    """Each part is asked of git when it is first needed. `trust` holds the trunk's files."""

    def __init__(self, root: Path, found: Trunk, trust: Trust) -> None:
        self._root, self.trunk, self.trust = root, found, trust

    @property
    def is_gated(self) -> bool:
        """True once the trunk itself has the key `trunk`, so that a change needs approval."""
        return bool(self.trust.defaults.trunk)

    @cached_property
    def change(self) -> BranchChange:
        return change.since(self._root, self.trunk.base)

    def change_at(self, commit: str) -> BranchChange | None:
        """The change that the branch was at a commit. None if that has no one merge base."""
        base = trunk.base_of(self._root, self.trust.commit, commit)
        return change.since(self._root, base, commit) if base else None

    @cached_property
    def uncommitted(self) -> BranchChange:
        return change.since(self._root, "HEAD")

    @cached_property
    def touched_cycles(self) -> set[str]:
        """The names of the folders of cycles in which anything differs."""
        differing = change.since(self._root, self.trunk.base, within=PLAYBACK_FOLDER)
        return set(map(cycle_of, (*differing.files, *differing.records))) - {""}

    @cached_property
    def cycles_at_base(self) -> set[str]:
        listing = ("ls-tree", "-d", "--name-only", self.trunk.base, f"{PLAYBACK_FOLDER}/")
        return set(map(posixpath.basename, git.paths(self._root, *listing)))

    def leaves_alone(self, cycle: str) -> bool:
        return cycle in self.cycles_at_base and cycle not in self.touched_cycles

    @cached_property
    def spent(self) -> list[ChangeStatement]:
        """The statements on this very change that the trunk has ever had.

        They were merged, so they do not bring the change back once it is reverted.
        """
        log = ("log", "--format=", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=A")
        everywhere = ("--full-history", "-m", self.trust.commit)
        only = (f"-S{self.change.id}", *everywhere, "--", CHANGES_FOLDER)
        lines = filter(None, git.text(self._root, *log, *only).split("\n"))
        contents = git.blobs(self._root, [line.split()[3] for line in lines])
        read = (change_statements.read(f"{CHANGES_FOLDER}/a.txt", d) for d in contents.values())
        return list(filter(None, read))
