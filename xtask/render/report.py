"""Renders the sponsors' report: one HTML file that makes no outside request."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup, escape

from xtask.core import digest, limits, model
from xtask.core.commands import command_on_page
from xtask.core.findings import Finding
from xtask.core.formats import IMPORT, Helper, QuestionRecord, TestRecord, WitnessRecord
from xtask.core.model import NAME_PLACEHOLDER, Answer, CycleFiles, CycleState, Playback, Seat
from xtask.judge import doubts, gate, judge, proofs
from xtask.judge.doubts import Doubt
from xtask.judge.gate import Blocker, Reason
from xtask.parsing.groups import grouped
from xtask.render import card, changes, generated, highlight, report_change, templates
from xtask.render.page import paste_line
from xtask.render.report_change import Change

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
# The blockers that are listed for the author, as no question shows them.
_PROOF = {Reason.PROOF_FAILED, Reason.PROOF_FORMAT, Reason.PROOF_LACKING}
_INCOMPLETE = {*_PROOF, Reason.UNCOVERED, Reason.STRAY}
# Source of more characters than this stands in the report only once.
_SHORT = 400


class Page(NamedTuple):
    """What the report shows of one cycle.

    `images` are by path. `sources`, `failures` and `screenshots` (PNG, in base64) are empty where
    they are not at hand. `commit` is a closed cycle's, if history has it. The `findings` about it
    are those of the change. If it `is_checked`, its proof is the one that `check` made.
    """

    playback: Playback
    blockers: Sequence[Blocker]
    since: Mapping[str, Sequence[model.SinceSigning]]
    images: Mapping[str, bytes]
    sources: Mapping[Helper | TestRecord, Sequence[str]]
    failures: Mapping[TestRecord, str]
    screenshots: Mapping[TestRecord, str]
    setup_failure: str
    commit: str
    findings: Sequence[Finding]
    is_checked: bool
    is_merged: bool

    @property
    def is_stale(self) -> bool:
        return any(blocker.reason is Reason.STALE_RECEIPT for blocker in self.blockers)


class Unreadable(NamedTuple):
    """A cycle whose files could not be read, and why."""

    cycle: str
    problems: tuple[model.Problem, ...]


def render(
    project: str, change: Change | None, pages: Sequence[Page], unreadable: Sequence[Unreadable]
) -> str:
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
        doubt=_doubt,
        doubted=_doubted,
        hindrance=_hindrance,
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
    seats = {seat for page in pages for seat in page.playback.scaffold.sponsors}
    seats |= {seat.sponsor for seat in change.facts.seats} if change else set()
    html = template.render(
        project=project,
        change=change,
        pages=[page._replace(playback=_as_shown(page)) for page in pages],
        unreadable=unreadable,
        standings=dict(sorted(standings.items())),
        signs=STANDINGS,
        seats=sorted(seats),
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; "
        f"style-src {_policy_hash(style)}; script-src {_policy_hash(script)}",
        mutants=generated,
        paste_line=paste_line,
        placeholder=NAME_PLACEHOLDER,
        signing=_signing,
        signing_the_change=report_change.signing,
        card=card,
        diff_lines=limits.SHOWN_DIFF_LINES,
        shown_once=shown_once,
        line_diff=changes.line_diff,
        files_of=CycleFiles.of,
    )
    return digest.visible(html, lines=True)


def _as_shown(page: Page) -> Playback:
    """No seat is pending where nobody waits for it. A merged cycle's reviews stay on the forge."""
    playback = judge.as_asked(page.playback)
    settled = tuple(map(judge.without_pending, playback.answers))
    return playback._replace(answers=settled) if page.is_merged else playback


def _standing(page: Page) -> str:
    """The first that fits. What an outcome waives does not count."""
    playback, is_short = page.playback, bool(page.playback.scaffold.outcome)
    reasons = {blocker.reason for blocker in page.blockers}
    kinds = {finding.kind for finding in page.findings}
    is_failing = reasons & {Reason.FAILING_QUESTION, Reason.OTHER_FAILURE} or "failing" in kinds
    # What else a check's proof lacks is a finding of the change, which a sponsor may approve.
    is_unproven = not (page.is_checked or page.is_merged) and any(proofs.failures(playback))
    fitting = {
        "failing": not is_short and is_failing,
        # Also in format 1, where that does not hold the gate.
        "unproven": not is_short and (is_unproven or kinds & {"hollow", "unproven"}),
        "objected": Reason.OBJECTION in reasons,
        "stale": page.is_stale or reasons == {Reason.STALE_PAGE},
        "incomplete": reasons & _INCOMPLETE or kinds,
        "outdated": any(b.seat and b.seat.state == "outdated" for b in page.blockers),
        "short": is_short and reasons,
        "passing": reasons,
        "signed": playback.state is not CycleState.CLOSED,
    }
    return next((standing for standing, fits in fitting.items() if fits), "closed")


def _for_the_author(page: Page) -> list[str]:
    reasons = {Reason.STALE_RECEIPT, Reason.STALE_PAGE, *_INCOMPLETE}
    points = [b.problem.message for b in gate.as_printed(page.blockers) if b.reason in reasons]
    return points + [f"{f.file}: {f.message}" for f in page.findings if f.kind == "unchecked"]


def _doubt(page: Page, answer: Answer) -> Doubt | None:
    return doubts.of(page.playback, answer, page.findings, is_checked=page.is_checked)


def _doubted(page: Page) -> str:
    """What follows a tally of results, as in `2 pass, but 1 hollow`."""
    found = filter(None, (_doubt(page, answer) for answer in page.playback.answers))
    tally = templates.tally(doubt.kind for doubt in found)
    return tally and f", but {tally}"


def _hindrance(page: Page, answer: Answer) -> str:
    """What the author must do before a question is put to its seats, if anything."""
    if page.is_stale:
        return "This cannot be approved until the author has run it again."
    if answer.result not in ("pass", "manual"):
        return "This cannot be approved until the author makes it pass."
    if (doubt := _doubt(page, answer)) and doubt.holds_the_gate:
        return f"No approval meets the gate while this question is {doubt.kind}."
    return ""


def _waiting(page: Page, answer: Answer) -> list[Seat]:
    """The seats that the gate waits for on a question."""
    own = (b for b in page.blockers if b.answer and b.answer.question is answer.question)
    return [
        blocker.seat for blocker in gate.as_printed(own) if blocker.seat and not blocker.seat.former
    ]


def _typed_objections(seat: Seat) -> list[int]:
    """The lines of the sign-off file that would outweigh the seat's approval."""
    return [entry.line for state, entry in seat.entries if state == "withheld" and not entry.file]


def _helpers(page: Page, record: QuestionRecord) -> list[tuple[str, Helper]]:
    """Each helper with its title. The imports come last, and those of one statement as one."""
    helpers = sorted(record.helpers, key=lambda helper: helper.name.startswith(IMPORT))
    titled = []
    for first, *alike in grouped(((h.file, *page.sources[h]), h) for h in helpers).values():
        names = ", ".join(f"`{helper.name}`" for helper in (first, *alike))
        titled.append((f"{names} in {first.file}" if alike else first.title, first))
    return titled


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
        escape(first) + Markup().join(code.format(next(rest), text) for text in more)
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
