"""What a command can and cannot do in a sandbox. All that it aims at is below `tmp_path`."""

import errno
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import (
    CARGO_TOML,
    PROJECT,
    TIMEOUT_SECONDS,
    environment,
    tool,
    wait_for,
    without_landlock,
)

from xtask.system import git, interrupts, process, sandbox
from xtask.system.sandbox import Sandbox, Usage

MIB = 1 << 20


def python(code):
    return [sys.executable, "-IB", "-c", f"import ctypes, os, signal, socket, sys, time\n{code}"]


def xtask_script(code):
    """A process in xtask's place, to be started in `box.inside`. It has its own `box`."""
    return python(f"""
sys.path.insert(0, {str(PROJECT)!r})
from pathlib import Path
from xtask.system import process, sandbox
box = sandbox.Sandbox([Path.cwd()], Path("../temporary"))
def run(argv):
    with box.entered() as usage, process.run(argv, Path.cwd(), os.environ, {TIMEOUT_SECONDS}) as done:
        return done, usage
{code}""")


class Box:
    """A sandbox that may write to `inside`, and a folder `outside` with something to lose."""

    def __init__(self, top):
        self.inside, self.outside, self.temporary = top / "in", top / "in-not", top / "temporary"
        for folder in (self.inside, self.outside / "empty", self.outside / "full", self.temporary):
            folder.mkdir(parents=True)
        for file in (self.inside / "mine", self.outside / "file", self.outside / "full/file"):
            file.write_text("kept")
            file.chmod(0o644)
        (self.inside / "pointer").symlink_to(self.outside / "file")
        self.sandbox = Sandbox([self.inside, top / "missing"], self.temporary)

    def run(self, command, env=None, timeout=TIMEOUT_SECONDS, **options):
        argv = process.shell(command) if isinstance(command, str) else command
        env = env or environment(OUT=str(self.outside), TMPDIR=str(self.temporary))
        with (
            self.sandbox.entered() as self.usage,
            process.run(argv, self.inside, env, timeout, **options) as done,
        ):
            self.said = done.read().decode(errors="replace")
            return done.fault or done.exit

    def outside_state(self):
        return {
            path: (status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            for path in (self.outside, *self.outside.rglob("*"))
            if (status := path.lstat())
        }


@pytest.fixture
def box(tmp_path):
    assert sandbox.is_enforced(), "these tests need Landlock"
    return Box(tmp_path.resolve())


def is_running(pid_file):
    try:
        status = Path(f"/proc/{int(pid_file.read_text())}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False
    return status.rpartition(")")[2].split()[0] != "Z"


def in_outside(code):
    return python(f"inside = os.getcwd(); os.chdir(os.environ['OUT'])\n{code}")


REFUSED = {
    "create": ("open('new', 'w')", "new"),
    "append": ("open('file', 'a')", "file"),
    "overwrite": ("open('file', 'w')", "file"),
    "truncate": ("os.truncate('file', 0)", "file"),
    "unlink": ("os.unlink('file')", "file"),
    "mkdir": ("os.mkdir('new/')", "new"),
    "rmdir": ("os.rmdir('empty')", "empty"),
    "fifo": ("os.mkfifo('new')", "new"),
    "socket": ("socket.socket(socket.AF_UNIX).bind('new')", "new"),
    "symlink": ("os.symlink('file', 'new')", "new"),
    "link in": ("os.link('file', inside + '/new')", "file"),
    "link out": ("os.link(inside + '/mine', 'new')", "new"),
    "move in": ("os.rename('file', inside + '/new')", "file"),
    "move out": ("os.rename(inside + '/mine', 'file')", "file"),
    "chmod": ("os.chmod('file', 0)", "file"),
    "chmod by descriptor": ("os.fchmod(os.open('file', os.O_RDONLY), 0)", "file"),
    "chown": ("os.chown('file', -1, os.getgid() + 1)", "file"),
    "touch": ("os.utime('file')", "file"),
    "touch by descriptor": ("os.utime(os.open('file', os.O_RDONLY))", "file"),
    "attribute": ("os.setxattr('file', 'user.a', b'')", "file"),
    "from a folder's descriptor": ("os.unlink('file', dir_fd=os.open('full', 0))", "full/file"),
    "through a link": ("open(inside + '/pointer', 'a')", "file"),
    "chmod through a link": ("os.chmod(inside + '/pointer', 0)", "file"),
    "through two dots": ("open(inside + '/../in-not/new', 'w')", "new"),
    "through /proc/self": ("open(f'/dev/fd/{os.open(\"file\", 0)}', 'a')", "file"),
    "a name that is not UTF-8": ("open(b'\\xff', 'w')", os.fsdecode(b"\xff")),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_swallowed_write_outside_is_a_refusal(box, kind):
    code, name = REFUSED[kind]
    before = box.outside_state()
    assert box.run(in_outside(f"try: {code}\nexcept OSError: sys.exit(7)")) == 7, box.said
    assert (box.usage.refused, box.outside_state()) == ({str(box.outside / name)}, before)


FUTILE = {
    "mkdir of a folder that exists": ("os.mkdir('empty')", errno.EEXIST),
    "unlink of a missing file": ("os.unlink('new')", errno.ENOENT),
    "unlink of a folder": ("os.unlink('empty')", errno.EISDIR),
    "rmdir of a full folder": ("os.rmdir('full')", errno.ENOTEMPTY),
    "create in a missing folder": ("open('new/new', 'w')", errno.ENOENT),
    "exclusive create": ("open('file', 'x')", errno.EEXIST),
    "rename of a missing file": ("os.rename('new', 'file')", errno.ENOENT),
    "chmod of a missing file": ("os.chmod('new', 0)", errno.ENOENT),
    "chmod to the same mode": ("os.chmod('file', 0o644)", 0),
    "read": ("os.open('file', os.O_RDONLY | os.O_CREAT)", 0),
}


@pytest.mark.parametrize("kind", FUTILE)
def test_a_call_that_would_change_nothing_is_no_refusal(box, kind):
    code, error = FUTILE[kind]
    ended = box.run(in_outside(f"try: {code}\nexcept OSError as error: sys.exit(error.errno)"))
    assert (ended, box.usage.refused) == (error, set()), box.said


ALLOWED = {
    "files": "mkdir a; echo a > a/a; chmod 600 a/a; touch a/a; ln a/a b; mv a $TMPDIR; rm -r $TMPDIR/a",
    "a link to outside": "touch -h pointer; mv pointer moved; rm moved",
    "devices": "echo > /dev/null; echo > /dev/zero; echo > /dev/stdout; echo > /dev/stderr",
    "its own process": "(echo name > /proc/self/comm); true",
    "a terminal": python("os.write(os.open(os.ttyname(os.openpty()[1]), os.O_RDWR), b'a')"),
    "shared memory": python("import multiprocessing; multiprocessing.Lock()"),
    "a file in memory": python("open(f'/proc/self/fd/{os.memfd_create(\"a\")}', 'w')"),
}


@pytest.mark.parametrize("kind", ALLOWED)
def test_what_any_program_needs_is_allowed(box, kind):
    assert (box.run(ALLOWED[kind]), box.usage.refused) == (0, set()), box.said


def test_more_refusals_than_a_pipe_holds_are_reported(box):
    box.run(in_outside("for n in range(2000): ctypes.CDLL(None).mkdir(b'%0100d' % n, 0)"))
    assert len(box.usage.refused) == 2000


def test_a_writable_folder_cannot_itself_be_removed(box):
    assert (box.run('rm -r "$(pwd -P)"'), box.usage.refused) == (1, {str(box.inside)})


def test_a_writable_folder_that_became_a_link_grants_nothing(box):
    box.sandbox = Sandbox([box.inside, box.inside / "cache"], box.temporary)
    box.run("ln -s $OUT cache")
    assert box.run("echo >> cache/file") == 1


def test_there_is_no_io_uring(box):
    code = "ctypes.CDLL(None, use_errno=True).syscall(425, 0, 0); sys.exit(ctypes.get_errno())"
    assert box.run(python(code)) == errno.ENOSYS


def test_a_process_outside_cannot_be_signalled(box):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        box.run(f"kill -KILL {bystander.pid}")
    assert bystander.returncode == 0


def test_git_is_not_confined(box):
    with box.sandbox.entered() as usage:
        git.output(box.outside, "init", "-q")
    assert usage == Usage()


def test_nothing_is_confined_after_the_block(box):
    box.run("true")
    with process.run(["touch", "new"], box.outside, environment(), TIMEOUT_SECONDS) as done:
        assert done.exit == 0


AS_OUTSIDE = {
    "exit code": ["sh", "-c", "echo out; echo error >&2; exit 3"],
    "signal": ["sh", "-c", "kill -KILL $$"],
    "signal to its group": ["sh", "-c", "kill -TERM 0"],
    "environment": ["env"],
    "umask": ["sh", "-c", "umask"],
    "ignored signals": ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"],
    "descriptors": ["ls", "/proc/self/fd"],
    "empty input": ["cat"],
    "missing program": ["no-such-program"],
    "not a program": ["./mine"],
    "null byte": ["echo", "\0"],
}


@pytest.mark.parametrize("kind", AS_OUTSIDE)
def test_a_command_ends_as_it_does_outside(box, kind):
    env = {"PATH": os.defpath, "ODD": "a=\udcff\n" * 20_000}
    with process.run(AS_OUTSIDE[kind], box.inside, env, TIMEOUT_SECONDS) as done:
        expected = done.fault or done.exit, done.read().decode(errors="replace")
    assert (box.run(AS_OUTSIDE[kind], env), box.said) == expected


def test_a_command_has_the_files_given_for_its_streams(box):
    with (box.inside / "mine").open("rb") as feed, tempfile.TemporaryFile() as errors:
        box.run("cat > /dev/stderr", feed=feed, errors=errors)
        assert errors.read() == b"kept"


ESCAPES = (
    "(setsid sh -c 'trap \"\" TERM; echo $$ > new; mv new pid; exec sleep 600' &); "
    "until [ -e pid ]; do sleep 0.01; done"
)


def test_a_process_that_left_the_session_ends_with_the_command(box):
    assert (box.run(ESCAPES), is_running(box.inside / "pid")) == (0, False)


def test_a_timeout_ends_every_process(box):
    ended = box.run(f"{ESCAPES}; sleep 600", timeout=(box.inside / "pid").exists)
    assert (ended, is_running(box.inside / "pid")) == ("timed out", False)


def test_an_interrupt_ends_every_process(box):
    def interrupt():
        if (box.inside / "pid").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        box.run(f"{ESCAPES}; sleep 600", timeout=interrupt)
    assert not is_running(box.inside / "pid")


@pytest.mark.parametrize("launch", [list, without_landlock])
def test_every_process_ends_when_xtask_is_killed(box, launch):
    script = xtask_script(f"run(process.shell({ESCAPES + '; sleep 600'!r}))")
    with subprocess.Popen(launch(script), cwd=box.inside) as xtask:
        wait_for((box.inside / "pid").exists)
        xtask.kill()
    wait_for(lambda: not is_running(box.inside / "pid"))


def test_a_command_that_kills_its_supervisor_is_still_ended(box):
    command = "echo $$ > pid; kill -KILL $PPID; exec sleep 600"
    script = xtask_script(f"run(process.shell({command!r}))")
    subprocess.run(without_landlock(script), cwd=box.inside, check=True)
    wait_for(lambda: not is_running(box.inside / "pid"))


HOLDS = "held = b'a' * (100 << 20)"
THREE_HOLD = f"os.fork() and os.fork(); {HOLDS}; time.sleep(600)"


def test_the_peak_of_a_short_command_is_known(box):
    box.run(python(f"{HOLDS}; os._exit(0)"))
    assert 100 * MIB < box.usage.peak < 150 * MIB


def test_the_cap_is_on_all_processes_together(box):
    box.sandbox.memory_limit = 250 * MIB
    assert (box.run(python(THREE_HOLD)), box.usage.out_of_memory) == ("ran out of memory", True)


def test_a_command_below_the_cap_is_left_alone(box):
    box.sandbox.memory_limit = 250 * MIB
    assert (box.run(python(HOLDS)), box.usage.out_of_memory) == (0, False)


@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_the_cap_holds_without_landlock(box, system):
    script = xtask_script(f"""
from xtask.system import supervision
supervision._START = "import sys; sys.platform = {system!r}; " + supervision._START
box.memory_limit = 250 << 20
done, usage = run({python(THREE_HOLD)!r})
print(sandbox.is_enforced(), done.fault)""")
    said = subprocess.check_output(without_landlock(script), cwd=box.inside, text=True)
    assert said == "False ran out of memory\n"


def test_an_outer_block_has_what_its_inner_ones_did(box):
    with box.sandbox.entered() as outer:
        box.run("touch $OUT/a")
        box.run("touch $OUT/b")
    assert box.usage.refused == {f"{box.outside}/b"}
    assert outer.refused == {f"{box.outside}/a", f"{box.outside}/b"}


def test_threads_can_be_in_different_sandboxes(tmp_path):
    boxes = [Box(tmp_path.resolve() / name) for name in "ab"]
    command = f"echo >> {boxes[0].inside}/mine"
    assert interrupts.map_in_threads(lambda box: box.run(command), boxes, 2) == [0, 1]


def test_a_sandbox_within_another_confines_further(box):
    (box.inside / "inner").mkdir()
    script = xtask_script("""
box = sandbox.Sandbox([], Path("inner"))
print(run(["mkdir", "inner/new"])[0].exit, run(["mkdir", "new"])[0].exit)""")
    assert (box.run(script), box.said) == (0, "0 1\n")


@contextmanager
def resident(box):
    """Gives a function that has a resident, which has outlived its block, run a line of Python."""
    serve = "for line in sys.stdin:\n try: exec(line)\n except OSError: pass\n open('done', 'w')"
    done = box.inside / "done"

    def tell(line):
        done.unlink(missing_ok=True)
        with box.sandbox.entered() as box.usage:
            return started.tell(line, done.exists, TIMEOUT_SECONDS)

    manager = process.resident(python(serve), box.inside, environment())
    with box.sandbox.entered():
        started = manager.__enter__()
    try:
        yield tell
    finally:
        manager.__exit__(None, None, None)


def test_a_residents_refusal_goes_to_the_block_of_that_line(box):
    with resident(box) as tell:
        tell("os.mkdir('../in-not/a')")
        tell("os.mkdir('../in-not/b')")
    assert box.usage.refused == {f"{box.outside}/b"}


def test_a_resident_obeys_a_cap_that_was_set_after_its_start(box):
    with resident(box) as tell, pytest.raises(TimeoutError):
        box.sandbox.memory_limit = 80 * MIB
        tell(HOLDS)
    assert box.usage.out_of_memory


def test_a_resident_that_ends_says_so(box):
    with resident(box) as tell:
        assert [tell("os._exit(1)"), tell("pass")] == [False, False]


TOOLS = {
    "cargo": (
        {"Cargo.toml": CARGO_TOML, "src/lib.rs": "#[test]\nfn a() {}\n"},
        lambda: "CARGO_HOME=$TMPDIR/cargo cargo test --offline --lib",
    ),
    "node": ({"a.test.js": "require('node:test')('a', () => {});"}, lambda: "node --test"),
    "pytest": ({"test_a.py": "def test_a(tmp_path): pass"}, lambda: "python -B -m pytest"),
    "vitest": (
        {"a.test.js": "test('a', () => {});"},
        lambda: f"HOME=$TMPDIR {tool('node_modules/.bin/vitest')} run --globals",
    ),
}


@pytest.mark.parametrize("name", TOOLS)
def test_a_toolchain_works_inside(box, name):
    files, command = TOOLS[name]
    (box.inside / "src").mkdir()
    for path, text in files.items():
        (box.inside / path).write_text(text)
    assert (box.run(command()), box.usage.refused) == (0, set()), box.said


def test_a_scratch_folder_is_made_even_if_a_command_removed_its_place(box):
    box.temporary.rmdir()
    with box.sandbox.entered(), process.scratch_folder() as folder:
        assert (folder.parent, list(folder.iterdir())) == (box.temporary, [])
    assert not folder.exists()


@pytest.fixture
def temporary(box, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(box.temporary))
    return box.temporary


@pytest.fixture
def left(box, temporary):
    """The scratch folder of a run that was killed."""
    script = xtask_script("""
with process.scratch_folder() as folder:
    print(folder, end="", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)""")
    env = environment(TMPDIR=str(temporary))
    killed = subprocess.run(script, cwd=box.inside, env=env, capture_output=True, text=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    return Path(killed.stdout)


def test_a_scratch_folder_leaves_nothing(temporary):
    with process.scratch_folder() as folder:
        (folder / "file").touch()
    assert list(temporary.iterdir()) == []


def test_an_abandoned_folder_is_removed_whatever_its_permissions(left, temporary):
    (left / "a/b").mkdir(parents=True)
    for folder in (left / "a/b", left / "a", left):
        folder.chmod(0)
    process.remove_abandoned_folders()
    assert list(temporary.iterdir()) == []


def test_a_folder_in_use_is_not_removed(temporary):
    with process.scratch_folder() as folder:
        process.remove_abandoned_folders()
        assert folder.exists()


def test_a_link_within_an_abandoned_folder_is_not_followed(box, left):
    (left / "link").symlink_to(box.outside)
    before = box.outside_state()
    process.remove_abandoned_folders()
    assert (left.exists(), box.outside_state()) == (False, before)


def test_a_link_in_place_of_an_abandoned_folder_is_left(box, left):
    (left / "file").touch()
    left.symlink_to(left.rename(box.outside / "moved"))
    process.remove_abandoned_folders()
    assert (left / "file").exists()


def test_another_folder_in_place_of_an_abandoned_one_is_left(box, left):
    (box.outside / "full").rename(left)
    process.remove_abandoned_folders()
    assert (left / "file").exists()


def test_what_only_has_the_name_of_a_marker_is_left(temporary):
    (temporary / "xa").mkdir()
    (temporary / "xa.xtask").write_text("mine")
    (temporary / "xb.xtask").write_text("mine")
    process.remove_abandoned_folders()
    assert len(list(temporary.iterdir())) == 3


def test_another_users_folder_is_left(left, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    process.remove_abandoned_folders()
    assert left.exists()
