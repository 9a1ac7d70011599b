"""The commands that messages and pages tell the user to run."""

import shlex


def command(*arguments: str) -> str:
    """A command line of ours, quoted so that it can be pasted into a shell."""
    return shlex.join(["python", "-m", "xtask", "method", *arguments])
