"""The workers of one proof."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from queue import SimpleQueue
from typing import TypeVar

from xtask.evidence.plan import Plan
from xtask.evidence.shell import CommandFailed
from xtask.proof import clones
from xtask.proof.generated.worker import Worker
from xtask.proof.mutants import Observation
from xtask.system import interrupts

Item = TypeVar("Item")
Value = TypeVar("Value")


class Pool:
    """Starts with one worker. `cleanup` removes the copies of any more."""

    def __init__(
        self, first: Worker, plan: Plan, baseline: Observation, cleanup: ExitStack
    ) -> None:
        self._plan, self._baseline, self._cleanup = plan, baseline, cleanup
        self.workers = [first]

    def grow(self, size: int) -> bool:
        """Adds workers. False, with none added, if the evidence fails in copies side by side."""
        origin, options = self.workers[0].copy.origin, self.workers[0].options
        copies = [
            self._cleanup.enter_context(clones.of_working_tree(origin)) for _ in range(1, size)
        ]
        try:
            for copy in copies:
                copy.install(self._plan.cycle, self._plan.scaffold, options)
        except CommandFailed:
            return False
        self.workers += [Worker(copy, self._plan, options, self._cleanup) for copy in copies]
        if copies and not all(
            self._in_each(lambda worker: worker.is_as(self._plan, self._baseline))
        ):
            del self.workers[1:]
            return False
        return True

    def why_not_as_before(self) -> str | None:
        """As `Worker.why_not_as`, for every copy at once."""
        reasons = self._in_each(lambda worker: worker.why_not_as(self._baseline))
        return next((reason for reason in reasons if reason is not None), None)

    def map(self, work: Callable[[Worker, Item], Value], items: Sequence[Item]) -> list[Value]:
        """The results in the order of the items, each from whichever worker was free."""
        idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self.workers:
            idle.put(worker)

        def with_a_worker(item: Item) -> Value:
            worker = idle.get()
            try:
                return work(worker, item)
            finally:
                idle.put(worker)

        return interrupts.map_in_threads(with_a_worker, items, len(self.workers))

    def _in_each(self, work: Callable[[Worker], Value]) -> list[Value]:
        return interrupts.map_in_threads(work, self.workers, len(self.workers))
