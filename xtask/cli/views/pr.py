"""`method pr`."""

import os
import re
from contextlib import suppress

from xtask.cli import as_json, change_view, github
from xtask.cli.invocation import Invocation
from xtask.commands import pr
from xtask.core.errors import Refusal
from xtask.core.model import Problem
from xtask.core.outcome import Outcome, warnings
from xtask.forge import pulls, runs
from xtask.forge.api import Api, Forbidden, ForgeError
from xtask.forge.comment import Comment
from xtask.inputs.check_result import CheckResult
from xtask.render import card, markdown_card


def run(invocation: Invocation) -> None:
    args, api = invocation.args, Api(os.environ)
    pull, comment = pulls.read(api, args.number), Comment(api, args.number)
    with pr.head_of(invocation.root, pull, args.trust) as head:
        try:
            result = CheckResult(invocation.folder / args.result)
            change, judged, proofs = head.judge(result, is_queued=github.is_in_a_merge_queue())
        except Refusal as refusal:
            # What it says of an earlier change must not stand for this one.
            if comment.is_of_another(head.change):
                causes = (problem.message for problem in refusal.problems)
                with suppress(ForgeError):
                    comment.keep(head.change, markdown_card.of_a_failure(causes))
            raise
    change_view.show_card(invocation.console, change, list(card.for_sponsors(judged.facts)))
    for cycle in judged.facts.cycles:
        name = cycle.playback.cycle
        invocation.record(cycle.playback)
        invocation.tell(Outcome(name, None, judged.unmet_by(name)))
    invocation.extra["change"] = as_json.change(change, judged)
    invocation.tell(Outcome("", None, judged.unmet))

    opening = markdown_card.of_the_gate(change, judged.facts, judged.blockers)
    markdown = markdown_card.render(opening, change, judged.facts, judged.since, proofs, _link())
    with suppress(OSError):
        github.add_to_summary(markdown)
    try:
        comment.keep(change.id, markdown)
    except Forbidden:
        lack = "The token cannot write, as in a fork's pull request, so the comment is not kept."
        _warn(invocation, f"{lack} The card is in the step summary.")
    if not invocation.exit_code and (run_id := _run_id()):
        try:
            runs.rerun_failures(api, run_id)
        except ForgeError as error:
            remedy = "If an earlier run on this commit failed, run its `gate` job again."
            _warn(invocation, f"{remedy} That could not be done from here. {error}")
    invocation.console.result(
        "The gate is not met." if invocation.exit_code else "The gate is met."
    )


def _warn(invocation: Invocation, message: str) -> None:
    invocation.tell(Outcome("", None, warnings([Problem(message)])))


def _run_id() -> int:
    number = os.environ.get("GITHUB_RUN_ID", "")
    return int(number) if github.active() and number.isdecimal() else 0


def _link() -> str:
    server, name = (os.environ.get(f"GITHUB_{key}", "") for key in ("SERVER_URL", "REPOSITORY"))
    url = f"{server}/{name}/actions/runs/{_run_id()}"
    is_known = _run_id() and re.fullmatch(r"https?://[\w.:/-]+", url)
    return f"The report is attached to [this run]({url})." if is_known else ""
