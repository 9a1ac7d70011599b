"""How a workflow installs Go, which fetches a module's dependencies by itself."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from xtask.languages.base import WorkflowSetup


def setup(_top: Path, paths: Sequence[str]) -> WorkflowSetup:
    modules = [path for path in paths if posixpath.basename(path) == "go.mod"]
    if not modules:
        return WorkflowSetup()
    outermost = "go.work" if "go.work" in paths else min(modules, key=lambda p: (p.count("/"), p))
    return WorkflowSetup([("actions/setup-go@v6", {"go-version-file": outermost})])
