"""How a workflow installs a project's packages."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from xtask.languages.base import WorkflowSetup

_BY_LOCK_FILE = {
    "pnpm-lock.yaml": "corepack enable && pnpm install --frozen-lockfile",
    "yarn.lock": "corepack enable && yarn install --frozen-lockfile",
    "bun.lock": "npx --yes bun install --frozen-lockfile",
    "bun.lockb": "npx --yes bun install --frozen-lockfile",
    "npm-shrinkwrap.json": "npm ci",
    "package-lock.json": "npm ci",
}
# By a lock file's version, the first pnpm that wrote it.
_PNPM = {"5": 7, "6": 8, "9": 9}


def setup(top: Path, paths: Sequence[str]) -> WorkflowSetup:
    by_folder: dict[str, str] = {}
    for name, command in _BY_LOCK_FILE.items():
        for path in (path for path in paths if posixpath.basename(path) == name):
            pinned_pnpm = name == "pnpm-lock.yaml" and _with_its_own_pnpm(top / path)
            by_folder.setdefault(posixpath.dirname(path), pinned_pnpm or command)
    if "package.json" in paths:
        by_folder.setdefault("", "npm install --no-package-lock")
    if not by_folder:
        return WorkflowSetup()
    for path in (path for path in paths if re.search(r"(?:^|/)playwright\.config\.\w+$", path)):
        folder, browsers = posixpath.dirname(path), "npx playwright install --with-deps"
        by_folder[folder] = " && ".join(filter(None, (by_folder.get(folder), browsers)))
    pinned = [name for name in (".nvmrc", ".node-version") if name in paths]
    version = {"node-version-file": pinned[0]} if pinned else {"node-version": "lts/*"}
    return WorkflowSetup(
        # Its cache would look for pnpm, which is not installed yet.
        [("actions/setup-node@v5", version | {"package-manager-cache": "false"})],
        [
            f"(cd {shlex.quote(f'./{folder}')} && {command})" if folder else command
            for folder, command in sorted(by_folder.items())
        ],
    )


def _with_its_own_pnpm(lock_file: Path) -> str:
    """Where no `packageManager` is named, corepack takes the newest, which may refuse the file."""
    with suppress(OSError):
        found = re.search(rb"^lockfileVersion: ['\"]?(\d+)", lock_file.read_bytes(), re.M)
        is_named = b'"packageManager"' in lock_file.with_name("package.json").read_bytes()
        if found and not is_named and (major := _PNPM.get(found[1].decode())):
            return f"npm install --global pnpm@{major} && pnpm install --frozen-lockfile"
    return ""
