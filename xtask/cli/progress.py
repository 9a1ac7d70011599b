"""Says what is being done: on one line of a terminal, or a line a step for the MCP server."""

import threading
import time
from typing import TextIO

# The variable that asks for lines, and what begins each. No message holds a control character.
AS_LINES, STEP_MARK = "XTASK_PROGRESS_LINES", "\x1e"

_ERASE = "\r\x1b[K"
# Without wrapping, a line that is too wide is cut, and so can still be erased.
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"


class Progress:
    """Any thread may `show` a step. Call `clear` before anything else is written."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._lock = threading.Lock()
        self._next_tick: threading.Timer | None = None
        self._doing, self._began = "", 0.0

    def show(self, doing: str) -> None:
        with self._lock:
            self._doing, self._began = doing, time.monotonic()
        self._draw()

    def clear(self) -> None:
        with self._lock:
            if self._next_tick:
                self._next_tick.cancel()
                self._write("")
            self._doing, self._next_tick = "", None

    def _draw(self) -> None:
        with self._lock:
            if not self._doing:
                return
            minutes, seconds = divmod(round(time.monotonic() - self._began), 60)
            self._write(f"{minutes}:{seconds:02} {self._doing}")
            if self._next_tick:
                self._next_tick.cancel()
            self._next_tick = threading.Timer(1, self._draw)
            self._next_tick.daemon = True
            self._next_tick.start()

    def _write(self, line: str) -> None:
        self._stream.write(f"{_ERASE}{_NO_WRAP}{line}{_WRAP}")
        self._stream.flush()
