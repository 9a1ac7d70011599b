"""`method status`."""

from xtask.cli import as_json, findings, wording
from xtask.cli.invocation import Invocation
from xtask.core import errors
from xtask.core.errors import Unmet
from xtask.core.model import Playback, Problem
from xtask.cycles import history
from xtask.cycles.workspace import Cycle
from xtask.document import gate, judge
from xtask.document.templates import plural


def run(invocation: Invocation) -> None:
    workspace, args, console = invocation.workspace, invocation.args, invocation.console
    alone = args.cycle is not None
    names = [workspace.repository.resolve(args.cycle)] if alone else workspace.adopted()
    if args.gate and not names:
        raise Unmet("No cycle has a scaffold, so nothing meets the gate. Start with `method init`.")
    rows = [("Cycle", "Questions", "Sign-offs", "Notes")]
    for name in names:
        rows.append((name, "", "", "cannot be read: see the error"))
        with invocation.boundary(name):
            rows[-1] = _one(invocation, workspace.cycle(name), alone=alone)
    if not alone:
        invocation.warn(*workspace.lost_markers())
        console.result(wording.table(rows) if names else "No cycle has a scaffold yet.")
        if without := len(set(workspace.repository.cycles) - set(names)):
            console.result(
                f"\n{plural(without, 'design')} without a scaffold: `method init` drafts one."
            )
    console.result("\nAs last recorded: nothing was run.")


def _one(invocation: Invocation, cycle: Cycle, *, alone: bool) -> tuple[str, str, str, str]:
    playback, unusable = cycle.as_recorded()
    stale = bool(unusable and playback.receipt)
    invocation.record(playback, recorded=bool(playback.receipt), stale=stale)
    if invocation.json and not playback.receipt and not cycle.scaffold.frozen:
        declared = cycle.workspace.discovery.declared(cycle.scaffold, cycle.scope)
        as_json.with_declared_tests(invocation.entry(cycle.name), declared.by_question)
    invocation.warn(*gate.hints(playback))
    if alone:
        _in_full(invocation, cycle, playback)
    if invocation.args.gate:
        _gate(invocation, playback, unusable, alone=alone)
    elif unusable and alone:
        invocation.warn(unusable)
    return (cycle.name, *wording.counts(playback), ", ".join(_notes(playback, stale)))


def _gate(
    invocation: Invocation, playback: Playback, unusable: Problem | None, *, alone: bool
) -> None:
    if unusable:
        invocation.fail(errors.UNMET, unusable, label="gate:")
    if playback.receipt:
        findings.the_gate(invocation, playback, among_many=not alone)
    for test in (
        judge.failing_others(playback.receipt) if alone or not playback.scaffold.frozen else ()
    ):
        problem = Problem(f"The author must make the test `{test.name}` pass.", test.file)
        invocation.fail(errors.UNMET, problem, label="gate:")


def _in_full(invocation: Invocation, cycle: Cycle, playback: Playback) -> None:
    frozen = " (frozen, not re-run)" if cycle.scaffold.frozen else ""
    rows = [("Id", "Result", "Sign-offs", "Question")]
    for answer in playback.answers:
        seats = ", ".join(f"{s.sponsor}: {s.state}" for s in answer.seats if not s.former)
        question = answer.question
        rows.append(
            (question.question_id, answer.result or "not recorded", seats, question.question)
        )
    invocation.console.result(
        f"{cycle.name}{frozen}: {wording.summary(playback)}\n\n{wording.table(rows)}"
    )
    for index, answer in enumerate(playback.answers):
        since = history.since_signing(cycle.root, playback, answer)
        for each in since:
            text = "\n".join(wording.since_signing(each))
            invocation.console.result(f"\n{answer.question.question_id} is outdated. {text}")
        if since and invocation.json:
            invocation.entry(cycle.name)["questions"][index]["since_signing"] = [
                {
                    "evidence": s.evidence,
                    "commit": s.commit or None,
                    "changes": as_json.changes(s.changes),
                }
                for s in since
            ]


def _notes(playback: Playback, stale: bool) -> list[str]:
    proofs = [answer.proof for answer in playback.answers if answer.proof]
    notes = {
        "stale": stale,
        "frozen, not re-run": playback.scaffold.frozen,
        f"lacks {len(playback.uncovered)} of the design's questions": playback.uncovered,
        "stray sign-offs": any(not each.retired for each in playback.strays),
        "not proven": judge.disproved(playback),
        "proof outdated": playback.mutants_outdated or any(each.outdated for each in proofs),
    }
    return [note for note, applies in notes.items() if applies]
