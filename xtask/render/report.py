"""Renders the sponsors' report: one HTML file that makes no outside request."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup, escape

from xtask.core import digest
from xtask.core.commands import command_on_page
from xtask.core.formats import IMPORT, Helper, QuestionRecord, TestRecord, WitnessRecord
from xtask.core.model import (
    NAME_PLACEHOLDER,
    Answer,
    CycleFiles,
    Playback,
    Problem,
    Seat,
    SinceSigning,
)
from xtask.judge import gate, judge, proofs
from xtask.render import changes, generated, highlight, templates
from xtask.render.page import paste_line

# How a cycle can stand, most urgent first. Each has a sign, so that none is told by colour alone.
STANDINGS = {
    "unreadable": ("?", "its files have an error"),
    "failing": ("✕", "evidence fails or is lacking"),
    "unproven": ("≠", "its proof failed"),
    "objected": ("!", "a sponsor withholds"),
    "stale": ("~", "must be run again"),
    "incomplete": ("…", "its author has more to do"),
    "outdated": ("↻", "changed since signing"),
    "short": ("◐", "falls short, and waits for sign-off"),
    "passing": ("○", "waits for sign-off"),
    "signed": ("✓", "meets the gate"),
    "closed": ("■", "a record of its commit"),
}
# Source of more characters than this stands in the report only once.
_SHORT = 400


class Page(NamedTuple):
    """What the report shows of one cycle.

    `unusable` says why the receipt is not to be relied on, and `page_differs` why `playback.md`
    is not. `images` are by path. `sources` and `failures` are empty where they are not at hand.
    `commit` is a closed cycle's, if history has it.
    """

    playback: Playback
    unusable: Problem | None
    page_differs: Problem | None
    since: Mapping[str, Sequence[SinceSigning]]
    images: Mapping[str, bytes]
    sources: Mapping[Helper | TestRecord, Sequence[str]]
    failures: Mapping[TestRecord, str]
    setup_failure: str
    commit: str


class Unreadable(NamedTuple):
    """A cycle whose files could not be read, and why."""

    cycle: str
    problems: tuple[Problem, ...]


def render(project: str, pages: Sequence[Page], unreadable: Sequence[Unreadable]) -> str:
    """The HTML of the report."""
    template = templates.load(
        "report.html.j2",
        visible=digest.visible,
        anchor=_anchor,
        inline=_inline,
        results=templates.results,
        signoffs=templates.signoffs,
        for_the_author=_for_the_author,
        waiting=_waiting,
        typed_objections=_typed_objections,
        helpers=_helpers,
        highlighted=highlight.code,
        facts=_facts,
        data_url=_data_url,
        image_type=templates.image_type,
        output_lines=changes.output_lines,
    )
    places: dict[str, str] = {}

    def shown_once(lines: Sequence[str]) -> tuple[str, bool]:
        """The id of a long text, and whether it is to be shown here."""
        text = "\n".join(lines)
        if len(text) <= _SHORT:
            return "", True
        is_first = text not in places
        return places.setdefault(text, f"/source/{len(places)}"), is_first

    style, script = (templates.asset(name) for name in ("report.css", "report.js"))
    standings = {page.playback.cycle: _standing(page) for page in pages}
    standings |= {failure.cycle: "unreadable" for failure in unreadable}
    html = template.render(
        project=project,
        pages=pages,
        unreadable=unreadable,
        standings=dict(sorted(standings.items())),
        signs=STANDINGS,
        seats=sorted({seat for page in pages for seat in page.playback.scaffold.sponsors}),
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; "
        f"style-src {_policy_hash(style)}; script-src {_policy_hash(script)}",
        mutants=generated,
        paste_line=paste_line,
        placeholder=NAME_PLACEHOLDER,
        signing=_signing,
        shown_once=shown_once,
        line_diff=changes.line_diff,
        files_of=CycleFiles.of,
    )
    return digest.visible(html, lines=True)


def _standing(page: Page) -> str:
    """The first that fits. What an outcome waives does not count."""
    playback, is_short = page.playback, bool(page.playback.scaffold.outcome)
    answers = playback.answers[-1:] if is_short else playback.answers
    states = {seat.state for answer in answers for seat in answer.seats if seat.counts}
    is_met = not gate.unmet(
        playback,
        allow_untied=playback.state.label == "closed",
        results=playback.state.label != "closed",
    )
    fitting = {
        "failing": playback.receipt and not (is_short or judge.holds(playback)),
        "unproven": not is_short and any(proofs.failures(playback)),
        "objected": "withheld" in states,
        "stale": page.unusable or (page.page_differs and is_met),
        "incomplete": gate.for_the_author(playback),
        "outdated": "outdated" in states,
        "short": is_short and not is_met,
        "passing": not is_met,
        "signed": playback.state.label != "closed",
    }
    return next((standing for standing, fits in fitting.items() if fits), "closed")


def _for_the_author(page: Page) -> list[str]:
    problems = [page.unusable or page.page_differs, *gate.for_the_author(page.playback)]
    return [problem.message for problem in problems if problem]


def _waiting(playback: Playback, answer: Answer) -> list[Seat]:
    """The seats that the gate waits for on a question."""
    if playback.scaffold.outcome and answer is not playback.answers[-1]:
        return []
    settled = ("approved", "untied") if playback.state.label == "closed" else ("approved",)
    return [seat for seat in answer.seats if not seat.former and seat.state not in settled]


def _typed_objections(seat: Seat) -> list[int]:
    """The lines of the sign-off file that would outweigh the seat's approval."""
    return [entry.line for state, entry in seat.entries if state == "withheld" and not entry.file]


def _helpers(page: Page, record: QuestionRecord) -> list[tuple[str, Helper]]:
    """Each helper with its title. The imports come last, and those of one statement as one."""
    by_source: dict[object, list[Helper]] = {}
    for helper in sorted(record.helpers, key=lambda own: own.name.startswith(IMPORT)):
        by_source.setdefault((helper.file, *page.sources[helper]), []).append(helper)
    return [
        (
            f"{', '.join(f'`{h.name}`' for h in own)} in {own[0].file}"
            if own[1:]
            else own[0].title,
            own[0],
        )
        for own in by_source.values()
    ]


def _facts(witness: WitnessRecord) -> list[Markup]:
    """What shaped a witness's output. The author's own text in it may hold backticks."""
    literals: list[str] = []

    def kept_aside(text: str) -> str:
        literals.append(text)
        return "\0"

    facts, rest = changes.witness_facts(witness, kept_aside), iter(literals)
    pieces = (fact.replace("`", "").split("\0") for fact in facts)
    code = Markup("<code>{}</code>{}")
    return [
        escape(first) + Markup().join(code.format(next(rest), own) for own in more)
        for first, *more in pieces
    ]


def _signing(cycle: str, question_id: str, seat: str) -> tuple[str, str]:
    """What stands before and after the ids in a seat's command."""
    ids = "-IDS-GO-HERE" if question_id.startswith("-") else "IDS-GO-HERE"
    before, _, after = command_on_page("sign", cycle, ids, "--as", seat).rpartition(ids)
    return before, after


def _anchor(cycle: str) -> str:
    """A cycle's id in the page, as JavaScript's `encodeURIComponent` would write its name."""
    return quote(cycle, safe="!'()*", errors="surrogateescape")


def _inline(message: str) -> Markup:
    """One of our messages, with what it has in backticks as code."""
    parts = map(escape, message.split("`"))
    return Markup().join(
        Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in enumerate(parts)
    )


def _data_url(data: bytes, path: str) -> str:
    return f"data:{templates.image_type(path)};base64,{base64.b64encode(data).decode()}"


def _policy_hash(text: str) -> str:
    """The hash by which a Content Security Policy allows an inline style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
