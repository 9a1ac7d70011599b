"""`method prove`."""

from contextlib import suppress

from xtask.cli import findings, wording
from xtask.cli.invocation import Invocation
from xtask.core import errors
from xtask.core.errors import Unmet
from xtask.core.model import Playback, Problem, Proof, Receipt, Scaffold
from xtask.cycles import formats, publish, store
from xtask.cycles.workspace import Cycle, command
from xtask.document import changes
from xtask.document.templates import tally
from xtask.proof import prove
from xtask.system import interrupts


def run(invocation: Invocation) -> None:
    workspace, args = invocation.workspace, invocation.args
    name = workspace.repository.resolve(args.cycle)
    with invocation.boundary(name):
        cycle = workspace.cycle(name)
        # What would stop the writing is found before the long part.
        cycle.document()
        signoffs = cycle.signoffs()[1]
        with suppress(formats.Damaged):
            store.read_proof(cycle.root, name)
        with interrupts.budget(args.budget):
            baseline, proof, warnings = prove.prove(cycle, invocation.options, args.base)
        invocation.warn(*warnings)
        # Judged against the base that was used, whatever the scaffold says.
        used = cycle.scaffold._replace(base=proof.declared_base if proof else "")
        playback = Cycle(workspace, name, cycle.scaffold_file, used).judged(
            baseline.receipt, signoffs, proof
        )
        invocation.record(playback)
        if proof is None:
            findings.evidence(invocation, baseline, playback, errors.UNMET)
            raise Unmet([prove.not_passing(cycle)])
        _tell_questions(invocation, playback, proof)
        _tell_mutants(invocation, playback.scaffold, proof)
        if all(each.status != "invalid" for each in proof.mutants):
            _publish(invocation, cycle, baseline.receipt, proof)
        verdict = "not proven" if invocation.exit_code else "proven"
        invocation.console.say(f"{verdict}.", f"{name}:")


def _tell_questions(invocation: Invocation, playback: Playback, proof: Proof) -> None:
    scaffold, console = playback.scaffold, invocation.console
    for question, verdict in ((each.question, each.proof) for each in playback.answers):
        if verdict is None:
            continue
        console.result(f"{question.question_id}: at the base, {verdict.summary}.")
        rows = [("", test.red, test.name, test.file) for test in verdict.record.tests]
        if rows:
            console.result(wording.table(rows))
        aimed = [each.status for each in proof.mutants if each.question_id == question.question_id]
        if verdict.verdict == "compared" and not (verdict.record.moved or question.manual or aimed):
            message = f"Nothing shows that {question.question_id} can fail. Add a test or a mutant."
            invocation.warn(Problem(message, scaffold.file, question.line))
        if verdict.verdict == "unproven":
            remedy = "It needs evidence that fails without the change, or `invariant: true`."
            if "survived" in aimed:
                remedy = "Its evidence must notice that."
            elif question.invariant:
                remedy = f"Not the same there: {', '.join(verdict.record.moved[:5])}."
            message = f"{question.question_id}: at the base, {verdict.summary}. {remedy}"
            invocation.fail(errors.UNMET, Problem(message, scaffold.file, question.line))


def _tell_mutants(invocation: Invocation, scaffold: Scaffold, proof: Proof) -> None:
    console = invocation.console
    for mutant, record in zip(scaffold.mutants, proof.mutants, strict=True):
        killers = f" by {', '.join(record.killed_by[:5])}" if record.killed_by else ""
        console.result(f"mutant of {mutant.file} (line {mutant.line}): {record.status}{killers}.")
        if record.status == "survived":
            message = f"This mutant of {mutant.file} survived. Add evidence that notices it."
            invocation.fail(errors.UNMET, Problem(message, scaffold.file, mutant.line))
        elif record.status == "invalid":
            message = f"This mutant of {mutant.file} is invalid: {record.reason}. Correct it."
            invocation.fail(errors.BAD_INPUT, Problem(message, scaffold.file, mutant.line))
    if proof.mutants:
        console.result(f"Mutants: {tally(each.status for each in proof.mutants)}.")


def _publish(invocation: Invocation, cycle: Cycle, seen: Receipt, proof: Proof) -> None:
    unusable = cycle.why_unusable(store.read_receipt_if_valid(cycle.root, cycle.name))

    def draft() -> publish.Draft:
        if unusable:
            updates = publish.record_update(cycle, cycle.paths.proof, proof)
            return publish.Draft(cycle.judged(seen, cycle.signoffs()[1], proof), tuple(updates))
        drafted = publish.draft(cycle, cycle.recorded(), proof=proof)
        return drafted._replace(updates=tuple(publish.out_of_date(cycle, drafted)))

    drafted = draft() if invocation.args.check else publish.write(cycle, draft)
    if invocation.args.check:
        findings.out_of_date(invocation, cycle, drafted, mend=command("prove", cycle.name))
    if unusable:
        message = f"The document was not rendered. {unusable.message}"
        invocation.warn(Problem(message, unusable.file))
    elif found := changes.between_receipts(drafted.playback.receipt or seen, seen):
        message = f"The proof is for other evidence than the receipt's: {found[0].summary}."
        remedy = f"Run `{command('playback', cycle.name)}`, and `verify` if it stays so."
        invocation.fail(errors.UNMET, Problem(f"{message} {remedy}", cycle.paths.receipt))
