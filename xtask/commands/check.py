"""`check`: says what of the branch's change its tests vouch for, and what they do not."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xtask.change import causes, roles, suite
from xtask.change.examination import Examination, Subject
from xtask.change.reading import Reading
from xtask.change.roles import Role
from xtask.commands import branch_cycles, branch_gate
from xtask.commands.branch_gate import Judged
from xtask.commands.prove import Proved
from xtask.core.findings import CheckedChange, Finding, Note
from xtask.core.model import DEFAULTS_FILE, MutateSettings, Scaffold
from xtask.core.outcome import Outcome
from xtask.cycle import branch_scope
from xtask.cycle.workspace import Workspace
from xtask.evidence.session import Options
from xtask.history.trust import Trust
from xtask.inputs import yaml_nodes
from xtask.inputs.keys import CycleValues
from xtask.inputs.scaffold import Builtins, read_scaffold
from xtask.proof import borrowing
from xtask.proof.budget import Budget
from xtask.proof.clones import Origin
from xtask.proof.generated import confinement
from xtask.store import last_check
from xtask.system import process, sandbox

DEFAULT_BUDGET = 300


class Checked(NamedTuple):
    """A change, the branch's `cycles` as they ran, and what the gate makes of it all."""

    change: CheckedChange
    cycles: Sequence[Outcome[Proved]]
    judged: Judged


def check(
    workspace: Workspace,
    options: Options,
    *,
    seconds: float | None = None,
    jobs: int | None = None,
    allow_untied: bool = False,
) -> Checked:
    root, repository, branch = workspace.root, workspace.repository, workspace.branch
    assert branch
    origin = Origin.of(root)._replace(lends=True)
    base, changed, reading = branch.trunk.base, branch.change, Reading(workspace, branch)
    names = branch_scope.cycles(workspace.loader, branch)

    process.remove_abandoned_folders()
    seconds = seconds or DEFAULT_BUDGET
    budget = Budget(seconds, borrowing.with_environments(origin.top, options))
    scaffolds = (
        _suite(defaults, repository.builtins, seconds)
        for defaults in (repository.defaults, branch.trust.defaults)
    )
    subject = Subject(origin, base, changed.files, reading.roles, *scaffolds)
    examination = Examination(workspace, subject, budget, jobs)
    with borrowing.read_only(origin.top):
        # No approval stands in for a cycle's run, so that comes first.
        cycles = branch_cycles.examine(workspace, names, origin, base, budget)
        examination.run(may_lack_tests=branch.is_gated or bool(repository.trunk))

    caused = list(examination.caused)
    if not any(finding.kind in ("broken", "dropped") for _, finding in caused):
        caused += (((f.file, f.message), f) for f in reading.of_lost_tests())
    findings = [
        *causes.merged(_with_questions(caused, branch.trust)),
        *examination.findings,
        *cycles.findings,
        *reading.of_files(),
    ]
    notes = [*examination.notes, *cycles.notes]
    if examination.mutants and not sandbox.is_enforced():
        notes.append(Note(confinement.LESS_CONFINED))
    findings.sort(key=lambda finding: finding.order)
    idle: dict[str, Role] = dict.fromkeys(filter(examination.is_inert, reading.roles), "exempt")
    accounts = dict(roles.accounts(reading.roles | idle, findings))
    checked = CheckedChange(
        changed.id, branch.trunk.name, base, accounts, findings, notes, examination.mutants
    )
    last_check.keep(root, checked, names, branch.trunk.revision, cycles.proofs)
    judged = branch_gate.judge(workspace, branch, findings, was_run=True, allow_untied=allow_untied)
    return Checked(checked, cycles.outcomes, judged)


def _suite(defaults: CycleValues, builtins: Builtins, seconds: float) -> Scaffold:
    """The shared settings, for a cycle that cites nothing yet."""
    node = yaml_nodes.parse("", f"questions: {{question_id: {suite.NAME}, question: q}}")
    scaffold = read_scaffold(DEFAULTS_FILE, node, defaults, builtins)
    # A test that hangs must fail, and not use up the budget.
    timeout = scaffold.timeout if "timeout" in defaults.given else seconds / 4
    return scaffold._replace(mutate=scaffold.mutate or MutateSettings(), timeout=timeout)


def _with_questions(
    caused: Sequence[tuple[object, Finding]], trust: Trust
) -> Iterator[tuple[object, Finding]]:
    answers: dict[tuple[str, str], list[str]] = {}
    for cycle in trust.cycles if caused else ():
        for question in receipt.questions if (receipt := trust.receipt(cycle)) else ():
            for test in question.tests:
                for name in {test.name, test.declared} - {""}:
                    answers.setdefault((test.file, name), []).append(
                        f"{cycle}/{question.question_id}"
                    )
    for cause, finding in caused:
        yield cause, finding._replace(questions=answers.get((finding.file, finding.name), ()))
