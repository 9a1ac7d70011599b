"""Witness commands: their output, their environment and their processes."""

import hashlib
import shlex
import signal

import pytest
from support import (
    CARGO_TOML,
    NODE_TEST,
    TIMEOUT_SECONDS,
    XTASK,
    Repo,
    is_running,
    path_with,
    wait_for,
)

OUTPUTS = {
    "no final newline": ("printf done", ["done"]),
    "no output": ("true", []),
    "bytes": (r"printf 'a\377b\000 é'", [r"a\xffb\x00 é"]),
    "colour": (r"printf '\033[1;31mred\033[0m \033]8;;x\007link\033]8;;\007'", ["red link"]),
    "progress": (r"printf '10%%\r90%%\rdone'", ["done"]),
    "erasure": (r"printf 'downloading\r\033[Kok\nab\bc\none\n\033[1A\033[2Ktwo'", ["ok", "ac", "two"]),
    "line ends": (r"printf 'a  \r\n\r\n\tb\t\n'", ["a", "", "\tb"]),
    "direction override": (r"printf 'a\342\200\256b'", [r"a\u202eb"]),
    "root": ('pwd; echo "file://$PWD/a -I$PWD"', ["<root>", "file://<root>/a -I<root>"]),
    "home": ("echo $HOME/.config", ["<home>/.config"]),
    "tmp": ("mktemp -d; echo $TMPDIR $TMPDIR/out.txt", ["<tmp>/<random>", "<tmp> <tmp>/out.txt"]),
    "numbers": ('echo "p99 12ms, due 2026-03-02, 3fa9c1d2e4b5c6d7"', ["p99 12ms, due 2026-03-02, 3fa9c1d2e4b5c6d7"]),
    "runner look-alikes": ("echo '  ✓ fetched (12 ms)'; echo 'Time:        3 s'", ["  ✓ fetched (12 ms)", "Time:        3 s"]),
    "one Rust test at a time": ("echo $RUST_TEST_THREADS", ["1"]),
    "stderr in order": ("python -c \"import sys; print(1); print(2, file=sys.stderr); print(3)\"", ["1", "2", "3"]),
    "sort": ({"run": "printf 'b\\nB\\na'", "sort": True}, ["B", "a", "b"]),
    "redact": ({"run": "echo id=$$", "redact": {"pattern": r"^(id)=\d+$", "with": r"\1=N"}}, ["id=N"]),
    "not recorded": ({"run": "echo $$", "record": False}, None),
    "cwd and env": ({"run": "echo $A; pwd", "cwd": "docs", "env": {"A": "001"}}, ["001", "<root>/docs"]),
}  # fmt: skip


@pytest.mark.parametrize("case", OUTPUTS)
def test_output_is_normalised(repo, case):
    witness, lines = OUTPUTS[case]
    assert repo.witness(witness)["output"] == lines


def test_empty_output_reads_differently_from_none_recorded(repo):
    repo.ask({"witness": ["true", {"run": "true", "record": False}]}).playback()
    document = repo.read(repo.document)
    assert "exit 0, no output\n\n```console\n$ true\n```\n" in document
    assert "exit 0, output not recorded\n" in document


def test_paths_are_masked_on_their_boundaries_and_through_a_symlink(repo, tmp_path):
    link = tmp_path / "a link"
    link.symlink_to(repo.root)
    repo.write({"said": f"{link}/x {link.as_uri()} {repo.root}-2 /mnt{repo.root} {repo.root}.\n"})
    result = repo.ask({"witness": "cat said"}).playback(cwd=link, env={"PWD": link})
    expected = f"<root>/x file://<root> {repo.root}-2 /mnt{repo.root} <root>."
    assert result.first["witnesses"][0]["output"] == [expected]


def test_each_command_has_a_private_tmpdir_that_is_removed(repo, tmp_path):
    (tmp_path / "tmp").mkdir()
    repo.ask({"witness": ["touch $TMPDIR/a", "ls $TMPDIR"]})
    assert repo.playback(env={"TMPDIR": tmp_path / "tmp"}).first["witnesses"][1]["output"] == []
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize("pass_env", [[], ["*"]])
def test_the_callers_environment_does_not_reach_a_command(repo, pass_env):
    names = "GIT_INDEX_FILE NODE_TEST_CONTEXT CI GITHUB_ACTIONS FORCE_COLOR RUST_BACKTRACE TZ LC_ALL COLUMNS"
    env = dict.fromkeys([*names.split(), "API_TOKEN"], "from-the-caller")
    output = repo.witness("env | grep -c from-the-caller || true", env=env, pass_env=pass_env)[
        "output"
    ]
    assert output == [str(len(pass_env))]


def test_secrets_are_masked_in_files_diffs_json_and_failures(repo):
    env = {"API_TOKEN": "sample-secret", "DB_URL": "pg://u:sample-password@h", "REGION": "north"}
    repo.write(
        {"a.test.js": NODE_TEST + "const s = process.env.API_TOKEN; test(s, () => { throw s; });"}
    )
    repo.ask(
        {"witness": "echo $API_TOKEN $DB_URL $REGION; false", "tests": "a.test.js"},
        pass_env=["API_*", "DB_URL", "REGION"],
    )
    checked = repo.run("playback", "c1", "--check", code=1, env=env)
    result = repo.playback(code=3, env=env)
    assert result.first["witnesses"][0]["output"] == ["*** pg://u:***@h north"]
    assert "+*** pg://u:***@h north" in checked.out
    everything = checked.out + checked.err + result.out + result.err + str(repo.snapshot())
    assert "sample-" not in everything


@pytest.mark.parametrize(
    ("witness", "status", "said"),
    [
        ("echo same; exit 1", "fail", "exit 0 was expected"),
        ({"run": "echo same", "exit": 1}, "fail", "exit 1 was expected"),
        ("false | cat", "fail", "exit 1"),
        ("false; true", "fail", "exit 1"),
        ("yes | head -1", "fail", "`head`"),
        ({"run": "echo no", "expect": "yes", "record": False}, "fail", "does not contain: yes"),
        ({"run": "true", "cwd": "absent"}, "error", "could not start"),
        ("yes", "error", "over the output limit"),
    ],
)
def test_a_witness_that_does_not_pass(repo, witness, status, said):
    result = repo.ask({"witness": witness}).playback(code=3)
    assert result.first["witnesses"][0]["status"] == status
    assert said in result.err


def test_long_output_keeps_its_ends_and_a_digest_of_the_whole(repo):
    witness = repo.witness({"run": "seq 400000", "expect": "\n200000\n200001\n"})
    assert witness["output"][119:122] == ["120", "… 399840 lines left out …", "399961"]
    whole = "".join(f"{number}\n" for number in range(1, 400001))
    assert witness["sha256"] == hashlib.sha256(whole.encode()).hexdigest()
    assert witness["sha256"] in repo.read(repo.document)
    in_order = "".join(sorted(whole.splitlines(keepends=True)))
    assert (
        repo.witness({"run": "seq 400000", "sort": True})["sha256"]
        == hashlib.sha256(in_order.encode()).hexdigest()
    )


def test_one_huge_line_is_clipped_and_masked_throughout(repo):
    witness = repo.witness("python -c \"import os; print((os.getcwd() + ' é ') * 60000 + '.')\"")
    assert len(witness["output"][0]) == 2001
    assert witness["sha256"] == hashlib.sha256(("<root> é " * 60000 + ".\n").encode()).hexdigest()


def test_a_command_is_done_when_its_shell_is(repo):
    assert repo.witness("sleep 600 & echo $! > pid; echo up")["output"] == ["up"]
    wait_for(lambda: not is_running(int(repo.read("pid"))))


HANG = "echo partial$((1 + 1)); bash -c 'trap \"\" TERM; sleep 600 & echo $! > p; mv p pid; wait' & wait"


def test_a_timeout_is_an_error_and_ends_the_grandchildren(repo):
    ticks = f"while sleep 0.02; do test ! -e pid || echo >> {repo.with_clock().clock}; done"
    # So long that only the witness's own limit can end it.
    repo.ask({"witness": {"run": f"{ticks} & {HANG}", "timeout": 300}}, timeout=999_999_999)
    result = repo.playback(code=3)
    assert result.first["witnesses"][0]["status"] == "error"
    assert "partial2" in result.err
    assert "partial2" not in str(repo.snapshot())
    wait_for(lambda: not is_running(int(repo.read("pid"))))


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_group_and_changes_no_file(repo, number, parallel):
    before = repo.ask({"witness": HANG}, {"witness": "sleep 600"}, parallel=parallel).snapshot()
    with repo.start("playback", "c1") as process:
        wait_for((repo.root / "pid").exists)
        process.send_signal(number)
        assert process.communicate(timeout=TIMEOUT_SECONDS)[1] == "Interrupted.\n"
        assert process.returncode == 130
    wait_for(lambda: not is_running(int(repo.read("pid"))))
    assert repo.snapshot() == before


def test_a_witness_may_run_other_cycles_and_folders_but_not_its_own(repo, tmp_path):
    xtask = shlex.join(XTASK)
    other = Repo(tmp_path / "other").write({"docs/design/c1.md": "# c1\n"}).ask({"witness": "true"})
    repo.ask({"witness": "true"}, cycle="c2")
    assert (
        repo.witness(f"{xtask} method playback c2; {xtask} -C {other.root} method playback c1")[
            "exit"
        ]
        == 0
    )
    witness = repo.witness(f"cd docs; {xtask} method verify c1", code=3)
    assert witness["exit"] == 2
    assert "`c1` was started by one of its own commands" in witness["output"][0]


def test_pinned_files_are_linked_and_images_shown(repo):
    repo.write({"prompt.txt": "a\nb\n"})
    repo.ask({"witness": r"printf '\0PNG' > 'a (1).png'", "files": "*.png"}, files="prompt.txt")
    evidence = repo.playback().first["evidence"]
    assert "![The pinned image](../../../../a%20%281%29.png)" in repo.read(repo.document)
    assert repo.write({"prompt.txt": b"a\r\nb\r\n"}).playback().first["evidence"] == evidence
    assert repo.write({"prompt.txt": "a\nc\n"}).playback().first["evidence"] != evidence


BIN = "node_modules/.bin"
WORK = "() => new Promise((done) => setTimeout(done, Math.random() * 20))"
RUNNERS = {
    "cargo": (
        {"Cargo.toml": CARGO_TOML, "src/lib.rs": "/// ```\n/// ```\npub fn f() {}\n#[test] fn z() { panic!() }\n" + "".join(f"#[test] fn t{n}() {{}}\n" for n in range(20))},
        "cargo test --no-fail-fast || true", "cargo test old_name",
    ),
    "node": (
        {"a.test.js": NODE_TEST + f"it('loads a.js', {WORK});"},
        "node --test --test-reporter=tap; node --test --test-reporter=spec", "node --test --test-name-pattern=old a.test.js",
    ),
    "vitest": (
        {"a.test.js": f"import {{ it }} from 'vitest'; it('a', {WORK});"},
        f"{BIN}/vitest run --reporter=verbose; {BIN}/vitest run", f"{BIN}/vitest run -t old",
    ),
    "jest": (
        {"package.json": "{}", "a.test.js": f"it('a', {WORK});"},
        f"{BIN}/jest --verbose", f"{BIN}/jest -t old",
    ),
    "tap": ({"a.js": f"const t = require('tap'); process.argv[2] ? t.plan(0) : t.test('a', {WORK});"}, "node a.js", "node a.js none"),
    "pytest": ({"test_a.py": "import pytest\ndef test_a(): pass\ndef test_b(): pytest.skip()\n"}, "pytest -v; pytest -q", "pytest -k test_b"),
}  # fmt: skip


@pytest.mark.parametrize(
    "runner", [*RUNNERS, pytest.param("current node", marks=pytest.mark.extended)]
)
def test_a_runner_as_a_witness_gives_the_same_twice_and_fails_if_it_runs_no_test(
    repo, request, runner
):
    files, whole, none = RUNNERS[runner.split()[-1]]
    if runner == "current node":
        repo.env["PATH"] = path_with(request.getfixturevalue("conda_bin"))
    cold = repo.with_node_modules().write(files).witness(whole)
    assert "<time>" in "".join(cold["output"])
    repo.playback("--check")
    witness = repo.witness(none, code=3)
    assert (witness["exit"], witness["reason"]) == (0, "it ran no test")


def test_pinning_a_folder_leaves_out_what_is_generated(repo):
    repo.ask({"witness": "true", "files": "docs"}).playback()
    repo.playback("--check")


def test_a_command_does_not_read_the_callers_stdin(repo):
    with (repo.write({"typed": "a\nb\n"}).root / "typed").open() as typed:
        result = repo.ask({"witness": "wc -l | tr -d ' '"}).playback(stdin=typed)
    assert result.first["witnesses"][0]["output"] == ["0"]


def test_a_pin_beside_the_generated_files_is_pinned_or_missing(repo):
    result = "docs/method/playback/c1/playback-demo.json"
    repo.ask({"witness": "true", "files": "docs/method/playback/c1/*.json"})
    for _ in range(2):
        assert repo.playback(code=3).first["result"] == "fail"
    pins = repo.write({result: "{}"}).playback().first["files"]
    assert [pin["path"] for pin in pins] == [result]
