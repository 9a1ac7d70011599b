"""Every runner is held to one rule of what a failed assertion is."""

import re
import subprocess
from contextlib import closing, contextmanager

import pytest
from support import CARGO_TOML, GO_MOD, NODE_TEST, environment, path_with, tool

from xtask.cycle.workspace import Workspace
from xtask.evidence.batches import Batcher, FileTask
from xtask.evidence.session import Options, open_session
from xtask.parsing.declarations import DOC
from xtask.runners.assertions import is_a_crash
from xtask.runners.warm import Warm

CODE = {
    "package.json": "{}",
    "code.cjs": """
        const assert = require('node:assert');
        exports.crash = () => { throw new Error('AssertionError: expect(received).toBe'); };
        exports.reject = async () => { throw new TypeError('no'); };
        exports.guard = () => { assert.equal(1, 2); };
        exports.call = (callback) => { callback(); };
    """,
    "tests/helper.cjs": "exports.check = () => { require('node:assert').equal(1, 2); };",
    "subject.py": """
        def crash(): raise ValueError('assert')
        def guard(): assert False
        def call(callback): callback()
    """,
    "testing.py": "def check(): assert False",
}
IMPORTS = "const assert = require('node:assert'), code = require('./code.cjs'), helper = require('./tests/helper.cjs');"
AS_MODULE = "import assert from 'node:assert'; import code from './code.cjs'; import helper from './tests/helper.cjs';"
MOCHA = "node_modules/.bin/mocha -R xunit -O output={junit} {files}"

# A test's name ends in what it must be: `asserted`, or else `broke` or `passed`.
THROWN = {
    "equal_asserted": "assert.equal(1, 2)",
    "message_asserted": "assert.ok(false, 'TypeError: mine')",
    "fail_asserted": "assert.fail('mine')",
    "throws_asserted": "assert.throws(() => {})",
    "rejects_asserted": "await assert.rejects(async () => {})",
    "helper_asserted": "helper.check()",
    "callback_asserted": "code.call(() => assert.equal(1, 2))",
    "crash_broke": "code.crash()",
    "argument_broke": "assert.equal(code.crash(), 1)",
    "rejection_broke": "await code.reject()",
    "text_broke": "throw 'text'",
    "guard_broke": "code.guard()",
    "wrapped_broke": "assert.doesNotThrow(code.crash)",
    "if_error_broke": "assert.ifError(new Error('no'))",
    "nothing_passed": "assert.ok(true)",
}
CHAI = {"chai_asserted": "(await import('chai')).expect(1).to.equal(2)"}
EXPECT = {
    "be_asserted": "expect(1).toBe(2)",
    "type_asserted": "expect(undefined).toBeGreaterThan(1)",
    "to_throw_asserted": "expect(() => {}).toThrow()",
    "other_error_asserted": "expect(code.crash).toThrow('another')",
    "resolved_asserted": "await expect(Promise.resolve()).rejects.toThrow()",
    "other_rejection_asserted": "await expect(code.reject()).rejects.toThrow('another')",
    "snapshot_asserted": "expect(1).toMatchInlineSnapshot(`2`)",
    "count_asserted": "expect.assertions(1)",
    "any_asserted": "expect.hasAssertions()",
    "mock_asserted": "expect(mocks.fn().mockName('mine')).toHaveBeenCalled()",
    "added_asserted": "expect.extend({ toFit: () => ({ pass: false, message: () => 'no' }) }); expect(1).toFit()",
    "library_asserted": "throw Object.assign(new Error('no'), { name: 'AssertionError' })",
    "not_to_throw_broke": "expect(code.crash).not.toThrow()",
    "resolves_broke": "await expect(code.reject()).resolves.toBe(1)",
}
POINTS = {
    "point_asserted": "t.equal(1, 2)",
    "plain_asserted": "t.fail('mine')",
    "no_throw_asserted": "t.throws(() => {})",
    "other_error_asserted": "t.throws(code.crash, /another/)",
    "other_class_asserted": "t.throws(code.crash, TypeError)",
    "first_asserted": "t.ok(false); code.crash()",
    "error_broke": "t.error(new Error('no'))",
    "does_not_throw_broke": "t.doesNotThrow(code.crash)",
}
HOOKS = """
describe('a', () => { afterEach(() => assert.ok(false)); test('hook_asserted', () => {}); });
describe('b', () => { beforeEach(() => code.crash()); test('hook_broke', () => {}); });
"""
SUBTESTS = """
test('outer_asserted', async (t) => { await t.test('inner_asserted', async () => assert.ok(false)); });
test('outer_broke', async (t) => { await t.test('inner_broke', async () => code.crash()); });
"""
EACH = "test.each([['one_asserted', helper.check], ['two_broke', code.crash]])('%s', (_, act) => act());"
SLOW = "() => new Promise((done) => setTimeout(done, 200))"
UNMET_PLAN = "test('plan_asserted', (t) => { t.plan(2); t.pass(); });"


def javascript(opening, bodies, *rest, parameter=""):
    tests = [f"test('{n}', async ({parameter}) => {{ {body}; }});" for n, body in bodies.items()]
    return "\n".join([opening, *tests, *rest])


PYTEST = """
import pytest, subject, sys, testing, unittest
from unittest import mock
def test_plain_asserted(): assert 1 == 2
def test_raises_asserted():
  with pytest.raises(ValueError): pass
def test_match_asserted():
  with pytest.raises(ValueError, match='another'): subject.crash()
def test_warns_asserted():
  with pytest.warns(UserWarning): pass
def test_fail_asserted(): pytest.fail('mine')
def test_mock_asserted(): mock.Mock().assert_called()
def test_helper_asserted(): testing.check()
def test_callback_asserted(): subject.call(testing.check)
def test_crash_broke(): assert subject.crash()
def test_guard_broke(): subject.guard()
def test_exit_broke(): sys.exit(1)
def test_other_error_broke():
  with pytest.raises(KeyError): subject.crash()
def test_nothing_passed(): pass
@pytest.mark.parametrize('act', [testing.check, subject.crash], ids=['one_asserted', 'two_broke'])
def test_cases(act): act()
@pytest.fixture
def broken(): subject.crash()
def test_fixture_broke(broken): pass
@pytest.fixture
def verified():
  yield
  assert False
def test_teardown_asserted(verified): pass
class Old(unittest.TestCase):
  def test_equal_asserted(self): self.assertEqual(1, 2)
  def test_not_raised_asserted(self): self.assertRaises(ValueError, int)
  def test_old_broke(self): subject.crash()
"""
PYTEST_ITSELF = """
def test_effect_asserted(): subject.call(mock.Mock(side_effect=AssertionError))
def test_wrapped_broke():
  try: subject.crash()
  except ValueError: pytest.fail('it raised')
class Handling(unittest.TestCase):
  def test_handling_asserted(self):
    try: subject.crash()
    except ValueError: self.assertEqual([1], [2])
  def test_fail_broke(self):
    try: subject.crash()
    except ValueError: self.fail()
def test_group_asserted(): raise ExceptionGroup('', [ValueError(), AssertionError()])
def test_group_broke(): raise ExceptionGroup('', [ValueError()])
tried = []
@pytest.mark.flaky(reruns=1)
def test_retry_asserted():
  tried.append(1)
  assert tried[1:]
"""
NEW_PYTEST = """
from hypothesis import HealthCheck, given, settings, strategies
untimed = settings(deadline=None, suppress_health_check=[HealthCheck.too_slow])
@untimed
@given(strategies.booleans())
def test_property_asserted(flag): assert flag
@untimed
@given(strategies.booleans())
def test_property_broke(flag): subject.guard()
def test_sub_asserted(subtests):
  with subtests.test(): subject.crash()
  with subtests.test(): assert False
class Sub(unittest.TestCase):
  def test_old_sub_asserted(self):
    with self.subTest(): self.assertTrue(False)
  def test_old_sub_broke(self):
    with self.subTest(): subject.crash()
"""
DOCTEST = """
def guard(): assert False
def output_asserted():
    '>>> 1\\n2'
def no_error_asserted():
    '>>> 1\\nTraceback (most recent call last):\\nValueError'
def statement_asserted():
    '>>> assert False'
def raises_broke():
    '>>> int("x")\\n1'
def guard_broke():
    '>>> guard()'
"""
RUST = """
pub fn guard() { assert!(false); }
pub fn crash() { None::<u8>.expect("no"); }
pub fn fails() -> Result<u8, u8> { Err(1) }
pub fn call(callback: fn()) { callback() }
#[track_caller] pub fn tracked() { assert!(false) }
#[macro_export] macro_rules! insist { () => { assert!(false) } }
#[cfg(test)] mod fakes;
#[cfg(test)]
mod tests {
    use super::*;
    fn check() { assert!(false, "mine") }
    #[track_caller] fn placed() { assert!(false, "mine") }
    macro_rules! verify { () => { assert!(false, "mine") } }
    #[test] fn equal_asserted() { assert_eq!(1, 2); }
    #[test] fn message_asserted() { let _ = "é"; std::assert!(false, "index out of bounds"); }
    #[test] fn matches_asserted() { assert!(matches!(fails(), Ok(_))); }
    #[test] fn panic_asserted() { let Ok(_) = fails() else { panic!("mine") }; }
    #[test] fn expect_asserted() { fails().expect("mine"); }
    #[test] fn unwrap_err_asserted() { Ok::<u8, u8>(1).unwrap_err(); }
    #[test] fn helper_asserted() { check() }
    #[test] fn placed_asserted() { placed() }
    #[test] fn macro_asserted() { verify!() }
    #[test] fn callback_asserted() { call(fakes::callback) }
    #[test] fn thread_asserted() { std::thread::spawn(check).join().unwrap() }
    #[test] #[should_panic] fn calm_asserted() {}
    #[test] #[should_panic(expected = "another")] fn other_panic_asserted() { crash() }
    #[test] fn guard_broke() { guard() }
    #[test] fn crash_broke() { crash() }
    #[test] fn tracked_broke() { tracked() }
    #[test] fn macro_broke() { insist!() }
    #[test] fn unwrap_broke() { assert_eq!(fails().unwrap(), 1); }
    #[test] fn index_broke() { assert_eq!(Vec::<u8>::new()[0], 1); }
    #[test] fn error_broke() -> Result<(), u8> { fails().map(drop) }
    #[test] fn nothing_passed() {}
}
"""
CRATE = {"Cargo.toml": CARGO_TOML, "src/fakes.rs": 'pub fn callback() { panic!("mine") }'}
RUSTDOC = """
/// ```
/// assert!(false, "mine");
/// ```
pub fn first_asserted() {}
/// ```
/// # let a = 1;
/// if a == 1 {
///     assert_eq!(a, 2);
/// }
/// ```
pub fn nested_asserted() {}
/// ```should_panic
/// let _ = 1;
/// ```
pub fn calm_asserted() {}
/// ```
/// for _ in 0..1 {
///     assert_eq!(sample::guard_broke(), ());
/// }
/// ```
pub fn guard_broke() {
    assert!(false);
}
/// ```
/// assert_eq!(None::<u8>.unwrap(), 1);
/// ```
pub fn unwrap_broke() {}
"""
GO = """
package sample
import ("fmt"; "testing")
func Test_error_asserted(t *testing.T) { t.Error("panic: mine") }
func Test_fatal_asserted(t *testing.T) { fmt.Println("panic: printed"); t.FailNow() }
func Test_nothing_passed(t *testing.T) { t.Log("got 1") }
func Test_caught_broke(t *testing.T) { t.Error("test panicked: no") }
func Test_outer_asserted(t *testing.T) {
    t.Run("first_asserted", func(t *testing.T) { t.Fail() })
    t.Run("second_broke", func(t *testing.T) { t.Log("got 1"); panic("no") })
}
func Test_thread_broke(t *testing.T) { go func() { panic("no") }(); select {} }
func Example_other_asserted() {
    fmt.Println(1)
    // Output: 2
}
"""
JUNIT = """<testsuite>
<testcase name="typed_asserted"><failure type="org.opentest4j.AssertionFailedError"/></testcase>
<testcase name="loose_asserted"><error>java.lang.AssertionError: no</error></testcase>
<testcase name="retry_asserted"><flakyFailure type="junit.framework.ComparisonFailure"/></testcase>
<testcase name="go_asserted"><failure>    a_test.go:3: got 1</failure></testcase>
<testcase name="go_broke"><failure>    a_test.go:3: log&#10;panic: no</failure></testcase>
<testcase name="loose_broke"><failure type="java.lang.IllegalStateException"/></testcase>
<testcase name="bare_broke"><failure/></testcase>
<testcase name="printed_broke"><failure/><system-out>AssertionError: no</system-out></testcase>
</testsuite>"""

# For each runner: its test file, that file's text, other files, and the `command` that runs it.
RUNNERS = {
    "node": ("a.test.js", javascript(
        f"{NODE_TEST}const {{ beforeEach, afterEach }} = require('node:test'); {IMPORTS}", THROWN | CHAI, HOOKS, SUBTESTS,
        "test('plan_asserted', (t) => { t.plan(1); });",
        "test('later_asserted', (t, done) => { setImmediate(helper.check); });",
        f"test('slow_broke', {{ timeout: 1 }}, {SLOW});",
    ), {}, ""),
    "vitest": ("a.test.js", javascript(
        f"import {{ test, describe, expect, beforeEach, afterEach, vi as mocks }} from 'vitest'; {AS_MODULE}",
        THROWN | CHAI | EXPECT | {
            "soft_asserted": "expect.soft(1).toBe(2); code.crash()",
            "poll_asserted": "await expect.poll(() => 1, { timeout: 100, interval: 1 }).toBe(2)",
        }, HOOKS, EACH,
        "let tries = 0; test('retry_asserted', { retry: 1 }, () => { expect(tries++).toBe(1); });",
        f"test('slow_broke', {SLOW}, 1);",
    ), {}, ""),
    "jest": ("a.test.js", javascript(
        f"const mocks = jest; {IMPORTS}", THROWN | EXPECT, HOOKS, EACH, f"test('slow_broke', {SLOW}, 1);",
    ), {"package.json": '{"jest": {}}'}, ""),
    "tap": ("a.test.js", javascript(
        f"const {{ test }} = require('tap'); {IMPORTS}", THROWN | CHAI | POINTS | {
            "other_rejection_asserted": "await t.rejects(code.reject(), /another/)",
            "resolves_broke": "await t.resolves(code.reject())",
            "before_broke": "t.before(code.crash)",
        }, SUBTESTS,
        "test('sync_broke', (t) => { code.crash(); });",
        "test('later_broke', (t) => { setImmediate(code.crash); });",
        UNMET_PLAN, parameter="t",
    ), {}, ""),
    "tape": ("a.test.js", javascript(
        f"const test = require('tape'); {IMPORTS}", THROWN | CHAI | POINTS, SUBTESTS,
        "test('slow_broke', { timeout: 1 }, (t) => {});", UNMET_PLAN, parameter="t",
    ), {}, ""),
    "pytest": ("test_a.py", PYTEST + PYTEST_ITSELF + NEW_PYTEST, {}, ""),
    "doctest": (f"a.py{DOC}", DOCTEST, {}, ""),
    "cargo": ("src/lib.rs", RUST, CRATE, ""),
    "rustdoc": (f"src/lib.rs{DOC}", RUSTDOC, CRATE, ""),
    "go": ("a_test.go", GO, {"go.mod": GO_MOD}, ""),
    "mocha": ("a.test.js", javascript(
        f"const test = it; {IMPORTS}", THROWN | CHAI, HOOKS, f"it('slow_broke', {SLOW}).timeout(1);",
    ), {"package.json": '{"mocha": {}}'}, ""),
    "mocha's junit": ("a.test.js", javascript(f"const test = it; {IMPORTS}", THROWN | CHAI), {}, MOCHA),
    # Each failure costs a new worker, so only those are here that it tells apart in its own way.
    "playwright": ("a.test.js", javascript(f"const {{ test, expect }} = require('@playwright/test'); {IMPORTS}", {
        **{name: (THROWN | EXPECT)[name] for name in ("helper_asserted", "guard_broke")},
        "soft_asserted": "expect.soft(1, 'mine').toBe(2); code.crash()",
    }), {}, ""),
    "pytest's junit": ("test_a.py", PYTEST, {}, "pytest --junitxml={junit} {files}"),
    "junit": ("a.xml", JUNIT, {}, "cp {files} {junit}"),
}  # fmt: skip
ENDING = r"[a-z_]+_(?:asserted|broke|passed)\b"


@contextmanager
def started(repo, keys, command=""):
    """A batcher, and the task of each of these files."""
    runners = {"other": {"files": keys, "command": command}} if command else {}
    repo.ask({"witness": "true"}, runners=runners)
    workspace = Workspace(repo.root)
    options = Options(lambda _: None, 1, environment(**repo.env))
    with open_session(workspace.discovery, options) as session:
        shell = session.shell("c1", workspace.cycle("c1").scaffold)
        yield Batcher(shell.masks, 1, options.progress), [session.task(shell, key) for key in keys]


def assert_kinds(tested, source):
    records = [test.record for test in tested.tests.tests]
    names = [re.findall(ENDING, record.name)[-1] for record in records]
    assert sorted(names) == sorted(re.findall(ENDING, re.sub(r"::\w+\(", "", source)))
    for_each = {"pass": "passed", "fail": "broke", "error": "broke"}
    kinds = ["asserted" if r.asserted else for_each.get(r.status, r.status) for r in records]
    assert [name for name, kind in zip(names, kinds, strict=True) if not name.endswith(kind)] == []


def assert_runner(repo, runner, *, source=None, files=None, command=None):
    key, usual_source, others, usual_command = RUNNERS[runner]
    source = source or usual_source
    repo.write({**CODE, **others, key.removesuffix(DOC): source, **(files or {})})
    with started(repo, [key], command or usual_command) as (batcher, tasks):
        assert_kinds(batcher.run(tasks)[key], source)


@pytest.mark.parametrize("runner", RUNNERS)
def test_an_assertion_means_the_same(repo, runner):
    assert_runner(repo.with_node_modules(), runner)


@pytest.mark.parametrize("runner", ["node", "vitest", "jest", "pytest"])
def test_a_batch_keeps_the_rule(repo, runner):
    path, source, others, _ = RUNNERS[runner]
    paths = [path, path.replace("a.", "b.")]
    repo.with_node_modules().write({**CODE, **others, **dict.fromkeys(paths, source)})
    with started(repo, paths) as (batcher, tasks):
        # `run` would try each failing file again alone.
        for tested in batcher._together(tasks):
            assert_kinds(tested, source)


def test_a_warm_pytest_keeps_the_rule(repo):
    path, source, _, _ = RUNNERS["pytest"]
    repo.write({**CODE, path: source})
    with started(repo, [path]) as (batcher, [(runner, job)]), closing(Warm()) as warm:
        tested = batcher.run([FileTask(runner, job._replace(warm=warm))])[path]
        assert warm._running
    assert_kinds(tested, source)


def test_a_warm_vitest_keeps_the_rule(repo):
    path, source, _, _ = RUNNERS["vitest"]
    repo.with_node_modules().write({**CODE, path: source})
    with started(repo, [path]) as (batcher, [(runner, job)]), closing(Warm()) as warm:
        only = frozenset(re.findall(ENDING, source)) | {"a > hook_asserted", "b > hook_broke"}
        tested = batcher.run([FileTask(runner, job._replace(only=only, warm=warm))])[path]
        assert warm._running
    assert_kinds(tested, source)


@pytest.mark.parametrize("runner", ["node", "tap", "tape"])
def test_an_exit_before_the_plan_is_met_is_no_assertion(repo, runner):
    opening = RUNNERS[runner][1].partition(IMPORTS)[0]
    test = "test('exit_broke', (t) => { t.plan(1); process.exit(1); });"
    repo.with_node_modules().write({**CODE, "a.test.js": opening + test})
    with started(repo, ["a.test.js"]) as (batcher, tasks):
        [test] = batcher.run(tasks)["a.test.js"].tests.tests
    assert test.record.status != "pass"
    assert not test.record.asserted


def test_a_timeout_of_tap_is_no_assertion(repo):
    test = "test('slow_broke', { timeout: 1 }, (t) => { t.plan(1); setTimeout(() => {}, 200); });"
    assert_runner(repo.with_node_modules(), "tap", source=f"require('tap').{test}")


def test_merged_doc_tests_keep_the_rule(repo):
    assert_runner(repo, "rustdoc", files={"Cargo.toml": CARGO_TOML.replace("2021", "2024")})


@pytest.mark.extended
def test_nextest_keeps_the_rule(repo, conda_bin):
    repo.env["PATH"] = path_with(conda_bin)
    files = {".config/nextest.toml": '[profile.default.junit]\npath = "junit.xml"\n'}
    command = "cargo nextest run --no-fail-fast || :; cp target/nextest/default/junit.xml {junit}"
    assert_runner(repo, "cargo", files=files, command=command)


@pytest.mark.extended
@pytest.mark.parametrize("runner", ["node", "tap", "tape"])
def test_a_current_node_keeps_the_rule(repo, conda_bin, runner):
    repo.env["PATH"] = path_with(conda_bin)
    assert_runner(repo.with_node_modules(), runner)


@pytest.mark.extended
@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_the_oldest_javascript_runners_keep_the_rule(repo, runner):
    (repo.root / "node_modules").symlink_to(tool("oldest/node_modules"))
    assert_runner(repo, runner)


@pytest.mark.extended
def test_the_oldest_pytest_keeps_the_rule(repo):
    repo.env["PATH"] = path_with(tool("oldest/python/bin"))
    assert_runner(repo, "pytest", source=PYTEST + PYTEST_ITSELF)
    assert_runner(repo, "doctest")


def node_test(module, body):
    return f"echo \"require('{module}').test('a', async (t) => {{ {body} }})\" > a.js; node a.js"


def python_test(body):
    return f"echo 'def test_a(): {body}' > test_a.py; pytest test_a.py"


def rust_main(body):
    return f"echo 'fn main() {{ {body}; }}' > a.rs; rustc a.rs && RUST_BACKTRACE=0 ./a"


WITNESSES = {
    "echo a | grep -q b": False,
    "diff <(echo a) <(echo b)": False,
    "echo 'TypeError: not a number'; exit 2": False,
    "python -c 'assert 1 == 2'": False,
    "node -e 'assert.equal(1, 2)'": False,
    rust_main("assert_eq!(1, 2)"): False,
    python_test("assert 1 == 2"): False,
    node_test("node:test", "require('assert').ok(0)"): False,
    node_test("tape", "t.equal(1, 2)"): False,
    "python -c 'import os; os.abort()'; exit $?": True,
    "python -c 'assert int(\"x\")'": True,
    "node -e 'throw new Error()'": True,
    "node -e 'throw 1'": True,
    rust_main("panic!()"): True,
    python_test('assert int("x")'): True,
    node_test("node:test", "throw new Error()"): True,
    node_test("tape", "throw new Error()"): True,
}


@pytest.mark.parametrize("command", WITNESSES)
def test_a_witness_crashed_unless_a_check_failed(repo, command):
    done = subprocess.run(
        ["bash", "-c", f"exec 2>&1; {command}"],
        cwd=repo.with_node_modules().root,
        env=environment(),
        stdout=subprocess.PIPE,
        text=True,
    )
    assert done.returncode
    tail = "\n".join(done.stdout.splitlines()[-30:])
    assert is_a_crash(tail, done.returncode) == WITNESSES[command], tail
