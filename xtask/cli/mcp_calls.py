"""Runs the command of each MCP call, tells of its progress, and ends it if the call is given up."""

import asyncio
import json
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from mcp.server.mcpserver.exceptions import ToolError

from xtask.cli import progress
from xtask.core import errors
from xtask.system import interrupts, process

Result = dict[str, Any]
Flags = Mapping[str, bool | str | list[str] | None]
# Takes a count that rises, a total if there is one, and the step.
Report = Callable[[float, None, str], Awaitable[None]]

_MESSAGE_CHARACTERS = 20_000
_STEP = re.compile(f"{progress.STEP_MARK}(.*)\n")
_TICK_SECONDS = 0.1
# A client may give up on a call of which it hears nothing.
_REMINDER_SECONDS = 5
# The command has its own commands to end, and its copies to remove.
_GRACE_SECONDS = 30


class Calls:
    """The calls of one server."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._threads = ThreadPoolExecutor(32)
        self._closing = threading.Event()

    async def run(self, verb: str, names: Sequence[str], flags: Flags, report: Report) -> Result:
        given_up = threading.Event()
        argv, said = _command_line(verb, names, flags), _Messages()
        result = asyncio.wrap_future(self._threads.submit(self._execute, argv, said, given_up))
        try:
            await _follow(result, said, verb, report)
            return result.result()
        finally:
            given_up.set()
            result.cancel()

    def close(self) -> None:
        """Ends every command, and waits for that."""
        with interrupts.held():
            self._closing.set()
            self._threads.shutdown(cancel_futures=True)

    def _execute(self, argv: list[str], said: "_Messages", given_up: threading.Event) -> Result:
        env = {**os.environ, progress.AS_LINES: "1"}
        with tempfile.TemporaryFile() as stderr:

            def should_end() -> bool:
                said.catch_up(stderr)
                return given_up.is_set() or self._closing.is_set()

            with process.run(
                argv, self.root, env, should_end, errors=stderr, grace=_GRACE_SECONDS
            ) as done:
                said.catch_up(stderr)
                if done.fault == "timed out":
                    raise ToolError("Interrupted.")
                if done.exit not in (errors.OK, errors.UNMET, errors.FAILING):
                    raise ToolError(said.text or f"xtask {done.fault or 'failed'}.")
                result: Result = json.loads(done.read())
        return result | {"messages": said.text}


class _Messages:
    """A command's stderr, parted into its steps and the end of all else."""

    def __init__(self) -> None:
        self.steps: list[str] = []
        self.text = ""
        self._offset = 0

    def catch_up(self, stderr: IO[bytes]) -> None:
        # The command writes at the file's position, which `pread` leaves alone.
        size = os.fstat(stderr.fileno()).st_size
        data = os.pread(stderr.fileno(), size - self._offset, self._offset)
        whole_lines = data[: data.rfind(b"\n") + 1]
        self._offset += len(whole_lines)
        new = whole_lines.decode(errors="replace")
        self.steps += _STEP.findall(new)
        self.text = (self.text + _STEP.sub("", new))[-_MESSAGE_CHARACTERS:]


async def _follow(
    result: "asyncio.Future[Result]", said: _Messages, step: str, report: Report
) -> None:
    """Reports each step until there is a result, and a long one again and again."""
    count, seen, last_told, is_done = 0, 0, time.monotonic(), False
    while not is_done:
        await asyncio.wait([result], timeout=_TICK_SECONDS)
        is_done, steps = result.done(), said.steps[seen:]
        seen += len(steps)
        is_overdue = time.monotonic() - last_told > _REMINDER_SECONDS
        for current in steps or [step] * is_overdue:
            count, step, last_told = count + 1, current, time.monotonic()
            await report(count, None, step)


def _command_line(verb: str, names: Sequence[str], flags: Flags) -> list[str]:
    argv = [sys.executable, "-P", "-m", "xtask", "method", verb, "--json"]
    for name, value in flags.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            argv += [flag] if value else []
        elif value is not None:
            argv += [f"{flag}={item}" for item in (value if isinstance(value, list) else [value])]
    return [*argv, "--", *names] if names else argv
