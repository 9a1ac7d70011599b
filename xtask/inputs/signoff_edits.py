"""Adds to the sign-off file. No byte that is there is changed, but for the box of an empty slot."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from xtask.core.errors import InputError
from xtask.core.formats import Reference
from xtask.core.model import Question, Scaffold
from xtask.inputs.signoffs import Signoffs, read_signoffs
from xtask.parsing.groups import grouped
from xtask.system.files import TextFile

# `\`, `<`, `*`, and `_` at the edge of a word. These are escaped in what we write, or a comment
# could hide it and a formatter respell it.
_MARKS = re.compile(r"[\\<*]|(?<![^\W_])_|_(?![^\W_])")
# A slot that nobody has filled, in groups around its box: `- [ ] Human:`, `1. [] **Human:** ___`.
_EMPTY_SLOT = re.compile(
    r"( {0,3}(?:[-*+]|\d+[.)]) +)\[ ?\]([^\r\n]*:[*_]{0,3}?)[ _\\]*(?![^\r\n])"
)
_TEXT_ON_LINE = re.compile(r"[^\S\n]*\S")
_OPENING = """\
# Sign-offs

This file belongs to the sponsors. To approve, replace your slot with your line
from [playback.md](playback.md), with your name. To object, write why and leave
the box empty. Keep the blank lines: they let branches merge.
"""


class NewEntry(NamedTuple):
    """An approval of the `reference` that is to be added, or if that is empty an objection."""

    question_id: str
    text: str
    reference: Reference


class _Edit(NamedTuple):
    """What takes the place of a range of the file's characters."""

    start: int
    end: int
    text: str


def with_sections(file: TextFile | None, path: str, scaffold: Scaffold, read: Signoffs) -> TextFile:
    """Adds a section for every question that has none. `read` is what the file says now."""
    if file is None:
        header = f"{scaffold.header.rstrip()}\n\n" if scaffold.header else ""
        _check_header(header, scaffold)
        return TextFile(path, header + _OPENING + _sections(scaffold.questions))
    present = {heading.question_id.casefold() for heading in read.headings}
    new = [q for q in scaffold.questions if q.question_id.casefold() not in present]
    if not new:
        return file
    longer = _edited(file, [_insertion(file, len(file.raw), _sections(new))])
    after = read_signoffs(longer, scaffold.sponsors, scaffold.questions)
    added = [heading.question_id for heading in after.headings[len(read.headings) :]]
    if added != [question.question_id for question in new] or not _keeps(read, after):
        raise _cannot_add(file)
    return longer


def with_header(file: TextFile, scaffold: Scaffold) -> TextFile:
    """Puts `header` above a file that still starts as xtask began it."""
    if not (scaffold.header and file.text.startswith(_OPENING.partition("\n")[0] + "\n")):
        return file
    if file.text.startswith(scaffold.header.rstrip()):
        return file
    _check_header(header := f"{scaffold.header.rstrip()}\n\n", scaffold)
    longer = file.spliced(0, 0, header)
    before, after = (
        read_signoffs(f, scaffold.sponsors, scaffold.questions) for f in (file, longer)
    )
    return longer if before.said == after.said else file


def with_entries(
    file: TextFile, scaffold: Scaffold, seat: str, new: Sequence[NewEntry]
) -> TextFile:
    """Adds a seat's entries, at most one a question, but none that the file already has.

    Each question must have a section.
    """
    before = read_signoffs(file, scaffold.sponsors, scaffold.questions)
    lacking = _lacking(before, seat, new)
    if not lacking:
        return file
    layout = _Layout(file, before, scaffold.sponsors)
    changed = _edited(file, [layout.place(seat, entry) for entry in lacking])
    after = read_signoffs(changed, scaffold.sponsors, scaffold.questions)
    if _lacking(after, seat, lacking) or not _keeps(before, after):
        raise _cannot_add(file)
    return changed


def _lacking(signoffs: Signoffs, seat: str, wanted: Sequence[NewEntry]) -> list[NewEntry]:
    """The wanted entries that the file does not hold, word for word and without a defect."""
    present = {
        (entry.question_id.casefold(), entry.text, entry.reference)
        for entry in signoffs.typed_lines
        if entry.seat == seat
        and entry.ticked == bool(entry.reference.evidence)
        and not entry.defect
    }
    return [
        entry
        for entry in wanted
        if (entry.question_id.casefold(), entry.text, entry.reference) not in present
    ]


class _Layout:
    """Where a sign-off file's sections and entries stand."""

    def __init__(self, file: TextFile, signoffs: Signoffs, seats: Sequence[str]) -> None:
        self._file, self._seats = file, seats
        # The last line may end with the file, and no newline.
        ends = re.finditer(r"\r\n|\r|\n|(?<=[^\r\n])\Z", file.raw)
        self._line_ends = [0, *(found.end() for found in ends)]
        self._first_headings = {
            heading.question_id.casefold(): heading for heading in reversed(signoffs.headings)
        }
        self._sections = grouped((e.question_id.casefold(), e) for e in signoffs.typed_lines)

    def place(self, seat: str, new: NewEntry) -> _Edit:
        """Puts an entry in the seat's empty slot, else below its last entry, else in seat order."""
        file, line_ends, name = self._file, self._line_ends, new.question_id.casefold()
        box, words = "[ ]", _MARKS.sub(r"\\\g<0>", new.text)
        if new.reference.evidence:
            box, words = "[x]", f"{words}, {new.reference}"
        section = self._sections.get(name, [])
        of_the_seat = [entry for entry in section if entry.seat == seat]
        for slot in (entry for entry in of_the_seat if entry.empty):
            if empty := _EMPTY_SLOT.match(file.raw, line_ends[slot.line - 1]):
                return _Edit(*empty.span(), f"{empty[1]}{box}{empty[2]} {words}")
        if of_the_seat:
            # With no blank line of its own, it cannot slide up to the next seat's in a merge.
            return _insertion(
                file, line_ends[of_the_seat[-1].last_line], f"- {box} {seat}: {words}\n"
            )
        later = self._seats[self._seats.index(seat) :]
        earlier = (entry.last_line for entry in section if entry.seat not in later)
        last = max([self._first_headings[name].last_line, *earlier])
        gap = "\n" if _TEXT_ON_LINE.match(file.raw, line_ends[last]) else ""
        return _insertion(file, line_ends[last], f"\n- {box} {seat}: {words}\n{gap}")


def _check_header(header: str, scaffold: Scaffold) -> None:
    try:
        signoffs = read_signoffs(TextFile("", f"{header}## id\n"), ()) if header else None
    except InputError:
        signoffs = Signoffs()
    if signoffs and (signoffs.typed_lines or not signoffs.headings):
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


def _insertion(file: TextFile, offset: int, lines: str) -> _Edit:
    if offset > 0 and file.raw[offset - 1] not in "\r\n":
        lines = f"\n{lines}"
    return _Edit(offset, offset, lines)


def _edited(file: TextFile, edits: Sequence[_Edit]) -> TextFile:
    """The file with all of the edits, made in one pass and with the file's own line ends."""
    newline = "\r\n" if "\r\n" in file.raw else "\n"
    parts, reached = [], 0
    for start, end, text in sorted(edits):
        parts += [file.raw[reached:start], text.replace("\n", newline)]
        reached = end
    return file._replace(raw="".join([*parts, file.raw[reached:]]))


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
