"""The time that `--budget` allows a replay or a proof."""

import math
import time
from contextlib import AbstractContextManager

from xtask.evidence.session import Options
from xtask.system import interrupts


class Budget:
    """A time limit that starts now. Its `options` note each step, to say where it ran out."""

    def __init__(self, seconds: float | None, options: Options) -> None:
        self._seconds = seconds or math.inf
        self._deadline = time.monotonic() + self._seconds
        self._progress = options.progress
        self._doing = "the start"
        self.options = options._replace(progress=self._note)

    def enforced(self) -> AbstractContextManager[None]:
        """Raises OverBudget in the block, once the time is spent."""
        return interrupts.deadline(self._deadline)

    def share(self, part: float) -> AbstractContextManager[None]:
        """Raises OverBudget in the block, once it has taken this part of the whole."""
        return interrupts.deadline(min(self._deadline, time.monotonic() + part * self._seconds))

    @property
    def ran_out(self) -> str:
        """The predicate of "the budget …"."""
        return f"of {self._seconds:g} seconds ran out at {self._doing}"

    def _note(self, doing: str) -> None:
        # Work that is begun too late did not use the time up.
        if time.monotonic() < self._deadline:
            self._doing = doing
        self._progress(doing)
