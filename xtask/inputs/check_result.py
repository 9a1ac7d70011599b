"""Reads what `check --json` printed. Code of the branch may have written any of it."""

import json
from pathlib import Path

import msgspec
from msgspec import Struct

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.core.findings import Account, Finding, FindingKind, Note
from xtask.core.model import Verdict
from xtask.system import files

_REMEDY = "Give `--result` a file with all that `check --json` printed on stdout."


class _Other(Struct):
    file: str
    name: str


class _Finding(Struct):
    kind: FindingKind
    file: str
    name: str
    message: str = ""
    line: int | None = None
    diff: list[str] = []
    others: list[_Other] = []
    questions: list[str] = []
    cycle: str = ""

    @property
    def value(self) -> Finding:
        others = [(other.file, other.name) for other in self.others]
        return Finding(**msgspec.structs.asdict(self))._replace(others=others)


class _Note(Struct):
    message: str
    file: str = ""
    line: int | None = None


class _File(Struct):
    file: str
    account: Account


class _Change(Struct):
    id: str
    findings: list[_Finding]
    # `status` prints a change too, but runs nothing and has neither of these.
    files: list[_File]
    notes: list[_Note]
    mutants: dict[str, int] = {}


class _Proof(Struct):
    verdict: Verdict


class _Question(Struct):
    question_id: str
    evidence: str = ""
    digest: str = ""
    proof: _Proof | None = None


class _Cycle(Struct):
    cycle: str
    questions: list[_Question] = []


class _Printed(Struct):
    cycles: list[_Cycle]
    problems: list[_Note]
    change: _Change | None = None


class CheckResult:
    """`evidence` holds, by cycle, each question's id, evidence id and digest as they were run."""

    def __init__(self, path: Path) -> None:
        self.file = str(path)
        printed = self._parsed(path)
        if (change := printed.change) is None:
            said = " ".join(problem.message for problem in printed.problems[:3])[:1000]
            raise InputError(f"`check` has judged no change. {said or _REMEDY}", self.file)
        self.id, self.mutants = change.id, change.mutants
        self.files = {each.file: each.account for each in change.files}
        self.findings = [finding.value for finding in change.findings]
        self.notes = [Note(note.message, note.file, note.line) for note in change.notes]
        self.evidence = {
            cycle.cycle: {(q.question_id, q.evidence, q.digest) for q in cycle.questions}
            for cycle in printed.cycles
        }
        self.proofs = {
            (cycle.cycle, question.question_id): question.proof.verdict
            for cycle in printed.cycles
            for question in cycle.questions
            if question.proof
        }

    def _parsed(self, path: Path) -> _Printed:
        if not path.is_file():
            raise InputError(f"There is no such file. {_REMEDY}", self.file)
        if path.stat().st_size > limits.OUTPUT_BYTES:
            raise InputError(f"The file is too large to be a result. {_REMEDY}", self.file)
        try:
            return msgspec.convert(
                json.loads(files.decode(self.file, path.read_bytes()).raw), _Printed
            )
        except (ValueError, RecursionError) as error:
            line = error.lineno if isinstance(error, json.JSONDecodeError) else None
            message = f"This is no result of `check`: {str(error)[:200]}. {_REMEDY}"
            raise InputError(message, self.file, line) from None
