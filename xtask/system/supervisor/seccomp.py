"""Has the kernel hold each call that writes to a path, until this process has answered."""

import ctypes
import errno
import os
import struct

from xtask.system.supervisor import calls, kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Its column in the table of calls, its name to the filter, and the number of `seccomp`.
_MACHINES = {"x86_64": (0, 0xC000003E, 317), "aarch64": (1, 0xC00000B7, 277)}
_IO_URING_SETUP = 425
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER_OFFSET, _MACHINE_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000

_SET_FILTER = 1
_KEEP_SPECULATION, _NEW_LISTENER, _WAIT_KILLABLE = 1 << 2, 1 << 3, 1 << 5
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_CONTINUE = _WAKE_ON_SAME_CPU = 1
_NOTICE = struct.Struct("QIIiIQ6Q")

_Table = dict[int, tuple[str, list[str]]]


class Listener:
    def __init__(self, descriptor: int, table: _Table) -> None:
        self.descriptor = descriptor
        self._table = table

    def answer(self, judge: "Callable[[calls.Call], int]") -> None:
        """Fails one waiting call with the errno that `judge` gives, or lets it go on if 0."""
        notice = ctypes.create_string_buffer(_NOTICE.size)
        if not _control(self.descriptor, _RECEIVE, notice):
            return
        key, pid, _, number, _, _, *values = _NOTICE.unpack(notice.raw)
        action, names = self._table[number]
        error = judge(calls.Call(pid, action, dict(zip(names, values, strict=False))))
        reply = struct.pack("QqiI", key, 0, -error, 0 if error else _CONTINUE)
        _control(self.descriptor, _SEND, reply)


def listen() -> Listener | None:
    """Filters this process and all that it starts, so this one must never write to a path.

    None on another machine, or where an enclosing filter has the one listener that there can be.
    """
    if os.uname().machine not in _MACHINES or struct.calcsize("P") != 8:
        return None
    column, machine, seccomp = _MACHINES[os.uname().machine]
    table = {
        number: (action, names.split())
        for *numbers, action, names in calls.TABLE.values()
        if (number := numbers[column]) is not None
    }
    steps = _program(machine, table)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    flags = _KEEP_SPECULATION | _NEW_LISTENER | _WAIT_KILLABLE
    try:
        kernel.forgo_privileges()
        descriptor = kernel.call("syscall", seccomp, _SET_FILTER, flags, program)
    except OSError:
        return None
    _control(descriptor, _SET_FLAGS, _WAKE_ON_SAME_CPU)
    return Listener(descriptor, table)


def _program(machine: int, table: _Table) -> list[tuple[int, int, int, int]]:
    """Each step is an operation, how many steps to skip if true and if false, and a value."""
    allow, notify = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NOTIFY)
    steps = [(_LOAD, 0, 0, _MACHINE_OFFSET), (_IF_EQUAL, 1, 0, machine), allow]
    steps += [(_LOAD, 0, 0, _NUMBER_OFFSET)]
    # No filter sees what is done through a ring.
    steps += [(_IF_EQUAL, 0, 1, _IO_URING_SETUP), (_RETURN, 0, 0, _FAIL | errno.ENOSYS)]
    for number, (_, names) in table.items():
        body = [notify]
        if "open_flags" in names:
            flags = _ARGUMENTS_OFFSET + 8 * names.index("open_flags")
            body = [(_LOAD, 0, 0, flags), (_IF_ANY_BIT, 0, 1, _WRITE_FLAGS), notify, allow]
        steps += [(_IF_EQUAL, 0, len(body), number), *body]
    return [*steps, allow]


def _control(
    descriptor: int, request: int, argument: "int | bytes | ctypes.Array[ctypes.c_char]"
) -> bool:
    """False if the caller has been ended meanwhile, or the kernel is too old for the request."""
    try:
        kernel.call("ioctl", descriptor, request, argument)
    except OSError:
        return False
    return True
