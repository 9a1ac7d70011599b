"""What node-tap's diagnostic says of a failed point, which is also how it reports a throw."""

import re
import textwrap
from collections.abc import Sequence

from xtask.runners import failures
from xtask.runners.failures import Failure

# `f (lib/a.js:1:2)`, `lib/a.js:1:2`
_FRAME = re.compile(r"^ +(?:[^(\n]*\()?(.+?):\d+:\d+\)?$", re.M)


def failure(name: str, diagnostic: Sequence[str], *, has_a_plan: bool) -> Failure:
    fields = _fields(diagnostic)
    if "tapCaught" in fields:
        thrown = failures.of_error(fields.get("type", "").strip(), name, "")
        return thrown._replace(files=_FRAME.findall(fields.get("stack", "")))
    if name == "test unfinished":
        return Failure(has_a_plan)
    # `error`, `resolves` and `doesNotThrow` give what was thrown as the cause, and compare nothing.
    wraps_a_crash = "cause" in fields and not {"diff", "pattern", "wanted"} & fields.keys()
    return Failure("at" in fields and "expired" not in fields and not wraps_a_crash)


def _fields(diagnostic: Sequence[str]) -> dict[str, str]:
    """The text under each of the outermost keys."""
    parts = re.split(r"^(\w+):", textwrap.dedent("\n".join(diagnostic)), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))
