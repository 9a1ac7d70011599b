"""Shows that a cycle's evidence can fail: red at the base, before and after, and mutants."""

from typing import NamedTuple

from xtask.core.errors import InputError, Unmet
from xtask.core.model import Problem, Proof, QuestionProof
from xtask.cycles import pipeline
from xtask.cycles.workspace import Cycle, command
from xtask.document import judge
from xtask.evidence import environment
from xtask.evidence.session import Options
from xtask.inputs.signoffs import Signoffs
from xtask.proof import clones, mutants, red
from xtask.proof.clones import Origin


class Proved(NamedTuple):
    """`baseline` is the run of the unchanged code. There is no proof unless that passed."""

    baseline: pipeline.Run
    proof: Proof | None
    warnings: tuple[Problem, ...] = ()


def prove(cycle: Cycle, options: Options, base: str | None) -> Proved:
    scaffold = cycle.scaffold
    environment.refuse_recursion(cycle.root, cycle.name)
    if scaffold.frozen:
        raise InputError(
            "The cycle is frozen, not re-run. Remove `frozen` to prove it.", scaffold.file
        )
    if not (base or scaffold.base or scaffold.mutants):
        raise InputError(
            "There is nothing to prove. Add `base`, the id of the commit before the change, "
            "or `mutants`.",
            scaffold.file,
        )
    origin = Origin.of(cycle.root)
    named = base or scaffold.base
    commit = origin.commit(named, "The base", "" if base else scaffold.file) if named else ""
    options.progress(f"{cycle.name}: copying the working tree")
    with clones.of_working_tree(origin) as copy:
        if failure := copy.install(cycle.name, scaffold, options):
            raise Unmet(
                f"In a copy of the working tree the install failed: {failure}", scaffold.file
            )
        with copy.session(options.labelled("unchanged")) as session:
            evidence = session.collect(cycle.name, scaffold, cycle.scope)
        baseline = pipeline.Run(cycle, pipeline.record(cycle, evidence), evidence)
        if not judge.holds(cycle.judged(baseline.receipt, Signoffs(), None)):
            return Proved(baseline, None)
        questions = [QuestionProof(q.question_id, q.evidence) for q in baseline.receipt.questions]
        warnings: list[Problem] = []
        if commit:
            at_base = options.labelled("at the base")
            questions, warnings = red.at_base(copy, cycle, baseline.receipt, commit, at_base)
        tried = mutants.try_all(copy, cycle, baseline, options) if scaffold.mutants else []
    declared = "" if base else scaffold.base
    return Proved(
        baseline, Proof(tuple(questions), commit, declared, tuple(tried)), tuple(warnings)
    )


def not_passing(cycle: Cycle) -> Problem:
    return Problem(
        "In a copy of the working tree the evidence does not pass, so its failing proves nothing. "
        f"If `{command('playback', cycle.name)}` passes, it leans on a file that git ignores: "
        "make that with `install` or `setup`.",
        cycle.scaffold.file,
    )
