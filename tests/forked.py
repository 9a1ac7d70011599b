"""Runs `python -m xtask` in a fork of an interpreter that has imported the package already.

The fork has its own process id, folder, environment, streams and exit code. It shares what Python
settles at start-up: the locale, the hash seed and the imported modules. A test about one of those
passes `program=XTASK` to `Repo.run`, and gets a new interpreter.
"""

import multiprocessing
import os
import pkgutil
import runpy
import subprocess
import sys
import tempfile
import time
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from unittest import mock

import xtask

# One is within the default `timeout` of a scaffold, and two are not.
TICK_SECONDS = 400


def run(args, cwd, env, timeout, clock=None):
    with tempfile.TemporaryDirectory() as folder:
        out, err = Path(folder, "out"), Path(folder, "err")
        process = _context().Process(target=_main, args=(args, cwd, env, clock, out, err))
        process.start()
        try:
            process.join(timeout)
            if process.exitcode is None:
                raise subprocess.TimeoutExpired(args, timeout)
        finally:
            process.kill()
        return subprocess.CompletedProcess(args, process.exitcode, out.read_text(), err.read_text())


@cache
def _context():
    modules = [module.name for module in pkgutil.walk_packages(xtask.__path__, "xtask.")]
    context = multiprocessing.get_context("forkserver")
    left_out = ("xtask.__main__", "xtask.cli.mcp_server")
    context.set_forkserver_preload(
        [*(name for name in modules if name not in left_out), "forked", "preloaded"]
    )
    # Before Python 3.13, the server does not get this process's `sys.path`.
    with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent)):
        forkserver.ensure_running()
    return context


def _main(args, cwd, env, clock, out, err):
    with open(os.devnull) as stdin, out.open("w") as stdout, err.open("w") as stderr:
        for number, stream in enumerate((stdin, stdout, stderr)):
            os.dup2(stream.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    # `tempfile` remembers the TMPDIR that it saw first.
    tempfile.tempdir = None
    if clock:
        real = time.monotonic
        time.monotonic = lambda: real() + TICK_SECONDS * clock.stat().st_size
    sys.argv = ["xtask/__main__.py", *args]
    runpy.run_module("xtask", run_name="__main__")
