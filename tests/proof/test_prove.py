"""`prove`, on real git histories."""

import pytest
from histories import History, unharmed
from support import CARGO_TOML


def prove(history, *flags, code):
    with unharmed(history, history.proof, history.document):
        return history.run("prove", "c1", "--json", *flags, code=code)


def reds(result):
    return {
        test["name"].removeprefix("tests::"): test["red"]
        for q in result.cycle["questions"]
        for test in q["tests"]
    }


def mutants(result):
    return [
        (each["status"], each["killed_by"] or each["reason"]) for each in result.cycle["mutants"]
    ]


def test_red_unbuilt_and_already_green(history):
    history.finish(
        {"tests": history.test_file, "witness": f"grep -o 'a . b' {history.source}"},
        {"tests": next(path for path in history.fix if "new" in path)},
    )
    evidence = history.status().first["evidence"]
    result = prove(history, code=0)
    assert reds(result) == {"adds": "red", "zero": "already-green", "is_one": "red-unbuilt"}
    document = history.read(history.document)
    assert "-a - b\n+a + b\n" in document
    assert "weaker than failing" in document
    assert history.playback("--check").first["evidence"] == evidence
    prove(history, "--check", code=0)


def test_a_question_whose_tests_were_never_red_is_not_proven_unless_it_is_an_invariant(history):
    green = {"tests": f"{history.test_file}::zero"}
    history.finish(
        green, {**green, "invariant": True}, {"witness": f"cat {history.source}", "invariant": True}
    )
    result = prove(history, code=1)
    assert [each["proof"]["verdict"] for each in result.cycle["questions"]] == [
        "unproven",
        "proven",
        "unproven",
    ]
    assert "none of its tests was red" in result.err
    assert "q3: at the base, the invariant moved" in result.err


def test_killed_surviving_and_invalid_mutants(history):
    killed = {"file": history.source, "find": "a + b", "replace": "a * b"}
    survivor = {"file": history.source, "find": "7", "replace": "8"}
    history.finish(base="", mutants=[killed, survivor])
    name = "test tests::adds" if history.language == "rust" else "test adds"
    assert mutants(prove(history, code=1)) == [("killed", [name]), ("survived", "")]
    assert "**survived**" in history.read(history.document)
    unbuilt = "a + nothing" if history.language == "rust" else "a +* b"
    invalid = [
        {**killed, "find": "a"},
        {**killed, "replace": unbuilt},
        {**killed, "precheck": "false"},
    ]
    history.finish(base="", mutants=invalid)
    with unharmed(history):
        reasons = [reason for _, reason in mutants(history.run("prove", "c1", "--json", code=2))]
    assert ["matches" in reasons[0], *reasons[1:]] == [
        True,
        "it does not build",
        "its precheck fails",
    ]


def test_changed_output_kills_only_where_it_is_steady_and_for_the_question_named(node):
    mutant = {"file": node.source, "find": "7", "replace": "8"}
    shows = {"witness": f"tail -1 {node.source}"}
    node.finish(
        shows,
        {"witness": "echo $$"},
        base="",
        mutants=[{**mutant, "question_id": each} for each in ("q1", "q2")],
    )
    assert mutants(prove(node, code=1)) == [
        ("killed", [f"witness {shows['witness']}"]),
        ("survived", ""),
    ]


def test_what_one_mutant_leaves_behind_does_not_kill_the_next(node):
    witness = (
        f"test ! -e poison.log; grep -q 'a + b' {node.source} || {{ touch poison.log; false; }}"
    )
    changes = [{"find": "a + b", "replace": "a * b"}, {"find": "7", "replace": "8"}]
    node.finish(
        {"witness": witness}, base="", mutants=[{"file": node.source, **each} for each in changes]
    )
    assert [status for status, _ in mutants(prove(node, code=1))] == ["killed", "survived"]


def test_nothing_is_proven_of_evidence_that_does_not_pass(node):
    node.finish(
        witness="cat local.log",
        before="touch local.log",
        mutants={"file": node.source, "find": "7", "replace": "8"},
    )
    assert "does not pass" in prove(node, code=1).err
    assert not (node.root / node.proof).exists()


@pytest.mark.extended
def test_it_proves_the_working_tree_and_the_proof_goes_out_of_date(node):
    mutant = {"file": node.source, "find": "a + b", "replace": "a * b"}
    node.write(node.fix).ask({"tests": node.test_file}, mutants=mutant).playback()
    assert reds(prove(node, "--base", "HEAD", code=0))["adds"] == "red"
    assert "outdated" not in node.read(node.document)
    node.edit(node.source, "7", "9").playback("--no-run")
    assert node.read(node.document).count("**outdated**") == 1
    node.edit(node.test_file, "2, 3), 5", "3, 3), 6").playback()
    assert node.read(node.document).count("**outdated**") == 2
    assert "method prove c1" in prove(node, "--base", "HEAD", "--check", code=1).err


def test_a_failure_that_is_not_the_tests_own_is_unknown(node):
    node.finish(install="test -e tests/helper.cjs && grep -q 'a + b' src/lib.mjs")
    assert set(reds(prove(node, code=1)).values()) == {"unknown"}


def test_pinned_files_are_todays_at_the_base_too(node):
    node.write({"check.sh": f"grep -c one {node.source} || true"})
    node.finish({"witness": "bash check.sh"}, files="check.sh")
    assert prove(node, code=0).first["witnesses"][0]["before"]["output"] == ["0"]


def test_there_must_be_something_to_prove_and_time_to_do_it(node):
    node.finish(base="", install="sleep 600")
    assert "nothing to prove" in prove(node, code=2).err
    assert "budget" in prove(node, "--base", "HEAD~", "--budget", "1", code=1).err


def test_rust_test_modules_in_other_files_travel_without_the_code(tmp_path):
    history = History(tmp_path, "rust")
    old_test = "#[cfg(test)] mod tests { #[test] fn adds() { assert_eq!(super::add(2, 3), -1) } }"
    history.base = history.write(
        {
            "src/lib.rs": "pub mod m;",
            "src/m.rs": f"pub fn add(a: i32, b: i32) -> i32 {{ a - b }}\n{old_test}",
        }
    ).commit()
    history.fix = {
        "src/lib.rs": "#[cfg(test)] mod util;\npub mod m;",
        "src/util.rs": "pub const FIVE: i32 = 5;",
        "src/m.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\n#[cfg(test)] mod tests;",
        "src/m/tests.rs": "#[test] fn adds() { assert_eq!(super::add(2, 3), crate::util::FIVE) }",
        "extra/Cargo.toml": CARGO_TOML,
        "extra/src/lib.rs": "#[test] fn fresh() {}",
    }
    history.finish({"tests": ["src/m/tests.rs", "extra/src/lib.rs"]})
    assert reds(prove(history, code=0)) == {"adds": "red", "fresh": "red-unbuilt"}


@pytest.mark.parametrize(
    ("path", "test"),
    [
        (
            "a.test.mjs",
            "import { it, expect } from 'vitest'; it('t', () => expect(require('./n.json')).toBe(2));",
        ),
        (
            "a.test.js",
            "const { it, expect } = require('@jest/globals'); it('t', () => expect(require('./n.json')).toBe(2));",
        ),
        ("a.test.js", "require('tap').test('t', async (t) => t.equal(require('./n.json'), 2));"),
        (
            "a.test.js",
            "const test = require('tape'); test('t', async (t) => t.equal(require('./n.json'), 2));",
        ),
        ("test_a.py", "def test_t(): assert open('n.json').read() == '2'"),
    ],
    ids=["vitest", "jest", "tap", "tape", "pytest"],
)
@pytest.mark.extended
def test_red_in_every_runner(repo, path, test):
    base = repo.with_node_modules().write({"n.json": "1", "package.json": "{}"}).commit()
    repo.write({"n.json": "2", path: test}).ask({"tests": path}, base=base).playback()
    assert list(reds(repo.run("prove", "c1", "--json")).values()) == ["red"]


@pytest.mark.parametrize("path", ["src/openapi-spec.js", "src/spec/a.js", "test-runner.js"])
def test_code_with_a_name_like_a_tests_stays_as_it_was_at_the_base(repo, path):
    base = repo.write({path: "old"}).commit()
    repo.write({path: "new"}).ask(
        {"witness": f"cat {path}", "invariant": True}, base=base
    ).playback()
    assert "the invariant moved" in repo.run("prove", "c1", code=1).err


def test_a_compiler_warning_kills_no_mutant(tmp_path):
    history = History(tmp_path, "rust")
    mutant = {"file": history.source, "find": "{ 7 }", "replace": "{ let unused = 1; 7 }"}
    history.finish({"witness": "cargo test --lib"}, base="", mutants=mutant)
    assert mutants(prove(history, code=1)) == [("survived", "")]


def test_a_script_that_no_longer_parses_is_invalid(repo):
    repo.write({"a.py": "if 1:\n    print(1)\n", "a.sh": "if true; then echo; fi\n"}).commit()
    changes = [
        {"file": "a.py", "find": "    print", "replace": "print"},
        {"file": "a.sh", "find": "; fi", "replace": ""},
    ]
    repo.ask({"witness": ["python a.py", "bash a.sh"]}, mutants=changes).playback()
    assert (
        mutants(repo.run("prove", "c1", "--json", code=2)) == [("invalid", "it does not build")] * 2
    )


def test_a_red_question_is_not_proven_while_a_mutant_aimed_at_it_survives(node):
    node.finish(mutants={"file": node.source, "find": "7", "replace": "8", "question_id": "q1"})
    assert prove(node, code=1).first["proof"]["verdict"] == "unproven"
    assert "Mutants: 1 survived." in node.read(node.document)
    assert "not proven" in node.run("status").out


@pytest.mark.parametrize(("base", "warns"), [("main", True), ("v1", False)])
def test_a_base_that_will_move_is_warned_of(repo, base, warns):
    commit = repo.commit()
    repo.git("tag", "v1")
    repo.write({"word": "Hi"}).ask({"witness": "cat word"}, base=base).playback()
    assert (f"Write `base: {commit[:12]}`" in repo.run("prove", "c1").err) == warns
