"""A pytest plugin that writes each file's results as the events that `runners/events.py` reads.

It runs in the project's own Python, which may be as old as 3.8, and so imports nothing of xtask.
"""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import re
import threading
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
import xtask_assertions
import xtask_forks
import xtask_sessions
import xtask_teardowns
from _pytest.skipping import evaluate_skip_marks

BATCH: dict[str, Any] = {}
_THREAD_SECONDS = 0.3
_INSTALLED = re.compile(r"/(?:site-packages|lib/python3\.\d+)/")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    with open(os.environ["XTASK_BATCH"], encoding="ascii") as manifest:
        BATCH.update(json.load(manifest))
    xtask_forks.note_clean_state()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    file = BATCH["files"][0]
    exit_codes = [1]
    if len(BATCH["files"]) > 1:
        file = xtask_forks.fork_for_each_file(BATCH, config)
        # The file's own handlers run before this. Those of the first process are not a fork's to
        # run, and nor is there need to take all of its modules apart.
        atexit.register(lambda: os._exit(exit_codes[-1]))
        os.environ["XTASK_FILE"] = file["path"]
        if config.pluginmanager.hasplugin("xdist"):
            config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []
    os.environ["XTASK_CACHE"] = f"{file['report']}.cache"
    # Paths in `addopts` would add other files, and `--junitxml` there overwrite the user's report.
    config.args = [file["path"]]
    config.option.xmlpath = None
    if BATCH["only"]:
        # No user sees how a trial failed, and pytest's own style costs more than most tests.
        config.option.tbstyle = "native"
    config.pluginmanager.register(Recorder(file, is_worker=hasattr(config, "workerinput")))
    exit_codes.append((yield).get_result())
    is_a_trial = BATCH["only"] or file["stop_at"]
    if is_a_trial and exit_codes[-1] == pytest.ExitCode.TESTS_FAILED and _has_a_stuck_thread():
        # Python would wait for ever, and the failure would count as a timeout.
        atexit._run_exitfuncs()
        os._exit(exit_codes[-1])


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # Doc tests have other names here, and all run.
    if chosen := [item for item in items if _name(item) in BATCH["only"]]:
        items[:] = chosen


class Recorder:
    """Writes the events of one file. Under xdist, each worker writes those of the tests it runs."""

    def __init__(self, file: dict[str, Any], *, is_worker: bool) -> None:
        self._file, self._report, self._is_worker = file["path"], file["report"], is_worker
        self._stop_at, self._by_assertion = set(file["stop_at"]), file["by_assertion"]
        self._spared = set(file["spared"])
        self._calls: list[str] = []
        self._passed: list[pytest.Item] = []
        self._failed_teardowns = xtask_teardowns.watch()
        path = Path(file["path"])
        self._on_the_way = {
            path,
            *path.parents,
            *(folder / "__init__.py" for folder in path.parents),
        }

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Spares pytest its look at every other entry of each folder above the file."""
        return None if collection_path in self._on_the_way else True

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        xtask_sessions.keep_no_history(session.config)
        wanted = (item for item in session.items if _name(item) not in self._spared)
        if self._spared and not self._is_worker and all(map(_is_marked_to_skip, wanted)):
            for item in session.items:
                self._write(path=_path(item), status="skipped")
            session.items.clear()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.passed:
            return
        if isinstance(collector, pytest.Class):
            status = "error" if report.failed else "skipped"
            self._write(path=_path(collector), status=status, detail=report.longreprtext)
        elif report.failed:
            self._write(unbuilt=report.longreprtext)
        else:
            self._write(file_skipped=True)

    # Here, and not where reports are logged, since plugins that retry log only the last attempt.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        event = {"path": _path(item), "detail": report.longreprtext if report.failed else ""}
        if report.when == "teardown" and self._calls:
            *subtests, outermost = self._calls
            status = "skipped" if set(subtests) == {"skipped"} else outermost
            self._write(**event, status=status)
            self._passed += [item] if status == "pass" else []
            self._calls = []
        if report.failed:
            stacks = list(xtask_assertions.stacks(call.excinfo.value)) if call.excinfo else []
            status = "fail" if report.when == "call" else "error"
            self._write(**event, status=status, assertions=stacks)
            if not self._is_worker and self._settles(item, stacks):
                # The next test stays, since pytest tears down only what that does not share.
                del item.session.items[item.session.items.index(item) + 2 :]
        elif report.when == "call":
            # Each subtest comes here too, and the test itself comes last.
            known_to_fail = hasattr(report, "wasxfail")
            self._calls.append("skipped" if report.skipped or known_to_fail else "pass")
        elif report.skipped:
            self._write(**event, status="skipped")
        self._write_failed_teardowns()

    def pytest_keyboard_interrupt(self) -> None:
        self._write(interrupted=True)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if not self._is_worker:
            self._write(finished=True)

    def _settles(self, item: pytest.Item, stacks: list[list[str]]) -> bool:
        """True of the failure to stop at. An assertion must stand in the test's own file."""
        own = ([file for file in stack if not _INSTALLED.search(file)] for stack in stacks)
        is_enough = not self._by_assertion or any(files[:1] == [self._file] for files in own)
        return is_enough and _name(item) in self._stop_at and item in item.session.items

    def _write_failed_teardowns(self) -> None:
        """Each is an error of the tests that have passed within its scope."""
        while self._failed_teardowns:
            scope, detail, stacks = self._failed_teardowns.pop(0)
            detail = f"The teardown of {scope.nodeid or 'the session'} failed.\n{detail}"
            for item in self._passed:
                if scope in item.listchain():
                    self._write(path=_path(item), status="error", detail=detail, assertions=stacks)

    def _write(self, **event: object) -> None:
        xtask_forks.append(self._report, json.dumps(event))


def _has_a_stuck_thread() -> bool:
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join(_THREAD_SECONDS)
            if thread.is_alive():
                return True
    return False


def _is_marked_to_skip(item: pytest.Item) -> bool:
    """False if a condition is no plain truth value: that may change before the test's turn."""
    marks = item.iter_markers("skipif")
    conditions = (c for m in marks for c in (*m.args, m.kwargs.get("condition", True)))
    if not all(isinstance(condition, bool) for condition in conditions):
        return False
    with contextlib.suppress(pytest.fail.Exception):
        return evaluate_skip_marks(item) is not None
    return False


def _name(item: pytest.Item) -> str:
    return "::".join(_path(item))


def _path(node: pytest.Item | pytest.Collector) -> list[str]:
    """The names of a node's classes, and its own."""
    classes = (outer for outer in node.listchain()[:-1] if isinstance(outer, pytest.Class))
    return [*(outer.name for outer in classes), node.name]
