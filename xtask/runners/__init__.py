"""One module for each test runner, and the choice among them."""

from collections.abc import Mapping
from pathlib import Path

from xtask.core import globs
from xtask.core.errors import InputError
from xtask.core.model import RunnerSettings
from xtask.discovery import javascript, python, rust
from xtask.discovery.declarations import SourceFile
from xtask.runners import cargo, command, jest, node, npm, pytest, tap, tape, vitest
from xtask.runners.base import Runner

RUNNERS: dict[str, Runner] = {
    "cargo": cargo,
    "jest": jest,
    "node": node,
    "pytest": pytest,
    "tap": tap,
    "tape": tape,
    "vitest": vitest,
}

_BY_LANGUAGE = {rust.LANGUAGE: "cargo", python.LANGUAGE: "pytest"}
_BY_IMPORT = {
    "vitest": "vitest",
    "@jest/globals": "jest",
    "node:test": "node",
    "tap": "tap",
    "tape": "tape",
}
# Those that are not built in are known too, so that their files are not handed to node:test.
_BY_PACKAGE = ("vitest", "jest", "tap", "tape", "mocha", "ava", "jasmine")


def choose(
    root: Path, source: SourceFile, settings: Mapping[str, RunnerSettings]
) -> tuple[Runner, RunnerSettings]:
    owners = [name for name, runner in settings.items() if globs.covered(source.path, runner.files)]
    if len(owners) > 1:
        raise InputError(
            f"The runners {' and '.join(owners)} both own this file. Narrow their `files`.",
            source.path,
        )
    name = owners[0] if owners else _detect(root, source)
    # tape is chosen and set up under the name `tap` too.
    chosen = settings.get(name) or settings.get("tap" if name == "tape" else "") or RunnerSettings()
    if name == "tap" and "tape" in source.imports:
        name = "tape"
    if chosen.command:
        return command, chosen
    if name not in RUNNERS:
        raise InputError(
            "No built-in runner can run this file. Under `runners`, give one its `files` and a "
            "`command` that writes a JUnit report to `{junit}`.",
            source.path,
        )
    return RUNNERS[name], chosen


def _detect(root: Path, source: SourceFile) -> str:
    if source.language is not javascript.LANGUAGE:
        return _BY_LANGUAGE.get(source.language, "")
    imported = next((name for module, name in _BY_IMPORT.items() if module in source.imports), "")
    return imported or npm.declared_runner(root, source.path, _BY_PACKAGE) or "node"
