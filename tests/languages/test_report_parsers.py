"""TAP and JUnit reports, written from known outcomes and read back, whole and corrupted."""

import tempfile
from itertools import count
from pathlib import Path
from textwrap import indent
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import corrupted, made_of

from xtask.languages.javascript import tap
from xtask.runners import junit
from xtask.runners.base import RunFailed, RunnerExit

NAME_PARTS = ["a", "é", " b", " # SKIP", " #", "\\", "<&>", '"', " ok 1", " {"]
TAP_PARTS = [
    "\n", "    ", "  ", "# Subtest: a\n", "ok 1 - a", "not ok 2 - b", " # SKIP", " # time=1ms", " {", "}\n", "\\#", "\\",
    "1..2\n", "  ---\n", "  ...\n",
]  # fmt: skip
JUNIT_CHILDREN = {
    "pass": ["", "<system-out>&lt;failure/&gt;\x1b</system-out>\n"],
    "fail": ['<failure message="no"/>\n', "<flakyFailure/>\n", "<flakyError/>\n"],
    "error": ["<error>no</error>\n"],
    "skipped": ["<skipped/>\n"],
}


class Outcome(NamedTuple):
    name: str
    status: str
    children: tuple["Outcome", ...] = ()


@st.composite
def tap_outcomes(draw):
    """Nested tests, no two of one name."""
    numbers = count(1)

    def outcome(depth):
        name = f"t{next(numbers)}{draw(made_of(NAME_PARTS, 2))}."
        status = draw(st.sampled_from(["pass", "fail", "skipped"]))
        size = draw(st.integers(0, 2)) if depth < 2 and status != "skipped" else 0
        children = tuple(outcome(depth + 1) for _ in range(size))
        failed_inside = any(child.status == "fail" for child in children)
        return Outcome(name, "fail" if failed_inside else status, children)

    return [outcome(0) for _ in range(draw(st.integers(1, 4)))]


def tap_report(outcomes, message="no"):
    """As node-tap prints it. A failing assertion has `message` in its diagnostic."""
    report = ""
    for number, (name, status, children) in enumerate(outcomes, 1):
        escaped = name.replace("\\", "\\\\").replace("#", "\\#")
        if status == "skipped":
            report += f"ok {number} - {escaped} # SKIP\n"
            continue
        verdict = "ok" if status == "pass" else "not ok"
        if children:
            body = tap_report(children, message)
        elif status == "pass":
            body = "ok 1 - an assertion\n1..1\n"
        else:
            quoted = "".join(f"    {line}\n" for line in message.split("\n"))
            body = f"not ok 1 - an assertion\n  ---\n  message: |\n{quoted}  ...\n1..1\n"
        report += f"# Subtest: {escaped}\n{indent(body, '    ')}"
        report += f"{verdict} {number} - {escaped} # time=1ms\n"
    return f"{report}1..{len(outcomes)}\n"


def flattened(outcomes, parents=()):
    for name, status, children in outcomes:
        yield (*parents, name), status
        yield from flattened(children, (*parents, name))


def states(report):
    return [(case.path, case.status) for case in report.cases]


def passes(paths_and_states):
    return {path[-1] for path, status in paths_and_states if status == "pass"}


@given(tap_outcomes(), st.data())
def test_tap_gives_the_outcomes_and_no_new_pass_when_corrupted(outcomes, data):
    output, expected = tap_report(outcomes), list(flattened(outcomes))
    whole = tap.parse(output)
    assert (states(whole), whole.cut_short, whole.file_failed) == (expected, False, False)
    intruders = ["working...", "noise\n", "  ---\n", "# Subtest: stray\n", "1..1\n", "}\n"]
    damaged = tap.parse(data.draw(corrupted(output, intruders)))
    assert passes(states(damaged)) <= passes(expected)


@given(tap_outcomes(), st.data())
def test_tap_that_lacks_its_end_is_cut_short(outcomes, data):
    lines = tap_report(outcomes).splitlines(keepends=True)
    kept = data.draw(st.sampled_from(range(len(lines))))
    assert not tap.parse("".join(lines)).cut_short
    assert tap.parse("".join(lines[:kept])).cut_short


@given(made_of(TAP_PARTS))
def test_tap_takes_no_result_from_a_failures_message(message):
    outcomes = [Outcome("a", "fail"), Outcome("b", "pass")]
    assert states(tap.parse(tap_report(outcomes, message))) == list(flattened(outcomes))
    reported = message.count("ok ") - message.count("not ok ")
    assert len(passes(states(tap.parse(message)))) <= reported


def read_junit(text):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "junit.xml")
        report.write_bytes(text.encode())
        cases = junit.read(report, RunnerExit(0, ""))
    return [((*case.suites, case.name), case.status) for case in cases]


@given(st.lists(st.sampled_from(list(JUNIT_CHILDREN)), min_size=1, max_size=5), st.data())
def test_junit_gives_the_outcomes_and_nothing_when_cut_off(statuses, data):
    cases, expected = "", []
    for number, status in enumerate(statuses):
        name = f"t{number}{data.draw(made_of(NAME_PARTS, 2))}"
        child = data.draw(st.sampled_from(JUNIT_CHILDREN[status]))
        cases += f"<testcase name={quoteattr(name)}>{child}</testcase>\n"
        expected.append((("suite", name), status))
    report = f'<testsuites>\n<testsuite name="suite">\n{cases}</testsuite>\n</testsuites>'
    assert read_junit(report) == expected
    with pytest.raises(RunFailed):
        read_junit(report[: data.draw(st.integers(0, len(report) - 1))])
