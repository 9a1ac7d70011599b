"""The runs that `check` spares itself, and the verdicts that must not change for that."""

import pytest
from branches import Branch, found, notes

from xtask.parsing.operators import MARKER

GUARDED = "n < 0 ? 0 : n * 2"


@pytest.fixture
def log(tmp_path):
    """A file to which tests may write, also under a mutant."""
    (tmp_path / "state").mkdir()
    (tmp_path / "state/log").touch()
    return tmp_path / "state/log"


def logging_to(log, language="javascript"):
    policy = {"docs/method/playback.yaml": f"mutate: {{writable: [{log.parent}]}}"}
    return Branch(log.parent.parent, language, policy)


def test_an_older_test_meets_only_one_of_the_mutants_that_a_new_one_kills(log):
    branch = logging_to(log)
    notes_the_code = f"require('fs').appendFileSync('{log}', JSON.stringify(`${{fee.double}}`) + '\\n');"  # fmt: skip
    old = branch.test("doubles", notes_the_code, branch.equal("double", 3, 6))
    new = branch.test("guards", branch.equal("double", -1, 0), branch.equal("double", 1, 2))
    branch.tested_by(old).onto_the_trunk().tested_by(old, new)
    branch.edit(branch.source, "  return n * 2", "  n = Math.max(n, 0);\n  n += n;\n  return +n")
    assert found(branch.check("--jobs", "1")) == []
    # The trunk's code, the branch's, and that mutant.
    assert len(set(log.read_text().splitlines())) == 3


@pytest.mark.parametrize("jobs", "12")
def test_kills_that_an_older_tests_cache_hides_vouch_for_nothing(tmp_path, jobs):
    branch = Branch(tmp_path)
    old = branch.test("doubles", "globalThis.cached = 4;", branch.equal("double", 3, 6))
    branch.tested_by(old).onto_the_trunk().code(double="n * 2", more="n + 1")
    branch.edit(branch.source, "  return n + 1", "  n *= 3;\n  return n + 1")
    new = branch.test("adds", "const n = fee.more(1); assert.equal(globalThis.cached ?? n, 4);")
    assert found(branch.tested_by(old, new).check("--jobs", jobs, code=1)) == [("hollow", "more")]


def test_older_tests_are_probed_before_a_second_copy_is_made(log):
    """A probe that met another copy's tests on one port would fail, and hide a hollow function."""
    branch = logging_to(log)
    mark = f"require('fs').appendFileSync('{log}', `${{`${{fee.double}}`.includes('{MARKER}')}} ${{__dirname}}\\n`);"  # fmt: skip
    old = branch.test("doubles", mark, branch.equal("double", 3, 6))
    new = branch.test("calls", "fee.double(1); fee.more(1);")
    branch.tested_by(old).onto_the_trunk().code(double="n + n", more="n + 1").tested_by(old, new)
    assert ("hollow", "more") in found(branch.check("--jobs", "2", code=1))
    before_the_probe, after = log.read_text().split("true ")
    assert set(after.split()) - set(before_the_probe.split())


def test_a_new_test_that_needs_an_older_one_to_run_first_still_vouches(tmp_path):
    branch = Branch(tmp_path)
    old = branch.test("doubles", "globalThis.one = 1;", branch.equal("double", 3, 6))
    branch.tested_by(old).onto_the_trunk().code(double="n * 2", more="n + 1")
    branch.tested_by(old, branch.test("adds", branch.equal("more", "one", 2)))
    assert found(branch.check()) == []


def test_a_new_test_that_fails_in_the_sandbox_leaves_an_older_one_to_vouch(tmp_path, log):
    branch = Branch(tmp_path).code(double=GUARDED)
    new = branch.test("guards", branch.equal("double", -1, 0), f"require('fs').writeFileSync('{log}', '');")  # fmt: skip
    assert found(branch.tested_by(branch.doubles, new).check()) == []


def test_a_flaky_new_test_gets_no_second_chance_to_repeat_its_kill(log):
    """It fails every other time that it meets a mutant."""
    branch = logging_to(log).code(double="n * 2", more="n + 1")
    lines = (
        "const fs = require('fs'), text = `${fee.more}`;",
        f"const met = fs.readFileSync('{log}', 'utf8').split(text).length - 1;",
        f"fs.appendFileSync('{log}', text);",
        "fee.more(1); assert(text.includes('return n + 1') || met % 2);",
    )
    branch.tested_by(branch.doubles, branch.test("calls", *lines))
    assert found(branch.check(code=1)) == [("hollow", "more")]


def test_tests_afar_meet_only_what_the_nearest_do_not_vouch_for(tmp_path):
    afar = "const code = require('../src/f' + 'ee.js');\nconst { test } = require('node:test');\n"
    afar += "test('adds', () => code.more && require('assert').equal(code.more(1), 2));\n"
    branch = Branch(tmp_path, trunk={"test/afar.test.js": afar}).code(double="n * 2", more="n + 1")
    branch.edit(branch.source, "  return n * 2", "  if (n > 99) {\n    return 0;\n  }\n  return n + n")  # fmt: skip
    result = branch.check()
    assert found(result) == []
    assert "1 changed line that the nearest tests do not run" in notes(result)
    assert "The nearest tests also pass with `if (false)" in notes(result)


def test_a_note_does_not_speak_for_tests_afar_that_met_only_another_mutant(tmp_path):
    afar = "const code = require('../src/f' + 'ee.js');\nconst { test } = require('node:test');\n"
    afar += "test('adds', () => code.more && require('assert').equal(code.more(2), 6));\n"
    branch = Branch(tmp_path, trunk={"test/afar.test.js": afar}).code(double="n * 2", more="n + 1")
    branch.edit(branch.source, "  return n + 1", "  n += 1;\n  return n * 2")
    result = branch.tested_by(branch.doubles, branch.test("calls", "fee.more(1);")).check()
    assert "The nearest tests also pass" in notes(result)
    assert "The tests also pass" not in notes(result)


@pytest.mark.extended
def test_the_base_runs_only_where_a_test_no_longer_passes(log):
    branch = logging_to(log, "python")
    old = branch.test("doubles", f"open('{log}', 'a').write(open(fee.__file__).read())", branch.equal("double", 3, 6))  # fmt: skip
    idle, zero = branch.test("idle", "pass", off=True), branch.equal("double", 0, 0)
    branch.tested_by(old, idle, branch.test("zero", zero)).onto_the_trunk()
    branch.write({branch.source: f"# New.\n{branch.read(branch.source)}", "run.sh": "true\n"})
    assert found(branch.check()) == [("unchecked", "run.sh")]
    assert log.read_text().count("def double") == log.read_text().count("# New.") == 1
    branch.tested_by(old, idle, branch.test("zero", zero, off=True))
    assert found(branch.check(code=1))[0] == ("dropped", "zero")


@pytest.mark.extended
def test_an_assertion_counts_though_an_earlier_test_crashes_on_each_mutant(tmp_path):
    """Also after the three hollow functions that end the search."""
    hollow = dict.fromkeys("abc", "n + 2")
    branch = Branch(tmp_path, "python").code(double="n * 2", **hollow, more="n + 1")
    branch.edit(branch.source, "    return n + 1", "    n.sort()\n    n.reverse()")
    call = "n = [1, 3, 2]; fee.more(n)"
    crashes = [branch.test(f"crashes_{n}", call, "{(3, 2, 1): 0}[tuple(n)]") for n in range(2)]
    calls = branch.test("calls", *(branch.call(name, 1) for name in hollow))
    sorts = branch.test("sorts", call, "assert n == [3, 2, 1]")
    branch.tested_by(branch.doubles, calls, *crashes, sorts)
    assert found(branch.check(code=1)) == [("hollow", name) for name in hollow]


@pytest.mark.extended
def test_an_assertion_counts_though_it_leaves_a_thread_waiting(tmp_path):
    branch = Branch(tmp_path, "python").code(double="n * 2", more="n + 1")
    start = "import threading; done = threading.Event(); threading.Thread(target=done.wait).start()"
    waits = branch.test("adds", start, branch.equal("more", 2, 3), "done.set()")
    assert found(branch.tested_by(branch.doubles, waits).check("--budget", "60")) == []


@pytest.mark.extended
def test_a_condition_to_skip_is_judged_at_the_tests_own_turn(tmp_path):
    branch = Branch(tmp_path, "python")
    sets = branch.test("doubles", "fee.is_ready = True", branch.equal("double", 3, 6))
    needs = """@pytest.mark.skipif("not hasattr(fee, 'is_ready')", reason="")\n"""
    branch.tested_by(sets, needs + branch.test("zero", branch.equal("double", 0, 0)))
    assert found(branch.onto_the_trunk().tested_by(sets).check(code=1)) == [("dropped", "zero")]


@pytest.mark.extended
def test_a_mutant_with_which_a_new_file_does_not_load_still_meets_the_older_tests(tmp_path):
    branch = Branch(tmp_path, "python").code(double="n + n", more="n + 1")
    branch.write({branch.test_file: f"{branch.read(branch.test_file)}# Edited.\n"})
    loads, adds = "{6: 0}[fee.double(3)]\n", branch.test("adds", branch.equal("more", 2, 3))
    assert found(branch.tested_by(loads, adds, file="tests/test_new.py").check()) == []
