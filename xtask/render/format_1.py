"""Renders `playback.md` in format 1. Released repositories diff these bytes: change none."""

import posixpath
from collections.abc import Sequence
from functools import cache
from urllib.parse import quote

from jinja2 import Template

from xtask.core import digest
from xtask.core.commands import command_in_format_1
from xtask.core.formats import MutantRecord, Pin, TestRecord, WitnessRecord
from xtask.core.model import Answer, CycleFiles, Entry, Passage, Playback
from xtask.render import changes, escape, templates
from xtask.render.page import GENERATED_NOTE, STRAYS_HEADING, paste_line

_REMARKS = {"untied": " (approved, but not tied to evidence)", "outdated": " (for other evidence)"}


def render(playback: Playback) -> str:
    """The text of `playback.md`. The playback must have a receipt."""
    assert playback.receipt
    folder = CycleFiles.of(playback.cycle).folder

    def link(path: str) -> str:
        return quote(posixpath.relpath(f"/{path}", f"/{folder}"), errors="surrogateescape")

    def pinned(pin: Pin) -> str:
        if not pin.sha256:
            return f"**missing**: {escape.code(pin.path)}"
        return f"[{escape.code(pin.path)}]({link(pin.path)}), SHA-256 `{pin.sha256[:12]}`"

    return _template().render(
        playback=playback,
        receipt=playback.receipt,
        note=GENERATED_NOTE,
        strays_heading=STRAYS_HEADING,
        command=command_in_format_1(playback.cycle),
        link=link,
        pinned=pinned,
    )


@cache
def _template() -> Template:
    return templates.load(
        "playback-format-1.md.j2",
        text=escape.text,
        prose=escape.prose,
        code=escape.code,
        fence=escape.fence,
        passages=_passages,
        row=_row,
        test=_test,
        witness=_witness,
        before=_before,
        mutant=_mutant,
        standing=_standing,
        signoff=_signoff,
        said=_entry_text,
        image_type=templates.image_type,
    )


def _passages(passages: Sequence[Passage]) -> str:
    written = ""
    for previous, passage in zip((None, *passages), passages, strict=False):
        if previous:
            written += "\n" if previous.kind == passage.kind == "item" else "\n\n"
        if passage.kind == "code":
            written += escape.fence(passage.text.split("\n"))
        elif passage.kind == "item":
            written += f"- {escape.spans(passage.spans)}"
        else:
            written += escape.spans(passage.spans)
    return written


def _row(answer: Answer) -> str:
    """A question's row in the summary table."""
    question, record = answer.question, answer.record
    assert record
    kinds = (("test", record.tests), ("witness", record.witnesses), ("file", record.files))
    counts = [templates.plural(len(records), noun) for noun, records in kinds if records]
    if skipped := sum(test.status == "skipped" for test in record.tests):
        counts[0] += f" ({skipped} skipped)"
    cells = (
        f"`{question.question_id}`",
        escape.prose(question.question, in_table=True),
        f"**{answer.result}**",
        ", ".join(counts) or "none",
    )
    return f"| {' | '.join(cells)} |"


def _test(test: TestRecord) -> str:
    where = f" in {escape.code(test.file)}" if test.file not in ("", test.name) else ""
    return f"**{test.status}**: {escape.code(test.name)}{where}"


def _witness(witness: WitnessRecord) -> str:
    """The rest of the line that opens with "Witness", then the command and its output."""
    settings, output = witness.settings, witness.output
    facts = [f"**{witness.status}**", *changes.outcome_details(witness)]
    if "cwd" in settings:
        facts.append(f"in {escape.code(settings['cwd'])}")
    facts += [f"expecting {escape.code(text)}" for text in settings.get("expect", ())]
    if settings.get("sort"):
        facts.append("lines sorted")
    if "redact" in settings:
        facts.append(templates.plural(len(settings["redact"]), "redaction"))
    if output is None:
        facts.append("output not recorded")
    elif output.omitted or output.clipped:
        facts.append(f"shortened from output with SHA-256 `{output.sha256}`")
    elif not output.lines:
        facts.append("no output")
    first, *more = witness.run.split("\n")
    session = [f"$ {first}", *(f"> {line}" for line in more), *changes.output_lines(witness)]
    return f"{', '.join(facts)}\n\n{escape.fence(session, 'console')}"


def _before(before: WitnessRecord, now: WitnessRecord) -> str:
    """How a witness at the base commit compares with the same witness now."""
    if before == now:
        return "At the base commit it gave the same."
    summary = f"At the base commit: {changes.outcome(before)}."
    diff = changes.line_diff(changes.output_lines(before), changes.output_lines(now))
    if diff:
        return f"{summary} Its output then (`-`) and now (`+`):\n\n{escape.fence(diff, 'diff')}"
    return f"{summary} Its output was {'the same' if before.output == now.output else 'different'}."


def _mutant(mutant: MutantRecord) -> str:
    summary = f"**{mutant.status}**: a change to {escape.code(mutant.file)}"
    if mutant.question_id:
        summary += f", aimed at `{mutant.question_id}`"
    if mutant.killed_by:
        summary += f", by {', '.join(map(escape.code, mutant.killed_by[:5]))}"
    if len(mutant.killed_by) > 5:
        summary += f" and {len(mutant.killed_by) - 5} more"
    if mutant.reason:
        summary += f", because {escape.text(mutant.reason)}"
    lines = [
        f"{sign}{line}"
        for sign, text in (("-", mutant.find), ("+", mutant.replace))
        for line in text.removesuffix("\n").split("\n")
    ]
    return f"{summary}\n\n{escape.fence(lines, 'diff')}"


# Two seats that sign on two branches both render this page. So that it merges, a seat's state has
# lines of its own, below a line with its name that never changes, and what any signature changes
# it changes in the same way.


def _standing(playback: Playback) -> str:
    """The summary of sign-offs: for each seat, its questions by state."""
    ids: dict[str, dict[str, list[str]]] = {seat: {} for seat in playback.scaffold.sponsors}
    for answer in playback.answers:
        for seat in answer.seats:
            if seat.counts:
                in_state = ids.setdefault(seat.sponsor, {}).setdefault(seat.state, [])
                in_state.append(f"`{answer.question.question_id}`")
    lines = [
        f"- {_seat_name(seat)}\n  "
        + "; ".join(f"**{state}** {', '.join(names)}" for state, names in sorted(states.items()))
        for seat, states in ids.items()
        if states
    ]
    return escape.quote("Sign-offs:\n\n" + "\n".join(lines))


def _signoff(answer: Answer) -> str:
    """The quote below a question, with each seat's entries and the line to paste."""
    assert answer.record
    name, evidence = answer.question.question_id, answer.record.evidence
    parts = [f"**Sign-off** for `{name}`, evidence `{evidence}`"]
    if not any(seat.entries for seat in answer.seats):
        slots = " / ".join(f"{seat.sponsor}: ___" for seat in answer.seats)
        parts.append(escape.fence(escape.box(digest.visible(slots))))
    parts.append(f"Sponsors answer under `## {name}` in the sign-off file.")
    lines = []
    for seat in answer.seats:
        lines.append(f"- {_seat_name(seat.sponsor)}")
        for state, entry in seat.entries:
            verdict = f"**{state}**{_REMARKS.get(state, '')}"
            if seat.former and state != "withheld":
                verdict = "**not counted** (no seat here)"
            lines.append(f"  - {verdict}: {_entry_text(entry)}")
        if not seat.former and seat.state != "approved":
            pending = "**pending**. " if seat.state == "pending" else ""
            line = escape.code(paste_line(seat.sponsor, answer.record.reference))
            lines.append(f"  - {pending}To approve: {line}")
    return escape.quote("\n\n".join([*parts, "\n".join(lines)]))


def _seat_name(seat: str) -> str:
    return f"{escape.text(seat) or 'No seat'}:"


def _entry_text(entry: Entry) -> str:
    words = escape.text(entry.text) or "(no text)"
    return f"{words}, evidence `{entry.reference.evidence}`" if entry.reference.evidence else words
