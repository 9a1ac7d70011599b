"""Starts the command, follows it, and leaves nothing of it running."""

import os
import select
import time

from xtask.system.supervisor import kernel, landlock, messages, seccomp
from xtask.system.supervisor.descendants import Descendants
from xtask.system.supervisor.refusals import Refusals

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal

_GRACE_SECONDS = 0.5
_UNLIMITED_PAUSE_SECONDS = 0.1
_RUSAGE_UNIT = 1024 if kernel.IS_LINUX else 1


def main(orders: int, reports: int) -> None:
    os.set_inheritable(orders, False)
    os.set_inheritable(reports, False)
    argv, env, folders, limit = messages.receive(orders)
    # A folder that an earlier command has replaced by a link grants nothing.
    writable = [
        path
        for path in map(os.fsdecode, folders)
        if os.path.exists(path) and os.path.realpath(path) == path
    ]
    os._exit(Supervisor(orders, reports, writable, limit).run(argv, env))


class Supervisor:
    def __init__(self, orders: int, reports: int, writable: list[str], limit: int | None) -> None:
        self._orders, self._reports = orders, reports
        self._writable, self._limit = writable, limit
        self._adopts = kernel.adopt_orphans()
        self._descendants = Descendants()
        self._refusals = Refusals(writable)
        self._is_enforced = landlock.is_usable()
        self._listener = seccomp.listen() if self._is_enforced else None
        self._signals = _signal_pipe()
        self._waiting = select.poll()
        for descriptor in (orders, self._signals):
            self._waiting.register(descriptor, select.POLLIN)
        if self._listener:
            self._waiting.register(self._listener.descriptor, select.POLLIN)
        self._command = self._peak = 0
        self._exit: int | None = None
        self._deadline = float("inf")
        self._out_of_memory = self._has_reported = False

    def run(self, argv: list[bytes], env: dict[bytes, bytes]) -> int:
        """The command's exit code."""
        writable = self._writable if self._is_enforced else None
        self._command, failure = _start(argv, env, writable, self._reports)
        try:
            os.close(0)
            messages.send(self._reports, failure)
            self._follow()
        finally:
            self._kill_all()
        self._report(is_last=True)
        assert self._exit is not None
        return self._exit

    def _follow(self) -> None:
        next_look = time.monotonic() + self._pause()
        while not self._out_of_memory and (now := time.monotonic()) < self._deadline:
            if now >= next_look:
                self._measure()
                next_look = time.monotonic() + self._pause()
                continue
            for descriptor, _ in self._waiting.poll((next_look - now) * 1000):
                if descriptor == self._orders:
                    self._obey()
                elif descriptor == self._signals:
                    self._heed_signals()
                elif self._listener:
                    self._listener.answer(self._refusals.judge)

    def _pause(self) -> float:
        """Without a limit only the peak is wanted, whose margin allows for a rough one."""
        return _UNLIMITED_PAUSE_SECONDS if self._limit is None else self._descendants.pause

    def _obey(self) -> None:
        try:
            self._limit = messages.receive(self._orders)
        except EOFError:
            self._waiting.unregister(self._orders)
            self._ask_to_end()
        else:
            self._measure()
            self._report(is_last=False)

    def _heed_signals(self) -> None:
        if signal.SIGTERM in os.read(self._signals, 4096):
            self._ask_to_end()
        has_children = self._reap()
        is_in_grace = has_children and self._deadline != float("inf")
        if self._exit is not None and not is_in_grace:
            self._deadline = 0

    def _ask_to_end(self) -> None:
        """The grace lets a command clean up, as it can outside a sandbox."""
        _kill(-self._command, signal.SIGTERM)
        self._deadline = min(self._deadline, time.monotonic() + _GRACE_SECONDS)

    def _kill_all(self) -> None:
        if self._adopts and not self._reap():
            return
        _kill(-self._command, signal.SIGKILL)
        while True:
            for pid in self._descendants.sizes(self._command, afresh=True):
                _kill(pid, signal.SIGKILL)
            if not self._reap():
                return
            time.sleep(0.001)

    def _reap(self) -> bool:
        """Collects the children that have ended, and says whether any are left."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            # This is the peak of a whole life, which after a report belongs to an earlier run.
            if not self._has_reported:
                self._count(usage.ru_maxrss * _RUSAGE_UNIT)
            if pid == self._command:
                code = os.waitstatus_to_exitcode(status)
                self._exit = code if code >= 0 else 128 - code

    def _measure(self) -> None:
        self._count(sum(self._descendants.sizes(self._command).values()))

    def _count(self, size: int) -> None:
        self._peak = max(self._peak, size)
        self._out_of_memory |= self._limit is not None and size > self._limit

    def _report(self, is_last: bool) -> None:
        report = self._peak, self._out_of_memory, self._refusals.take(), is_last
        messages.send(self._reports, report)
        self._peak, self._has_reported = 0, True


def _start(
    argv: list[bytes], env: dict[bytes, bytes], writable: list[str] | None, reports: int
) -> tuple[int, tuple[int | None, str] | None]:
    """The command's process id, and the errno and message if it could not start."""
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        try:
            # xtask must know of the command before that has a chance to kill its supervisor.
            messages.send(reports, os.getpid())
            _become(argv, env, writable)
        except (OSError, ValueError) as error:
            messages.send(writer, (getattr(error, "errno", None), str(error)))
        finally:
            os._exit(127)
    os.close(writer)
    try:
        return pid, messages.receive(reader)
    except EOFError:
        return pid, None
    finally:
        os.close(reader)


def _become(argv: list[bytes], env: dict[bytes, bytes], writable: list[str] | None) -> None:
    os.setsid()
    # Python ignores these as it starts, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if writable is not None:
        landlock.restrict(writable)
    os.execvpe(argv[0], argv, env)


def _signal_pipe() -> int:
    """A pipe that gets the number of the signal when a child ends, or this process is to."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    return reader


def _kill(pid: int, number: int) -> None:
    try:
        os.kill(pid, number)
    except (ProcessLookupError, PermissionError):
        pass
