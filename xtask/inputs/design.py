"""Reads a design's goals, acceptance criteria and playback questions."""

import re
from collections.abc import Callable, Iterable, Iterator

from xtask import digest
from xtask.errors import InputError
from xtask.files import TextFile
from xtask.inputs import front_matter, markdown, sections, yaml_nodes
from xtask.inputs.markdown import Block
from xtask.inputs.sections import Section
from xtask.model import Design, DesignQuestion, Passage, Problem, Span

_CHECKBOX = re.compile(r"^\[[ xX]\](?:\s+|$)")
_CARD = re.compile(
    r"source[\w -]{0,20}[*_]*:[*_]*\s*(?:- )?(?:\[[^\n]*?\]\()?[`\"']?([^\s`\"')]+\.md)", re.I
)
_UNWRITTEN = {"", "tbd", "todo", "tba", "n a", "to be determined"}


def read_design(file: TextFile, read_card: Callable[[str], TextFile | None]) -> Design:
    """`read_card` opens a backlog card by the path that the design gives for it."""
    parts = _Parts(file)
    acceptance = parts.acceptance()
    if not acceptance:
        for card in filter(None, map(read_card, _CARD.findall(file.text)[:4])):
            acceptance = acceptance or _Parts(card).acceptance()
    goals, questions = parts.goals(), parts.questions()
    absent = [
        ("goal", "Hill", goals),
        ("acceptance criteria", "Acceptance Criteria", acceptance),
        ("playback questions", "Playback Questions", questions),
    ]
    warnings = [
        Problem(f"The design states no {what}. Add a section `{heading}`.", file.path)
        for what, heading, found in absent
        if not found
    ]
    return Design(file.path, goals, acceptance, questions, tuple(warnings))


def mentions(file: TextFile) -> list[str]:
    """The code spans of a design, and the lines of its fences."""
    found = []
    for top in markdown.blocks(file.path, front_matter.split(file.text).body):
        for block in top.walk():
            if block.kind == "fence":
                found += [line.strip().removeprefix("$ ") for line in block.source.split("\n")]
            elif block.kind in ("paragraph", "td"):
                found += [span.text for span in markdown.spans(block.source) if span.code]
    return list(dict.fromkeys(found))


class _Parts:
    def __init__(self, file: TextFile) -> None:
        self._path = file.path
        self._front = front_matter.split(file.text)
        self._blocks = markdown.blocks(file.path, self._front.body)
        self._sections = sections.sections(self._blocks)

    def goals(self) -> tuple[Passage, ...]:
        headed = [
            passage
            for section in sections.named(self._sections, sections.GOALS)
            for passage in _passages(sections.own_blocks(section))
        ]
        labelled = [each for group in self._labelled(sections.GOALS) for each in _passages(group)]
        if headed:
            # Further down, a `Goal:` line is more likely that of some part of the work.
            first = next(each for each in self._sections if each.title).heading.line
            labelled = [passage for passage in labelled if passage.line < first]
        return _distinct(labelled + headed)

    def acceptance(self) -> tuple[Passage, ...]:
        named = sections.named(self._sections, sections.ACCEPTANCE)
        found = [each for section in named for each in _criteria(sections.own_blocks(section))]
        labelled = self._labelled(sections.ACCEPTANCE)
        found = found or [each for group in labelled for each in _criteria(group)]
        return _distinct(found or self._front_matter_criteria())

    def questions(self) -> tuple[DesignQuestion, ...]:
        found = [
            question
            for section in sections.named(self._sections, sections.QUESTIONS)
            for question in _questions(sections.own_blocks(section), sections.role(section.title))
        ]
        labelled = self._labelled(sections.QUESTIONS)
        found = found or [each for group in labelled for each in _questions(group, "")]
        scenarios = sections.named(self._sections, sections.SCENARIOS)
        merged: dict[str, DesignQuestion] = {}
        for question in found or filter(None, map(_scenario, scenarios)):
            first = merged.setdefault(key := digest.wording(question.text), question)
            merged[key] = first._replace(roles=tuple(dict.fromkeys(first.roles + question.roles)))
        return tuple(merged.values())

    def _labelled(self, pattern: re.Pattern[str]) -> Iterator[list[Block]]:
        """What follows each `Label:` that opens a line, a bullet or a table row."""
        aside = {id(block) for each in self._sections if each.aside for block in each.blocks}
        for index, block in enumerate(self._blocks):
            if id(block) in aside:
                continue
            if block.kind == "table":
                for cells in (row.children for row in block.rows()[1:]):
                    if len(cells) == 2 and pattern.fullmatch(sections.title(cells[0].source)):
                        yield [cells[1]]
            elif block.is_list or block.kind == "blockquote":
                for siblings in (
                    [i.children for i in block.children] if block.is_list else [block.children]
                ):
                    yield from _after_label(pattern, siblings[:2])
            else:
                yield from _after_label(pattern, self._blocks[index : index + 2])

    def _front_matter_criteria(self) -> list[Passage]:
        # The key is parsed alone, so that a fault elsewhere in the front matter costs nothing.
        found = re.search(r"^acceptance_criteria:.*(?:\n(?:[ \t#-].*)?)*", self._front.yaml, re.M)
        try:
            root = yaml_nodes.parse(self._path, found[0]) if found else None
        except InputError:
            lines = re.findall(r"^\s*- +(.*)", found[0] if found else "", re.M)
            return [each for line in lines for each in _passage("item", markdown.spans(line), 1)]
        node = root.get("acceptance_criteria") if root else None
        texts = [
            item.value if item.kind == "text" else ": ".join(str(n.value) for n in item.value)
            for item in (node.items() if node else [])
        ]
        return [each for text in texts for each in _passage("item", markdown.spans(text), 1)]


def _after_label(pattern: re.Pattern[str], blocks: list[Block]) -> Iterator[list[Block]]:
    if not blocks or blocks[0].kind != "paragraph":
        return
    lines = blocks[0].source.split("\n")
    for start, line in enumerate(lines):
        found = sections.label(line)
        # Mid-paragraph, a wrapped line may begin with `goal:` by chance.
        if not found or not pattern.fullmatch(found[0]) or (start and line[:1].islower()):
            continue
        rest = [found[1]]
        for more in lines[start + 1 :]:
            if sections.label(more) and re.match(r"[*_]|[A-Z]\w*( \w+)?:", more):
                break
            rest.append(more)
        own = blocks[0].with_source("\n".join(rest))
        goes_on = markdown.plain(own.source)[-1:] in ("", ":") and start + len(rest) == len(lines)
        yield [own, *(each for each in blocks[1:] if goes_on and each.kind != "heading")]


def _passages(blocks: Iterable[Block]) -> Iterator[Passage]:
    for block in blocks:
        if block.is_list:
            for item in block.children:
                yield from _passage("item", _flattened(item), item.line)
        elif block.kind == "table":
            for row in block.rows()[1:]:
                cells = [each.source for each in row.children if not _is_a_counter(each.source)]
                yield from _passage("item", markdown.spans(" — ".join(cells)), row.line)
        elif block.kind == "blockquote":
            yield from _passages(block.children)
        elif block.kind in ("fence", "code_block"):
            yield from _passage("code", (Span(block.source.rstrip(), code=True),), block.line)
        elif block.kind in ("paragraph", "td"):
            yield from _passage("paragraph", markdown.spans(block.source), block.line)


def _passage(kind: str, spans: tuple[Span, ...], line: int) -> list[Passage]:
    passage = Passage(kind, spans, line)
    return [] if digest.wording(passage.text) in _UNWRITTEN else [passage]


def _flattened(item: Block) -> tuple[Span, ...]:
    """A list item on one line. Nested bullets count with their parent."""
    found: list[Span] = []
    for block in item.walk():
        if block.kind == "paragraph":
            if found:
                found.append(Span(" " if found[-1].text[-1] in ":.;,?" else "; "))
            found += markdown.spans(_CHECKBOX.sub("", block.source))
    return markdown.tidy(found)


def _criteria(blocks: Iterable[Block]) -> list[Passage]:
    found = list(_passages(blocks))
    items = [each for each in found if each.kind == "item"]
    return items or [each._replace(kind="item") for each in found if each.kind == "paragraph"]


def _questions(blocks: Iterable[Block], role: str) -> Iterator[DesignQuestion]:
    outer, role_level, answering = role, 0, 0
    everything = list(blocks)
    listed = any(block.is_list or block.kind == "table" for block in everything)
    for block in everything:
        if block.kind == "heading":
            if answering and block.level > answering:
                continue
            answering = block.level if markdown.plain(block.source).endswith("?") else 0
            if answering:
                yield from _question(markdown.spans(block.source), role, block.line)
            elif named := sections.role(sections.title(block.source)):
                role, role_level = named, block.level
            elif block.level <= role_level:
                role, role_level = outer, 0
        elif answering:
            continue
        elif block.is_list:
            yield from _listed_questions(block, role)
        elif block.kind == "table":
            yield from _tabled_questions(block, role)
        elif block.kind == "paragraph":
            if named := sections.role(sections.title(block.source)):
                role = named
            elif not listed and markdown.plain(block.source).endswith("?"):
                for source in re.split(r"(?<=\?)\n", block.source):
                    yield from _question(markdown.spans(source), role, block.line)


def _listed_questions(block: Block, role: str) -> Iterator[DesignQuestion]:
    for item in block.children:
        own = sections.role(sections.title(item.children[0].source)) if item.children else ""
        if own:
            yield from _questions(item.children[1:], own)
        else:
            yield from _question(_flattened(item), role, item.line)


def _tabled_questions(table: Block, role: str) -> Iterator[DesignQuestion]:
    head, *rows = table.rows()
    titles = [sections.title(cell.source) for cell in head.children]
    asking = [index for index, each in enumerate(titles) if re.search("question|check", each)]
    for row in rows:
        cells = [cell.source for cell in row.children]
        if all(map(sections.role, titles)):
            for name, cell in zip(titles, cells, strict=True):
                yield from _question(markdown.spans(cell), sections.role(name), row.line)
            continue
        own = next(filter(None, (sections.role(sections.title(cell)) for cell in cells)), role)
        likeliest = max(cells, key=lambda cell: ("?" in cell, len(cell)))
        yield from _question(
            markdown.spans(cells[asking[-1]] if asking else likeliest), own, row.line
        )


def _question(spans: tuple[Span, ...], role: str, line: int) -> Iterator[DesignQuestion]:
    text = re.sub(r"^(?:Q?\d+[.:)]) ", "", "".join(span.text for span in spans))
    prefix = re.match(r"[\[(]?([\w ]{1,30}?)(?:[])]:?|:) (.+)", text)
    if prefix and (own := sections.role(prefix[1].casefold())):
        role, text = own, prefix[2]
    if digest.wording(text) not in _UNWRITTEN:
        yield DesignQuestion(digest.one_line(text), (role,) if role else (), line)


def _scenario(section: Section) -> DesignQuestion | None:
    steps = " ".join(each.text for each in _passages(section.blocks) if each.kind != "code")
    text = digest.one_line(f"Does the {section.title} go as designed? {steps}")
    role = sections.role(section.title)
    return DesignQuestion(text, (role,), section.heading.line) if steps else None


def _distinct(passages: list[Passage]) -> tuple[Passage, ...]:
    first: dict[str, Passage] = {}
    for passage in passages:
        first.setdefault(passage.text, passage)
    return tuple(first.values())


def _is_a_counter(cell: str) -> bool:
    return bool(re.fullmatch(r"(?:[A-Z]{0,3}-?\d+\.?|\[[ xX]\])?", cell))
