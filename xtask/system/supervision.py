"""Talks to the supervisor of one confined command."""

import os
import select
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from xtask.system.sandbox import Sandbox, Usage

# The supervisor may write no bytecode, so it is this import that compiles it.
from xtask.system.supervisor import main, messages

_START = (
    f"import sys; sys.path.append(sys.argv[1]); from {main.__name__} import main; "
    "main(int(sys.argv[2]), int(sys.argv[3]))"
)


class Supervision:
    """Start `argv` with the `descriptors`, call `begin`, and in any case `close`."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        their_orders, self._orders = os.pipe()
        self._reports, their_reports = os.pipe()
        self.descriptors = [their_orders, their_reports]
        root = str(Path(__file__).parents[2])
        self.argv = [sys.executable, "-ISB", "-c", _START, root, *map(str, self.descriptors)]
        self.out_of_memory = self.is_complete = False
        self._command = 0

    def begin(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        """Has the command started, or raises what `Popen` would."""
        self._close_theirs()
        words = [os.fsencode(word) for word in argv]
        variables = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
        folders = [os.fsencode(folder) for folder in self._sandbox.writable]
        messages.send(self._orders, (words, variables, folders, self._sandbox.memory_limit))
        failure = None
        with suppress(EOFError):
            self._command = messages.receive(self._reports)
            failure = messages.receive(self._reports)
        if not self._command:
            raise OSError("The supervisor of the sandbox did not start.")
        if failure:
            number, message = failure
            raise OSError(number, os.strerror(number), argv[0]) if number else ValueError(message)

    def update(self) -> None:
        """Passes on the present memory limit, and records what has been done so far."""
        messages.send(self._orders, self._sandbox.memory_limit)
        self._record()

    def listen(self) -> None:
        """Records the last report if it has come: the supervisor cannot end with it half sent."""
        waiting = select.poll()
        waiting.register(self._reports, select.POLLIN)
        if waiting.poll(0):
            self._record()

    def close(self) -> None:
        """Ends the command and all that it started, and waits for that."""
        self._close_theirs()
        os.close(self._orders)
        try:
            while self._command and self._record():
                pass
        finally:
            os.close(self._reports)

    def _record(self) -> bool:
        try:
            peak, out_of_memory, refused, self.is_complete = messages.receive(self._reports)
        except EOFError:
            self._end_unsupervised()
            return False
        is_news = out_of_memory and not self.out_of_memory
        self.out_of_memory |= out_of_memory
        self._sandbox.record(Usage(peak, is_news, set(map(os.fsdecode, refused))))
        return True

    def _end_unsupervised(self) -> None:
        if self._command and not self.is_complete:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._command, signal.SIGKILL)
        self._command = 0

    def _close_theirs(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())
