"""`method check`."""

from collections.abc import Iterator
from contextlib import suppress

from xtask.cli import as_json, change_view, github
from xtask.cli.invocation import Invocation
from xtask.commands.check import Checked, check
from xtask.core import errors
from xtask.core.model import Problem
from xtask.core.outcome import Outcome
from xtask.render import card, escape, markdown_card


def run(invocation: Invocation) -> None:
    args, console = invocation.args, invocation.console
    checked = check(
        invocation.workspace,
        invocation.options,
        seconds=args.budget,
        jobs=args.jobs,
        allow_untied=args.allow_untied,
    )
    change = checked.change
    change_view.show_card(console, change, list(_closing_lines(checked)))
    for outcome in checked.cycles:
        if outcome.value:
            invocation.record(outcome.value.playback)
        invocation.tell(outcome)
    invocation.extra["change"] = as_json.change(change, checked.judged)
    change_view.show_all_since(console, checked.judged)
    if args.gate:
        invocation.tell(Outcome("", None, checked.judged.unmet))
        console.result("The gate is not met." if invocation.exit_code else "The gate is met.")
    elif any(finding.is_against_the_author for finding in change.findings):
        invocation.exit_code = errors.worst(invocation.exit_code, errors.UNMET)
    if github.active():
        for finding in change.findings:
            said = f"{finding.kind}: {finding.name}".rstrip(": ") + f". {card.explanation(finding)}"
            level = "error" if finding.is_against_the_author else "warning"
            problem = Problem(said, finding.file, finding.line)
            console.raw(
                github.annotation(level, problem, invocation.workspace.root), aside=args.json
            )
        with suppress(OSError):
            github.add_to_summary(_for_the_summary(checked))


def _for_the_summary(checked: Checked) -> str:
    proofs = {
        (outcome.cycle, answer.question.question_id): answer.proof.verdict
        for outcome in checked.cycles
        for answer in (outcome.value.playback.answers if outcome.value else ())
        if answer.proof
    }
    facts, _, since = checked.judged
    opening = [f"### {escape.on_a_forge(card.verdict(checked.change))}"]
    opening += map(escape.on_a_forge, card.for_sponsors(facts))
    return markdown_card.render(opening, checked.change, facts, since, proofs)


def _closing_lines(checked: Checked) -> Iterator[str]:
    for outcome in (outcome for outcome in checked.cycles if outcome.value):
        assert outcome.value
        for answer in outcome.value.playback.answers:
            states = [
                answer.result or "not recorded",
                *([answer.proof.verdict] if answer.proof else []),
            ]
            name = f"{outcome.cycle}/{answer.question.question_id}"
            yield f"{name}, {' and '.join(states)}: {answer.question.question}"
    yield from card.for_sponsors(checked.judged.facts)
