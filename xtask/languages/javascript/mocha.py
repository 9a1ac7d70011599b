"""mocha, through a reporter of our own. Its files share their globals, so each has a process."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from xtask.core import globs
from xtask.languages.javascript import npm
from xtask.parsing.cases import FileReport
from xtask.parsing.declarations import SourceFile
from xtask.runners import events
from xtask.runners.base import Job, Runner, folders_above, one_by_one, reconciled
from xtask.runners.batch import Batch

_FLAGS = (
    *("--no-bail", "--no-parallel", "--no-watch", "--no-dry-run"),
    # The reporter tells of a `.only`, which mocha would refuse before that is made.
    "--no-forbid-only",
    "--full-trace",
)
# The flags of a script without which its tests would not load, or not end.
_LOADING = {"--require", "-r", "--file"}
_WITH_A_VALUE = {*_LOADING, "--config", "--import", "--loader", "--ui", "-u", "--timeout", "-t"}
_SWITCHES = {"--exit", "--delay"}
# `spec: 'a/*.js'`, `"spec": ["a", "b"]`, or a list in YAML.
_SPEC = re.compile(r"""\bspec["']?\s*:\s*(\[[^]]*|(?:-\s.*\s*)+|["'][^"']*|.*)""")
_LOAD_ERROR = re.compile(
    r"^(?: Exception during run: |\S+ ERROR: |(?=\w*Error\b))(.+)", re.M | re.S
)


def program(job: Job) -> str:
    return npm.installed(job, ".bin/mocha")


def claims(root: Path, source: SourceFile) -> bool:
    """True of a file that imports mocha, or is under its `spec` in a package that has it."""
    if "mocha" in source.imports:
        return True
    folder = _home(root, source.path)
    path = (root / source.path).relative_to(folder).as_posix()
    specs = re.findall(r"""(?:[^\s"',[{]|\{[^}]*\})+""", " ".join(_SPEC.findall(_settings(folder))))
    patterns = [spec.removeprefix("./").rstrip("/") for spec in specs]
    return globs.covered(path, patterns) and npm.depends_on(root, source.path, "mocha")


def loads(root: Path, path: str) -> Iterator[Path]:
    """The files that the package's script has mocha load. The linker finds those of settings."""
    folder = _home(root, path)
    for flag, *values in _scripted_flags(folder):
        if flag in _LOADING and (file := npm.script_at(folder / values[0])):
            yield file


def _home(root: Path, path: str) -> Path:
    """The nearest folder with settings or a script for mocha, or else that of the package."""
    folders = folders_above(root, root / path)
    homes = (folder for folder in folders if _settings(folder) or _script(folder))
    packages = (folder for folder in folders if (folder / "package.json").is_file())
    return next(homes, None) or next(packages, root)


def _settings(folder: Path) -> str:
    files = sorted(file for file in folder.glob(".mocharc.*") if file.is_file())
    own = npm.manifest(folder).get("mocha")
    texts = [file.read_text(errors="replace") for file in files]
    return "\n".join([*texts, json.dumps(own)] if own else texts)


def _script(folder: Path) -> list[str]:
    """The words from `mocha` on in the `test` script, or else in the only `test:*` one with it."""
    found = {
        name: command[1]
        for name, script in npm.test_scripts(folder).items()
        if (command := re.search(r"(?:^|[\s/])(_?mocha(?:\s[^;&|]*|$))", script))
    }
    lone = next(iter(found.values())) if len(found) == 1 else ""
    with suppress(ValueError):
        return shlex.split(found.get("test", lone))
    return []


def _scripted_flags(folder: Path) -> Iterator[tuple[str, ...]]:
    words = iter(_script(folder))
    for flag, _, value in (word.partition("=") for word in words):
        if flag in _SWITCHES:
            yield (flag,)
        elif flag in _WITH_A_VALUE and (value := value or next(words, "")):
            yield flag, value


def _run(job: Job) -> FileReport:
    batch, folder = Batch([job]), _home(job.root, job.source.path)
    path = re.sub("^-", "./-", job.file.relative_to(folder).as_posix())
    scripted = [word for flag in _scripted_flags(folder) for word in flag]
    # mocha adds the `spec` of its settings to the files that it is given.
    others = "!" + re.sub(r"[^\w./-]", "?", path)
    argv = [program(job), path, *scripted, *job.settings.args, *_FLAGS, "--ignore", others]
    argv += ["--reporter", str(npm.SCRIPTS / "mocha-reporter.cjs")]
    argv += npm.name_filter("--grep", job.only or ())
    ran = batch.execute(argv, folder)
    if batch.reports[0].is_file():
        found = events.read(batch.reports[0], ran)
        return reconciled([events.file_report(job, found, ran)], ran)[0]
    if "No test files found" in ran.output:
        left_out = "mocha did not run this file. Check its `ignore`."
        return FileReport.broken(left_out)._replace(left_out=True)
    # mocha makes its reporter once all files have loaded.
    if ran.exit == 1 and (thrown := _LOAD_ERROR.search(ran.output)):
        lines = (line for line in thrown[1].split("\n") if not re.match(r" +at .*node[_:]", line))
        return FileReport.broken("\n".join(lines)[:8000], unbuilt=True)
    return FileReport.broken(f"mocha exited {ran.exit} and wrote no report.\n{ran.tail}")


RUNNER = Runner(program, one_by_one(_run), claims=claims, loads=loads)
