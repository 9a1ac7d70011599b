"""A teardown that several tests share fails them all, whichever of them a question cites."""

import pytest
from support import NODE_TEST, path_with, tool

THROW = "() => { throw new Error('left open'); }"
VITEST = "import { test, describe, beforeAll, afterAll } from 'vitest';\n"
BOTH = "test('cited', () => {}); test('last', () => {});"
MOCHA = {"files": "*.js", "command": "node_modules/.bin/mocha -R xunit -O output={junit} {files}"}
BATS = {"files": "*.bats", "command": "node_modules/bats/bin/bats -F junit {files} > {junit}"}
CITED, LAST = "def test_cited(shared): pass\n", "def test_last(): pass\n"
METHODS = "  def test_cited(self): pass\n  def test_last(self): pass\n"


def fixture(settings, body="yield; assert False, 'left open'"):
    return f"@pytest.fixture({settings})\ndef shared(request): {body}\n"


MODULE = fixture("scope='module'")
PYTEST = {
    "module": MODULE + CITED + LAST,
    "session": fixture("scope='session'") + CITED + LAST,
    "class": fixture("scope='class', autouse=True") + "class TestA:\n" + METHODS,
    "next parameter": fixture("scope='module', params=[1, 2]", "yield; assert request.param == 2, 'left open'") + CITED + "def test_last(shared): pass\n",
    "finalizer of the session": fixture("", "request.session.addfinalizer(lambda: pytest.fail('left open'))") + CITED + LAST,
    "last is known to fail": MODULE + CITED + "@pytest.mark.xfail\n" + LAST,
    "last fails its own too": MODULE + CITED + "def test_last(request): request.addfinalizer(lambda: 1 / 0)\n",
    "tearDownClass": "class A(unittest.TestCase):\n  @classmethod\n  def tearDownClass(cls): assert False, 'left open'\n" + METHODS,
    "tearDownModule": "def tearDownModule(): assert False, 'left open'\nclass A(unittest.TestCase):\n" + METHODS,
}  # fmt: skip
OTHERS = {
    "node file": f"{NODE_TEST}after({THROW}); {BOTH}",
    "node suite": f"{NODE_TEST}describe('a', () => {{ after({THROW}); {BOTH} }});",
    "node parent": f"{NODE_TEST}test('a', async (t) => {{ t.after({THROW}); await t.test('cited', () => {{}}); }});",
    "vitest file": f"{VITEST}afterAll({THROW}); {BOTH}",
    "vitest suite": f"{VITEST}describe('a', () => {{ afterAll({THROW}); {BOTH} }});",
    "vitest cleanup": f"{VITEST}describe('a', () => {{ beforeAll(() => {THROW}); {BOTH} }});",
    "vitest fixture": "import { test as base } from 'vitest';\n"
    f"const test = base.extend({{ shared: [async ({{}}, use) => {{ await use(1); ({THROW})(); }}, {{ scope: 'file', auto: true }}] }}); {BOTH}",
    "jest file": f"afterAll({THROW}); {BOTH}",
    "jest suite": f"describe('a', () => {{ afterAll({THROW}); {BOTH} }});",
    "mocha suite": f"describe('a', () => {{ after({THROW}); {BOTH.replace('test', 'it')} }});",
    "tap file": f"const t = require('tap'); t.teardown({THROW}); t.test('cited', async () => {{}}); t.test('last', async () => {{}});",
    "tap parent": f"const t = require('tap'); t.test('a', async (t) => {{ t.teardown({THROW}); await t.test('cited', async () => {{}}); }});",
    "tape file": f"const test = require('tape'); test.onFinish({THROW}); test('cited', async () => {{}}); test('last', async () => {{}});",
    "tape parent": f"const test = require('tape'); test('a', (t) => {{ t.teardown({THROW}); t.test('cited', async () => {{}}); t.end(); }});",
    "bats file": 'teardown_file() { false; }\n@test "cited" { true; }\n@test "last" { true; }\n',
    "bats suite": '@test "cited" { true; }\n@test "last" { true; }\n',
}  # fmt: skip


def cited(repo, source, **keys):
    """The states of the cited tests."""
    files = {"test_a.py": f"import pytest, unittest\n{source}"}
    return [state for _, state in repo.tests(files, None, "test_a.py::test_cited", **keys)]


@pytest.mark.parametrize("kind", PYTEST)
def test_pytest_fails_a_test_that_is_not_the_last(repo, kind):
    assert cited(repo, PYTEST[kind])[0] == "error"


def test_the_failure_is_shown_with_the_cited_test(repo):
    cited(repo, PYTEST["module"])
    assert "left open" in repo.playback(code=3).err


def test_the_teardown_of_one_test_spares_the_others(repo):
    source = fixture("") + "def test_cited(): pass\ndef test_last(shared): pass\n"
    assert cited(repo, source) == ["pass"]


def test_the_teardown_of_a_class_spares_what_is_outside(repo):
    other = "class TestA:\n  def test_last(self, shared): pass\n"
    assert cited(repo, fixture("scope='class'") + "def test_cited(): pass\n" + other) == ["pass"]


@pytest.mark.extended
def test_a_worker_of_xdist_fails_the_tests_that_it_ran(repo):
    assert cited(repo, PYTEST["module"], runners={"pytest": {"args": ["-n1"]}}) == ["error"]


@pytest.mark.extended
@pytest.mark.parametrize("kind", ["module", "next parameter", "tearDownClass"])
def test_the_oldest_pytest_fails_it_too(repo, kind):
    repo.env["PATH"] = path_with(tool("oldest/python/bin"))
    assert cited(repo, PYTEST[kind])[0] == "error"


@pytest.mark.extended
@pytest.mark.parametrize("kind", OTHERS)
def test_other_runners_fail_it_too(repo, kind):
    runner = kind.split()[0]
    path = "a.bats" if runner == "bats" else "a.test.js"
    files = {path: OTHERS[kind], "package.json": '{"jest": {}}' if runner == "jest" else "{}"}
    if kind == "bats suite":
        files["setup_suite.bash"] = "setup_suite() { :; }\nteardown_suite() { false; }\n"
    runners = {"mocha": {"mocha": MOCHA}, "bats": {"bats": BATS}}.get(runner, {})
    tests = repo.with_node_modules().tests(files, 3, f"{path}::cited", runners=runners)
    assert {state for _, state in tests} == {"error"}
