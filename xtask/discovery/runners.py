"""Chooses the runner that takes a file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from xtask.core import globs
from xtask.core.errors import InputError
from xtask.core.model import RunnerSettings
from xtask.languages.base import UNKNOWN
from xtask.languages.registry import RUNNERS, language_of
from xtask.parsing.declarations import SourceFile
from xtask.runners import command
from xtask.runners.base import Runner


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
    name = owners[0] if owners else _detect(root, source, settings)
    alias = RUNNERS[name].alias if name in RUNNERS else None
    chosen = settings.get(name) or settings.get(alias or "") or RunnerSettings()
    aliased = (other for other, runner in RUNNERS.items() if runner.alias == name)
    return next(
        (other for other in aliased if RUNNERS[other].module in source.imports), name
    ), chosen


def choose(
    root: Path, source: SourceFile, settings: Mapping[str, RunnerSettings]
) -> tuple[Runner, RunnerSettings]:
    name, chosen = settings_for(root, source, settings)
    language = language_of(source.path)
    if source.language is not language:
        if chosen.command:
            return command.runner(UNKNOWN.place), chosen
        raise InputError(
            f"This file's runner is built in from format {language.since_format} on. "
            "Run `playback` with `--upgrade`.",
            source.path,
        )
    if source.doc and language.doc_tests:
        return language.doc_tests.runner, chosen
    if chosen.command:
        return command.runner(language.place), chosen
    if name not in RUNNERS:
        raise InputError(
            "No built-in runner can run this file. Under `runners`, give one its `files` and a "
            "`command` that writes a JUnit report to `{junit}`.",
            source.path,
        )
    return RUNNERS[name], chosen


def loaded_for(
    root: Path, source: SourceFile, settings: Mapping[str, RunnerSettings]
) -> Iterable[Path]:
    """The files that a built-in runner loads for the file. A `command` names its own."""
    name, chosen = settings_for(root, source, settings)
    return RUNNERS[name].loads(root, source.path) if name in RUNNERS and not chosen.command else ()


def _detect(root: Path, source: SourceFile, settings: Mapping[str, RunnerSettings]) -> str:
    language = language_of(source.path)
    if source.language is not language:
        return ""
    detect = language.detect_runner
    commanded = {name for name, runner in settings.items() if runner.command}
    return detect(root, source, commanded) if detect else next(iter(language.runners), "")
