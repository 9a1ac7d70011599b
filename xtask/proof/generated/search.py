"""Chooses which mutations to try, and records their fates.

The choice depends only on the code and on earlier fates: never on a clock, or the count of workers.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, count, zip_longest

from xtask.core.errors import Unmet
from xtask.core.model import TOP_LEVEL, Generated, GeneratedMutant, Pin, Problem
from xtask.cycles import coverage
from xtask.discovery.mutations.finder import Mutation
from xtask.document.templates import plural
from xtask.evidence.plan import Plan
from xtask.evidence.session import Options
from xtask.proof.generated import changed, probes
from xtask.proof.generated.pool import Pool
from xtask.proof.generated.probes import Reached
from xtask.proof.generated.trials import Fate, Trials
from xtask.proof.generated.worker import Worker
from xtask.proof.mutants import Observation

# The mutations of one line, in the order in which they are tried.
Line = list[Mutation]

_NOT_LOADED = (
    "None of the changed files was even loaded. The evidence may run an installed or a built copy "
    "of the code: have it import the sources, or build them in `setup`, which runs for each mutant."
)
_NOT_RUN = (
    "Changed files are loaded, but none of their changed code is run. Cite tests that run it."
)
_ONE_WORKER = (
    "The evidence does not pass in several copies at once, as if it needs one port or one "
    "database. So mutants were tried one at a time."
)


def try_all(
    worker: Worker, plan: Plan, baseline: Observation, base: str, jobs: int, options: Options
) -> tuple[Generated, list[Problem]]:
    """The generated mutants of the change since `base`, and any warnings."""
    scaffold, root = plan.scaffold, worker.copy.root
    assert scaffold.mutate
    worker.reset()
    change = changed.find(worker.workspace.discovery, plan, base, scaffold.mutate)
    pins = tuple(Pin(path, coverage.code_digest(root, path)) for path in change.sources)
    known = {mutation.id for mutation in change.mutations}
    problems = [
        Problem(f"No mutant has the id `{own.id}` now. Remove this entry.", scaffold.file, own.line)
        for own in scaffold.dismissed
        if own.id not in known
    ]
    if not change.mutations:
        message = "No code that changed since the base can be mutated, so no mutant was tried."
        return Generated((), pins), [*problems, Problem(message, scaffold.file)]
    with ExitStack() as cleanup:
        cleanup.callback(worker.warm.close)
        reached = probes.probe(worker, plan, baseline.receipt, change)
        if not any(reached.parts.values()):
            problems.append(Problem(_NOT_RUN if reached.loaded else _NOT_LOADED, scaffold.file))
        pool = Pool(worker, plan, baseline, cleanup)
        trials = Trials(plan, baseline.receipt, change, reached)
        search = _Search(plan, change.mutations, reached, trials, pool, options)
        if not pool.grow(min(jobs, len(search.dealt)), options):
            problems.append(Problem(_ONE_WORKER, scaffold.file))
        search.run()
        if search.dealt and not pool.still_passes():
            raise Unmet(
                "After the mutants the unchanged code no longer passes, so their fates mean "
                "nothing. A test is flaky, or keeps state outside the repository and its TMPDIR.",
                scaffold.file,
            )
    if left := search.untried_functions:
        message = (
            f"`limit` left {plural(len(left), 'function')} without a mutant, such as {left[0]}."
        )
        problems.append(Problem(f"{message} Raise it under `mutate`.", scaffold.file))
    return Generated(tuple(search.records()), pins, search.untried, left), problems


class _Search:
    """One mutation of each dealt line, and then as many more as it takes to be sure."""

    def __init__(
        self,
        plan: Plan,
        mutations: Sequence[Mutation],
        reached: Reached,
        trials: Trials,
        pool: Pool,
        options: Options,
    ) -> None:
        assert plan.scaffold.mutate
        self._plan, self._mutations, self._reached = plan, mutations, reached
        self._trials, self._pool, self._options = trials, pool, options
        dismissed = {dismissal.id for dismissal in plan.scaffold.dismissed}
        self._fates = {own.id: Fate("dismissed") for own in mutations if own.id in dismissed}
        self._runnable = [own for own in mutations if reached.parts[own.id]]
        self._lines = [line for line in _by_line(self._runnable) if line[0].id not in dismissed]
        self.dealt = self._deal()[: plan.scaffold.mutate.limit]
        self._numbers = count(1)

    @property
    def untried(self) -> int:
        return sum(not any(own.id in self._fates for own in line) for line in self._lines)

    @property
    def untried_functions(self) -> tuple[str, ...]:
        places = {own.id: f"{own.function} in {own.file}" for own in self._runnable}
        tried = {places[name] for name in self._fates if name in places}
        return tuple(place for place in dict.fromkeys(places.values()) if place not in tried)

    def run(self) -> None:
        # Controls first, so that no copy is built twice for one.
        self._pool.map(self._trials.controls, [line[0] for line in self.dealt])
        for fates in self._pool.map(self._try_line, self.dealt):
            self._fates |= fates
        # What was tried ahead, to keep all workers busy, counts only once its turn comes.
        ahead: dict[str, Fate] = {}
        while doubts := self._doubts():
            if doubts[0].id not in ahead:
                batch = [own for own in doubts if own.id not in ahead][: len(self._pool.workers)]
                ahead.update(
                    zip((own.id for own in batch), self._pool.map(self._try, batch), strict=True)
                )
            self._fates[doubts[0].id] = ahead[doubts[0].id]
        tried = [fate for fate in self._fates.values() if fate.status != "dismissed"]
        if tried and all(fate.status == "unbuilt" for fate in tried):
            raise Unmet(
                "No mutant builds, so nothing is shown. If `setup` runs a lint, take that out. "
                f"The first said:\n{tried[0].detail}",
                self._plan.scaffold.file,
            )

    def records(self) -> Iterator[GeneratedMutant]:
        """Each mutation with a fate, and one for each line that no question runs."""
        idle = (m for m in self._mutations if not (self._reached.parts[m.id] or m.switchable))
        fates = {line[0].id: Fate("unreached") for line in _by_line(list(idle))} | self._fates
        for own in self._mutations:
            if fate := fates.get(own.id):
                yield GeneratedMutant(
                    id=own.id,
                    file=own.file,
                    function=own.function,
                    status=fate.status,
                    before=own.before,
                    after=own.after,
                    reached_by=self._reached.questions(own.id),
                    killed_by=fate.killed_by,
                    crashed=fate.crashed,
                    line=own.line,
                )

    def _deal(self) -> list[Line]:
        """The lines, dealt round the functions. Those that the fewest questions run come first."""
        hands: dict[tuple[str, str], list[Line]] = {}
        for line in sorted(self._lines, key=lambda line: line[0].id):
            hands.setdefault((line[0].file, line[0].function), []).append(line)

        def turn(hand: list[Line]) -> tuple[bool, int]:
            askers = {name for line in hand for name in self._reached.questions(line[0].id)}
            return hand[0][0].function == TOP_LEVEL, len(askers)

        rounds = zip_longest(*sorted(hands.values(), key=turn))
        return [line for line in chain.from_iterable(rounds) if line]

    def _try_line(self, worker: Worker, line: Line) -> dict[str, Fate]:
        fates = {}
        for mutation in line:
            fates[mutation.id] = self._fates.get(mutation.id) or self._try(worker, mutation)
            if fates[mutation.id].status != "unbuilt":
                break
        return fates

    def _try(self, worker: Worker, mutation: Mutation) -> Fate:
        number, dealt = next(self._numbers), len(self.dealt)
        place = f"mutant {number} of {dealt}" if number <= dealt else f"mutant {number}, to be sure"
        self._options.progress(f"{self._plan.cycle}: {place}, in {mutation.function}")
        return self._trials.fate(worker, mutation)

    def _doubts(self) -> list[Mutation]:
        """What must still be tried before a function or a question can be called hollow."""
        in_functions = [own for own in self._runnable if own.function != TOP_LEVEL]
        states: dict[tuple[str, str], set[str]] = {}
        for own in in_functions:
            if own.id in self._fates:
                states.setdefault((own.file, own.function), set()).add(self._fates[own.id].status)
        idle = {function for function, seen in states.items() if "killed" not in seen}
        untried = [own for own in in_functions if own.id not in self._fates]
        if in_idle_functions := [own for own in untried if (own.file, own.function) in idle]:
            return in_idle_functions
        killers = {
            name
            for fate in self._fates.values()
            for name in fate.killed_by
            if name not in fate.crashed
        }
        for question in self._plan.scaffold.questions:
            name = question.question_id
            if name in killers or question.manual or question.invariant:
                continue
            if runs := [own for own in untried if name in self._reached.questions(own.id)]:
                return sorted(runs, key=lambda m: (len(self._reached.questions(m.id)), m.rank))
        return []


def _by_line(mutations: Sequence[Mutation]) -> list[Line]:
    lines: dict[tuple[str, str, int], Line] = {}
    for mutation in mutations:
        lines.setdefault((mutation.file, mutation.function, mutation.line), []).append(mutation)
    return list(lines.values())
