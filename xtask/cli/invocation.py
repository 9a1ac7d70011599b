"""One run of a command: its arguments, and all that it has told the user so far."""

import argparse
import json
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from xtask.cli import as_json, github, wording
from xtask.cli.console import Console
from xtask.cli.envelope import envelope
from xtask.commands.choice import Choice, of_the_branch
from xtask.core import errors
from xtask.core.model import Playback, Problem
from xtask.core.outcome import Diagnostic, Outcome, explain
from xtask.cycle.workspace import Workspace
from xtask.evidence import environment
from xtask.evidence.session import Options
from xtask.inputs.repository import find_root

T = TypeVar("T")


class Invocation:
    """Prints outcomes as they come, and gathers them for the JSON and the exit code."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.json: bool = getattr(args, "json", False) and args.command != "schema"
        self.console = Console(json=self.json)
        self.exit_code = errors.OK
        # Keys that stand beside `cycles` in the JSON.
        self.extra: dict[str, Any] = {}
        self._root: Path | None = None
        self._errors: dict[Problem, None] = {}
        self._warnings: dict[Problem, None] = {}
        self._entries: dict[str, dict[str, Any]] = {}
        self._exit_codes: dict[str, int] = {}
        self._counts: dict[str, tuple[str, str]] = {}
        self._to_annotate: list[Diagnostic] = []

    @cached_property
    def root(self) -> Path:
        self._root = find_root(self.folder)
        return self._root

    @cached_property
    def workspace(self) -> Workspace:
        trust, upgrade = getattr(self.args, "trust", None), getattr(self.args, "upgrade", False)
        needs_a_branch = self.args.command == "check" or getattr(self.args, "change", False)
        return Workspace.of_checkout(
            self.root, trusted=trust, upgrade=upgrade, needs_a_branch=needs_a_branch
        )

    @property
    def folder(self) -> Path:
        """Where the command counts as started."""
        return Path(getattr(self.args, "folder", "."))

    @property
    def choice(self) -> Choice:
        names = self.args.cycles
        if not (names or self.args.all):
            names = of_the_branch(self.workspace, designs=self.args.command == "init")
        return Choice(names, self.args.shard or (1, 1))

    @property
    def options(self) -> Options:
        # The shell knows the folder by the way that led there, perhaps through a symlink.
        logical = Path(os.path.normpath(Path(os.environ.get("PWD", "/")) / self.folder))
        root = self.workspace.root
        aliases = (str(way) for way in (logical, *logical.parents) if way.resolve() == root)
        jobs = self.args.jobs or os.cpu_count() or 1
        return Options(
            self.console.progress, jobs, environment.outside_pre_commit(os.environ), tuple(aliases)
        )

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Tells of an error that ends the block, as one of the whole command."""
        try:
            yield
        except KeyboardInterrupt:
            self.exit_code = errors.INTERRUPTED
            raise
        except BrokenPipeError:
            self.exit_code = errors.FAULT
            raise
        except Exception as error:
            self.tell(Outcome("", None, explain(error, self._root)))
        finally:
            self.console.pause()
            self._annotate()

    def tell(self, outcome: Outcome[Any]) -> None:
        """Prints an outcome's findings, and counts them towards the exit code."""
        if self.exit_code != errors.INTERRUPTED:
            self.exit_code = errors.worst(self.exit_code, outcome.exit_code)
        if outcome.cycle:
            self._exit_codes[outcome.cycle] = outcome.exit_code
        for diagnostic in outcome.diagnostics:
            self._tell_finding(diagnostic)

    def tell_each(
        self, outcomes: Generator[Outcome[T], None, None], show: Callable[["Invocation", T], None]
    ) -> None:
        """Prints each outcome's findings, and then has its value shown."""
        with closing(outcomes):
            for outcome in outcomes:
                self.tell(outcome)
                if outcome.value is not None:
                    show(self, outcome.value)

    def record(self, playback: Playback, **more: Any) -> None:
        """Enters a cycle into the JSON and the step summary."""
        self._counts[playback.cycle] = wording.counts(playback)
        if self.json:
            self._entries[playback.cycle] = as_json.cycle(playback) | more

    def entry(self, cycle: str) -> dict[str, Any]:
        """The cycle's part of the JSON."""
        return self._entries.setdefault(cycle, {"cycle": cycle})

    def say_count(self) -> None:
        """After several cycles, says which need attention."""
        if len(self._exit_codes) > 1:
            bad = [name for name, code in self._exit_codes.items() if code]
            listed = ", ".join(bad[:8]) + (", …" if bad[8:] else "")
            verdict = f"{len(bad)} to look at: {listed}" if bad else "all is well"
            self.console.say(f"{len(self._exit_codes)} cycles, {verdict}.")

    def as_json(self) -> str:
        cycles = [entry | {"exit": self._exit_codes[name]} for name, entry in self._entries.items()]
        whole = envelope(cycles, self._errors, self._warnings, self.exit_code)
        return json.dumps(whole | self.extra, indent=2)

    def finish(self) -> int:
        """Writes the step summary and the JSON, and returns the exit code."""
        if github.active():
            rows = [
                (name, *self._counts.get(name, ("", "")), wording.EXIT_CODES[code])
                for name, code in self._exit_codes.items()
            ]
            with suppress(OSError):
                head = ("Cycle", "Questions", "Sign-offs", "Outcome")
                github.append_summary(f"xtask method {self.args.command}", [head, *rows])
        if self.json:
            self.console.raw(self.as_json())
        return self.exit_code

    def _annotate(self) -> None:
        """Prints the annotations of all cycles by rank, as GitHub shows only ten errors a step."""
        findings, self._to_annotate = self._to_annotate, []
        for diagnostic in sorted(findings, key=lambda diagnostic: diagnostic.rank):
            level = "warning" if diagnostic.level == "warning" else "error"
            self.console.raw(
                github.annotation(level, diagnostic.problem, self._root), aside=self.json
            )

    def _tell_finding(self, diagnostic: Diagnostic) -> None:
        problem, is_warning = diagnostic.problem, diagnostic.level == "warning"
        told = self._warnings if is_warning else self._errors
        if diagnostic.level == "note":
            self.console.say(str(problem))
        elif problem not in told:
            told[problem] = None
            self.console.say(
                str(problem), f"{diagnostic.level}:", "yellow" if is_warning else "red"
            )
            if github.active():
                self._to_annotate.append(diagnostic)
        self.console.detail(diagnostic.detail)
        self.console.diff(diagnostic.diff, indent="    ", aside=True)
