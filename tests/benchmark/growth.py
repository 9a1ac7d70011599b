"""How each command's cost grows with the size of what it is given."""

import shutil

from benchmark.bench import node_tests
from benchmark.measure import run
from support import Repo

COMMANDS = ("init", "playback", "verify", "status", "sign", "report", "replay", "prove")
INVARIANT = {"witness": "echo", "invariant": True}


def questions(count):
    return [[INVARIANT] * count], {}


def tests(count):
    return [[{"tests": "a.test.js", "invariant": True}]], {"a.test.js": node_tests(count)}


def cycles(count):
    return [[INVARIANT] * 2] * count, {}


def signoff_lines(count):
    lines = "".join(f"- [x] Sponsor 1: Sample Sponsor, evidence {n:012}\n" for n in range(count))
    return [[INVARIANT]], {"docs/method/playback/c000/playback-signoffs.md": f"## q1\n\n{lines}"}


DIMENSIONS = {
    "questions and ids": (questions, 50),
    "tests": (tests, 1000),
    "cycles": (cycles, 10),
    "sign-off lines": (signoff_lines, 500),
}


def commands(bench, build, count):
    """Each command on a committed project of this size, which is reset before each run."""
    name, (asked, files) = f"{build.__name__}-{count}", build(count)
    shutil.rmtree(bench.folder / name, ignore_errors=True)
    base = Repo(bench.folder / name).commit()
    repo = bench.project(name, asked, files, base=base)
    run(bench.xtask(repo, "prove", "c000"))
    repo.commit()
    ids = [f"q{number}" for number in range(1, len(asked[0]) + 1)]
    arguments = {
        "init": ["--all"],
        "playback": ["--all", "--check"],
        "verify": ["--all"],
        "sign": ["c000", *ids, "--as", "Sponsor 1"],
        "report": ["--output", "report.html"],
        "replay": ["--all", "--runs", "1"],
        "prove": ["c000", "--check"],
    }

    def reset():
        repo.git("checkout", "-q", ".")

    return {
        name: bench.xtask(repo, name, *arguments.get(name, ()))._replace(prepare=reset)
        for name in COMMANDS
    }
