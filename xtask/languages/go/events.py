"""Reads what one start of `go test -json` printed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from xtask.core.formats import TestStatus

_STATES: dict[str, TestStatus] = {"pass": "pass", "fail": "fail", "skip": "skipped"}
_FRAMING = re.compile(r"\s*(?:=== [A-Z]+ |--- (?:PASS|FAIL|SKIP): )|# |(?:PASS|FAIL)$")
_CRASH = re.compile(r"panic: |fatal error: ")
# What testify says of a panic that it caught, and the race detector of a race.
_CAUGHT = re.compile(r"test panicked: |should not panic|race detected during execution of test")
_UNBUILT = re.compile(r"^FAIL\t.* \[(?:build|setup) failed\]$", re.M)


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    test: str = ""
    output: str = ""


def _event(line: str) -> _Event:
    try:
        return msgspec.json.decode(line, type=_Event)
    except msgspec.DecodeError:
        # The go command's own errors are plain text.
        return _Event("output", output=f"{line}\n")


@dataclass(eq=False)
class Result:
    """One run of a test. Its `status` is None if it never ended."""

    path: tuple[str, ...]
    parent: "Result | None" = None
    status: TestStatus | None = None
    lines: list[str] = field(default_factory=list)
    is_paused: bool = False
    crashed: bool = False
    children: list["Result"] = field(default_factory=list)

    @property
    def detail(self) -> str:
        """What it printed, or else what its first subtest that failed did."""
        printed = "".join(line for line in self.lines if not _FRAMING.match(line))
        return printed or next((child.detail for child in self.failed_children), "")

    @property
    def failed_children(self) -> list["Result"]:
        return [child for child in self.children if child.status == "fail"]

    @property
    def asserted(self) -> bool:
        """True if it failed by a call of `t.Error` or its kin, or a subtest did."""
        if self.status != "fail" or self.failed_children:
            return any(child.asserted for child in self.failed_children)
        return not (self.crashed or _CAUGHT.search(self.detail))

    def outwards(self) -> Iterator["Result"]:
        """The test, and each one round it."""
        test: Result | None = self
        while test:
            yield test
            test = test.parent


class Transcript:
    """The `results` in the order of their starts, and what was `said` outside any test."""

    def __init__(self, output: str) -> None:
        self.results: list[Result] = []
        self._latest: dict[str, Result] = {}
        self._outside: list[str] = []
        # The tests that have just failed, each inside the next. A panic fails them in that order.
        self._failed: list[Result] = []
        self._crash: list[str] = []
        self._culprits: list[Result] = []
        self._has_ended = False
        events = [_event(line) for line in output.split("\n") if line]
        # The last verdict is the package's, though it bears the name of a test that exits.
        verdict = next((event for event in reversed(events) if event.action in _STATES), None)
        for event in events:
            if event is not verdict:
                self._take(event)
        self._settle()

    @property
    def said(self) -> str:
        return "".join(line for line in self._outside if not _FRAMING.match(line))

    @property
    def is_unbuilt(self) -> bool:
        return not self.results and bool(_UNBUILT.search(self.said))

    @property
    def has_crashed(self) -> bool:
        return any(result.crashed for result in self.results)

    def _take(self, event: _Event) -> None:
        test = self._latest.get(event.test)
        if event.action == "run":
            self._start(event.test)
        elif event.output:
            (test.lines if test else self._outside).append(event.output)
            is_a_crash = _CRASH.match(event.output)
            if is_a_crash or self._crash:
                self._crash.append(event.output)
            # The outermost's failure is only reported after what its panic printed.
            if is_a_crash and test and "".join(test.lines[-2:-1]).startswith("--- FAIL"):
                self._culprits = self._with(test)
            self._has_ended = self._has_ended or (not test and event.output in ("PASS\n", "FAIL\n"))
        elif test and event.action in _STATES:
            test.status = _STATES[event.action]
            self._failed = self._with(test) if test.status == "fail" else []
        elif test and event.action in ("pause", "cont"):
            test.is_paused, self._failed = event.action == "pause", []

    def _with(self, failed: Result) -> list[Result]:
        is_next = self._failed and self._failed[-1].parent is failed
        return [*self._failed, failed] if is_next else [failed]

    def _start(self, name: str) -> None:
        """A name may hold slashes itself, so its parent is the innermost test that is running."""
        parent, outer = None, name
        while "/" in outer and not parent:
            outer = outer.rpartition("/")[0]
            known = self._latest.get(outer)
            parent = known if known and not known.status and not known.is_paused else None
        path = (*parent.path, name[len(outer) + 1 :]) if parent else (name,)
        self._latest[name] = Result(path, parent)
        self.results.append(self._latest[name])
        if parent:
            parent.children.append(self._latest[name])
        # The process lives, so whatever looked like a crash was only printed.
        self._failed, self._crash, self._culprits = [], [], []

    def _settle(self) -> None:
        """Blames a process that died on the test that panicked, or else on all that ran then."""
        unended = (test for test in self.results if not test.status)
        running = [test for test in unended if not any(t.is_paused for t in test.outwards())]
        culprits = [] if self._has_ended else self._culprits
        for test in culprits or running:
            test.status, test.crashed = "fail", True
            if not any(map(_CRASH.match, test.lines)):
                test.lines += self._crash or ["The process ended during this test.\n"]
