"""The only place that starts a process."""

import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, NamedTuple, NoReturn

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.system import abandoned, interrupts, sandbox, scratch

if TYPE_CHECKING:
    from xtask.system.supervision import Supervision

Fault = Literal[
    "", "timed out", "went over the output limit", "ran out of memory", "could not start"
]

_TICK_SECONDS = 0.02
_GRACE_SECONDS = 0.5


class CompletedCommand(NamedTuple):
    """A command that has ended, with its output.

    `exit` is None exactly when there is a `fault`. A signal counts as 128 plus its number.
    """

    exit: int | None
    fault: Fault
    output: IO[bytes]

    def read(self) -> bytes:
        self.output.seek(0)
        return self.output.read()

    def tail(self, size: int = 6000) -> bytes:
        """The last whole lines that fit in `size`, or the end of one long line."""
        start = max(0, self.output.seek(0, os.SEEK_END) - size)
        self.output.seek(start)
        data = self.output.read()
        return (data.partition(b"\n")[2] or data) if start else data


def restart_in_utf8() -> NoReturn:
    """Starts this program again in Python's UTF-8 mode, in which it spells names and commands."""
    os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def shell(command: str) -> list[str]:
    return ["bash", "-eo", "pipefail", "-c", command]


@contextmanager
def run(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    timeout: float | Callable[[], bool],
    *,
    errors: IO[bytes] | None = None,
    feed: IO[bytes] | None = None,
    limit: float = limits.OUTPUT_BYTES,
    confined: bool = True,
    grace: float = _GRACE_SECONDS,
) -> Iterator[CompletedCommand]:
    """Runs to the end, then ends what is left of the process group.

    `timeout` is in seconds, or says when it has passed. Stdin is the file `feed`, or empty.
    Stderr shares stdout's descriptor unless `errors` is a file for it.
    It runs in the sandbox that the caller has entered, if any, unless `confined` is false.
    A command that is stopped has `grace` seconds between SIGTERM and SIGKILL.
    """
    if signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:
        # Only the main thread can reset it, and `main` may be called in another.
        raise InputError(
            "SIGCHLD is ignored, so no exit code can be read. Reset it to its default."
        )
    streams = feed or subprocess.DEVNULL, subprocess.PIPE, errors or subprocess.STDOUT
    with tempfile.SpooledTemporaryFile(limits.MIB) as output:
        with ExitStack() as cleanup:
            try:
                child, supervision = _start(argv, cwd, env, streams, cleanup, confined, grace)
            except (OSError, ValueError) as error:
                output.write(str(error).encode(errors="replace"))
                yield CompletedCommand(None, "could not start", output)
                return
            timed_out = timeout if callable(timeout) else _after(timeout)
            fault = _follow(child, supervision, output, timed_out, limit)
        if supervision and supervision.out_of_memory:
            fault = "ran out of memory"
        code = child.returncode if child.returncode >= 0 else 128 - child.returncode
        done = CompletedCommand(None if fault else code, fault, output)
        if supervision and not supervision.is_complete and child.returncode >= 0:
            said = done.tail().decode(errors="replace")
            raise OSError(f"The supervisor of the sandbox failed.\n{said}")
        yield done


class Resident:
    """A process that stays, and does what the lines of its input say."""

    def __init__(self, child: "subprocess.Popen[bytes]", supervision: "Supervision | None") -> None:
        self._child = child
        self._supervision = supervision

    def tell(self, line: str, is_done: Callable[[], bool], timeout: float) -> bool:
        """Sends a line, and waits. False if the process ends first.

        Raises TimeoutError, also when it passes the memory limit of its sandbox.
        """
        assert self._child.stdin
        timed_out = _after(timeout)
        self._settle()
        with suppress(BrokenPipeError):
            self._child.stdin.write(f"{line}\n".encode())
        answered = self._wait(is_done, timed_out)
        self._settle()
        if answered is None:
            raise TimeoutError
        return answered

    def _wait(self, is_done: Callable[[], bool], timed_out: Callable[[], bool]) -> bool | None:
        while not is_done():
            interrupts.check()
            if self._supervision:
                self._supervision.listen()
            if self._child.poll() is not None:
                return False
            if timed_out():
                return None
            time.sleep(_TICK_SECONDS / 2)
        return True

    def _settle(self) -> None:
        if self._supervision:
            self._supervision.update()
            if self._supervision.out_of_memory:
                raise TimeoutError


@contextmanager
def resident(argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> Iterator[Resident]:
    """Starts a process whose output is dropped, and ends its group with the block."""
    streams = subprocess.PIPE, subprocess.DEVNULL, subprocess.DEVNULL
    with ExitStack() as cleanup:
        yield Resident(*_start(argv, cwd, env, streams, cleanup, confined=True))


def run_at_terminal(argv: Sequence[str]) -> int | None:
    """Runs a program that may talk to the user. Its exit code, or None if it cannot start."""
    stdin = None if os.isatty(0) else subprocess.DEVNULL
    try:
        code = subprocess.run(argv, stdin=stdin, stdout=subprocess.DEVNULL).returncode
    except OSError:
        return None
    if code == -signal.SIGINT:
        raise KeyboardInterrupt
    return code


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder, removed afterwards whatever was left in it."""
    with ExitStack() as cleanup:
        with interrupts.held():
            if entered := sandbox.current():
                folder = scratch.new_below(entered.temporary)
            else:
                folder = Path(os.path.realpath(tempfile.mkdtemp(prefix="x")))
                cleanup.enter_context(abandoned.marked(folder))
            cleanup.callback(scratch.remove, folder)
        try:
            yield folder
        finally:
            with interrupts.held():
                cleanup.close()


def remove_abandoned_folders() -> None:
    """Removes the scratch folders that a killed xtask has left."""
    abandoned.remove_from(Path(tempfile.gettempdir()))


def _start(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    streams: tuple[IO[bytes] | int, IO[bytes] | int, IO[bytes] | int],
    cleanup: ExitStack,
    confined: bool,
    grace: float = _GRACE_SECONDS,
) -> "tuple[subprocess.Popen[bytes], Supervision | None]":
    """Starts the command, or in a sandbox its supervisor, and has `cleanup` end it."""
    # An interrupt must not fall between starting the child and arranging its end.
    with interrupts.held(), ExitStack() as unstarted:
        supervision = _supervision() if confined else None
        if supervision:
            unstarted.callback(supervision.close)
        child = subprocess.Popen(
            supervision.argv if supervision else argv,
            cwd=cwd,
            env=None if supervision else env,
            stdin=streams[0],
            stdout=streams[1],
            stderr=streams[2],
            pass_fds=supervision.descriptors if supervision else (),
            bufsize=0,
            start_new_session=True,
            umask=0o022,
        )
        unstarted.pop_all()
        cleanup.enter_context(child)
        if supervision:
            cleanup.callback(supervision.close)
            supervision.begin(argv, env)
        else:
            cleanup.callback(_end_group, child, grace)
    return child, supervision


def _supervision() -> "Supervision | None":
    if not (entered := sandbox.current()):
        return None
    from xtask.system.supervision import Supervision

    return Supervision(entered)


def _after(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline


def _follow(
    child: "subprocess.Popen[bytes]",
    supervision: "Supervision | None",
    output: IO[bytes],
    timed_out: Callable[[], bool],
    limit: float,
) -> Fault:
    assert child.stdout is not None
    pipe: int | None = child.stdout.fileno()
    waiting = select.poll()
    waiting.register(child.stdout, select.POLLIN)
    with _exit_descriptor(child.pid) as exited:
        if exited is not None:
            waiting.register(exited, select.POLLIN)
        ended = False
        while True:
            interrupts.check()
            if supervision:
                supervision.listen()
            # The command is done when the shell is, even if a child of its holds the pipe open.
            if not ended and child.poll() is not None:
                ended = True
                _signal_group(child, signal.SIGKILL)
            pause = 0 if ended else _TICK_SECONDS if pipe or exited else 0.001
            if pipe is not None and pipe in dict(waiting.poll(pause * 1000)):
                if chunk := os.read(pipe, 1 << 16):
                    output.write(chunk)
                else:
                    waiting.unregister(pipe)
                    pipe = None
            elif ended:
                return ""
            elif pipe is None:
                waiting.poll(pause * 1000)
            if output.tell() > limit:
                return "went over the output limit"
            if timed_out():
                return "timed out"


@contextmanager
def _exit_descriptor(pid: int) -> Iterator[int | None]:
    """A descriptor that is readable once the process has ended, where the system has those."""
    descriptor = None
    with suppress(AttributeError, OSError):
        descriptor = os.pidfd_open(pid)
    try:
        yield descriptor
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _end_group(child: "subprocess.Popen[bytes]", grace: float) -> None:
    try:
        if child.poll() is None:
            # The grace lets a command end the groups that it started itself.
            _signal_group(child, signal.SIGTERM)
            is_over = _after(grace)
            while not is_over() and (child.poll() is None or _signal_group(child, 0)):
                time.sleep(0.005)
    finally:
        _signal_group(child, signal.SIGKILL)


def _signal_group(child: "subprocess.Popen[bytes]", number: int) -> bool:
    try:
        os.killpg(child.pid, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True
