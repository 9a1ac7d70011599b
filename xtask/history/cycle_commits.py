"""Finds the commit of a closed or frozen cycle: the one that brought its record to the branch."""

import posixpath
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from xtask.core.model import CycleFiles, Playback, Scaffold
from xtask.system import git

_LOG = "log --first-parent -m --raw --relative --no-abbrev --no-renames --format=%H:%P"
_TRUNKS = (
    "refs/remotes/origin/HEAD",
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/main",
)


class CycleCommit(NamedTuple):
    """A commit, the one before it, and what the cycle was called there."""

    commit: str
    parent: str
    cycle: str
    blob: str


class _FileChange(NamedTuple):
    """A commit's change to a file, between two blobs. That of an absent file is all zeros."""

    commit: str
    parent: str
    path: str
    old: str
    new: str


class CycleCommits:
    """Searches the history of a revision, or without one that of the working tree."""

    def __init__(self, root: Path, revision: str = "") -> None:
        self._root, self._revision = root, revision
        self._logs: dict[tuple[str, str], list[_FileChange]] = {}

    def of(self, cycle: str, scaffold: Scaffold) -> CycleCommit | None:
        """None if the record is not committed, or the clone is too shallow to tell."""
        paths = CycleFiles.of(cycle)
        path = paths.closed if scaffold.state.label == "closed" else paths.receipt
        if path == paths.closed and not self._has(path):
            # It is closed by being merged.
            path = paths.document
        found = None if path in self._uncommitted else self._from(self._revision or "HEAD", path)
        # A branch that has merged its trunk got the record only then, so the trunk is asked too.
        then = found and f"{CycleFiles.of(found.cycle).folder}/{posixpath.basename(path)}"
        earlier = then and self._trunk and self._from(self._trunk, then)
        if found and earlier and earlier.blob == found.blob:
            found = earlier
        return None if found and not found.parent and self.is_shallow else found

    def commit_of(self, playback: Playback) -> str:
        """The commit of a closed cycle. Empty for any other, and if it is not known."""
        found = playback.state.label == "closed" and self.of(playback.cycle, playback.scaffold)
        return found.commit if found else ""

    @cached_property
    def is_shallow(self) -> bool:
        return git.ask(self._root, "rev-parse", "--is-shallow-repository") == "true"

    def _has(self, path: str) -> bool:
        """True if the file is in the revision, or else in the working tree."""
        if self._revision:
            return bool(git.ask(self._root, "ls-tree", self._revision, "--", path))
        return (self._root / path).exists()

    def _from(self, revision: str, path: str) -> CycleCommit | None:
        log = self._log(revision, posixpath.basename(path))
        last = next((change for change in log if change.path == path), None)
        if last is None or not last.new.strip("0"):
            return None
        for other in log:
            if other.commit == last.commit and other.old == last.new and not other.new.strip("0"):
                # The cycle was only renamed.
                return self._from(last.parent, other.path)
        return CycleCommit(last.commit, last.parent, path.split("/")[-2], last.new)

    def _log(self, revision: str, name: str) -> list[_FileChange]:
        """The changes to every cycle's file of this name, the newest first."""
        if (revision, name) not in self._logs:
            pattern = f"{CycleFiles.of('*').folder}/{name}"
            commit, parents, changes = "", "", []
            for line in git.ask(self._root, *_LOG.split(), revision, "--", pattern).split("\n"):
                if line.startswith(":"):
                    facts, _, path = line.partition("\t")
                    old, new = facts.split()[2:4]
                    changes.append(_FileChange(commit, parents.partition(" ")[0], path, old, new))
                elif line:
                    commit, _, parents = line.partition(":")
            self._logs[revision, name] = changes
        return self._logs[revision, name]

    @cached_property
    def _trunk(self) -> str:
        """The last commit that the revision shares with the main branch."""
        bases = (
            git.ask(self._root, "merge-base", trunk, self._revision or "HEAD") for trunk in _TRUNKS
        )
        return next(filter(None, bases), "")

    @cached_property
    def _uncommitted(self) -> list[str]:
        if self._revision:
            return []
        diff = ("diff", "-z", "--name-only", "--no-renames", "--relative", "HEAD")
        return git.ask(self._root, *diff, "--", CycleFiles.of("*").folder).split("\0")
