"""No torn file and no lost signature, whatever happens while we write."""

import os
import shutil
import signal
import sys

import pytest
from support import NODE_TEST, TIMEOUT_SECONDS, XTASK, Repo, wait_for

from xtask.store import writer

FILES = ["scaffold.yaml", "playback-signoffs.md", "playback-receipt.json", "playback.md"]
# Runs the real command line, and does something once: just before the cycle is locked ("locking"),
# a file's new content is written aside ("drafting"), or that takes the file's place ("replacing").
SABOTEUR = """
import errno, os, signal, subprocess, sys
from xtask.cli import main
waiting, folder = True, os.open("docs/method/playback/c1", os.O_RDONLY)
def hook(event, arguments):
    global waiting
    if event == "open" and arguments[2] & os.O_CREAT:
        step, path = "drafting", arguments[0]
    elif event == "os.rename":
        step, path = "replacing", arguments[1]
    elif event == "fcntl.flock" and os.path.sameopenfile(arguments[0], folder):
        step, path = "locking", ""
    else:
        return
    if waiting and step == {step!r} and {file!r} in os.path.basename(str(path)):
        waiting = False
        {action}
sys.addaudithook(hook)
sys.exit(main(sys.argv[1:]))
"""


def sabotaged(step, file, action):
    return [sys.executable, "-c", SABOTEUR.format(step=step, file=file, action=action)]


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


@pytest.mark.parametrize("step", ["drafting", "replacing"])
@pytest.mark.extended
def test_a_kill_at_each_write_leaves_whole_files_and_the_next_run_recovers(repo, step):
    old, done = repo.snapshot(), copy(repo, "done")
    assert sorted(map(os.path.basename, done.playback().cycle["written"])) == sorted(FILES)
    new = done.snapshot()
    for file in FILES:
        victim = copy(repo, f"killed at {file}")
        kill = sabotaged(step, file, "os.kill(os.getpid(), signal.SIGKILL)")
        victim.playback(program=kill, code=-signal.SIGKILL)
        left = victim.snapshot()
        assert [path for path in new if left[path] not in (old[path], new[path])] == [], file
        victim.playback()
        assert victim.snapshot() == new, file


@pytest.mark.parametrize("file", ["scaffold.yaml", "playback.md"])
def test_a_full_disk_leaves_every_file_as_it_was(repo, file):
    old = repo.snapshot()
    full = sabotaged("drafting", file, "raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))")
    assert "No space left on device" in repo.playback(program=full, code=4).err
    assert repo.snapshot() == old
    assert repo.playback().seats["q1"][0] == "approved"


def test_a_write_that_the_system_cuts_short_leaves_every_file_as_it_was(repo):
    # A command that ran under the limit would count for nothing, as if TMPDIR were full.
    old = repo.ask(*[{"manual": True}] * 12).snapshot()
    limited = ["bash", "-c", 'ulimit -f 2; exec "$@"', "-", sys.executable, "-B", "-m", "xtask"]
    # The limit would cut coverage's own data file short too.
    result = repo.playback(program=limited, env={"COVERAGE_PROCESS_CONFIG": None}, code=4)
    assert "playback-receipt.json: File too large" in result.err
    assert repo.snapshot() == old


def test_an_interrupt_while_writing_waits_for_the_last_file(repo):
    stop = sabotaged("replacing", "playback-signoffs.md", "os.kill(os.getpid(), signal.SIGTERM)")
    repo.playback(program=stop, code=130)
    repo.playback("--check")


@pytest.mark.parametrize("step", ["drafting", "replacing"])
def test_a_save_at_the_last_moment_is_kept(repo, step):
    save = f"print('- [ ] Sponsor 2: wait', file=open({repo.signoffs!r}, 'a'), flush=True)"
    assert repo.playback(program=sabotaged(step, "playback-signoffs.md", save)).seats == {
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
        assert process.wait(TIMEOUT_SECONDS) == 0
    assert repo.read(repo.signoffs).startswith(saved)
    assert "**withheld**: wait" in repo.read(repo.document)


@pytest.mark.extended
def test_twenty_processes_at_once_lose_no_signature(repo):
    repo.ask(*[{"witness": "true"}] * 7).playback()
    seats = [
        ("sign", "c1", f"q{n}", "--as", f"Sponsor {s}", "--name", "Sample")
        for n in range(1, 8)
        for s in (1, 2)
    ]
    commands = seats[:7] + [("playback", "c1")] * 6 + seats[7:]
    processes = [repo.start(*command) for command in commands]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 20, errors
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
    with pytest.raises(writer.SavedMeanwhile):
        writer.commit(tmp_path, [writer.Write("a", b"ours", None, edited_by_people=True)])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "theirs")]


@pytest.fixture
def signed(tmp_path):
    """A cycle that is ready to close."""
    repo = Repo(tmp_path / "signed").write({"word": "Hi\n", "docs/design/c1.md": "# Sample\n"})
    repo.commit()
    mutant = {"file": "word", "find": "Hi", "replace": "Ho"}
    repo.ask({"witness": "cat word"}, mutants=mutant, sponsors="Human").playback()
    repo.sign("q1", seat="Human")
    return repo


def closing_first(then="pass"):
    close = f"subprocess.run({[*XTASK, 'method', 'close', 'c1']}, check=True)"
    return sabotaged("locking", "", f"{close}; {then}")


@pytest.mark.parametrize("late", ["playback c1", "prove c1", "sign c1 q1 --as Human --object No"])
def test_a_command_that_outlasts_close_leaves_the_cycle_whole(signed, late):
    assert "closed meanwhile" in signed.run(*late.split(), program=closing_first(), code=1).err
    assert signed.status("--gate").cycle["closed"]


def test_an_init_that_outlasts_close_leaves_the_cycle_whole(signed):
    asks = "open('docs/design/c1.md', 'a').write('## Playback Questions\\n\\n- More?\\n')"
    signed.run("init", "c1", program=closing_first(then=asks))
    assert signed.status("--gate").cycle["closed"]
