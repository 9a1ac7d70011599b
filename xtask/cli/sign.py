"""`method sign`, for named ids or as a walk-through."""

import sys

from xtask.cli import wording
from xtask.cli.console import Console
from xtask.cli.invocation import Invocation
from xtask.core import digest
from xtask.core.errors import InputError
from xtask.core.model import Answer, Playback
from xtask.cycles import history, signing
from xtask.cycles.signing import Decision
from xtask.cycles.workspace import Cycle
from xtask.document import gate
from xtask.system import git


def run(invocation: Invocation) -> None:
    args, workspace = invocation.args, invocation.workspace
    cycle = workspace.cycle(workspace.repository.resolve(args.cycle))
    seat = signing.find_seat(cycle.scaffold, args.seat)
    ids = [signing.find_question(cycle.scaffold, each, seat).question_id for each in args.ids]
    objection = _reason(args.objection or "")
    if args.objection is not None and not (ids and objection):
        raise InputError(
            "`--object` needs a reason, and the ids of the questions that it is about."
        )
    if not ids and not (sys.stdin and sys.stdin.isatty()):
        raise InputError(
            "There is no terminal to walk through the questions on. Name the ids that you "
            "approve: nothing is ever approved unseen."
        )
    name = signing.check_name(
        git.ask(cycle.root, "config", "user.name") if args.name is None else args.name
    )
    playback = signing.reviewable(cycle, cycle.recorded())
    if ids:
        evidence = {a.question.question_id: a.record.evidence for a in playback.answers if a.record}
        decisions = [Decision(each, evidence[each], objection) for each in dict.fromkeys(ids)]
        playback = signing.sign(cycle, seat, name, decisions).playback
        verb = "objects to" if objection else "approves"
        invocation.console.say(f"{name}, as {seat}, {verb} {', '.join(dict.fromkeys(ids))}.")
    else:
        playback = _walk_through(invocation.console, cycle, playback, seat, name)
    invocation.warn(*gate.hints(playback))
    invocation.record(playback)
    invocation.console.say(wording.summary(playback), f"{cycle.name}:")
    invocation.console.say(f"Next: commit what changed in {cycle.paths.folder}.")


def _walk_through(
    console: Console, cycle: Cycle, playback: Playback, seat: str, name: str
) -> Playback:
    """Each decision is saved as it is made."""
    open_ = [
        answer
        for answer in playback.answers
        if any(s.sponsor == seat and s.state != "approved" and not s.former for s in answer.seats)
    ]
    console.say(f"Signing {cycle.name} for the seat {seat} as {name}: {len(open_)} open.")
    for number, answer in enumerate(open_, 1):
        question, record = answer.question, answer.record
        assert record
        console.say("")
        console.say(question.question, f"[{number}/{len(open_)}] {question.question_id}:")
        _show(console, cycle, playback, answer)
        obstacle = signing.obstacle(cycle, answer, signing.shown_evidence(cycle))
        if obstacle:
            console.say(obstacle.message)
        choice = _choose(
            ("object", "skip", "quit") if obstacle else ("approve", "object", "skip", "quit")
        )
        if choice == "quit":
            break
        objection = (
            _reason(_ask("Your reason (empty to skip): ") or "") if choice == "object" else ""
        )
        if choice == "approve" or objection:
            decision = Decision(question.question_id, record.evidence, objection)
            playback = signing.sign(cycle, seat, name, [decision]).playback
            console.say("Objection recorded." if objection else "Approved.")
    return playback


def _show(console: Console, cycle: Cycle, playback: Playback, answer: Answer) -> None:
    lines = [f"Result: {answer.result}, evidence {answer.record and answer.record.evidence}"]
    lines += wording.evidence(answer)
    lines += [f"{e.seat} ({state}): {e.text}" for seat in answer.seats for state, e in seat.entries]
    for since in history.since_signing(cycle.root, playback, answer):
        lines += wording.since_signing(since)
    console.detail("\n".join(lines))


def _choose(choices: tuple[str, ...]) -> str:
    """There is no default, so a stray Enter decides nothing."""
    while True:
        said = _ask(", ".join(f"[{each[0]}]{each[1:]}" for each in choices) + "? ")
        if said is None:
            return "quit"
        for choice in choices:
            if said.lower() in (choice, choice[0]):
                return choice


def _ask(prompt: str) -> str | None:
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline()
    return line.decode(errors="replace").strip() if line else None


def _reason(text: str) -> str:
    return digest.visible(digest.one_line(text))
