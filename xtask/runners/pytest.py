"""pytest, through its JUnit report."""

import os

from xtask.discovery.cases import Case, FileReport
from xtask.runners import junit
from xtask.runners.base import Job, nearest, reconciled

_NO_TESTS = 5
_SEVERITY = ("pass", "skipped", "error", "fail")


def program(job: Job) -> str:
    if folder := nearest(job.root, job.file, ".venv/bin/pytest"):
        return str(folder / ".venv/bin/pytest")
    return job.which("pytest", "Install it there, or in the project's `.venv`.")


def run(job: Job) -> FileReport:
    report = job.scratch / "report.xml"
    folder = nearest(job.root, job.file, "pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")
    folder = folder or job.root
    flags = [f"--junitxml={report}", "--continue-on-collection-errors", "--maxfail=0"]
    flags += ["-o", "junit_family=xunit1", "-o", f"cache_dir={job.scratch / 'cache'}"]
    argv = [program(job), *job.settings.args, *flags, str(job.file)]
    # As under `python -m pytest`: this copy of the code comes before an installed one.
    path = os.pathsep.join(filter(None, [str(folder), job.env.get("PYTHONPATH")]))
    ran = job.execute(argv, folder, PYTHONPATH=path)
    if not report.exists() and "while loading conftest" in ran.output:
        return FileReport.broken(ran.tail, unbuilt=True)
    cases: dict[tuple[str, ...], Case] = {}
    cut_short = ran.exit not in (0, 1, _NO_TESTS) or "_pytest.outcomes.Exit" in ran.output
    for reported in junit.read(report, ran):
        if not reported.name:
            cut_short = True
        elif not reported.classname:
            # The module itself: it was skipped, or it did not load.
            broken = FileReport.broken(reported.detail, unbuilt=True)
            return FileReport(rest="skipped") if reported.status == "skipped" else broken
        else:
            # A test that fails, and whose teardown fails too, is reported twice.
            case = _case(reported, job.file.stem)
            pair = (cases.get(case.path, case), case)
            cases[case.path] = max(pair, key=lambda one: _SEVERITY.index(one.status))
    detail = f"The run ended early.\n{ran.tail}" if cut_short else ""
    result = FileReport(list(cases.values()), detail=detail, cut_short=cut_short)
    return result if ran.exit == _NO_TESTS else reconciled(result, ran)


def _case(reported: junit.Reported, module: str) -> Case:
    classes = f".{reported.classname}.".rpartition(f".{module}.")[2].split(".")[:-1]
    function = reported.name.partition("[")[0]
    declared_as = (*classes, function) if function != reported.name else None
    path = (*classes, reported.name)
    return Case(path, reported.status, detail=reported.detail, declared_as=declared_as)
