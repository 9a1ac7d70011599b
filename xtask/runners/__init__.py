"""One module for each test runner, and the choice among them."""

from collections.abc import Mapping
from pathlib import Path

from xtask.core import globs
from xtask.core.errors import InputError
from xtask.core.model import RunnerSettings
from xtask.languages.javascript import jest, node, npm, tap, tape, vitest
from xtask.languages.javascript import outline as javascript
from xtask.languages.python import doctest, pytest
from xtask.languages.python import outline as python
from xtask.languages.rust import cargo, rustdoc
from xtask.languages.rust import outline as rust
from xtask.parsing.declarations import SourceFile
from xtask.parsing.language import Language
from xtask.runners import command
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
_FOR_DOC_TESTS: dict[Language, Runner] = {rust.LANGUAGE: rustdoc, python.LANGUAGE: doctest}
_BY_IMPORT = {
    "vitest": "vitest",
    "@jest/globals": "jest",
    "node:test": "node",
    "tap": "tap",
    "tape": "tape",
}
# Those that are not built in are known too, so that their files are not handed to node:test.
_BY_PACKAGE = ("vitest", "jest", "tap", "tape", "mocha", "ava", "jasmine")


def settings_for(
    root: Path, source: SourceFile, settings: Mapping[str, RunnerSettings]
) -> tuple[str, RunnerSettings]:
    """The name of the runner that takes the file, and what the scaffold says of it."""
    owners = [name for name, runner in settings.items() if globs.covered(source.path, runner.files)]
    if len(owners) > 1:
        raise InputError(
            f"The runners {' and '.join(owners)} both own this file. Narrow their `files`.",
            source.path,
        )
    name = owners[0] if owners else _detect(root, source)
    # tape is chosen and set up under the name `tap` too.
    chosen = settings.get(name) or settings.get("tap" if name == "tape" else "") or RunnerSettings()
    return "tape" if name == "tap" and "tape" in source.imports else name, chosen


def choose(
    root: Path, source: SourceFile, settings: Mapping[str, RunnerSettings]
) -> tuple[Runner, RunnerSettings]:
    name, chosen = settings_for(root, source, settings)
    if source.doc:
        return _FOR_DOC_TESTS[source.language], chosen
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
