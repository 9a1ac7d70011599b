"""Speaks to `xtask method mcp`, a line at a time."""

import json
import subprocess
from contextlib import contextmanager

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "sample", "version": "1"},
}


def send(server, method, params, **more):
    message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
    print(json.dumps(message), file=server.stdin, flush=True)


def heard(server):
    return map(json.loads, server.stdout)


def call(server, name, **arguments):
    send(server, "tools/call", {"name": name, "arguments": arguments}, id=2)
    return next(heard(server))["result"]["structuredContent"]


@contextmanager
def serving(repo):
    with repo.start("mcp", stdin=subprocess.PIPE) as process:
        try:
            send(process, "initialize", HELLO, id=1)
            next(heard(process))
            send(process, "notifications/initialized", {})
            yield process
        finally:
            process.kill()
