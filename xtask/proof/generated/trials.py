"""Tries one mutation on the evidence that runs it, beside a control of the unchanged code."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from xtask.core.errors import Unmet
from xtask.core.memo import Memo
from xtask.core.model import GeneratedStatus, Receipt, WitnessRecord
from xtask.discovery.mutations import finder
from xtask.discovery.mutations.finder import Mutation
from xtask.evidence.plan import Plan
from xtask.proof import mutants
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.probes import Reached
from xtask.proof.generated.worker import Part, Run, Worker

# A part's time limit is some seconds, and so many times what it takes on the unchanged code.
_FIRST_TRY, _SECOND_TRY = (1, 3), (2, 8)
_SETUP = Part()


class Fate(NamedTuple):
    """What became of a mutation. `detail` is what a failed build said.

    `crashed` are those of the killers in which the code only broke.
    """

    status: GeneratedStatus
    killed_by: tuple[str, ...] = ()
    detail: str = ""
    crashed: tuple[str, ...] = ()


class _Control(NamedTuple):
    """A part in the form in which it passes. Output that varies by itself is not `steady`."""

    part: Part
    steady: tuple[WitnessRecord | None, ...] = ()


class Trials:
    """What all workers share while they try one cycle's mutations."""

    def __init__(self, plan: Plan, baseline: Receipt, changed: Changed, reached: Reached) -> None:
        self._plan, self._changed, self._reached = plan, changed, reached
        self._baseline = {record.question_id: record.witnesses for record in baseline.questions}
        self._controls = Memo()
        self._seconds = {part: run.seconds for part, run in reached.runs.items()}
        self._seconds[_SETUP] = reached.setup.seconds

    def controls(
        self, worker: Worker, mutation: Mutation
    ) -> list[tuple[_Control, list[tuple[str, Part]]]]:
        """What to run for the mutation, each with the parts of questions that it stands for."""
        return [
            (self._controls.get(part, partial(self._control, worker, part)), members)
            for part, members in self._merged(mutation)
        ]

    def fate(self, worker: Worker, mutation: Mutation) -> Fate:
        controls = self.controls(worker, mutation)
        fate = self._attempt(worker, mutation, controls, _FIRST_TRY)
        if fate.status != "timeout":
            return fate
        # The machine may be busy, or the build slow. Time both anew, and allow more.
        with worker.with_files({mutation.file: self._changed.sources[mutation.file]}) as sitting:
            self._note(_SETUP, sitting.set_up(self._plan.scaffold.timeout))
            for control, _ in controls:
                self._note(control.part, sitting.run(control.part, self._plan.scaffold.timeout))
        return self._attempt(worker, mutation, controls, _SECOND_TRY)

    def _attempt(
        self,
        worker: Worker,
        mutation: Mutation,
        controls: list[tuple[_Control, list[tuple[str, Part]]]],
        allowance: tuple[int, int],
    ) -> Fate:
        def limit(part: Part) -> float:
            seconds = allowance[0] + allowance[1] * self._seconds[part]
            return min(seconds, self._plan.scaffold.timeout)

        killers: set[str] = set()
        asserters: set[str] = set()
        mutated = finder.applied(mutation, self._changed.sources[mutation.file])
        with worker.with_files({mutation.file: mutated}) as sitting:
            setup = sitting.set_up(limit(_SETUP))
            if not setup.passes:
                return Fate("timeout") if setup.timed_out else Fate("unbuilt", (), setup.unbuilt)
            for control, members in controls:
                if all(name in asserters for name, _ in members):
                    continue
                run = sitting.run(control.part, limit(control.part))
                if run.timed_out:
                    return Fate("timeout")
                if run.unbuilt:
                    return Fate("unbuilt", (), run.unbuilt)
                for name, part in members:
                    if noticing := _noticing(part, run, control):
                        killers.add(name)
                        asserters.update([name] if noticing - run.crashed else [])
        killed_by = tuple(name for name in self._reached.questions(mutation.id) if name in killers)
        crashed = tuple(name for name in killed_by if name not in asserters)
        return Fate("killed" if killers else "survived", killed_by, crashed=crashed)

    def _merged(self, mutation: Mutation) -> Iterator[tuple[Part, list[tuple[str, Part]]]]:
        """The parts that run a mutation, with those of one file as one."""
        groups: dict[tuple[str, str], list[tuple[str, Part]]] = {}
        for name, part in self._reached.parts[mutation.id]:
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
                return _Control(form, tuple(own if own in other else None for own in run.witnesses))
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

    def _note(self, part: Part, run: Run) -> Run:
        self._seconds[part] = max(run.seconds, self._seconds.get(part, 0))
        return run


def _noticing(part: Part, run: Run, control: _Control) -> frozenset[str]:
    """The part's tests, or its witnesses' commands, that notice the mutant."""
    if part.file:
        return part.tests & run.failed
    return frozenset(
        witness.run
        for witness, before in zip(run.witnesses, control.steady, strict=True)
        if witness.status != "pass" or (before and mutants.says_otherwise(witness, before))
    )
