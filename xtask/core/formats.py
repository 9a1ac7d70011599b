"""The stored formats. Every released one is read for ever, so a new field defaults to absent.

A field's name is its JSON key. One with `compare=False` is for the console, and never stored.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

TestStatus = Literal["pass", "fail", "skipped", "error", "not-run", "missing"]
WitnessStatus = Literal["pass", "fail", "error"]
Redness = Literal["red", "red-unbuilt", "already-green", "unknown"]
MutantStatus = Literal["killed", "survived", "invalid", "timeout"]
GeneratedStatus = Literal[
    "killed", "survived", "timeout", "refused", "unbuilt", "unreached", "dismissed"
]
Shortfall = Literal["", "partial", "not-met"]
# The name of a helper that is a whole file, and the start of the name of one that is an import.
WHOLE, IMPORT = "*", "import "
# The function of a mutant that stands in none.
TOP_LEVEL = "(top level)"
# The format of new cycles. A stored one keeps its own until it is upgraded.
NEWEST_FORMAT = 3


class Reference(NamedTuple):
    """What a signature names: an evidence id and, from format 2 on, the start of a digest."""

    evidence: str = ""
    digest: str = ""

    def __str__(self) -> str:
        return f"evidence {self.evidence}" + (f", digest {self.digest}" if self.digest else "")


@dataclass(frozen=True)
class TestRecord:
    """One test's result.

    `declared` and `source` are the name and fingerprint in the source, where they differ. A `twin`
    has the same fingerprint as another test of its file. A `doc` test stands in documentation.
    It is `asserted` if its runner says that it failed by an assertion.
    """

    file: str
    name: str
    status: TestStatus
    fingerprint: str = ""
    declared: str = ""
    source: str = ""
    twin: bool = False
    doc: bool = False
    line: int | None = field(default=None, compare=False)
    detail: str = field(default="", compare=False)
    asserted: bool = field(default=False, compare=False)
    screenshot: bytes = field(default=b"", compare=False, repr=False)


@dataclass(frozen=True)
class Output:
    """Normalised output: all of it in `head`, or its two ends. The digest is of the whole."""

    sha256: str
    head: tuple[str, ...]
    omitted: int = 0
    tail: tuple[str, ...] = ()
    clipped: bool = False

    @property
    def lines(self) -> tuple[str, ...]:
        gap = (f"… {self.omitted} lines left out …",) if self.omitted else ()
        return (*self.head, *gap, *self.tail)


@dataclass(frozen=True)
class WitnessRecord:
    run: str
    status: WitnessStatus
    settings: dict[str, Any] = field(default_factory=dict)
    exit: int | None = None
    reason: str = ""
    output: Output | None = None
    detail: str = field(default="", compare=False)


@dataclass(frozen=True)
class Pin:
    """A file and its digest, which is empty if the file is missing."""

    path: str
    sha256: str


@dataclass(frozen=True, order=True)
class Helper:
    """A piece of test code that evidence leans on, or with the name WHOLE all of a file."""

    file: str
    name: str
    sha256: str

    @property
    def title(self) -> str:
        return self.file if self.name == WHOLE else f"`{self.name}` in {self.file}"


@dataclass(frozen=True)
class Former:
    """Today's evidence for a question, as the format from which it was upgraded would record it.

    It has `tests` only where they differ, because that format did not parse their language.
    """

    evidence: str
    digest: str = ""
    reach: str = ""
    helpers: tuple[Helper, ...] = ()
    tests: tuple[TestRecord, ...] = ()

    @property
    def reference(self) -> Reference:
        return Reference(self.evidence, self.digest[:12])


@dataclass(frozen=True)
class QuestionRecord:
    """A question's evidence. The fields from `digest` on are empty in format 1.

    `reach` is the digest of its `helpers`, test by test, and of its `settings`. From format 3 on,
    `design_words` are those of the design's questions that it stands for, unless they are its own.
    """

    question_id: str
    question: str
    evidence: str = ""
    note: str = ""
    tests: tuple[TestRecord, ...] = ()
    witnesses: tuple[WitnessRecord, ...] = ()
    files: tuple[Pin, ...] = ()
    digest: str = ""
    reach: str = ""
    helpers: tuple[Helper, ...] = ()
    settings: tuple[str, ...] = ()
    manual: bool = False
    invariant: bool = False
    design_words: tuple[str, ...] = ()
    former: Former | None = None

    @property
    def reference(self) -> Reference:
        return Reference(self.evidence, self.digest[:12])


@dataclass(frozen=True)
class Receipt:
    """The stored evidence of one run of a cycle.

    `basis` holds digests of what the evidence was made from, to tell when it is stale.
    """

    basis: dict[str, str]
    questions: tuple[QuestionRecord, ...]
    setup: tuple[str, ...] = ()
    files: tuple[Pin, ...] = ()
    other_tests: tuple[TestRecord, ...] = ()
    goals: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    upgraded_from: int = 0
    format: int = 1


@dataclass(frozen=True)
class RedTest:
    file: str
    name: str
    fingerprint: str
    red: Redness


@dataclass(frozen=True)
class QuestionProof:
    """A question at the base commit. `moved` names the evidence that was not the same there."""

    question_id: str
    evidence: str
    tests: tuple[RedTest, ...] = ()
    before: tuple[WitnessRecord, ...] = ()
    moved: tuple[str, ...] = ()
    reach: str = ""


@dataclass(frozen=True)
class MutantRecord:
    file: str
    sha256: str
    find: str
    replace: str
    status: MutantStatus
    question_id: str = ""
    precheck: str = ""
    killed_by: tuple[str, ...] = ()
    reason: str = ""


@dataclass(frozen=True)
class GeneratedMutant:
    """A fault in changed code, with its line `before` and `after`, and questions by their ids.

    `crashed` are those of its killers in which the code only broke, before anything was asserted.
    One that `undoes` the change puts back what the base had.
    """

    id: str
    file: str
    function: str
    status: GeneratedStatus
    before: str
    after: str
    reached_by: tuple[str, ...] = ()
    killed_by: tuple[str, ...] = ()
    crashed: tuple[str, ...] = ()
    undoes: bool = False
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Probed:
    """What was seen of the change beside the fates of its mutants. Questions go by their ids.

    The `running` run a changed function, or need not. The `asserting` failed at the base by an
    assertion. `left_out` are the changed files of code that got neither a probe nor a mutant.
    """

    is_run: bool
    running: tuple[str, ...] = ()
    asserting: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class Generated:
    """The generated mutants of a proof.

    `files` are the changed ones, by a digest of their code. `untried` counts what a question runs,
    and `limit` left out: mutants, or in format 2 lines. That has `probed` only where it decides.
    """

    mutants: tuple[GeneratedMutant, ...]
    files: tuple[Pin, ...] = ()
    untried: int = 0
    untried_functions: tuple[str, ...] = ()
    probed: Probed | None = None


@dataclass(frozen=True)
class Proof:
    """The stored result of `prove`.

    `base` is a full commit id, and `declared_base` the scaffold's words for it.
    """

    questions: tuple[QuestionProof, ...]
    base: str = ""
    declared_base: str = ""
    mutants: tuple[MutantRecord, ...] = ()
    generated: Generated | None = None
    format: int = 1


@dataclass(frozen=True)
class ClosedQuestion:
    question_id: str
    sponsors: tuple[str, ...]


@dataclass(frozen=True, order=True)
class KeyUsed:
    seat: str
    key: str


@dataclass(frozen=True)
class ClosedRecord:
    """The record of a closed cycle: its files, by their paths from its folder, and its `keys`.

    The rest is what its scaffold said, which may lean on a design or on defaults that change later.
    """

    files: tuple[Pin, ...]
    design: str
    questions: tuple[ClosedQuestion, ...]
    keys: tuple[KeyUsed, ...] = ()
    require_touch: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()
    base: str = ""
    dismissed: dict[str, str] = field(default_factory=dict)
    mutants_outdated: bool = False
    outcome: Shortfall = ""
    outcome_reason: str = ""
    format: int = 2
