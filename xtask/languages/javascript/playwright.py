"""Playwright Test, through a reporter of our own. One start, with one server, takes all files."""

import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from xtask.core.errors import InputError
from xtask.languages.javascript import npm
from xtask.languages.javascript.npm import Start
from xtask.parsing.cases import FileReport
from xtask.parsing.declarations import SourceFile
from xtask.parsing.definitions import TOP
from xtask.runners import events
from xtask.runners.base import Job, RunFailed, Runner, folders_above
from xtask.runners.batch import Batch

_MODULE = re.compile(r"@?playwright/test|@playwright/experimental-ct-[\w-]+")
_OTHER_MODULES = {"vitest", "node:test", "@jest/globals", "tap", "tape", "mocha", "ava"}
_IMPORT = re.compile(r"""\b(?:from|require\(|import\()\s*["']([^"'\n]+)""")
_FILES_FOLLOWED = 50
_TEST_FOLDER = re.compile(r"""\btestDir["']?\s*:[^,\n"'`]*(?:__dirname,\s*)?["'`]([^"'`]+)""")
# `globalSetup: './a'`, `globalSetup: join(__dirname, 'a')`, `globalTeardown: ['./a', './b']`
_GLOBAL_HOOK = re.compile(
    r"""\bglobal(?:Setup|Teardown)["']?\s*:\s*(\[[^]]*|(?:\(.*?\)|[^,\n])*)"""
)
_SET_UP = re.compile(r".*\b(?:setup|teardown)\.[cm]?[jt]sx?")
_UNTITLED = "<anonymous>"
_FLAGS = (
    "--forbid-only",
    "--max-failures=0",
    "--pass-with-no-tests",
    # Without this, Playwright writes a snapshot that is missing, which passes in the next run.
    "--update-snapshots=none",
)
_REFUSALS = {
    "browser": "Playwright has no browser ({}). Run `npx playwright install`, or choose the "
    "projects that have one with `args: [--project=NAME]`.",
    "server": "Something already answers at {}, and may serve other code than this. Stop it, so "
    "that Playwright starts its `webServer`.",
}
# Two starts at once, even in two copies, would want the same port.
_ONE_AT_A_TIME = threading.Lock()


def program(job: Job) -> str:
    return npm.installed(job, ".bin/playwright")


def project(job: Job) -> tuple[Start, ...]:
    """Without its settings, Playwright would take a file that those leave out."""
    ways = npm.starts(job, "playwright", lambda folder: "" if _config(folder) else None)
    return tuple(way for way in ways if way.flags or _config(way.folder)) or ways


def run(jobs: Sequence[Job]) -> list[FileReport]:
    left_out = "Playwright did not run this file. Check its `testDir` and `testMatch`."
    try:
        reports = npm.run_in_turn(project(jobs[0]), jobs, _run, left_out)
    except RunFailed as failure:
        reports = [failure.report()._replace(out_of_sight=True)] * len(jobs)
    pairs = zip(jobs, reports, strict=True)
    return [report._replace(no_tests=_conditions(job.source)) for job, report in pairs]


def claims(root: Path, source: SourceFile) -> bool:
    """True if the file's `test` is Playwright's, even where a file of fixtures hands it on."""
    code, file = source.code, root / source.path
    called = re.findall(r"(?<![\w$.])(test|it|describe|suite)[.(]", source.text)
    if called and not any(code.named(TOP, name) for name in called):
        # Playwright has no globals, and other runners' tests may borrow its `expect`.
        return False
    if any(map(_MODULE.fullmatch, source.imports)):
        return True
    config = _nearest_config(root, file)
    if not (config or npm.depends_on(root, source.path, "@playwright/test")):
        return False
    for module in _reached(file, source.imports):
        if _MODULE.fullmatch(module) or module in _OTHER_MODULES:
            return module not in _OTHER_MODULES
    # Its `test` may come through an alias or a package, so only the settings can tell.
    return bool(config and any(map(file.is_relative_to, _own_folders(config))))


def loads(root: Path, path: str) -> Iterator[Path]:
    """The file's snapshots, the global hooks, and the tests that are named as set-ups."""
    file = root / path
    yield from sorted(file.with_name(f"{file.name}-snapshots").rglob("*"))
    if config := _nearest_config(root, file):
        text = config.read_text(errors="replace")
        for written in re.findall(r"""["'`]([^"'`\s]+)""", " ".join(_GLOBAL_HOOK.findall(text))):
            yield from filter(None, [npm.script_at(config.parent / written)])
        for folder in _own_folders(config) if "dependencies" in text else ():
            for parent, folders, names in os.walk(folder):
                folders[:] = (name for name in folders if name != "node_modules")
                yield from (Path(parent, name) for name in names if _SET_UP.fullmatch(name))


def _config(folder: Path) -> Path | None:
    return next(iter(npm.config_files(folder, "playwright.config")), None)


def _nearest_config(root: Path, file: Path) -> Path | None:
    return next(filter(None, map(_config, folders_above(root, file))), None)


def _own_folders(config: Path) -> list[Path]:
    """The folders of tests that the settings name, but not a package that others share."""
    home = config.parent
    named = _TEST_FOLDER.findall(config.read_text(errors="replace")) or ["."]
    is_shared = (home / "package.json").exists() and not npm.runs_by_itself(home, "playwright")
    folders = (Path(os.path.normpath(home / name)) for name in named)
    return [folder for folder in folders if not (is_shared and folder == home)]


def _reached(file: Path, imports: Iterable[str]) -> Iterator[str]:
    """The packages that the file's relative imports lead to, the nearest first."""
    found = {file: sorted(imports)}
    pending = [file]
    for importer in pending:
        for module in found[importer]:
            if not module.startswith("."):
                yield module
            elif (script := npm.script_at(importer.parent / module)) and script not in found:
                found[script] = _IMPORT.findall(script.read_text(errors="replace"))
                pending += [script] if len(found) < _FILES_FOLLOWED else []


def _run(start: Start, jobs: Sequence[Job]) -> list[FileReport | None]:
    batch, first = Batch(jobs), jobs[0]
    # To Playwright an argument is a pattern. They come first, since `--project` takes many.
    files = (f"/^{npm.escaped(os.path.realpath(job.file))}$/" for job in jobs)
    argv = [program(first), "test", *files, *start.flags, *first.settings.args, *_FLAGS]
    argv += [f"--reporter={npm.SCRIPTS / 'playwright-reporter.cjs'}", *_name_filter(first)]
    # Playwright empties the folder of its output.
    argv.append(f"--output={batch.folder / 'output'}")
    with _ONE_AT_A_TIME:
        ran = batch.execute(argv, start.folder, {"XTASK_FILE": ""} if batch.is_shared else None)
    written = [events.read(path, ran) for path in batch.reports]
    for event in (event for event in written[0] if "refused" in event):
        raise InputError(_REFUSALS[event["refused"]].format(event["detail"]), first.source.path)
    return events.file_reports(jobs, written, ran)


def _conditions(source: SourceFile) -> frozenset[int]:
    """`test.skip(() => isSafari)` reads as a test without a title, which Playwright has none of."""
    numbered = enumerate(source.declarations)
    return frozenset(index for index, each in numbered if each.path[-1] == _UNTITLED)


def _name_filter(job: Job) -> list[str]:
    """A name may end in its project, and Playwright puts tags between its parts, so one must do."""
    parts = {name.split(" > ")[-2:][0] for name in job.only or ()}
    either = "|".join(map(npm.escaped, sorted(parts)))
    return [f"--grep=/{either}/"] if npm.is_usable(either) and _UNTITLED not in parts else []


RUNNER = Runner(
    program, run, project, shares_a_process=True, has_workers=True, claims=claims, loads=loads
)
