"""What a command returns, and the one error boundary."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

from xtask.core import errors
from xtask.core.errors import Refusal
from xtask.core.model import Problem

T = TypeVar("T")
Level = Literal["note", "warning", "error", "gate"]


class Diagnostic(NamedTuple):
    """A problem with its weight. `detail` and `diff` are for the console only.

    It is `failing` if it tells of evidence that does not pass.
    """

    problem: Problem
    level: Level
    exit_code: int = errors.OK
    detail: str = ""
    diff: Sequence[str] = ()
    failing: bool = False

    @property
    def rank(self) -> int:
        """Its place where only a few errors are shown: causes come before their effects."""
        if self.failing:
            return 2 if self.level == "gate" else 0
        return 3 if self.exit_code == errors.UNMET else 1


class Outcome(NamedTuple, Generic[T]):
    """What came of a command for one cycle, or with no `cycle`, for the whole repository.

    There is no `value` if an error ended the work.
    """

    cycle: str
    value: T | None = None
    diagnostics: Sequence[Diagnostic] = ()

    @property
    def exit_code(self) -> int:
        return errors.worst(*(diagnostic.exit_code for diagnostic in self.diagnostics))


def warnings(problems: Iterable[Problem]) -> list[Diagnostic]:
    return [Diagnostic(problem, "warning") for problem in problems]


def unmet(problem: Problem) -> Diagnostic:
    return Diagnostic(problem, "error", errors.UNMET)


def attempt(root: Path | None, cycle: str, work: Callable[[], Outcome[T]]) -> Outcome[T]:
    """The work's outcome, or whatever went wrong in it as one, so that the next cycle goes on."""
    try:
        return work()
    except BrokenPipeError:
        raise
    except Exception as error:
        return Outcome(cycle, None, explain(error, root))


def explain(error: Exception, root: Path | None) -> list[Diagnostic]:
    """An exception as the user should hear of it."""
    if isinstance(error, Refusal):
        return [Diagnostic(problem, "error", error.exit_code) for problem in error.problems]
    if isinstance(error, OSError):
        path = str(error.filename or "").removeprefix(f"{root}/") or None
        message = f"{error.strerror or error}. Mend that and run again; no file is half written."
        return [Diagnostic(Problem(message, path), "error", errors.FAULT)]
    if os.environ.get("XTASK_DEBUG"):
        raise error
    message = (
        f"xtask has a fault of its own ({error!r:.300}). "
        "Please report it, with the traceback that XTASK_DEBUG=1 shows."
    )
    return [Diagnostic(Problem(message), "error", errors.FAULT)]
