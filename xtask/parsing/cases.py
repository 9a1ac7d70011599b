"""What a runner reports of one file."""

from collections.abc import Sequence
from typing import NamedTuple

from xtask.core.formats import TestStatus


class Case(NamedTuple):
    """One result from a runner.

    `declared_as` is the declaration's path where the runner adds to it. A `suite` is no test, but
    its state explains those inside it. A `doubtful` case may be an assertion, so it counts only if
    the source declares it. A `flat` case comes without its suites. A `flaky` one was run again
    after it failed, and an `expected_failure` is marked as known to fail. It is `asserted` if
    an assertion of the test failed, and not only the code under test. A `screenshot` is a PNG of
    what it showed when it failed.
    """

    path: tuple[str, ...]
    status: TestStatus
    position: tuple[int, int] | None = None
    detail: str = ""
    declared_as: tuple[str, ...] | None = None
    suite: bool = False
    doubtful: bool = False
    flat: bool = False
    flaky: bool = False
    expected_failure: bool = False
    asserted: bool = False
    screenshot: bytes = b""


class FileReport(NamedTuple):
    """All that a runner reported of one test file.

    `rest` is the state of declared tests that have no case. `file_failed` means a failure that
    belongs to no one test, `cut_short` that the run ended early, and `unbuilt` that the file did
    not build or load. It is `focused` if the runner saw a `.only`, and `timed_out` if we
    stopped it. It is `left_out` if the runner's settings do not take it. It is `out_of_sight`
    if its tests ran code where no probe reports, as in a browser. `no_tests` are the indexes
    of declarations that only look like tests.
    """

    cases: Sequence[Case] = ()
    rest: TestStatus = "not-run"
    detail: str = ""
    file_failed: bool = False
    cut_short: bool = False
    unbuilt: bool = False
    focused: bool = False
    timed_out: bool = False
    left_out: bool = False
    out_of_sight: bool = False
    no_tests: frozenset[int] = frozenset()

    @classmethod
    def broken(cls, detail: str, *, unbuilt: bool = False) -> "FileReport":
        return cls(rest="error", detail=detail, unbuilt=unbuilt)
