"""Renders `playback.md` in its receipt's format, and recognises one that we rendered."""

import re

from xtask.core.formats import Reference
from xtask.core.model import Playback
from xtask.render import format_1, page
from xtask.render.page import FORMAT_NOTE, GENERATED_NOTE, STRAYS_HEADING, UPGRADE_NOTE

_RENDERERS = {1: format_1.render, 2: page.render, 3: page.render}


def render(playback: Playback) -> str:
    """The text of `playback.md`. The playback must have a receipt."""
    assert playback.receipt
    body = _RENDERERS[playback.receipt.format](playback)
    header = playback.scaffold.header.rstrip()
    return f"{header}\n\n{body}" if header else body


def is_generated(document: str) -> bool:
    """True if the document bears xtask's note. One that only quotes it, in a fence, does not."""
    above, note, _ = f"\n{document}".partition(f"\n{GENERATED_NOTE}\n")
    return bool(note) and len(re.findall(r"^ {0,3}(?:```|~~~)", above, re.M)) % 2 == 0


def format_of(document: str) -> int:
    """The format of a generated document."""
    return next((n for n in _RENDERERS if f"\n{FORMAT_NOTE.format(n)}\n" in document), 1)


def upgraded_from(document: str) -> int:
    """The format that a generated document had before its upgrade, or 0."""
    top = document.partition("\n# Playback: ")[0]
    return next((n for n in _RENDERERS if f"\n{UPGRADE_NOTE.format(n)}\n" in top), 0)


def has_outdated_mutants(document: str) -> bool:
    return "\nThis proof is **outdated**: the mutants" in document


def shown_evidence(document: str) -> dict[str, Reference]:
    """The evidence id and digest that a reader of the document sees for each question."""
    # Fenced blocks are dropped, since a witness may print a line like the one sought.
    unfenced = re.sub(r"^(`{3,}).*?^\1$", "", document, flags=re.M | re.S)
    line = r"^> \*\*Sign-off\*\* for `(.+)`, evidence `(\w+)`(?:, digest `(\w+)`)?$"
    return {name: Reference(*ids) for name, *ids in re.findall(line, unfenced, re.M)}


def without_signoffs(document: str) -> str:
    """The document less all that depends on sign-offs: its quotes, and its last section."""
    text = document.partition(f"\n{STRAYS_HEADING}\n")[0]
    text = text.partition("\n<!-- markdownlint-enable")[0]
    return re.sub(r"^>.*\n", "", text, flags=re.M)
