"""Python's doc tests, through `pytest --doctest-modules`."""

from collections.abc import Hashable, Sequence

from xtask.languages.python import pytest
from xtask.parsing.cases import FileReport
from xtask.runners.base import Job, one_by_one

SHARES_A_PROCESS = False
HAS_WORKERS = False


def program(job: Job) -> str:
    return pytest.program(job)


def project(job: Job) -> Hashable:
    return job.file


def run(jobs: Sequence[Job]) -> list[FileReport]:
    return one_by_one(_run, jobs)


def _run(job: Job) -> FileReport:
    settings = job.settings._replace(args=(*job.settings.args, "--doctest-modules"))
    [report] = pytest.run([job._replace(settings=settings)])
    module = job.file.parent.name if job.file.stem == "__init__" else job.file.stem
    # pytest names each by its dotted path, from the module's packages on.
    paths = {}
    for test in job.source.declarations:
        item = (*test.path[:-1], test.path[-1].partition(" ")[0])
        paths[".".join((module,) if item == ("module",) else (module, *item))] = test.path
    cases = []
    for case in report.cases:
        parts = case.path[-1].split(".")
        endings = (".".join(parts[start:]) for start in range(len(parts)))
        if path := next((paths[ending] for ending in endings if ending in paths), None):
            cases.append(case._replace(path=path))
    return report._replace(cases=cases)
