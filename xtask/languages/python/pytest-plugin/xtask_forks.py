"""Runs each file of a batch in a fork of one pytest, made before any file is imported.

So no file sees what another did, yet pytest starts once. Where files begin with the same imports,
those are made once too, before their forks part: a file gets only the modules that it would have
imported itself, in its own order.
"""

from __future__ import annotations

import ast
import contextlib
import gc
import itertools
import json
import logging
import os
import random
import sys
import tempfile
import threading
import warnings

# Bound now, because a test may mock `os.write`, or stand in for the whole file system.
from os import O_APPEND, O_CREAT, O_WRONLY, close, write
from os import open as open_descriptor
from pathlib import Path
from typing import Any, NamedTuple

import pytest
import xtask_sessions

# Hooks that may prepare for the imports of the tests.
_EARLY_HOOKS = ("pytest_configure", "pytest_sessionstart", "pytest_collection")

_clean_state: list[object] = []
_unseeded: list[object] = []


class _Import(NamedTuple):
    """`import module`, or with a name, `from module import name`."""

    module: str
    name: str = ""

    @property
    def is_made(self) -> bool:
        loaded = sys.modules.get(self.module)
        return loaded is not None and (self.name in ("", "*") or self.name in vars(loaded))


class _Waiting(NamedTuple):
    """A file that has not run, and the imports at its top that have not been made."""

    file: dict[str, Any]
    imports: list[_Import]


def append(path: str, line: str) -> None:
    append_bytes(path, f"{line}\n".encode())


def append_bytes(path: str, data: bytes) -> None:
    descriptor = open_descriptor(path, O_WRONLY | O_APPEND | O_CREAT)
    write(descriptor, data)
    close(descriptor)


def note_clean_state() -> None:
    """Notes what this process holds before any code of the project is loaded."""
    _clean_state[:] = _unforkable_state()
    _unseeded[:] = [random.getstate()]


def fork_for_each_file(batch: dict[str, Any], config: pytest.Config) -> dict[str, Any]:
    """Returns once for each file, in that file's own process. The first process ends here."""
    log = batch["log"]
    if _unforkable_state() != _clean_state:
        append(log, "refuse a `conftest.py` starts a thread or opens a file as it is loaded")
        os._exit(0)
    plugins = _project_plugins(config)
    if any(b"XTASK_FILE" in Path(plugin.__file__).read_bytes() for plugin in plugins):
        append(log, "refuse a `conftest.py` or a plugin reads `XTASK_FILE`")
        os._exit(0)
    xtask_sessions.shorten(config)
    prepends = config.getoption("importmode") == "prepend"
    import_early = not any(hasattr(plugin, hook) for plugin in plugins for hook in _EARLY_HOOKS)
    # A module with doc tests may be what its own imports import.
    import_early = import_early and not config.getoption("doctestmodules", False)
    by_folder: dict[Path, list[_Waiting]] = {}
    for file in batch["files"]:
        path = Path(file["path"])
        folder = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
        package = ".".join(path.parent.relative_to(folder).parts)
        early = import_early and (prepends or not package)
        waiting = _Waiting(file, _leading_imports(path, package) if early else [])
        by_folder.setdefault(folder, []).append(waiting)
    search_path = sys.path[:]
    for folder, files in by_folder.items():
        # As pytest does before it imports a file.
        if prepends and sys.path[0] != str(folder):
            sys.path.insert(0, str(folder))
        if to_run := _run(files, batch):
            return to_run
        sys.path[:] = search_path
    os._exit(0)


def _run(files: list[_Waiting], batch: dict[str, Any]) -> dict[str, Any] | None:
    """Returns a file in that file's process, and None in this one once all have run."""
    by_next_import: dict[_Import | None, list[_Waiting]] = {}
    for file, imports in files:
        rest = list(itertools.dropwhile(lambda step: step.is_made, imports))
        by_next_import.setdefault(rest[0] if rest else None, []).append(_Waiting(file, rest[1:]))
    for step, group in by_next_import.items():
        if step and len(group) > 1:
            child = _fork(batch)
            if child == 0:
                if not _import_safely(step):
                    os._exit(1)
                return _run(group, batch) or os._exit(0)
            if wait(child) == 0:
                continue
        for file, _ in group:
            append(batch["log"], f"start {file['number']}")
            child = _fork(batch)
            if child == 0:
                return file
            append(file["report"], json.dumps({"exit": wait(child)}))
            append(batch["log"], f"end {file['number']}")
    return None


def _fork(batch: dict[str, Any]) -> int:
    # Code may have remembered the path of our TMPDIR, so the path stays and the folder is new.
    if temporary := batch["tmpdir"]:
        with contextlib.suppress(FileNotFoundError):
            os.rename(temporary, tempfile.mkdtemp(dir=os.path.dirname(batch["log"])))
        os.mkdir(temporary)
    # Otherwise each child's collector would touch, and so copy, all of the parent's memory.
    gc.freeze()
    state = random.getstate()
    child = os.fork()
    # Python seeds each child anew, which would undo a seed that the project set.
    if [state] == _unseeded:
        _unseeded[:] = [random.getstate()]
    else:
        random.setstate(state)
    return child


def wait(child: int) -> int:
    status = os.waitpid(child, 0)[1]
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)


def _import_safely(step: _Import) -> bool:
    """Makes an import. False if that fails, warns, or leaves something that forks would share.

    Or if it sets up logging: under pytest's own handlers, `basicConfig` would have done nothing.
    """
    logs = (logging.root.level, logging.root.handlers[:])
    with warnings.catch_warnings(record=True) as warned, contextlib.suppress(BaseException):
        warnings.simplefilter("default")
        __import__(step.module, fromlist=[step.name] if step.name else [])
        same_logs = logs == (logging.root.level, logging.root.handlers)
        return same_logs and not warned and _unforkable_state() == _clean_state
    return False


def _unforkable_state() -> list[object]:
    """What forks would share or lack: threads, open files, and temporary ones."""
    temporary = os.environ["TMPDIR"]
    made = os.listdir(temporary) if os.path.isdir(temporary) else []
    return [threading.active_count(), len(os.listdir("/dev/fd")), sorted(made)]


def _project_plugins(config: pytest.Config) -> list[Any]:
    """The `conftest.py` files, and the plugins that are modules of the project."""
    plugins = []
    for plugin in config.pluginmanager.get_plugins():
        path = Path(getattr(plugin, "__file__", None) or "/")
        is_own = Path.cwd() in path.parents and "site-packages" not in path.parts
        if path.name == "conftest.py" or (is_own and path.parent != Path(__file__).parent):
            plugins.append(plugin)
    return plugins


def _leading_imports(path: Path, package: str) -> list[_Import]:
    """What is imported for a file, from its own package on, before it does anything else."""
    try:
        statements = ast.parse(path.read_bytes()).body
    except (SyntaxError, ValueError):
        return []
    named = [_Import(package)] if package else []
    for statement in statements:
        if isinstance(statement, ast.Import):
            named += [_Import(alias.name) for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            named += [_Import(statement.module, alias.name) for alias in statement.names]
        elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            break
    steps = []
    for step in named:
        parts = step.module.split(".")
        # The standard library is quick to import, and would only part files that could share more.
        if parts[0] not in getattr(sys, "stdlib_module_names", ()):
            steps += [*(_Import(".".join(parts[: n + 1])) for n in range(len(parts))), step]
    return steps
