"""A call over MCP while it runs: its progress, and each way to end it."""

import signal

import pytest
from mcp_client import heard, send, serving
from support import TIMEOUT_SECONDS, is_running, wait_for

# It must be killed, which only the xtask that started it can do.
STUBBORN = "trap '' TERM; sleep 600 & echo $! > pid.new; mv pid.new pid; wait"


@pytest.fixture
def server(repo):
    with serving(repo) as process:
        yield process


@pytest.fixture
def witness(repo, server):
    """The process id of a witness that call 2 has begun."""
    repo.ask({"witness": STUBBORN})
    send(server, "tools/call", {"name": "playback", "arguments": {}}, id=2)
    wait_for((repo.root / "pid").exists)
    return int(repo.read("pid"))


def test_a_cancelled_call_ends_with_its_children(repo, server, witness):
    send(server, "notifications/cancelled", {"requestId": 2})
    wait_for(lambda: not is_running(witness))
    send(server, "tools/call", {"name": "next", "arguments": {}}, id=3)
    assert not next(reply for reply in heard(server) if reply["id"] == 3)["result"]["isError"]
    assert not (repo.root / repo.document).exists()


def test_sigterm_ends_the_server_after_its_calls(server, witness):
    server.send_signal(signal.SIGTERM)
    assert server.wait(TIMEOUT_SECONDS) == 130
    assert not is_running(witness)
    assert server.stderr.read() == "Interrupted.\n"


def test_a_client_that_leaves_ends_its_calls(server, witness):
    server.stdin.close()
    assert server.wait(TIMEOUT_SECONDS) == 0
    assert not is_running(witness)


def test_each_step_is_told_as_progress(repo, server):
    repo.ask({"witness": "echo one"}, {"witness": "echo two"})
    call = {"name": "playback", "arguments": {}, "_meta": {"progressToken": "t"}}
    send(server, "tools/call", call, id=2)
    steps = []
    while "id" not in (message := next(heard(server))):
        steps.append(message["params"]["message"])
    assert {"c1: q1 $ echo one", "c1: q2 $ echo two"} <= set(steps)
    assert "$ echo" not in message["result"]["structuredContent"]["messages"]
