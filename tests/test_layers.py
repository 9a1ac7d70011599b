"""The contracts that `make lint` holds the imports to can each be broken."""

import shutil
import subprocess

import pytest
from support import PROJECT, environment

PLANTED = {
    "Imports point down the layers": ("core/limits.py", "from xtask.system import files"),
    "No circles": ("parsing/syntax.py", "from xtask.parsing import grammar"),
    "Shared code imports no language": ("proof/carry.py", "import xtask.languages.rust.graft"),
    "Reading and rendering run nothing": ("inputs/keys.py", "from xtask.system import git"),
    "Judging and rendering are pure": ("judge/gate.py", "from xtask.system import files"),
    "One module starts processes": ("judge/judge.py", "from subprocess import run"),
    "One module uses the network": ("commands/check.py", "import requests"),
    "One module locks": ("system/files.py", "import fcntl"),
}


@pytest.mark.parametrize("contract", PLANTED)
def test_a_planted_import_breaks_its_contract(tmp_path, contract):
    path, statement = PLANTED[contract]
    shutil.copytree(PROJECT / "xtask", tmp_path / "xtask", ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(PROJECT / "pyproject.toml", tmp_path)
    with (tmp_path / "xtask" / path).open("a") as module:
        print(statement, file=module)
    done = subprocess.run(
        ["lint-imports", "--no-cache"],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, f"{contract} BROKEN" in done.stdout) == (1, True), done.stdout
