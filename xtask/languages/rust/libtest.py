"""Reads what Rust's test harness prints. Tests share its stdout, so nothing is taken on trust."""

import re
from collections import Counter
from collections.abc import Sequence

from xtask.core.formats import TestStatus

_RESULT = re.compile(
    r"^test (\S+)(?: - should panic(?: with .*)?)? \.\.\. (ok|FAILED|ignored)(?:, .*)?$", re.M
)
_START = re.compile(r"^running \d+ tests?$", re.M)
_SUMMARY = re.compile(
    r"^test result: (?:ok|FAILED)\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored;.*$", re.M
)
STATES: dict[str, TestStatus] = {"ok": "pass", "FAILED": "fail", "ignored": "skipped"}


def listed(output: str) -> list[str]:
    return re.findall(r"^(\S+): test$", output, re.M)


def results(output: str, exit_code: int, names: Sequence[str]) -> dict[str, TestStatus] | None:
    """Each test's state, or None unless the lines, the summary and the exit code all agree."""
    # What failing tests printed is repeated after this line.
    lines = _RESULT.findall(output.partition("\nfailures:\n")[0])
    if sorted(name for name, _ in lines) != sorted(names):
        return None
    states = {name: STATES[word] for name, word in lines}
    counts = Counter(states.values())
    expected = (counts["pass"], counts["fail"], counts["skipped"])
    if _totals(output) != [expected] or bool(exit_code) != bool(counts["fail"]):
        return None
    return states


def single_result(output: str, exit_code: int) -> TestStatus:
    """The state of a test that ran alone, from the exit code and the harness's last word."""
    if exit_code:
        return "fail" if _START.search(output) else "error"
    totals = _totals(output)
    last_line = output.rstrip().rpartition("\n")[2]
    if len(totals) < len(_START.findall(output)) or not _SUMMARY.fullmatch(last_line):
        return "not-run"
    states: dict[tuple[int, ...], TestStatus] = {(1, 0, 0): "pass", (0, 0, 1): "skipped"}
    return states.get(totals[-1], "not-run")


def failed(output: str) -> set[str]:
    """The names that the harness lists before its summary."""
    _, heading, names = output.rpartition("\nfailures:\n")
    return set(re.findall(r"^    (\S+)$", names.partition("\n\n")[0], re.M)) if heading else set()


def failure_count(output: str) -> int:
    """How many tests failed, by the harness's summaries."""
    return sum(failures for _, failures, _ in _totals(output))


def failure_details(output: str) -> dict[str, str]:
    parts = re.split(r"^---- (\S+) stdout ----$", output.rpartition("\nfailures:\n")[0], flags=re.M)
    return {name: text.strip() for name, text in zip(parts[1::2], parts[2::2], strict=True)}


def _totals(output: str) -> list[tuple[int, ...]]:
    return [tuple(map(int, found)) for found in _SUMMARY.findall(output)]
