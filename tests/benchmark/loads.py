"""What xtask costs beside the tool that would do the work without it."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from benchmark import checks, mutants
from benchmark.bench import node_tests
from benchmark.measure import Command, run
from keys import SIGNERS, Key
from support import Repo

from xtask.core.model import Ruling, SignedStatement
from xtask.inputs.statements import text_of
from xtask.render.page import FORMAT_NOTE, GENERATED_NOTE

NPM_FLAGS = [
    "--no-save",
    "--no-package-lock",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
]
JEST_SETTINGS = {
    "transform": {r"\.ts$": ["babel-jest", {"presets": ["@babel/preset-typescript"], "plugins": ["@babel/plugin-transform-modules-commonjs"]}]},
    "moduleNameMapper": {"^vitest$": "<rootDir>/globals.cjs", r"^(\..*)\.js$": "$1"},
}  # fmt: skip


def from_npm(bench, name, package, part, *tools):
    """A project that holds part of a published package, with that and the tools installed."""
    root = bench.folder / name
    if not root.exists():
        subprocess.run(
            ["npm", "install", "--prefix", root, *NPM_FLAGS, package, *tools], check=True
        )
        shutil.copytree(
            root / "node_modules" / package.partition("@")[0] / part,
            root / part,
            dirs_exist_ok=True,
        )
    return Repo(root)


def first_files(repo, pattern, count):
    return sorted(str(path.relative_to(repo.root)) for path in repo.root.glob(pattern))[:count]


def against_runner(bench, repo, paths, runner, **keys):
    """xtask, with a cycle for each five files, and the runner on the same files."""
    cycles = [[{"tests": paths[start : start + 5]}] for start in range(0, len(paths), 5)]
    return bench.check(repo.root.name, cycles, **keys), Command(repo.root, [*runner, *paths])


def vitest(bench):
    repo = from_npm(bench, "vitest", "zod@4.6.7", "src", "vitest@4.1.12")
    repo.write({"package.json": '{"type": "module"}'})
    paths = first_files(repo, "src/v3/tests/*.test.ts", 30)
    return against_runner(bench, repo, paths, ["node_modules/.bin/vitest", "run"])


def jest(bench):
    babel = ["@babel/preset-typescript@7", "@babel/plugin-transform-modules-commonjs@7"]
    repo = from_npm(bench, "jest", "zod@4.6.7", "src", "jest@30.5.2", *babel)
    repo.write(
        {
            "package.json": json.dumps({"jest": JEST_SETTINGS}),
            "globals.cjs": "module.exports = globalThis;",
        }
    )
    paths = first_files(repo, "src/v3/tests/*.test.ts", 30)
    runners = {"jest": {"files": "src"}}
    return against_runner(
        bench, repo, paths, ["node_modules/.bin/jest", "--runTestsByPath"], runners=runners
    )


def node(bench):
    repo = from_npm(
        bench,
        "node",
        "fastify@5.12.10",
        ".",
        "proxyquire@2",
        "@sinonjs/fake-timers@11",
        "split2@4",
        "http-errors@2",
        "node-forge@1",
    )
    return against_runner(
        bench, repo, first_files(repo, "test/internals/*.test.js", 20), ["node", "--test"]
    )


def with_pytest(bench, name, *packages):
    repo = Repo(bench.folder / name)
    if not (repo.root / ".venv").exists():
        pip = [repo.root / ".venv/bin/pip", "install", "-q"]
        subprocess.run([sys.executable, "-m", "venv", repo.root / ".venv"], check=True)
        subprocess.run([*pip, "pytest==9.2.0"], check=True)
        for package in packages:
            subprocess.run([*pip, "--target", repo.root, package], check=True)
    return repo


def pytest(bench):
    repo = with_pytest(bench, "pytest", "networkx==3.6.1")
    paths = first_files(repo, "networkx/algorithms/tests/test_*.py", 40)
    return against_runner(bench, repo, paths, [".venv/bin/pytest", "-q"])


def tiny_pytest(bench):
    tests = "".join(f"def test_{n}():\n    assert {n} + 1 > {n}\n" for n in range(10))
    files = {f"tests/test_{n:02}.py": tests for n in range(40)}
    repo = with_pytest(bench, "tiny").write(files)
    return against_runner(bench, repo, list(files), [".venv/bin/pytest", "-q"])


def from_debian(bench, package, module):
    """A Go module that Debian ships, against `go test` on its top package. Both have a warm cache."""
    download = bench.folder / package
    if not download.exists():
        download.mkdir()
        subprocess.run(["apt-get", "download", "-qq", package], cwd=download, check=True)
        subprocess.run(["dpkg", "-x", *download.glob("*.deb"), download], check=True)
        shutil.copytree(download / "usr/share/gocode/src" / module, bench.folder / f"go-{package}")
    repo = Repo(bench.folder / f"go-{package}")
    paths = [path for path in first_files(repo, "*_test.go", 40) if "func Test" in repo.read(path)]
    ours, _ = against_runner(bench, repo, paths, [])
    return ours, Command(repo.root, ["go", "test", "-count=1"])


def go(bench):
    module = "github.com/shopspring/decimal"
    return from_debian(bench, "golang-github-shopspring-decimal-dev", module)


def quick_go(bench):
    module = "github.com/Masterminds/semver"
    return from_debian(bench, "golang-github-masterminds-semver-dev", module)


def short_pytest(bench):
    busy = "import time\ndef test_busy():\n    end = time.process_time() + 0.05\n    while time.process_time() < end:\n        pass\n"
    files = {f"tests/test_{n:02}.py": busy for n in range(40)}
    repo = with_pytest(bench, "short").write(files)
    return against_runner(bench, repo, list(files), [".venv/bin/pytest", "-q"])


def one_suite(bench):
    slow = node_tests(5) + "test('slow', () => new Promise((done) => setTimeout(done, 3000)));"
    questions = [{"tests": f"a.test.js::case {n}"} for n in range(5)]
    ours = bench.check("suite", [questions] * 30, {"a.test.js": slow}, tests="a.test.js")
    return ours, Command(ours.folder, ["node", "--test", "a.test.js"])


def waits(bench):
    ours = bench.check(
        "waits", [[{"witness": "sleep 0.1"}] * 20], flags=("--jobs", "8"), parallel=True
    )
    showboat, page = bench.bin / "showboat", bench.folder / "waits.md"
    if not page.exists():
        run(Command(bench.folder, [showboat, "init", page, "Waits"]))
        for _ in range(20):
            run(Command(bench.folder, [showboat, "exec", page, "bash", "sleep 0.1"]))
    return ours, Command(bench.folder, [showboat, "verify", page])


def many_cycles(bench, name, **files):
    files |= {f"test/f{n}.test.js": node_tests(5) for n in range(2000)}
    files |= {f"node_modules/p{n // 20}/m{n}.js": node_tests(1) for n in range(20_000)}
    cycles = [
        [{"tests": f"test/f{cycle}.test.js::case {n}"} for n in range(5)] for cycle in range(300)
    ]
    return bench.project(name, cycles, files)


def status(bench):
    repo = many_cycles(bench, "status")
    return bench.xtask(repo, "status"), bench.xtask(repo, "status", "c000")


def status_in(bench, number):
    # A cycle keeps the format of its page, which these notes alone tell.
    page = f"{GENERATED_NOTE}\n" + f"\n{FORMAT_NOTE.format(number)}\n" * (number > 1)
    pages = (f"docs/method/playback/c{cycle:03}/playback.md" for cycle in range(300))
    repo = many_cycles(bench, f"format-{number}", **dict.fromkeys(pages, page))
    return bench.xtask(repo, "status")


def format_2(bench):
    return status_in(bench, 2), status_in(bench, 1)


def format_3(bench):
    return status(bench)[0], status_in(bench, 1)


def signatures(bench):
    """100 cycles of three questions, which two seats approve one by one: by key, and by tick."""
    shutil.rmtree(bench.folder / "keys", ignore_errors=True)
    (bench.folder / "keys").mkdir()
    keys = {f"Sponsor {n}": Key(bench.folder / f"keys/{n}") for n in (1, 2)}
    signers = {SIGNERS: "".join(f'"{seat}" {key.public}' for seat, key in keys.items())}
    cycles = [[{"witness": "echo"}] * 3] * 100
    keyed, ticked = bench.project("keyed", cycles, signers), bench.project("ticked", cycles)
    for cycle in json.loads(run(bench.xtask(keyed, "status", "--json"))[0])["cycles"]:
        folder, lines = f"docs/method/playback/{cycle['cycle']}", []
        for question, (seat, key) in product(cycle["questions"], keys.items()):
            name, evidence, digest = (question[k] for k in ("question_id", "evidence", "digest"))
            text = text_of(
                SignedStatement(
                    seat, "Sample", ("q1", "q2", "q3"), (), (Ruling(name, evidence, digest),)
                )
            )
            keyed.write({f"{folder}/approvals/{name}-{seat[-1]}.txt": text + key.sign(text)})
            lines.append(
                f"## {name}\n\n- [x] {seat}: Sample, evidence {evidence}, digest {digest[:12]}\n\n"
            )
        ticked.write({f"{folder}/playback-signoffs.md": "".join(lines)})
    for repo in (keyed, ticked):
        run(bench.xtask(repo, "playback", "--all", "--no-run"))
    return [bench.xtask(repo, "status", "--gate") for repo in (keyed, ticked)]


def closed_cycles(bench):
    slow = node_tests(5) + "test('slow', () => new Promise((done) => setTimeout(done, 1000)));"
    files, cycle = {"a.test.js": slow}, [{"tests": f"a.test.js::case {n}"} for n in range(5)]
    alone = bench.check("one-open", [cycle], files, tests="a.test.js")
    shutil.rmtree(bench.folder / "closed", ignore_errors=True)
    repo = bench.project("closed", [[{"witness": "echo"}] * 5], files, sponsors="Human")
    ids = [f"q{number}" for number in range(1, 6)]
    run(bench.xtask(repo, "sign", "c000", *ids, "--as", "Human", "--name", "Sample"))
    run(bench.xtask(repo, "close", "c000"))
    for number in range(1, 200):
        shutil.copytree(
            repo.root / "docs/method/playback/c000",
            repo.root / f"docs/method/playback/c{number:03}",
        )
        shutil.copy(repo.root / "docs/design/c000.md", repo.root / f"docs/design/c{number:03}.md")
    run(bench.xtask(repo.ask(*cycle, cycle="open", tests="a.test.js"), "playback", "open"))
    return bench.xtask(repo, "playback", "--all", "--check"), alone


def binary_output(bench):
    text = "{ yes 'a line of output, as a log has them' || true; } | head -c 8000000"
    witnesses = {"binary": "head -c 8000000 /dev/zero", "text": text}
    return [bench.check(name, [[{"witness": witness}]]) for name, witness in witnesses.items()]


class Load(NamedTuple):
    title: str
    against: str
    clock: str
    bound: str
    build: Callable


LOADS = [
    Load("30 files of zod", "vitest", "CPU", "1.2", vitest),
    Load("The same files, through Babel", "jest", "CPU", "1.25", jest),
    Load("20 files of Fastify", "`node --test`", "CPU", "1.25", node),
    Load("40 files of NetworkX", "pytest", "CPU", "1.35", pytest),
    Load("40 files of 0.05 s each", "pytest", "CPU", "1.5", short_pytest),
    Load("40 files of ten one-line tests", "pytest", "CPU", "", tiny_pytest),
    Load("The Go package decimal", "`go test -count=1`", "CPU", "1.2", go),
    Load(
        "The Go package semver, whose tests take no time", "`go test -count=1`", "CPU", "", quick_go
    ),
    Load("30 cycles on one 3-second suite", "that suite", "wall", "1.25", one_suite),
    Load("20 waits of 0.1 s, 8 at once", "`showboat verify`", "wall", "0.35", waits),
    Load("`status` of 300 cycles, among 22,000 files", "that of one", "wall", "10", status),
    Load("The same `status`, in format 2", "format 1", "CPU", "1.15", format_2),
    Load("The same `status`, in format 3", "format 1", "CPU", "", format_3),
    Load("`status --gate` with 600 signatures", "600 ticks", "wall", "0.5 s more", signatures),
    Load(
        "200 closed cycles, and an open one of 1 second", "that one", "wall", "1.3", closed_cycles
    ),
    Load("Mutants of a module, node:test", "Stryker", "CPU", "0.4", mutants.node),
    Load("Mutants of a module, vitest", "Stryker", "CPU", "0.4", mutants.vitest),
    Load("Mutants of a module, pytest", "mutmut", "CPU", "1.0", mutants.pytest),
    Load("A witness that prints 8 MB of NULs", "8 MB of text", "CPU", "5", binary_output),
    Load("`check` of prose, among 20,000 files", "`status` of one cycle", "CPU", "2", checks.prose),
    Load("`check` of 100 changed lines", "10", "CPU", "12", checks.lines),
    Load("`check` among 20,000 files", "2,000", "CPU", "12", checks.files),
    Load("`check` after 100 merged cycles", "10", "CPU", "12", checks.cycles),
]
