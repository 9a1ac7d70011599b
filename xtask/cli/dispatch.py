"""Hands the arguments to their command, and turns its end into an exit code."""

import argparse
import os
import sys
from collections.abc import Callable

from xtask.cli.invocation import Invocation
from xtask.cli.views import (
    close,
    init,
    mcp,
    next_step,
    playback,
    prove,
    replay,
    report,
    schema,
    sign,
    status,
    tie,
    verify,
)
from xtask.core import errors
from xtask.system import interrupts

_COMMANDS: dict[str, Callable[[Invocation], None]] = {
    "next": next_step.run,
    "tie": tie.run,
    "mcp": mcp.run,
    "init": init.run,
    "playback": playback.run,
    "verify": verify.run,
    "sign": sign.run,
    "close": close.run,
    "status": status.run,
    "report": report.run,
    "replay": replay.run,
    "prove": prove.run,
    "schema": schema.run,
}


def run(args: argparse.Namespace) -> int:
    """Runs one command, and returns its exit code."""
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
