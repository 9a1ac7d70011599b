"""`check` of made-up branches: of prose alone, and of ten times as much of one thing."""

import shutil
from functools import partial

from benchmark.bench import node_tests
from support import NODE_TEST

OPENING = NODE_TEST + "const assert = require('node:assert'), code = require('../src/a.js');\n"


def on_a_branch(bench, name, change, files=0, cycles=1):
    """A trunk with so many other files and merged cycles, and a branch that makes the change."""
    shutil.rmtree(bench.folder / name, ignore_errors=True)
    trunk = {f"src/p{n // 20}/m{n}.js": f"exports.value = {n};\n" for n in range(files)}
    trunk |= {"package.json": "{}", "test/old.test.js": node_tests(5), "README.md": "# Sample\n"}
    repo = bench.project(name, [[{"tests": "test/old.test.js"}]] * cycles, trunk)
    repo.commit()
    repo.git("checkout", "-q", "-b", "work")
    repo.write(change).commit()
    return repo


def new_functions(lines):
    """Functions of five lines, each with its test."""
    body = "exports.fN = (n) => {\n  const more = n + N;\n  const twice = more * 2;\n  return twice - 1;\n};\n"
    numbers = range(1, lines // 5 + 1)
    tests = (f"test('f{n}', () => assert.equal(code.f{n}(3), {2 * n + 5}));\n" for n in numbers)
    return {
        "src/a.js": "".join(body.replace("N", str(n)) for n in numbers),
        "test/a.test.js": OPENING + "".join(tests),
    }


def prose(bench):
    repo = on_a_branch(bench, "prose", {"README.md": "# A sample\n"}, files=20_000)
    return bench.xtask(repo, "check"), bench.xtask(repo, "status", "c000")


def _tenfold(dimension, size, bench):
    def check(count):
        sizes = {"lines": 10, dimension: count}
        change = new_functions(sizes.pop("lines"))
        return bench.xtask(
            on_a_branch(bench, f"{dimension}-{count}-checked", change, **sizes), "check"
        )

    return check(10 * size), check(size)


lines = partial(_tenfold, "lines", 10)
files = partial(_tenfold, "files", 2000)
cycles = partial(_tenfold, "cycles", 10)
