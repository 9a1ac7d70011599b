"""xtask as other programs start it, or call it."""

import signal
import sys

IN_A_THREAD = """
import sys, threading
from xtask.cli import main
codes = []
thread = threading.Thread(target=lambda: codes.append(main(sys.argv[1:])))
thread.start()
thread.join()
sys.exit(codes[0])
"""


def ignore_children():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def test_a_command_fails_even_if_the_parent_ignores_its_children(repo):
    result = repo.ask({"witness": "false"}).playback(code=3, preexec_fn=ignore_children)
    assert result.first["witnesses"][0]["exit"] == 1


def test_a_thread_that_cannot_see_exit_codes_runs_nothing(repo):
    host = [sys.executable, "-c", IN_A_THREAD]
    result = repo.ask({"witness": "false"}).playback(
        code=2, program=host, preexec_fn=ignore_children
    )
    assert "SIGCHLD is ignored" in result.err


def test_a_budget_works_in_a_thread_and_spares_the_host(node):
    node.finish(install="sleep 600")
    host = [sys.executable, "-c", IN_A_THREAD]
    result = node.run("replay", "c1", "--budget", "1", code=1, program=host)
    assert "of 1 seconds ran out" in result.err


ON_WINDOWS = """
import signal, sys
from xtask.cli import main
sys.platform, sys.modules["fcntl"] = "win32", None
del signal.SIGHUP, signal.SIGCHLD
sys.exit(main())
"""


def test_windows_is_told_that_it_is_not_supported(repo):
    result = repo.status(code=2, program=[sys.executable, "-c", ON_WINDOWS])
    assert "does not run on Windows" in result.err
    assert "WSL" in result.json["problems"][0]["message"]
