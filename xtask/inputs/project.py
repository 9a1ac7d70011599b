"""The name of the project, which tells one report from another."""

import json
import tomllib
from contextlib import suppress
from pathlib import Path

from xtask.core.errors import InputError
from xtask.system import files

_MANIFESTS = (("Cargo.toml", "package"), ("pyproject.toml", "project"), ("package.json", ""))


def name(root: Path) -> str:
    """What its manifest calls it, or else its folder."""
    for path, table in _MANIFESTS:
        with suppress(InputError, ValueError, KeyError, TypeError, RecursionError):
            if file := files.read_text(root, path):
                values = tomllib.loads(file.text)[table] if table else json.loads(file.text)
                return str(values["name"])
    return root.name
