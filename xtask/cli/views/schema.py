"""`method schema`."""

import json

from xtask.cli.invocation import Invocation
from xtask.inputs import keys


def run(invocation: Invocation) -> None:
    invocation.console.raw(json.dumps(keys.json_schema(), indent=2))
