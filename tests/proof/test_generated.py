"""`prove` with generated mutants, against the real runners."""

import json

import pytest
from changes import fates, prove, verdicts
from histories import History
from support import CARGO_TOML, NODE_TEST

JS = "function add(a, b) {\n  return a + b;\n}\nfunction drop(rows) {\n  rows.pop();\n}\n"
JS_TESTS = "test('adds', () => assert.equal(add(2, 3), 5));\ntest('drops', () => { const rows = [1]; drop(rows); MEND });\n"
JS_MEND = "assert.equal(rows.length, 0);"
REQUIRES = "const assert = require('assert'); const { add, drop } = require('../src/rows.js');\n"
# The source, the tests with a hollow one, what mends that, and other files.
PROJECTS = {
    "node": ({"src/rows.js": JS + "module.exports = { add, drop };\n", "tests/rows.test.js": NODE_TEST + REQUIRES + JS_TESTS}, JS_MEND),
    "jest": ({"src/rows.js": JS + "module.exports = { add, drop };\n", "tests/rows.test.js": "const { test } = require('@jest/globals');\n" + REQUIRES + JS_TESTS}, JS_MEND),
    "vitest": ({
        "src/rows.ts": JS.replace("function", "export function").replace("(rows)", "(rows: number[])"),
        "tests/rows.test.ts": "import assert from 'node:assert'; import { test } from 'vitest'; import { add, drop } from '../src/rows';\n" + JS_TESTS,
    }, JS_MEND),
    "pytest": ({
        "rows.py": "def add(a, b):\n    return a + b\ndef drop(rows):\n    rows.pop()\n",
        "test_rows.py": "from rows import add, drop\ndef test_adds(): assert add(2, 3) == 5\ndef test_drops(): rows = [1]; drop(rows); MEND\n",
    }, "assert not rows"),
    "cargo": ({
        "src/lib.rs": "#![deny(warnings)]\npub fn add(a: u8, b: u8) -> u8 {\n    a + b\n}\npub fn drop(rows: &mut Vec<u8>) {\n    rows.pop();\n}\n#[cfg(windows)]\npub fn off() -> u8 { 1 + 2 }\n",
        "tests/rows.rs": "#[test] fn adds() { assert_eq!(sample::add(2, 3), 5); }\n#[test] fn drops() { let mut rows = vec![1]; sample::drop(&mut rows); MEND }\n",
        "Cargo.toml": CARGO_TOML,
    }, "assert!(rows.is_empty());"),
}  # fmt: skip


@pytest.fixture
def project(tmp_path):
    return History(tmp_path, "node")


def written(project, runner="node", *, mended=False, **keys):
    files, mend = PROJECTS[runner]
    if runner in ("jest", "vitest") and not (project.root / "node_modules").exists():
        project.base = project.with_node_modules().write({"package.json": "{}"}).commit()
    project.fix = {path: text.replace("MEND", mend * mended) for path, text in files.items()}
    tests = list(files)[1]
    questions = ({"tests": f"{tests}::*{name}"} for name in ("adds", "drops"))
    project.finish(*questions, **{"mutate": True, **keys})
    return project


def scripted(project, source, *witnesses, **keys):
    """A change that is one Python program, with a question for each witness."""
    project.fix = {"a.py": source}
    project.finish(*({"witness": command} for command in witnesses), **{"mutate": True, **keys})
    return project


def signed(project):
    for seat in ("Sponsor 1", "Sponsor 2"):
        project.sign(*project.status().questions, seat=seat)
    return project


@pytest.mark.parametrize(
    "runner",
    ["node", *(pytest.param(r, marks=pytest.mark.extended) for r in ("cargo", "pytest", "jest", "vitest"))],
)  # fmt: skip
def test_a_test_that_asserts_nothing_is_hollow_until_it_is_mended(project, runner):
    result = prove(written(project, runner), code=1)
    assert verdicts(result) == ["proven", "hollow"]
    assert set(fates(result)) == {("add", "killed"), ("drop", "survived")}
    assert "-rows.pop()" in project.read(project.document)
    section = project.read(project.document).partition("## q2")[2]
    assert ("Result: pass, but **hollow**." in section, "YOUR NAME" in section) == (True, False)
    assert verdicts(prove(written(project, runner, mended=True))) == ["proven", "proven"]


@pytest.mark.extended
def test_the_proof_is_the_same_with_any_number_of_workers(project, tmp_path):
    (state := tmp_path / "state").mkdir()
    is_mutated = f"test -e src/rows.js && ! cmp -s src/rows.js {project.root}/src/rows.js"
    setup = f"if {is_mutated}; then pwd >> {state}/copies; fi"
    written(project, setup=setup, mutate={"writable": str(state)})

    def proved(jobs):
        project.git("clean", "-fq")
        project.git("checkout", ".")
        (state / "copies").write_text("")
        prove(project, "--jobs", jobs, code=1)
        return project.snapshot(), len(set((state / "copies").read_text().splitlines()))

    (alone, copies_alone), (shared, copies_shared) = proved("1"), proved("3")
    assert (copies_alone, copies_shared > 1) == (1, True)
    assert project.proof in alone
    assert shared == alone


@pytest.mark.extended
def test_a_vitest_that_stays_started_gives_the_fates_of_one_that_does_not(project):
    starts = project.temporary.with_name("state") / "starts"
    starts.parent.mkdir()
    config = f"import fs from 'node:fs'; fs.appendFileSync('{starts}', '.'); export default {{ test: {{}} }};"
    found = []
    for settings in ("{}", "{ isolate: false }"):
        project.write({"vitest.config.mjs": config.replace("{}", settings)})
        written(project, "vitest", mutate={"writable": str(starts.parent), "limit": 2})
        starts.write_text("")
        found.append((prove(project, code=1).cycle["generated"], len(starts.read_text())))
    assert found[0][0] == found[1][0]
    assert found[0][1] + 3 < found[1][1]


@pytest.mark.extended
def test_a_failed_proof_holds_the_gate_and_a_dismissal_is_signed_for(project):
    survivor = prove(written(project), code=1).cycle["generated"][-1]["id"]
    assert "You approved q2. This question is hollow" in project.sign("q2").err
    assert "q2 is hollow" in signed(project).status("--gate", code=1).err
    written(project, dismissed=[{"id": survivor, "reason": "Sample <b>reason"}])
    assert project.status().seats["q1"] == ["outdated", "outdated"]
    result = prove(project)
    assert (fates(result)[-1], verdicts(result)[1]) == (("drop", "dismissed"), "weak")
    assert "Sample &lt;b&gt;reason" in project.run("report", "--output", "/dev/stdout").out
    signed(project).status("--gate")


@pytest.mark.extended
def test_a_required_proof_must_be_current_but_a_comment_is_no_change(project):
    signed(written(project, mended=True, require_proof=True))
    assert "is required" in project.status("--gate", code=1).err
    prove(project)
    project.edit("src/rows.js", "  return a + b;", "  // Adds.\n  return a + b; // Both.")
    prove(project, "--check")
    project.edit("src/rows.js", "a + b;", "a+b").status("--gate")
    project.edit("src/rows.js", "a+b", "b+a").playback()
    assert "proof is outdated" in project.status("--gate", code=1).err


def test_without_mutants_a_test_of_new_code_is_weak_and_fails_a_required_proof(project):
    result = prove(written(project, mended=True, mutate=False, require_proof=True))
    assert verdicts(result) == ["weak", "weak"]
    assert "q1 is weak" in signed(project).status("--gate", code=1).err


def test_a_witness_kills_by_its_output_and_a_catch_hides_no_probe(project):
    source = "def f():\n    print(1)\ndef unused():\n    print(2)\ntry:\n    f()\nexcept BaseException:\n    pass\n"
    result = prove(scripted(project, source, "python a.py", "python a.py > /dev/null"), code=1)
    assert verdicts(result) == ["compared", "hollow"]
    [killed, *_] = result.cycle["generated"]
    assert (killed["reached_by"], killed["killed_by"]) == (["q1", "q2"], ["q1"])
    assert ("unused", "unreached") in fates(result)
    assert "+print(2)" in project.read(project.document).partition("no question runs")[2]


def test_every_mutant_of_a_function_is_tried_before_it_is_called_hollow(project):
    source = "def f(a):\n    if a > 1:\n        return a\n    return a\nprint(f(0))\n"
    result = prove(scripted(project, source, "python a.py", mutate={"limit": 1}))
    assert ("f", "killed") in fates(result)


@pytest.mark.extended
def test_a_test_that_notices_only_crashes_is_weak(project):
    source = "def total(n):\n    return n * 9, n\n"
    for check, verdict in (("", "weak"), ("; assert amount == 27", "proven")):
        test = f"from a import total\ndef test_it(): amount, _ = total(3){check}\n"
        project.fix = {"a.py": source, "test_a.py": test}
        project.finish({"tests": "test_a.py"}, mutate=True)
        assert verdicts(prove(project)) == [verdict]


def test_a_new_copy_of_an_old_statement_is_new(project):
    project.base = project.write({"a.py": "def f(big):\n    print()\n"}).commit()
    source = "def f(big):\n    if big:\n        print()\n    print()\n"
    assert ("f", "unreached") in fates(
        prove(scripted(project, source, "python -c 'import a; a.f(0)'"))
    )


def test_the_limit_is_dealt_round_the_functions(project):
    source = "".join(f"def {name}():\n" + "    print(1)\n" * 3 for name in "fg") + "f()\ng()\n"
    result = prove(scripted(project, source, "python a.py", mutate={"limit": 2}))
    assert fates(result) == [("f", "killed"), ("g", "killed")]
    assert "2 of 14 tried" in project.read(project.document)
    assert "**No mutant was tried** in `(top level) in a.py`" in project.read(project.document)


@pytest.mark.extended
def test_an_endless_loop_is_a_timeout_and_no_kill(project):
    source = (
        "def f(rows):\n    while rows[1:]:\n        rows.pop()\n    print(rows)\nf(list('ab'))\n"
    )
    result = prove(scripted(project, source, "python a.py"))
    [hung] = [mutant for mutant in result.cycle["generated"] if mutant["before"] == "rows.pop()"]
    assert (hung["status"], hung["killed_by"]) == ("timeout", [])


def test_a_slow_moment_is_no_timeout(project, tmp_path):
    (state := tmp_path / "state").mkdir()
    once = f"grep -qx pass a.py && mkdir {state}/once 2> /dev/null && sleep 200; python a.py"
    scripted(project, "print(1)\n", once, mutate={"writable": str(state), "limit": 1})
    assert fates(prove(project)) == [("(top level)", "killed")]
    assert (state / "once").exists()


def test_evidence_that_runs_another_copy_proves_nothing(project):
    source = "def f():\n    print(1)\nf()\n"
    project.write({"dist/a.py": source})
    assert "even loaded" in prove(scripted(project, source, "python dist/a.py"), code=1).err
    scripted(project, source, "python dist/a.py", setup="cp a.py dist/")
    assert ("f", "killed") in fates(prove(project))


def test_a_setup_that_refuses_every_mutant_is_named(project):
    scripted(project, "print(1)\n", "python a.py", setup="grep -q 'print(1)' a.py")
    assert "No mutant builds" in prove(project, code=1).err


def test_only_changed_code_is_mutated_and_no_generated_file(project):
    project.base = project.write({"a.py": "def f():\n    print(1)\n"}).commit()
    project.write({"made.py": "# @generated\nprint(3)\n"})
    source = "import made\ndef f():\n    print( 1 )  # One.\n    print(2)\n"
    result = prove(scripted(project, source, "python -c 'import a; a.f()'"))
    assert {mutant["before"] for mutant in result.cycle["generated"]} == {"print(2)"}


def test_all_passes_over_a_cycle_with_nothing_to_prove(project):
    written(project, mended=True).ask({"witness": "true"}, cycle="c2")
    result = project.run("prove", "--all", "--json")
    assert verdicts(result) == ["proven", "proven"]
    assert "nothing to prove" in result.err


def test_an_edited_fate_is_refused(project):
    prove(written(project), code=1)
    assert json.loads(project.read(project.proof))["generated"]
    project.edit(project.proof, '"survived"', '"killed"')
    assert "checksum" in project.status("--gate", code=2).err
