"""`check`: says what of the branch's change its tests vouch for, and what they do not."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xtask.change import causes, roles, suite
from xtask.change.examination import Examination, Subject
from xtask.change.roles import Role
from xtask.commands import branch_cycles
from xtask.commands.prove import Proved
from xtask.core.findings import Account, CheckedChange, Finding, Note
from xtask.core.model import DEFAULTS_FILE, MutateSettings, Scaffold
from xtask.core.outcome import Outcome
from xtask.cycle.workspace import Workspace
from xtask.evidence.session import Options
from xtask.history import change, trunk
from xtask.history.trust import Trust
from xtask.inputs import yaml_nodes
from xtask.inputs.keys import CycleValues
from xtask.inputs.scaffold import Builtins, read_scaffold
from xtask.proof import borrowing
from xtask.proof.budget import Budget
from xtask.proof.clones import Origin
from xtask.proof.generated import confinement
from xtask.system import process, sandbox

DEFAULT_BUDGET = 300


class Checked(NamedTuple):
    """A change, and the branch's `cycles`."""

    change: CheckedChange
    cycles: Sequence[Outcome[Proved]]


def check(
    workspace: Workspace, options: Options, *, seconds: float | None = None, jobs: int = 1
) -> Checked:
    root, repository = workspace.root, workspace.repository
    origin = Origin.of(root)._replace(lends=True)
    found = trunk.find(
        root, workspace.trust.name if workspace.trust else "", repository.defaults.trunk
    )
    trust = workspace.trust or Trust(root, found.revision, repository.builtins)
    changed = change.since(root, found.base)
    exempt = trust.defaults.exempt
    by_role = {
        path: roles.of(file, exempt, workspace.discovery) for path, file in changed.files.items()
    }

    process.remove_abandoned_folders()
    seconds = seconds or DEFAULT_BUDGET
    budget = Budget(seconds, borrowing.with_environments(origin.top, options))
    scaffolds = (
        _suite(d, repository.builtins, seconds) for d in (repository.defaults, trust.defaults)
    )
    examination = Examination(
        workspace, Subject(origin, found.base, changed.files, by_role, *scaffolds), budget, jobs
    )
    with borrowing.read_only(origin.top):
        examination.run()
        cycles = branch_cycles.examine(
            workspace, trust, changed, by_role, origin, found.base, budget
        )

    findings = [
        *causes.merged(_with_questions(examination.caused, trust)),
        *examination.findings,
        *cycles.findings,
        *(f for path, file in changed.files.items() for f in roles.unchecked(file, by_role[path])),
    ]
    notes = [*examination.notes, *cycles.notes]
    if examination.mutants and not sandbox.is_enforced():
        notes.append(Note(confinement.LESS_CONFINED))
    findings.sort(key=lambda finding: finding.order)
    idle: dict[str, Role] = dict.fromkeys(filter(examination.is_inert, by_role), "exempt")
    accounts = dict(_accounts(by_role | idle, findings))
    checked = CheckedChange(
        changed.id, found.name, found.base, accounts, findings, notes, examination.mutants
    )
    return Checked(checked, cycles.outcomes)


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


def _accounts(
    by_role: Mapping[str, Role], findings: Iterable[Finding]
) -> Iterator[tuple[str, Account]]:
    named = {file for f in findings for file in (f.file, *(file for file, _ in f.others))}
    usual: dict[Role, Account] = {"code": "tested", "tests": "tests", "cycle": "tests"}
    for path, role in by_role.items():
        # A finding of no one file, as of the budget, leaves all that needs a run in doubt.
        is_named = path in named or ("" in named and role in ("code", "tests"))
        yield path, "finding" if is_named else usual.get(role, "exempt")
