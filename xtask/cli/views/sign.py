"""`method sign`, for named ids or as a walk-through."""

import sys
from collections.abc import Sequence
from pathlib import Path

from xtask.cli import wording
from xtask.cli.console import Console
from xtask.cli.invocation import Invocation
from xtask.commands.signing.sign import Signing, sign, sign_all
from xtask.commands.signing.sitting import Decision, Signatory
from xtask.commands.signing.walk_through import Action, Reply, Review
from xtask.core.model import PLAYBACK_FOLDER, CycleFiles, Difference
from xtask.core.outcome import Outcome
from xtask.core.words import plural

_ACTIONS: Sequence[Action] = ("approve", "object", "skip", "quit")


def run(invocation: Invocation) -> None:
    args, console, workspace = invocation.args, invocation.console, invocation.workspace
    key = _from(invocation.folder, args.key)
    sponsor = _AtTerminal(console) if sys.stdin and sys.stdin.isatty() else None
    if args.all:
        signed = False
        for outcome in sign_all(workspace, args.seat, name=args.name, key=key, sponsor=sponsor):
            _show(invocation, outcome)
            signed = signed or bool(outcome.value)
        console.say(
            f"Next: commit what changed in {PLAYBACK_FOLDER}."
            if signed
            else "Nothing that can be signed waits for you."
        )
        return
    outcome = sign(
        workspace,
        args.cycle,
        args.seat,
        args.ids,
        name=args.name,
        key=key,
        objection=args.objection,
        sponsor=sponsor,
    )
    _show(invocation, outcome)
    console.say(f"Next: commit what changed in {CycleFiles.of(outcome.cycle).folder}.")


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
    invocation.console.say(wording.summary(playback), f"{playback.cycle}:")


def _from(folder: Path, key: str | None) -> str | None:
    """A key's file as seen from where the command was started. Anything else stays as it is."""
    return str((folder / key).absolute()) if key and (folder / key).is_file() else key


class _AtTerminal:
    """A sponsor who is shown each open question, and types a reply."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._asked = self._questions = 0
        self._has_many = False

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
        self._asked += 1
        question = review.answer.question
        name = f"{review.cycle} {question.question_id}" if self._has_many else question.question_id
        self._console.say("")
        self._console.say(question.question, f"[{self._asked}/{self._questions}] {name}:")
        self._console.detail("\n".join(_lines(review)))
        if review.obstacle:
            self._console.say(review.obstacle.message)
        action = _choose(_ACTIONS[1:] if review.obstacle else _ACTIONS)
        if action == "object":
            return Reply(action, _ask("Your reason (empty to skip): ") or "")
        return Reply(action)

    def recorded(self, decision: Decision, *, saved: bool) -> None:
        done = "Objection recorded." if decision.objection else "Approved."
        self._console.say(done if saved else "Noted. Your key signs all of these at the end.")


def _lines(review: Review) -> list[str]:
    answer = review.answer
    lines = [f"Result: {answer.result}, {answer.record and answer.record.reference}"]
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


def _ask(prompt: str) -> str | None:
    """The next line typed, or None at the end of the input."""
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline()
    return line.decode(errors="replace").strip() if line else None
