"""The process that stands between xtask and a confined command.

It starts once for each command, so it imports only the cheapest parts of the standard library:
not `typing`, `enum`, `contextlib` or `pathlib`, each of which would add a third to its start.
"""
