"""The playback questions in a design's section, each with the roles that it stands under."""

import re
from collections.abc import Iterable, Iterator, Sequence

from xtask.core import digest
from xtask.core.model import DesignQuestion, Span
from xtask.inputs import in_full, markdown, sections
from xtask.inputs.markdown import Block
from xtask.inputs.passages import flattened, passage, passages
from xtask.inputs.sections import Section

# A line that is only a label: `**Human**`, `For agents:`.
_LONE_LABEL = re.compile(r"([*_]{1,2})[^*_?]{1,40}\1:?|[^?:]{1,40}:")
# The number that opens a question: `1. `, `Q2: `, `**Q3)** `.
_NUMBERED = re.compile(r"[*_]*Q?\d{1,2}[.:)][*_]* ")
# The most characters that prose may have, and still be taken for one question.
_BRIEF = 300


def read(blocks: Iterable[Block], role: str) -> Iterator[DesignQuestion]:
    """Finds the questions in a section's blocks. `role` is that of the section itself."""
    everything = list(blocks)
    heading_role, heading_level, answering = role, 0, False
    section_role = role
    for index, block in enumerate(everything):
        following = everything[index + 1 : index + 2]
        if block.kind == "heading":
            name = sections.role(sections.title(block.source))
            if name or block.level <= heading_level:
                heading_role, heading_level = name or section_role, block.level if name else 0
            role = heading_role
            answering = _asks(block.source) and not _lists_questions(following)
            if answering:
                yield from _question(markdown.spans(block.source), role, block.line)
        elif answering and not _lists_questions([block]):
            continue
        elif block.kind == "paragraph":
            asked, role = _in_paragraph(block, role, heading_role, _lists_questions(following))
            yield from asked
            # A list that asks nothing, below a question, is its answer.
            if asked and following and following[0].is_list and not _lists_questions(following):
                everything[index + 1] = block.with_source("")
        elif block.is_list:
            for item in block.children:
                asked, role = _in_item(item, role)
                yield from asked
        elif block.kind == "table":
            yield from _in_table(block, role)
        elif block.kind == "blockquote":
            yield from read(block.children, role)


def of_scenario(section: Section) -> DesignQuestion | None:
    """Turns a scenario, such as `Human Playback`, into one question. None if it has no steps."""
    steps = [step for step in passages(section.blocks) if step.kind != "code"]
    if not steps:
        return None
    asked = f"Does the {section.title} go as designed?"
    joined = digest.one_line(" ".join([asked, *(step.text for step in steps)]))
    is_brief = len(joined) <= _BRIEF and all(step.kind == "item" for step in steps)
    roles, line = (sections.role(section.title),), section.heading.line
    return DesignQuestion(joined if is_brief else asked, roles, line, formerly=joined)


def of_witness(section: Section) -> list[DesignQuestion]:
    """The real questions under `Playback / Witness`, or else one for all that it describes."""
    found = read(sections.own_blocks(section), "")
    asked = [q for q in found if q.text.endswith("?") and len(q.text) <= _BRIEF]
    if asked or not any(passages(section.blocks)):
        return asked
    return [DesignQuestion("Does the witness show what the design says?", (), section.heading.line)]


def merged(questions: Iterable[DesignQuestion]) -> tuple[DesignQuestion, ...]:
    """Joins a question that stands under several roles into one.

    `x < 5` and `x > 5`, or `-v` and `-V`, stay two.
    """
    found: dict[str, DesignQuestion] = {}
    for question in questions:
        key = question.text[:1].lower() + question.text[1:].rstrip("?.!")
        first = found.setdefault(key, question)
        found[key] = first._replace(
            roles=tuple(dict.fromkeys(first.roles + question.roles)),
            in_full=" ".join(dict.fromkeys([first.in_full, question.in_full])),
        )
    return tuple(found.values())


def completed(asked: Sequence[DesignQuestion], blocks: list[Block]) -> Iterator[DesignQuestion]:
    """The questions, each with all that the design says where it stands."""
    lines = sorted({question.line for question in asked})
    places = {line: words for block in blocks for line, words in _places(block, lines)}
    headed = {section.heading.line: section for section in sections.sections(blocks)}
    for question in asked:
        words = places.get(question.line, "")
        section = headed.get(question.line)
        if section and not _asks(section.heading.source):
            steps = in_full.on_one_line(section.blocks)
            words = question.text if question.text.endswith(f"? {steps}") else steps
        whole = next(_question((Span(words),), "", question.line), question)
        yield question._replace(in_full=whole.text)


def _places(block: Block, lines: list[int]) -> Iterator[tuple[int, str]]:
    """All the words of each item, row, heading or part of a paragraph on one of the lines."""
    starts = [line for line in lines if block.line <= line <= block.last_line]
    if not starts:
        return
    if block.kind == "table":
        head, *rows = block.rows()
        yield from ((r.line, "".join(span.text for span in in_full.row(head, r))) for r in rows)
    elif block.kind == "list_item" and starts == [block.line]:
        yield block.line, in_full.on_one_line([block])
    elif block.children:
        yield from (place for child in block.children for place in _places(child, lines))
    else:
        source = block.source.split("\n")
        for start, end in zip(starts, [*starts[1:], block.last_line + 1], strict=True):
            part = "\n".join(source[start - block.line : end - block.line])
            yield start, in_full.on_one_line([block.with_source(part)])


def _asks(source: str) -> bool:
    return markdown.plain(source).endswith("?")


def _lists_questions(blocks: list[Block]) -> bool:
    items = (item for block in blocks if block.is_list for item in block.children)
    return any(span.text.count("?") for item in items for span in flattened(item) if not span.code)


def _role_from(line: str, heading_role: str) -> str | None:
    """The role that a lone label gives what follows. One such as `Both:` ends the last role."""
    if role := sections.role(sections.title(line)):
        return role
    return heading_role if _LONE_LABEL.fullmatch(line.strip()) else None


def _in_paragraph(
    block: Block, role: str, heading_role: str, leads_in: bool
) -> tuple[list[DesignQuestion], str]:
    """A paragraph's questions, and the role that is in force after it.

    It is read by line, because Markdown joins lines that their author meant apart.
    """
    parts: list[tuple[list[str], str, int]] = []
    ended = True
    for number, line in enumerate(block.source.split("\n"), block.line):
        if ended and (named := _role_from(line, heading_role)) is not None:
            role = named
            continue
        if ended or _NUMBERED.match(line):
            parts.append(([], role, number))
        parts[-1][0].append(line)
        ended = _asks(line)
    asked = [
        question
        for lines, part_role, number in parts
        if _NUMBERED.match(lines[0]) or (_asks(lines[-1]) and not leads_in)
        for question in _question(markdown.spans("\n".join(lines)), part_role, number)
    ]
    return asked, role


def _in_item(item: Block, role: str) -> tuple[list[DesignQuestion], str]:
    """A list item's questions, and the role that is in force after it."""
    if item.children and (item_role := sections.role(sections.title(item.children[0].source))):
        return list(read(item.children[1:], item_role)), role
    next_role = role
    if item.children and item.children[-1].kind == "paragraph":
        # A role's label straight below an item is, to Markdown, that item's last line.
        last = item.children[-1]
        rest, _, line = last.source.rpartition("\n")
        if rest and _LONE_LABEL.fullmatch(line.strip()) and sections.role(sections.title(line)):
            next_role = sections.role(sections.title(line))
            item = item.with_children([*item.children[:-1], last.with_source(rest)])
    return list(_question(flattened(item), role, item.line)), next_role


def _in_table(table: Block, role: str) -> Iterator[DesignQuestion]:
    head, *rows = table.rows()
    titles = [sections.title(cell.source) for cell in head.children]
    question_column = _column(titles, r"(\w+ )?questions?")
    check_column = _column(titles, r"(playback )?checks?")
    for row in rows:
        cells = [cell.source for cell in row.children]
        if all(map(sections.role, titles)):
            for name, cell in zip(titles, cells, strict=True):
                yield from _question(markdown.spans(cell), sections.role(name), row.line)
            continue
        row_role = next(filter(None, (sections.role(sections.title(cell)) for cell in cells)), role)
        ranks = [
            (column == question_column, "?" in cell, column == check_column, len(cell))
            for column, cell in enumerate(cells)
        ]
        yield from _question(markdown.spans(cells[ranks.index(max(ranks))]), row_role, row.line)


def _column(titles: list[str], pattern: str) -> int | None:
    return next((index for index, title in enumerate(titles) if re.fullmatch(pattern, title)), None)


def _question(spans: tuple[Span, ...], role: str, line: int) -> Iterator[DesignQuestion]:
    # Drops a leading number: `Q1: `, `2. `.
    text = re.sub(r"^(?:Q\d+[.:)]|\d{1,2}[.)]) ", "", "".join(span.text for span in spans))
    # What may be a role, then the question: `Human: …`, `[Agent] …`, `(Agent): …`.
    prefix = re.match(r"[\[(]?([\w ]{1,30}?)(?:[])]:?|:) (.+)", text)
    if prefix and (prefix_role := sections.role(prefix[1].casefold())):
        role, text = prefix_role, prefix[2]
    if passage("item", (Span(text),), line):
        yield DesignQuestion(digest.one_line(text), (role,) if role else (), line)
