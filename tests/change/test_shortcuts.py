"""The runs that `check` spares itself, and the verdicts that must not change for that."""

import pytest
from branches import Branch, found, notes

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


def test_an_older_test_meets_no_mutant_that_a_new_one_kills(log):
    branch = logging_to(log)
    notes_the_code = f"require('fs').appendFileSync('{log}', JSON.stringify(`${{fee.double}}`) + '\\n');"  # fmt: skip
    old = branch.test("doubles", notes_the_code, branch.equal("double", 3, 6))
    new = branch.test("guards", branch.equal("double", -1, 0), branch.equal("double", 1, 2))
    branch.tested_by(old).onto_the_trunk().code(double=GUARDED).tested_by(old, new)
    assert found(branch.check()) == []
    met = {line.partition("return ")[2].partition(";")[0] for line in log.read_text().splitlines()}
    assert met == {GUARDED, "n * 2"}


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
    branch = Branch(tmp_path, "python").code(double="n * 2", more="n + 1")
    branch.edit(branch.source, "    return n + 1", "    n.sort()\n    n.reverse()")
    call = "n = [1, 3, 2]; fee.more(n)"
    crashes = [branch.test(f"crashes_{n}", call, "{(3, 2, 1): 0}[tuple(n)]") for n in range(2)]
    branch.tested_by(branch.doubles, *crashes, branch.test("sorts", call, "assert n == [3, 2, 1]"))
    assert found(branch.check()) == []


@pytest.mark.extended
def test_an_assertion_counts_though_it_leaves_a_thread_waiting(tmp_path):
    branch = Branch(tmp_path, "python").code(double="n * 2", more="n + 1")
    start = "import threading; done = threading.Event(); threading.Thread(target=done.wait).start()"
    waits = branch.test("adds", start, branch.equal("more", 2, 3), "done.set()")
    assert found(branch.tested_by(branch.doubles, waits).check("--budget", "60")) == []
