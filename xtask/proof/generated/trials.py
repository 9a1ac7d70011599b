"""Tries one mutation on the evidence that runs it, beside a control of the unchanged code."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from xtask.core.errors import Unmet
from xtask.core.formats import GeneratedStatus, Receipt, WitnessRecord
from xtask.core.memo import Memo
from xtask.discovery.mutations import finder
from xtask.discovery.mutations.finder import Mutation
from xtask.evidence.plan import Plan
from xtask.proof import mutants
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.probes import Member, Reached
from xtask.proof.generated.runs import Part, Run, Until
from xtask.proof.generated.worker import Worker

# A part's time limit is some seconds, and so many times what it takes on the unchanged code.
_FIRST_TRY, _SECOND_TRY = (1, 3), (2, 8)
# How many more runs may hang, in the search for a test that fails beside one that does.
SOME_PATIENCE, MUCH_PATIENCE = 2, 32
_SETUP = Part()


class Fate(NamedTuple):
    """What became of a mutation. `detail` is what a failed build said.

    `crashed` are those of the killers in which the code only broke. It `gave_up` if some evidence
    was not run, because so much of the rest hung.
    """

    status: GeneratedStatus
    killed_by: tuple[str, ...] = ()
    detail: str = ""
    crashed: tuple[str, ...] = ()
    gave_up: bool = False

    @property
    def asserted_by(self) -> tuple[str, ...]:
        return tuple(name for name in self.killed_by if name not in self.crashed)

    def confirmed_by(self, again: "Fate") -> "Fate":
        """Only the kills that a second trial showed too."""
        killed_by = tuple(name for name in self.killed_by if name in again.killed_by)
        if not killed_by:
            return Fate("survived") if again.killed_by else again
        crashed = tuple(name for name in killed_by if name in (*self.crashed, *again.crashed))
        return again._replace(killed_by=killed_by, crashed=crashed)


class _Control(NamedTuple):
    """A part in the form in which it passes, and the parts of questions that it stands for.

    Output that varies by itself is not `steady`.
    """

    part: Part
    steady: tuple[WitnessRecord | None, ...] = ()
    members: Sequence[Member] = ()


class _Trial(NamedTuple):
    """The run of a control's part, or of some of its tests."""

    control: _Control
    part: Part
    run: Run


class Trials:
    """What all workers share while they try one cycle's mutations.

    `failed_parts` are those in which something failed with a mutant.
    """

    def __init__(self, plan: Plan, baseline: Receipt, changed: Changed, reached: Reached) -> None:
        self._plan, self._changed, self._reached = plan, changed, reached
        self._baseline = {record.question_id: record.witnesses for record in baseline.questions}
        self._memo = Memo()
        self.failed_parts: dict[Part, None] = {}
        self._seconds: dict[Part, float] = {}
        self._peak = 0
        # What the unchanged code is refused too, such as a cache that it can do without.
        self._always_refused: set[tuple[str, str]] = set()
        for part, run in (*reached.runs.items(), (_SETUP, reached.setup)):
            self._note(part, run)

    def controls(self, worker: Worker, mutation: Mutation) -> list[_Control]:
        """What to run for the mutation."""
        return [
            self._memo.get(part, partial(self._control, worker, part))._replace(members=members)
            for part, members in self._merged(mutation)
        ]

    def still_passes(self, worker: Worker, part: Part) -> bool:
        """For one of `failed_parts`."""
        return self._unchanged(worker, part).passes

    def first_try(self, worker: Worker, mutation: Mutation, until: Until) -> Fate | None:
        """None if anything hangs. To end before "the end" suits only a cycle of one question."""
        return self._attempt(worker, mutation, _FIRST_TRY, None, until)

    def fate(self, worker: Worker, mutation: Mutation, patience: int, until: Until) -> Fate:
        if fate := self.first_try(worker, mutation, until):
            return fate
        controls = self.controls(worker, mutation)
        # The machine may be busy, or the build slow. Time both anew, and allow more.
        with worker.with_files({mutation.file: self._changed.sources[mutation.file]}) as sitting:
            self._note(_SETUP, sitting.set_up(self._plan.scaffold.timeout))
            for control in controls:
                self._note(control.part, sitting.run(control.part, self._plan.scaffold.timeout))
        return self._attempt(worker, mutation, _SECOND_TRY, patience, "the end") or Fate("timeout")

    def _attempt(
        self,
        worker: Worker,
        mutation: Mutation,
        allowance: tuple[int, int],
        patience: int | None,
        until: Until,
    ) -> Fate | None:
        """Without `patience`, None as soon as anything hangs."""

        def limit(part: Part) -> float:
            seconds = allowance[0] + allowance[1] * self._seconds[part]
            return min(seconds, self._plan.scaffold.timeout)

        trials: list[_Trial] = []
        pending = deque((control, control.part) for control in self.controls(worker, mutation))
        mutated = finder.applied(mutation, self._changed.sources[mutation.file])
        with (
            worker.with_files({mutation.file: mutated}) as sitting,
            worker.confinement.memory_capped(self._peak),
        ):
            setup = sitting.set_up(limit(_SETUP))
            if setup.timed_out:
                return None
            if setup.wrecked or not setup.passes:
                return self._stopped(setup)
            while pending and sum(trial.run.timed_out for trial in trials) <= (patience or 0):
                control, part = pending.popleft()
                settled = set(self._killers(trials, by_assertion=until != "a failure"))
                if {name for name, _ in control.members} <= settled:
                    continue
                run = sitting.run(part, limit(control.part), until)
                if not run.passes:
                    self.failed_parts[control.part] = None
                if run.timed_out and patience is None:
                    return None
                if run.wrecked or (run.unbuilt and not run.timed_out):
                    return self._stopped(run)
                trials.append(_Trial(control, part, run))
                pending.extend((control, half) for half in _halves(part) if run.timed_out)
        sound = [trial for trial in trials if self._is_sound(worker, trial)]
        return self._judged(mutation, sound)._replace(gave_up=bool(pending))

    def _stopped(self, run: Run) -> Fate:
        if run.wrecked or self._was_refused(run):
            return Fate("refused")
        return Fate("unbuilt", (), run.unbuilt)

    def _judged(self, mutation: Mutation, trials: Sequence[_Trial]) -> Fate:
        killers, asserters = set(self._killers(trials)), set(self._killers(trials, True))
        if killed_by := tuple(n for n in self._reached.of(mutation).questions if n in killers):
            crashed = tuple(name for name in killed_by if name not in asserters)
            return Fate("killed", killed_by, crashed=crashed)
        if any(trial.run.timed_out for trial in trials):
            return Fate("timeout")
        is_noticed = any(_noticing(part, t) for t in trials for _, part in t.control.members)
        return Fate("refused" if is_noticed else "survived")

    def _killers(self, trials: Sequence[_Trial], by_assertion: bool = False) -> Iterator[str]:
        """Not where the failure may be our own doing: a refused write, or a run that we ended."""
        for trial in (trial for trial in trials if not self._was_refused(trial.run)):
            ignored = trial.run.crashed if by_assertion or trial.run.timed_out else frozenset()
            members = trial.control.members
            yield from (name for name, part in members if _noticing(part, trial) - ignored)

    def _was_refused(self, run: Run) -> bool:
        return not run.refused_places <= self._always_refused

    def _is_sound(self, worker: Worker, trial: _Trial) -> bool:
        """False of tests that failed apart from the rest of their file, as they do unchanged."""
        if trial.part == trial.control.part or not any(self._killers([trial])):
            return True
        unchanged = partial(self._unchanged, worker, trial.part)
        return self._memo.get(("apart", trial.part), unchanged).passes

    def _merged(self, mutation: Mutation) -> Iterator[tuple[Part, list[Member]]]:
        """The parts that run a mutation, with those of one file as one."""
        groups: dict[tuple[str, str], list[Member]] = {}
        for name, part in self._reached.of(mutation).members:
            groups.setdefault((part.file, part.question_id), []).append((name, part))
        for members in groups.values():
            tests = frozenset(test for _, part in members for test in part.tests)
            yield members[0][1]._replace(tests=tests), members

    def _control(self, worker: Worker, part: Part) -> _Control:
        probed = self._reached.runs.get(part)
        if part.file and probed and probed.passes:
            return _Control(part)
        for form in (part, part._replace(widened=True)):
            if (run := self._unchanged(worker, form)).passes:
                other = self._baseline.get(part.question_id, ())
                if run.witnesses != other:
                    other = self._unchanged(worker, form).witnesses
                return _Control(form, tuple(w if w in other else None for w in run.witnesses))
        what = f"the tests in {part.file}" if part.file else f"the witnesses of {part.question_id}"
        raise Unmet(
            f"On the unchanged code {what} do not pass apart from the rest of the evidence, or not "
            "every time, so a failure would say nothing about a mutant. Run `verify` to see what "
            "varies, and make what they need in `setup`.",
            self._plan.scaffold.file,
        )

    def _unchanged(self, worker: Worker, part: Part) -> Run:
        with worker.with_files({}) as sitting:
            self._note(_SETUP, sitting.set_up(self._plan.scaffold.timeout))
            return self._note(part, sitting.run(part, self._plan.scaffold.timeout))

    def _note(self, part: Part, unchanged: Run) -> Run:
        self._seconds[part] = max(unchanged.seconds, self._seconds.get(part, 0))
        self._peak = max(self._peak, unchanged.peak)
        self._always_refused |= unchanged.refused_places
        return unchanged


def _halves(part: Part) -> list[Part]:
    tests, middle = sorted(part.tests), len(part.tests) // 2
    halves = (tests[:middle], tests[middle:]) if middle and not part.widened else ()
    return [part._replace(tests=frozenset(half)) for half in halves]


def _noticing(part: Part, trial: _Trial) -> frozenset[str]:
    """The part's tests, or its witnesses' commands, that notice the mutant."""
    if part.file:
        return part.tests & trial.run.failed
    return frozenset(
        witness.run
        for witness, before in zip(trial.run.witnesses, trial.control.steady, strict=False)
        if witness.status != "pass" or (before and mutants.says_otherwise(witness, before))
    )
