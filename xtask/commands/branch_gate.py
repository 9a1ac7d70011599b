"""Gathers all that the gate judges of a branch. It runs nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from xtask.core import errors
from xtask.core.errors import InputError
from xtask.core.findings import Finding
from xtask.core.model import DEFAULTS_FILE, ChangeSeat, ChangeStatement, Difference
from xtask.core.outcome import Diagnostic, Outcome, attempt
from xtask.cycle import assessment, branch_scope, unanswered
from xtask.cycle.workspace import Workspace
from xtask.history import since_approval
from xtask.history.branch import Branch
from xtask.history.change import cycle_of
from xtask.inputs import yaml_nodes
from xtask.inputs.scaffold import read_defaults
from xtask.judge import change_seats, gate
from xtask.judge.change_seats import Rules
from xtask.judge.gate import Blocker, ChangeFacts, Facts, Policy
from xtask.system import files


class Judged(NamedTuple):
    """A change before the gate. `since` says, by seat, what differs from what it approved."""

    facts: ChangeFacts
    blockers: Sequence[Blocker]
    since: dict[str, list[Difference]]

    @property
    def unmet(self) -> list[Diagnostic]:
        return [Diagnostic(b.problem, "gate", errors.UNMET) for b in gate.as_printed(self.blockers)]

    def unmet_by(self, cycle: str) -> list[Diagnostic]:
        return self._replace(blockers=[b for b in self.blockers if b.cycle == cycle]).unmet


def judge(
    workspace: Workspace,
    branch: Branch,
    findings: Sequence[Finding],
    *,
    was_run: bool,
    allow_untied: bool = False,
    reviews: Sequence[ChangeStatement] = (),
) -> Judged:
    """A cycle of the branch that cannot be read is a finding that no approval answers."""
    cycles, findings = [], list(findings)
    own = branch_scope.cycles(workspace.loader, branch)
    evasions = (*_stray_records(branch, own), *_lost_policies(workspace, branch))
    findings += (f for f in evasions if f not in findings)
    for name in own:
        outcome = attempt(workspace.root, name, partial(_as_recorded, workspace, name, reviews))
        cycles += [outcome.value] if outcome.value else []
        findings += (f for f in as_findings(outcome) if f not in findings)
    for name in filter(workspace.loader.is_merged, workspace.repository.cycles):
        reuse = unanswered.reused_name(workspace.loader, name)
        if reuse and reuse.file in branch.change.files:
            findings.append(Finding("unchecked", reuse.file, name, reuse.message, cycle=name))
    of_cycles = [seat for cycle in cycles for seat in cycle.playback.scaffold.sponsors]
    seats = _seats(branch, of_cycles, reviews) if branch.is_gated else []
    is_adopting = bool(workspace.repository.trunk)
    facts = ChangeFacts(branch.change.id, findings, cycles, seats, is_adopting, was_run)
    since = {
        seat.sponsor: since_approval.differences(workspace.root, branch, seat.statement)
        for seat in seats
        if seat.state == "outdated" and seat.statement
    }
    return Judged(facts, gate.blockers(facts, Policy(allow_untied)), since)


def as_findings(outcome: Outcome[Any]) -> list[Finding]:
    """The errors of one of the branch's cycles, but for evidence that fails."""
    return [
        Finding("unchecked", file or "", outcome.cycle, message, line, cycle=outcome.cycle)
        for diagnostic in outcome.diagnostics
        if diagnostic.exit_code and not diagnostic.failing
        for message, file, line in [diagnostic.problem]
    ]


def rules_of(branch: Branch) -> Rules:
    defaults = branch.trust.defaults
    shared = defaults.sponsors if "sponsors" in defaults.given else ()
    return Rules(defaults.required_sponsors, shared, branch.trust.signers, defaults.require_touch)


def _stray_records(branch: Branch, own: Sequence[str]) -> Iterator[Finding]:
    """No id and no cycle's gate covers these. Merged, they would pass for a closed cycle."""
    for path in branch.change.records:
        if (name := cycle_of(path)) not in own:
            message = "This is a record of no cycle. Delete it, or restore the cycle's scaffold."
            yield Finding("unchecked", path, name, message, cycle=name)


def _lost_policies(workspace: Workspace, branch: Branch) -> Iterator[Finding]:
    """A project in a folder is found by its `docs/`. Without that, the root is one with no gate."""
    for path, file in () if branch.is_gated else branch.change.files.items():
        if path.endswith(f"/{DEFAULTS_FILE}") and not file.new.exists:
            with suppress(InputError):
                node = yaml_nodes.parse(path, files.decode(path, file.old.data).text)
                if read_defaults(path, node, workspace.repository.builtins).trunk:
                    message = "This gates its folder. Restore it, and take `trunk` out first."
                    project = path.removesuffix(f"/{DEFAULTS_FILE}")
                    yield Finding("unchecked", path, project, message, cycle=project)


def _seats(
    branch: Branch, of_cycles: Sequence[str], reviews: Sequence[ChangeStatement]
) -> list[ChangeSeat]:
    """The seats that approve the branch's change, each as it stands, and any that objects."""
    rules, change = rules_of(branch), branch.change
    is_ruled_on = any(statement.change == change.id for statement in change.statements)
    spent = {statement.id for statement in branch.spent} if is_ruled_on else set()
    asked = change_seats.names(rules, of_cycles, branch.trust.defaults.sponsors)
    objecting = [review.seat for review in reviews if review.objection]
    return [
        change_seats.judge(seat, change.id, [*reviews, *change.statements], spent, rules)
        for seat in change_seats.distinct([*asked, *objecting])
    ]


def _as_recorded(
    workspace: Workspace, name: str, reviews: Sequence[ChangeStatement]
) -> Outcome[Facts]:
    cycle = workspace.cycle(name)
    facts = assessment.as_recorded(workspace, cycle)
    facts = facts._replace(playback=assessment.trusted(workspace, cycle, facts.playback, reviews))
    return Outcome(name, assessment.with_trust(workspace.loader, facts))
