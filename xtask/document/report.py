"""Renders the sponsors' report: one HTML file that makes no outside request."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xtask.core import digest
from xtask.core.commands import command_on_page
from xtask.core.model import Answer, CycleFiles, Playback, Problem, SinceSigning
from xtask.document import changes, gate, generated, judge, templates
from xtask.document.page import paste_line

# How a cycle can stand, most urgent first. Each has a sign, so that none is told by colour alone.
STANDINGS = {
    "unreadable": "?",
    "failing": "✕",
    "objected": "!",
    "stale": "~",
    "outdated": "↻",
    "passing": "○",
    "signed": "✓",
}


class Page(NamedTuple):
    """What the report shows of one cycle.

    `unusable` says why the receipt is not to be relied on, and `page_differs` why `playback.md`
    is not. `images` are by path. `commit` is a closed cycle's, if history has it.
    """

    playback: Playback
    unusable: Problem | None
    since: Mapping[str, Sequence[SinceSigning]]
    images: Mapping[str, bytes]
    page_differs: Problem | None = None
    commit: str = ""


class Unreadable(NamedTuple):
    """A cycle whose files could not be read, and why."""

    cycle: str
    problems: tuple[Problem, ...]


def render(pages: Sequence[Page], unreadable: Sequence[Unreadable]) -> str:
    """The HTML of the report."""
    template = templates.load(
        "report.html.j2",
        visible=digest.visible,
        waiting=_waiting,
        standing=_standing,
        data_url=_data_url,
        image_type=templates.image_type,
        output_lines=changes.output_lines,
    )
    style, script = (templates.asset(name) for name in ("report.css", "report.js"))
    standings = {page.playback.cycle: _standing(page) for page in pages}
    standings |= {failure.cycle: "unreadable" for failure in unreadable}
    seats = sorted({seat for page in pages for seat in page.playback.scaffold.sponsors})
    html = template.render(
        pages=pages,
        unreadable=unreadable,
        standings=dict(sorted(standings.items())),
        anchors={name: f"c{number}" for number, name in enumerate(sorted(standings), 1)},
        signs=STANDINGS,
        seats=seats,
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; "
        f"style-src {_policy_hash(style)}; script-src {_policy_hash(script)}",
        mutants=generated,
        paste_line=paste_line,
        command=command_on_page,
        line_diff=changes.line_diff,
        files_of=CycleFiles.of,
    )
    return digest.visible(html, lines=True)


def _standing(page: Page) -> str:
    playback = page.playback
    states = {seat.state for answer in playback.answers for seat in answer.seats if seat.counts}
    if judge.is_accepted(playback) and not (page.unusable or page.page_differs):
        return "passing" if gate.unmet(playback, allow_untied=False) else "signed"
    if (playback.receipt and not judge.holds(playback)) or gate.proof_failures(playback):
        return "failing"
    if "withheld" in states:
        return "objected"
    if page.unusable:
        return "stale"
    if "outdated" in states:
        return "outdated"
    if gate.unmet(playback, allow_untied=playback.closed):
        return "passing"
    return "stale" if page.page_differs else "signed"


def _waiting(answer: Answer) -> list[str]:
    """The seats that have not yet approved a question."""
    return [seat.sponsor for seat in answer.seats if not seat.former and seat.state != "approved"]


def _data_url(data: bytes, path: str) -> str:
    return f"data:{templates.image_type(path)};base64,{base64.b64encode(data).decode()}"


def _policy_hash(text: str) -> str:
    """The hash by which a Content Security Policy allows an inline style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
