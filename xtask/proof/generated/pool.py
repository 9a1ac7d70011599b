"""The workers of one proof."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from queue import SimpleQueue
from typing import TypeVar

from xtask.evidence.plan import Plan
from xtask.evidence.session import Options
from xtask.evidence.shell import CommandFailed
from xtask.proof import clones, mutants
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

    def grow(self, size: int, options: Options) -> bool:
        """Adds workers. False, with none added, if the evidence fails in copies side by side."""
        origin = self.workers[0].copy.origin
        copies = [
            self._cleanup.enter_context(clones.of_working_tree(origin)) for _ in range(1, size)
        ]
        try:
            for copy in copies:
                copy.install(self._plan.cycle, self._plan.scaffold, options)
        except CommandFailed:
            return False
        self.workers += [Worker(copy, self._plan, options) for copy in copies]
        for worker in self.workers[1:]:
            self._cleanup.callback(worker.warm.close)
        if copies and not self.still_passes():
            del self.workers[1:]
            return False
        return True

    def still_passes(self) -> bool:
        """True if all evidence of the unchanged code is as it was, in every copy at once."""

        def passes(worker: Worker) -> bool:
            worker.reset()
            seen = mutants.observe(worker.copy, self._plan, worker.options.labelled("unchanged"))
            return mutants.same_states(seen, self._baseline)

        return all(interrupts.map_in_threads(passes, self.workers, len(self.workers)))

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
