"""The system calls that write to a path, and what one of them names in the process that made it."""

import os
import struct

# Its name: its number on x86_64 and on aarch64, what it does, and its leading arguments.
# `at` is the descriptor that `path` starts from, and without a path it is the file itself.
# A `link` is a path whose last part is never followed.
TABLE = {
    "open": (2, None, "open", "path open_flags"),
    "openat": (257, 56, "open", "at path open_flags"),
    "openat2": (437, 437, "open", "at path how"),
    "creat": (85, None, "open", "path"),
    "truncate": (76, 45, "truncate", "path"),
    "mkdir": (83, None, "create", "link"),
    "mkdirat": (258, 34, "create", "at link"),
    "mknod": (133, None, "create", "link"),
    "mknodat": (259, 33, "create", "at link"),
    "symlink": (88, None, "create", "_ link"),
    "symlinkat": (266, 36, "create", "_ at link"),
    "bind": (49, 200, "bind", "_ address size"),
    "unlink": (87, None, "unlink", "link"),
    "unlinkat": (263, 35, "unlink", "at link flags"),
    "rmdir": (84, None, "rmdir", "link"),
    "rename": (82, None, "rename", "link new"),
    "renameat": (264, 38, "rename", "at link new_at new"),
    "renameat2": (316, 276, "rename", "at link new_at new rename_flags"),
    "link": (86, None, "link", "link new"),
    "linkat": (265, 37, "link", "at link new_at new flags"),
    "chmod": (90, None, "alter", "path mode"),
    "fchmod": (91, 52, "alter", "at mode"),
    "fchmodat": (268, 53, "alter", "at path mode"),
    "fchmodat2": (452, 452, "alter", "at path mode flags"),
    "chown": (92, None, "alter", "path user group"),
    "fchown": (93, 55, "alter", "at user group"),
    "lchown": (94, None, "alter", "link user group"),
    "fchownat": (260, 54, "alter", "at path user group flags"),
    "utime": (132, None, "alter", "path"),
    "utimes": (235, None, "alter", "path"),
    "futimesat": (261, None, "alter", "at path"),
    "utimensat": (280, 88, "alter", "at path _ flags"),
    "setxattr": (188, 5, "alter", "path"),
    "lsetxattr": (189, 6, "alter", "link"),
    "fsetxattr": (190, 7, "alter", "at"),
    "setxattrat": (463, 463, "alter", "at path flags"),
    "removexattr": (197, 14, "alter", "path"),
    "lremovexattr": (198, 15, "alter", "link"),
    "fremovexattr": (199, 16, "alter", "at"),
    "removexattrat": (466, 466, "alter", "at path flags"),
}

_AT_CWD = -100
_AT_NO_FOLLOW, _AT_REMOVE_FOLDER, _AT_FOLLOW, _AT_EMPTY_PATH = 0x100, 0x200, 0x400, 0x1000
_UNIX_FAMILY = struct.pack("H", 1)
_PATH_BYTES, _MOST_LINKS = 4096, 40


class Call:
    """Its methods raise OSError where the call names no file, or its process cannot be read."""

    def __init__(self, pid: int, action: str, arguments: dict[str, int]) -> None:
        self._pid = pid
        self._arguments = arguments
        self._flags = self.number("flags", 0)
        is_rmdir = action == "unlink" and self._flags & _AT_REMOVE_FOLDER
        self.action = "rmdir" if is_rmdir else action

    def has(self, name: str) -> bool:
        return name in self._arguments

    def number(self, name: str, default: int = -1) -> int:
        """An argument that is a C int."""
        return (self._arguments.get(name, default) + (1 << 31)) % (1 << 32) - (1 << 31)

    def open_flags(self) -> int:
        if self.has("how"):
            return int.from_bytes(self._read(self._arguments["how"], 4), "little")
        return self.number("open_flags", os.O_CREAT | os.O_WRONLY | os.O_TRUNC)

    def path(self, follow: bool = True) -> str:
        """The real path of the file that it acts on."""
        is_link = self.has("link")
        address = self._arguments.get("link" if is_link else "path")
        name = self._text(address) if address else ""
        if address and not name and not self._flags & _AT_EMPTY_PATH:
            raise FileNotFoundError
        follow &= bool(self._flags & _AT_FOLLOW) if is_link else not self._flags & _AT_NO_FOLLOW
        return self._resolve(self.number("at", _AT_CWD), name, follow)

    def new_path(self) -> str:
        name = self._text(self._arguments["new"])
        return self._resolve(self.number("new_at", _AT_CWD), name, follow=False)

    def socket_path(self) -> str:
        address = self._read(self._arguments["address"], min(self.number("size"), _PATH_BYTES))
        name = address[2:].partition(b"\0")[0]
        if not (address.startswith(_UNIX_FAMILY) and name):
            raise FileNotFoundError
        return self._resolve(_AT_CWD, os.fsdecode(name), follow=False)

    def _resolve(self, at: int, name: str, follow: bool) -> str:
        """As `realpath`, but with the caller's working folder, descriptors and /proc/self."""
        start = "cwd" if at == _AT_CWD else f"fd/{at}"
        path = "" if name.startswith("/") else _target(f"/proc/{self._pid}/{start}").rstrip("/")
        parts, links = _parts(name), 0
        while parts:
            part = parts.pop()
            path = path.rpartition("/")[0] if part == ".." else f"{path}/{part}"
            if path in ("/proc/self", "/proc/thread-self"):
                path = f"/proc/{self._pid}"
            elif (parts or follow) and os.path.islink(path):
                if (links := links + 1) > _MOST_LINKS:
                    raise FileNotFoundError
                target = _target(path)
                path = "" if target.startswith("/") else path.rpartition("/")[0]
                parts += _parts(target)
        return path or "/"

    def _text(self, address: int) -> str:
        return os.fsdecode(self._read(address, _PATH_BYTES).partition(b"\0")[0])

    def _read(self, address: int, size: int) -> bytes:
        memory = os.open(f"/proc/{self._pid}/mem", os.O_RDONLY)
        try:
            # The top byte is a tag on aarch64, and no part of the address.
            return os.pread(memory, size, address % (1 << 56))
        finally:
            os.close(memory)


def _parts(path: str) -> list[str]:
    return [part for part in reversed(path.split("/")) if part not in ("", ".")]


def _target(link: str) -> str:
    """Raises for a descriptor of what has no path: a pipe, a socket, a deleted file."""
    target = os.readlink(link)
    if link.startswith("/proc/") and not (target.startswith("/") and os.path.lexists(target)):
        raise FileNotFoundError
    return target
