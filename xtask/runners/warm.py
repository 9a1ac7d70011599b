"""Keeps one runner started between the runs of mutants, where starting it is most of their cost.

The runner reads a request, a line of JSON, and writes its exit code to the file named `answer`.
It adds the word `spent` if the run left something behind that only its own end removes.
"""

import json
from collections.abc import Hashable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from xtask.system import process

_START_SECONDS = 120


class Warm:
    """At most one such process. Once a command has failed in it, that is never kept again.

    With `has_setup`, commands run between the requests, and may install anything anew.
    """

    def __init__(self, *, has_setup: bool = False) -> None:
        self.has_setup = has_setup
        self._cleanup = ExitStack()
        self._running: tuple[object, process.Resident, Path] | None = None
        self._refused: set[object] = set()

    def ask(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        request: Mapping[str, object],
        timeout: float,
        key: Hashable = None,
    ) -> int | None:
        """The exit code of one run, or None if it must be run the usual way.

        One runner serves the commands that are the same, or else have the same `key`.
        Raises TimeoutError, having stopped the runner.
        """
        key = key or (tuple(argv), cwd)
        if key in self._refused:
            return None
        try:
            if self._running is None or self._running[0] != key:
                self._start(key, argv, cwd, env)
            code = self._answer(request, timeout) if self._running else None
        except TimeoutError:
            self.close()
            raise
        if code is None:
            self.close()
            self._refused.add(key)
        return code

    def close(self) -> None:
        self._running = None
        self._cleanup.close()

    def _start(self, key: object, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
        self.close()
        folder = self._cleanup.enter_context(process.scratch_folder())
        variables = {**env, "TMPDIR": str(folder), "PWD": str(cwd)}
        resident = self._cleanup.enter_context(process.resident(argv, cwd, variables))
        self._running = key, resident, folder
        # An empty request is answered once it is ready, which no run's time limit is to include.
        if self._answer({}, _START_SECONDS) is None:
            self.close()

    def _answer(self, request: Mapping[str, object], timeout: float) -> int | None:
        assert self._running
        _, resident, folder = self._running
        answer = folder / "answer"
        answer.unlink(missing_ok=True)
        line = json.dumps({**request, "answer": str(answer)})
        if not resident.tell(line, answer.exists, timeout):
            return None
        code, _, spent = answer.read_text().partition(" ")
        if spent:
            self.close()
        return int(code)
