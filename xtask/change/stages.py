"""Tries a mutant on the branch's new tests, its likeliest killers, and only then on whole files."""

from collections.abc import Callable, Mapping, Sequence, Set
from functools import partial
from typing import NamedTuple

from xtask.change.suite import Results
from xtask.core.memo import Memo
from xtask.discovery.mutations.finder import Mutation
from xtask.proof.generated import probes
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.pool import Pool
from xtask.proof.generated.probes import Reached
from xtask.proof.generated.runs import Part, Run, Until
from xtask.proof.generated.trials import Fate, Trials
from xtask.proof.generated.worker import Worker


class Tests(NamedTuple):
    """The files of `results` to try, and by key the names of the cases that are `new` in them.

    `blindly` is as for `probe`.
    """

    results: Results
    keys: Sequence[str]
    new: Mapping[str, Set[str]]
    blindly: bool


class Stage(NamedTuple):
    reached: Reached
    trials: Trials


class Stages:
    """The whole files are probed only when needed. `leading` tells all that the tests run.

    A kill by the new cases alone is `provisional`: beside older tests, which may fill a cache, they
    may miss it. `unconfined` are the tests that were needed, but fail with a probe or in a sandbox.
    """

    def __init__(self, worker: Worker, tests: Tests, change: Changed) -> None:
        self._tests, self._change, self._memo = tests, change, Memo()
        self.plan, self.baseline = tests.results.observation(tests.keys)
        self.unconfined: list[str] = []
        self.provisional: set[str] = set()
        self._to_control: list[Trials] = []
        self._new = self._of_new_cases(worker)
        is_enough = self._new and all(reach.seen for reach in self._new.reached.sites.values())
        self.leading = self._new if self._new and is_enough else self._whole(worker)

    def probe_whole_files(self, worker: Worker) -> Reached:
        """Once. It must come before there are other copies, which may hold a port that it needs."""
        probe = partial(probes.probe, worker, self.plan, self.baseline.receipt, self._change)
        return self._memo.get("probed", partial(probe, blindly=self._tests.blindly))

    def first_fate(self, worker: Worker, mutation: Mutation, patience: int, until: Until) -> Fate:
        if self._new and self._new.reached.of(mutation).seen:
            fate = self._new.trials.first_try(worker, mutation, until)
            if fate and (fate.killed_by if until == "a failure" else fate.asserted_by):
                self.provisional.add(mutation.id)
                return fate
        return self.fate(worker, mutation, patience, until)

    def fate(self, worker: Worker, mutation: Mutation, patience: int, until: Until) -> Fate:
        self.provisional.discard(mutation.id)
        return self._whole(worker).trials.fate(worker, mutation, patience, until)

    def fate_in_company(self, worker: Worker, mutation: Mutation, patience: int) -> Fate:
        """Repeats a provisional kill, with the older tests of the same files."""
        trials = self._memo.get("in company", self._in_company).trials
        if (fate := trials.first_try(worker, mutation, "an assertion")) and fate.asserted_by:
            return fate
        fate = self.fate(worker, mutation, patience, "an assertion")
        if not fate.killed_by:
            return fate
        # A flaky test must not get two chances to repeat its kill.
        return fate.confirmed_by(self.fate(worker, mutation, patience, "an assertion"))

    def killers_still_pass(self, pool: Pool) -> bool:
        """On the unchanged code. If not, they may have failed for what a mutant left behind."""
        return all(all(pool.map(t.still_passes, list(t.failed_parts))) for t in self._to_control)

    def _of_new_cases(self, worker: Worker) -> Stage | None:
        """None unless they are fewer than all, and pass apart from the others."""
        results, keys, new, _ = self._tests
        chosen = {key: new[key] for key in keys if new.get(key)}
        if not chosen or all(chosen.get(key) == results.passing(key) for key in keys):
            return None
        plan, baseline = results.observation(list(chosen), chosen)
        reached = probes.probe(worker, plan, baseline.receipt, self._change, blindly=False)
        if not all(run.passes for run in (reached.setup, *reached.runs.values())):
            return None
        stage = self._stage(reached)
        self._to_control.append(stage.trials)
        return stage

    def _in_company(self) -> Stage:
        """It only confirms a kill, so needs no probe or control of its own."""
        assert self._new
        results = self._tests.results

        def with_the_others(part: Part, run: Run) -> tuple[Part, Run]:
            seconds = max(run.seconds, results.seconds[part.file])
            return part._replace(beside=results.passing(part.file)), run._replace(seconds=seconds)

        return self._stage(_recast(self._new.reached, with_the_others))

    def _whole(self, worker: Worker) -> Stage:
        def made() -> Stage:
            reached = self.probe_whole_files(worker)
            probes.refuse_if_unbuilt(reached, self.plan)
            self.unconfined += [n for run in reached.runs.values() for n in sorted(run.failed)]
            stage = self._stage(_recast(reached, _without_failures))
            self._to_control.append(stage.trials)
            return stage

        return self._memo.get("whole", made)

    def _stage(self, reached: Reached) -> Stage:
        return Stage(reached, Trials(self.plan, self.baseline.receipt, self._change, reached))


def _without_failures(part: Part, run: Run) -> tuple[Part, Run]:
    """One test that fails in a sandbox, or beside a probe, does not spoil all the others."""
    return part._replace(tests=part.tests - run.failed), run


def _recast(reached: Reached, recast: Callable[[Part, Run], tuple[Part, Run]]) -> Reached:
    """With other parts, and without those that then have no tests."""
    made = {part: recast(part, run) for part, run in reached.runs.items()}
    parts = {old: new for old, (new, _) in made.items()}
    sites = {
        place: reach._replace(members=[(q, parts[p]) for q, p in reach.members if parts[p].tests])
        for place, reach in reached.sites.items()
    }
    return reached._replace(sites=sites, runs=dict(made.values()))
