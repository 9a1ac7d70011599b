"""A temporary folder with no room is a fault of the machine, and never failing evidence.

Only root can make a small disk, so a limit on the size of a file stands in for one.
"""

import os
import resource

import pytest
from branches import Branch
from support import NODE_TEST

from xtask.system import room

ROOM = 32_000
FILLS = f"require('fs').writeFileSync(process.env.TMPDIR + '/big', Buffer.alloc({ROOM * 2}));"
EVIDENCE = {
    "test": ({"tests": "a.test.js"}, {}),
    "witness": ({"witness": "node big.js"}, {}),
    "setup": ({"witness": "true"}, {"setup": "node big.js"}),
}
CRAMPED = {
    "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, ROOM)),
    "env": {"PYTHONDONTWRITEBYTECODE": 1},
}


def needing_room(repo, kind, **more):
    question, keys = EVIDENCE[kind]
    files = {"big.js": FILLS, "a.test.js": f"{NODE_TEST}test('fills', () => {{ {FILLS} }});"}
    repo.write(files).ask(question, **keys, **more).playback()
    return repo


@pytest.mark.parametrize("kind", EVIDENCE)
def test_playback_records_no_failure(repo, kind):
    before = needing_room(repo, kind).snapshot()
    assert "TMPDIR" in repo.playback(code=4, **CRAMPED).err
    assert repo.snapshot() == before


@pytest.mark.parametrize("command", ["close", "prove", "replay"])
def test_other_commands_blame_the_machine(repo, command):
    needing_room(repo, "test", base=repo.commit()).commit()
    assert "TMPDIR" in repo.run(command, "c1", code=4, **CRAMPED).err


def test_check_finds_no_failing_test(tmp_path):
    branch = Branch(tmp_path)
    branch.tested_by(branch.doubles, branch.test("fills", FILLS))
    assert "TMPDIR" in branch.check(code=4, **CRAMPED).err


def with_free_blocks(monkeypatch, count):
    disk = os.statvfs_result((4096, 4096, 10**9, count, count, 0, 0, 0, 0, 255))
    monkeypatch.setattr(os, "statvfs", lambda _: disk)


def test_a_test_that_cleared_up_after_it_ran_out_is_believed(tmp_path, monkeypatch):
    with_free_blocks(monkeypatch, 1000)
    with pytest.raises(OSError, match="TMPDIR"):
        room.require(tmp_path, "ENOSPC: no space left on device, write")


def test_those_words_alone_are_the_tests_own_failure(tmp_path, monkeypatch):
    with_free_blocks(monkeypatch, 10**8)
    room.require(tmp_path, "expected 'No space left on device'")
