"""Takes a change through the probes and mutants of `prove`, to learn what each function needs."""

from contextlib import ExitStack
from typing import NamedTuple

from xtask.change.stages import Stages, Tests
from xtask.change.units import Unit, UnitSearch, unit_of, unit_with
from xtask.core.errors import Unmet
from xtask.core.formats import GeneratedMutant
from xtask.discovery.mutations.finder import Mutation
from xtask.discovery.mutations.statements import SitedStatement
from xtask.parsing.groups import grouped
from xtask.parsing.operators import Site
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.pool import Pool
from xtask.proof.generated.worker import Worker

_PRECEDENCE = ("unreached", "dismissed", "unbuilt", "survived", "refused", "timeout", "killed")
# A further copy is made for each so many times its own cost in mutants.
_WORTH_A_COPY = 3


class Workers(NamedTuple):
    """As many as were `asked` for, or else as pay off, where a new copy takes `seconds_each`."""

    asked: int | None
    cores: int
    seconds_each: float

    def for_work(self, seconds: float) -> int:
        return min(self.cores, 1 + int(seconds / (_WORTH_A_COPY * self.seconds_each)))


class Observations:
    """What the tests have shown of the change so far. It stays true if the work is cut short.

    `run` are the sites that a test runs, and `open` the units with mutants still to be tried.
    `spared` are the units that were vouched for before all tests had met them, and `unmet` the
    mutants that the last tests to be added have not met.
    `unconfined` are the tests that fail with probes or in a sandbox, and so could not count.
    """

    def __init__(self, change: Changed) -> None:
        self.change = change
        self.mutants: dict[str, GeneratedMutant] = {}
        self.run: set[tuple[str, Site]] = set()
        self.open: set[Unit] = set()
        self.spared: set[Unit] = set()
        self.unmet: set[str] = set()
        self.unconfined: list[str] = []
        self.is_loaded: bool | None = None
        self._by_unit = grouped((unit_with(m), m) for m in (*change.mutations, *change.reverts))

    def mutants_of(self, unit: Unit) -> list[GeneratedMutant]:
        return [self.mutants[m.id] for m in self._by_unit.get(unit, ()) if m.id in self.mutants]

    def is_vouched(self, unit: Unit) -> bool:
        return any(m.killed_by and not m.crashed for m in self.mutants_of(unit))

    def add_tests(self, worker: Worker, tests: Tests, workers: Workers) -> None:
        """Tries what no test vouches for yet on these further files of tests."""
        change = self._remaining()
        if tests.keys:
            self.spared |= set(filter(self.is_vouched, self._by_unit))
            self.unmet = set(self.mutants)
        if not (tests.keys and (change.mutations or any(change.statements.values()))):
            return
        stages = Stages(worker, tests, change)
        reached = stages.leading.reached
        self.run |= {place for place, reach in reached.sites.items() if reach.members}
        self.is_loaded = self.is_loaded or reached.loaded
        search = UnitSearch(change, stages, worker.options)
        self.open |= set(search.units)
        with ExitStack() as cleanup:
            cleanup.callback(self._take, search, stages)
            pool = Pool(worker, stages.plan, stages.baseline, cleanup)
            wanted = workers.asked or workers.for_work(search.start(worker))
            if (size := min(wanted, search.planned)) > 1:
                stages.probe_whole_files(worker)
                pool.grow(size)
            search.run(pool)
            if not stages.killers_still_pass(pool):
                search.forget()
                raise Unmet("After the mutants, tests no longer pass on the unchanged code.")

    def _remaining(self) -> Changed:
        def is_wanted(mutation: Mutation) -> bool:
            known = self.mutants.get(mutation.id)
            is_unbuilt = known and known.status == "unbuilt"
            return not (is_unbuilt or self.is_vouched(unit_with(mutation)))

        def is_in_doubt(path: str, statement: SitedStatement) -> bool:
            unit = unit_of(path, statement.function, statement.site)
            return (path, statement.site) not in self.run and not self.is_vouched(unit)

        statements = {
            path: [statement for statement in found if is_in_doubt(path, statement)]
            for path, found in self.change.statements.items()
        }
        return self.change._replace(
            mutations=list(filter(is_wanted, self.change.mutations)),
            reverts=list(filter(is_wanted, self.change.reverts)),
            statements=statements,
        )

    def _take(self, search: UnitSearch, stages: Stages) -> None:
        self.unconfined += stages.unconfined
        for record in search.records():
            self.unmet.discard(record.id)
            known = self.mutants.get(record.id, record)
            self.mutants[record.id] = max(record, known, key=lambda m: _PRECEDENCE.index(m.status))
        self.open -= set(search.settled())
