"""What several commands find: failing evidence, files out of date, and the gate."""

from collections.abc import Iterator

from xtask.core import digest, errors
from xtask.core.commands import command
from xtask.core.formats import TestRecord
from xtask.core.model import Answer, CycleFiles, Playback, Problem
from xtask.core.outcome import Diagnostic, unmet
from xtask.cycle import closed_record
from xtask.cycle.publish import Draft, Update
from xtask.evidence.shell import CommandFailed
from xtask.judge import gate, judge
from xtask.judge.gate import Facts, Policy, Reason
from xtask.render import changes, render

_DETAILS_SHOWN = 20
_DETAIL_LINES = 40


def failing_evidence(
    playback: Playback, setup_failure: CommandFailed | None, exit_code: int
) -> list[Diagnostic]:
    """An error for all that does not pass. A runner's message is given once."""
    if judge.is_accepted(playback):
        return []
    if setup_failure:
        problem = Problem(f"The setup failed: {setup_failure.summary}", playback.scaffold.file)
        return [Diagnostic(problem, "error", exit_code, setup_failure.output, failing=True)]
    found = []
    shown: set[str] = set()
    for problem, detail in _failures(playback):
        lines = []
        if detail not in shown and len(shown) < _DETAILS_SHOWN:
            shown.add(detail)
            lines = detail.split("\n")[:_DETAIL_LINES]
        found.append(Diagnostic(problem, "error", exit_code, "\n".join(lines), failing=True))
    return found


def out_of_date(draft: Draft, remedy: str = "") -> list[Diagnostic]:
    """An error if a file is not as drafted. `remedy` stands in for the usual command."""
    updates, name = draft.out_of_date, draft.playback.cycle
    if not updates:
        return []
    old, new = updates[-1]
    message = "This is out of date." if old else "This file does not exist."
    if draft.playback.state.label == "closed":
        steps = [command("playback", name)]
        steps += [command("prove", name)] if draft.playback.proof else []
        return [unmet(Problem(f"{message} {closed_record.redo(name, *steps)}", new.path))]
    no_run = not draft.playback.state.is_run
    if len(updates) == 1 and old and new.path == CycleFiles.of(name).document:
        no_run = True
        if render.without_signoffs(old.text) == render.without_signoffs(new.text):
            message = "This is out of date, but only sign-offs changed."
    usual = command("playback", name, "--no-run") if no_run else command("playback", name)
    return [unmet(Problem(f"{message} Run `{remedy or usual}`.", new.path))]


def diff(draft: Draft) -> list[str]:
    """A unified diff from the files on disk to the drafted ones."""
    receipt = CycleFiles.of(draft.playback.cycle).receipt
    # The receipt's diff would only repeat the document's.
    readable = [update for update in draft.out_of_date if update.new.path != receipt]
    return [line for update in readable or draft.out_of_date for line in _unified(update)]


def unmet_gate(facts: Facts, policy: Policy, *, after_a_run: bool) -> list[Diagnostic]:
    """The gate's lines. A run tells of other failures itself. A lacking receipt stands alone."""
    found = gate.as_printed(gate.blockers(facts, policy))
    failures = (Reason.FAILING_QUESTION, Reason.OTHER_FAILURE)
    return [
        Diagnostic(blocker.problem, "gate", errors.UNMET, failing=blocker.reason in failures)
        for blocker in (found if facts.playback.receipt else found[:1])
        if not (after_a_run and blocker.reason is Reason.OTHER_FAILURE)
    ]


def _failures(playback: Playback) -> Iterator[tuple[Problem, str]]:
    scaffold = playback.scaffold.file
    for pin in playback.receipt.files if playback.receipt else ():
        if not pin.sha256:
            yield Problem(f"The pinned file {pin.path} is missing. Restore it.", scaffold), ""
    for answer in playback.answers:
        if answer.result not in ("pass", "manual"):
            yield from _question_failures(answer, scaffold)
    for test in judge.failing_others(playback.receipt):
        yield _test_failure(playback.cycle, test, scaffold)


def _question_failures(answer: Answer, scaffold: str) -> Iterator[tuple[Problem, str]]:
    question, record = answer.question, answer.record
    name = question.question_id
    if record is None:
        return
    if answer.result == "no-evidence":
        why = "all of its tests were skipped" if record.tests else "it has no test or witness"
        remedy = "Give it a test or a witness with `tie`, or say `manual: true`."
        yield Problem(f"{name}: no-evidence, as {why}. {remedy}", scaffold, question.line), ""
    for test in record.tests:
        if test.status not in ("pass", "skipped"):
            yield _test_failure(name, test, scaffold)
    for witness, declared in zip(record.witnesses, question.witnesses, strict=False):
        if witness.status != "pass":
            message = (
                f"{name}: witness `{digest.visible(witness.run)}`: {changes.outcome(witness)}."
            )
            yield Problem(message, scaffold, declared.line), witness.detail
    for pin in record.files:
        if not pin.sha256:
            yield Problem(f"{name}: the file {pin.path} is missing.", scaffold, question.line), ""


def _test_failure(owner: str, test: TestRecord, scaffold: str) -> tuple[Problem, str]:
    state = f"{owner}: test `{digest.visible(test.name)}`: {test.status}"
    if test.status != "missing":
        return Problem(f"{state}.", test.file, test.line), test.detail
    where = f" in {test.file}" if test.file not in ("", test.name) else ""
    return Problem(f"{state}{where}. {test.detail}".rstrip(), scaffold, test.line), ""


def _unified(update: Update) -> list[str]:
    old, new = update

    def lines(text: str) -> list[str]:
        *whole, rest = text.split("\n")
        return [*whole, f"{rest}\n\\ No newline at end of file"] if rest else whole

    hunks = changes.line_diff(lines(old.text) if old else [], lines(new.text), context=3)
    return [f"--- {f'a/{old.path}' if old else '/dev/null'}", f"+++ b/{new.path}", *hunks]
