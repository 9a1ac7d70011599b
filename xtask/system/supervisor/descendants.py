"""Finds the processes that this one has started, however indirectly, and their memory."""

import os

from xtask.system.supervisor import kernel

_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")

# For each process its parent, its group and its resident bytes.
_Table = dict[int, tuple[int, int, int]]


class Descendants:
    """Make it before starting anything: the processes that exist by then are never read."""

    def __init__(self) -> None:
        self._has_proc = kernel.IS_LINUX and os.path.exists("/proc/self/stat")
        self._strangers = _listed() if self._has_proc else set()
        self._strangers.discard(os.getpid())
        self._known: set[int] = set()
        self.pause = 0.02 if self._has_proc else 0.1

    def sizes(self, group: int, afresh: bool = False) -> dict[int, int]:
        """The resident bytes of each. `afresh` also finds one that has a dead stranger's id."""
        table = self._from_proc(afresh) if self._has_proc else _from_ps()
        # Where orphans go to init, only their group or an earlier look shows them to be ours.
        found = set() if self._has_proc else self._known & table.keys()
        parents = {os.getpid(), *found}
        while more := {
            pid
            for pid, (parent, its_group, _) in table.items()
            if pid not in found and (parent in parents or its_group == group)
        }:
            found |= more
            parents = more
        self._known = found
        return {pid: table[pid][2] for pid in found}

    def _from_proc(self, afresh: bool) -> _Table:
        listed = _listed()
        self._strangers &= set() if afresh else listed
        table = {pid: row for pid in listed - self._strangers if (row := _row(pid))}
        self._strangers |= {pid for pid, row in table.items() if row[0] in self._strangers}
        self._strangers.discard(os.getpid())
        return table


def _listed() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def _row(pid: int) -> tuple[int, int, int] | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            fields = file.read().rpartition(b")")[2].split()
        return int(fields[1]), int(fields[2]), int(fields[21]) * _PAGE_BYTES
    except (OSError, IndexError):
        return None


def _from_ps() -> _Table:
    reader, writer = os.pipe()
    argv = ["/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "rss="]
    ps = os.posix_spawn(argv[0], argv, {}, file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1)])
    os.close(writer)
    with open(reader, "rb") as output:
        rows = [map(int, line.split()) for line in output]
    os.waitpid(ps, 0)
    return {pid: (parent, group, size * 1024) for pid, parent, group, size in rows if pid != ps}
