"""How a workflow installs a project's packages: into `.venv`, where `check` looks for them."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from xtask.languages.base import WorkflowSetup

_PIP = ".venv/bin/python -m pip install"
_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
_MANIFESTS = ("pyproject.toml", "setup.py")
_FOR_TESTS = ("test", "tests", "testing", "dev")
# `requirements.txt`, `requirements/dev.txt`, `test-requirements.txt`
_WORD = "|".join(_FOR_TESTS)
_REQUIREMENTS = re.compile(rf"(?:(?:{_WORD})[-_/])?requirements(?:[-_/.](?:{_WORD}|base))?\.txt")


def setup(top: Path, paths: Sequence[str]) -> WorkflowSetup:
    tests = [path for path in paths if re.search(r"(?:^|/)test_[^/]*\.py$|_test\.py$", path)]
    if not tests:
        return WorkflowSetup()
    version = {"python-version": "3.x"}
    if ".python-version" in paths:
        version = {"python-version-file": ".python-version"}
    known, commands = set(paths), []
    for folder in sorted({_project_of(test, known) for test in tests}):
        start = posixpath.join(folder, "")
        within = [path.removeprefix(start) for path in paths if path.startswith(start)]
        for command in _commands(top / folder, within):
            commands.append(
                f"(cd {shlex.quote(f'./{folder}')} && {command})" if folder else command
            )
    return WorkflowSetup([("actions/setup-python@v6", version)], commands)


def _project_of(test: str, paths: Container[str]) -> str:
    """The nearest folder with a lock file, as a workspace has, or else with a manifest."""
    folders = PurePosixPath(test).parents
    for names in (_LOCK_FILES, _MANIFESTS):
        for folder in folders:
            if any(str(folder / name) in paths for name in names):
                return "/".join(folder.parts)
    # The `requirements.txt` of a folder of tests belongs to the project round it.
    outer = (folder for folder in folders[::-1] if folder.name not in _FOR_TESTS)
    listing = (folder for folder in outer if str(folder / "requirements.txt") in paths)
    return "/".join(next(listing, PurePosixPath()).parts)


def _commands(top: Path, paths: Sequence[str]) -> Iterator[str]:
    settings: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        settings = tomllib.loads((top / "pyproject.toml").read_text("utf-8-sig"))
    extras = _for_tests(_table(_table(settings, "project"), "optional-dependencies"))
    groups = [f"--group {name}" for name in _for_tests(_table(settings, "dependency-groups"))]
    if "uv.lock" in paths:
        yield " ".join(["pipx run uv sync --locked", *(f"--extra {e}" for e in extras), *groups])
    elif "poetry.lock" in paths:
        yield "POETRY_VIRTUALENVS_IN_PROJECT=true pipx run poetry install --all-extras --all-groups"
    elif "pdm.lock" in paths:
        yield "pipx run pdm sync"
    elif "Pipfile.lock" in paths:
        yield "PIPENV_VENV_IN_PROJECT=1 pipx run pipenv sync --dev"
    else:
        wanted = [f"-r {shlex.quote(path)}" for path in paths if _REQUIREMENTS.fullmatch(path)]
        # A `pyproject.toml` may only configure tools.
        if "setup.py" in paths or settings.keys() & {"project", "build-system"}:
            wanted.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
        yield "python3 -m venv .venv"
        if groups:
            yield f"{_PIP} 'pip>=25.1'"
        yield " ".join([_PIP, *wanted, *groups, "pytest"])


def _table(settings: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := settings.get(key), dict) else {}


def _for_tests(names: Container[str]) -> list[str]:
    """`dev` often holds much more, so it is the last resort."""
    return [name for name in _FOR_TESTS if name in names][:1]
