"""Rust's doc tests, through `cargo test --doc`."""

import os
import re
from collections.abc import Iterator

from xtask.core.formats import TestStatus
from xtask.languages.rust import builds, crates, libtest, panics
from xtask.parsing.cases import Case, FileReport
from xtask.runners.base import Job, RunFailed, Runner, one_by_one, reconciled

# `test src/lib.rs - Bucket::take (line 12) - compile ... ok`
_RESULT = re.compile(r"^test (.+?) - .*\(line (\d+)\)( - [\w ]+)? \.\.\. (ok|FAILED|ignored)", re.M)
_HEADING = re.compile(r"^---- (.+?) - .*\(line (\d+)\) stdout ----$", re.M)


def _run(job: Job) -> FileReport:
    libraries = [place.target for place in crates.places(job) if place.target.kind == "lib"]
    if not libraries:
        raise RunFailed("cargo runs the doc tests of a library only, and none has this file.")
    library = libraries[0]
    path = os.path.relpath(os.path.realpath(job.file), library.workspace)
    flags = [*builds.package_flags(job, library), *job.settings.args]
    argv = [crates.cargo(job), "test", "--doc", *flags]
    # rustdoc splits a filter at its spaces, and takes every test that has one of the parts.
    ran = job.execute([*argv, "--", "--format", "pretty", path], library.workspace)
    if "\nrunning " not in ran.output:
        return FileReport.broken(ran.tail, unbuilt="could not compile" in ran.output)
    # What a failing test printed is repeated further down, so the first line for each counts.
    results: dict[tuple[str, int], TestStatus] = {}
    for file, line, mode, word in _RESULT.findall(ran.output):
        only_built = mode == " - compile" and word == "ok"
        results.setdefault((file, int(line)), "skipped" if only_built else libtest.STATES[word])
    if libtest.failure_count(ran.output) != list(results.values()).count("fail"):
        return FileReport.broken(f"The doc tests' results do not add up.\n{ran.tail}")
    asserted = {
        line
        for file, line, output in _failures(ran.output)
        if file == path and panics.asserted_in_example(job, library, line, output)
    }
    cases = [
        Case(
            test.path,
            status,
            test.head[0],
            ran.tail if status == "fail" else "",
            asserted=test.line in asserted,
        )
        for test in job.source.declarations
        if (status := results.get((path, test.line)))
    ]
    report = FileReport(cases)
    return report if "fail" in results.values() else reconciled([report], ran)[0]


def _failures(output: str) -> Iterator[tuple[str, int, str]]:
    """The file and line of each example that failed, and what it printed."""
    parts = _HEADING.split(output)
    return zip(parts[1::3], map(int, parts[2::3]), parts[3::3], strict=True)


RUNNER = Runner(crates.cargo, one_by_one(_run))
