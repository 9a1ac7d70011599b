"""How a workflow installs a project's packages."""

import posixpath
import shlex
from collections.abc import Sequence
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


def setup(_top: Path, paths: Sequence[str]) -> WorkflowSetup:
    by_folder: dict[str, str] = {}
    for name, command in _BY_LOCK_FILE.items():
        for path in (path for path in paths if posixpath.basename(path) == name):
            by_folder.setdefault(posixpath.dirname(path), command)
    if "package.json" in paths:
        by_folder.setdefault("", "npm install --no-package-lock")
    if not by_folder:
        return WorkflowSetup()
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
