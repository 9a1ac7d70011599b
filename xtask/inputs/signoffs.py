"""Reads the sign-off file. Whatever was written under a question is returned, tick or not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.core.formats import Reference
from xtask.core.model import NAME_PLACEHOLDER, Entry, Question, Remark, Span, TypedLine
from xtask.inputs import conflicts, front_matter, markdown
from xtask.inputs.markdown import Block
from xtask.system.files import TextFile

# A checkbox with any short mark, perhaps escaped, but no link: `[x]`, `\[ \]`, `[ok]`.
_BOX = re.compile(r"\\?\[([^]\[\n]{0,3}?)\\?\](?!\()\s*")
# What may stand before a box on its line: `- `, `> 1. `, `• `, or nothing.
_BULLET = r"^[ \t>]*+(?:[-*+–—•]|\d+[.)])?[^\S\n]*+"
# A ticked or empty box: `[x]`, `[ ]`, `[ X ]`.
_ANY_BOX = r"\\?\[\s?[xX ]\s?\\?\](?!\()"
# A code span, which is skipped, or a `<!-- comment -->`, which may lack its end.
_COMMENT_OR_CODE = re.compile(r"(`+)(?!`).*?(?<!`)\1(?!`)|<!--(?:.*?-->|(?P<unclosed>))", re.S)
# `evidence` and the word after it: `evidence 3fa9c1d2e4b5`, `(Evidence id: **3fa9c1d2e4b5**)`.
_EVIDENCE = re.compile(
    r"[(\[]?(?<![\w-])evidence(?: id)?(?![\w-]):? ?[`*_]*([^\s,;`*)\]]*)[`*)\]]*", re.I
)
# `digest` and what is meant for one: `digest 9b07aa41c2d3`, `digest: <digest>`, `digest 9b07`.
_DIGEST = re.compile(
    r"[,;]? ?[(\[]?(?<![\w-])digest:? ?[`*_]*"
    r"(<\w*>|[a-f]{6,}|(?=[a-z]*\d)[a-z\d]{4,})(?![^\W_]|[:-]\w)[`*_)\]]*",
    re.I,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# The parts of a date that hold letters: `3rd May 2025`, `May 3, 2025`, `3T10:00:00Z`.
_DATE = re.compile(
    rf"\b(?:\d\d?\w{{0,2}} {_MONTH}|{_MONTH} \d\d?\w{{0,2}}),? \d{{4}}|\dT\d[\d:.]*Z?", re.I
)
# Nothing but placeholders and numbers: `your name here`, `tbd`, `2025 05 03`.
_NO_NAME = re.compile(
    rf"(?:{NAME_PLACEHOLDER}(?: here)?|name|todo|tbd|yyyy mm dd|date|\d| )*+", re.I
)

# What says nothing: white space, `___`, `<br>`, `<hr/>`, and the comment `[//]: # (text)`.
_BLANK = re.compile(r"(?:[\s_\\-]|<[bh]r ?/?>|&nbsp;|\[(?://|comment)\]: (?:#|<>).*)*+", re.I)


class Heading(NamedTuple):
    """A heading of the sign-off file, whose first word is taken for a question's id."""

    question_id: str
    line: int
    last_line: int


class Signoffs(NamedTuple):
    """What a sign-off file holds, in the order of its lines."""

    headings: tuple[Heading, ...] = ()
    entries: tuple[Entry, ...] = ()

    @property
    def typed_lines(self) -> list[TypedLine]:
        return [entry for entry in self.entries if isinstance(entry, TypedLine)]

    @property
    def said(self) -> list[Entry]:
        """The entries that are not empty, without their places: what an edit must keep."""
        return [
            replace(entry, line=0, last_line=0)
            if isinstance(entry, TypedLine)
            else replace(entry, line=0)
            for entry in self.entries
            if not (isinstance(entry, TypedLine) and entry.empty)
        ]


def read_signoffs(
    file: TextFile | None, seats: Sequence[str], questions: Sequence[Question] = ()
) -> Signoffs:
    """Reads the file's headings and entries. A missing file has none."""
    if file is None:
        return Signoffs()
    conflicts.refuse(file, "Resolve the conflict, keeping both sides' entries.")
    return _Parser(file, seats, questions).result()


def is_a_name(text: str) -> bool:
    """True if the text, on a ticked line, would be read as a name and nothing more."""
    return _names_somebody(text) and _take_evidence(text) == _take_digest(text) == (text, "", False)


def _names_somebody(text: str) -> bool:
    return NAME_PLACEHOLDER not in text and not _NO_NAME.fullmatch(
        digest.wording(_DATE.sub("", text))
    )


def _wordings(question: Question) -> set[str]:
    """The ways in which a question may be repeated under its heading, without punctuation."""
    return {
        digest.wording(f"{label} {text}")
        for typed in (question.question, *question.covers)
        for text in (typed, markdown.plain(typed))
        for label in ("", "question", question.question_id)
    }


class _Parser:
    """Walks the blocks of one sign-off file, and remembers which heading it is under."""

    def __init__(self, file: TextFile, seats: Sequence[str], questions: Sequence[Question]) -> None:
        self._path = file.path
        front = front_matter.split(file.text)
        # Between two rules, entries can look like front matter.
        self._text = file.text if re.search(_BULLET + _ANY_BOX, front.yaml, re.M) else front.body
        self._lines = self._text.split("\n")
        self._seats = {seat.casefold(): seat for seat in seats}
        self._wordings = {
            question.question_id.casefold(): _wordings(question) for question in questions
        }
        self._headings: list[Heading] = []
        # True until the first question: text under the file's title is nobody's word.
        self._in_opening = True
        self._level = 0
        # A seat's name and a colon: `Human:`, `**Human**:`. Without seats it matches nothing.
        seat_label = "|".join(rf"[*_]*{re.escape(seat)}[*_]*:" for seat in seats) or "(?!)"
        self._boxed = re.compile(rf"{_BULLET}({_ANY_BOX}.*)", re.M)
        self._boxed_or_labelled = re.compile(
            rf"{_BULLET}((?:{_ANY_BOX}|{seat_label}).*)", re.M | re.I
        )

    def result(self) -> Signoffs:
        entries: list[Entry] = []
        reached = 0
        for block in markdown.blocks(self._path, self._text):
            entries += self._between_blocks(reached, block.line - 1)
            entries += self._entries(block, "")
            reached = block.last_line
        entries += self._between_blocks(reached, len(self._lines))
        return Signoffs(tuple(self._headings), tuple(entries))

    def _between_blocks(self, start: int, end: int) -> Iterator[Entry]:
        """The remarks that Markdown takes for the definition of a link, such as `[Ada]: no`."""
        for number, line in enumerate(self._lines[start:end], start + 1):
            yield from self._remark(line, number)

    def _entries(self, block: Block, defect: str) -> Iterator[Entry]:
        """The entries in a block. `defect`, if given, says why none of them can count."""
        if block.kind == "heading" and not defect:
            words = self._heading(block)
            ticks = list(self._loose(block, block.source, "it is part of a heading"))
            yield from ticks or self._remark(words, block.line)
        elif block.kind == "fence":
            self._require_closed(block)
            yield from self._remark(block.source, block.line)
        elif block.kind == "list_item":
            yield from self._item(block, defect)
        elif block.kind == "table":
            inside = (entry for child in block.children for entry in self._entries(child, defect))
            ticks = [entry for entry in inside if isinstance(entry, TypedLine)]
            cells = " | ".join(filter(None, map(self._uncommented, block.walk())))
            yield from ticks or self._remark(cells, block.line)
        elif block.children:
            inner = "it is quoted" if block.kind == "blockquote" else defect
            for child in block.children:
                yield from self._entries(child, inner)
        else:
            text = self._uncommented(block)
            yield from self._remark(self._loose_entry.sub("", text), block.line)
            yield from self._loose(block, text, defect or "it is not a list item of its own")

    def _remark(self, source: str, line: int) -> Iterator[Remark]:
        """Text that is no entry, unless it says nothing or only repeats its question."""
        if self._in_opening or _BLANK.fullmatch(source):
            return
        if digest.wording(source) not in self._wordings.get(self._question_id.casefold(), ()):
            yield Remark(question_id=self._question_id, text=digest.one_line(source), line=line)

    @property
    def _question_id(self) -> str:
        return self._headings[-1].question_id if self._headings else ""

    @property
    def _loose_entry(self) -> re.Pattern[str]:
        """The pattern of a line that looks like an entry.

        Under a question, `Seat: some text` is that seat's word even without a box.
        """
        return self._boxed_or_labelled if self._level > 1 else self._boxed

    def _heading(self, block: Block) -> str:
        """Enters a heading's section, and returns its words if it is no question's."""
        spans = markdown.spans(block.source, keep_struck=True) or (Span(""),)
        word = re.match(r"[\w.-]+", spans[0].text)
        name = (word[0] if spans[0].code else word[0].rstrip(".")) if word else ""
        words = "".join(span.text for span in spans)
        # `### Concerns` below `## q-001` is part of that question.
        numbered = re.search(r"\d", self._question_id)
        if numbered and 1 < self._level < block.level and not re.search(r"\d", name):
            return words
        self._headings.append(Heading(name, block.line, block.last_line))
        self._level = block.level
        if name.casefold() in self._wordings or re.fullmatch(r"q-?\d+", name, re.I):
            self._in_opening = False
        elif digest.wording(words) == "sign offs":
            self._in_opening = True
        elif not self._is_followed_by_a_slot(block):
            return words
        # What follows an id is a title for the question, in whatever words.
        return ""

    def _is_followed_by_a_slot(self, heading: Block) -> bool:
        """True if a box comes next, as it does below the id of a question that has left."""
        following = self._lines[heading.last_line : heading.last_line + 3]
        return bool(self._boxed.match("\n".join(following).strip()))

    def _item(self, item: Block, defect: str) -> Iterator[Entry]:
        texts = [
            self._uncommented(block)
            for block in item.children[:1]
            if block.kind in ("paragraph", "heading")
        ]
        box = _BOX.match(texts[0]) if texts else None
        if not (box or (texts and self._split(texts[0])[0] in self._seats.values())):
            if not item.children:
                source = re.sub(_BULLET, "", self._lines[item.line - 1], count=1)
                yield from self._remark(source, item.line)
            for child in item.children:
                yield from self._entries(child, defect)
            return
        ticked = bool(box and box[1].strip())
        # A line that looks like another tick is not part of this one's text.
        head, _, rest = texts[0].partition("\n")
        swallowed = self._loose_entry.search(rest)
        texts = [head, *(rest[: swallowed.start()] if swallowed else rest).split("\n")]
        length = self._length_of_approval(item, texts) if ticked else len(texts)
        others = self._loose_entry.sub("", "\n".join(rest.split("\n")[length - 1 :]))
        texts = texts[:length]
        inner: list[Entry] = list(self._remark(others, item.line + length))
        inner += self._loose(item, rest, "it is not a list item of its own", below=1)
        last_line = item.last_line
        for child in item.children[1:]:
            found = list(self._entries(child, defect))
            if not all(isinstance(entry, Remark) for entry in found):
                inner += found
                last_line = min(last_line, child.line - 1)
            elif child.kind == "fence":
                # Under an empty box it is the objection. Under a tick it must not supply an id.
                if ticked:
                    inner += found
                else:
                    texts.append(child.source)
            elif ticked and not all(_is_only_an_id(entry.text) for entry in found):
                inner += found
            else:
                texts += [
                    self._uncommented(block) for block in child.walk() if block.kind != "fence"
                ]
        while last_line > item.line and not self._lines[last_line - 1].strip():
            last_line -= 1
        yield self._entry(" ".join(texts), defect, item.line, last_line)
        yield from inner

    def _length_of_approval(self, item: Block, lines: list[str]) -> int:
        """How many lines are a tick's own: one, or as many as it is wrapped over up to its id."""
        for index, line in enumerate(lines):
            if not line.strip():
                continue
            is_indented = self._lines[item.children[0].line - 1 + index].startswith(
                (" ", "\t", ">")
            )
            if index and not (is_indented or _is_only_an_id(line)):
                break
            if _take_evidence(" ".join(lines[max(0, index - 1) : index + 1]))[1]:
                digest_follows = re.match(
                    r"[\s,;(`*_]*(?:digest|[\da-f]{12})",
                    "".join(lines[index + 1 : index + 2]),
                    re.I,
                )
                wrapped = (
                    digest_follows
                    and not _take_digest(line)[1]
                    and _DIGEST.search(digest.one_line(" ".join(lines[index : index + 2])))
                )
                return index + 1 + bool(wrapped)
        return 1

    def _loose(self, block: Block, text: str, defect: str, below: int = 0) -> Iterator[Entry]:
        """The lines of `text` that look like entries but are no list items, each with `defect`."""
        line, position = block.line + below, 0
        for found in self._loose_entry.finditer(text):
            line, position = line + text.count("\n", position, found.start()), found.start()
            entry = self._entry(found[1], "", line, line)
            if not entry.empty:
                yield replace(entry, defect=defect)

    def _entry(self, source: str, defect: str, line: int, last_line: int) -> TypedLine:
        box = _BOX.match(source)
        mark = box[1].strip() if box else ""
        seat, text = self._split(source[box.end() :] if box else source)
        ticked = mark in ("x", "X")
        text, signed_digest, bad_digest = _take_digest(text) if ticked else (text, "", False)
        text, evidence, malformed = _take_evidence(text) if ticked else (text, "", False)
        if mark and not ticked:
            defect = defect or f"`[{mark}]` is not a tick"
        elif ticked and markdown.has_struck_words(source):
            defect = defect or "it has words that are struck out"
        elif ticked and malformed:
            defect = defect or "its evidence id is not 12 hex digits"
        elif ticked and bad_digest:
            defect = defect or "its digest is not 12 hex digits"
        elif ticked and not _names_somebody(text):
            defect = defect or "it has no name"
        if re.fullmatch(r"[_\s]*", text):
            text = ""
        if not (ticked or mark or text):
            defect = ""
        return TypedLine(
            question_id=self._question_id,
            seat=seat,
            ticked=ticked,
            text=text,
            reference=Reference(evidence, signed_digest),
            defect=defect,
            line=line,
            last_line=last_line,
        )

    def _split(self, source: str) -> tuple[str, str]:
        """The seat, spelt as the scaffold does if it is known, and the sponsor's own text."""
        # Undoes Markdown's escapes: `\*` is `*`.
        text = digest.one_line(re.sub(r"\\([!-/:-@[-`{-~])", r"\1", source))
        # A label: `Human:`, `**Human**:`, `**Human:**`.
        found = re.match(r"([*_`]{0,3})([^:：]{1,80}?)(?:\1 ?[:：]|[:：]\1)", text)
        seat = found[2].strip("*_` ") if found else text.strip("*_` ")
        if found and seat.casefold() in self._seats:
            return self._seats[seat.casefold()], text[found.end() :].strip()
        for known in sorted(self._seats.values(), key=len, reverse=True):
            # A known seat, written more loosely: `Human`, `Human - Ada`, `Human (lead): Ada`.
            seat_then = rf"[*_]*{re.escape(known)}[*_]*(?:$|:| [-–—] | (?=\([^()]*\)[*_]*:))"
            if other := re.match(seat_then, text, re.I):
                return known, text[other.end() :].strip()
        return (seat, text[found.end() :].strip()) if found else ("", text)

    def _uncommented(self, block: Block) -> str:
        def replacement(found: re.Match[str]) -> str:
            if found["unclosed"] is not None:
                line = block.line + block.source.count("\n", 0, found.start())
                message = "This comment is not closed, and may hide sign-offs. End it with `-->`."
                raise InputError(message, self._path, line)
            return found[0] if found[1] else "\n" * found[0].count("\n")

        source = block.source.replace("\\<!--", "\\<\\!--")
        return _COMMENT_OR_CODE.sub(replacement, source) if "<!--" in source else source

    def _require_closed(self, fence: Block) -> None:
        content_lines = fence.source.count("\n")
        if fence.source and not fence.source.endswith("\n"):
            content_lines += 1
        if fence.last_line - fence.line <= content_lines:
            message = (
                f"This fence is not closed, and may hide sign-offs. End it with {fence.markup}."
            )
            raise InputError(message, self._path, fence.line)


def _is_only_an_id(text: str) -> bool:
    rest, signed_digest, _ = _take_digest(text)
    rest, evidence, _ = _take_evidence(rest)
    return bool(evidence or signed_digest) and not digest.wording(rest)


def _take_digest(text: str) -> tuple[str, str, bool]:
    """The text without its digest, the digest's first 12 digits, and whether it is malformed."""
    words = {word.lower() for word in _DIGEST.findall(text)}
    if len(words) == 1 and re.fullmatch("[0-9a-f]{12}|[0-9a-f]{64}", word := min(words)):
        return _DIGEST.sub("", text).strip(" ,;"), word[:12], False
    # Within a sponsor's sentence, as in `checked the digest sha256`, it is just a word.
    attempts = (
        found
        for found in _DIGEST.finditer(text)
        if found[0][0] in ",;"
        or re.match(r" ?[(\[]", found[0])
        or re.search(r"(?:^|\d\w*\W*)$", text[: found.start()])
        or re.fullmatch(r"[\da-f]{8,}", found[1], re.I)
    )
    return text, "", any(attempts)


def _take_evidence(text: str) -> tuple[str, str, bool]:
    """The text without its evidence id, the id, and whether one was attempted and is malformed."""
    ids, malformed, rest = set(), False, text
    for found in _EVIDENCE.finditer(text):
        word = found[1].rstrip("._!").lower()
        if re.fullmatch("[0-9a-f]{12}", word):
            ids.add(word)
            rest = re.sub(rf"[,;]? ?{re.escape(found[0])}", "", rest, count=1)
        else:
            # Within a sponsor's sentence, `evidence` is just a word.
            opens_a_clause = (
                re.search(r"(?:^|[,;] ?)$", text[: found.start()]) or found[0][0] in "(["
            )
            last = found.end() >= len(text.rstrip("."))
            # A mistyped id or a placeholder: `3fa9c1`, `<id>`, `abcdef`.
            like_an_id = re.search(r"\d|<|^[a-f]{6,}$", word)
            malformed = malformed or bool(like_an_id or (opens_a_clause and last))
    if len(ids) == 1:
        return rest.strip(" ,;"), ids.pop(), False
    return text, "", malformed or bool(ids)
