"""How a workflow installs a project's packages: into `.venv`, where `check` looks for them."""

import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from xtask.languages.base import WorkflowSetup

_PIP = ".venv/bin/python -m pip install"
_FOR_TESTS = ("test", "tests", "testing", "dev")
# `requirements.txt`, `requirements/dev.txt`, `test-requirements.txt`
_WORD = "|".join(_FOR_TESTS)
_REQUIREMENTS = re.compile(rf"(?:(?:{_WORD})[-_/])?requirements(?:[-_/.](?:{_WORD}|base))?\.txt")


def setup(top: Path, paths: Sequence[str]) -> WorkflowSetup:
    if not any(re.search(r"(?:^|/)test_[^/]*\.py$|_test\.py$", path) for path in paths):
        return WorkflowSetup()
    version = {"python-version": "3.x"}
    if ".python-version" in paths:
        version = {"python-version-file": ".python-version"}
    return WorkflowSetup([("actions/setup-python@v6", version)], list(_commands(top, paths)))


def _commands(top: Path, paths: Sequence[str]) -> Iterator[str]:
    settings: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        settings = tomllib.loads((top / "pyproject.toml").read_text("utf-8-sig"))
    extras = _for_tests(settings.get("project", {}).get("optional-dependencies", ()))
    groups = [f"--group {name}" for name in _for_tests(settings.get("dependency-groups", ()))]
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


def _for_tests(names: Sequence[str]) -> list[str]:
    """`dev` often holds much more, so it is the last resort."""
    return [name for name in _FOR_TESTS if name in names][:1]
