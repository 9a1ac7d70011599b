"""vitest, through a reporter of our own: its JSON report leaves out the failures of hooks."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path

from xtask.languages.javascript import npm
from xtask.languages.javascript.npm import Start
from xtask.parsing.cases import FileReport
from xtask.runners import events
from xtask.runners.base import Job, Runner, RunnerExit, TimedOut
from xtask.runners.batch import Batch


def program(job: Job) -> str:
    return npm.installed(job, ".bin/vitest")


def project(job: Job) -> tuple[Start, ...]:
    return npm.starts(job, "vitest", _settings_in)


def run(jobs: Sequence[Job]) -> list[FileReport]:
    left_out = "vitest did not run this file. Check its `include`."
    return npm.run_in_turn(project(jobs[0]), jobs, _run, left_out)


def _settings_in(folder: Path) -> str | None:
    if npm.config_files(folder, "vitest.workspace", "vitest.projects"):
        return "projects:"
    files = npm.config_files(folder, "vitest.config", "vite.config")
    return files[0].read_text(errors="replace") if files else None


def _run(start: Start, jobs: Sequence[Job]) -> list[FileReport | None]:
    batch, first = Batch(jobs), jobs[0]
    # Some files alone cannot meet a threshold that is set for the whole project.
    flags = [*start.flags, *first.settings.args, "--coverage.enabled=false"]
    only = npm.name_filter("--testNamePattern", first.only or ())
    argv = [program(first), "run", *(str(job.file) for job in jobs), *flags, *only]
    argv.append(f"--reporter={_reporter()}")
    ran = _run_warm(batch, start, flags, only) or batch.execute(argv, start.folder)
    return events.file_reports(jobs, [events.read(path, ran) for path in batch.reports], ran)


def _reporter() -> str:
    """Our reporter as a URL, which Node loads. vite may refuse a path outside the project."""
    module = f'export {{ default }} from "{(npm.SCRIPTS / "vitest-reporter.mjs").as_uri()}";'
    return f"data:text/javascript;base64,{base64.b64encode(module.encode()).decode()}"


def _run_warm(batch: Batch, start: Start, flags: list[str], only: list[str]) -> RunnerExit | None:
    """Runs a lone file in the vitest that its job keeps, if that gives a report."""
    job = batch.jobs[0]
    if job.warm is None or not job.only:
        return None
    manifest = str(batch.write_manifest())
    script, real = str(npm.SCRIPTS / "vitest-warm.mjs"), os.path.realpath(program(job))
    request = {"manifest": manifest, "pattern": "".join(only).partition("=")[2]}
    env = {**job.env, "XTASK_BATCH": manifest}
    try:
        code = job.warm.ask(
            [npm.node(job), script, real, *flags], start.folder, env, request, job.timeout
        )
    except TimeoutError:
        raise TimedOut("The test run timed out.") from None
    if code is not None and batch.reports[0].is_file():
        return RunnerExit(code, "")
    batch.reports[0].unlink(missing_ok=True)
    return None


RUNNER = Runner(program, run, project, shares_a_process=True, has_workers=True, module="vitest")
