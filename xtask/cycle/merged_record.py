"""What a merged cycle's closed record would hold, worked out from its files."""

from collections.abc import Iterator
from contextlib import suppress

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.core.formats import ClosedQuestion, ClosedRecord, KeyUsed, Receipt
from xtask.core.model import SIGNERS_FILE, CycleFiles, Scaffold, SignedStatement, Signers
from xtask.cycle import closed_record
from xtask.inputs.repository import Repository
from xtask.inputs.signers import as_text, read_signers
from xtask.inputs.statements import read_statement
from xtask.judge import approvals
from xtask.render import render
from xtask.store import records
from xtask.system import files, git


def of(repository: Repository, cycle: str, receipt: Receipt) -> ClosedRecord:
    scaffold = _scaffold(repository, cycle)
    seats = {question.question_id: question.sponsors for question in scaffold.questions}
    page = records.read_document(repository.root, cycle)
    designs = [scaffold.design, *repository.design_paths(cycle), CycleFiles.of(cycle).document]
    return ClosedRecord(
        files=(),
        design=next(filter(None, designs)),
        questions=tuple(
            ClosedQuestion(question.question_id, seats.get(question.question_id, scaffold.sponsors))
            for question in receipt.questions
        ),
        keys=tuple(sorted(set(_keys(repository, cycle)))),
        retired=scaffold.retired,
        base=scaffold.base,
        dismissed={dismissal.id: dismissal.reason for dismissal in scaffold.dismissed},
        mutants_outdated=bool(page and render.has_outdated_mutants(page.text)),
        outcome=scaffold.outcome,
        outcome_reason=scaffold.outcome_reason,
        format=receipt.format,
    )


def _scaffold(repository: Repository, cycle: str) -> Scaffold:
    """It may have gone with its design, or name a seat that the defaults have lost since."""
    with suppress(InputError):
        if file := repository.scaffold_file(cycle):
            return repository.parse_scaffold(file)
    return closed_record.blank_scaffold()._replace(sponsors=repository.defaults.sponsors)


def _keys(repository: Repository, cycle: str) -> Iterator[KeyUsed]:
    """Those that are listed, or were when what they signed was committed."""
    for path in repository.statement_files(cycle):
        data = files.read_bytes(repository.root, path, limits.DOCUMENT_BYTES) or b""
        statement = read_statement(path, data)
        if statement.key and (
            _is_listed(statement, repository.signers)
            or _is_listed(statement, _signers_then(repository, path))
        ):
            yield KeyUsed(statement.seat, statement.key)


def _is_listed(statement: SignedStatement, signers: Signers) -> bool:
    listed = Signers(signers.allowed)
    return not approvals.why_not_allowed(statement.key, statement.seat, listed)


def _signers_then(repository: Repository, path: str) -> Signers:
    commit = git.ask(repository.root, "log", "-1", "--format=%H", "--", path)
    with suppress(InputError):
        data = git.output(repository.root, "cat-file", "blob", f"{commit}:./{SIGNERS_FILE}")
        return read_signers(as_text(SIGNERS_FILE, data), None)
    return Signers()
