"""Confines the commands that start within a block: their writes, their memory and their life."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path


@dataclass
class Usage:
    """What the commands of one block did.

    `peak` is the most bytes that one command's processes held together. `refused` has the real
    paths that a command was not allowed to change, where the system lets us see that.
    """

    peak: int = 0
    out_of_memory: bool = False
    refused: set[str] = field(default_factory=set)


class Sandbox:
    """Commands may write only below `writable` and `temporary`, as far as those exist."""

    def __init__(self, writable: Sequence[Path], temporary: Path) -> None:
        self.temporary = Path(os.path.realpath(temporary))
        self.writable = (*(Path(os.path.realpath(path)) for path in writable), self.temporary)
        self.memory_limit: int | None = None
        self._recording = threading.Lock()

    @contextmanager
    def entered(self) -> Iterator[Usage]:
        usage = Usage()
        token = _blocks.set((*_blocks.get(), (self, usage)))
        try:
            yield usage
        finally:
            _blocks.reset(token)

    def record(self, done: Usage) -> None:
        """Adds to each block of this sandbox that the caller is in."""
        with self._recording:
            for sandbox, usage in _blocks.get():
                if sandbox is self:
                    usage.peak = max(usage.peak, done.peak)
                    usage.out_of_memory |= done.out_of_memory
                    usage.refused |= done.refused


_blocks = ContextVar[tuple[tuple[Sandbox, Usage], ...]]("blocks", default=())


def current() -> Sandbox | None:
    blocks = _blocks.get()
    return blocks[-1][0] if blocks else None


@cache
def is_enforced() -> bool:
    """Whether the kernel can confine writes. Memory and life are bounded either way."""
    from xtask.system.supervisor import landlock

    return landlock.is_usable()
