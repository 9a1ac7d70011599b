"""The command line: parses the arguments, calls one function, and prints what it returns.

The rest of xtask is imported only once `program` can answer Ctrl-C, as that takes a while.
`--help` and `--version` do without it.
"""

import os
import signal
import sys
from collections.abc import Sequence

__all__ = ["main"]


def program() -> None:
    """The process's entry point."""
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _exit_interrupted)
    if sys.getfilesystemencoding() != "utf-8":
        from xtask.system import process

        process.restart_in_utf8()
    sys.exit(main())


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, as `python -m xtask` does, and returns its exit code."""
    from xtask.cli import arguments

    try:
        args = arguments.parse(sys.argv[1:] if argv is None else argv)
    except SystemExit as stop:
        return int(stop.code or 0)

    from xtask.cli import dispatch

    return dispatch.run(args)


def _exit_interrupted(number: int, _frame: object) -> None:
    """Answers Ctrl-C before and after a command, when there is nothing to clean up."""
    os.write(2, b"Interrupted.\n")
    os._exit(128 + number)
