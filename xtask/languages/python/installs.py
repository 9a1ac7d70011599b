"""Keeps an editable install from leading a clone's tests back to the user's code."""

import os
import re
from pathlib import Path

from xtask.languages.base import CloneFolders


def redirect(clone: CloneFolders, caller: dict[str, str], added: dict[str, str]) -> None:
    folders = _editable_installs(clone, caller.get("PATH", ""))
    # What the user has installed from a `src` layout may be a copy, which no edit reaches.
    if clone.borrows and any(clone.root.glob("src/*/__init__.py")):
        folders.append(str(clone.root / "src"))
    if editable := os.pathsep.join(dict.fromkeys(folders)):
        added["PYTHONPATH"] = editable
        if "PYTHONPATH" in caller:
            caller["PYTHONPATH"] += os.pathsep + editable


def _editable_installs(clone: CloneFolders, path: str) -> list[str]:
    """The clone's own folders, where `pip install -e` points a Python on PATH back home."""
    top, found = re.escape(str(clone.users_top)), []
    for folder in filter(os.path.isabs, path.split(os.pathsep)):
        for site in Path(folder).parent.glob("lib/python3*/site-packages"):
            for file in sorted([*site.glob("*.pth"), *site.glob("__editable__*.py")]):
                text = file.read_text(errors="replace")
                # A `.pth` names folders to search, and a finder the packages themselves.
                found += re.findall(rf"^{top}(?:/.*)?$", text, re.M)
                found += map(os.path.dirname, re.findall(rf"'({top}/[^']+)'", text))
    return list(dict.fromkeys(map(clone.moved, found)))
