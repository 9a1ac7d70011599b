"""Times whole processes in alternating pairs, and prints the median of their ratios.

    python tests/benchmark.py [--pairs N] [--keep DIR] [WORD]

It installs this checkout and showboat into a virtual environment of their own. WORD picks the rows
whose title holds it.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import NODE_TEST, PROJECT, Repo, environment

# Reports the peak of xtask's own process. The system's figure would be that of its largest child.
MEASURED = """
import resource, sys
from xtask.cli import main
main(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak / (1 << 20 if sys.platform == "darwin" else 1 << 10))
"""
PROSE = "Some words of a design, with `code` and *emphasis*, that run on\nover a second line.\n\n"


def design(questions):
    asked = "".join(f"- [ ] Question {n}?\n" for n in range(1, questions + 1))
    filler = "".join(f"## Part {n}\n\n{PROSE * 2}- One point\n- Another\n\n" for n in range(6))
    parts = f"## Hill\n\n{PROSE}## Playback Questions\n\n{asked}\n## Acceptance Criteria\n\n- It works.\n"
    return f"# A cycle\n\n{parts}\n{filler}"


def node_tests(count):
    body = "  const value = [1, 2, N].map((each) => each * 2);\n  assert.equal(value.length, 3);\n"
    tests = (f"test('case {n}', () => {{\n{body.replace('N', str(n))}}});\n" for n in range(count))
    return NODE_TEST + "const assert = require('node:assert');\n" + "".join(tests)


class Bench:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        subprocess.run([self.bin / "pip", "install", "-q", PROJECT, "showboat"], check=True)

    def xtask(self, repo, *args):
        return repo.root, [self.bin / "python", "-m", "xtask", "method", *args]

    def project(self, name, cycles, questions, files=None, **keys):
        """`questions(cycle)` gives that cycle's. The project is recorded, and ready for --check."""
        repo = Repo(self.folder / name)
        if not (repo.root / "docs").exists():
            repo.write(files or {})
            for number in range(cycles):
                own = questions(number)
                repo.ask(*own, cycle=f"c{number:03}", **keys)
                repo.write({f"docs/design/c{number:03}.md": design(len(own))})
        seconds(self.xtask(repo, "playback", "--all"))
        return repo

    def check(self, *args, flags=(), **keys):
        return self.xtask(self.project(*args, **keys), "playback", "--all", "--check", *flags)

    def showboat(self, name, commands):
        program, page = self.bin / "showboat", self.folder / f"{name}.md"
        if not page.exists():
            seconds((self.folder, [program, "init", page, name]))
            for command in commands:
                seconds((self.folder, [program, "exec", page, "bash", command]))
        return self.folder, [program, "verify", page]

    def shared_file(self):
        slow = node_tests(5) + "test('slow', () => new Promise((done) => setTimeout(done, 3000)));"
        questions = [{"tests": f"a.test.js::case {n}"} for n in range(5)]
        ours = self.check("shared", 30, lambda _: questions, {"a.test.js": slow}, tests="a.test.js")
        return ours, (ours[0], ["node", "--test", "a.test.js"])

    def sleeps(self):
        questions = [{"witness": "sleep 0.1"}] * 20
        ours = self.check("sleeps", 1, lambda _: questions, flags=("--jobs", "8"), parallel=True)
        return ours, self.showboat("sleeps", ["sleep 0.1"] * 20)

    def echoes(self):
        commands = [f"echo {n}" for n in range(50)]
        ours = self.check("echoes", 1, lambda _: [{"witness": each} for each in commands])
        return ours, self.showboat("echoes", commands)

    def status(self):
        files = {f"test/f{n}.test.js": node_tests(5) for n in range(2000)}
        files |= {f"node_modules/p{n // 20}/m{n}.js": node_tests(1) for n in range(20_000)}

        def questions(cycle):
            return [{"tests": f"test/f{cycle}.test.js::case {n}"} for n in range(5)]

        repo = self.project("status", 300, questions, files)
        return self.xtask(repo, "status"), self.xtask(repo, "status", "c000")

    def questions(self):
        return [
            self.check(f"questions{n}", 1, lambda _, n=n: [{"witness": "echo"}] * n)
            for n in (1000, 100)
        ]

    def tests(self):
        asked = [{"tests": "a.test.js"}]
        return [
            self.check(f"tests{n}", 1, lambda _: asked, {"a.test.js": node_tests(n)})
            for n in (10_000, 1000)
        ]

    def cycles(self):
        asked = [{"tests": f"a.test.js::case {n}", "witness": "echo"} for n in range(5)]
        return [
            self.check(f"cycles{n}", n, lambda _: asked, {"a.test.js": node_tests(5)})
            for n in (300, 30)
        ]

    def flood(self):
        witness = "{ yes 'a line of output, as a log has them' || true; } | head -c 62914560"
        return self.check("flood", 1, lambda _: [{"witness": witness}]), None


ROWS = [
    (
        "`--all --check`, 30 cycles citing one 3-second file",
        "`node --test` on the file",
        Bench.shared_file,
    ),
    ("20 witnesses of `sleep 0.1`, parallel, `--jobs 8`", "`showboat verify`", Bench.sleeps),
    ("50 witnesses of `echo`", "`showboat verify`", Bench.echoes),
    (
        "`status`, 300 cycles, 2,000 test files, 20,000 in `node_modules`",
        "one cycle there",
        Bench.status,
    ),
    ("1,000 questions", "100", Bench.questions),
    ("10,000 tests", "1,000", Bench.tests),
    ("300 cycles", "30", Bench.cycles),
    ("A witness that prints 60 MiB", "", Bench.flood),
]


def seconds(command):
    folder, argv = command
    start = time.perf_counter()
    done = subprocess.run(argv, cwd=folder, env=environment(), capture_output=True, text=True)
    elapsed = time.perf_counter() - start
    assert done.returncode == 0, done.stderr
    return elapsed


def peak_mib(command):
    folder, (python, _, _, *args) = command
    done = subprocess.run(
        [python, "-c", MEASURED, *args],
        cwd=folder,
        env=environment(),
        capture_output=True,
        check=True,
    )
    return float(done.stdout.split()[-1])


def row(ours, theirs, pairs):
    times = []
    for pair in range(pairs):
        order = [each for each in (ours, theirs) if each][:: -1 if pair % 2 else 1]
        taken = {id(command): seconds(command) for command in order}
        times.append((taken[id(ours)], taken.get(id(theirs))))
    cells = [
        f"{statistics.median(mine for mine, _ in times):.2f} s",
        "",
        "",
        f"{peak_mib(ours):.0f} MiB",
    ]
    if theirs:
        cells[1] = f"{statistics.median(other for _, other in times):.2f} s"
        cells[2] = f"{statistics.median(mine / other for mine, other in times):.2f}×"
    return cells


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--pairs", type=int, default=11)
    parser.add_argument(
        "--keep", type=Path, help="build the projects here, and leave them to profile"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench((args.keep or Path(temporary)).resolve())
        print("| Work | Against | xtask | Other | Ratio | Peak memory |\n" + "| --- " * 6 + "|")
        for title, against, build in ROWS:
            if args.word in title:
                print(
                    f"| {' | '.join([title, against, *row(*build(bench), args.pairs)])} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
