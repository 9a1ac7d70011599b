"""Refuses a Markdown file that git left in conflict."""

import re
from collections.abc import Iterable

from xtask.core.errors import InputError
from xtask.inputs.markdown import Block
from xtask.system.files import TextFile

# `<<<<<<< HEAD`, `||||||| base`, `>>>>>>> other`. A line of `=======` may underline a heading.
_MARKER = re.compile(r"(?:<{7}|>{7}|\|{7})(?: |$)")


def refuse(file: TextFile, remedy: str, quoting: Iterable[Block] = ()) -> None:
    """Raises InputError at the first conflict marker that is in none of the `quoting` blocks."""
    quoted = {number for block in quoting for number in range(block.line, block.last_line + 1)}
    for number, line in enumerate(file.text.split("\n"), 1):
        if _MARKER.match(line) and number not in quoted:
            raise InputError(f"This is a conflict marker. {remedy}", file.path, number)
