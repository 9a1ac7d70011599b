"""`method sign`, for named ids or as a walk-through."""

import sys
from collections.abc import Sequence
from pathlib import Path

from xtask.cli import wording
from xtask.cli.console import Console
from xtask.cli.invocation import Invocation
from xtask.core.model import CycleFiles
from xtask.cycles.sign import Action, Decision, Reply, Review, Signer, sign

_ACTIONS: Sequence[Action] = ("approve", "object", "skip", "quit")


def run(invocation: Invocation) -> None:
    args, console = invocation.args, invocation.console
    outcome = sign(
        invocation.workspace,
        args.cycle,
        args.seat,
        args.ids,
        name=args.name,
        key=_from(invocation.folder, args.key),
        objection=args.objection,
        sponsor=_AtTerminal(console) if sys.stdin and sys.stdin.isatty() else None,
    )
    assert outcome.value
    playback, signer, decisions = outcome.value
    if decisions:
        verb = "objects to" if decisions[0].objection else "approves"
        with_key = f", with the key {signer.key.fingerprint}" if signer.key else ""
        ids = ", ".join(decision.question_id for decision in decisions)
        console.say(f"{signer.name}, as {signer.seat}, {verb} {ids}{with_key}.")
    invocation.tell(outcome)
    invocation.record(playback)
    console.say(wording.summary(playback), f"{playback.cycle}:")
    console.say(f"Next: commit what changed in {CycleFiles.of(playback.cycle).folder}.")


def _from(folder: Path, key: str | None) -> str | None:
    """A key's file as seen from where the command was started. Anything else stays as it is."""
    return str((folder / key).absolute()) if key and (folder / key).is_file() else key


class _AtTerminal:
    """A sponsor who is shown each open question, and types a reply."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._asked = self._questions = 0

    def begin(self, cycle: str, signer: Signer, questions: int) -> None:
        self._questions = questions
        who = f"the seat {signer.seat} as {signer.name}"
        self._console.say(f"Signing {cycle} for {who}: {questions} open.")

    def decide(self, review: Review) -> Reply:
        self._asked += 1
        question = review.answer.question
        self._console.say("")
        self._console.say(
            question.question, f"[{self._asked}/{self._questions}] {question.question_id}:"
        )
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
