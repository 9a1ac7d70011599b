"""The command line: parses the arguments, calls one function, and prints what it returns.

The rest of xtask is imported only once `program` can answer Ctrl-C, as that takes a while.
`--help` and `--version` do without it.
"""

import gc
import os
import shutil
import signal
import sys
from collections.abc import Sequence

from xtask.core import commands

__all__ = ["main"]


def program() -> None:
    """The process's entry point."""
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _exit_interrupted)
    if sys.getfilesystemencoding() != "utf-8":
        from xtask.system import process

        process.restart_in_utf8()
    code = _run(sys.argv[1:], _as_invoked())
    # Or Python would search all that is left for garbage, which takes a tenth of a short command.
    gc.freeze()
    sys.exit(code)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, as `python -m xtask` does, and returns its exit code."""
    return _run(sys.argv[1:] if argv is None else argv, commands.AS_A_MODULE)


def _run(argv: Sequence[str], program: Sequence[str]) -> int:
    from xtask.cli import arguments

    try:
        args = arguments.parse(argv)
    except SystemExit as stop:
        return int(stop.code or 0)

    if sys.platform == "win32":
        return _refuse_windows(as_json=getattr(args, "json", False))

    from xtask.cli import dispatch

    with commands.spelt([*program, *(["-C", args.folder] if "folder" in args else [])]):
        return dispatch.run(args)


def _refuse_windows(*, as_json: bool) -> int:
    """The commands could not even be imported there."""
    import json

    from xtask.cli.envelope import envelope
    from xtask.core.errors import BAD_INPUT
    from xtask.core.model import Problem

    message = "xtask does not run on Windows. Use it under WSL, or on Linux or macOS."
    if as_json:
        print(json.dumps(envelope([], [Problem(message)], [], BAD_INPUT)))
    print(f"error: {message}", file=sys.stderr)
    return BAD_INPUT


def _as_invoked() -> list[str]:
    """The words that start this program again: its bare name, if PATH leads to the same file."""
    is_a_module = os.path.basename(sys.argv[0]) == "__main__.py"
    path = sys.executable if is_a_module else sys.argv[0]
    names = ["python", os.path.basename(path)] if is_a_module else [os.path.basename(path)]
    found = (
        name for name in names if shutil.which(name) == os.path.join(os.path.dirname(path), name)
    )
    return [next(found, path), *(["-m", "xtask"] if is_a_module else [])]


def _exit_interrupted(number: int, _frame: object) -> None:
    """Answers Ctrl-C before and after a command, when there is nothing to clean up."""
    os.write(2, b"Interrupted.\n")
    os._exit(128 + number)
