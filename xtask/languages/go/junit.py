"""Reads Go's names in the JUnit report of a scaffold's own command, such as gotestsum."""

from collections.abc import Sequence

from xtask.languages.go.names import FileNames
from xtask.languages.go.outline import TEST_FILE
from xtask.languages.go.runner import read_package
from xtask.runners import placing
from xtask.runners.base import Job
from xtask.runners.junit import Reported


def place(job: Job, reported: Sequence[Reported]) -> placing.Placed:
    """What any report gives the file, with each subtest under the test that started it."""
    placed = placing.place(job, reported)
    siblings = sorted(file.name for file in job.file.parent.glob(f"*{TEST_FILE}"))
    file = FileNames(job.source, read_package(job, [job.file.name, *siblings]))
    known = {result.name for result in reported}
    cases = []
    for case in placed.cases:
        whole = case._replace(path=_path("/".join(case.path), known), declared_as=None, flat=False)
        cases += list(file.tied(whole)) or [case]
    return placed._replace(cases=cases)


def _path(name: str, known: set[str]) -> tuple[str, ...]:
    """A subtest's own name may hold slashes."""
    first, *rest = name.split("/")
    path = [first]
    for part in rest:
        is_a_test = len(path) == 1 or "/".join(path) in known
        path[-1:] = [path[-1], part] if is_a_test else [f"{path[-1]}/{part}"]
    return tuple(path)
