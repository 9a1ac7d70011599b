"""The calls of Linux that Python does not wrap."""

import ctypes
import os
import sys

IS_LINUX = sys.platform == "linux"

_SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 36, 38
_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: "int | bytes | ctypes.Array[ctypes.c_char]") -> int:
    """Calls a function of the C library. Raises OSError."""
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def adopt_orphans() -> bool:
    """Makes this process the parent of every descendant that loses its own, if the system can."""
    try:
        return IS_LINUX and call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    except OSError:
        return False


def forgo_privileges() -> None:
    """Landlock and seccomp ask this of a process that is not root's."""
    call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
