"""Notes the writes that Landlock is about to refuse, and refuses those that it does not cover."""

import errno
import os
import stat
from os.path import dirname

from xtask.system.supervisor import landlock
from xtask.system.supervisor.calls import Call

_MOST_PATHS = 10_000
_NO_REPLACE = 1


class Refusals:
    """A call that would have failed anyway, or changed nothing, is no refusal."""

    def __init__(self, writable: list[str]) -> None:
        self._folders = tuple(
            os.path.realpath(path).rstrip("/") + "/"
            for path in (*writable, *landlock.SHARED_FOLDERS)
        )
        self._files = set(map(os.path.realpath, (*landlock.DEVICES, *landlock.output_files())))
        self._paths: set[str] = set()

    def take(self) -> list[bytes]:
        """The paths noted since it was last asked."""
        paths, self._paths = self._paths, set()
        return [os.fsencode(path) for path in paths]

    def judge(self, call: Call) -> int:
        """The errno to fail the call with, or 0 to leave it to the kernel."""
        try:
            match call.action:
                case "open":
                    return self._open(call)
                case "truncate":
                    return self._truncate(call.path())
                case "create":
                    return self._create(call.path())
                case "bind":
                    return self._create(call.socket_path())
                case "unlink" | "rmdir":
                    return self._remove(call.path(), as_folder=call.action == "rmdir")
                case "rename" | "link":
                    return self._move(call)
                case _:
                    return self._alter(call)
        except OSError:
            return 0

    def _open(self, call: Call) -> int:
        flags = call.open_flags()
        is_exclusive = bool(flags & os.O_CREAT and flags & os.O_EXCL)
        path = call.path(follow=not (is_exclusive or flags & os.O_NOFOLLOW))
        if flags & os.O_PATH or self._may_write(path):
            return 0
        if not os.path.lexists(path):
            return self._create(path) if flags & os.O_CREAT else 0
        if is_exclusive or not flags & (os.O_WRONLY | os.O_RDWR | os.O_TRUNC):
            return 0
        is_nameless = flags & os.O_TMPFILE == os.O_TMPFILE
        if os.path.islink(path) or os.path.isdir(path) != is_nameless:
            return 0
        if os.access(path, os.W_OK):
            self._note(path)
        # Landlock was told to allow all of /proc, and before its third version it lets O_TRUNC by.
        return errno.EACCES if path.startswith("/proc/") or flags & os.O_TRUNC else 0

    def _truncate(self, path: str) -> int:
        if self._may_write(path) or not os.path.isfile(path):
            return 0
        if os.access(path, os.W_OK):
            self._note(path)
        return errno.EACCES

    def _create(self, path: str) -> int:
        if (
            not self._is_inside(dirname(path))
            and not os.path.lexists(path)
            and _has_writable_parent(path)
        ):
            self._note(path)
        return 0

    def _remove(self, path: str, as_folder: bool) -> int:
        if self._is_inside(dirname(path)) or not _has_writable_parent(path):
            return 0
        # Landlock would answer first, and hide the error that the caller may be ready for.
        if stat.S_ISDIR(os.lstat(path).st_mode) != as_folder:
            return errno.ENOTDIR if as_folder else errno.EISDIR
        if as_folder and os.listdir(path):
            return errno.ENOTEMPTY
        self._note(path)
        return 0

    def _move(self, call: Call) -> int:
        old, new = call.path(), call.new_path()
        outside = [path for path in (old, new) if not self._is_inside(dirname(path))]
        if not outside or old == new or os.lstat(old).st_dev != os.stat(dirname(new)).st_dev:
            return 0
        is_link = call.action == "link"
        if os.path.lexists(new) and (is_link or call.number("rename_flags", 0) & _NO_REPLACE):
            return 0
        if _has_writable_parent(new) and (is_link or _has_writable_parent(old)):
            self._note(*outside)
        return 0

    def _alter(self, call: Call) -> int:
        path = call.path()
        if self._is_inside(path) or _changes_nothing(call, status := os.lstat(path)):
            return 0
        if os.geteuid() not in (0, status.st_uid) and not os.access(path, os.W_OK):
            return errno.EPERM
        self._note(path)
        return errno.EACCES

    def _is_inside(self, path: str) -> bool:
        return f"{path}/".startswith(self._folders)

    def _may_write(self, path: str) -> bool:
        is_of_process = path.startswith("/proc/") and path.split("/")[2].isdigit()
        return is_of_process or path in self._files or self._is_inside(path)

    def _note(self, *paths: str) -> None:
        if len(self._paths) < _MOST_PATHS:
            self._paths.update(paths)


def _has_writable_parent(path: str) -> bool:
    """Whether the user could add or remove this entry, were there no sandbox."""
    return os.path.isdir(dirname(path)) and os.access(dirname(path), os.W_OK | os.X_OK)


def _changes_nothing(call: Call, status: os.stat_result) -> bool:
    if call.has("mode"):
        return stat.S_IMODE(call.number("mode")) == stat.S_IMODE(status.st_mode)
    return (
        call.has("user")
        and call.number("user") in (-1, status.st_uid)
        and call.number("group") in (-1, status.st_gid)
    )
