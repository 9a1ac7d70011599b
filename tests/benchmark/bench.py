"""The folder in which the benchmark installs xtask and builds its projects."""

import subprocess
import sys

from benchmark.measure import Command, run
from support import NODE_TEST, PROJECT, Repo

PROSE = "Some words of a design, with `code` and *emphasis*, that run on\nover a second line.\n\n"


def design(questions):
    asked = "".join(f"- [ ] Question {n}?\n" for n in range(1, questions + 1))
    filler = "".join(f"## Part {n}\n\n{PROSE * 2}- One point\n- Another\n\n" for n in range(6))
    parts = f"## Hill\n\n{PROSE}## Playback Questions\n\n{asked}\n## Acceptance Criteria\n\n- It works.\n"
    return f"# A cycle\n\n{parts}\n{filler}"


def node_tests(count):
    body = "  const value = [1, 2, N].map((item) => item * 2);\n  assert.equal(value.length, 3);\n"
    tests = (f"test('case {n}', () => {{\n{body.replace('N', str(n))}}});\n" for n in range(count))
    return NODE_TEST + "const assert = require('node:assert');\n" + "".join(tests)


class Bench:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        subprocess.run([self.bin / "pip", "install", "-q", PROJECT, "showboat==0.6.1"], check=True)

    def xtask(self, repo, *args):
        return Command(repo.root, [self.bin / "python", "-m", "xtask", "method", *args])

    def project(self, name, cycles, files=None, **keys):
        """A recorded project. `cycles` has a list of questions for each."""
        repo = Repo(self.folder / name).write(files or {})
        for number, questions in enumerate(cycles):
            repo.ask(*questions, cycle=f"c{number:03}", **keys)
            repo.write({f"docs/design/c{number:03}.md": design(len(questions))})
        run(self.xtask(repo, "playback", "--all"))
        return repo

    def check(self, name, cycles, files=None, flags=(), **keys):
        return self.xtask(
            self.project(name, cycles, files, **keys), "playback", "--all", "--check", *flags
        )
