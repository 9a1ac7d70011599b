"""Any other runner: the scaffold's own command, and the JUnit report that it writes."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from xtask.core import limits
from xtask.discovery import rust
from xtask.discovery.cases import Case, FileReport
from xtask.discovery.declarations import SourceFile
from xtask.runners import crates, junit
from xtask.runners.base import Job, RunnerExit
from xtask.system import process
from xtask.system.files import read_bytes
from xtask.system.tree import Tree

_NOT_FOUND = 127


def program(job: Job) -> str:
    return job.which("bash", "Install bash.")


def run(job: Job) -> FileReport:
    """With `{files}` the command runs once for each file, and without, once for them all."""
    alone = "{files}" in job.settings.command
    if alone:
        reported, ran = _execute(job)
    else:
        reported, ran = job.memo.get(("command", job.settings), lambda: _execute(job))
    if job.source.language is rust.LANGUAGE:
        cases = list(_rust_cases(job, reported))
    else:
        names = _Names(job.source)
        cases = [names.case(result) for result in reported if _is_own(job, result, names, alone)]
    failures = [result for result in reported if result.status in ("fail", "error")]
    if ran.exit and not failures:
        detail = f"The command exited {ran.exit}, though no test failed.\n{ran.tail}"
        return FileReport(cases, "error", detail, file_failed=True)
    # mocha reports a hook's failure as a case of its own, and leaves the tests as they were.
    hooks = [case for case in cases if re.search(r'"(before|after) \w+" hook', case.path[-1])]
    if hooks:
        tests = [case for case in cases if case not in hooks]
        return FileReport(tests, "error", hooks[0].detail, file_failed=True)
    unsure = "No case of the report is surely this one. Put `{files}` in the runner's command."
    return FileReport(cases, detail="" if alone or job.source.language is rust.LANGUAGE else unsure)


def _execute(job: Job) -> tuple[list[junit.Reported], RunnerExit]:
    folder = job.scratch / "junit"
    folder.mkdir()
    report = folder / "report.xml"
    values = {"files": job.source.path, "junit": str(report)}
    command = re.sub(
        r"""(["']?)\{(files|junit)\}\1""",
        lambda slot: shlex.quote(values[slot[2]]),
        job.settings.command.strip(),
    )
    ran = job.execute(
        process.shell(" ".join([command, *map(shlex.quote, job.settings.args)])), job.root
    )
    if ran.exit == _NOT_FOUND and not (report.is_file() and report.stat().st_size):
        raise job.not_installed(f"A program of the runner is missing ({ran.tail})", "Install it.")
    return junit.read(report, ran), ran


def _is_own(job: Job, reported: junit.Reported, names: "_Names", alone: bool) -> bool:
    """A report may cover other files. A case is this file's only if something says so."""
    own = job.source.path
    suffix = job.file.suffix
    labels = [reported.file, reported.classname, *reported.suites]
    files = [label.removeprefix("./") for label in labels if suffix and label.endswith(suffix)]
    if files:
        place = Path(files[0])
        return (
            place.resolve() == job.file.resolve() if place.is_absolute() else _ends(own, files[0])
        )
    dotted = own.removesuffix(suffix).replace("/", ".")
    if alone or f".{dotted}." in f".{reported.classname}.":
        return True
    return names.declares(reported) and not any(reported.name in text for text in _rivals(job))


def _rivals(job: Job) -> list[str]:
    """The text of the other files that the command may have run."""

    def read() -> dict[str, str]:
        tree, patterns = Tree(job.root), job.settings.files or (f"**/*{job.file.suffix}",)
        paths = {path for pattern in patterns for path in tree.expand(pattern)}
        data = {path: read_bytes(job.root, path, limits.TEST_FILE_BYTES) or b"" for path in paths}
        return {path: content.decode(errors="replace") for path, content in data.items()}

    texts = job.memo.get(("rivals", job.settings, job.file.suffix), read)
    return [text for path, text in texts.items() if path != job.source.path]


def _ends(path: str, ending: str) -> bool:
    return f"/{path}".endswith(f"/{ending}")


def _rust_cases(job: Job, reported: list[junit.Reported]) -> Iterator[Case]:
    """nextest gives libtest's names, with the binary's id as the class."""
    for place in crates.places(job):
        for result in reported:
            if result.classname == place.target.binary_id and (case := place.case(result.name)):
                yield case._replace(status=result.status, detail=result.detail)


class _Names:
    """Recovers a test's path from a report, where suites and name are run together."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._tests = {_flat(*d.path): d.path for d in source.declarations if d.kind == "test"}
        self._suites = {_flat(*d.path): d.path for d in source.declarations}

    def case(self, reported: junit.Reported) -> Case:
        path = self._path(reported)
        mark = self._source.language.case_separator
        function = reported.name.partition(mark)[0] if mark else ""
        declared_as = (function,) if function not in ("", reported.name) else None
        own = path or (reported.name,)
        return Case(own, reported.status, None, reported.detail, declared_as, flat=not path)

    def declares(self, reported: junit.Reported) -> bool:
        if self._source.language.is_parsed:
            return self._path(reported) is not None
        return bool(reported.name) and reported.name in self._source.text

    def _path(self, reported: junit.Reported) -> tuple[str, ...] | None:
        name, classname = reported.name, reported.classname
        for parts in ((classname, name), (*reported.suites, name), (name,)):
            if path := self._tests.get(_flat(*parts)):
                return path
        suite = self._suites.get(_flat(classname)) if classname else None
        return (*suite, name) if suite else None


def _flat(*names: str) -> str:
    return "".join(re.split(r"\s[>›]\s|::|\s+", " ".join(names)))
