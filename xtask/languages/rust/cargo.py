"""cargo test. One build serves many files, and each file's tests run in a process of their own."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress

from xtask.core.formats import TestStatus
from xtask.languages.rust import builds, crates, libtest, panics
from xtask.languages.rust.crates import Place
from xtask.parsing.cases import Case, FileReport
from xtask.runners.base import Job, RunFailed, Runner, RunnerExit, one_by_one

# Well within the system's limit on a command's arguments.
_NAMES_AT_ONCE = 2000


def project(job: Job) -> Hashable:
    """The file's workspace. A file whose workspace cannot be read stands alone."""
    with suppress(RunFailed):
        for place in crates.places(job):
            return place.target.workspace
    return job.file


def run(jobs: Sequence[Job]) -> list[FileReport]:
    # Whatever fails here fails again for the files that it concerns, and is reported for those.
    with suppress(RunFailed):
        targets = (place.target for job in jobs for place in crates.places(job))
        builds.build(jobs[0], [target for target in dict.fromkeys(targets) if target.harness])
    return one_by_one(_run)(jobs)


def _run(job: Job) -> FileReport:
    try:
        places = crates.places(job)
    except crates.NoPackage as error:
        return FileReport.broken(str(error), unbuilt=True)
    if not places:
        return FileReport(detail="No target compiles this file. Is a `mod` item missing?")
    runs = [_run_in(job, place) for place in places]
    cases = [case for run in runs for case in run.cases]
    if broken := next((run for run in runs if run.rest == "error"), None):
        # The same test in two targets is two tests, and one's pass does not cover the other.
        unseen = [
            case._replace(status="error", detail=broken.detail, asserted=False) for case in cases
        ]
        return broken._replace(cases=cases + unseen)
    switched_off = not cases and all(place.conditional for place in places)
    return FileReport(cases, "skipped" if switched_off else "not-run")


def _run_in(job: Job, place: Place) -> FileReport:
    target = place.target
    if not target.harness:
        return FileReport.broken(
            f"The target `{target.name}` has `harness = false`, so cargo gives no result for each "
            "test. Run it as a witness, or through a runner `command` that writes JUnit."
        )
    listing = job.memo.get(("list", target, job.settings), lambda: _start(job, place, "--list"))
    if listing.exit:
        if "requires the features" in listing.output:
            return FileReport.broken(
                f"The target `{target.name}` needs features. Add them to the scaffold: "
                f'runners: {{cargo: {{args: [--features, "{",".join(target.features)}"]}}}}'
            )
        return FileReport.broken(listing.tail, unbuilt="could not compile" in listing.output)
    if old_program := builds.build_programs(job, target):
        return FileReport.broken(old_program, unbuilt=True)
    every = libtest.listed(listing.output)
    in_file = {name: case for name in every if (case := place.case(name))}
    names = [
        n for n, case in in_file.items() if not job.only or job.source.name(case.path) in job.only
    ]
    step = len(names) if len(names) == len(every) else _NAMES_AT_ONCE
    declared = {test.path for test in job.source.declarations if test.kind == "test"}
    cases = [
        _declared_as(in_file[name], declared)._replace(
            status=status,
            detail=detail,
            asserted=status == "fail" and panics.asserted(job, target, detail),
        )
        for start in range(0, len(names), step or 1)
        for name, status, detail in _results(job, place, names[start : start + step], len(every))
    ]
    return FileReport(cases)


def _results(
    job: Job, place: Place, names: list[str], total: int
) -> Iterator[tuple[str, TestStatus, str]]:
    """Each test's result. After a crash, or output that does not add up, they are run in halves."""
    chosen = [] if len(names) == total else ["--exact", *names]
    ran = _start(job, place, *chosen)
    if "could not compile" in ran.output and "\nrunning " not in ran.output:
        raise RunFailed(ran.tail)
    details = libtest.failure_details(ran.output)
    if states := libtest.results(ran.output, ran.exit, names):
        yield from ((name, states[name], details.get(name, "")) for name in names)
    elif len(names) == 1:
        yield names[0], libtest.single_result(ran.output, ran.exit), ran.tail
    else:
        step = min((len(names) + 1) // 2, _NAMES_AT_ONCE)
        parts = (names[start : start + step] for start in range(0, len(names), step))
        apart = [result for part in parts for result in _results(job, place, part, total)]
        # A failure that was seen stands, even if it only comes when the tests run together.
        failed = libtest.failed(ran.output)
        explained = (
            not ran.exit or failed or any(result[1] in ("fail", "error") for result in apart)
        )
        for name, status, detail in apart:
            if name in failed and status != "fail":
                yield name, "fail", details.get(name, "")
            elif status == "pass" and not explained:
                yield name, "error", f"These tests pass apart, but not together.\n{ran.tail}"
            else:
                yield name, status, detail


def _start(job: Job, place: Place, *harness_flags: str) -> RunnerExit:
    argv, folder, env = builds.binary(job, place.target)
    return job.execute([*argv, "--format", "pretty", *harness_flags], folder, env)


def _declared_as(case: Case, declared: set[tuple[str, ...]]) -> Case:
    """Ties a case to its function, which rstest and its kin turn into a module of cases."""
    outer = (case.path[:depth] for depth in range(len(case.path) - 1, 0, -1))
    function = next((path for path in outer if path in declared), None)
    return case if case.path in declared else case._replace(declared_as=function)


RUNNER = Runner(crates.cargo, run, project)
