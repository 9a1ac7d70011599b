"""`prove`: shows that a cycle's evidence can fail, at the base commit and under mutants."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from xtask.commands import diagnostics, shortfalls
from xtask.commands.choice import Choice, choose
from xtask.core import errors
from xtask.core.commands import command, needs_upgrade
from xtask.core.errors import InputError, OverBudget, Unmet
from xtask.core.formats import Proof, QuestionProof
from xtask.core.model import CycleState, Playback, Problem, Scaffold
from xtask.core.outcome import Diagnostic, Outcome, attempt, unmet, warnings
from xtask.cycle import assessment, closed_record, coverage, pipeline, publish, staleness, upgrade
from xtask.cycle.cycle import Cycle
from xtask.cycle.publish import Draft
from xtask.cycle.workspace import Workspace
from xtask.evidence.session import Options
from xtask.evidence.shell import CommandFailed
from xtask.history import trunk
from xtask.history.cycle_commits import CycleCommit, CycleCommits
from xtask.inputs.signoffs import Signoffs
from xtask.judge import judge, proofs
from xtask.proof import clones, mutants, past, red, submodules
from xtask.proof.budget import Budget
from xtask.proof.clones import Origin
from xtask.proof.generated import confinement, engine
from xtask.proof.generated.worker import Worker
from xtask.proof.mutants import Observation
from xtask.render import changes
from xtask.store import codec, records
from xtask.system import git, process, sandbox


class Proved(NamedTuple):
    """A cycle with its new proof, which is absent if the unchanged code does not pass.

    `diff` is how the stored files differ, under `check`.
    """

    playback: Playback
    diff: Sequence[str] = ()


class _Trials(NamedTuple):
    baseline: Observation
    proof: Proof | None
    warnings: Sequence[Problem] = ()


class _Request(NamedTuple):
    """`stands_for` is the stored proof, if `base` only stands in for its base."""

    origin: Origin
    budget: Budget
    base: str | None
    check: bool
    workers: int | None
    cores: int
    stands_for: Proof | None = None


def prove(
    workspace: Workspace,
    choice: Choice,
    options: Options,
    *,
    base: str | None = None,
    check: bool = False,
    seconds: float | None = None,
    workers: int | None = None,
) -> Generator[Outcome[Proved], None, None]:
    """Proves each cycle. Without `workers`, only a parallel cycle tries mutants side by side.

    Under `check`, a closed cycle is proved at its own commit, unless it is closed under trust.
    """
    commits = CycleCommits(workspace.root)
    names, unknown = choose(workspace.loader, choice)
    yield Outcome("", None, unknown)
    process.remove_abandoned_folders()
    budget = Budget(seconds, options)
    notices: list[Problem] = []

    def one(name: str) -> Outcome[Proved]:
        cycle = workspace.cycle(name)
        scaffold = cycle.scaffold
        is_closed = cycle.state is CycleState.CLOSED
        is_repeated = is_closed and check and not (workspace.trust or scaffold.outcome)
        stored = records.read_proof(workspace.root, name) if is_repeated else None
        used = base or (
            workspace.branch.trunk.base if workspace.branch and not scaffold.base else None
        )
        if not stored and (why_not := _why_not_provable(workspace, cycle, used)):
            if not choice.all:
                raise InputError([why_not])
            if is_closed:
                why_not = why_not._replace(
                    message="The cycle is closed, so it is not proved again."
                )
            return Outcome(name, None, [Diagnostic(why_not, "note")])
        if scaffold.mutate and not (notices or sandbox.is_enforced()):
            notices.append(Problem(confinement.LESS_CONFINED))
        request = _Request(Origin.of(workspace.root), budget, used, check, workers, options.jobs)
        if stored:
            return _at_its_commit(request, past.commit_of(commits, name, scaffold), stored, name)
        proved = _prove(workspace, name, request)
        advice = _moved_trunk(workspace, proved) if check else []
        return proved._replace(diagnostics=[*proved.diagnostics, *advice])

    for name in names:
        try:
            yield attempt(workspace.root, name, partial(one, name))
        except OverBudget:
            yield Outcome(name, None, [unmet(Problem(f"The budget {budget.ran_out}."))])
            break
    yield Outcome("", None, warnings(notices))


def against(
    workspace: Workspace, cycle: Cycle, origin: Origin, base: str, budget: Budget
) -> tuple[Playback, list[Diagnostic]]:
    """The cycle as it runs in a copy, with a proof that is not stored if its evidence passes."""
    pipeline.check_before_running(workspace, cycle)
    request = _Request(origin, budget, base, True, None, budget.options.jobs)
    playback, baseline, _ = _judged_anew(workspace, cycle, request)
    found = diagnostics.failing_evidence(playback, baseline.evidence.setup_failure, errors.UNMET)
    if playback.proof:
        found += shortfalls.of_declared_mutants(cycle.scaffold, playback.proof)
    return playback, found


def _at_its_commit(
    request: _Request, past_commit: CycleCommit, stored: Proof, name: str
) -> Outcome[Proved]:
    origin = request.origin
    bases = past.bases(origin, stored.base, past_commit) if stored.base and not request.base else []
    with clones.at_commit(origin, past_commit.commit) as clone:
        origin = origin._replace(stand_in=clone.top)
        for base in bases or [request.base or ""]:
            workspace = Workspace(clone.root, rerun=past_commit.cycle)
            again = request._replace(origin=origin, base=base, stands_for=stored if bases else None)
            if not (outcome := _prove(workspace, past_commit.cycle, again)).exit_code:
                break
    if outcome.exit_code:
        past.refuse_without_toolchain(
            name, (diagnostic.detail for diagnostic in outcome.diagnostics)
        )
    value = outcome.value and outcome.value._replace(
        playback=outcome.value.playback._replace(cycle=name)
    )
    return Outcome(name, value, outcome.diagnostics)


def _prove(workspace: Workspace, name: str, request: _Request) -> Outcome[Proved]:
    root, cycle, check = workspace.root, workspace.cycle(name), request.check
    pipeline.check_before_running(workspace, cycle)
    with suppress(codec.Damaged):
        # Raises if a newer xtask wrote it.
        records.read_proof(root, name)
    if cycle.scaffold.mutate and cycle.format == 1:
        raise InputError(needs_upgrade("`mutate`", name), cycle.scaffold.file)
    playback, baseline, problems = _judged_anew(workspace, cycle, request)
    proof = playback.proof
    if proof is None:
        found = diagnostics.failing_evidence(
            playback, baseline.evidence.setup_failure, errors.UNMET
        )
        return Outcome(
            name, Proved(playback), [*found, *map(unmet, [*problems, _not_passing(cycle)])]
        )
    found = [*warnings(problems), *shortfalls.find(playback, proof)]
    if any(mutant.status == "invalid" for mutant in proof.mutants):
        return Outcome(name, Proved(playback), found)
    stored = attempt(root, name, partial(_store, workspace, cycle, playback, proof, check))
    return Outcome(name, Proved(playback, stored.value or ()), [*found, *stored.diagnostics])


def _moved_trunk(workspace: Workspace, proved: Outcome[Proved]) -> list[Diagnostic]:
    """A note if a check failed, and the branch holds work that the trunk gained after the base."""
    proof = proved.value and proved.value.playback.proof
    if workspace.branch or not (proof and proof.base and proved.exit_code):
        return []
    trusted = workspace.trust.name if workspace.trust else ""
    with suppress(InputError):
        found = trunk.find(workspace.root, trusted, "")
        if found.base != proof.base and git.is_ancestor(workspace.root, proof.base, found.base):
            message = (
                f"{found.name} has moved since `base`, and what it gained counts as this cycle's "
                f"change. With the shared key `trunk`, `{command('check', '', '--gate')}` judges "
                f"the branch's own work alone, and needs no `base`: run `{command('adopt', '')}`."
            )
            return [Diagnostic(Problem(message), "note")]
    return []


def _judged_anew(
    workspace: Workspace, cycle: Cycle, request: _Request
) -> tuple[Playback, Observation, Sequence[Problem]]:
    with request.budget.enforced():
        baseline, proof, problems = _try(workspace, cycle, request)
    if proof and (stored_proof := request.stands_for):
        proof = replace(proof, base=stored_proof.base, declared_base=stored_proof.declared_base)
    # Judged against the base that was used, whatever the scaffold says.
    used = replace(
        cycle, scaffold=cycle.scaffold._replace(base=proof.declared_base if proof else "")
    )
    evidence = upgrade.with_recorded_former_tests(workspace, cycle, baseline.receipt)
    receipt = coverage.added(workspace.discovery, cycle, evidence)
    proof = proof and coverage.proof_for(workspace.root, receipt, proof)
    judged = partial(assessment.judged, workspace, used, receipt, workspace.signoffs.read(cycle)[1])
    playback = judged(proof)
    if proof and proof.generated and cycle.format == 2:
        # Its proofs keep their bytes, but where their result was wrong.
        lean = judged(replace(proof, generated=replace(proof.generated, probed=None)))
        if _verdicts(lean) == _verdicts(playback):
            playback = lean
    return playback, baseline, problems


def _verdicts(playback: Playback) -> list[object]:
    verdicts = (answer.proof for answer in playback.answers if answer.proof)
    return [*((each.verdict, each.weakness) for each in verdicts), *proofs.failures(playback)]


def _why_not_provable(workspace: Workspace, cycle: Cycle, base: str | None) -> Problem | None:
    scaffold = cycle.scaffold
    if scaffold.state is CycleState.CLOSED:
        reopening = closed_record.how_to_reopen(workspace.root, cycle.name)
        message = f"The cycle is closed, so it gets no new proof. {reopening}"
    elif scaffold.state is CycleState.FROZEN:
        message = "The cycle is frozen, not re-run. Remove `frozen` to prove it."
    elif scaffold.outcome:
        message = "The cycle falls short, so it has no proof. Its outcome is approved instead."
    elif not (base or scaffold.base or scaffold.mutants):
        remedy = "Add `base`, the id of the commit before the change, or `mutants`."
        message = f"There is nothing to prove. {remedy}"
    else:
        return None
    return Problem(message, scaffold.file)


def _try(workspace: Workspace, cycle: Cycle, request: _Request) -> _Trials:
    """Runs the evidence on the unchanged code and, if that passes, at the base and on mutants."""
    scaffold, origin, base = cycle.scaffold, request.origin, request.base
    options = request.budget.options
    jobs = request.workers or (request.cores if scaffold.parallel else 1)
    named = base or scaffold.base
    commit = origin.commit(named, "The base", "" if base else scaffold.file) if named else ""
    plan = workspace.plan(cycle)
    options.progress(f"{cycle.name}: copying the working tree")
    with clones.of_working_tree(origin) as copy, submodules.suspected(copy), ExitStack() as cleanup:
        try:
            copy.install(cycle.name, scaffold, options)
        except CommandFailed as failure:
            message = f"In a copy of the working tree the install failed: {failure}"
            raise Unmet(message, scaffold.file) from None
        worker = Worker(copy, plan, options, cleanup) if scaffold.mutate and commit else None
        baseline = mutants.observe(copy, plan, options.labelled("unchanged"))
        if not judge.holds(assessment.judged(workspace, cycle, baseline.receipt, Signoffs(), None)):
            return _Trials(baseline, None, submodules.suspects(copy))
        questions = [QuestionProof(q.question_id, q.evidence) for q in baseline.receipt.questions]
        problems = [] if base else _moving_base(origin, scaffold, commit)
        asserting: frozenset[str] = frozenset()
        if commit:
            at_base = options.labelled("at the base")
            questions, more, asserting = red.at_base(
                copy, plan, baseline.receipt, commit, at_base, check=request.check
            )
            problems += more
        tried = mutants.try_all(copy, plan, baseline, options) if scaffold.mutants else []
        generated = None
        if worker:
            task = engine.Task(plan, baseline, commit, asserting, cycle.format, jobs)
            generated, more = engine.try_all(worker, task)
            problems += more
        elif scaffold.mutate:
            problems.append(Problem("No mutants are generated without a `base`.", scaffold.file))
    declared_base = "" if base else scaffold.base
    proof = Proof(tuple(questions), commit, declared_base, tuple(tried), generated)
    return _Trials(baseline, proof, problems)


def _moving_base(origin: Origin, scaffold: Scaffold, commit: str) -> list[Problem]:
    """A warning unless the scaffold names its base by an id or a tag."""
    name, tag = scaffold.base, ("rev-parse", "--verify", "-q", f"refs/tags/{scaffold.base}")
    if commit.startswith(name.lower()) or git.lookup(origin.top, *tag):
        return []
    message = f"`{name}` will move, and the proof will then fail. Write `base: {commit[:12]}`."
    return [Problem(message, scaffold.file)]


def _not_passing(cycle: Cycle) -> Problem:
    return Problem(
        "In a copy of the working tree the evidence does not pass, so its failing proves nothing. "
        f"If `{command('playback', cycle.name)}` passes, it leans on a file that git ignores: "
        "make that with `install` or `setup`.",
        cycle.scaffold.file,
    )


def _store(
    workspace: Workspace, cycle: Cycle, proved: Playback, proof: Proof, check: bool
) -> Outcome[list[str]]:
    """Writes the proof, and the document if the receipt is current. Under `check`, gives a diff."""
    root = workspace.root
    stored = records.read_receipt_if_valid(root, cycle.name)
    unusable = staleness.why_unusable(workspace.planner, cycle, stored)

    def make_draft() -> Draft:
        if unusable:
            return Draft(proved, publish.record_updates(root, cycle.paths.proof, proof))
        receipt = staleness.current_receipt(workspace.planner, cycle)
        draft = publish.draft(workspace, cycle, receipt, proof=proof)
        return draft._replace(updates=draft.out_of_date)

    draft = make_draft() if check else publish.write(root, cycle, make_draft)
    found = diagnostics.out_of_date(draft, command("prove", cycle.name)) if check else []
    assert draft.playback.receipt and proved.receipt
    if unusable:
        message = f"The document was not rendered. {unusable.problem.message}"
        found += warnings([Problem(message, unusable.file)])
    elif differences := changes.between_receipts(draft.playback.receipt, proved.receipt):
        message = f"The proof is for other evidence than the receipt's: {differences[0].summary}."
        remedy = f"Run `{command('playback', cycle.name)}`, and `verify` if it stays so."
        found.append(unmet(Problem(f"{message} {remedy}", cycle.paths.receipt)))
    return Outcome(cycle.name, diagnostics.diff(draft) if check else [], found)
