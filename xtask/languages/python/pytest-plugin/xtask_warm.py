"""A plugin that forks one pytest for run after run, for `runners/warm.py`.

It has read its settings and loaded its plugins by then, but none of the project's code, so each
run imports that as it stands. Where that cannot be had, it ends before it has answered.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import inspect
import json
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
import xtask_compiled
import xtask_forks
import xtask_sessions

_PR_SET_CHILD_SUBREAPER = 36

_exit_codes: list[int] = []


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, args: list[str]
) -> Generator[None, Any, None]:
    # The workers of xdist load this plugin too.
    if root := os.environ.pop("XTASK_WARM", ""):
        _fork_for_each_request(early_config, args, root)
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main() -> Generator[None, Any, None]:
    code = (yield).get_result()
    _exit_codes.append(code)


@atexit.register
def _exit_early() -> None:
    """After the handlers of plugins and tests, there is no need to take all modules apart."""
    if _exit_codes:
        os._exit(_exit_codes[0])


def _fork_for_each_request(config: pytest.Config, args: list[str], root: str) -> None:
    """Returns once for each request, in a process that is as if it had been started for that."""
    xtask_sessions.shorten(config)
    if _holds_state(Path(root).resolve()) or not _adopt_orphans():
        os._exit(1)
    # The first failure of each run would otherwise index the files of all modules.
    inspect.getmodule(compile("", os.devnull, "exec"))
    with os.fdopen(os.dup(0), "rb") as requests:
        _redirect(os.devnull, os.O_RDONLY, 0)
        for request in map(json.loads, requests):
            code, answer = 0, request["answer"]
            if "file" in request:
                # Otherwise each child's collector would touch, and so copy, all of our memory.
                gc.freeze()
                if not (child := os.fork()):
                    _become(request["variables"], request["output"])
                    _aim(config, args, request["file"])
                    xtask_compiled.use(f"{answer}.code")
                    return
                code = xtask_forks.wait(child)
                _end_group(child)
                xtask_compiled.keep(f"{answer}.code")
            Path(f"{answer}.new").write_text(f"{code}{' spent' * _has_children()}")
            os.rename(f"{answer}.new", answer)
    os._exit(0)


def _holds_state(root: Path) -> bool:
    """True if a plugin has loaded code of the project, started a thread, or asked for TMPDIR."""
    environment = Path(sys.prefix).resolve()
    for module in list(sys.modules.values()):
        folders = Path(getattr(module, "__file__", None) or "/").resolve().parents
        if root in folders and not (environment in folders and root in environment.parents):
            return True
    return bool(
        threading.active_count() > 1 or tempfile.tempdir or os.listdir(os.environ["TMPDIR"])
    )


def _adopt_orphans() -> bool:
    """So that a process which a run leaves behind is seen, whatever its group."""
    import ctypes

    words = map(ctypes.c_ulong, (1, 0, 0, 0))
    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *words) == 0)


def _end_group(group: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
        while True:
            os.waitpid(-group, 0)


def _has_children() -> bool:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
        return True
    return False


def _become(variables: dict[str, str], output: str) -> None:
    os.setsid()
    _redirect(output, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 1, 2)
    os.environ.update(variables)
    # An earlier run may have removed the folder, and what is in it.
    os.chdir(os.environ["PWD"])
    importlib.invalidate_caches()


def _aim(config: pytest.Config, args: list[str], file: str) -> None:
    """Puts the file where the last argument was. That decides which `conftest.py` are loaded."""
    started = config.invocation_params
    for words in (config.known_args_namespace.file_or_dir, args, sys.argv):
        words[:] = [file if word == started.args[-1] else word for word in words]
    config.invocation_params = type(started)(
        args=(*started.args[:-1], file), plugins=started.plugins, dir=started.dir
    )


def _redirect(path: str, flags: int, *descriptors: int) -> None:
    opened = os.open(path, flags)
    for descriptor in descriptors:
        os.dup2(opened, descriptor)
    os.close(opened)
