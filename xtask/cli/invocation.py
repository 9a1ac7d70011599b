"""One run of a command: its cycles, what went wrong with each, and the exit code."""

import argparse
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from xtask.cli import as_json, github, wording
from xtask.cli.console import Console
from xtask.core import errors
from xtask.core.errors import InputError, OverBudget, Refusal
from xtask.core.model import Playback, Problem
from xtask.cycles.workspace import Workspace
from xtask.evidence.session import Options
from xtask.inputs.repository import find_root


class Invocation:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.json: bool = getattr(args, "json", False) and args.command != "schema"
        self.console = Console(json=self.json)
        self.exit_code = errors.OK
        self.extra: dict[str, Any] = {}
        self._root: Path | None = None
        self._errors: dict[Problem, None] = {}
        self._warnings: dict[Problem, None] = {}
        self._cycles: dict[str, dict[str, Any]] = {}
        self._codes: dict[str, int] = {}
        self._rows: dict[str, tuple[str, ...]] = {}
        self._current = ""

    @cached_property
    def workspace(self) -> Workspace:
        self._root = find_root(self._start)
        return Workspace(self._root)

    @cached_property
    def options(self) -> Options:
        # The shell knows the folder by the way that led there, perhaps through a symlink.
        logical = Path(os.path.normpath(Path(os.environ.get("PWD", "/")) / self._start))
        ways = (
            str(each)
            for each in (logical, *logical.parents)
            if each.resolve() == self.workspace.root
        )
        jobs = self.args.jobs or os.cpu_count() or 1
        return Options(self.console.progress, jobs, dict(os.environ), tuple(ways))

    @property
    def _start(self) -> Path:
        return Path(getattr(self.args, "folder", "."))

    def output(self) -> Path:
        """Where `--output` leads, if that is no place of a design's or a cycle's own."""
        path = self._start / str(self.args.output)
        place, docs = path.resolve(), self.workspace.root / "docs"
        ours = any(
            place.is_relative_to(docs / each) for each in ("design", "releases", "method/playback")
        )
        taken = place.is_file() or place.name.startswith(("playback", "scaffold"))
        if (
            ours and taken and place.suffix in (".md", ".yaml", ".json")
        ) or place == docs / "method/playback.yaml":
            raise InputError("This is a design's or a cycle's own file. Name another.", str(path))
        if place.is_dir() or any(each.is_file() for each in place.parents):
            raise InputError("No file can be written here. Name one in a folder.", str(path))
        return path

    def chosen(self, workspace: Workspace, every: Iterable[str] | None = None) -> list[str]:
        """The cycles that were named. `--all` means `every`, or else those with a scaffold."""
        if not self.args.all:
            found = []
            for name in self.args.cycles:
                with self.boundary():
                    found.append(workspace.repository.resolve(name))
            return list(dict.fromkeys(found))
        found = workspace.adopted() if every is None else list(every)
        if not found:
            remedy = (
                "Write a design under docs/design/."
                if every is not None
                else "Start with `method init`."
            )
            raise InputError(f"There is no cycle for `--all` to take. {remedy}")
        part, parts = self.args.shard or (1, 1)
        return found[part - 1 :: parts]

    @contextmanager
    def boundary(self, cycle: str = "") -> Iterator[None]:
        """Whatever goes wrong in the block is reported, and the next cycle goes on."""
        self._current = cycle
        if cycle:
            self._codes.setdefault(cycle, errors.OK)
        try:
            yield
        except Refusal as refusal:
            self.fail(refusal.exit_code, *refusal.problems)
        except OverBudget:
            if cycle:
                raise
            self.fail(errors.UNMET, self.over_budget())
        except BrokenPipeError:
            raise
        except OSError as error:
            path = str(error.filename or "").removeprefix(f"{self._root}/") or None
            message = (
                f"{error.strerror or error}. Mend that and run again; no file is half written."
            )
            self.fail(errors.FAULT, Problem(message, path))
        except Exception as error:
            if os.environ.get("XTASK_DEBUG"):
                raise
            message = f"xtask has a fault of its own ({error!r:.300}). Please report it, with the"
            self.fail(errors.FAULT, Problem(f"{message} traceback that XTASK_DEBUG=1 shows."))
        finally:
            self.console.pause()
            self._current = ""

    def over_budget(self) -> Problem:
        return Problem(
            f"The budget of {self.args.budget:g} seconds ran out at {self.console.doing}."
        )

    def fail(self, exit_code: int, *problems: Problem, label: str = "error:") -> None:
        self.exit_code = errors.worst(self.exit_code, exit_code)
        if self._current:
            self._codes[self._current] = errors.worst(self._codes[self._current], exit_code)
        self._tell(problems, self._errors, "error", label, "red")

    def warn(self, *problems: Problem) -> None:
        self._tell(problems, self._warnings, "warning", "warning:", "yellow")

    def record(self, playback: Playback, **more: Any) -> None:
        """Enters a cycle into the JSON and the step summary."""
        self._rows[playback.cycle] = wording.counts(playback)
        if self.json:
            self._cycles[playback.cycle] = as_json.cycle(playback) | more

    def entry(self, cycle: str) -> dict[str, Any]:
        return self._cycles.setdefault(cycle, {"cycle": cycle})

    def closing_count(self) -> None:
        if len(self._codes) > 1:
            bad = [name for name, code in self._codes.items() if code]
            listed = ", ".join(bad[:8]) + (", …" if bad[8:] else "")
            verdict = f"{len(bad)} to look at: {listed}" if bad else "all is well"
            self.console.say(f"{len(self._codes)} cycles, {verdict}.")

    def frame(self) -> str:
        for name, entry in self._cycles.items():
            entry["exit"] = self._codes.get(name, self.exit_code)
        return json.dumps(
            {
                "format": 1,
                "cycles": list(self._cycles.values()),
                "problems": list(map(as_json.problem, self._errors)),
                "warnings": list(map(as_json.problem, self._warnings)),
                "exit": self.exit_code,
                **self.extra,
            },
            indent=2,
        )

    def finish(self) -> int:
        if github.active():
            rows = [
                (name, *self._rows.get(name, ("", "")), wording.EXIT_CODES[code])
                for name, code in self._codes.items()
            ]
            with suppress(OSError):
                head = ("Cycle", "Questions", "Sign-offs", "Outcome")
                github.append_summary(f"xtask method {self.args.command}", [head, *rows])
        if self.json:
            self.console.raw(self.frame())
        return self.exit_code

    def _tell(
        self,
        problems: Iterable[Problem],
        told: dict[Problem, None],
        level: str,
        label: str,
        colour: str,
    ) -> None:
        for problem in (each for each in problems if each not in told):
            told[problem] = None
            self.console.say(str(problem), label, colour)
            if github.active():
                self.console.raw(github.annotation(level, problem, self._root), aside=self.json)
