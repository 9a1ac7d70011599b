"""Adds to the sign-off file. No byte that is there is changed, but for the box of an empty slot."""

import re
from collections.abc import Sequence

from xtask.core.errors import InputError
from xtask.core.model import Entry, Question, Scaffold
from xtask.inputs.signoffs import Signoffs, read_signoffs
from xtask.system.files import TextFile

# `\`, `<`, `*`, and `_` at the edge of a word. These are escaped in what we write, or a comment
# could hide it and a formatter respell it.
_MARKS = re.compile(r"[\\<*]|(?<![^\W_])_|_(?![^\W_])")
# A slot that nobody has filled, in groups around its box: `- [ ] Human:`, `1. [] **Human:** ___`.
_EMPTY_SLOT = re.compile(
    r"( {0,3}(?:[-*+]|\d+[.)]) +)\[ ?\]([^\r\n]*:[*_]{0,3}?)[ _\\]*(?![^\r\n])"
)
_OPENING = """\
# Sign-offs

This file belongs to the sponsors. To approve, tick your slot and add your name
and the evidence id from [playback.md](playback.md). To object, write why and
leave the box empty. Keep the blank lines: they let branches merge.
"""


def with_sections(file: TextFile | None, path: str, scaffold: Scaffold, read: Signoffs) -> TextFile:
    """Adds a section for every question that has none. `read` is what the file says now."""
    if file is None:
        header = f"{scaffold.header.rstrip()}\n\n" if scaffold.header else ""
        _check_header(header, scaffold)
        return TextFile(path, header + _OPENING + _sections(scaffold.questions))
    present = {heading.question_id.casefold() for heading in read.headings}
    new = [
        question
        for question in scaffold.questions
        if question.question_id.casefold() not in present
    ]
    if not new:
        return file
    longer = _insert(file, len(file.raw), _sections(new))
    after = read_signoffs(longer, scaffold.sponsors)
    added = [heading.question_id for heading in after.headings[len(read.headings) :]]
    if added != [question.question_id for question in new] or not _keeps(read, after):
        raise _cannot_add(file)
    return longer


def with_entry(
    file: TextFile, scaffold: Scaffold, question_id: str, seat: str, text: str, evidence: str
) -> TextFile:
    """Adds an approval of `evidence`, or without it an objection.

    The question must have a section. Nothing is added if the file already says just that.
    """
    before = read_signoffs(file, scaffold.sponsors)
    wanted = (question_id.casefold(), seat, bool(evidence), text, evidence, "")

    def is_wanted(entry: Entry) -> bool:
        name = entry.question_id.casefold()
        return (name, entry.seat, entry.ticked, entry.text, entry.evidence, entry.flaw) == wanted

    if any(map(is_wanted, before.entries)):
        return file
    words = _MARKS.sub(r"\\\g<0>", text)
    if evidence:
        words += f", evidence {evidence}"
    changed = _place_entry(
        file, before, scaffold, question_id, seat, "[x]" if evidence else "[ ]", words
    )
    after = read_signoffs(changed, scaffold.sponsors)
    if not any(map(is_wanted, after.entries)) or not _keeps(before, after):
        raise _cannot_add(file)
    return changed


def _place_entry(
    file: TextFile,
    signoffs: Signoffs,
    scaffold: Scaffold,
    question_id: str,
    seat: str,
    box: str,
    words: str,
) -> TextFile:
    """Writes an entry in the seat's empty slot, else below its last entry, else in seat order."""
    name = question_id.casefold()
    section = [entry for entry in signoffs.entries if entry.question_id.casefold() == name]
    own = [entry for entry in section if entry.seat == seat]
    # The last line may end with the file, and no newline.
    line_ends = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n|(?<=[^\r\n])\Z", file.raw))]
    for slot in (entry for entry in own if entry.empty):
        if empty := _EMPTY_SLOT.match(file.raw, line_ends[slot.line - 1]):
            return file.spliced(*empty.span(), f"{empty[1]}{box}{empty[2]} {words}")
    if own:
        # With no blank line of its own, the new line cannot slide up to the next seat's in a merge.
        return _insert(file, line_ends[own[-1].last_line], f"- {box} {seat}: {words}\n")
    heading = next(
        heading for heading in signoffs.headings if heading.question_id.casefold() == name
    )
    later = scaffold.sponsors[scaffold.sponsors.index(seat) :]
    last = max(
        [heading.last_line, *(entry.last_line for entry in section if entry.seat not in later)]
    )
    gap = "\n" if file.raw[line_ends[last] :].partition("\n")[0].strip() else ""
    return _insert(file, line_ends[last], f"\n- {box} {seat}: {words}\n{gap}")


def _check_header(header: str, scaffold: Scaffold) -> None:
    try:
        signoffs = read_signoffs(TextFile("", f"{header}## id\n"), ()) if header else None
    except InputError:
        signoffs = Signoffs()
    if signoffs and (signoffs.entries or not signoffs.headings):
        message = "`header` holds a checkbox, or leaves a comment, fence or element open. Mend it."
        raise InputError(message, scaffold.file)


def _sections(questions: Sequence[Question]) -> str:
    def heading(question_id: str) -> str:
        # An id such as `_a_` or `q1.` would not be read back from a plain heading.
        plain = not re.search(r"(?<![^\W_])_|_(?![^\W_])|\.$", question_id)
        return question_id if plain else f"`{question_id}`"

    return "".join(
        f"\n## {heading(question.question_id)}\n"
        + "".join(f"\n- [ ] {seat}:\n" for seat in question.sponsors)
        for question in questions
    )


def _insert(file: TextFile, offset: int, lines: str) -> TextFile:
    if offset > 0 and file.raw[offset - 1] not in "\r\n":
        lines = f"\n{lines}"
    return file.spliced(offset, offset, lines)


def _keeps(before: Signoffs, after: Signoffs) -> bool:
    """True if everything that was said is still read as it was, in order."""
    remaining = iter(after.said)
    return all(entry in remaining for entry in before.said)


def _cannot_add(file: TextFile) -> InputError:
    return InputError(
        "A line added to this file would not be read as written. Close any HTML element that is "
        "open, and put a blank line after each entry.",
        file.path,
        file.text.rstrip("\n").count("\n") + 1,
    )
