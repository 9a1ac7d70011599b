"""`replay`, on real git histories in Rust and in Node."""

import re
import signal
import subprocess
import sys

import pytest
from histories import unharmed
from support import TIMEOUT_SECONDS, Repo, is_running, path_with, wait_for


def replay(history, *flags, code):
    with unharmed(history):
        return history.run("replay", "c1", *flags, code=code)


def test_a_replay_that_passes(history):
    commit = history.finish(
        install="git config sample.set yes; git tag made; echo hi > made.log",
        witness="cat made.log",
        before="echo hi > made.log",
    )
    lines = replay(history, code=0).out.strip().split("\n")
    assert re.fullmatch(
        rf"REPLAY-OK {commit} Sample Reviewer \d{{4}}-\d\d-\d\dT[\d:]{{8}}Z", lines[-1]
    )
    facts = dict(line.split(maxsplit=1) for line in lines[:-1])
    assert (facts["base"], facts["runs"]) == (history.base, "2")
    assert re.fullmatch("sha256:[0-9a-f]{64}", facts["diff"])
    assert ("cargo " if history.language == "rust" else "node ") in facts["tools"]


def test_an_ignored_file(history):
    history.finish(witness="cat local.log", before="echo mine > local.log")
    out = replay(history, code=1).out
    assert "q1: witness `cat local.log` changed" in out.strip().split("\n")[-1]
    assert re.search(r"expected [0-9a-f]{64}\n  actual   [0-9a-f]{64}\n", out)
    assert "  -mine\n" in out
    assert "REPLAY-OK" not in out


def test_a_changed_prompt(history):
    history.write({"prompt.txt": "Be kind.\n"}).finish(files="prompt.txt")
    history.write({"prompt.txt": "Be stern.\n"}).commit()
    assert "pinned file prompt.txt changed" in replay(history, code=1).out


def test_a_stray_path(history):
    history.write({"stray.txt": ""}).finish(allowed_paths=["src", "tests/**", "Cargo.lock"])
    failures = replay(history, "--json", code=1).cycle["replay"]["failures"]
    assert [each["summary"] for each in failures] == [
        "stray.txt changed since the base, and is not under `allowed_paths`"
    ]


def test_a_flaky_witness(history):
    history.finish(witness="echo >> runs.log; wc -l < runs.log")
    replay(history, "--runs", "1", code=0)
    result = replay(history, "--json", code=1).cycle["replay"]
    assert (result["ok"], result["runs"]) == (False, 2)


def test_the_budget(history, tmp_path):
    history.finish(install="sleep 600")
    out = replay(history, "--budget", "1.5", "--output", str(tmp_path / "result"), code=1).out
    assert "the budget of 1.5 seconds ran out" in out
    assert (tmp_path / "result").read_text() == out


def test_a_change_cannot_lift_its_own_guard(node):
    node.base = node.write(
        {"docs/method/playback.yaml": "protected_paths: [checks]\n", "checks/a": "1"}
    ).commit()
    node.write({"docs/method/playback.yaml": "", "checks/a": "2"}).finish()
    assert (
        "checks/a changed since the base, and is under `protected_paths`"
        in replay(node, code=1).out
    )


def test_a_command_that_changes_a_tracked_file(node):
    node.finish(witness="echo >> .gitignore")
    assert "changed the tracked file .gitignore" in replay(node, code=1).out


def test_evidence_that_fails_the_same_way_is_no_pass(node):
    node.finish(witness="false", code=3)
    assert "the evidence does not pass" in replay(node, code=1).out


def test_uncommitted_changes_are_refused_unless_a_revision_is_named(node):
    good = node.finish()
    node.edit(node.document, "**pass**", "**fine**").commit()
    node.write({node.source: "broken"})
    assert "uncommitted changes" in replay(node, code=2).err
    assert "playback.md is not as committed" in replay(node, "--rev", "HEAD", code=1).out
    assert (
        f"REPLAY-OK {good} Sample Other "
        in replay(node, "--rev", "HEAD~", "--name", "Sample Other", code=0).out
    )


def test_programs_in_the_users_own_checkout_are_not_on_the_path(node):
    node.write({"bin.log/mine": "#!/bin/sh\necho mine\n"})
    (node.root / "bin.log/mine").chmod(0o755)
    node.env["PATH"] = f"{node.root}/bin.log:{node.env['PATH']}"
    node.finish(witness="mine")
    assert "command not found" in replay(node, code=1).out


def test_a_shallow_clone_gets_the_command_that_mends_it(node, tmp_path):
    node.finish()
    node.git("clone", "-q", "--depth=1", node.root.as_uri(), str(tmp_path / "shallow"))
    for command in ("replay", "prove"):
        assert (
            "`git fetch --unshallow`" in Repo(tmp_path / "shallow").run(command, "c1", code=2).err
        )


def test_a_root_below_gits_top_from_a_commit_hook(tmp_path):
    top = Repo(tmp_path / "top")
    inner = Repo(top.root / "packages/a").write({"docs/design/c1.md": "# T\n"})
    inner.ask({"witness": "pwd"}, base=top.commit(), allowed_paths="**").playback()
    top.commit()
    hook = {"GIT_DIR": top.root / ".git", "GIT_INDEX_FILE": top.root / ".git/index"}
    before = top.snapshot(".git")
    inner.run("replay", "--all", env=hook)
    assert top.snapshot(".git") == before
    top.write({"elsewhere": ""}).commit()
    assert "../../elsewhere changed" in inner.run("replay", "c1", code=1).out


@pytest.mark.parametrize("command", ["replay", "prove"])
def test_an_interrupt_leaves_no_clone_and_no_process(node, tmp_path, command):
    pid = tmp_path / "pid"
    node.finish(install=f"sleep 600 & echo $! > {pid}.new; mv {pid}.new {pid}; wait")
    with unharmed(node), node.start(command, "c1") as process:
        wait_for(pid.exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT_SECONDS) == 130
    wait_for(lambda: not is_running(int(pid.read_text())))


def test_an_editable_install_does_not_lead_back_to_the_working_tree(repo, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    [site] = tmp_path.glob("venv/lib/*/site-packages")
    (site / "sample.pth").write_text(f"{repo.root}/src\n")
    repo.env["PATH"] = path_with(tmp_path / "venv/bin")
    repo.write({"src/sample.py": "print('new')"}).ask({"witness": "python -m sample"}).playback()
    repo.edit("src/sample.py", "new", "old").commit()
    assert (
        "+old"
        in repo.edit("src/sample.py", "old", "new").run("replay", "c1", "--rev", "HEAD", code=1).out
    )


def test_a_base_that_is_the_commit_itself_is_refused(node):
    node.finish(base="HEAD", protected_paths="src")
    assert "guards nothing" in replay(node, code=2).err


@pytest.mark.parametrize(
    "leaves",
    [
        "mkdir -p new/deep; touch new/deep/a docs/new ../beside",
        "git config sample.left 1",
        "git tag left",
        "git update-index --assume-unchanged word",
        "chmod 600 word",
        "chmod 700 docs",
        "touch -r word was; echo Ho > word; touch -r was word",
        "rm word",
    ],
)
def test_no_cycle_finds_what_another_left_in_its_clone(repo, leaves):
    looks = "cat word; ls -A . .. docs; ls -ld word docs | cut -c1-10; git tag; git ls-files -v; git config -l --local"
    for name, setup in (("c1", leaves), ("c2", f"({looks}) > $LOG")):
        scaffold = {"cycle": name, "pass_env": ["LOG"], "install": setup}
        repo.ask({"witness": "true"}, **scaffold)
    repo.write({"word": "Hi\n"}).run("playback", "--all")
    repo.commit()
    seen = []
    for cycles in (["c2"], ["c1", "c2"]):
        log = repo.root.parent / f"log{len(seen)}"
        repo.run("replay", *cycles, "--runs", "1", env={"LOG": log}, code=None)
        seen.append(log.read_text())
    assert seen[0] == seen[1]
