"""Says of each changed function what the tests have shown of it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from xtask.change.mutating import Observations
from xtask.change.units import Unit, unit_of
from xtask.core.findings import Finding, FindingKind, Note
from xtask.core.formats import TOP_LEVEL, GeneratedMutant
from xtask.core.words import plural
from xtask.history.diff import FileChange
from xtask.parsing.groups import grouped
from xtask.parsing.operators import Site
from xtask.proof.generated.changed import Changed

_SURVIVORS_SHOWN = 3


class Verdicts:
    """`unsure` says, by file, why not all the tests that might run it were seen."""

    def __init__(
        self, seen: Observations, files: Mapping[str, FileChange], unsure: Mapping[str, str]
    ) -> None:
        self._seen, self._files, self._unsure = seen, files, unsure
        self._sites = grouped((unit_of(*place), place[2]) for place in _places(seen.change))

    def findings(self) -> Iterator[Finding]:
        for unit, sites in self._sites.items():
            if self._seen.is_vouched(unit):
                continue
            file, function, _ = unit
            kind, message = self._of(unit, sites) or ("unchecked", "")
            if message:
                survivors = [m for m in self._seen.mutants_of(unit) if m.status == "survived"]
                diff = _mutants(survivors) if kind == "hollow" else self._diff(unit, sites)
                name = "" if function == TOP_LEVEL else function
                yield Finding(kind, file, name, message, self._line(file, sites[0].start), diff)

    def notes(self) -> list[Note]:
        """Of code that is no finding: unrun lines, then each function's survivors in turn."""
        unrun_lines, survivors = [], []
        for unit, sites in self._sites.items():
            file, function, _ = unit
            if not self._seen.is_vouched(unit) and self._of(unit, sites):
                continue
            is_spared = unit in self._seen.spared
            unmet = self._seen.unmet if self._seen.is_vouched(unit) else ()
            missed = (m for m in self._seen.mutants_of(unit) if m.status == "survived")
            survivors.append([Note(_passes_with(m, m.id in unmet), file, m.line) for m in missed])
            unrun = {self._line(file, s.start) for s in sites if (file, s) not in self._seen.run}
            if unrun and file not in self._unsure:
                idle = "the nearest tests do not run" if is_spared else "no test runs"
                message = f"`{function}` has {plural(len(unrun), 'changed line')} that {idle}."
                unrun_lines.append(Note(message, file, min(unrun)))
        return [*unrun_lines, *filter(None, chain.from_iterable(zip_longest(*survivors)))]

    def _of(self, unit: Unit, sites: Sequence[Site]) -> tuple[FindingKind, str] | None:
        """Of a unit in which no assertion killed a mutant."""
        file, _, site = unit
        change, mutants = self._seen.change, self._seen.mutants_of(unit)
        states = {mutant.status for mutant in mutants}
        is_run = any((file, site) in self._seen.run for site in sites)
        if unit in self._seen.open:
            return "unchecked", self._unsure.get(file) or "Its mutants were not all tried."
        if "killed" in states:
            return (
                None
                if site
                else ("unchecked", "Its faults only crash tests, and fail no assertion.")
            )
        if site and is_run and not self._is_weighty(file, site):
            return None
        if file in self._unsure:
            return "unchecked", self._unsure[file]
        if site:
            return "unchecked", "No test notices this change, which stands outside any function."
        if not is_run and all(_is_switchable(change, file, site) for site in sites):
            return "unchecked", "No test runs this here, and the compiler may leave it out."
        if not is_run:
            return "untested", "No test runs any changed line of this function."
        survivors = [m for m in mutants if m.status == "survived" and not m.undoes]
        if survivors and states.isdisjoint(("timeout", "refused")):
            count = plural(len(survivors), "mutant")
            return "hollow", f"Tests run this function, and pass with each of its {count}."
        if states & {"timeout", "refused"}:
            return "unchecked", "Its faults hang the tests or are stopped, and fail none."
        if any(unit_of(m.file, m.function, m.site) == unit for m in change.reverts):
            return "unchecked", "Tests run this, but no assertion fails when its change is undone."
        return "unchecked", "Tests run this, but no fault that builds can be put into it."

    def _is_weighty(self, file: str, site: Site) -> bool:
        """False of a new constant, which only matters where it is used."""
        change = self._seen.change
        here = (m for m in change.mutations if (m.file, m.site) == (file, site))
        acts = any(mutation.operator == "delete a statement" for mutation in here)
        old, new, alignment = change.comparisons[file]
        before = {_target(s.key) for s in old.statements if s.function == TOP_LEVEL}
        before |= old.functions.keys()
        now = {_target(statement.key) for statement in new.statements if statement.site == site}
        return acts or site in alignment.replaced or not before.isdisjoint(now)

    def _diff(self, unit: Unit, sites: Sequence[Site]) -> list[str]:
        file, function, _ = unit
        old, new, alignment = self._seen.change.comparisons[file]
        span = new.functions.get(function) or (sites[0].start, sites[-1].end)
        before = old.functions.get(function)
        if replaced := alignment.replaced.get(sites[0]):
            before = before or (replaced.site.start, replaced.site.end)
        shown = self._files[file].shown
        return shown(old.lines(before), new.lines(span)) or shown()

    def _line(self, file: str, offset: int) -> int:
        return self._seen.change.sources[file].count(b"\n", 0, offset) + 1


def _target(statement: str) -> str:
    """The name that canonical text assigns to, without a keyword before it or a part after it."""
    return re.split(r"[^\w ]", statement)[0].rpartition(" ")[2]


def _places(change: Changed) -> list[tuple[str, str, Site]]:
    places = [(mutation.file, mutation.function, mutation.site) for mutation in change.mutations]
    places += [(path, s.function, s.site) for path, ss in change.statements.items() for s in ss]
    return sorted(set(places), key=lambda place: (place[0], place[2].start))


def _is_switchable(change: Changed, file: str, site: Site) -> bool:
    mutated = any(m.switchable for m in change.mutations if (m.file, m.site) == (file, site))
    return mutated or any(s.switchable for s in change.statements[file] if s.site == site)


def _passes_with(mutant: GeneratedMutant, is_spared: bool) -> str:
    fault = f"with `{mutant.after}`" if mutant.after else f"without `{mutant.before}`"
    return f"The {'nearest ' * is_spared}tests also pass {fault}{', as it was' * mutant.undoes}."


def _mutants(survivors: Sequence[GeneratedMutant]) -> list[str]:
    lines = []
    for mutant in survivors[:_SURVIVORS_SHOWN]:
        lines += [f"-{mutant.before}", *([f"+{mutant.after}"] if mutant.after else [])]
    return lines
