"""Serves the commands over MCP. No tool signs.

Each call is a process of its own, so it reads today's files and gives just what the command gives.
"""

import json
import math
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from xtask import __version__
from xtask.cli.arguments import COMMANDS
from xtask.core import errors
from xtask.system import process

_INSTRUCTIONS = (
    "Call `next`, do what it says, and call it again. When the step is a sponsor's, stop and tell "
    "the user: never write a sign-off. In each result, `exit` is 0 if all is well, and `messages` "
    "says why not."
)
_MESSAGE_CHARACTERS = 20_000
Result = dict[str, Any]


def serve(root: Path) -> None:
    server = MCPServer(
        "xtask", version=__version__, instructions=_INSTRUCTIONS, log_level="WARNING"
    )

    def call(verb: str, *names: str | None, **flags: bool | str | list[str] | None) -> Result:
        return _call(root, verb, [name for name in names if name is not None], flags)

    def check(trust: str | None = None, budget: int | None = None) -> Result:
        return call("check", trust=trust, budget=None if budget is None else str(budget))

    def next(cycle: str | None = None) -> Result:
        return call("next", cycle)

    def status(cycle: str | None = None, gate: bool = False, trust: str | None = None) -> Result:
        return call("status", cycle, gate=gate, trust=trust)

    def init(cycle: str | None = None, reword: bool = False) -> Result:
        return call("init", cycle, all=cycle is None, reword=reword)

    def tie(
        cycle: str,
        question_id: str,
        tests: list[str] | None = None,
        witnesses: list[str] | None = None,
    ) -> Result:
        return call("tie", cycle, question_id, test=tests, witness=witnesses)

    def playback(
        cycle: str | None = None,
        check: bool = False,
        gate: bool = False,
        no_run: bool = False,
        upgrade: bool = False,
        trust: str | None = None,
    ) -> Result:
        return call(
            "playback",
            cycle,
            all=cycle is None,
            check=check,
            gate=gate,
            no_run=no_run,
            upgrade=upgrade,
            trust=trust,
        )

    def verify(cycle: str | None = None) -> Result:
        return call("verify", cycle, all=cycle is None)

    def prove(cycle: str | None = None, check: bool = False, base: str | None = None) -> Result:
        return call("prove", cycle, all=cycle is None, check=check, base=base)

    def replay(cycle: str | None = None, rev: str | None = None) -> Result:
        return call("replay", cycle, all=cycle is None, rev=rev)

    def close(cycle: str) -> Result:
        return call("close", cycle)

    for tool in (check, next, status, init, tie, playback, verify, prove, replay, close):
        hints = ToolAnnotations(read_only_hint=tool in (next, status))
        server.tool(description=COMMANDS[tool.__name__].summary, annotations=hints)(tool)
    server.run("stdio")


def _call(
    root: Path, verb: str, names: list[str], flags: dict[str, bool | str | list[str] | None]
) -> Result:
    argv = [sys.executable, "-P", "-m", "xtask", "method", verb, "--json"]
    for name, value in flags.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            argv += [flag] if value else []
        elif value is not None:
            argv += [f"{flag}={item}" for item in (value if isinstance(value, list) else [value])]
    argv += ["--", *names] if names else []
    with (
        tempfile.TemporaryFile() as said,
        process.run(argv, root, os.environ, math.inf, errors=said) as done,
    ):
        said.seek(0)
        messages = said.read().decode(errors="replace")[-_MESSAGE_CHARACTERS:]
        if done.exit not in (errors.OK, errors.UNMET, errors.FAILING):
            raise ToolError(messages or f"xtask {done.fault or 'failed'}.")
        result: Result = json.loads(done.read())
    return result | {"messages": messages}
