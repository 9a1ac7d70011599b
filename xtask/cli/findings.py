"""Tells the user what a run found: failing evidence, files out of date, and the gate."""

from collections.abc import Iterator

from xtask.cli.invocation import Invocation
from xtask.core import digest, errors
from xtask.core.model import Playback, Problem, TestRecord
from xtask.cycles import publish
from xtask.cycles.pipeline import Run
from xtask.cycles.publish import Draft, Update
from xtask.cycles.workspace import Cycle, command
from xtask.document import changes, gate, judge, render

_DETAILS_SHOWN = 20


def evidence(invocation: Invocation, run: Run, playback: Playback, exit_code: int) -> None:
    """Failure details are for the console only, and this is where they go."""
    if run.evidence and run.evidence.setup_failure:
        summary, _, said = run.evidence.setup_failure.partition("\n")
        invocation.fail(exit_code, Problem(f"The setup failed: {summary}", playback.scaffold.file))
        invocation.console.detail(said)
        return
    shown: set[str] = set()
    for problem, detail in _failures(playback):
        invocation.fail(exit_code, problem)
        if detail not in shown and len(shown) < _DETAILS_SHOWN:
            invocation.console.detail("\n".join(detail.split("\n")[:40]))
            shown.add(detail)


def out_of_date(invocation: Invocation, cycle: Cycle, draft: Draft, mend: str = "") -> list[str]:
    """Prints the diff and the command that mends it. Returns the diff."""
    updates = publish.out_of_date(cycle, draft)
    if not updates:
        return []
    old, new = updates[-1]
    # The receipt's diff would only repeat the document's.
    readable = [each for each in updates if each.new.path != cycle.paths.receipt] or updates
    lines = [line for each in readable for line in _unified(each)]
    invocation.console.diff(lines)
    message = "This is out of date." if old else "This file does not exist."
    no_run = cycle.scaffold.frozen
    if len(updates) == 1 and old and new.path == cycle.paths.document:
        no_run = True
        if render.without_signoffs(old.text) == render.without_signoffs(new.text):
            message = "This is out of date, but only sign-offs changed."
    mend = mend or command("playback", cycle.name, *["--no-run"] * no_run)
    invocation.fail(errors.UNMET, Problem(f"{message} Run `{mend}`.", new.path))
    return lines


def the_gate(invocation: Invocation, playback: Playback, *, among_many: bool) -> None:
    results = not (among_many and playback.scaffold.frozen)
    points = gate.unmet(playback, allow_untied=invocation.args.allow_untied, results=results)
    invocation.fail(errors.UNMET if points else errors.OK, *points, label="gate:")


def _failures(playback: Playback) -> Iterator[tuple[Problem, str]]:
    scaffold = playback.scaffold.file

    def of_test(owner: str, test: TestRecord) -> tuple[Problem, str]:
        message = f"{owner}: test `{digest.visible(test.name)}`: {test.status}."
        if test.status == "missing":
            where = f" in {test.file}" if test.file not in ("", test.name) else ""
            return Problem(
                f"{message[:-1]}{where}. {test.detail}".rstrip(), scaffold, test.line
            ), ""
        return Problem(message, test.file, test.line), test.detail

    for pin in playback.receipt.files if playback.receipt else ():
        if not pin.sha256:
            yield Problem(f"The pinned file {pin.path} is missing. Restore it.", scaffold), ""
    for answer in playback.answers:
        question, record = answer.question, answer.record
        name = question.question_id
        if record is None or answer.result in ("pass", "manual"):
            continue
        if answer.result == "no-evidence":
            why = "all of its tests were skipped" if record.tests else "it has no test or witness"
            remedy = "Give it `tests` or a `witness`, or say `manual: true`."
            yield Problem(f"{name}: no-evidence, as {why}. {remedy}", scaffold, question.line), ""
        yield from (of_test(name, t) for t in record.tests if t.status not in ("pass", "skipped"))
        for witness, declared in zip(record.witnesses, question.witnesses, strict=False):
            if witness.status != "pass":
                message = (
                    f"{name}: witness `{digest.visible(witness.run)}`: {changes.outcome(witness)}."
                )
                yield Problem(message, scaffold, declared.line), witness.detail
        for pin in (each for each in record.files if not each.sha256):
            yield Problem(f"{name}: the file {pin.path} is missing.", scaffold, question.line), ""
    yield from (of_test(playback.cycle, test) for test in judge.failing_others(playback.receipt))


def _unified(update: Update) -> list[str]:
    old, new = update

    def lines(text: str) -> list[str]:
        *whole, rest = text.split("\n")
        return [*whole, f"{rest}\n\\ No newline at end of file"] if rest else whole

    hunks = changes.line_diff(lines(old.text) if old else [], lines(new.text), context=3)
    return [f"--- {f'a/{old.path}' if old else '/dev/null'}", f"+++ b/{new.path}", *hunks]
