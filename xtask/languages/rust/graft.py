"""Carries the tests inside a Rust source file over to its old version, without the code around."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from xtask.languages.base import Write
from xtask.languages.rust import crates, outline
from xtask.languages.rust.crates import Place
from xtask.languages.rust.outline import Item
from xtask.runners.base import Job, RunFailed

_TEST = re.compile(rb"#\[[\w:]*test\b")


def graft(job: Job, today: Path, base: Path, write: Write) -> bool:
    """Carries the tests of the job's file between two top folders. False if its package is new."""
    try:
        places = crates.places(job)
    except RunFailed:
        return True
    carried = True
    for place in places:
        if (base / os.path.relpath(place.target.folder, today) / "Cargo.toml").exists():
            _carry(today, base, place, crates.modules(job, place.target), write)
        else:
            carried = False
    return carried


def _carry(today: Path, base: Path, place: Place, modules: list[Place], write: Write) -> None:
    """Carries the tests as one target compiles them. `modules` are all of that target's."""

    def put(file: str, data: bytes) -> None:
        if not (path := os.path.relpath(file, today)).startswith(".."):
            write(base, path, data)

    def below(file: str, item: Item) -> list[Place]:
        return [m for m in modules if any((s.file, s.start) == (file, item.start) for s in m.steps)]

    def carry_from(file: str, wanted: Callable[[Item], bool], *, replace_all: bool) -> None:
        new = Path(file).read_bytes()
        items = list(_outermost(new, wanted))
        path = os.path.relpath(file, today)
        old = (base / path).read_bytes() if (base / path).is_file() else b""
        put(file, _grafted(old, new, items, replace_all=replace_all))
        for item in (item for item in items if item.only_in_tests):
            for module in below(file, item):
                put(module.file, Path(module.file).read_bytes())

    for step in place.steps:

        def needed(item: Item, file: str = step.file, start: int = step.start) -> bool:
            """The `mod` that leads on, and helpers. Other tests might not build at the base."""
            sources = [Path(module.file).read_bytes() for module in below(file, item)]
            has_tests = item.is_test or any(map(_TEST.search, [item.node.text or b"", *sources]))
            return item.start == start or (item.only_in_tests and not has_tests)

        carry_from(step.file, needed, replace_all=False)
    data = Path(place.file).read_bytes()
    only_tests = place.target.kind == "test" or re.search(rb"^#!\[cfg\(test\)\]", data, re.M)
    if only_tests or any(step.only_in_tests for step in place.steps):
        put(place.file, data)
    else:
        carry_from(place.file, lambda item: item.only_in_tests, replace_all=True)


def _grafted(old: bytes, new: bytes, items: list[Item], *, replace_all: bool) -> bytes:
    def identity(item: Item) -> tuple[object, ...]:
        return item.modules, item.node.type, item.name or item.node.text

    before = list(outline.items(outline.parse(old)))
    present = {identity(item): item for item in before}
    bodies = {(*item.modules, item.name): body for item in before if (body := item.body)}
    incoming = {identity(item) for item in items if item.only_in_tests}
    outgoing = _outermost(
        old, lambda item: identity(item) in incoming or (replace_all and item.only_in_tests)
    )
    edits = [(item.start, _end(old, item), b"") for item in outgoing]
    for item in items:
        twin = present.get(identity(item))
        if twin and not item.only_in_tests:
            continue
        text = new[item.start : _end(new, item)]
        depth = next((n for n in range(len(item.modules), 0, -1) if item.modules[:n] in bodies), 0)
        for module in reversed(item.modules[depth:]):
            text = b"mod %s {\n%s\n}" % (module.encode(), text)
        at = bodies[item.modules[:depth]].end_byte - 1 if depth else len(old)
        siblings = [other.start for other in before if other.modules == item.modules]
        if twin:
            at = twin.start
        elif siblings and (
            item.node.type == "macro_definition" or "#[macro_use]" in item.attributes
        ):
            # A macro is only known below its definition.
            at = siblings[0]
        edits.append((at, at, b"\n%s\n" % text))
    parts, position = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
        parts += [old[position:start], text]
        position = max(position, end)
    return b"".join([*parts, old[position:]])


def _outermost(data: bytes, wanted: Callable[[Item], bool]) -> Iterator[Item]:
    reached = 0
    for item in outline.items(outline.parse(data)):
        if item.start >= reached and wanted(item):
            reached = item.node.end_byte
            yield item


def _end(data: bytes, item: Item) -> int:
    """The grammar leaves the semicolon out of a macro call."""
    end = item.node.end_byte
    return end + (data[end : end + 1] == b";")
