"""Finds which evidence runs each mutation.

A probe makes a folder when its statement runs. It raises nothing, so no `catch` can hide it, and
needs no variable, so it works in any process that a test starts.
"""

from collections.abc import Iterator
from typing import NamedTuple

from xtask.core.errors import Unmet
from xtask.core.model import Receipt
from xtask.discovery.declarations import key_of
from xtask.discovery.mutations import finder
from xtask.discovery.mutations.model import LOADED, Site
from xtask.evidence.plan import Plan
from xtask.proof.generated.changed import Changed
from xtask.proof.generated.worker import Part, Run, Worker


class Reached(NamedTuple):
    """By mutation id, the parts of each question that run it. `runs` are those of the parts."""

    parts: dict[str, list[tuple[str, Part]]]
    runs: dict[Part, Run]
    setup: Run
    loaded: bool

    def questions(self, mutation_id: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name, _ in self.parts[mutation_id]))


def probe(worker: Worker, plan: Plan, receipt: Receipt, changed: Changed) -> Reached:
    folder, timeout = worker.copy.beside("probes"), plan.scaffold.timeout
    folder.mkdir()
    markers: dict[str, dict[Site, str]] = {}
    for mutation in changed.mutations:
        markers.setdefault(mutation.file, {}).setdefault(mutation.site, str(folder / mutation.id))
    edits = {
        path: finder.probed(path, changed.sources[path], own, str(folder / LOADED))
        for path, own in markers.items()
    }

    def taken() -> set[str]:
        found = list(folder.iterdir())
        for marker in found:
            marker.rmdir()
        return set(map(str, found))

    parts = list(_parts(receipt))
    runs: dict[Part, Run] = {}
    hits: dict[Part, set[str]] = {}
    with worker.with_files(edits) as sitting:
        setup = _built(sitting.set_up(timeout), plan)
        taken()
        for question_id, part in parts:
            if part not in runs:
                worker.options.progress(f"{plan.cycle}: finding the code that {question_id} runs")
                run = runs[part] = sitting.run(part, timeout)
                if part.file and not run.passes:
                    # The tests may need others of their file to run first.
                    run = sitting.run(part._replace(widened=True), timeout)
                _built(run, plan)
                hits[part] = taken()
    reaching = {
        mutation.id: [
            pair for pair in parts if markers[mutation.file][mutation.site] in hits[pair[1]]
        ]
        for mutation in changed.mutations
    }
    return Reached(reaching, runs, setup, any(str(folder / LOADED) in own for own in hits.values()))


def _parts(receipt: Receipt) -> Iterator[tuple[str, Part]]:
    for question in receipt.questions:
        names: dict[str, set[str]] = {}
        for test in (test for test in question.tests if test.status == "pass"):
            names.setdefault(key_of(test), set()).add(test.name)
        yield from ((question.question_id, Part(key, frozenset(own))) for key, own in names.items())
    for question in (question for question in receipt.questions if question.witnesses):
        yield question.question_id, Part(question_id=question.question_id)


def _built(run: Run, plan: Plan) -> Run:
    if run.unbuilt:
        raise Unmet(
            "With probes in it, which show what each question runs, the changed code does not "
            "build. Take any lint or format check out of `setup`, or leave the file out under "
            f"`mutate: {{files: …}}`.\n{run.unbuilt}",
            plan.scaffold.file,
        )
    return run
