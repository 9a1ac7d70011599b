"""`check` of merged commits that change code and tests, beside their tests and beside reprove."""

import difflib
import os
import shutil
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmark.loads import NPM_FLAGS
from benchmark.measure import Command, NotAtHand, run
from support import Repo

# So that no run is cut short, which would make it look quick.
BUDGET = "3000"
PYTEST, CARGO = ".venv/bin/pytest -q", "cargo test -q --no-fail-fast"
# A merged commit may have findings, or a test that fails.
VERDICTS = (0, 1, 101)


class Project(NamedTuple):
    repository: str
    tests: str
    packages: str
    commits: str

    @property
    def name(self):
        return self.repository.partition("/")[2]


PROJECTS = [
    Project("python-humanize/humanize", PYTEST, "freezegun pytest-benchmark", "823ad60 7574e0c c2c410c a47a89e 3dca143"),
    Project("theskumar/python-dotenv", PYTEST, "click sh", "bca6644 da0c820 790c5c0 9f3b8b5 3af77d3"),
    Project("unjs/ufo", "node_modules/.bin/vitest run", "vitest@4", "eb29945 3c4b43d 7959de5 4d024df"),
    Project("fastify/fast-uri", "node_modules/.bin/tape test/**/*.js", "tape ajv", "c6a74bf"),
    Project("vercel/ms", "node_modules/.bin/jest", "jest@30.0.5 ts-jest@29.4.0 ts-node typescript@5.8.3 @jest/globals@30.0.5", "5e40ced"),
    Project("rapidfuzz/strsim-rs", CARGO, "", "20e3bdd f6a7593"),
    Project("withoutboats/heck", CARGO, "", "df22272 8f2f2f3"),
]  # fmt: skip
COMMITS = [(project, commit) for project in PROJECTS for commit in project.commits.split()]
PLAIN = Path(__file__).with_name("plain.py")


def installed(bench, project):
    source = Path(os.environ.get("CLONES", ""), project.name)
    if "CLONES" not in os.environ or not source.is_dir():
        raise NotAtHand(f"set `CLONES` to a folder with a clone of {project.repository}")
    root, packages = bench.folder / project.name, project.packages.split()
    if root.exists():
        return Repo(root)
    subprocess.run(["git", "clone", "-q", source, root], check=True)
    if project.tests == PYTEST:
        subprocess.run([sys.executable, "-m", "venv", root / ".venv"], check=True)
        tools = ["-e", root, "pytest==9.2.0", "reprove==0.1.3", *packages]
        subprocess.run([root / ".venv/bin/pip", "install", "-q", *tools], check=True)
    elif packages:
        # Beside the project, whose own manifest would bring its linters and bundlers too.
        beside = bench.folder / f"{project.name}-packages"
        subprocess.run(["npm", "install", "--prefix", beside, *NPM_FLAGS, *packages], check=True)
        (beside / "node_modules").rename(root / "node_modules")
    return Repo(root)


def check_out(repo, commit):
    repo.git("checkout", "-q", "-f", "-B", "work", commit)
    repo.git("branch", "-f", "trunk", f"{commit}^")
    for cache in ("target", "node_modules/.vite"):
        shutil.rmtree(repo.root / cache, ignore_errors=True)


def checking(bench, repo):
    return bench.xtask(repo, "check", "--json", "--trust", "trunk", "--budget", BUDGET).argv


def run_at(repo, commit, argv):
    activated = ["sh", "-c", 'PATH="$PWD/.venv/bin:$PATH" exec "$@"', "-", *argv]
    return run(Command(repo.root, activated, partial(check_out, repo, commit), VERDICTS))


def seconds(bench, project, commit, turn):
    """The CPU of `check`, of the tests and, for Python, of reprove. Keeps what `check` said."""
    repo = installed(bench, project)
    commands = {"check": checking(bench, repo), "tests": project.tests.split()}
    if project.tests == PYTEST:
        commands["reprove"] = [".venv/bin/reprove", "verify", "--no-llm", "--base", "trunk"]
    taken = {}
    for name in reversed(commands) if turn % 2 else commands:
        said, times = run_at(repo, commit, commands[name])
        (bench.folder / f"{project.name}-{commit}-{name}.txt").write_text(said)
        taken[name] = times["CPU"]
    return taken


def measured(bench):
    """Each commit's name, and its seconds."""
    for turn, (project, commit) in enumerate(COMMITS):
        yield f"{project.name} {commit}", seconds(bench, project, commit, turn)


def beside_the_plain_path(bench):
    """Each commit's name, the CPU of `check` with shortcuts and without, and how the JSON differs."""
    for project, commit in COMMITS:
        repo = installed(bench, project)
        python, _, _, *args = quick = checking(bench, repo)
        runs = [run_at(repo, commit, argv) for argv in (quick, [python, "-P", PLAIN, *args])]
        lines = difflib.unified_diff(*(said.splitlines() for said, _ in runs), lineterm="")
        yield f"{project.name} {commit}", [times["CPU"] for _, times in runs], "\n".join(lines)


def medians(rows, other):
    """The seconds of `check` and of the other, and their ratio."""
    pairs = [(row["check"], row[other], row["check"] / row[other]) for row in rows if other in row]
    return map(statistics.median, zip(*pairs, strict=True))
