"""Applies `redact` rules in a process of their own.

A regular expression may take for ever, and Python cannot stop one that runs in a thread.
"""

import json
import os
import sys
from collections.abc import Sequence

from xtask.core.model import Redaction
from xtask.system import process
from xtask.system.scratch import Scratch

_SUBSTITUTE = """\
import json, re, sys
with open(sys.argv[1]) as request:
    text, rules = json.load(request)
for pattern, replacement in rules:
    text = re.sub(pattern, replacement, text, flags=re.M)
sys.stdout.buffer.write(text.encode())
"""


class RedactionFailed(Exception):
    """The rules could not be applied. `fault` is what the witness records."""

    def __init__(self, fault: process.Fault) -> None:
        self.fault = fault
        super().__init__(f"Its `redact` {fault}. Simplify the pattern: nested repeats are slow.")


def redacted(text: str, rules: Sequence[Redaction], scratch: Scratch, timeout: float) -> str:
    request = scratch.new() / "request.json"
    request.write_text(json.dumps([text, rules]), "ascii")
    argv = [sys.executable, "-I", "-S", "-W", "ignore", "-c", _SUBSTITUTE, str(request)]
    with process.run(argv, request.parent, os.environ, timeout) as done:
        request.unlink()
        if done.exit != 0:
            raise RedactionFailed(done.fault or "could not start")
        return done.read().decode()
