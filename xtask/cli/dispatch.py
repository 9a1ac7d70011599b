"""Hands the arguments to their command, and turns its end into an exit code."""

import argparse
import os
import sys
from importlib import import_module

from xtask.cli.invocation import Invocation
from xtask.core import errors
from xtask.system import interrupts

# Any other command's view has its name.
_VIEWS = {"next": "next_step"}


def run(args: argparse.Namespace) -> int:
    """Runs one command, and returns its exit code."""
    view = import_module(f"xtask.cli.views.{_VIEWS.get(args.command, args.command)}")
    try:
        with interrupts.handled():
            invocation = Invocation(args)
            with invocation.reporting_errors():
                view.run(invocation)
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
