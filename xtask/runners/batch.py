"""One start of a runner for one or more files, and how our modules inside it talk to us.

`XTASK_BATCH` names a JSON file with a `log` and the `files`. Each of those has its `number`, its
`path`, the `env` that is its own, a `report` for its events (see `events.py`), and the fields of
its `Shortcuts`. A lone file may have the names of the `only` tests to run. With several files,
`tmpdir` is the runner's own TMPDIR if we made that, and its side appends lines to the log:
`start N` and `end N` for each, so that each has its own timeout, or `refuse WHY` if they would not
be kept apart.
"""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from xtask.runners.base import CannotBatch, Job, RunnerExit


class Batch:
    """The jobs of one start. `reports` has a new path for each, so no old report can pass."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.jobs = jobs
        self.folder = jobs[0].scratch.new()
        # None of ours if the scaffold sets one.
        self._tmpdir = "" if jobs[0].env.get("TMPDIR") else str(jobs[0].scratch.new())
        self.reports = [self.folder / f"{number}.events" for number in range(len(jobs))]

    @property
    def is_shared(self) -> bool:
        return len(self.jobs) > 1

    def write_manifest(self) -> Path:
        first, manifest, log = self.jobs[0], self.folder / "batch.json", self.folder / "log"
        files = [
            {"number": n, "path": str(job.file), "env": job.own_variables(), "report": str(report)}
            | job.shortcuts._asdict()
            for n, (job, report) in enumerate(zip(self.jobs, self.reports, strict=True))
        ]
        facts = {"log": str(log), "tmpdir": self._tmpdir, "only": sorted(first.only or ())}
        manifest.write_text(json.dumps({**facts, "files": files}, default=sorted), "ascii")
        return manifest

    def execute(
        self, argv: Sequence[str], cwd: Path, variables: Mapping[str, str] | None = None
    ) -> RunnerExit:
        first, log = self.jobs[0], self.folder / "log"
        variables = {**(variables or {}), "XTASK_BATCH": str(self.write_manifest())}
        if not self.is_shared:
            return first.execute(argv, cwd, variables)
        if self._tmpdir:
            variables["TMPDIR"] = self._tmpdir
        log.touch()
        with log.open(encoding="utf-8") as lines:
            watchdog = _Watchdog(lines, first.timeout)
            ran = first.execute(argv, cwd, variables, watchdog.timed_out)
            watchdog.catch_up()
        return ran


class _Watchdog:
    """Follows a batch's log, and tells when one file, or a silence, has lasted too long."""

    def __init__(self, lines: IO[str], timeout: float) -> None:
        self._lines, self._timeout = lines, timeout
        self._running: dict[str, float] = {}
        self._last_heard = time.monotonic()

    def timed_out(self) -> bool:
        self.catch_up()
        since = min(self._running.values(), default=self._last_heard)
        return time.monotonic() - since > self._timeout

    def catch_up(self) -> None:
        for line in self._lines.readlines():
            word, _, rest = line.strip().partition(" ")
            self._last_heard = time.monotonic()
            if word == "refuse":
                raise CannotBatch(rest)
            if word == "start":
                self._running.setdefault(rest, self._last_heard)
            else:
                self._running.pop(rest, None)
