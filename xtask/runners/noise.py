"""What test runners print that differs between runs, and how many tests they say that they ran.

A runner's rules apply only to output that bears its signature, and only to lines of its own shape:
a duration that the program under test prints is evidence, and stays.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Dialect(NamedTuple):
    """One tool's output: the `signature` that identifies it, and the `rules` that make it stable.

    `hints` are plain words of the signature, which spare most output the regular expression.
    Each rule is a pattern and its replacement.
    `ran` matches each line that totals tests, with the counts of those that ran in its groups.
    `phantom` matches a test that is counted but is none.
    """

    hints: tuple[str, ...]
    signature: str
    rules: tuple[tuple[str, str], ...]
    ran: str = ""
    phantom: str = ""


# The two numbers of `1 failed, 2 passed`, in either order and each optional.
COUNTS = r"(?=(?:.*?(\d+) passed)?)(?=(?:.*?(\d+) failed)?)"


def recognise(sample: str, known: Iterable[Dialect]) -> list[Dialect]:
    """The dialects whose signatures the output bears."""
    return [
        dialect
        for dialect in known
        if any(hint in sample for hint in dialect.hints)
        and re.search(dialect.signature, sample, re.M)
    ]


def quieten(text: str, dialects: Iterable[Dialect]) -> str:
    """Replaces or removes what differs between runs, such as durations and versions."""
    for dialect in dialects:
        for pattern, replacement in dialect.rules:
            text = re.sub(pattern, replacement, text, flags=re.M)
    return text


def totals(quiet_text: str, dialects: Iterable[Dialect]) -> list[int]:
    """The counts of tests that ran, to be summed. Empty if no runner gave a total."""
    counts = []
    for dialect in dialects:
        if dialect.ran:
            for found in re.finditer(dialect.ran, quiet_text, re.M):
                counts.append(sum(int(number[:9]) for number in found.groups() if number))
        if dialect.phantom and (phantoms := re.findall(dialect.phantom, quiet_text, re.M)):
            counts.append(-len(phantoms))
    return counts
