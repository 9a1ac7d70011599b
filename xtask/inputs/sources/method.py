"""METHOD's designs: under `docs/design`, a release's `design`, or where `.method.json` says."""

import json
import posixpath
import re
from functools import partial
from pathlib import Path

from xtask.core.errors import InputError
from xtask.core.model import Design, Problem
from xtask.inputs.design import read_design
from xtask.system import files
from xtask.system.files import TextFile

SETTINGS_FILE = ".method.json"

_NOT_CYCLES = {"readme", "index", "template", "_template"}
# What stands before the words of a cycle's name: `0031-`, `DX-012-`, `v1.2-`, `CORE_`.
_CYCLE_PREFIX = re.compile(r"^(?:(?:[A-Z]+-)?\d\w*|v\d[\w.]*)-|^[A-Z][A-Z_]*_")


def find(root: Path) -> dict[str, list[str]]:
    """A cycle has no file if its folder holds several, and none is named as its design."""
    releases = (f"docs/releases/{name}/design" for name, _ in files.entries(root, "docs/releases"))
    found: dict[str, list[str]] = {}
    for home in dict.fromkeys(["docs/design", *releases, *_own_home(root)]):
        for name, is_folder in sorted(files.entries(root, home), key=lambda entry: not entry[1]):
            place, cycle = f"{home}/{name}", name if is_folder else name.removesuffix(".md")
            inside = [entry for entry, _ in files.entries(root, place)] if is_folder else [name]
            names = [entry for entry in inside if entry.endswith(".md")]
            if cycle.casefold() not in _NOT_CYCLES and names:
                chosen = (f"{place}/{design}" for design in _chosen(cycle, names))
                found.setdefault(cycle, []).extend(chosen if is_folder else [place])
    return found


def owns(path: str) -> bool:
    return True


def read(root: Path, file: TextFile, in_format: int) -> Design:
    return read_design(file, partial(_card, root, file.path), in_format)


def misplaced(root: Path) -> list[Problem]:
    """None: any page may be a design, and a scaffold names it with `design`."""
    return []


def _chosen(cycle: str, names: list[str]) -> list[str]:
    usual = dict.fromkeys(["design.md", f"{cycle}.md", f"{_CYCLE_PREFIX.sub('', cycle)}.md"])
    return [name for name in usual if name in names] or (names if len(names) == 1 else [])


def _own_home(root: Path) -> list[str]:
    """The folder under `paths.design`, if there is one."""
    file = files.read_text(root, SETTINGS_FILE)
    try:
        home = json.loads(file.text).get("paths", {}).get("design") if file else None
        home = None if home is None else posixpath.normpath(home)
    except json.JSONDecodeError as error:
        message = f"This is not valid JSON: {error.msg}. Correct it."
        raise InputError(message, SETTINGS_FILE, error.lineno) from None
    except (AttributeError, TypeError, RecursionError):
        message = 'This is not as METHOD has it. Write `{"paths": {"design": "a/folder"}}`.'
        raise InputError(message, SETTINGS_FILE) from None
    if home and (home == "." or home.split("/")[0] in ("", "..")):
        raise InputError("`paths.design` must be a folder inside the repository.", SETTINGS_FILE)
    return [home] if home else []


def _card(root: Path, design: str, path: str) -> TextFile | None:
    """A backlog card that a design names, from the root or from the design's own folder."""
    for candidate in (path, posixpath.join(posixpath.dirname(design), path)):
        try:
            if file := files.read_text(root, posixpath.normpath(candidate)):
                return file
        except (InputError, OSError):
            # The card is only a fallback, and the design is no worse for a bad link to it.
            continue
    return None
