"""Guards the file that `--output` names."""

from pathlib import Path

from xtask.core.errors import InputError


def check(root: Path, path: Path) -> None:
    """Raises InputError if the path is a design's or a cycle's own, or can hold no file."""
    place, docs = path.resolve(), root / "docs"
    ours = any(
        place.is_relative_to(docs / folder) for folder in ("design", "releases", "method/playback")
    )
    taken = place.is_file() or place.name.startswith(("playback", "scaffold"))
    is_source = ours and taken and place.suffix in (".md", ".yaml", ".json")
    if is_source or place == docs / "method/playback.yaml":
        raise InputError("This is a design's or a cycle's own file. Name another.", str(path))
    if place.is_dir() or any(parent.is_file() for parent in place.parents):
        raise InputError("No file can be written here. Name one in a folder.", str(path))
