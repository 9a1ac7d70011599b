"""The playback questions in a design's section, each with the roles that it stands under."""

import re
from collections.abc import Iterable, Iterator

from xtask.core import digest
from xtask.core.model import DesignQuestion, Span
from xtask.inputs import markdown, sections
from xtask.inputs.markdown import Block
from xtask.inputs.passages import flattened, passage, passages
from xtask.inputs.sections import Section

_LONE_LABEL = re.compile(r"([*_]{1,2})[^*_?]{1,40}\1:?|[^?:]{1,40}:")
_NUMBERED = re.compile(r"[*_]*Q?\d{1,2}[.:)][*_]* ")


def read(blocks: Iterable[Block], role: str) -> Iterator[DesignQuestion]:
    """`role` is that of the section itself."""
    everything = list(blocks)
    headed, heading_level, answering = role, 0, False
    outer = role
    for index, block in enumerate(everything):
        following = everything[index + 1 : index + 2]
        if block.kind == "heading":
            name = sections.role(sections.title(block.source))
            if name or block.level <= heading_level:
                headed, heading_level = name or outer, block.level if name else 0
            role = headed
            answering = _asks(block.source) and not _lists_questions(following)
            if answering:
                yield from _question(markdown.spans(block.source), role, block.line)
        elif answering and not _lists_questions([block]):
            continue
        elif block.kind == "paragraph":
            asked, role = _in_paragraph(block, role, headed, _lists_questions(following))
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
    steps = " ".join(each.text for each in passages(section.blocks) if each.kind != "code")
    text = digest.one_line(f"Does the {section.title} go as designed? {steps}")
    role = sections.role(section.title)
    return DesignQuestion(text, (role,), section.heading.line) if steps else None


def merged(questions: Iterable[DesignQuestion]) -> tuple[DesignQuestion, ...]:
    """A question under two roles is one. `x < 5` and `x > 5`, or `-v` and `-V`, are two."""
    found: dict[str, DesignQuestion] = {}
    for question in questions:
        key = question.text[:1].lower() + question.text[1:].rstrip("?.!")
        first = found.setdefault(key, question)
        found[key] = first._replace(roles=tuple(dict.fromkeys(first.roles + question.roles)))
    return tuple(found.values())


def _asks(source: str) -> bool:
    return markdown.plain(source).endswith("?")


def _lists_questions(blocks: list[Block]) -> bool:
    items = (item for block in blocks if block.is_list for item in block.children)
    return any(span.text.count("?") for item in items for span in flattened(item) if not span.code)


def _role_from(line: str, headed: str) -> str | None:
    """The role that a lone label gives what follows. One such as `Both:` ends the last role."""
    if role := sections.role(sections.title(line)):
        return role
    return headed if _LONE_LABEL.fullmatch(line.strip()) else None


def _in_paragraph(
    block: Block, role: str, headed: str, leads_in: bool
) -> tuple[list[DesignQuestion], str]:
    """Its questions, and the role after it. Markdown joins lines that their author meant apart."""
    parts: list[tuple[list[str], str, int]] = []
    ended = True
    for number, line in enumerate(block.source.split("\n"), block.line):
        if ended and (named := _role_from(line, headed)) is not None:
            role = named
            continue
        if ended or _NUMBERED.match(line):
            parts.append(([], role, number))
        parts[-1][0].append(line)
        ended = _asks(line)
    asked = [
        question
        for lines, own, number in parts
        if _NUMBERED.match(lines[0]) or (_asks(lines[-1]) and not leads_in)
        for question in _question(markdown.spans("\n".join(lines)), own, number)
    ]
    return asked, role


def _in_item(item: Block, role: str) -> tuple[list[DesignQuestion], str]:
    if item.children and (own := sections.role(sections.title(item.children[0].source))):
        return list(read(item.children[1:], own)), role
    after = role
    if item.children and item.children[-1].kind == "paragraph":
        # A role's label straight below an item is, to Markdown, that item's last line.
        last = item.children[-1]
        rest, _, line = last.source.rpartition("\n")
        if rest and _LONE_LABEL.fullmatch(line.strip()) and sections.role(sections.title(line)):
            after = sections.role(sections.title(line))
            item = item.with_children([*item.children[:-1], last.with_source(rest)])
    return list(_question(flattened(item), role, item.line)), after


def _in_table(table: Block, role: str) -> Iterator[DesignQuestion]:
    head, *rows = table.rows()
    titles = [sections.title(cell.source) for cell in head.children]
    column = next(
        (n for n, each in enumerate(titles) if re.fullmatch(r"(\w+ )?questions?", each)), None
    )
    checks = next(
        (n for n, each in enumerate(titles) if re.fullmatch(r"(playback )?checks?", each)), None
    )
    for row in rows:
        cells = [cell.source for cell in row.children]
        if all(map(sections.role, titles)):
            for name, cell in zip(titles, cells, strict=True):
                yield from _question(markdown.spans(cell), sections.role(name), row.line)
            continue
        own = next(filter(None, (sections.role(sections.title(cell)) for cell in cells)), role)
        ranks = [(n == column, "?" in cell, n == checks, len(cell)) for n, cell in enumerate(cells)]
        yield from _question(markdown.spans(cells[ranks.index(max(ranks))]), own, row.line)


def _question(spans: tuple[Span, ...], role: str, line: int) -> Iterator[DesignQuestion]:
    text = re.sub(r"^(?:Q\d+[.:)]|\d{1,2}[.)]) ", "", "".join(span.text for span in spans))
    prefix = re.match(r"[\[(]?([\w ]{1,30}?)(?:[])]:?|:) (.+)", text)
    if prefix and (own := sections.role(prefix[1].casefold())):
        role, text = own, prefix[2]
    if passage("item", (Span(text),), line):
        yield DesignQuestion(digest.one_line(text), (role,) if role else (), line)
