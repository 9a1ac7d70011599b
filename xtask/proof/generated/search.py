"""Chooses which mutations to try, and records their fates.

The choice depends only on the code and on earlier fates: never on a clock, or the count of workers.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, zip_longest

from xtask.core.errors import Unmet
from xtask.core.formats import TOP_LEVEL, GeneratedMutant
from xtask.discovery.mutations.finder import Mutation
from xtask.evidence.plan import Plan
from xtask.evidence.session import Options
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.pool import Pool
from xtask.proof.generated.probes import Reached
from xtask.proof.generated.trials import MUCH_PATIENCE, SOME_PATIENCE, Fate, Trials
from xtask.proof.generated.worker import Worker

# The mutations of one line, in the order in which they are tried.
Line = list[Mutation]


class Search:
    """One mutation of each dealt line, and then as many more as it takes to be sure.

    If it is to `fill` the limit, the lines' other mutations are tried while there is room.
    """

    def __init__(
        self,
        plan: Plan,
        changed: Changed,
        reached: Reached,
        trials: Trials,
        options: Options,
        *,
        fill: bool,
    ) -> None:
        assert plan.scaffold.mutate
        self._plan, self._mutations, self._reached = plan, changed.mutations, reached
        self._trials, self._options, self._fill = trials, options, fill
        dismissed = {dismissal.id for dismissal in plan.scaffold.dismissed}
        self._fates = {m.id: Fate("dismissed") for m in self._mutations if m.id in dismissed}
        self._runnable = [m for m in self._mutations if reached.of(m).members]
        self._reverts = [m for m in changed.reverts if reached.of(m).members]
        self._lines = [line for line in _by_line(self._runnable) if line[0].id not in dismissed]
        limit = plan.scaffold.mutate.limit
        self._dealt = self._deal()[:limit]
        others = _in_rounds(line[1:] for line in self._dealt) if fill else []
        self._spares = [m for m in others if m.id not in dismissed][: limit - len(self._dealt)]
        self.planned = len(self._dealt) + len(self._spares)
        self._repeated: set[str] = set()
        self._numbers = count(1)

    @property
    def untried(self) -> int:
        if self._fill:
            return sum(mutation.id not in self._fates for mutation in self._runnable)
        return sum(not any(m.id in self._fates for m in line) for line in self._lines)

    @property
    def untried_functions(self) -> tuple[str, ...]:
        places = {m.id: f"{m.function} in {m.file}" for m in self._runnable}
        tried = {places[name] for name in self._fates if name in places}
        return tuple(place for place in dict.fromkeys(places.values()) if place not in tried)

    def run(self, pool: Pool) -> None:
        # Controls first, so that no copy is built twice for one.
        pool.map(self._trials.controls, [line[0] for line in self._dealt])
        pool.map(self._try_line, self._dealt)
        spares = [mutation for mutation in self._spares if mutation.id not in self._fates]
        self._fates |= _by_id(spares, pool.map(self._try, spares))
        self._settle_doubts(pool)
        while again := [m for m in self._decisive() if m.id not in self._repeated]:
            self._repeated.update(mutation.id for mutation in again)
            self._fates |= _by_id(again, self._repeat_all(pool, again))
            self._settle_doubts(pool)

    def refuse_if_none_builds(self) -> None:
        tried = [fate for _, fate in self._known() if fate.status != "dismissed"]
        if self._is_unbuilt(tried):
            raise Unmet(
                "No mutant builds, so nothing is shown. If `setup` runs a lint, take that out. "
                f"The first said:\n{tried[0].detail}",
                self._plan.scaffold.file,
            )

    def records(self) -> Iterator[GeneratedMutant]:
        """Each mutation with a fate, and one for each line that no question runs."""
        idle = [m for m in self._mutations if not (self._reached.of(m).members or m.switchable)]
        fates = {line[0].id: Fate("unreached") for line in _by_line(idle)} | self._fates
        killers: dict[tuple[str, str], set[str]] = {}
        for mutation, known in self._known():
            killers.setdefault(_function(mutation), set()).update(known.killed_by)
        reverted = [m for m in self._reverts if self._fates.get(m.id, Fate("unbuilt")).asserted_by]
        for mutation in (*self._mutations, *reverted):
            if fate := fates.get(mutation.id):
                # Of the questions that only may run it, those that show it; or failing any, all.
                reach = self._reached.of(mutation)
                shown = reach.seen | killers.get(_function(mutation), set())
                yield GeneratedMutant(
                    id=mutation.id,
                    file=mutation.file,
                    function=mutation.function,
                    status=fate.status,
                    before=mutation.before,
                    after=mutation.after,
                    reached_by=tuple(n for n in reach.questions if n in shown) or reach.questions,
                    killed_by=fate.killed_by,
                    crashed=fate.crashed,
                    undoes=mutation.operator == "undo a change",
                    line=mutation.line,
                )

    def _is_unbuilt(self, tried: Sequence[Fate]) -> bool:
        """An undone line need not fit the rest of the change, so it does not count."""
        made = [m for m, fate in self._known() if fate in tried and m.operator != "undo a change"]
        return bool(made) and all(fate.status == "unbuilt" for fate in tried)

    def _deal(self) -> list[Line]:
        """The lines, dealt round the functions. Those that the fewest questions run come first."""
        hands: dict[tuple[str, str], list[Line]] = {}
        for line in sorted(self._lines, key=lambda line: line[0].id):
            hands.setdefault(_function(line[0]), []).append(line)

        def turn(hand: list[Line]) -> tuple[bool, int]:
            askers = {name for line in hand for name in self._reached.of(line[0]).questions}
            return hand[0][0].function == TOP_LEVEL, len(askers)

        rounds = zip_longest(*sorted(hands.values(), key=turn))
        return [line for line in chain.from_iterable(rounds) if line]

    def _try_line(self, worker: Worker, line: Line) -> None:
        for mutation in line:
            fate = self._fates.get(mutation.id) or self._try(worker, mutation)
            self._fates[mutation.id] = fate
            if fate.status != "unbuilt":
                break

    def _try(self, worker: Worker, mutation: Mutation, patience: int = SOME_PATIENCE) -> Fate:
        number = next(self._numbers)
        place = f"{number} of {self.planned}" if number <= self.planned else f"{number}, to be sure"
        self._options.progress(f"{self._plan.cycle}: mutant {place}, in {mutation.function}")
        return self._fate(worker, mutation, patience)

    def _fate(self, worker: Worker, mutation: Mutation, patience: int) -> Fate:
        return self._trials.fate(worker, mutation, patience, "the end")

    def _repeat_all(self, pool: Pool, mutations: Sequence[Mutation]) -> list[Fate]:
        return pool.map(self._repeat, mutations)

    def _repeat(self, worker: Worker, mutation: Mutation) -> Fate:
        first, again = self._fates[mutation.id], self._try(worker, mutation, MUCH_PATIENCE)
        return again if first.gave_up else first.confirmed_by(again)

    def _settle_doubts(self, pool: Pool) -> None:
        # What was tried ahead, to keep all workers busy, counts only once its turn comes.
        ahead: dict[str, Fate] = {}
        while doubts := self._doubts():
            if doubts[0].id not in ahead:
                batch = [m for m in doubts if m.id not in ahead][: len(pool.workers)]
                ahead |= _by_id(batch, pool.map(self._try, batch))
            self._settle(doubts[0], ahead[doubts[0].id])

    def _settle(self, mutation: Mutation, fate: Fate) -> None:
        self._fates[mutation.id] = fate

    def _doubts(self) -> list[Mutation]:
        """What must still be tried before a function or a question can be called hollow."""
        untried = [m for m in self._runnable if m.function != TOP_LEVEL and m.id not in self._fates]
        idle = {function for function, kills in self._kills_by_function().items() if not kills}
        if in_idle_functions := [m for m in untried if _function(m) in idle]:
            return in_idle_functions
        lacking = [name for name in self._asked() if not self._kills_of(name, by_assertion=True)]
        for name in lacking:
            if runs := [m for m in untried if name in self._reached.of(m).questions]:
                return sorted(runs, key=lambda m: (len(self._reached.of(m).questions), m.rank))
        # Where two changes each suffice, only to undo both shows that a test needs either.
        missed = [mutation for mutation, fate in self._known() if fate.status == "survived"]
        blamed = {_function(m) for m in missed if _function(m) in idle}
        blamed |= {_function(m) for m in missed if {*lacking} & {*self._reached.of(m).questions}}
        return [m for m in self._reverts if _function(m) in blamed and m.id not in self._fates]

    def _decisive(self) -> list[Mutation]:
        """The kills on which a verdict alone rests, and the hangs that may hide a wanted one."""
        by_function = self._kills_by_function()
        found = [kills[0] for kills in by_function.values() if len(kills) == 1]
        hung = [mutation for mutation, fate in self._known() if fate.gave_up]
        found += [m for m in hung if by_function.get(_function(m)) == []]
        for name in self._asked():
            kills, asserted = self._kills_of(name), self._kills_of(name, by_assertion=True)
            ran = [(m, f) for m, f in self._known() if name in self._reached.of(m).questions]
            if asserted:
                found += asserted if len(asserted) == 1 else []
                continue
            misses = any(f.status in ("killed", "survived") and m not in kills for m, f in ran)
            found += kills if len(kills) == 1 or not misses else []
            found += [mutation for mutation, fate in ran if fate.gave_up]
        return list(dict.fromkeys(found))

    def _known(self) -> list[tuple[Mutation, Fate]]:
        """The fates so far. A function that was undone counts only if an assertion noticed."""
        known = [(m, self._fates[m.id]) for m in self._runnable if m.id in self._fates]
        undone = ((m, self._fates[m.id]) for m in self._reverts if m.id in self._fates)
        return known + [(mutation, fate) for mutation, fate in undone if fate.asserted_by]

    def _kills_by_function(self) -> dict[tuple[str, str], list[Mutation]]:
        kills: dict[tuple[str, str], list[Mutation]] = {}
        for mutation, fate in self._known():
            if mutation.function != TOP_LEVEL:
                kills.setdefault(_function(mutation), []).extend([mutation] * bool(fate.killed_by))
        return kills

    def _kills_of(self, name: str, *, by_assertion: bool = False) -> list[Mutation]:
        known = self._known()
        return [m for m, f in known if name in (f.asserted_by if by_assertion else f.killed_by)]

    def _asked(self) -> list[str]:
        return [q.question_id for q in self._plan.scaffold.questions if not q.manual]


def _function(mutation: Mutation) -> tuple[str, str]:
    return mutation.file, mutation.function


def _by_id(mutations: Sequence[Mutation], fates: Sequence[Fate]) -> dict[str, Fate]:
    return {mutation.id: fate for mutation, fate in zip(mutations, fates, strict=True)}


def _in_rounds(lines: Iterable[Line]) -> list[Mutation]:
    return [mutation for mutation in chain.from_iterable(zip_longest(*lines)) if mutation]


def _by_line(mutations: Sequence[Mutation]) -> list[Line]:
    lines: dict[tuple[str, str, int], Line] = {}
    for mutation in mutations:
        lines.setdefault((mutation.file, mutation.function, mutation.line), []).append(mutation)
    return list(lines.values())
