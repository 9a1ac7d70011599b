"""Annotations and the step summary under GitHub Actions."""

import os
from collections.abc import Sequence
from pathlib import Path

from xtask.core import digest
from xtask.core.model import Problem
from xtask.render import escape


def active() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def is_in_a_merge_queue() -> bool:
    return os.environ.get("GITHUB_EVENT_NAME") == "merge_group"


def annotation(level: str, problem: Problem, root: Path | None) -> str:
    properties = []
    if problem.file:
        path = problem.file
        workspace = os.environ.get("GITHUB_WORKSPACE")
        if root and workspace and root.is_relative_to(os.path.realpath(workspace)):
            path = os.path.relpath(root / path, os.path.realpath(workspace))
        properties.append("file=" + _escaped(path).replace(":", "%3A").replace(",", "%2C"))
        properties += [f"line={problem.line}"] if problem.line else []
    return f"::{level} {','.join(properties)}".rstrip() + f"::{_escaped(problem.message)}"


def append_summary(title: str, rows: Sequence[Sequence[str]]) -> None:
    """Adds a table to the step summary. The first row is its head."""
    if len(rows) < 2:
        return
    head, *body = (" | ".join(escape.text(cell, in_table=True) for cell in row) for row in rows)
    lines = [head, " | ".join(["---"] * len(rows[0])), *body]
    add_to_summary(f"### {title}\n\n" + "".join(f"| {line} |\n" for line in lines))


def add_to_summary(markdown: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(f"\n{markdown}")


def _escaped(text: str) -> str:
    return digest.visible(text, lines=True).replace("%", "%25").replace("\n", "%0A")
