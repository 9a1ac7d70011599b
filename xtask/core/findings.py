"""What `check` finds of a change."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, get_args

# The gravest first.
FindingKind = Literal["failing", "broken", "dropped", "untested", "hollow", "unproven", "unchecked"]
# How a changed file is accounted for.
Account = Literal["tested", "tests", "finding", "exempt"]


class Finding(NamedTuple):
    """Something that tests do not vouch for. `name` is a test's, a function's or a question's.

    `others` are further tests or functions with the same cause, each with its file. `questions`
    are those of merged cycles that any of the tests answers. One about the evidence of a `cycle`
    of the branch names that.
    """

    kind: FindingKind
    file: str
    name: str
    message: str
    line: int | None = None
    diff: Sequence[str] = ()
    others: Sequence[tuple[str, str]] = ()
    questions: Sequence[str] = ()
    cycle: str = ""

    @property
    def is_against_the_author(self) -> bool:
        return self.kind != "unchecked"

    @property
    def is_for_the_author_alone(self) -> bool:
        """True if no approval answers it."""
        return self.kind == "failing" or bool(self.cycle)

    @property
    def order(self) -> tuple[int, str, int, str]:
        return get_args(FindingKind).index(self.kind), self.file, self.line or 0, self.name


class Note(NamedTuple):
    """Something to know, which asks nothing of anyone."""

    message: str
    file: str = ""
    line: int | None = None


class CheckedChange(NamedTuple):
    """A change with all that was found. `trunk` is the name of what it was compared with.

    `mutants` counts those of each fate.
    """

    id: str
    trunk: str
    base: str
    files: Mapping[str, Account]
    findings: Sequence[Finding]
    notes: Sequence[Note]
    mutants: Mapping[str, int]
