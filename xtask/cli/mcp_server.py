"""Serves the commands over MCP. No tool signs.

Each call is a process of its own, so it reads today's files and gives just what the command gives.
"""

import threading
from concurrent.futures import Future, wait
from contextlib import closing
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations

from xtask import __version__
from xtask.cli.arguments import COMMANDS
from xtask.cli.mcp_calls import Calls, Result
from xtask.cycle.workspace import repository_at

_INSTRUCTIONS = (
    "Call `next`, do what it says, and call it again. When the step is a sponsor's, stop and tell "
    "the user: never write a sign-off. In each result, `exit` is 0 if all is well, and `messages` "
    "says why not."
)
_TICK_SECONDS = 0.2


def serve(root: Path) -> None:
    """Serves until the client leaves or a signal comes, then ends the calls that still run."""
    ended: Future[None] = Future()

    def listen(server: MCPServer) -> None:
        try:
            server.run("stdio")
            ended.set_result(None)
        except BaseException as error:
            ended.set_exception(error)

    with closing(Calls(root)) as calls:
        # Nothing interrupts the SDK's read of stdin, so on a signal its thread is left behind.
        thread = threading.Thread(target=listen, args=[_server(calls)], daemon=True)
        thread.start()
        # The system may hand a signal to another thread, which would not end a wait.
        while not wait([ended], _TICK_SECONDS).done:
            pass
        ended.result()


def _server(calls: Calls) -> MCPServer:
    server = MCPServer(
        "xtask", version=__version__, instructions=_INSTRUCTIONS, log_level="WARNING"
    )

    async def call(
        context: Context, verb: str, *names: str | None, **flags: bool | str | list[str] | None
    ) -> Result:
        given = [name for name in names if name is not None]
        return await calls.run(verb, given, flags, context.report_progress)

    async def check(
        context: Context, gate: bool = False, trust: str | None = None, budget: int | None = None
    ) -> Result:
        return await call(
            context, "check", gate=gate, trust=trust, budget=None if budget is None else str(budget)
        )

    async def next(context: Context, cycle: str | None = None) -> Result:
        return await call(context, "next", cycle)

    async def status(
        context: Context, cycle: str | None = None, gate: bool = False, trust: str | None = None
    ) -> Result:
        return await call(context, "status", cycle, gate=gate, trust=trust)

    async def init(context: Context, cycle: str | None = None, reword: bool = False) -> Result:
        takes_all = cycle is None and not repository_at(calls.root).trunk
        return await call(context, "init", cycle, all=takes_all, reword=reword)

    async def tie(
        context: Context,
        cycle: str,
        question_id: str,
        tests: list[str] | None = None,
        witnesses: list[str] | None = None,
    ) -> Result:
        return await call(context, "tie", cycle, question_id, test=tests, witness=witnesses)

    async def playback(
        context: Context,
        cycle: str | None = None,
        check: bool = False,
        gate: bool = False,
        no_run: bool = False,
        upgrade: bool = False,
        trust: str | None = None,
    ) -> Result:
        return await call(
            context,
            "playback",
            cycle,
            all=cycle is None,
            check=check,
            gate=gate,
            no_run=no_run,
            upgrade=upgrade,
            trust=trust,
        )

    async def verify(context: Context, cycle: str | None = None) -> Result:
        return await call(context, "verify", cycle, all=cycle is None)

    async def prove(
        context: Context, cycle: str | None = None, check: bool = False, base: str | None = None
    ) -> Result:
        return await call(context, "prove", cycle, all=cycle is None, check=check, base=base)

    async def replay(context: Context, cycle: str | None = None, rev: str | None = None) -> Result:
        return await call(context, "replay", cycle, all=cycle is None, rev=rev)

    async def close(context: Context, cycle: str) -> Result:
        return await call(context, "close", cycle)

    for tool in (check, next, status, init, tie, playback, verify, prove, replay, close):
        hints = ToolAnnotations(read_only_hint=tool in (next, status))
        server.tool(description=COMMANDS[tool.__name__].summary, annotations=hints)(tool)
    return server
