"""Values sent through a pipe, between two processes of the same Python.

xtask sends the command, its environment, the writable folders and the memory limit. The answers
are the command's process id, then why it could not start, or None. Each further limit is answered
by a report, and one last report comes unasked. The end of xtask's pipe ends the command.
"""

import marshal
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HEADER_BYTES = 4


def send(pipe: int, value: "Any") -> None:
    """Does nothing if the reader has gone."""
    body = marshal.dumps(value)
    data = len(body).to_bytes(_HEADER_BYTES) + body
    try:
        while data:
            data = data[os.write(pipe, data) :]
    except BrokenPipeError:
        pass


def receive(pipe: int) -> "Any":
    """Raises EOFError if the writer has gone."""
    return marshal.loads(_read(pipe, int.from_bytes(_read(pipe, _HEADER_BYTES))))


def _read(pipe: int, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (chunk := os.read(pipe, size - len(data))):
            raise EOFError
        data += chunk
    return data
