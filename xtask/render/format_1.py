"""Renders `playback.md` in format 1. Released repositories diff these bytes: change none."""

from functools import cache, partial

from jinja2 import Template

from xtask.core import digest
from xtask.core.commands import command_in_format_1
from xtask.core.formats import MutantRecord, WitnessRecord
from xtask.core.model import Answer, Entry, Playback
from xtask.core.words import plural
from xtask.render import changes, escape, page, templates

_REMARKS = {"untied": " (approved, but not tied to evidence)", "outdated": " (for other evidence)"}


def render(playback: Playback) -> str:
    """The text of `playback.md`. The playback must have a receipt."""
    assert playback.receipt
    return _template().render(
        playback=playback,
        receipt=playback.receipt,
        note=page.GENERATED_NOTE,
        strays_heading=page.STRAYS_HEADING,
        command=command_in_format_1(playback.cycle),
        link=partial(page.link, playback.cycle),
        pinned=partial(page.pinned, playback.cycle),
    )


@cache
def _template() -> Template:
    return templates.load(
        "playback-format-1.md.j2",
        text=escape.text,
        prose=escape.prose,
        code=escape.code,
        fence=escape.fence,
        passages=partial(page.passages_text, escape.spans),
        row=_row,
        test=page.test_text,
        witness=_witness,
        before=page.before_text,
        mutant=_mutant,
        standing=_standing,
        signoff=_signoff,
        said=_entry_text,
        image_type=templates.image_type,
    )


def _row(answer: Answer) -> str:
    """A question's row in the summary table."""
    question, record = answer.question, answer.record
    assert record
    kinds = (("test", record.tests), ("witness", record.witnesses), ("file", record.files))
    counts = [plural(len(records), noun) for noun, records in kinds if records]
    if skipped := sum(test.status == "skipped" for test in record.tests):
        counts[0] += f" ({skipped} skipped)"
    cells = (
        f"`{question.question_id}`",
        escape.prose(question.question, in_table=True),
        f"**{answer.result}**",
        ", ".join(counts) or "none",
    )
    return f"| {' | '.join(cells)} |"


def _witness(witness: WitnessRecord) -> str:
    settings, output = witness.settings, witness.output
    facts = changes.outcome_details(witness)
    if "cwd" in settings:
        facts.append(f"in {escape.code(settings['cwd'])}")
    facts += [f"expecting {escape.code(text)}" for text in settings.get("expect", ())]
    if settings.get("sort"):
        facts.append("lines sorted")
    if "redact" in settings:
        facts.append(plural(len(settings["redact"]), "redaction"))
    if output is None:
        facts.append("output not recorded")
    elif output.omitted or output.clipped:
        facts.append(f"shortened from output with SHA-256 `{output.sha256}`")
    elif not output.lines:
        facts.append("no output")
    return page.witness_text(witness, facts)


def _mutant(mutant: MutantRecord) -> str:
    reasons = [f"because {escape.text(mutant.reason)}"] if mutant.reason else []
    return page.mutant_text(mutant, *reasons)


# Two seats that sign on two branches both render this page. So that it merges, a seat's state has
# lines of its own, below a line with its name that never changes, and what any signature changes
# it changes in the same way.


def _standing(playback: Playback) -> str:
    """The summary of sign-offs: for each seat, its questions by state."""
    lines = [
        f"- {_seat_name(seat)}\n  "
        + "; ".join(f"**{state}** {', '.join(names)}" for state, names in sorted(states.items()))
        for seat, states in page.ids_by_state(playback).items()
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
            line = escape.code(page.paste_line(seat.sponsor, answer.record.reference))
            lines.append(f"  - {pending}To approve: {line}")
    return escape.quote("\n\n".join([*parts, "\n".join(lines)]))


def _seat_name(seat: str) -> str:
    return f"{escape.text(seat) or 'No seat'}:"


def _entry_text(entry: Entry) -> str:
    words = escape.text(entry.text) or "(no text)"
    return f"{words}, evidence `{entry.reference.evidence}`" if entry.reference.evidence else words
