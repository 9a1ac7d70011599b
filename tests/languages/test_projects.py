"""Tests are run as their project runs them, and no failure of a JUnit report is dropped."""

import json
import os

import pytest
from support import CARGO_TOML

IS_SET_UP = "test('a', () => { if (!process.env.SET_UP) throw new Error(); });"
SET_UP = "process.env.SET_UP = 'yes';"
VITEST = "import { test } from 'vitest';"
JEST_SETTINGS = {"setupFiles": ["<rootDir>/up.js"]}


def package(**keys):
    return json.dumps(keys)


# In each, the first file's one test passes only under the project's own settings.
PROJECTS = {
    "jest at a monorepo's root": {
        "packages/a/a.test.js": IS_SET_UP, "packages/a/package.json": "{}", "package.json": package(jest=JEST_SETTINGS), "up.js": SET_UP,
    },
    "jest behind --config": {
        "a.test.js": IS_SET_UP, "package.json": package(scripts={"test": "tsc && jest --ci --config 'conf/j.json'"}),
        "conf/j.json": json.dumps({"rootDir": "..", **JEST_SETTINGS}), "up.js": SET_UP,
    },
    "jest with a second script": {
        "e2e/a.e2e.js": IS_SET_UP, "package.json": package(scripts={"test": "jest", "test:e2e": "jest -c e2e.json"}),
        "e2e.json": json.dumps({"testRegex": "e2e.js$", **JEST_SETTINGS}), "up.js": SET_UP,
    },
    "jest in a package that runs itself": {
        "a/a.test.js": "test('a', () => { if (process.env.SET_UP) throw new Error(); });",
        "a/package.json": package(scripts={"test": "jest"}), "package.json": package(jest=JEST_SETTINGS), "up.js": SET_UP,
    },
    "jest's projects": {
        "packages/a/a.test.js": IS_SET_UP, "packages/a/package.json": package(jest={}),
        "jest.config.js": "module.exports = { projects: ['packages/*'], globalSetup: './up.js' };", "up.js": f"module.exports = () => {{ {SET_UP} }};",
    },
    "vitest's projects": {
        "packages/a/a.test.js": VITEST + IS_SET_UP, "packages/a/vitest.config.mjs": "export default {};",
        "vitest.config.mjs": "export default { test: { projects: ['packages/*'], globalSetup: 'up.mjs' } };", "up.mjs": f"export default () => {{ {SET_UP} }};",
    },
    "vitest outside the root's projects": {
        "demo/a.test.js": VITEST + IS_SET_UP, "demo/vitest.config.mjs": "export default { test: { env: { SET_UP: 'yes' } } };",
        "vitest.config.mjs": "export default { test: { projects: ['packages/*'] } };", "packages/a/vitest.config.mjs": "export default {};",
    },
    "vitest beside a failing sibling": {
        "a.test.ts": VITEST + "test('a', () => {});", "a.test.tsx": VITEST + IS_SET_UP,
    },
    "pytest.toml": {"svc/tests/test_a.py": "def test_a(): open('data')\n", "svc/pytest.toml": "[pytest]\n", "svc/data": ""},
    "paths in addopts": {
        "tests/test_a.py": "def test_a(): pass\n", "tests/test_b.py": "def test_b(): assert False\n", "pytest.ini": "[pytest]\naddopts = tests\n",
    },
    "xdist's groups": {
        "test_a.py": "import os, pytest\n@pytest.mark.xdist_group('db')\ndef test_a(): os.environ['PYTEST_XDIST_WORKER']\n",
        "pytest.ini": "[pytest]\naddopts = -n 1 --dist loadgroup\n",
    },
    "a class named as its file": {"TestCalc.py": "class TestCalc:\n  def test_a(self): pass\n"},
}  # fmt: skip


@pytest.mark.parametrize("case", PROJECTS)
def test_the_projects_own_settings_are_used(repo, case):
    assert [status for _, status in repo.with_node_modules().tests(PROJECTS[case])] == ["pass"]


def test_the_projects_own_junit_report_is_left_alone(repo):
    files = {
        "test_a.py": "def test_a(): pass\n",
        "pytest.ini": "[pytest]\naddopts = --junitxml=own.xml\n",
    }
    repo.tests(files | {"own.xml": "mine"})
    assert repo.read("own.xml") == "mine"


def crate(name, more=""):
    return CARGO_TOML.replace("sample", name) + more


@pytest.mark.parametrize(
    "neighbour", ["", "#[test] fn red() { unwritten() }"], ids=["whole", "in RED"]
)
def test_cargo_unifies_features_across_the_workspace(repo, neighbour):
    files = {
        "a/src/lib.rs": '#[cfg(feature = "x")] #[test] fn featured() { panic!() }',
        "a/Cargo.toml": crate("a", "[features]\nx = []\n"),
        "b/Cargo.toml": crate("b", '[dependencies]\na = { path = "../a", features = ["x"] }\n'),
        "b/src/lib.rs": neighbour,
        "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
    }
    assert repo.tests(files, 3) == [("featured", "fail")]


@pytest.mark.parametrize(
    "runner", ["", "[target.'cfg(unix)']\nrunner = ['env', 'B=b']\n"], ids=["plain", "a runner"]
)
def test_a_test_binary_gets_what_cargo_would_give_it(repo, runner):
    checks = "".join(
        f'std::env::var("{name}").unwrap();'
        for name in ("A", "CARGO_PKG_NAME", "B" if runner else "A")
    )
    files = {"src/lib.rs": f"#[test] fn a() {{ {checks} }}", "Cargo.toml": CARGO_TOML}
    assert repo.tests(files | {".cargo/config.toml": f'[env]\nA = "a"\n{runner}'}) == [
        ("a", "pass")
    ]


@pytest.mark.parametrize(
    ("sign", "remedy"),
    [
        (".pnp.cjs", "Plug'n'Play"),
        ("pnpm-lock.yaml", "`pnpm install"),
        ("package-lock.json", "`npm ci`"),
    ],
)
def test_a_missing_runner_gets_its_own_package_managers_remedy(repo, sign, remedy):
    repo.write({"a.test.js": VITEST, sign: ""}).ask({"tests": "a.test.js"})
    assert remedy in repo.playback(code=2).err


ZIG = {"add_test.zig": "fn TestAdd() {}\nfn TestZero() {}", "all_test.zig": "fn TestAddAll() {}"}
JAVA = {"src/a/CalcTest.java": "void adds(int n) {}", "src/a/OtherTest.java": "void adds() {}"}


def case(name, classname="pkg", inside="<failure/>"):
    return f'<testcase name="{name}" classname="{classname}">{inside}</testcase>'


ZERO = case("TestZero", inside="")
REPORTS = {
    "part of another's name": (ZIG, ZERO + case("TestAdd"), [("TestAdd", "fail"), ("TestZero", "pass")]),
    "a subtest": (ZIG, ZERO + case("TestAdd/minus_one"), [("TestAdd/minus_one", "fail"), ("TestZero", "pass")]),
    "surely another's": (ZIG, ZERO + case("TestAddAll"), [("TestZero", "pass")]),
    "nobody's": (ZIG, ZERO + case("TestMain"), [("TestZero", "error")]),
    "a helper's": (ZIG, ZERO + case("shared", "helper.zig"), [("TestZero", "error")]),
    "the suite's": (ZIG, ZERO + '<error message="teardown"/>', [("TestZero", "error")]),
    "only counted": (ZIG, f'<testsuite errors="1">{ZERO}</testsuite>', [("TestZero", "error")]),
    "in two files": (ZIG | {"b_test.zig": "TestAdd"}, ZERO + case("TestAdd"), [("TestAdd", "fail"), ("TestZero", "pass")]),
    "a parameterised name": (
        JAVA, case("[1] 2", "a.CalcTest", "") + case("[2] 3", "a.CalcTest$Nested") + case("adds()", "a.OtherTest"),
        [("[1] 2", "pass"), ("[2] 3", "fail")],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", REPORTS)
def test_a_failure_counts_unless_it_is_surely_another_files(repo, name):
    files, cases, expected = REPORTS[name]
    runners = {"own": {"files": ["*_test.zig", "**/*.java"], "command": "cp made.xml {junit}"}}
    report = {"made.xml": f'<testsuite name="pkg">{cases}</testsuite>'}
    assert repo.tests(files | report, None, runners=runners) == expected


@pytest.mark.parametrize("put", ["mv", "cp -p", "ln -s $PWD/"])
def test_a_report_left_from_an_earlier_run_is_never_read(repo, put):
    repo.write({**ZIG, "old.xml": f"<testsuite>{ZERO}</testsuite>"})
    os.utime(repo.root / "old.xml", (1.5, 1.5))
    command = f"{put} old.xml {{junit}}".replace("/ ", "/")
    repo.ask({"tests": "add_test.zig"}, runners={"own": {"files": "*.zig", "command": command}})
    assert "written before this run began" in repo.playback(code=3).err
