"""The values that the layers hand to each other. Those that are stored are in `formats.py`."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from xtask.core.formats import (
    NEWEST_FORMAT,
    Proof,
    QuestionProof,
    QuestionRecord,
    Receipt,
    Reference,
    Shortfall,
)

Result = Literal["pass", "fail", "manual", "no-evidence"]
# In order of precedence: of the states of its entries, a seat has the first.
SeatState = Literal["withheld", "approved", "untied", "outdated", "unsigned", "pending"]
Verdict = Literal["proven", "unproven", "compared", "weak", "hollow"]
Operator = Literal[
    "force a condition",
    "delete a statement",
    "swap an operator",
    "shift a boundary",
    "flip a literal",
    "replace a result",
    "undo a change",
]

PLAYBACK_FOLDER = "docs/method/playback"
CHANGES_FOLDER = "docs/method/changes"
DEFAULTS_FILE = "docs/method/playback.yaml"
SIGNERS_FILE, REVOKED_FILE = "docs/method/allowed_signers", "docs/method/revoked_keys"
NAME_PLACEHOLDER = "YOUR NAME"
# Stands for the setup, among the names of tests.
SETUP = "setup"
# The id of the question that a cycle gets when it falls short.
OUTCOME = "outcome"
NO_REFERENCE = Reference()


class CycleState(Enum):
    """Where a cycle stands in its life.

    A frozen or closed one is `RERUN` at its own commit, and if the trusted revision lacks it so.
    """

    OPEN = auto()
    FROZEN = auto()
    CLOSED = auto()
    FROZEN_RERUN = auto()
    CLOSED_RERUN = auto()

    @property
    def is_run(self) -> bool:
        return self not in (CycleState.FROZEN, CycleState.CLOSED)

    @property
    def label(self) -> Literal["", "frozen", "closed"]:
        """What its page says that it is."""
        if self is CycleState.OPEN:
            return ""
        return "frozen" if self in (CycleState.FROZEN, CycleState.FROZEN_RERUN) else "closed"


class Problem(NamedTuple):
    """Something to tell the user, with the remedy in the message."""

    message: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.message}" if self.file else self.message


class Stale(NamedTuple):
    """Why a receipt is not to be relied on."""

    reason: str
    remedy: str
    file: str

    @property
    def problem(self) -> Problem:
        return Problem(f"{self.reason} {self.remedy}", self.file)


class CycleFiles(NamedTuple):
    """Where a cycle's files stand, relative to the root."""

    folder: str
    scaffold: str
    signoffs: str
    receipt: str
    proof: str
    document: str

    @classmethod
    def of(cls, cycle: str) -> "CycleFiles":
        folder = f"{PLAYBACK_FOLDER}/{cycle}"
        return cls(
            folder,
            f"{folder}/scaffold.yaml",
            f"{folder}/playback-signoffs.md",
            f"{folder}/playback-receipt.json",
            f"{folder}/playback-proof.json",
            f"{folder}/playback.md",
        )

    @property
    def approvals(self) -> str:
        return f"{self.folder}/approvals"

    @property
    def closed(self) -> str:
        return f"{self.folder}/playback-closed.json"


# What people write


class Span(NamedTuple):
    text: str
    code: bool = False


class Passage(NamedTuple):
    """One paragraph, list item or fenced block of a design: `paragraph`, `item` or `code`.

    As `context`, such as a subheading, it is shown and covered, but is no goal or criterion itself.
    """

    kind: str
    spans: tuple[Span, ...]
    line: int
    context: bool = False

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


class DesignQuestion(NamedTuple):
    """A scenario also has its `steps`, its own `title`, and a `file` if that is not the design's.

    `formerly` is another wording that a scaffold may have: format 1's, or the title with its steps.
    From format 3 on, `in_full` has all its words and links: of a scenario, those that say more.
    """

    text: str
    roles: tuple[str, ...]
    line: int
    steps: str = ""
    title: str = ""
    file: str = ""
    formerly: str = ""
    in_full: str = ""


class Design(NamedTuple):
    """`unread` are the headings under which nothing is a goal, a criterion or a question."""

    file: str
    goals: tuple[Passage, ...]
    acceptance: tuple[Passage, ...]
    questions: tuple[DesignQuestion, ...]
    warnings: tuple[Problem, ...] = ()
    has_scenarios: bool = False
    unread: tuple[str, ...] = ()


class Selector(NamedTuple):
    text: str
    file: str | None
    name: str | None
    line: int


class Redaction(NamedTuple):
    pattern: str
    replacement: str


class RunnerSettings(NamedTuple):
    files: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    command: str = ""


class Witness(NamedTuple):
    run: str
    exit: int
    expect: tuple[str, ...]
    cwd: str
    env: dict[str, str]
    timeout: float | None
    redact: tuple[Redaction, ...]
    sort: bool
    record: bool
    line: int


class Question(NamedTuple):
    question_id: str
    question: str
    tests: tuple[Selector, ...]
    witnesses: tuple[Witness, ...]
    files: tuple[str, ...]
    sponsors: tuple[str, ...]
    manual: bool
    note: str
    covers: tuple[str, ...]
    invariant: bool
    line: int


class Mutant(NamedTuple):
    file: str
    find: str
    replace: str
    question_id: str
    precheck: str
    line: int


class MutateSettings(NamedTuple):
    """What narrows the generated mutants, and the further folders in which they may write."""

    files: tuple[str, ...] = ()
    limit: int = 40
    skip_calls: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()


class Dismissal(NamedTuple):
    id: str
    reason: str
    line: int


class Scaffold(NamedTuple):
    """A cycle's scaffold with the shared defaults applied, and its questions in document order.

    Its test files are `read_in` the cycle's format, where that lacks the language of one of them.
    """

    file: str
    questions: tuple[Question, ...]
    tests: tuple[Selector, ...]
    design: str
    setup: tuple[str, ...]
    files: tuple[str, ...]
    retired: tuple[str, ...]
    state: CycleState
    outcome: Shortfall
    outcome_reason: str
    base: str
    mutants: tuple[Mutant, ...]
    allowed_paths: tuple[str, ...] | None
    sponsors: tuple[str, ...]
    timeout: float
    parallel: bool
    env: dict[str, str]
    pass_env: tuple[str, ...]
    redact: tuple[Redaction, ...]
    runners: dict[str, RunnerSettings]
    header: str
    install: tuple[str, ...]
    protected_paths: tuple[str, ...]
    mutate: MutateSettings | None
    dismissed: tuple[Dismissal, ...]
    require_proof: bool
    require_touch: tuple[str, ...]
    warnings: tuple[Problem, ...]
    read_in: int = NEWEST_FORMAT


class Signer(NamedTuple):
    """A line of `allowed_signers`. `key` is a fingerprint: empty if it is not for our namespace."""

    seat: str
    key: str
    line: int | None = None


class Signers(NamedTuple):
    """Who may approve for a seat. `accounts` pairs seats with logins on the forge."""

    allowed: tuple[Signer, ...] = ()
    revoked: frozenset[str] = frozenset()
    accounts: tuple[tuple[str, str], ...] = ()

    def logins(self, seat: str) -> tuple[str, ...]:
        return tuple(login for name, login in self.accounts if name.casefold() == seat.casefold())


class Ruling(NamedTuple):
    """A statement's verdict on one question: an approval, unless it has an `objection`."""

    question_id: str
    evidence: str
    digest: str
    objection: str = ""
    line: int = 0


class SignedStatement(NamedTuple):
    """What a seat signed in one sitting, when the cycle had these `questions`.

    Its rulings take the place of those that the statements it `replaces` gave on the same
    questions. A stored one has the fingerprint of the `key` that signed it, or else a `defect`:
    a copy of another cycle's has both. It is `deleted` if only the trusted branch has it.
    """

    seat: str
    name: str
    questions: tuple[str, ...]
    replaces: tuple[str, ...]
    rulings: tuple[Ruling, ...]
    file: str = ""
    id: str = ""
    key: str = ""
    touched: bool = False
    defect: str = ""
    deleted: bool = False


class ChangeStatement(NamedTuple):
    """A seat's approval of the `change` with this id, unless it has an `objection`.

    `parts` holds each changed file's path and digest. It takes the place of those that it
    `replaces`. One that no `key` has signed has a `defect`, which matters only to a keyed seat.

    A review on the forge is one too, of the `commit` at which the cycles had these `questions`.
    """

    seat: str
    name: str
    change: str
    parts: tuple[tuple[str, str], ...] = ()
    replaces: tuple[str, ...] = ()
    objection: str = ""
    file: str = ""
    id: str = ""
    key: str = ""
    touched: bool = False
    defect: str = ""
    is_a_review: bool = False
    commit: str = ""
    questions: tuple[tuple[str, Ruling], ...] = ()


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Whatever is said under a question's id. Unless it is `ticked`, it is an objection.

    `text` is the sponsor's own, less the reference. `why_unsigned` keeps a tick from counting.
    """

    question_id: str
    text: str
    line: int
    seat: str = ""
    ticked: bool = False
    reference: Reference = NO_REFERENCE
    why_unsigned: str = ""

    @property
    def key(self) -> str:
        return self.statement.key if isinstance(self, SignedVerdict) else ""

    @property
    def file(self) -> str:
        """Its statement's file. Empty if it stands in the sign-off file."""
        statement = self.statement if isinstance(self, Remark | SignedVerdict) else None
        return statement.file if statement else ""

    @property
    def caveat(self) -> str:
        """Why it may not count as its writer meant."""
        return self.why_unsigned


@dataclass(frozen=True, kw_only=True)
class TypedLine(Entry):
    """A seat's line in the sign-off file. `only_at` is the trusted revision, if it is gone here."""

    last_line: int
    defect: str = ""
    only_at: str = ""

    @property
    def empty(self) -> bool:
        return not (self.ticked or self.text or self.defect)

    @property
    def caveat(self) -> str:
        return self.defect or self.why_unsigned


@dataclass(frozen=True, kw_only=True)
class Remark(Entry):
    """Any other text among the sign-offs, or what is said of a `statement` that is unreadable."""

    statement: SignedStatement | None = None


@dataclass(frozen=True, kw_only=True)
class SignedVerdict(Entry):
    """A ruling of a signed statement, on all of a `digest`."""

    statement: SignedStatement
    digest: str
    why_outdated: str = ""

    @property
    def caveat(self) -> str:
        return self.why_unsigned or self.why_outdated


@dataclass(frozen=True, kw_only=True)
class Reviewed(Entry):
    """An approving review on the forge, of a commit at which the question had this `digest`."""

    digest: str
    why_outdated: str = ""

    @property
    def caveat(self) -> str:
        return self.why_outdated


# Judgements


class Seat(NamedTuple):
    """One sponsor's standing on a question.

    `entries` pairs each entry with its own state. A `former` seat no longer signs here. A tick
    does not count for one that is `keyed`, or that approves `by_review`.
    """

    sponsor: str
    state: SeatState
    entries: tuple[tuple[SeatState, Entry], ...]
    former: bool = False
    keyed: bool = False
    by_review: bool = False

    @property
    def counts(self) -> bool:
        """True if this seat affects the gate. A removed seat does only while it objects."""
        return not self.former or self.state == "withheld"

    def has_approved(self, reference: Reference) -> bool:
        """True if the seat approves, with a line that names all of the reference."""
        return self.state == "approved" and any(e.reference == reference for _, e in self.entries)


class ChangeSeat(NamedTuple):
    """One sponsor's standing on a change, by this `statement`. `caveat` is why it is `unsigned`.

    A review by any of its `logins` decides for it.
    """

    sponsor: str
    state: SeatState
    statement: ChangeStatement | None = None
    caveat: str = ""
    logins: tuple[str, ...] = ()


class ProofVerdict(NamedTuple):
    """What the proof shows of a question. One without tests is only `compared` with the base.

    `summary` is what happened at the base, and `weakness` why generated mutants make it no proof.
    """

    record: QuestionProof
    outdated: bool
    verdict: Verdict
    summary: str
    weakness: str = ""


class Answer(NamedTuple):
    """A question with its evidence. `record` and `result` are None until something is recorded."""

    question: Question
    record: QuestionRecord | None
    result: Result | None
    seats: tuple[Seat, ...]
    proof: ProofVerdict | None


class Stray(NamedTuple):
    """A sign-off under a heading that names no question of the scaffold."""

    entry: Entry
    retired: bool


class Playback(NamedTuple):
    """Everything that the document, the report, the JSON and the gate are made from."""

    cycle: str
    design: Design
    scaffold: Scaffold
    receipt: Receipt | None
    answers: tuple[Answer, ...]
    uncovered: tuple[DesignQuestion, ...]
    strays: tuple[Stray, ...]
    proof: Proof | None
    mutants_outdated: bool

    @property
    def state(self) -> CycleState:
        return self.scaffold.state

    @property
    def format(self) -> int:
        """That of its receipt, or 0 while nothing is recorded."""
        return self.receipt.format if self.receipt else 0

    @property
    def deciding(self) -> tuple[Answer, ...]:
        """The questions that must be approved. An outcome stands for all the others."""
        return self.answers[-1:] if self.scaffold.outcome else self.answers


class Difference(NamedTuple):
    """One way in which evidence differs from what it was.

    `digests` are the old and the new. `witness` is the command, if it is a witness that changed.
    """

    summary: str
    diff: tuple[str, ...] = ()
    digests: tuple[str, str] | None = None
    witness: str = ""
    question_id: str = ""


class SinceSigning(NamedTuple):
    """What changed since a reference was signed. `commit` is empty if history lacks it."""

    reference: Reference
    commit: str
    changes: tuple[Difference, ...]
