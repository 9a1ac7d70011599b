"""The failures that are the user's to mend, and the exit codes."""

from collections.abc import Iterable
from difflib import get_close_matches

from xtask.core.model import Problem

OK, UNMET, BAD_INPUT, FAILING, FAULT, INTERRUPTED = 0, 1, 2, 3, 4, 130
_PRECEDENCE = (OK, FAILING, UNMET, BAD_INPUT, FAULT)


class Refusal(Exception):
    """Problems that end the work on a cycle, with the exit code that they give."""

    exit_code: int

    def __init__(self, problems: str | Iterable[Problem], file: str = "", line: int | None = None):
        if isinstance(problems, str):
            problems = [Problem(problems, file or None, line)]
        self.problems = tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))


class InputError(Refusal):
    """A file or an argument is wrong, or a program is not installed."""

    exit_code = BAD_INPUT


class Unmet(Refusal):
    """The input is well formed, but out of date or not good enough for what was asked."""

    exit_code = UNMET


class OverBudget(BaseException):
    """The time budget ran out. Like an interrupt, it must pass every `except Exception`."""


def worst(*codes: int) -> int:
    """The exit code that prevails among these."""
    return max(codes, key=_PRECEDENCE.index, default=OK)


def did_you_mean(word: str, known: Iterable[str], most: int = 1) -> str:
    """A sentence to append to a message, or nothing if no known word is near."""
    spelling = {name.casefold(): name for name in sorted(known)}
    near = get_close_matches(word.casefold()[:200], spelling, most, 0.55)
    return f" Did you mean {' or '.join(f'`{spelling[name]}`' for name in near)}?" if near else ""
