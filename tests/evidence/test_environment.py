"""What differs between machines does not change a verdict or a byte."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import TIMEOUT_SECONDS, environment, wait_for

from xtask.evidence.masks import Masks
from xtask.evidence.normalise import normalise

SUMMARY = "\n Test Files  1 passed (1)\n"
SAME = {
    "pytest's subtests": ("1 passed, 3 subtests passed in 0.05s\n", "1 passed, 3 subtests passed in 1.20s\n"),
    "pytest's xpass": ("== 1 xpassed, 1 warning in 0.05s ==\n", "== 1 xpassed, 1 warning in 1.20s ==\n"),
    "vitest 2's slow test": (f" ✓ a.test.js (2 tests) 3ms\n{SUMMARY}", f" ✓ a.test.js (2 tests) 407ms\n   ✓ s > b 402ms\n{SUMMARY}"),
    "vitest 4's slow tests": (f" ✓ a.test.js (2 tests) 3ms\n{SUMMARY}", f" ✓ a.test.js (2 tests) 809ms\n   ✓ b  401ms\n     ✓ c  401ms\n{SUMMARY}"),
    "vitest's tree": (f" ✓ a.js (2 tests) 3ms\n   ✓ a 1ms\n   ✓ b 1ms\n{SUMMARY}", f" ✓ a.js (2 tests) 403ms\n   ✓ a  401ms\n   ✓ b 1ms\n{SUMMARY}"),
}  # fmt: skip
SLOW_REDACT = {
    "run": "echo the build went in the usual way and wrote all of its files.; touch printed",
    "redact": {"pattern": r"^(\w+ ?)+ms$", "with": "X"},
}


@pytest.mark.parametrize("case", SAME)
def test_a_slower_machine_records_the_same(case):
    fast, slow = (normalise(text.encode(), Masks({}, "/scratch")) for text in SAME[case])
    assert fast == slow
    assert "passed" in fast


def test_a_slow_redact_times_out(repo, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    repo.with_clock().ask({"witness": SLOW_REDACT})
    with ThreadPoolExecutor() as pool, repo.clock.open("ab", buffering=0) as clock:
        running = pool.submit(repo.playback, code=3, env={"TMPDIR": temporary})
        wait_for(lambda: running.done() or any(temporary.glob("*/*/request.json")))
        wait_for(lambda: clock.write(b".") and running.done())
    result = running.result()
    assert result.first["witnesses"][0]["reason"] == "timed out"
    assert "Its `redact` timed out" in result.err


def test_a_slow_redact_in_a_thread_can_be_stopped(repo):
    repo.ask({"witness": SLOW_REDACT}, {"witness": "true"}, parallel=True)
    with repo.start("playback", "c1", "--jobs", "2") as process:
        try:
            wait_for((repo.root / "printed").exists)
            process.send_signal(signal.SIGTERM)
            assert process.wait(TIMEOUT_SECONDS) == 130
        finally:
            process.kill()


def test_a_socket_fits_below_a_tmpdir_as_long_as_that_of_macos(repo):
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        os.mkdir(long := os.path.realpath(short).ljust(55, "x").replace(short, f"{short}/"))
        [length] = repo.witness("echo ${#TMPDIR}", env={"TMPDIR": long})["output"]
    assert int(length) + len("/pymp-12345678/listener-12345678") < 104


def test_libraries_are_found_where_the_caller_finds_them(repo):
    said = repo.witness("echo $LD_LIBRARY_PATH", env={"LD_LIBRARY_PATH": "/sample/lib"})
    assert said["output"] == ["/sample/lib"]


def test_a_bash_that_goes_on_after_a_failing_condition_is_refused(repo):
    # Like bash 3.2 in this, it stops at no `[[ ]]`.
    repo.write({"bin/bash": f'#!/bin/sh\nshift 2\nexec {shutil.which("bash")} "$@"\n'})
    (repo.root / "bin/bash").chmod(0o755)
    old = {"PATH": f"{repo.root}/bin:{environment()['PATH']}"}
    assert repo.witness("[[ -e absent ]]\necho on", code=3)["exit"] == 1
    assert "`|| exit 1`" in repo.playback(code=2, env=old).err
    guarded = "if [[ -e a ]]; then true; fi; echo $((1 + 1)); [[ -e absent ]] || exit 1; echo on"
    assert repo.witness(guarded, code=3, env=old)["exit"] == 1


def test_under_pre_commit_python_is_the_projects_own(repo, tmp_path):
    for name in ("hook", "own"):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / name], check=True)
    (tmp_path / "hook/.install_state_v2").touch()
    path = f"{tmp_path}/hook/bin:{tmp_path}/own/bin:{environment()['PATH']}"
    env = {"PRE_COMMIT": "1", "VIRTUAL_ENV": tmp_path / "hook", "PATH": path}
    said = repo.witness(
        "basename $(python -c 'import sys; print(sys.prefix)'); basename $VIRTUAL_ENV", env=env
    )
    assert said["output"] == ["own", "own"]
