"""The step that clears the gate's first blocker. Its command is never one that would be refused."""

import shlex
from typing import Literal, NamedTuple

from xtask.core.commands import command
from xtask.core.model import OUTCOME, Answer, CycleState, Playback, Seat
from xtask.core.words import plural
from xtask.judge import gate, judge, proofs
from xtask.judge.gate import Blocker, ChangeFacts, Facts, Policy, Reason

_BY_REVIEW = "Push the branch, and open a pull request for their review."


class NextStep(NamedTuple):
    """What is to be done. One that takes an edit may have no `command`. `seat` is a sponsor's.

    `next` says `why`. After a run, `playback` says the `hint` instead, if there is one.
    """

    cycle: str
    why: str
    command: str = ""
    who: Literal["author", "sponsor"] = "author"
    seat: str = ""
    hint: str = ""


def first(facts: Facts, policy: Policy) -> NextStep | None:
    """None only if the gate is met, and the cycle is closed or frozen."""
    playback, found = facts.playback, gate.blockers(facts, policy)
    # A proof that is set up is made before anyone signs, even where the gate does not ask for it.
    if _is_proof_due(playback) and all(blocker.reason > Reason.PROOF_FAILED for blocker in found):
        return _to_prove(playback, "There is no current proof that the evidence can fail.")
    return _for(found[0], facts) if found else _to_close(playback)


def first_for_a_change(facts: ChangeFacts, *, is_committed: bool) -> NextStep | None:
    """None only if the gate is met, by a run. All that is the author's comes before a sponsor."""
    cycles = {cycle.playback.cycle: cycle for cycle in facts.cycles}
    found, check = gate.blockers(facts, Policy()), command("check", "", "--gate")
    name = found[0].cycle if found and found[0].cycle else next(iter(cycles), "")
    if found and found[0].reason < Reason.FINDING:
        return _for(found[0], cycles[name])
    if not facts.was_run:
        return NextStep(name, "This change is not checked yet.", check)
    if not found:
        return None
    blocker = found[0]
    if blocker.reason is Reason.FINDING:
        return NextStep(name, f"{blocker.problem} Then check again.")
    if seat := blocker.change_seat:
        step = NextStep(name, blocker.problem.message, "", "sponsor", seat.sponsor)
    else:
        step = _for(blocker, cycles[name])
    if step.who == "author" or blocker.reason in (Reason.OBJECTION, Reason.CHANGE_OBJECTION):
        return step
    if not is_committed:
        commit = f"git add --all && git commit -m {shlex.quote(name or 'Finish the change')}"
        return NextStep(name, "A sponsor approves only what is committed.", commit)
    if not blocker.change_seat:
        return step
    sign = command("sign", "", "--change", "--as", step.seat)
    doubts = sum(finding.is_against_the_author for finding in facts.findings)
    why = f"{step.seat} must read the change and approve it. Nobody may do that for them."
    if blocker.change_seat.logins:
        why, sign = f"{step.seat} must read the change and approve it. {_BY_REVIEW}", ""
    if doubts:
        why += f" Mend first what is not meant of the {plural(doubts, 'finding')} of `check`."
    return step._replace(why=why, command=sign)


def hint(facts: Facts, *, on_a_branch: bool) -> str:
    """What `playback` ends with."""
    if facts.playback.state is CycleState.CLOSED:
        return ""
    if on_a_branch:
        found = gate.blockers(facts, Policy(on_a_branch=True))
        if not found or found[0].reason is Reason.SIGNATURE:
            check = command("check", "", "--gate")
            return f"Next: `{check}`, and commit. Then it is the sponsors' turn."
        step: NextStep | None = _for(found[0], facts)
    else:
        step = first(facts, Policy())
    if step is None:
        return "All is approved. Next: commit the folder."
    return step.hint or f"Next: {step.why}" + (f" Run `{step.command}`." if step.command else "")


def _for(blocker: Blocker, facts: Facts) -> NextStep:
    playback, name, is_run = facts.playback, facts.playback.cycle, facts.playback.state.is_run
    match blocker.reason:
        case Reason.STALE_RECEIPT if facts.stale_receipt and is_run:
            flags = ["--upgrade"] if playback.scaffold.outcome and playback.format == 1 else []
            return NextStep(name, facts.stale_receipt.reason, command("playback", name, *flags))
        case Reason.STALE_RECEIPT:
            return NextStep(name, blocker.problem.message)
        case Reason.STALE_PAGE:
            return NextStep(name, "The page is out of date.", command("playback", name, "--no-run"))
        case Reason.FAILING_QUESTION | Reason.OTHER_FAILURE:
            return _to_mend(playback)
        case Reason.UNCOVERED if is_run:
            init, lacking = command("init", name), plural(len(playback.uncovered), "question")
            hint = f"Next: `{init}` adds the design's {lacking} that the scaffold lacks."
            return NextStep(name, "The design asks more than the scaffold.", init, hint=hint)
        case Reason.UNCOVERED:
            hint = "Next: the design asks more than the scaffold. Use `covers`, or remove `frozen`."
            return NextStep(name, str(blocker.problem), hint=hint)
        case Reason.PROOF_FAILED | Reason.PROOF_FORMAT | Reason.PROOF_LACKING if not is_run:
            return NextStep(name, f"Remove `frozen` first. {blocker.problem.message}")
        case Reason.PROOF_FAILED:
            failures = "; ".join(list(proofs.failures(playback))[:5])
            return _to_prove(playback, f"The proof failed: {failures}. Mend that first.")
        case Reason.PROOF_FORMAT:
            upgrade = command("playback", name, "--upgrade")
            return NextStep(name, blocker.problem.message, upgrade, hint=f"Next: `{upgrade}`.")
        case Reason.PROOF_LACKING:
            is_set_up = playback.scaffold.base and playback.scaffold.mutate
            why, prove = blocker.problem.message, command("prove", name) if is_set_up else ""
            return NextStep(name, why, prove, hint=f"Next: {why}")
        case Reason.OBJECTION | Reason.SIGNATURE:
            assert blocker.answer and blocker.seat
            return _for_a_seat(playback, blocker.answer, blocker.seat)
        case _:
            return NextStep(name, str(blocker.problem))


def _to_mend(playback: Playback) -> NextStep:
    failing = [a.question.question_id for a in playback.answers if gate.failing(playback, a)]
    failing += [f"the test `{test.name}`" for test in judge.failing_others(playback.receipt)]
    name, listed = playback.cycle, ", ".join(failing[:5]) or "the setup"
    if not playback.state.is_run:
        return NextStep(name, f"Remove `frozen`, and make {listed} pass.")
    run = command("playback", name)
    hint = f"Next: mend what is named above, and run `{run}` again."
    return NextStep(name, f"Make {listed} pass. The run says why it does not.", run, hint=hint)


def _is_proof_due(playback: Playback) -> bool:
    return playback.state.is_run and not playback.scaffold.outcome and proofs.is_due(playback)


def _to_prove(playback: Playback, why: str) -> NextStep:
    name, scaffold = playback.cycle, playback.scaffold
    if scaffold.mutate and playback.format == 1:
        return NextStep(name, "`mutate` needs format 2.", command("playback", name, "--upgrade"))
    prove = command("prove", name) if scaffold.base or scaffold.mutants else ""
    hint = f"Next: `{prove}` shows that the evidence can fail." if proofs.is_due(playback) else ""
    return NextStep(name, why, prove, hint=hint)


def _for_a_seat(playback: Playback, answer: Answer, seat: Seat) -> NextStep:
    name, sign = playback.cycle, command("sign", playback.cycle, "--as", seat.sponsor)
    if seat.state == "withheld":
        said = next(entry.text for state, entry in seat.entries if state == "withheld")
        why = f'{seat.sponsor or "Somebody"} withholds {answer.question.question_id}: "{said}"'
        why += " Once the work meets that, its writer withdraws it. Nobody else may."
        sign, hint = "", "Next: meet the objections, so that their sponsors can withdraw them."
    elif gate.failing(playback, answer):
        # Among many the gate overlooks a frozen cycle's failure, but nobody can approve it.
        return _to_mend(playback)
    elif seat.by_review:
        why = f"{seat.sponsor} must read the playback and approve it. {_BY_REVIEW}"
        sign, hint = "", "Next: commit the folder, and open a pull request."
    elif seat.keyed and playback.format == 1:
        return NextStep(name, "Keys need format 2.", command("playback", name, "--upgrade"))
    else:
        why = f"{seat.sponsor} must read the playback and sign. Nobody may do that for them."
        hint = f"Next: commit the folder. Sponsors sign with `{sign}`."
    if playback.scaffold.outcome:
        hint = f"Next: commit the folder. Each seat approves the question `{OUTCOME}`."
    return NextStep(name, why, sign, "sponsor", seat.sponsor, hint)


def _to_close(playback: Playback) -> NextStep | None:
    name, close = playback.cycle, command("close", playback.cycle)
    if playback.state is not CycleState.OPEN:
        return None
    if playback.format == 1:
        why = "All is approved, and closing needs format 2. The approvals stay current."
        return NextStep(name, why, command("playback", name, "--upgrade"))
    hint = f"All is approved. Next: commit the folder. When the work is done, `{close}`."
    if playback.scaffold.outcome:
        hint = f"The outcome is approved. Next: `{close}`."
    return NextStep(name, "All is approved.", close, hint=hint)
