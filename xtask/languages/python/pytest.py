"""pytest, through a plugin of our own: its JUnit report hides retries and tests known to fail."""

import os
import sys
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

from xtask.core import limits
from xtask.parsing.cases import Case, FileReport
from xtask.runners import base, events
from xtask.runners.base import Job, RunFailed, Runner, RunnerExit, TimedOut
from xtask.runners.batch import Batch

_PLUGINS = Path(__file__).parent / "pytest-plugin"
_OWN_CONFIG_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_CONFIG_FILES = (*_OWN_CONFIG_FILES, "pyproject.toml", "tox.ini", "setup.cfg")
_PASSED, _FAILED, _NO_TESTS = 0, 1, 5
_SEVERITY = ("pass", "skipped", "error", "fail")


def program(job: Job) -> str:
    if folder := base.nearest(job.root, job.file, ".venv/bin/pytest"):
        return str(folder / ".venv/bin/pytest")
    return job.which("pytest", "Install it there, or in the project's `.venv`.")


def project(job: Job) -> Hashable:
    """Files go together if pytest would load the same settings and `conftest.py` files for each."""
    folders = base.folders_above(job.root, job.file)
    return _project_folder(job), *(
        folder for folder in folders if (folder / "conftest.py").exists()
    )


def run(jobs: Sequence[Job]) -> list[FileReport]:
    batch, first = Batch(jobs), jobs[0]
    folder = _project_folder(first)
    flags = ["-p", "xtask_pytest", "--continue-on-collection-errors", "--maxfail=0"]
    flags += ["-o", "cache_dir=$XTASK_CACHE"]
    # The first file only leads pytest to its settings. The plugin says which files are run.
    argv = [program(first), *first.settings.args, *flags, str(first.file)]
    # As under `python -m pytest`: this copy of the code comes before an installed one.
    path = filter(None, [str(folder), first.env.get("PYTHONPATH"), str(_PLUGINS)])
    variables = {"PYTHONPATH": os.pathsep.join(path)}
    ran = _run_warm(batch, argv, folder, variables) or batch.execute(argv, folder, variables)
    if not batch.reports[0].exists() and "while loading conftest" in ran.output:
        return [FileReport.broken(ran.tail, unbuilt=True)] * len(jobs)
    return [_read(job, report, ran) for job, report in zip(jobs, batch.reports, strict=True)]


def _run_warm(
    batch: Batch, argv: Sequence[str], folder: Path, variables: Mapping[str, str]
) -> RunnerExit | None:
    """Runs a lone file in a fork of the pytest that its job keeps, if it can keep one."""
    job, output = batch.jobs[0], batch.folder / "output"
    # Only Linux shows what a run leaves behind.
    if job.warm is None or job.warm.has_setup or sys.platform != "linux":
        return None
    *command, file = argv
    own = {**job.own_variables(), "XTASK_BATCH": str(batch.write_manifest())}
    request = {"file": file, "variables": own, "output": str(output)}
    env = {**job.env, **variables, "XTASK_WARM": str(job.root)}
    # Without settings, a `setup.py` marks pytest's root.
    key = (*command, folder, base.nearest(job.root, job.file, "setup.py"))
    try:
        code = job.warm.ask(
            [*command, "-p", "xtask_warm", file], folder, env, request, job.timeout, key
        )
    except TimeoutError:
        raise TimedOut("The test run timed out.") from None
    if code is None:
        batch.reports[0].unlink(missing_ok=True)
        return None
    if output.is_file() and output.stat().st_size > limits.OUTPUT_BYTES:
        raise TimedOut("The test run went over the output limit.")
    said = output.read_bytes() if output.is_file() else b""
    return RunnerExit(code, said.decode(errors="backslashreplace"))


def _project_folder(job: Job) -> Path:
    return base.nearest(job.root, job.file, *_CONFIG_FILES) or job.root


def _read(job: Job, report: Path, ran: RunnerExit) -> FileReport:
    try:
        written = events.read(report, ran)
    except RunFailed as failure:
        return FileReport.broken(str(failure))
    facts: dict[str, Any] = {key: value for event in written for key, value in event.items()}
    # In a batch each file has a process, and so an exit code, of its own.
    ran = ran._replace(exit=facts.get("exit", ran.exit))
    if "finished" not in facts:
        return FileReport.broken(f"pytest exited {ran.exit} before its end.\n{ran.tail}")
    if "unbuilt" in facts:
        return FileReport.broken(facts["unbuilt"], unbuilt=True)
    if "file_skipped" in facts:
        return FileReport(rest="skipped")
    cut_short = ran.exit not in (_PASSED, _FAILED, _NO_TESTS) or "interrupted" in facts
    detail = f"The run ended early.\n{ran.tail}" if cut_short else ""
    cases = _worst_of_each([events.case(job, event) for event in written if "path" in event])
    result = FileReport(cases, detail=detail, cut_short=cut_short)
    return result if ran.exit == _NO_TESTS else base.reconciled([result], ran)[0]


def _worst_of_each(steps: list[Case]) -> list[Case]:
    """One case for each test, from all of its steps: setup, call and teardown, at each attempt."""
    cases: dict[tuple[str, ...], Case] = {}
    for step in steps:
        *classes, name = step.path
        if (function := name.partition("[")[0]) != name:
            step = step._replace(declared_as=(*classes, function))
        worst = cases.setdefault(step.path, step)
        if step.status == "pass" and worst.status in ("fail", "error"):
            # A subtest failed, or an earlier attempt did.
            cases[step.path] = worst._replace(status="fail")
        elif _SEVERITY.index(step.status) > _SEVERITY.index(worst.status):
            cases[step.path] = step
    asserted = {step.path for step in steps if step.asserted}
    return [case._replace(asserted=path in asserted) for path, case in cases.items()]


RUNNER = Runner(program, run, project, shares_a_process=True)
