"""No torn file and no lost signature, whatever happens while we write."""

import os
import shutil
import signal
import sys
from itertools import count

import pytest
from support import NODE_TEST, Repo, wait_for

from xtask.cycles import store

# Runs the real command line, with something done just before the Nth call of fsync or replace.
SABOTEUR = """
import errno, os, sys
from xtask.cli import main
left = int(sys.argv[1])
def sabotaged(real):
    def call(*arguments):
        global left
        left -= 1
        if left == 0:
            {action}
        return real(*arguments)
    return call
os.fsync, os.replace = sabotaged(os.fsync), sabotaged(os.replace)
sys.exit(main(sys.argv[2:]))
"""


def sabotaged(action, call):
    return [sys.executable, "-c", SABOTEUR.format(action=action), str(call)]


@pytest.fixture
def repo(repo):
    """Its next playback writes all four files."""
    repo.write({"a.test.js": NODE_TEST + "test('old', () => {});"}).ask({"tests": "a.test.js::old"})
    repo.playback()
    repo.sign("q1")
    return repo.edit("a.test.js", "old", "new").ask(
        {"tests": "a.test.js::old"}, {"witness": "seq 100"}
    )


def copy(repo, name):
    return Repo(shutil.copytree(repo.root, repo.root.with_name(name)))


def test_a_kill_at_each_write_leaves_whole_files_and_the_next_run_recovers(repo):
    old, done = repo.snapshot(), copy(repo, "done")
    assert len(done.playback().cycle["written"]) == 4
    new = done.snapshot()
    for call in count(1):
        victim = copy(repo, f"victim-{call}")
        code = victim.playback(program=sabotaged("os.kill(os.getpid(), 9)", call), code=None).code
        left = victim.snapshot()
        assert all(left[path] in (old[path], new[path]) for path in new)
        victim.playback()
        assert victim.snapshot() == new
        if code != -signal.SIGKILL:
            break
    assert call == 9


@pytest.mark.parametrize("call", [1, 4])
def test_a_full_disk_leaves_every_file_as_it_was(repo, call):
    old = repo.snapshot()
    full = sabotaged("raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))", call)
    assert "No space left on device" in repo.playback(program=full, code=4).err
    assert repo.snapshot() == old
    assert repo.playback().seats["q1"][0] == "approved"


def test_a_write_that_the_system_cuts_short_leaves_every_file_as_it_was(repo):
    old = repo.snapshot()
    limited = ["bash", "-c", 'ulimit -f 2; exec "$@"', "-", sys.executable, "-B", "-m", "xtask"]
    assert "playback-receipt.json: File too large" in repo.playback(program=limited, code=4).err
    assert repo.snapshot() == old


def test_an_interrupt_while_writing_waits_for_the_last_file(repo):
    repo.playback(program=sabotaged("os.kill(os.getpid(), 15)", 6), code=130)
    repo.playback("--check")


@pytest.mark.parametrize("call", [2, 6], ids=["before we compare", "as we replace"])
def test_a_save_at_the_last_moment_is_kept(repo, call):
    save = f"print('- [ ] Sponsor 2: wait', file=open({repo.signoffs!r}, 'a'), flush=True)"
    assert repo.playback(program=sabotaged(save, call)).seats == {
        "q1": ["approved", "withheld"],
        "q2": ["pending"] * 2,
    }
    repo.playback("--check")


def test_a_save_in_the_middle_of_a_run_is_kept(repo):
    repo.ask(
        {"witness": "touch running; until test -e saved; do sleep 0.01; done"}, {"witness": "true"}
    )
    with repo.start("playback", "c1") as process:
        wait_for((repo.root / "running").exists)
        saved = repo.edit(repo.signoffs, "Sponsor 2:", "Sponsor 2: wait").read(repo.signoffs)
        repo.write({"saved": ""})
        assert process.wait(60) == 0
    assert repo.read(repo.signoffs).startswith(saved)
    assert "**withheld**: wait" in repo.read(repo.document)


def test_twenty_processes_at_once_lose_no_signature(repo):
    repo.ask(*[{"witness": "true"}] * 7).playback()
    seats = [
        ("sign", "c1", f"q{n}", "--as", f"Sponsor {s}", "--name", "Sample")
        for n in range(1, 8)
        for s in (1, 2)
    ]
    commands = seats[:7] + [("playback", "c1")] * 6 + seats[7:]
    processes = [repo.start(*each) for each in commands]
    assert [(each.communicate()[1] and each.returncode) for each in processes] == [0] * 20
    repo.playback("--check", "--gate")


def test_an_unchanged_file_is_not_touched_and_a_changed_one_keeps_its_mode(repo):
    (repo.root / repo.signoffs).chmod(0o664)
    repo.playback()
    assert (repo.root / repo.signoffs).stat().st_mode & 0o777 == 0o664
    inodes = {path: os.stat(repo.root / path).st_ino for path in repo.snapshot()}
    repo.playback()
    assert {path: os.stat(repo.root / path).st_ino for path in repo.snapshot()} == inodes


def test_a_file_that_appeared_meanwhile_is_not_replaced(tmp_path):
    (tmp_path / "a").write_text("theirs")
    with pytest.raises(store.SavedMeanwhile):
        store.commit(tmp_path, [store.Write("a", b"ours", None, edited_by_people=True)])
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("a", "theirs")]
