"""`method status`."""

from xtask.cli import as_json, change_view, wording
from xtask.cli.console import Console
from xtask.cli.invocation import Invocation
from xtask.commands.branch_gate import Judged
from xtask.commands.status import Overview, Standing, status
from xtask.core.commands import command
from xtask.core.model import Playback
from xtask.core.outcome import Outcome
from xtask.core.words import plural
from xtask.judge import proofs
from xtask.render import card

_FINDINGS = 12


def run(invocation: Invocation) -> None:
    args, console = invocation.args, invocation.console
    whole = status(
        invocation.workspace,
        args.cycle,
        require_gate=args.gate,
        allow_untied=args.allow_untied,
        list_tests=invocation.json,
    )
    assert whole.value
    for outcome in whole.value.cycles:
        if outcome.value:
            _record(invocation, outcome.value)
        if outcome.value and args.cycle is not None:
            _show_in_full(console, outcome.value)
        invocation.tell(outcome)
    invocation.tell(whole)
    if args.cycle is None:
        _show_table(console, whole.value)
    if change := whole.value.change:
        invocation.extra["change"] = as_json.change_as_read(change)
        _show_the_change(console, change)
    if older := [o.cycle for o in whole.value.cycles if o.value and o.value.gains]:
        upgrade = command("playback", older[0] if len(older) == 1 else "--all", "--upgrade")
        console.result(
            f"\n{plural(len(older), 'cycle')} in an older format: {', '.join(older)}. "
            f"After `{upgrade}`, new approvals and proofs can cover more, and today's approvals "
            "stay current."
        )
    console.result("\nAs last recorded: nothing was run.")


def _show_the_change(console: Console, change: Judged) -> None:
    facts = change.facts
    if lines := [
        *(f"{f.kind}: {card.subject(f)}: {f.message}" for f in facts.findings[:_FINDINGS]),
        *[f"… and {len(facts.findings) - _FINDINGS} more."] * bool(facts.findings[_FINDINGS:]),
        *card.for_sponsors(facts),
    ]:
        console.result("\n".join([f"\nChange {facts.id[:12]}:", *lines]))
    change_view.show_all_since(console, change)


def _record(invocation: Invocation, standing: Standing) -> None:
    playback = standing.playback
    invocation.record(playback, recorded=bool(playback.receipt), stale=standing.stale)
    if invocation.json:
        entry = invocation.entry(playback.cycle)
        if playback.state.label == "closed":
            entry["commit"] = standing.commit or None
        if standing.declared:
            as_json.add_declared_tests(entry, standing.declared)
        for question in entry["questions"]:
            if since := standing.since.get(question["question_id"]):
                question["since_signing"] = list(map(as_json.since_signing, since))


def _show_in_full(console: Console, standing: Standing) -> None:
    playback = standing.playback
    rows = [("Id", "Result", "Sign-offs", "Question")]
    for answer in playback.answers:
        seats = ", ".join(
            f"{seat.sponsor or 'No seat'}: {seat.state}" for seat in answer.seats if seat.counts
        )
        question, result = answer.question, answer.result or "not recorded"
        rows.append((question.question_id, result, seats, question.question))
    state = f" ({_state_note(standing)})" if playback.state.label else ""
    console.result(f"{playback.cycle}{state}: {wording.summary(playback)}\n\n{wording.table(rows)}")
    entries = (
        pair for answer in playback.answers for seat in answer.seats for pair in seat.entries
    )
    signers = (
        f"{e.seat}: {e.text}, with the key {e.key}"
        for state, e in entries
        if state == "approved" and e.key
    )
    if signed := "\n".join(dict.fromkeys(signers)):
        console.result(f"\n{signed}")
    if playback.design.unread:
        console.result(f"\nNot read from the design: {'; '.join(playback.design.unread)}.")
    if _covers_less(playback, with_digest=True):
        console.result(
            "\nAn approval from before the upgrade covers less, until its seat approves again: "
            f"`{command('sign', playback.cycle, '--as', 'SEAT')}`."
        )
    if _covers_less(playback, with_digest=False):
        console.result(
            "\nAn approval by the evidence id alone covers no helper, setting or criterion. "
            "Signing again adds the digest, which does."
        )
    for question_id, signings in standing.since.items():
        for since in signings:
            text = "\n".join(wording.since_signing(since))
            console.result(f"\n{question_id} is outdated. {text}")


def _show_table(console: Console, found: Overview) -> None:
    rows = [("Cycle", "Questions", "Sign-offs", "Notes"), *map(_row, found.cycles)]
    none = "This branch has no cycle." if found.change else "No cycle has a scaffold yet."
    console.result(wording.table(rows) if found.cycles else none)
    if found.unadopted:
        count = plural(found.unadopted, "design")
        console.result(f"\n{count} without a scaffold: `{command('init', '--all')}` drafts them.")


def _row(outcome: Outcome[Standing]) -> tuple[str, str, str, str]:
    if outcome.value is None:
        return outcome.cycle, "", "", "cannot be read: see the error"
    playback = outcome.value.playback
    notes = {
        "stale": outcome.value.stale,
        _state_note(outcome.value): playback.state.label,
        playback.scaffold.outcome: playback.scaffold.outcome,
        f"lacks {len(playback.uncovered)} of the design's questions": playback.uncovered,
        "stray sign-offs": any(not stray.retired for stray in playback.strays),
        "approved by id alone": _covers_less(playback, with_digest=False),
        "approved before the upgrade": _covers_less(playback, with_digest=True),
        "not proven": any(proofs.failures(playback)),
        "proof outdated": proofs.is_outdated(playback),
    }
    listed = ", ".join(note for note, applies in notes.items() if applies)
    return outcome.cycle, *wording.counts(playback), listed


def _state_note(standing: Standing) -> str:
    if standing.playback.state.label != "closed":
        return "frozen, not re-run"
    return f"closed at {standing.commit[:12]}" if standing.commit else "closed"


def _covers_less(playback: Playback, *, with_digest: bool) -> bool:
    """True if a seat approves by an older format's digest, or else by the id alone."""
    return any(
        with_digest == any(e.reference.digest for state, e in seat.entries if state == "approved")
        for answer in playback.answers
        if answer.record
        for seat in answer.seats
        if seat.state == "approved" and not seat.has_approved(answer.record.reference)
    )
