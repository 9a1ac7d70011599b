"""The command line: parses the arguments, calls one function, and prints what it returns."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from xtask.cli import arguments, init, playback, prove, replay, report, schema, sign, status, verify
from xtask.cli.invocation import Invocation
from xtask.core import errors
from xtask.system import interrupts, process

__all__ = ["main"]

_COMMANDS: dict[str, Callable[[Invocation], None]] = {
    "init": init.run,
    "playback": playback.run,
    "verify": verify.run,
    "sign": sign.run,
    "status": status.run,
    "report": report.run,
    "replay": replay.run,
    "prove": prove.run,
    "schema": schema.run,
}


def program() -> NoReturn:
    """The process's entry point."""
    if sys.getfilesystemencoding() != "utf-8":
        process.restart_in_utf8()
    sys.exit(main())


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, as `python -m xtask` does, and returns its exit code."""
    try:
        args = arguments.parse(sys.argv[1:] if argv is None else argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        with interrupts.handled():
            invocation = Invocation(args)
            with invocation.reporting_errors():
                _COMMANDS[args.command](invocation)
            return invocation.finish()
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return errors.INTERRUPTED
    except OSError as error:
        # Only our own output can fail here. Python would try to flush it again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"error: the output cannot be written: {error.strerror}.", file=sys.stderr)
        return errors.FAULT
