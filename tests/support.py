"""Builds real repositories, and runs the command line in them."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import forked

PROJECT = Path(__file__).resolve().parents[1]
XTASK = [sys.executable, "-m", "xtask"]
CARGO_TOML = '[package]\nname = "sample"\nversion = "0.1.0"\nedition = "2021"\n'
# That plugin comes with our own packages, and doubles the time in which pytest starts.
PYPROJECT = '[tool.pytest.ini_options]\naddopts = "-p no:anyio"\n'
GO_MOD = "module example.invalid/sample\n\ngo 1.22\n"
GO_BIN = str(PROJECT / ".tools/go/bin")
# Only a test that fails waits this long.
TIMEOUT_SECONDS = 240
NODE_TEST = 'const { test, describe, it, before, after } = require("node:test");\n'


def tool(path):
    """A program that tests/tools/ installs. Its absence is a failure, never a skip."""
    found = PROJECT / ".tools" / path
    assert found.exists(), f"{found} is missing: run `make test`, or `make test-all`"
    return found


def environment(**changes):
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GIT_", "GITHUB_", "PYTEST_", "PYTHON", "XTASK_"))
    }
    pinned = {
        # Node reads that file at every start, which can double what the start costs.
        "NODE_EXTRA_CA_CERTS": None,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), GO_BIN, os.environ["PATH"]]),
        "GOCACHE": PROJECT / ".tools/cache/go-build",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "XDG_CACHE_HOME": PROJECT / ".tools/cache",
    }
    return {
        name: str(value) for name, value in (kept | pinned | changes).items() if value is not None
    }


def path_with(*folders):
    return os.pathsep.join([*map(str, folders), environment()["PATH"]])


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return bool(state.stdout.strip()) and not state.stdout.strip().startswith("Z")


class Result:
    def __init__(self, done):
        self.code, self.out, self.err = done.returncode, done.stdout, done.stderr
        # The output of a command, which may hold its own traceback, is indented.
        assert not re.search(r"^Traceback", self.err, re.M), self.err
        assert "fault of its own" not in self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def cycle(self):
        return self.json["cycles"][0]

    @property
    def questions(self):
        return {question["question_id"]: question for question in self.cycle["questions"]}

    @property
    def first(self):
        return self.cycle["questions"][0]

    @property
    def tests(self):
        """The first question's tests, as (name, status)."""
        return [(test["name"], test["status"]) for test in self.first["tests"]]

    @property
    def seats(self):
        return {
            name: [seat["state"] for seat in question["signoffs"]]
            for name, question in self.questions.items()
        }


class Repo:
    def __init__(self, root, cycle="c1"):
        self.root, self.cycle = Path(root), cycle
        self.root.mkdir(parents=True, exist_ok=True)
        folder = f"docs/method/playback/{cycle}"
        self.scaffold, self.document = f"{folder}/scaffold.yaml", f"{folder}/playback.md"
        self.signoffs = f"{folder}/playback-signoffs.md"
        self.receipt, self.proof = (
            f"{folder}/playback-receipt.json",
            f"{folder}/playback-proof.json",
        )
        self.env, self.clock = {}, None

    @classmethod
    def of_fixture(cls, root):
        shutil.copytree(PROJECT / "fixtures/limiter", root, ignore=shutil.ignore_patterns("target"))
        return cls(root, "0001-limiter")

    def write(self, files):
        for path, content in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
            (self.root / path).write_bytes(data)
        return self

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def edit(self, path, old, new):
        assert old in self.read(path)
        return self.write({path: self.read(path).replace(old, new).encode()})

    def ask(self, *questions, cycle=None, **keys):
        """Writes a scaffold. Questions get the ids q1, q2 and so on."""
        numbered = [
            {"question_id": f"q{number}", "question": f"Question {number}?", **question}
            for number, question in enumerate(questions, 1)
        ]
        text = json.dumps({**keys, "questions": numbered}, indent=2, ensure_ascii=False)
        if cycle:
            self.write({f"docs/design/{cycle}.md": "# Another\n"})
        return self.write({f"docs/method/playback/{cycle or self.cycle}/scaffold.yaml": text})

    def with_node_modules(self):
        (self.root / "node_modules").symlink_to(tool("node_modules"))
        return self

    def with_clock(self):
        """Lets a test time something out at an event: each byte in the file `clock` is a tick.

        xtask may note the time only after a command has begun, so one that hangs keeps ticking.
        """
        self.clock = self.root.with_name("clock")
        self.clock.touch()
        return self

    def start(self, *args, env=None, program=XTASK, **settings):
        defaults = {"cwd": self.root, "stdin": subprocess.DEVNULL, "text": True}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        env = environment(**self.env | (env or {}))
        return subprocess.Popen([*program, "method", *args], env=env, **defaults | pipes | settings)

    def run(self, *args, code=0, env=None, **settings):
        """Runs a command to its end: in a fork, or with any `settings` in a new interpreter."""
        if settings:
            assert not self.clock, "only a fork reads the clock"
            with self.start(*args, env=env, **settings) as process:
                try:
                    out, err = process.communicate(timeout=TIMEOUT_SECONDS)
                finally:
                    process.kill()
            done = subprocess.CompletedProcess(args, process.returncode, out, err)
        else:
            env = environment(**self.env | (env or {}))
            done = forked.run(["method", *args], self.root, env, TIMEOUT_SECONDS, self.clock)
        result = Result(done)
        assert code is None or result.code == code, f"{result.err}\n{result.out[-1500:]}"
        return result

    def playback(self, *args, **settings):
        return self.run("playback", self.cycle, "--json", *args, **settings)

    def witness(self, witness, code=0, env=None, **keys):
        """The JSON of a lone witness."""
        return (
            self.ask({"witness": witness}, **keys)
            .playback(code=code, env=env)
            .first["witnesses"][0]
        )

    def tests(self, files, code=0, select=None, env=None, **keys):
        """The states of the tests in the first of these files."""
        self.write(files).ask({"tests": select or next(iter(files))}, **keys)
        return self.playback(code=code, env=env).tests

    def sign(self, *ids, seat="Sponsor 1", **settings):
        return self.run("sign", self.cycle, *ids, "--as", seat, "--name", "Sample", **settings)

    def status(self, *args, **settings):
        return self.run("status", self.cycle, "--json", *args, **settings)

    def git(self, *args):
        done = subprocess.run(
            ["git", *args], cwd=self.root, env=environment(), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
            self.git("config", "user.name", "Sample Reviewer")
            self.git("config", "user.email", "sample@example.invalid")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Sample")
        return self.git("rev-parse", "HEAD")

    def snapshot(self, folder="docs"):
        files = (path for path in (self.root / folder).rglob("*") if path.is_file())
        return {str(path.relative_to(self.root)): path.read_bytes() for path in files}


_HIDE_LANDLOCK = """
import ctypes, errno, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x35, 0, 2, 444), (0x25, 1, 0, 446), (6, 0, 0, 0x50000 | errno.ENOSYS), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl, word = ctypes.CDLL(None).prctl, ctypes.c_long
assert prctl(38, word(1), word(0), word(0), word(0)) == 0
assert prctl(22, word(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""


def without_landlock(argv):
    """The command line that runs `argv` as on a kernel that has no Landlock."""
    return [sys.executable, "-c", _HIDE_LANDLOCK, *map(str, argv)]
