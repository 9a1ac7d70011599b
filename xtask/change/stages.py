"""Tries a mutant on the branch's new tests, its likeliest killers, and only then on whole files."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from xtask.change.suite import Results
from xtask.core.memo import Memo
from xtask.discovery.mutations.finder import Mutation
from xtask.proof.generated import probes
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.pool import Pool
from xtask.proof.generated.probes import Reached
from xtask.proof.generated.runs import Until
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

    `unconfined` are the tests that fail beside a probe or in a sandbox, as far as that was tried.
    """

    def __init__(self, worker: Worker, tests: Tests, change: Changed) -> None:
        self._tests, self._change, self._memo = tests, change, Memo()
        self.unconfined: list[str] = []
        self._made: list[Stage] = []
        self._hits: dict[str, Mutation] = {}
        self._misses: dict[str, Mutation] = {}
        self._new = self._of_new_cases(worker)
        is_enough = self._new and all(reach.seen for reach in self._new.reached.sites.values())
        self.leading = self._new if self._new and is_enough else self._whole(worker)

    def fate(self, worker: Worker, mutation: Mutation, patience: int, until: Until) -> Fate:
        if stage := self._stage_before(mutation):
            fate = stage.trials.first_try(worker, mutation, until)
            if fate and _is_final(fate, until):
                self._hits[mutation.id] = mutation
                return fate
            self._misses[mutation.id] = mutation
        trials = self._whole(worker).trials
        fate = trials.fate(worker, mutation, patience, until)
        if self._hits.pop(mutation.id, None) and fate.killed_by:
            # This was to repeat a kill, and a flaky test must not get two chances at that.
            return fate.confirmed_by(trials.fate(worker, mutation, patience, until))
        return fate

    def killers_still_pass(self, pool: Pool) -> bool:
        """On the unchanged code. If not, they may have failed for what a mutant left behind."""
        stages = (stage.trials for stage in self._made)
        return all(all(pool.map(each.still_passes, list(each.failed_parts))) for each in stages)

    def _stage_before(self, mutation: Mutation) -> Stage | None:
        """That of the new cases, unless they miss more of this function's mutants than they hit."""
        if not (self._new and self._new.reached.of(mutation).seen) or mutation.id in self._misses:
            return None
        hits, misses = (
            sum((m.file, m.function) == (mutation.file, mutation.function) for m in list(met))
            for met in (self._hits.values(), self._misses.values())
        )
        return self._new if hits >= misses or mutation.id in self._hits else None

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
        self._made.append(Stage(reached, Trials(plan, baseline.receipt, self._change, reached)))
        return self._made[-1]

    def _whole(self, worker: Worker) -> Stage:
        def probed() -> Stage:
            results, keys, _, blindly = self._tests
            plan, baseline = results.observation(keys)
            reached = probes.probe(worker, plan, baseline.receipt, self._change, blindly=blindly)
            probes.refuse_if_unbuilt(reached, plan)
            self.unconfined += [
                name for run in reached.runs.values() for name in sorted(run.failed)
            ]
            reached = _without_failures(reached)
            self._made.append(Stage(reached, Trials(plan, baseline.receipt, self._change, reached)))
            return self._made[-1]

        return self._memo.get("whole", probed)


def _is_final(fate: Fate, until: Until) -> bool:
    killers = fate.killed_by if until == "a failure" else fate.asserted_by
    return bool(killers) or fate.status == "unbuilt"


def _without_failures(reached: Reached) -> Reached:
    """One test that fails in a sandbox, or beside a probe, does not spoil all the others."""
    parts = {
        part: part._replace(tests=part.tests - run.failed) for part, run in reached.runs.items()
    }
    sites = {
        place: reach._replace(members=[(q, parts[p]) for q, p in reach.members if parts[p].tests])
        for place, reach in reached.sites.items()
    }
    runs = {parts[part]: run for part, run in reached.runs.items()}
    return reached._replace(sites=sites, runs=runs)
