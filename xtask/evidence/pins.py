"""Pins files by their digests."""

from collections.abc import Sequence
from pathlib import Path

from xtask.core.globs import covered
from xtask.core.model import CycleFiles, Pin
from xtask.system import files
from xtask.system.tree import Tree

# To pin these would make each run differ from the last.
_ANY_CYCLE = CycleFiles.of("*")
_GENERATED = (_ANY_CYCLE.signoffs, _ANY_CYCLE.receipt, _ANY_CYCLE.proof, _ANY_CYCLE.document)


def pin(root: Path, patterns: Sequence[str]) -> tuple[Pin, ...]:
    """The files that the patterns name. One that names none, or only ours, is pinned as missing."""
    paths: set[str] = set()
    for pattern in patterns:
        # Results are often ignored by git, but beside real files an ignored one is clutter.
        found = _expand(Tree(root), pattern) or _expand(Tree(root, honour_ignores=False), pattern)
        paths.update(found or [pattern])
    return tuple(
        Pin(path, "" if covered(path, _GENERATED) else files.content_digest(root, path))
        for path in sorted(paths)
    )


def _expand(tree: Tree, pattern: str) -> list[str]:
    return [path for path in tree.expand(pattern) if not covered(path, _GENERATED)]
