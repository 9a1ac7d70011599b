"""Searches each changed function for a mutant that a test's assertion kills."""

import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from xtask.change.stages import Stages
from xtask.core.formats import TOP_LEVEL
from xtask.discovery.mutations.finder import Mutation
from xtask.evidence.session import Options
from xtask.parsing.groups import grouped
from xtask.parsing.operators import Site
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.pool import Pool
from xtask.proof.generated.runs import Until
from xtask.proof.generated.search import Search
from xtask.proof.generated.trials import Fate
from xtask.proof.generated.worker import Worker

# What a verdict is given on: a function of a file, or one statement outside any.
Unit = tuple[str, str, Site | None]

# More hollow functions than this would not change the verdict, nor fit the card.
_ENOUGH_HOLLOW = 3
_PER_TOP_LEVEL_STATEMENT = 5
_LINES_TIMED = 3


def unit_of(file: str, function: str, site: Site) -> Unit:
    return file, function, site if function == TOP_LEVEL else None


def unit_with(mutation: Mutation) -> Unit:
    return unit_of(mutation.file, mutation.function, mutation.site)


class UnitSearch(Search):
    """Goes on, unit by unit, until a test's assertion kills a mutant there or none is left.

    One assertion is enough for a unit. So where it has other lines, a mutant's first trial ends at
    any failure, and is taken further only if all of them end in a crash.
    """

    def __init__(self, change: Changed, stages: Stages, options: Options) -> None:
        super().__init__(stages.plan, change, *stages.leading, options, fill=False)
        self._stages = stages
        self.units = grouped((unit_with(m), m) for m in (*self._runnable, *self._reverts))
        lines = Counter(unit_with(line[0]) for line in self._dealt)
        self._first_round: dict[str, Until] = {
            line[0].id: "a failure" if lines[unit_with(line[0])] > 1 else "an assertion"
            for line in self._dealt
        }
        self._cut_short: set[str] = set()
        self._is_side_by_side = False

    def start(self, worker: Worker) -> float:
        """Tries the first few lines. Returns the seconds that the others would take."""
        taken = []
        for line in self._dealt[:_LINES_TIMED]:
            began = time.monotonic()
            self._try_line(worker, line)
            taken.append(time.monotonic() - began)
        return statistics.median_low(taken or [0]) * len(self._dealt[_LINES_TIMED:])

    def run(self, pool: Pool) -> None:
        self._is_side_by_side = len(pool.workers) > 1
        super().run(pool)

    def forget(self) -> None:
        self._fates.clear()

    def settled(self) -> Iterator[Unit]:
        return (unit for unit in self.units if not self._untried(unit))

    def _fate(self, worker: Worker, mutation: Mutation, patience: int) -> Fate:
        known, until = self._fates.get(mutation.id), self._first_round.get(mutation.id)
        if known and known.asserted_by and mutation.id in self._stages.provisional:
            return self._stages.fate_in_company(worker, mutation, patience)
        if known or not until:
            return self._stages.fate(worker, mutation, patience, "an assertion")
        fate = self._stages.first_fate(worker, mutation, patience, until)
        if fate.crashed and until == "a failure":
            self._cut_short.add(mutation.id)
        return fate

    def _settle(self, mutation: Mutation, fate: Fate) -> None:
        super()._settle(mutation, fate)
        self._cut_short.discard(mutation.id)

    def _doubts(self) -> list[Mutation]:
        hollow = 0
        for unit, mutations in self.units.items():
            untried = self._untried(unit)
            if wanted := [m for m in untried if hollow < _ENOUGH_HOLLOW or m.id in self._cut_short]:
                return wanted
            fates = [self._fates[m.id].status for m in mutations if m.id in self._fates]
            hollow += unit[2] is None and fates.count("survived") > 1 and "killed" not in fates
        return []

    def _untried(self, unit: Unit) -> list[Mutation]:
        mutations = self.units[unit]
        fates = [self._fates[m.id] for m in mutations if m.id in self._fates]
        if any(fate.asserted_by for fate in fates):
            return []
        is_spent = unit[2] is not None and len(fates) >= _PER_TOP_LEVEL_STATEMENT
        again = [mutation for mutation in mutations if mutation.id in self._cut_short]
        return again + [m for m in mutations if m.id not in self._fates and not is_spent]

    def _decisive(self) -> list[Mutation]:
        """A kill of each unit, unless it has two by whole files in a lone copy."""
        kills = grouped((unit_with(m), m) for m, fate in self._known() if fate.asserted_by)
        if self._is_side_by_side:
            kills = grouped((unit_with(m), m) for m, f in self._known() if f.killed_by) | kills
        return [
            found[0]
            for found in kills.values()
            if self._is_side_by_side or sum(m.id not in self._stages.provisional for m in found) < 2
        ]

    def _repeat_all(self, pool: Pool, mutations: Sequence[Mutation]) -> list[Fate]:
        """One at a time, so that no port or database is in use by another copy."""
        return [self._repeat(pool.workers[0], mutation) for mutation in mutations]
