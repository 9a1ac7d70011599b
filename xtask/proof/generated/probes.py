"""Finds which evidence runs each changed statement.

A probe makes a folder when its statement runs. It raises nothing, so no `catch` can hide it, and
needs no variable, so it works in any process that a test starts.
"""

import shutil
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from xtask.core.errors import Unmet
from xtask.core.formats import Receipt
from xtask.discovery.mutations import finder
from xtask.discovery.mutations.walk import mutator_of
from xtask.evidence.plan import Plan
from xtask.languages.registry import language_of
from xtask.parsing.declarations import DOC, key_of
from xtask.parsing.operators import AFAR, LOADED, MARKER, Site
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.runs import Part, Run
from xtask.proof.generated.worker import Worker

# A part of the evidence, with the id of its question.
Member = tuple[str, Part]


class Reach(NamedTuple):
    """The evidence that runs one statement, or may: in a build, as text, or out of sight.

    `seen` are the questions whose own runs reported it.
    """

    members: list[Member]
    seen: frozenset[str]

    @property
    def questions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name, _ in self.members))


class Reached(NamedTuple):
    """By file and site, what runs each statement. `loaded` is None where no probe can tell."""

    sites: dict[tuple[str, Site], Reach]
    runs: dict[Part, Run]
    setup: Run
    loaded: bool | None

    def of(self, mutation: finder.Mutation) -> Reach:
        return self.sites[mutation.file, mutation.site]


def probe(
    worker: Worker, plan: Plan, receipt: Receipt, changed: Changed, *, blindly: bool = True
) -> Reached:
    """`blindly`, tests that run code out of sight are taken to run all of their language."""
    folder, timeout = worker.confinement.temporary / "probes", plan.scaffold.timeout
    places = [(mutation.file, mutation.site) for mutation in (*changed.mutations, *changed.reverts)]
    places += [(path, s.site) for path, found in changed.statements.items() for s in found]
    numbers = count()
    markers: dict[str, dict[Site, str]] = {}
    for path, site in dict.fromkeys(places):
        markers.setdefault(path, {})[site] = str(folder / f"{MARKER}{next(numbers)}")
    edits = {
        path: finder.probed(path, changed.sources[path], sites, str(folder / LOADED))
        for path, sites in markers.items()
    }

    def taken() -> set[str]:
        found = set(map(str, folder.glob("*")))
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return found

    members = list(_members(receipt))
    runs: dict[Part, Run] = {}
    hits: dict[Part, set[str]] = {}
    with worker.with_files(edits) as sitting:
        taken()
        setup = sitting.set_up(timeout)
        in_setup = {marker.removesuffix(AFAR) for marker in taken()}
        for question_id, part in members if setup.passes else ():
            if part not in runs:
                what = part.file.removesuffix(DOC) or question_id
                worker.options.progress(f"{plan.cycle}: finding the code that {what} runs")
                runs[part] = sitting.run(part, timeout)
                if part.file and not runs[part].passes:
                    # The tests may need others of their file to run first.
                    whole = sitting.run(part._replace(widened=True), timeout)
                    runs[part] = runs[part]._replace(unbuilt=whole.unbuilt)
                hits[part] = taken()
    everywhere = in_setup.union(*hits.values())

    blind = [m for m in members if blindly and runs.get(m[1], Run()).out_of_sight]

    def reach(path: str, marker: str) -> Reach:
        seen = [member for member in members if marker in hits.get(member[1], ())]
        maybe = [m for m in blind if m not in seen and language_of(m[1].file) is language_of(path)]
        # A build serves all that runs after it.
        is_afar = marker in in_setup or marker + AFAR in everywhere
        return Reach(members if is_afar else seen + maybe, frozenset(name for name, _ in seen))

    sites = {(p, site): reach(p, name) for p in markers for site, name in markers[p].items()}
    can_tell = all(mutator_of(path).REPORTS_LOADING for path in changed.sources)
    return Reached(sites, runs, setup, str(folder / LOADED) in everywhere if can_tell else None)


def refuse_if_unbuilt(reached: Reached, plan: Plan) -> None:
    for run in (run for run in (reached.setup, *reached.runs.values()) if run.unbuilt):
        raise Unmet(
            "With probes in it, which show what each question runs, the changed code does not "
            "build. Take any lint or format check out of `setup`, or leave the file out under "
            f"`mutate: {{files: …}}`.\n{run.unbuilt}",
            plan.scaffold.file,
        )


def _members(receipt: Receipt) -> Iterator[Member]:
    for question in receipt.questions:
        names: dict[str, set[str]] = {}
        for test in (test for test in question.tests if test.status == "pass"):
            names.setdefault(key_of(test), set()).add(test.name)
        for key, tests in names.items():
            yield question.question_id, Part(key, frozenset(tests))
    for question in (question for question in receipt.questions if question.witnesses):
        yield question.question_id, Part(question_id=question.question_id)
