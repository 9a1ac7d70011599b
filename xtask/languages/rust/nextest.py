"""Places the results of a JUnit report on Rust files, by the names that nextest gives them."""

from collections.abc import Sequence

from xtask.languages.rust import crates, panics
from xtask.runners.base import Job
from xtask.runners.junit import Reported
from xtask.runners.placing import Placed


def place(job: Job, reported: Sequence[Reported]) -> Placed:
    """nextest gives libtest's names, with the binary's id as the class."""
    cases = [
        case._replace(
            status=result.status,
            detail=result.detail,
            asserted=result.failed and panics.asserted(job, compiled.target, result.output),
        )
        for compiled in crates.places(job)
        for result in reported
        if result.classname == compiled.target.binary_id and (case := compiled.case(result.name))
    ]
    binaries = {target.binary_id for target in crates.targets(job)}
    failures = (result for result in reported if result.failed)
    return Placed(cases, [f for f in failures if not f.name or f.classname not in binaries])
