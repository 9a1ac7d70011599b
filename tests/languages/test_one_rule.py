"""Every runner is held to one rule of what a pass is."""

import re

import pytest
from support import CARGO_TOML, GO_MOD, NODE_TEST, path_with, tool

THROW = "() => { throw new Error(); }"
SECOND_TIME = "() => { if (!globalThis.tried) { globalThis.tried = true; throw new Error(); } }"
MOCHA = "node_modules/.bin/mocha -R xunit -O output={junit} {files}"
REPORTS = {"files": "*.xml", "command": "cp {files} {junit}"}

# For each runner: its test file, that file's first lines, other files, and the scaffold's `runners`.
RUNNERS = {
    "node": ("a.test.js", NODE_TEST, {}, {}),
    "vitest": ("a.test.js", "import { test, describe } from 'vitest';", {}, {}),
    "jest": ("a.test.js", "", {"package.json": '{"jest": {"bail": true}}'}, {}),
    "tap": ("a.test.js", "const t = require('tap');", {}, {}),
    "tape": ("a.test.js", "const test = require('tape');", {}, {}),
    "mocha": ("a.test.js", "", {"package.json": '{"mocha": {"bail": true, "dry-run": true}}'}, {}),
    "mocha's junit": ("a.test.js", "", {}, {"mocha": {"files": "*.js", "command": MOCHA}}),
    "playwright": ("a.test.js", "const { test } = require('@playwright/test');", {"playwright.config.js": "exports.maxFailures = exports.retries = 1;"}, {}),
    "pytest": ("test_a.py", "import pytest, unittest\n", {}, {}),
    "cargo": ("src/lib.rs", "", {"Cargo.toml": CARGO_TOML}, {}),
    "go": ("a_test.go", 'package sample; import "testing"', {"go.mod": GO_MOD}, {}),
    "junit": ("a.xml", "", {}, {"own": REPORTS}),
}  # fmt: skip

# A test's name ends in the state that it must have. A runner that lacks a row has no such feature.
STATES = {
    "a pass, a failure and a skip": {
        "node": f"test('a_fail', {THROW}); test('a_pass', () => {{}}); test.skip('a_skipped', {THROW});",
        "vitest": f"test('a_fail', {THROW}); test('a_pass', () => {{}}); test.skip('a_skipped', {THROW});",
        "jest": f"test('a_fail', {THROW}); test('a_pass', () => {{}}); test.skip('a_skipped', {THROW});",
        "mocha": f"it('a_fail', {THROW}); it('a_pass', () => {{}}); it.skip('a_skipped', {THROW});",
        "mocha's junit": f"it('a_fail', {THROW}); it('a_pass', () => {{}}); it.skip('a_skipped', {THROW});",
        "playwright": f"test.describe(() => {{ test.describe.configure({{ retries: 0 }}); test.fail('mended_fail', () => {{}}); }}); test('a_pass', () => {{}}); test.skip('a_skipped', {THROW});"
        f"test.fixme('unmended_skipped', {THROW}); test('late_skipped', () => test.skip());",
        "tap": "t.test('a_fail', async (t) => t.fail()); t.test('a_pass', async (t) => t.pass()); t.skip('a_skipped', async () => {});",
        "tape": "test('a_fail', async (t) => t.fail()); test('a_pass', async (t) => t.pass()); test.skip('a_skipped', async () => {});",
        "pytest": "def test_a_fail(): assert False\ndef test_a_pass(): pass\ndef test_a_skipped(): pytest.skip()",
        "cargo": "#[test] fn a_fail() { panic!() } #[test] fn a_pass() {} #[test] #[ignore] fn a_skipped() {}",
        "go": "func Test_a_fail(t *testing.T) { t.Fail() }; func Test_a_pass(t *testing.T) {}; func Test_a_skipped(t *testing.T) { t.Skip() }",
        "junit": '<testcase name="a_fail"><failure/></testcase><testcase name="a_pass"/><testcase name="a_skipped"><skipped/></testcase>',
    },
    "known to fail": {
        "node": f"test.todo('known_skipped', {THROW}); test('mended_skipped', {{ todo: true }}, () => {{}});",
        "vitest": f"test.fails('known_skipped', {THROW}); const fails = true; test('option_skipped', {{ fails }}, {THROW});",
        "jest": f"test.failing('known_skipped', {THROW}); test.failing('mended_fail', () => {{}});",
        "playwright": f"test.fail('known_skipped', {THROW}); test('within_skipped', () => {{ test.fail(); throw new Error(); }});",
        "tap": "t.test('known_skipped', { todo: true }, async (t) => t.fail());",
        "tape": "test('known_skipped', { todo: true }, async (t) => t.fail());",
        "pytest": "@pytest.mark.xfail\ndef test_known_skipped(): assert False\n@pytest.mark.xfail\ndef test_mended_skipped(): pass\n"
        "class Old(unittest.TestCase):\n  @unittest.expectedFailure\n  def test_old_skipped(self): assert False",
    },
    "a pass on retry": {
        "vitest": f"test('flaky_fail', {{ retry: 2 }}, {SECOND_TIME}); test('steady_pass', {{ retry: 2 }}, () => {{}});",
        "jest": f"jest.retryTimes(2); test('flaky_fail', {SECOND_TIME}); test('steady_pass', () => {{}});",
        "mocha": f"it('flaky_fail', {SECOND_TIME}).retries(2); it('steady_pass', () => {{}}).retries(2);",
        "playwright": "test('flaky_fail', () => test.expect(test.info().retry).toBe(1)); test('steady_pass', () => {});",
        "pytest": "tried = []\n@pytest.mark.flaky(reruns=2)\ndef test_flaky_fail():\n  tried.append(1)\n  assert tried[1:]\n"
        "@pytest.mark.flaky(reruns=2)\ndef test_steady_pass(): pass",
        "junit": '<testcase name="flaky_fail"><flakyFailure/></testcase>',
    },
    "all subtests skipped": {
        "node": "test('outer_skipped', (t) => t.test('middle_skipped', (t) => t.test('inner_skipped', { skip: true })));"
        "test('some_pass', async (t) => { await t.test('off_skipped', { skip: true }); await t.test('on_pass', () => {}); });",
        "playwright": "test('outer_skipped', () => test.step.skip('off', () => {})); test('some_pass', async () => { await test.step.skip('off', () => {}); await test.step('on', () => {}); });",
        "tap": "t.test('outer_skipped', async (t) => t.test('inner_skipped', { skip: true }, async () => {}));",
        "tape": "test('outer_skipped', (t) => { t.test('inner_skipped', { skip: true }, () => {}); t.end(); });",
        "go": 'func Test_outer_skipped(t *testing.T) { t.Run("inner_skipped", func(t *testing.T) { t.Skip() }) }',
        "pytest": "def test_outer_skipped(subtests):\n  with subtests.test(): pytest.skip()\n"
        "def test_one_fail(subtests):\n  with subtests.test(): assert False\n  with subtests.test(): pass\n"
        "class Sub(unittest.TestCase):\n  def test_sub_fail(self):\n    with self.subTest(): assert False\n"
        "  def test_sub_skipped(self):\n    with self.subTest(): self.skipTest('')\n"
        "  def test_sub_pass(self):\n    with self.subTest(): pass",
    },
}  # fmt: skip
ONLY = {
    "node": "test('a_fail', { only: true }, () => {}); test('b_fail', () => {});",
    "vitest": "const focus = test.only; focus('a_fail', () => {}); test('b_fail', () => {});",
    "jest": "fit('a_fail', () => {}); test('b_fail', () => {});",
    "mocha": "it.only('a_fail', () => {}); it('b_fail', () => {});",
    "mocha's junit": "it.only('a_fail', () => {}); it('b_fail', () => {});",
    "playwright": "const focus = [test.only][0]; focus('a', () => {}); test('a_fail', () => {});",
    "tap": "t.only('a_fail', async () => {}); t.test('b_fail', async () => {});",
    "tape": "test.only('a_fail', async () => {}); test('b_fail', async () => {});",
}


def assert_states(repo, runner, sources):
    path, opening, others, runners = RUNNERS[runner]
    source = "\n".join(sources)
    whole = f"<testsuite>{source}</testsuite>" if runner == "junit" else f"{opening}\n{source}\n"
    tests = repo.tests({path: whole, **others}, None, runners=runners)
    expected = re.findall(r"(\w+_(pass|fail|skipped))\b", source)
    seen = [(re.search(r"\w+$", name)[0], status) for name, status in tests]
    assert sorted(seen) == sorted(expected)


def rows(runner, *, without=()):
    return [row[runner] for rule, row in STATES.items() if runner in row and rule not in without]


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_state_means_the_same(repo, runner):
    assert_states(repo.with_node_modules(), runner, rows(runner))


@pytest.mark.parametrize("runner", ONLY)
def test_a_stray_only_fails_its_file(repo, runner):
    assert_states(repo.with_node_modules(), runner, [ONLY[runner]])


@pytest.mark.extended
def test_a_current_node_keeps_the_rule(repo, conda_bin):
    repo.env["PATH"] = path_with(conda_bin)
    known = f"const expectFailure = true; test('expected_skipped', {{ expectFailure }}, {THROW});"
    assert_states(repo, "node", [*rows("node"), known])
    assert_states(repo, "node", [ONLY["node"]])


@pytest.mark.extended
@pytest.mark.parametrize("runner", ["vitest", "jest", "mocha"])
def test_the_oldest_javascript_runners_keep_the_rule(repo, runner):
    (repo.root / "node_modules").symlink_to(tool("oldest/node_modules"))
    assert_states(repo, runner, rows(runner))
    assert_states(repo, runner, [ONLY[runner]])


@pytest.mark.extended
def test_the_oldest_pytest_keeps_the_rule(repo):
    repo.env["PATH"] = path_with(tool("oldest/python/bin"))
    is_oldest = "def test_version_pass(): assert pytest.__version__.startswith('7.0.')"
    assert_states(repo, "pytest", [*rows("pytest", without=["all subtests skipped"]), is_oldest])
