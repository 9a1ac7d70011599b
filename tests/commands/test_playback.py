"""The main job, on the Rust and Node fixture and on small cycles."""

import json
import shutil
import sys

import pytest
from support import NODE_TEST, XTASK, Repo


def test_two_runs_and_a_clone_elsewhere_give_the_committed_bytes(limiter, tmp_path):
    committed = limiter.snapshot()
    for path in (limiter.document, limiter.receipt):
        (limiter.root / path).unlink()
    limiter.playback()
    assert limiter.snapshot() == committed
    assert limiter.playback().cycle["written"] == []
    limiter.commit()
    limiter.git("clone", "-q", ".", str(tmp_path / "another folder"))
    clone = Repo(tmp_path / "another folder", limiter.cycle)
    (clone.root / clone.document).unlink()
    clone.playback()
    assert clone.snapshot() == committed


def test_json_has_the_contracts_shape(limiter):
    result = limiter.playback("--no-run")
    assert (result.json["format"], result.json["problems"]) == (1, [])
    assert result.cycle["design"] == "docs/design/0001-limiter/design.md"
    assert result.cycle["acceptance"][1] == "limiter explains its usage, and exits 2, on bad input."
    assert result.cycle["other_tests"] == [
        {"file": "tests/limiter.rs", "name": "allows_an_empty_burst", "status": "pass"}
    ]
    witness, seat = result.first["witnesses"][0], result.first["signoffs"][0]
    assert (witness["exit"], witness["output"]) == (
        0,
        ["refused: 11 requests against a limit of 10"],
    )
    assert (seat["sponsor"], seat["state"], seat["text"]) == (
        "Sponsor 1",
        "approved",
        "Sample Sponsor",
    )


def test_verify_passes_on_the_fixture(limiter):
    assert limiter.run("verify", "0001", "--json").cycle["verified"]


@pytest.mark.parametrize(
    ("witness", "remedy"),
    [
        ("echo $$", "`redact`"),
        ("echo a; echo b; test -e x && echo a || echo b; touch x", "`redact`"),
    ],
)
def test_verify_names_the_witness_that_varies(repo, witness, remedy):
    repo.ask({"witness": ["echo steady", witness]}).playback()
    (repo.root / "x").unlink(missing_ok=True)
    before = repo.snapshot()
    said = repo.run("verify", "c1", code=1).err
    assert f"q1: witness `{witness}` changed" in said
    assert remedy in said
    assert "steady" not in said
    assert repo.snapshot() == before


def test_verify_suggests_sort_and_notices_a_command_that_signs(repo):
    repo.ask(
        {"witness": "if rm x 2>/dev/null; then echo a; echo b; else touch x; echo b; echo a; fi"}
    )
    assert "`sort: true`" in repo.run("verify", "c1", code=1).err
    repo.ask({"witness": f"echo '- [x] Sponsor 1: Sample' >> {repo.signoffs}"}).playback()
    assert "sign-offs changed during the run" in repo.run("verify", "c1", code=1).err


def test_check_prints_a_diff_and_writes_nothing(repo):
    repo.write({"data": "old\n"}).ask({"witness": "cat data"}).playback()
    before = repo.write({"data": "new\n"}).snapshot()
    result = repo.run("playback", "c1", "--check", code=1)
    assert f"--- a/{repo.document}" in result.out
    assert "\n-old\n+new\n" in result.out
    assert "Run `python -m xtask method playback c1`" in result.err
    assert repo.snapshot() == before


def test_check_fails_without_a_document_a_scaffold_or_any_cycle(repo):
    assert "no cycle" in repo.run("playback", "--all", "--check", code=2).err
    repo.ask({"witness": "true"}).playback()
    document = repo.read(repo.document)
    (repo.root / repo.document).unlink()
    assert "does not exist" in repo.playback("--check", code=1).err
    repo.write({repo.document: document})
    (repo.root / repo.scaffold).unlink()
    assert "scaffold is gone" in repo.run("playback", "--all", "--check", code=1).err


def test_a_failing_test_is_shown_and_its_details_stay_on_the_console(limiter):
    limiter.edit("src/lib.rs", "count <= self.tokens", "count <= self.tokens && count != 3")
    result = limiter.playback(code=3)
    assert ("tests::drains_to_zero", "fail") in result.tests
    assert result.seats["q-001"] == ["outdated", "pending"]
    assert "**fail**: `tests::drains_to_zero`" in limiter.read(limiter.document)
    assert "assertion failed" in result.err
    assert not any(b"assertion failed" in data for data in limiter.snapshot().values())
    limiter.playback("--check", code=3)


@pytest.mark.parametrize(
    ("question", "result", "code"),
    [
        ({}, "no-evidence", 3),
        ({"manual": True}, "manual", 0),
        ({"manual": True, "witness": "false"}, "fail", 3),
        ({"tests": "a.test.js::skipped"}, "no-evidence", 3),
        ({"tests": "a.test.js"}, "pass", 0),
        ({"tests": ["a.test.js", "a.test.js::gone"]}, "fail", 3),
        ({"tests": "gone/*.test.js", "witness": "true"}, "fail", 3),
        ({"witness": "true", "files": "absent.png"}, "fail", 3),
    ],
)
def test_a_questions_result(repo, question, result, code):
    repo.write({"a.test.js": NODE_TEST + "test('ok', () => {}); test.skip('skipped', () => {});"})
    assert repo.ask(question).playback(code=code).first["result"] == result


def test_another_test_of_the_cycle_fails_the_run_but_one_that_nothing_selects_does_not(repo):
    repo.write({"a.test.js": NODE_TEST + "test('ok', () => {}); test('bad', () => { throw 1; });"})
    assert repo.ask({"tests": "a.test.js::ok"}).playback().cycle["other_tests"] == []
    result = repo.ask({"tests": "ok"}, tests="a.test.js").playback(code=3)
    assert result.first["result"] == "pass"
    assert "`bad` pass" in repo.status("--gate", code=1).err


def test_a_failed_setup_makes_the_evidence_an_error(repo):
    repo.write({"a.test.js": NODE_TEST + "test('ok', () => {});"})
    repo.ask({"tests": "a.test.js", "witness": "touch ran"}, setup="echo $((6 * 7)); false")
    result = repo.playback(code=3)
    assert (result.tests, result.first["witnesses"][0]["status"]) == ([("ok", "error")], "error")
    assert "    42" in result.err
    assert not (repo.root / "ran").exists()


def test_sections_are_in_the_order_of_their_ids_and_so_are_the_runs(repo):
    ids = ["q10", "b", "q2", "Z", "1.10", "1.9"]
    repo.ask(*({"question_id": each, "witness": f"echo {each} >> order"} for each in ids))
    expected = ["1.9", "1.10", "Z", "b", "q2", "q10"]
    assert list(repo.playback().questions) == expected == repo.read("order").split()


def test_a_handwritten_playback_is_never_overwritten(repo):
    before = (
        repo.ask({"witness": "touch ran"})
        .write({repo.document: "# Mine\n\n```\n<!-- Generated by xtask: do not edit. -->\n```\n"})
        .snapshot()
    )
    assert "somebody's own work" in repo.playback(code=2).err
    assert repo.snapshot() == before
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize(
    ("file", "program"), [("tests/limiter.rs", "cargo"), ("web/test/retry.test.js", "node")]
)
def test_a_missing_runner_is_a_clear_error(limiter, tmp_path, file, program):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bash").symlink_to(shutil.which("bash"))
    limiter.edit("src/lib.rs", "@playback", "playback")
    before = limiter.ask({"tests": file}, setup=f"{program} --version").snapshot()
    assert (
        f"`{program}` is not on PATH"
        in limiter.playback(code=2, env={"PATH": tmp_path / "bin"}).err
    )
    assert limiter.snapshot() == before


STALE = {
    "a test's body": ("a.test.js", "1 + 1", "1 + 2"),
    "a test's name": ("a.test.js", "'ok'", "'fine'"),
    "a new test": ("a.test.js", "test('ok'", "test('new', () => {}); test('ok'"),
    "a command": ("docs/method/playback/c1/scaffold.yaml", "echo hi", "echo ho"),
    "the setup": ("docs/method/playback/c1/scaffold.yaml", "echo set", "echo up"),
    "shared settings": ("docs/method/playback.yaml", "A: a", "A: b"),
    "a pinned file": ("prompt.txt", "kind", "stern"),
}


@pytest.mark.parametrize("change", STALE)
def test_a_stale_receipt_is_refused(repo, change):
    repo.write({"a.test.js": NODE_TEST + "test('ok', () => 1 + 1);", "prompt.txt": "Be kind.\n"})
    repo.write({"docs/method/playback.yaml": "env: {A: a}\n"})
    repo.ask({"tests": "a.test.js", "witness": "echo hi"}, setup="echo set", files="prompt.txt")
    repo.playback()
    before = repo.edit(*STALE[change]).snapshot()
    assert "The receipt is stale" in repo.playback("--no-run", code=1).err
    assert "The receipt is stale" in repo.sign("q1", code=1).err
    assert repo.status("--gate", code=1).cycle["stale"]
    assert repo.snapshot() == before


def test_no_run_takes_new_wording_which_outdates_the_signature(repo):
    repo.ask({"witness": "echo once >> log"}).playback()
    repo.sign("q1")
    result = repo.edit(repo.scaffold, "Question 1?", "Really?").playback("--no-run")
    assert (result.seats["q1"][0], repo.read("log")) == ("outdated", "once\n")
    repo.playback("--check")


def test_a_receipt_may_be_reflowed_but_not_edited(repo):
    repo.ask({"witness": "echo no; false"}).playback(code=3)
    flat = json.dumps(json.loads(repo.read(repo.receipt)), sort_keys=True)
    repo.write({repo.receipt: flat}).playback("--check", code=3)
    for old, new in [
        ('"fail"', '"pass"'),
        ('["no"]', '["yes"]'),
        ('"exit": 1', '"exit": "1"'),
        ("{", "<<<"),
    ]:
        repo.write({repo.receipt: flat.replace(old, new, 1)})
        assert "to record it again" in repo.status(code=2).err
    repo.playback(code=3)
    repo.edit(repo.receipt, '"format": 3', '"format": 99')
    assert "Upgrade xtask" in repo.playback(code=2).err


def test_commands_that_run_nothing_run_nothing(repo):
    repo.ask({"witness": "echo >> ran"}, setup="echo >> ran").playback()
    (repo.root / "ran").unlink()
    repo.write({"yaml.py": "open('ran', 'w')", "json.py": "open('ran', 'w')"})
    repo.run("init", "c1", program=XTASK)
    repo.sign("q1", program=XTASK)
    repo.status(program=XTASK)
    repo.run("report", "--output", "report.html", program=XTASK)
    repo.playback("--no-run", program=XTASK)
    assert not (repo.root / "ran").exists()


def test_it_works_from_any_folder_and_under_both_names(limiter, tmp_path):
    limiter.playback("--no-run", "--check", cwd=limiter.root / "web/test")
    script = [shutil.which("xtask", path=sys.prefix + "/bin"), "-C", str(limiter.root / "src")]
    assert limiter.status(program=script, cwd=tmp_path).cycle["cycle"] == "0001-limiter"


def test_a_usage_error_is_json_too(repo):
    result = repo.run("playback", "--json", code=2)
    assert "--all" in result.json["problems"][0]["message"]
    assert "needs --check" in repo.run("playback", "c1", "--gate", code=2).err


@pytest.mark.extended
def test_verify_names_the_flags_that_fix_vitests_order(repo):
    # The files take turns to wait until the other has been reported.
    slow = "import { it } from 'vitest'; import fs from 'fs'; it('a', async () => { while (fs.existsSync('x') == X && !fs.readFileSync('said', 'utf8').includes('.test.js >')) await new Promise((done) => setTimeout(done, 20)); }, 200000);"
    repo.with_node_modules().write(
        {"a.test.js": slow.replace("X", "true"), "b.test.js": slow.replace("X", "false")}
    )
    vitest = "node_modules/.bin/vitest run --maxWorkers=2 --reporter=verbose"
    repo.ask({"witness": f": > said; {vitest} | tee said; touch x"})
    assert "`--no-file-parallelism --no-cache`" in repo.run("verify", "c1", code=1).err


def test_skipped_tests_are_counted_beside_a_pass(repo):
    repo.write({"a.test.js": NODE_TEST + "test('a', () => {}); test.skip('b', () => {});"})
    assert "1 pass, 1 test skipped" in repo.ask({"tests": "a.test.js"}).playback().err
    assert "- `q1` has 1 test **skipped**." in repo.read(repo.document)
