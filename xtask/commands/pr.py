"""`pr`: judges a pull request by its reviews and a result of `check`. It runs none of its code."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from xtask.change import roles
from xtask.change.reading import Reading
from xtask.commands import branch_gate, reviews
from xtask.commands.branch_gate import Judged
from xtask.core.errors import InputError
from xtask.core.findings import CheckedChange, Finding, Note
from xtask.core.model import CycleFiles, Verdict
from xtask.cycle import branch_scope
from xtask.cycle.workspace import Workspace, repository_at
from xtask.forge.pulls import PullRequest
from xtask.history import change, reviewed, trunk, trust
from xtask.history.branch import Branch
from xtask.history.trust import Trust
from xtask.inputs.check_result import CheckResult
from xtask.proof import clones
from xtask.proof.clones import Origin
from xtask.store import records


class JudgedPull(NamedTuple):
    """`proofs` are by cycle and question."""

    change: CheckedChange
    judged: Judged
    proofs: Mapping[tuple[str, str], Verdict]


class Head:
    """The pull request's last commit, in a copy, so that nothing in the `checkout` counts."""

    def __init__(self, checkout: Path, workspace: Workspace, pull: PullRequest) -> None:
        assert workspace.branch
        self._checkout, self._workspace, self._pull = checkout, workspace, pull
        self._branch = workspace.branch
        self.change = self._branch.change.id

    def judge(self, result: CheckResult, *, is_queued: bool) -> JudgedPull:
        """If it `is_queued`, the checkout is at the commit that the forge made of it."""
        workspace, branch = self._workspace, self._branch
        if result.id != self.change and not (is_queued and result.id == self._queued_change()):
            raise self._of_another_change(result)
        reading = Reading(workspace, branch)
        findings = [*_with_what_is_read(result.findings, reading.findings())]
        findings += _cycles_not_run(workspace, branch, result)
        heard = reviews.hear(self._checkout, workspace.root, branch, self._pull)
        judged = branch_gate.judge(
            workspace, branch, findings, was_run=True, reviews=heard.statements
        )
        findings = sorted(judged.facts.findings, key=lambda finding: finding.order)
        # Only a run shows that an edit does nothing.
        idle = (path for path in reading.roles if result.files.get(path) == "exempt")
        accounts = dict(roles.accounts(reading.roles | dict.fromkeys(idle, "exempt"), findings))
        notes = [*heard.notes, *_idle_accounts(branch, judged), *result.notes]
        name, base = branch.trunk.name, branch.trunk.base
        checked = CheckedChange(self.change, name, base, accounts, findings, notes, result.mutants)
        return JudgedPull(checked, judged, result.proofs)

    def _queued_change(self) -> str:
        """Its id differs from the branch's where the trunk has edited a line beside it."""
        base = trunk.base_of(self._checkout, self._branch.trust.commit, "HEAD")
        return base and change.since(self._checkout, base, "HEAD").id

    def _of_another_change(self, result: CheckResult) -> InputError:
        extra = [path for path in result.files if path not in self._branch.change.files][:3]
        has = f", which also has {', '.join(extra)}" if extra else ""
        return InputError(
            f"This result is for another change, {result.id[:12]}{has}. The pull request's is "
            f"{self.change[:12]}. Run `check` with the same `--trust` on a clean checkout of "
            f"{self._pull.head[:12]}, and keep its output outside that.",
            result.file,
        )


@contextmanager
def head_of(checkout: Path, pull: PullRequest, trusted: str) -> Iterator[Head]:
    origin, commit = Origin.of(checkout), trust.commit_of(checkout, trusted)
    if not reviewed.have(checkout, pull.head):
        lack = f"The pull request's commit {pull.head[:12]} is neither here nor at `origin`."
        raise InputError(f"{lack} Fetch it.")
    with clones.at_commit(origin, pull.head) as copy:
        root = copy.root.resolve()
        rules = Trust(repository_at(root), trusted, commit)
        found = trunk.find(root, commit, "")._replace(name=trunk.short_name(trusted))
        yield Head(checkout, Workspace(root, trust=rules, branch=Branch(root, found, rules)), pull)


def _with_what_is_read(claimed: Sequence[Finding], read: Sequence[Finding]) -> Iterator[Finding]:
    """The result's findings, and all that need no run whether it has them or not."""
    diffs = {(finding.file, finding.name): finding.diff for finding in read}
    named = {key for each in claimed for key in ((each.file, each.name), *each.others)}
    for finding in claimed:
        yield finding._replace(diff=diffs.get((finding.file, finding.name)) or finding.diff)
    yield from (finding for finding in read if (finding.file, finding.name) not in named)


def _cycles_not_run(workspace: Workspace, branch: Branch, result: CheckResult) -> Iterator[Finding]:
    """A receipt is no part of the change, so the id does not show that this one was checked."""
    accused = {finding.cycle for finding in result.findings}
    for name in (n for n in branch_scope.cycles(workspace.loader, branch) if n not in accused):
        try:
            receipt = records.read_receipt(workspace.root, name)
        except InputError:
            # The gate says what is wrong with it.
            continue
        questions = receipt.questions if receipt else ()
        recorded = {(each.question_id, each.evidence, each.digest) for each in questions}
        if recorded and recorded != result.evidence.get(name):
            message = "The result has no run of this cycle as it is recorded. Run `check` again."
            yield Finding("unchecked", CycleFiles.of(name).receipt, name, message, cycle=name)


def _idle_accounts(branch: Branch, judged: Judged) -> Iterator[Note]:
    """A seat that is misspelt under `accounts` would leave the real one to anybody's tick."""
    seats = {seat.sponsor.casefold() for seat in judged.facts.seats}
    is_open = any(not seat.logins for seat in judged.facts.seats)
    for seat in dict(branch.trust.signers.accounts) if is_open else ():
        if seat.casefold() not in seats:
            yield Note(f"`accounts` names {seat}, which is no seat that approves this change.")
