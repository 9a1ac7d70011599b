"""The commands that messages and pages tell the user to run."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

AS_A_MODULE, INSTALLED = ("python", "-m", "xtask"), ("xtask",)

_program: ContextVar[Sequence[str]] = ContextVar("program", default=AS_A_MODULE)
_FLAGS_WITH_A_VALUE = {
    "--as",
    "--base",
    "--key",
    "--name",
    "--object",
    "--output",
    "--rev",
    "--test",
    "--trust",
}


@contextmanager
def spelt(program: Sequence[str]) -> Iterator[None]:
    """Within the block, commands start with these words."""
    token = _program.set(program)
    try:
        yield
    finally:
        _program.reset(token)


def command(verb: str, cycle: str, *arguments: str) -> str:
    """A command line of ours that can be pasted into a shell. `cycle` may be `--all`, or empty.

    A name that starts with `-` is written so that it is not taken for a flag.
    """
    names, flags = ([], [cycle]) if cycle == "--all" else ([cycle] if cycle else [], [])
    words = iter(arguments)
    for word in words:
        if word in _FLAGS_WITH_A_VALUE:
            value = next(words)
            flags += [f"{word}={value}"] if value.startswith("-") else [word, value]
        elif word.startswith("--"):
            flags.append(word)
        else:
            names.append(word)
    if any(name.startswith("-") for name in names):
        return shlex.join([*_program.get(), "method", verb, *flags, "--", *names])
    return shlex.join([*_program.get(), "method", verb, *names, *flags])


def needs_upgrade(what: str, cycle: str, run: str = "Run") -> str:
    return f"{what} needs format 2. {run} `{command('playback', cycle, '--upgrade')}`."


def command_on_page(verb: str, cycle: str, *arguments: str) -> str:
    """The same for a generated file. That is committed, so its spelling never changes."""
    with spelt(INSTALLED):
        return command(verb, cycle, *arguments)


def command_in_format_1(cycle: str) -> str:
    return shlex.join([*AS_A_MODULE, "method", "playback", cycle])
