"""Finds where a branch's own work begins, if it is stacked on one that was squashed or rebased."""

from pathlib import Path

from xtask.history import diff
from xtask.history.diff import FileChange
from xtask.system import git


def start(root: Path, base: str, trunk: str, head: str) -> str:
    """The last commit after the merge `base` whose every edit the trunk now has, or else `base`."""
    gained = _paths(root, base, trunk)
    if not gained:
        return base
    top = Path(git.text(root, "rev-parse", "--show-toplevel"))
    commits = git.text(root, "rev-list", "--first-parent", "--ancestry-path", f"{base}..{head}")
    trunks: dict[str, FileChange] = {}
    for commit in commits.split():
        if (paths := _paths(root, base, commit)) and paths <= gained:
            trunks = trunks or {file.path: file for file in diff.between(top, base, trunk)}
            if all(_holds(trunks[file.path], file) for file in diff.between(top, base, commit)):
                return commit
    return base


def _paths(root: Path, old: str, new: str) -> set[str]:
    flags = ("-r", "--name-only", "--no-renames", "--ignore-submodules=none")
    return set(git.paths(root, "diff-tree", *flags, old, new))


def _holds(whole: FileChange, part: FileChange) -> bool:
    if whole.new == part.new:
        return True
    is_comparable = whole.is_text and part.is_text and whole.new.mode == part.new.mode
    return is_comparable and bool(part.hunks) and _edits(part) <= _edits(whole)


def _edits(file: FileChange) -> set[tuple[int, int, bytes]]:
    lines = file.new.lines
    return {
        (removed.start, removed.stop, b"".join(lines[added.start : added.stop]))
        for removed, added in file.hunks
    }
