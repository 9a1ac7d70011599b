"""The one JSON object that every command prints under `--json`."""

from collections.abc import Iterable
from typing import Any

from xtask.core.model import Problem


def envelope(
    cycles: list[dict[str, Any]],
    problems: Iterable[Problem],
    warnings: Iterable[Problem],
    exit_code: int,
) -> dict[str, Any]:
    return {
        "format": 1,
        "cycles": cycles,
        "problems": list(map(_problem, problems)),
        "warnings": list(map(_problem, warnings)),
        "exit": exit_code,
    }


def _problem(problem: Problem) -> dict[str, Any]:
    return {"file": problem.file, "line": problem.line, "message": problem.message}
