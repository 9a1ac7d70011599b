"""The command line, and the one error boundary."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from xtask.cli import arguments

__all__ = ["main"]


def program() -> NoReturn:
    """The process's entry point, and what only the owner of a process may set."""
    if sys.getfilesystemencoding() != "utf-8":
        import_module("xtask.system.process").restart_in_utf8()
    # Start-up makes many objects and no garbage, and at the end none needs collecting.
    gc.set_threshold(100_000)
    code = main()
    gc.freeze()
    sys.exit(code)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, as `python -m xtask` does, and returns its exit code."""
    try:
        args = arguments.parse(sys.argv[1:] if argv is None else argv)
    except SystemExit as stop:
        return int(stop.code or 0)

    # Imported only now, so that `--help` and `--version` answer at once.
    from xtask.core import errors
    from xtask.system import interrupts

    try:
        with interrupts.handled():
            from xtask.cli.invocation import Invocation

            invocation = Invocation(args)
            with invocation.boundary():
                import_module(f"xtask.cli.{args.command}").run(invocation)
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
