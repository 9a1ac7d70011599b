"""Pins files by their digests."""

from collections.abc import Sequence
from pathlib import Path

from xtask.core.formats import Pin
from xtask.core.globs import covered
from xtask.core.model import CycleFiles
from xtask.system import files
from xtask.system.tree import Tree

# To pin these would make each run differ from the last.
_ANY_CYCLE = CycleFiles.of("*")
_GENERATED = (_ANY_CYCLE.signoffs, _ANY_CYCLE.receipt, _ANY_CYCLE.proof, _ANY_CYCLE.document)
# Files that only keep a folder in git.
_PLACEHOLDERS = {".gitignore", ".gitkeep", ".keep", ".placeholder", ".gitattributes"}


def pin(root: Path, patterns: Sequence[str]) -> tuple[Pin, ...]:
    """The files that the patterns name. One that names none, or only ours, is pinned as missing."""
    paths: set[str] = set()
    tree = Tree(root)
    for pattern in patterns:
        found = _expand(tree, pattern)
        # Results are often ignored by git, but beside real files an ignored one is clutter.
        if not _has_real_files(set(found) - tree.force_added, pattern):
            found = _expand(Tree(root, honour_ignores=False), pattern)
        paths.update(found or [pattern])
    return tuple(
        Pin(path, "" if covered(path, _GENERATED) else files.content_digest(root, path))
        for path in sorted(paths)
    )


def _has_real_files(paths: set[str], pattern: str) -> bool:
    """True unless these are only placeholders, and perhaps a README that explains them."""
    names = {path.rpartition("/")[2] for path in paths}
    others = names - _PLACEHOLDERS
    if others == names or pattern.rpartition("/")[2] in _PLACEHOLDERS:
        return bool(names)
    return any(name.partition(".")[0].upper() != "README" for name in others)


def _expand(tree: Tree, pattern: str) -> list[str]:
    return [path for path in tree.expand(pattern) if not covered(path, _GENERATED)]
