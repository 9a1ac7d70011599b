"""Whether a Rust test failed by an assertion. A panic has no type, so its place must tell."""

import os
import re
import textwrap
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from xtask.languages.rust import crates, outline
from xtask.languages.rust.crates import CargoTarget
from xtask.parsing import syntax
from xtask.runners.base import Job

_PANIC = re.compile(r"^thread '.*' (?:\(\d+\) )?panicked at (.+):(\d{1,9}):(\d{1,9}):$", re.M)
# `should_panic` and `compile_fail`
_UNMET = re.compile(
    r"^(?:note: (?:test did not panic as expected|panic did not contain expected string)"
    r"|Test (?:executable succeeded|compiled successfully), but it's marked)",
    re.M,
)
# A bare `unwrap()` is none: like `?`, it only passes on the failure of the code.
_ASSERTION = re.compile(
    r"(?:\w+::)*(?:\w*assert\w*\s*[!(]|(?:panic|unreachable)\s*!|(?:expect|expect_err|unwrap_err)\()"
)
_CALL = re.compile(r"(?:\w+::)*(\w+)\s*([!(])")


class _Panic(NamedTuple):
    """A place. `line` and `column` count from 0, the column in characters."""

    file: Path
    line: int
    column: int


def asserted(job: Job, target: CargoTarget, output: str) -> bool:
    """Takes what one failed test printed."""
    panics = _panics(target, output)
    return bool(_UNMET.search(output)) or any(_is_asserted(job, target, p) for p in panics)


def asserted_in_example(job: Job, target: CargoTarget, line: int, output: str) -> bool:
    """The same of the doc test on this line. Of a panic there, rustdoc keeps only the column."""
    example = _example(job.file, line)
    return bool(_UNMET.search(output)) or any(
        _ASSERTION.match(text, panic.column) and not re.search(r"\w$", text[: panic.column])
        for panic in _panics(target, output)
        if _is_in_an_example(job, panic)
        for text in example
    )


def _panics(target: CargoTarget, output: str) -> Iterator[_Panic]:
    for file, line, column in dict.fromkeys(_PANIC.findall(output)):
        yield _Panic(target.workspace / file, int(line) - 1, int(column) - 1)


def _is_asserted(job: Job, target: CargoTarget, panic: _Panic) -> bool:
    node, text = _source_at(panic)
    if node is None or not _is_test_code(job, target, panic.file, node):
        return False
    call = _CALL.match(text)
    return bool(_ASSERTION.match(text) or (call and _is_a_helper(job, target, call[1], call[2])))


def _is_a_helper(job: Job, target: CargoTarget, name: str, sign: str) -> bool:
    """True of a macro or function of the tests whose panics are placed where it is called."""
    kind = "macro_definition" if sign == "!" else "function_item"
    for file in (Path(place.file) for place in crates.modules(job, target)):
        data = crates.read_file(file)
        if name.encode() not in data:
            continue
        for node in syntax.by_keyword(outline.parse(data), name.encode(), {kind}):
            is_placed = sign == "!" or "#[track_caller]" in outline.item_of(node).attributes
            if is_placed and _is_test_code(job, target, file, node):
                return True
    return False


def _is_test_code(job: Job, target: CargoTarget, file: Path, node: Node) -> bool:
    real = os.path.realpath(file)
    path = os.path.relpath(real, os.path.realpath(job.root))
    if path.startswith("../"):
        return False
    places = [place for place in crates.modules(job, target) if place.file == real]
    return (
        job.is_test_code(path)
        or any(step.only_in_tests for place in places for step in place.steps)
        or any(outline.item_of(outer).only_in_tests for outer in syntax.outwards(node))
    )


def _is_in_an_example(job: Job, panic: _Panic) -> bool:
    """rustdoc names a file of its own, or the documented one with a line that means nothing."""
    if os.path.realpath(panic.file) != os.path.realpath(job.file):
        return panic.file.name.startswith("doctest_")
    node, _ = _source_at(panic)
    return node is None or all(outer.type != "block" for outer in syntax.outwards(node))


def _example(file: Path, line: int) -> list[str]:
    """The lines of an example as rustdoc compiles them."""
    rest = (
        text.lstrip()
        for text in crates.read_file(file).decode(errors="replace").split("\n")[line - 1 :]
    )
    comment = [text[3:] for text in takewhile(lambda text: text[:3] in ("///", "//!"), rest)]
    block = comment[:1] + list(takewhile(lambda text: "```" not in text, comment[1:]))
    return [re.sub(r"^\s*# ", "", text) for text in textwrap.dedent("\n".join(block)).split("\n")]


def _source_at(panic: _Panic) -> tuple[Node | None, str]:
    """The token that begins at the place, if one does, and the rest of its line."""
    data = crates.read_file(panic.file)
    lines = data.split(b"\n")
    if not 0 <= panic.line < len(lines):
        return None, ""
    text = lines[panic.line].decode(errors="replace")
    start = sum(len(line) + 1 for line in lines[: panic.line]) + len(text[: panic.column].encode())
    node = outline.parse(data).descendant_for_byte_range(start, start + 1)
    return (node, text[panic.column :]) if node and node.start_byte == start else (None, "")
