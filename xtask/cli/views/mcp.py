"""`method mcp`."""

from importlib.util import find_spec

from xtask.cli.invocation import Invocation
from xtask.core.errors import InputError


def run(invocation: Invocation) -> None:
    if find_spec("mcp") is None:
        raise InputError("This needs the MCP SDK. Install xtask with its extra, as `xtask[mcp]`.")
    # The SDK is optional.
    from xtask.cli import mcp_server

    mcp_server.serve(invocation.workspace.root)
