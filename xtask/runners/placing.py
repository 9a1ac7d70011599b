"""Decides which results of a JUnit report are those of one test file.

A pass counts only where it is surely this file's. A failure counts unless it is surely another's.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from xtask.core import limits
from xtask.parsing.cases import Case
from xtask.parsing.declarations import SourceFile
from xtask.runners import failures
from xtask.runners.base import Job
from xtask.runners.junit import Reported
from xtask.system import files
from xtask.system.tree import Tree

# Whose a result is. A `shared` one belongs to one of several files, with this one among them.
_Owner = Literal["this", "other", "shared", "unknown"]
_UNSURE = "No case of the report is surely this one. Put `{files}` in the runner's command."


class Placed(NamedTuple):
    """A file's cases, the failures that may or may not be its own, and why a test has no case."""

    cases: list[Case]
    unplaced: list[Reported]
    why_none: str = ""


Placer = Callable[[Job, Sequence[Reported]], Placed]


def place(job: Job, reported: Sequence[Reported]) -> Placed:
    names, alone = _Names(job.source), "{files}" in job.settings.command
    cases, unplaced = [], []
    for result in reported:
        owner = _by_label(job, result) or ("this" if alone else _by_name(job, result, names))
        if result.name and (owner == "this" or (owner == "shared" and result.failed)):
            asserted = failures.asserted(job, result.failures)
            cases.append(names.case(result)._replace(asserted=asserted))
        elif owner != "other" and result.failed:
            unplaced.append(result)
    return Placed(cases, unplaced, "" if alone else _UNSURE)


def _by_label(job: Job, result: Reported) -> _Owner | None:
    """The owner, if the result's file, class or suites name one."""
    suffix = job.file.suffix
    labels = [result.file, result.classname, *result.suites]
    if file := next((label for label in labels if suffix and label.endswith(suffix)), ""):
        if _is_file(job, file, job.source.path):
            return "this"
        is_a_rival = result.failed and any(_is_file(job, file, path) for path in _rivals(job))
        return "other" if is_a_rival else "unknown"
    is_this = _is_class_of(result.classname, job.source.path)
    if is_this and "{files}" in job.settings.command:
        return "this"
    if result.classname and "{files}" not in job.settings.command:
        rivals = any(_is_class_of(result.classname, path) for path in _rivals(job))
        if is_this or rivals:
            return "other" if not is_this else "shared" if rivals else "this"
    return None


def _by_name(job: Job, result: Reported, names: "_Names") -> _Owner:
    """The owner, from which of the runner's files spell the result's name."""
    # Go adds `/case` to a test's name, and others `[1]` or `(int)`.
    for name in dict.fromkeys([result.name, re.split(r"[/[(]", result.name)[0].strip()]):
        spelt = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)" if name else "(?!)")
        if job.source.language.is_parsed:
            here = names.declares(result._replace(name=name))
        else:
            here = name in job.source.text and bool(spelt.search(job.source.text))
        elsewhere = any(name in text and spelt.search(text) for text in _rivals(job).values())
        if here or elsewhere:
            return "other" if not here else "shared" if elsewhere else "this"
    return "unknown"


def _is_file(job: Job, label: str, path: str) -> bool:
    if Path(label).is_absolute():
        return Path(label).resolve() == (job.root / path).resolve()
    return f"/{path}".endswith(f"/{label.removeprefix('./')}")


def _is_class_of(classname: str, path: str) -> bool:
    """True of `tests.test_a.B` for `tests/test_a.py`, and of `a.B$C` for `src/a/B.java`."""
    dotted = "." + path.rpartition(".")[0].replace("/", ".")
    outermost = classname.partition("$")[0]
    return bool(outermost) and (
        f"{dotted}." in f".{classname}." or dotted.endswith(f".{outermost}")
    )


def _rivals(job: Job) -> dict[str, str]:
    """The text of each other file that the command may have run, by path."""

    def read() -> dict[str, str]:
        tree, patterns = Tree(job.root), job.settings.files or (f"**/*{job.file.suffix}",)
        paths = {path for pattern in patterns for path in tree.expand(pattern)}
        data = {path: files.read_bytes(job.root, path, limits.TEST_FILE_BYTES) for path in paths}
        return {path: (content or b"").decode(errors="replace") for path, content in data.items()}

    def others() -> dict[str, str]:
        texts = job.memo.get(("texts", job.settings, job.file.suffix), read)
        return {path: text for path, text in texts.items() if path != job.source.path}

    return job.memo.get(("rivals", job.settings, job.source.path), others)


class _Names:
    """Recovers a test's path from a report, where suites and name are run together."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._tests = {_flat(*d.path): d.path for d in source.declarations if d.kind == "test"}
        self._suites = {_flat(*d.path): d.path for d in source.declarations}

    def case(self, result: Reported) -> Case:
        path = self._path(result)
        mark = self._source.language.case_separator
        function = result.name.partition(mark)[0] if mark else ""
        declared_as = (function,) if function not in ("", result.name) else None
        names = path or (result.name,)
        return Case(names, result.status, None, result.detail, declared_as, flat=not path)

    def declares(self, result: Reported) -> bool:
        return self._path(result) is not None

    def _path(self, result: Reported) -> tuple[str, ...] | None:
        name, classname = result.name, result.classname
        for parts in ((classname, name), (*result.suites, name), (name,)):
            if path := self._tests.get(_flat(*parts)):
                return path
        suite = self._suites.get(_flat(classname)) if classname else None
        return (*suite, name) if suite else None


def _flat(*names: str) -> str:
    """The names without whatever runners put between them: ` > `, `::` or spaces."""
    return "".join(re.split(r"\s[>›]\s|::|\s+", " ".join(names)))
