"""The commands that messages and pages tell the user to run."""

import shlex

_PROGRAM = ("python", "-m", "xtask", "method")
_FLAGS_WITH_A_VALUE = {"--as", "--base", "--key", "--name", "--object", "--output", "--rev"}


def command(verb: str, cycle: str, *arguments: str) -> str:
    """A command line of ours that can be pasted into a shell. `cycle` may be `--all`.

    A name that starts with `-` is written so that it is not taken for a flag.
    """
    names, flags = ([], [cycle]) if cycle == "--all" else ([cycle], [])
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
        return shlex.join([*_PROGRAM, verb, *flags, "--", *names])
    return shlex.join([*_PROGRAM, verb, *names, *flags])


def command_on_page(cycle: str) -> str:
    """The command that `playback.md` names. It is part of committed pages, so it never changes."""
    return shlex.join([*_PROGRAM, "playback", cycle])


def signing_on_page(cycle: str, question_id: str, seat: str) -> str:
    """The command that `playback.md` offers a seat with a key. It never changes either."""
    return command("sign", cycle, question_id, "--as", seat)
