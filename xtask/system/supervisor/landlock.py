"""Has the kernel refuse writes outside some folders, and signals to other processes."""

import os
import stat
import struct

from xtask.system.supervisor import kernel

SHARED_FOLDERS = ("/dev/shm", "/dev/pts")
DEVICES = (
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx",
)  # fmt: skip

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_WRITE_FILE, _TRUNCATE = 1 << 1, 1 << 14
# To remove a file or a folder, to make each of seven kinds of file, and to move between folders.
_CHANGE_ENTRIES = sum(1 << bit for bit in range(4, 14))
_SCOPE_SIGNAL = 1 << 1
_MOVES_SINCE, _TRUNCATE_SINCE, _SCOPES_SINCE = 2, 3, 6


def is_usable() -> bool:
    return _version() >= _MOVES_SINCE


def restrict(writable: list[str]) -> None:
    """Confines this process and all that it starts, for good."""
    version = _version()
    to_files = _WRITE_FILE | (_TRUNCATE if version >= _TRUNCATE_SINCE else 0)
    to_folders = to_files | _CHANGE_ENTRIES
    handled = struct.pack("QQQ", to_folders, 0, _SCOPE_SIGNAL if version >= _SCOPES_SINCE else 0)
    ruleset = kernel.call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    for path in (*writable, *SHARED_FOLDERS):
        _allow(ruleset, path, to_folders if os.path.isdir(path) else to_files)
    # A rule for /proc/self would serve only the first process.
    for path in (*DEVICES, "/proc", *output_files()):
        _allow(ruleset, path, to_files)
    kernel.forgo_privileges()
    kernel.call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def output_files() -> list[str]:
    """Where stdout and stderr are files, which a command may open again as /dev/stderr."""
    return [
        f"/proc/self/fd/{number}" for number in (1, 2) if stat.S_ISREG(os.fstat(number).st_mode)
    ]


def _version() -> int:
    try:
        return kernel.call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION) if kernel.IS_LINUX else 0
    except OSError:
        return 0


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        place = os.open(path, os.O_PATH)
    except OSError:
        return
    kernel.call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
    os.close(place)
