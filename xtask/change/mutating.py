"""Takes a change through the probes and mutants of `prove`, to learn what each function needs."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from xtask.change.suite import Results
from xtask.core.errors import Unmet
from xtask.core.formats import TOP_LEVEL, GeneratedMutant
from xtask.discovery.mutations.finder import Mutation
from xtask.parsing.groups import grouped
from xtask.parsing.operators import Site
from xtask.proof.generated import probes
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.pool import Pool
from xtask.proof.generated.probes import Reached
from xtask.proof.generated.search import Search
from xtask.proof.generated.trials import Fate, Trials
from xtask.proof.generated.worker import Worker

# What a verdict is given on: a function of a file, or one statement outside any.
Unit = tuple[str, str, Site | None]

_PRECEDENCE = ("unreached", "dismissed", "unbuilt", "survived", "refused", "timeout", "killed")
# More hollow functions than this would not change the verdict, nor fit the card.
_ENOUGH_HOLLOW = 3
_PER_TOP_LEVEL_STATEMENT = 5
# A further copy is made for each so many times its own cost in mutants.
_WORTH_A_COPY = 3


class Workers(NamedTuple):
    """As many as were `asked` for, or else as pay off, where a new copy takes `seconds_each`."""

    asked: int | None
    cores: int
    seconds_each: float

    def for_work(self, seconds: float) -> int:
        return self.asked or min(self.cores, 1 + int(seconds / (_WORTH_A_COPY * self.seconds_each)))


def unit_of(file: str, function: str, site: Site) -> Unit:
    return file, function, site if function == TOP_LEVEL else None


def _unit(mutation: Mutation) -> Unit:
    return unit_of(mutation.file, mutation.function, mutation.site)


class Observations:
    """What the tests have shown of the change so far. It stays true if the work is cut short.

    `run` are the sites that a test runs, and `open` the units with mutants still to be tried.
    `probed` are the test files that count, and `unconfined` the tests that could not.
    """

    def __init__(self, change: Changed) -> None:
        self.change = change
        self.mutants: dict[str, GeneratedMutant] = {}
        self.run: set[tuple[str, Site]] = set()
        self.open: set[Unit] = set()
        self.probed: list[str] = []
        self.unconfined: list[str] = []
        self.is_loaded: bool | None = None
        self._by_unit = grouped((_unit(m), m) for m in (*change.mutations, *change.reverts))

    def mutants_of(self, unit: Unit) -> list[GeneratedMutant]:
        return [self.mutants[m.id] for m in self._by_unit.get(unit, ()) if m.id in self.mutants]

    def is_vouched(self, unit: Unit) -> bool:
        return any(m.killed_by and not m.crashed for m in self.mutants_of(unit))

    def add_tests(
        self,
        worker: Worker,
        results: Results,
        keys: Sequence[str],
        workers: Workers,
        *,
        blindly: bool,
    ) -> None:
        """Tries whatever has not died yet on these further files of tests, as `probe` finds."""
        plan, baseline = results.observation(keys)
        change = self._remaining()
        if not (keys and (change.mutations or any(change.statements.values()))):
            self.probed += keys
            return
        reached = probes.probe(worker, plan, baseline.receipt, change, blindly=blindly)
        probes.refuse_if_unbuilt(reached, plan)
        reached = self._without_failures(reached)
        self.run |= {place for place, reach in reached.sites.items() if reach.members}
        self.is_loaded = self.is_loaded or reached.loaded
        self.probed += keys
        trials = Trials(plan, baseline.receipt, change, reached, hasty=True)
        vouched = set(filter(self.is_vouched, self._by_unit))
        search = _UnitSearch(vouched, plan, change, reached, trials, worker.options, fill=False)
        self.open |= set(search.units) - vouched
        with ExitStack() as cleanup:
            pool = Pool(worker, plan, baseline, cleanup)
            pool.grow(min(workers.for_work(search.seconds), search.planned))
            cleanup.callback(self._take, search)
            search.run(pool)
            if not all(pool.map(trials.still_passes, list(trials.parts_used))):
                search.forget()
                raise Unmet("After the mutants, tests no longer pass on the unchanged code.")

    def _remaining(self) -> Changed:
        def is_wanted(mutation: Mutation) -> bool:
            known = self.mutants.get(mutation.id)
            if known and known.status in ("killed", "unbuilt") and not known.crashed:
                return False
            return bool(known) or not self.is_vouched(_unit(mutation))

        statements = {
            path: [statement for statement in found if (path, statement.site) not in self.run]
            for path, found in self.change.statements.items()
        }
        return self.change._replace(
            mutations=list(filter(is_wanted, self.change.mutations)),
            reverts=list(filter(is_wanted, self.change.reverts)),
            statements=statements,
        )

    def _without_failures(self, reached: Reached) -> Reached:
        """One test that fails in a sandbox, or beside a probe, does not spoil all the others."""
        parts = {
            part: part._replace(tests=part.tests - run.failed) for part, run in reached.runs.items()
        }
        self.unconfined += [name for run in reached.runs.values() for name in sorted(run.failed)]
        sites = {
            place: reach._replace(
                members=[(q, parts[p]) for q, p in reach.members if parts[p].tests]
            )
            for place, reach in reached.sites.items()
        }
        runs = {parts[part]: run for part, run in reached.runs.items()}
        return reached._replace(sites=sites, runs=runs)

    def _take(self, search: "_UnitSearch") -> None:
        for record in search.records():
            known = self.mutants.get(record.id, record)
            self.mutants[record.id] = max(record, known, key=lambda m: _PRECEDENCE.index(m.status))
        self.open -= set(search.settled())


class _UnitSearch(Search):
    """Goes on, unit by unit, until a test's assertion kills a mutant there or none is left."""

    def __init__(self, vouched: set[Unit], *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._vouched = vouched
        self.units = grouped((_unit(m), m) for m in (*self._runnable, *self._reverts))
        self._is_side_by_side = False

    @property
    def seconds(self) -> float:
        """About what its first round takes, if the first file of tests kills each mutant."""
        firsts = (self._reached.of(line[0]).members[0] for line in self._dealt)
        return sum(self._reached.runs[part].seconds for _, part in firsts)

    def run(self, pool: Pool) -> None:
        self._is_side_by_side = len(pool.workers) > 1
        super().run(pool)

    def forget(self) -> None:
        self._fates.clear()

    def settled(self) -> Iterator[Unit]:
        return (unit for unit in self.units if not self._untried(unit))

    def _doubts(self) -> list[Mutation]:
        hollow = 0
        for unit, mutations in self.units.items():
            if untried := self._untried(unit):
                return untried if hollow < _ENOUGH_HOLLOW else []
            fates = [self._fates[m.id].status for m in mutations if m.id in self._fates]
            is_judged = unit[2] is None and unit not in self._vouched
            hollow += is_judged and fates.count("survived") > 1 and "killed" not in fates
        return []

    def _untried(self, unit: Unit) -> list[Mutation]:
        mutations = self.units[unit]
        fates = [self._fates[m.id] for m in mutations if m.id in self._fates]
        is_spent = unit[2] is not None and len(fates) >= _PER_TOP_LEVEL_STATEMENT
        if unit in self._vouched or is_spent or any(fate.asserted_by for fate in fates):
            return []
        return [mutation for mutation in mutations if mutation.id not in self._fates]

    def _decisive(self) -> list[Mutation]:
        """Each unit's only kill, or any one if tests in other copies may have caused them all."""
        kills = grouped((_unit(m), m) for m, fate in self._known() if fate.asserted_by)
        if self._is_side_by_side:
            kills = grouped((_unit(m), m) for m, fate in self._known() if fate.killed_by) | kills
        return [
            found[0]
            for unit, found in kills.items()
            if (len(found) == 1 or self._is_side_by_side) and unit not in self._vouched
        ]

    def _repeat_all(self, pool: Pool, mutations: Sequence[Mutation]) -> list[Fate]:
        """One at a time, so that no port or database is in use by another copy."""
        return [self._repeat(pool.workers[0], mutation) for mutation in mutations]
