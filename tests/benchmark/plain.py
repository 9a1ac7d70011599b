"""xtask with its shortcuts switched off, which must say the same. It takes xtask's arguments.

Each mutant gets a new runner, and meets whole files of tests until an assertion fails in one. The
base runs whole files too. Which mutants are tried, and on which files, is the same.
"""

import sys

from xtask.change.stages import Stages
from xtask.cli import main
from xtask.runners.base import Shortcuts
from xtask.runners.warm import Warm

SWITCHES = [
    (Warm, "ask", lambda *_, **__: None),
    (Stages, "_of_new_cases", lambda *_: None),
    (Stages, "first_fate", lambda self, *args: self.fate(*args[:-1], "an assertion")),
    (Shortcuts, "_asdict", lambda _: Shortcuts._field_defaults),
]

for owner, name, off in SWITCHES:
    assert hasattr(owner, name), f"{owner.__name__} no longer has `{name}`"
    setattr(owner, name, off)
sys.exit(main([*sys.argv[1:], "--jobs", "1"]))
