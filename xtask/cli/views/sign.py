"""`method sign`, for named ids or as a walk-through."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from xtask.cli import as_json, change_view, wording
from xtask.cli.console import Console
from xtask.cli.invocation import Invocation
from xtask.commands.choice import refuse_unnamed
from xtask.commands.signing.change_approval import ChangeReview
from xtask.commands.signing.on_a_branch import SignedChange, sign_on
from xtask.commands.signing.sign import Request, Signing, sign, sign_all
from xtask.commands.signing.sitting import Decision, Signatory
from xtask.commands.signing.walk_through import Action, Reply, Review
from xtask.core.commands import command
from xtask.core.model import PLAYBACK_FOLDER, CycleFiles, Difference, Problem
from xtask.core.outcome import Outcome, warnings
from xtask.core.words import plural
from xtask.judge import judge
from xtask.render import card

_ACTIONS: Sequence[Action] = ("approve", "object", "skip", "quit")


def run(invocation: Invocation) -> None:
    args, console, workspace = invocation.args, invocation.console, invocation.workspace
    sponsor = _AtTerminal(console) if sys.stdin and sys.stdin.isatty() else None
    request = Request(
        args.seat, args.name, _from(invocation.folder, args.key), args.objection, sponsor
    )
    outcomes: Iterable[Outcome[Signing] | Outcome[SignedChange]]
    if args.all:
        outcomes, folder = sign_all(workspace, request), PLAYBACK_FOLDER
    elif branch := workspace.branch:
        words = [args.cycle, *args.ids] if args.cycle is not None else []
        outcomes = sign_on(workspace, branch, words, request, change=args.change)
        folder = "docs/method"
    elif args.cycle is None:
        refuse_unnamed(workspace)
    else:
        signed = sign(workspace, args.cycle, args.ids, request)
        outcomes, folder = [signed], CycleFiles.of(signed.cycle).folder
    is_signed = False
    for outcome in outcomes:
        if isinstance(outcome.value, SignedChange):
            _show_the_change(invocation, outcome.value)
        else:
            _show(invocation, Outcome(outcome.cycle, outcome.value, outcome.diagnostics))
        is_signed = is_signed or bool(outcome.value)
    if sponsor and sponsor.was_asked and not (sponsor.has_decided or args.all):
        console.say("Nothing was signed.")
    elif is_signed:
        console.say(f"Next: commit what changed in {folder}.")
    else:
        console.say("Nothing that can be signed waits for you.")


def _show_the_change(invocation: Invocation, signed: SignedChange) -> None:
    (review, signer, seat), console = signed, invocation.console
    assert seat.statement
    if review.seat.state == "outdated" and review.differs:
        change_view.show_since(console, seat.sponsor, review.differs)
    verb = "objects to" if seat.state == "withheld" else "approves"
    with_key = f", with the key {signer.key.fingerprint}" if signer.key else ""
    console.say(
        f"{signer.name}, as {signer.seat}, {verb} the change {review.id[:12]} against "
        f"{review.trunk}{with_key}: {seat.statement.file}"
    )
    to_mend = (f for f in review.findings if f.is_for_the_author_alone and seat.state == "approved")
    told = (
        Problem(f"No approval answers this. {f.kind}: {f.name}.", f.file or None, f.line)
        for f in to_mend
    )
    invocation.tell(Outcome("", None, warnings(told)))
    invocation.extra["change"] = {"id": review.id, "signoffs": [as_json.change_seat(seat)]}


def _show(invocation: Invocation, outcome: Outcome[Signing]) -> None:
    if outcome.value is None:
        invocation.tell(outcome)
        return
    playback, signer, decisions = outcome.value
    if decisions:
        verb = "objects to" if decisions[0].objection else "approves"
        with_key = f", with the key {signer.key.fingerprint}" if signer.key else ""
        ids = ", ".join(decision.question_id for decision in decisions)
        invocation.console.say(f"{signer.name}, as {signer.seat}, {verb} {ids}{with_key}.")
    invocation.tell(outcome)
    invocation.record(playback)
    invocation.console.say(wording.summary(judge.as_asked(playback)), f"{playback.cycle}:")


def _from(folder: Path, key: str | None) -> str | None:
    """A key's file as seen from where the command was started. Anything else stays as it is."""
    return str((folder / key).absolute()) if key and (folder / key).is_file() else key


class _AtTerminal:
    """A sponsor who is shown each open question, and types a reply."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._asked = self._questions = 0
        self._has_many = self._has_quit = self.was_asked = self.has_decided = False

    def begin(self, cycles: Sequence[str], signer: Signatory, questions: int) -> None:
        self._questions, self._has_many = questions, len(cycles) > 1
        what = plural(len(cycles), "cycle") if self._has_many else cycles[0]
        who = f"the seat {signer.seat} as {signer.name}"
        self._console.say(f"Signing {what} for {who}: {questions} open.")

    def decide_together(self, reviews: Sequence[Review], changes: Sequence[Difference]) -> Action:
        self._console.say("")
        self._console.say(f"Since you signed them, {len(reviews)} questions have changed alike:")
        for review in reviews:
            question = review.answer.question
            self._console.detail(f"{review.cycle} {question.question_id}: {question.question}")
        self._console.say("This is all that changed. Approve them all, or look at each?")
        self._console.detail("\n".join(wording.listed(changes)))
        action = _choose(("approve", "each", "skip", "quit"))
        self._asked += 0 if action == "each" else len(reviews)
        return action

    def decide(self, review: Review) -> Reply:
        if self._has_quit:
            return Reply("quit")
        self._asked += 1
        question = review.answer.question
        name = f"{review.cycle} {question.question_id}" if self._has_many else question.question_id
        self._console.say("")
        self._console.say(question.question, f"[{self._asked}/{self._questions}] {name}:")
        self._console.detail("\n".join(_lines(review)))
        if review.obstacle:
            self._console.say(review.obstacle.message)
        if review.doubt:
            self._console.say(review.doubt.warning, "warning:", "yellow")
        for listing in review.misses:
            self._console.say(
                f"It would still pass with these in {listing.function}, {listing.file}:"
            )
            self._console.diff(listing.diff, indent="    ", aside=True)
        return self._reply(_ACTIONS[1:] if review.obstacle else _ACTIONS)

    def decide_on_the_change(self, review: ChangeReview) -> Reply:
        if self._has_quit:
            return Reply("quit")
        console, files = self._console, plural(len(review.differs), "file")
        console.say("")
        if review.seat.state == "outdated":
            console.say(f"Since you approved it, this differs, in {files}.", "The change:")
        else:
            console.say(f"{review.id[:12]}, against {review.trunk}, has {files}.", "The change:")
        change_view.show_differences(console, review.differs)
        for finding in review.findings:
            console.say(f"{card.subject(finding)}: {card.explanation(finding)}", f"{finding.kind}:")
        if not review.was_run:
            console.say(f"No test was run here. `{command('check', '')}` says what they vouch for.")
        return self._reply(_ACTIONS[:3])

    def _reply(self, actions: Sequence[Action]) -> Reply:
        action = _choose(actions)
        reason = _ask("Your reason (empty to skip): ") or "" if action == "object" else ""
        self.was_asked, self._has_quit = True, action == "quit"
        self.has_decided = self.has_decided or action == "approve" or bool(reason)
        return Reply(action, reason)

    def recorded(self, decision: Decision, *, saved: bool) -> None:
        done = "Objection recorded." if decision.objection else "Approved."
        self._console.say(done if saved else "Noted. Your key signs all of these at the end.")


def _lines(review: Review) -> list[str]:
    answer = review.answer
    but = f" but {review.doubt.kind}" if review.doubt else ""
    lines = [f"Result: {answer.result}{but}, {answer.record and answer.record.reference}"]
    lines += wording.evidence(answer)
    for other in review.stands_for:
        lines.append(f"{other.question.question_id} ({other.result}): {other.question.question}")
        entries = (entry for seat in other.seats for entry in seat.entries)
        lines += [f"  {e.seat} objects: {e.text}" for state, e in entries if state == "withheld"]
    for seat in answer.seats:
        lines += [f"{entry.seat} ({state}): {entry.text}" for state, entry in seat.entries]
    for since in review.since:
        lines += wording.since_signing(since)
    return lines


def _choose(actions: Sequence[Action]) -> Action:
    """Asks until one is named. There is no default, so a stray Enter decides nothing."""
    while True:
        said = _ask(", ".join(f"[{action[0]}]{action[1:]}" for action in actions) + "? ")
        if said is None:
            return "quit"
        for action in actions:
            if said.lower() in (action, action[0]):
                return action
        print("Type the letter in brackets.", file=sys.stderr)


def _ask(prompt: str) -> str | None:
    """The next line typed, or None at the end of the input."""
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline()
    return line.decode(errors="replace").strip() if line else None
