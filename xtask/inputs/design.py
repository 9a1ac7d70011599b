"""Reads a design's goals, acceptance criteria and playback questions."""

import re
from collections.abc import Callable, Iterable, Iterator, Set

from xtask.core.errors import InputError
from xtask.core.formats import NEWEST_FORMAT
from xtask.core.model import Design, DesignQuestion, Passage, Problem
from xtask.inputs import conflicts, front_matter, in_full, markdown, questions, sections, yaml_nodes
from xtask.inputs.markdown import Block
from xtask.inputs.passages import passage, passages
from xtask.system.files import TextFile

# The backlog card that a design came from: `Source backlog item: docs/backlog/cache.md`.
_CARD_LINK = re.compile(
    r"source[\w -]{0,20}[*_]*:[*_]*\s*(?:- )?(?:\[[^\n]*?\]\()?[`\"']?([^\s`\"')]+\.md)", re.I
)
# The mark of a heading or an item, before a space that Markdown does not take for one.
_MARK = re.compile(r"^( *(?:#{1,6}|[-*+]|\d{1,9}[.)]))[^\S \t\r\n]", re.M)
_PARTS = (sections.GOALS, sections.ACCEPTANCE, sections.QUESTIONS)


def read_design(
    file: TextFile, read_card: Callable[[str], TextFile | None], in_format: int = NEWEST_FORMAT
) -> Design:
    """Reads a design, with a warning for each part that it lacks.

    `read_card` opens a backlog card by the path that the design gives for it.
    """
    parts = _Parts(file, in_format)
    acceptance = stated = parts.acceptance()
    if not acceptance:
        for card in filter(None, map(read_card, _CARD_LINK.findall(file.text)[:4])):
            acceptance = acceptance or _Parts(card, in_format).acceptance()
    goals, asked = parts.goals(), parts.asked()
    expected = [
        ("goal", "Hill", goals),
        ("acceptance criteria", "Acceptance Criteria", acceptance),
        ("playback questions", "Playback Questions", asked),
    ]
    warnings = [
        Problem(f"The design states no {what}. {parts.remedy(heading)}", file.path)
        for what, heading, found in expected
        if not found
    ]
    lines = {part.line for part in (*goals, *stated)} | {question.line for question in asked}
    warnings[:0] = parts.passed_over(lines)
    unread = sections.unread(parts.sections, lines)
    return Design(file.path, goals, acceptance, asked, tuple(warnings), unread=unread)


def standing_blocks(file: TextFile, in_format: int) -> list[Block]:
    """The blocks of a design's body that are not struck out. Raises InputError at a conflict."""
    body = front_matter.split(file.text).body
    blocks = markdown.blocks(file.path, _MARK.sub(r"\1 ", body) if in_format > 2 else body)
    fences = (block for block in blocks if block.kind == "fence")
    conflicts.refuse(file, "Resolve the conflict, or put an example into a fence.", fences)
    return markdown.without_struck(blocks)


def not_read(what: str, remedy: str, file: str, line: int | None = None) -> Problem:
    return Problem(f"{what} is not read, so no approval covers it. {remedy}", file, line)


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
    """Finds the goals, criteria and questions of one Markdown file."""

    def __init__(self, file: TextFile, in_format: int) -> None:
        self._file, self._format = file, in_format
        self._passages = in_full.passages if in_format > 2 else passages
        self._criteria = in_full.criteria if in_format > 2 else _criteria
        self._blocks = standing_blocks(file, in_format)
        self.sections = sections.sections(self._blocks)

    def goals(self) -> tuple[Passage, ...]:
        headed = self._under(sections.GOALS, self._passages, sliced=False)
        groups = self._labelled(sections.GOALS)
        labelled = [goal for group in groups for goal in self._passages(group)]
        if headed:
            # Further down, a `Goal:` line is more likely that of some part of the work.
            first = next(section for section in self.sections if section.title).heading.line
            labelled = [goal for goal in labelled if goal.line < first]
        found = labelled + headed or self._under(sections.GOALS, self._passages, sliced=True)
        return self._distinct(found)

    def acceptance(self) -> tuple[Passage, ...]:
        found = self._under(sections.ACCEPTANCE, self._criteria, sliced=False)
        labelled = self._labelled(sections.ACCEPTANCE)
        found = found or [criterion for group in labelled for criterion in self._criteria(group)]
        return self._distinct(found or self._front_matter_criteria())

    def passed_over(self, lines: Set[int]) -> Iterator[Problem]:
        """What is headed or labelled as one of the parts, but is on none of these lines."""
        remedy = "If it is to be approved, move it to the design's own section of that kind."
        for name, blocks in self._like_a_part():
            if (found := in_full.passages(blocks)) and not sections.holds(blocks, lines):
                yield not_read(f"This text under `{name}`", remedy, self._file.path, found[0].line)
        if 1 not in lines and self._front_matter_criteria():
            yield not_read("`acceptance_criteria`", remedy, self._file.path, 1)

    def _like_a_part(self) -> Iterator[tuple[str, list[Block]]]:
        for pattern in _PARTS:
            for part in sections.named(self.sections, pattern, sliced=True):
                slices = (s for s in sections.sections(part.blocks) if s.sliced and not s.aside)
                for section in (part,) if part.sliced else (part, *slices):
                    yield markdown.plain(section.heading.source), section.blocks
        for group in self._labelled(sections.ACCEPTANCE):
            yield "Acceptance", group

    def _distinct(self, found: list[Passage]) -> tuple[Passage, ...]:
        """From format 3 on, the same words count again elsewhere, as under another subheading."""
        first: dict[tuple[str, int], Passage] = {}
        for part in found:
            first.setdefault((part.text, part.line if self._format > 2 else 0), part)
        return tuple(first.values())

    def remedy(self, heading: str) -> str:
        if any(section.title == heading.casefold() for section in self.sections):
            return f"Fill in its section `{heading}`."
        return f"Add a section `{heading}`."

    def asked(self) -> tuple[DesignQuestion, ...]:
        found = [
            question
            for section in sections.named(self.sections, sections.QUESTIONS, sliced=True)
            for question in questions.read(
                sections.own_blocks(section), sections.role(section.title)
            )
        ]
        labelled = self._labelled(sections.QUESTIONS)
        found = found or [question for group in labelled for question in questions.read(group, "")]
        scenarios = sections.named(self.sections, sections.SCENARIOS, sliced=True)
        played = list(filter(None, map(questions.of_scenario, scenarios)))
        if self._format == 1:
            return questions.merged(found or (q._replace(text=q.formerly) for q in played))
        witnesses = sections.named(self.sections, sections.WITNESS, sliced=False)
        witnessed = (
            question for section in witnesses for question in questions.of_witness(section)
        )
        asked = found or played or list(witnessed)
        return questions.merged(
            questions.completed(asked, self._blocks) if self._format > 2 else asked
        )

    def _under(
        self,
        pattern: re.Pattern[str],
        read: Callable[[Iterable[Block]], Iterable[Passage]],
        *,
        sliced: bool,
    ) -> list[Passage]:
        """The passages that `read` finds in the sections whose titles match."""
        named = sections.named(self.sections, pattern, sliced=sliced)
        return [part for section in named for part in read(sections.own_blocks(section))]

    def _labelled(self, pattern: re.Pattern[str]) -> Iterator[list[Block]]:
        """What follows each `Label:` that opens a line, a bullet or a table row."""
        aside = {
            id(block)
            for section in self.sections
            if section.aside or section.sliced
            for block in section.blocks
        }
        for index, block in enumerate(self._blocks):
            if id(block) in aside:
                continue
            if block.kind == "table":
                for cells in (row.children for row in block.rows()[1:]):
                    if len(cells) == 2 and pattern.fullmatch(sections.title(cells[0].source)):
                        yield [cells[1]]
            elif block.is_list or block.kind == "blockquote":
                for holder in block.children if block.is_list else [block]:
                    yield from _after_label(pattern, holder.children[:2])
            else:
                yield from _after_label(pattern, self._blocks[index : index + 2])

    def _front_matter_criteria(self) -> list[Passage]:
        # The key is parsed alone, so that a fault elsewhere in the front matter costs nothing.
        # It runs from `acceptance_criteria:` through the indented, `-` and `#` lines below.
        front = front_matter.split(self._file.text).yaml
        found = re.search(r"^acceptance_criteria:.*(?:\n(?:[ \t#-].*)?)*", front, re.M)
        try:
            root = yaml_nodes.parse(self._file.path, found[0]) if found else None
            texts = list(map(_yaml_text, root.items_of("acceptance_criteria") if root else []))
        except InputError:
            texts = re.findall(r"^\s*- +(.*)", found[0] if found else "", re.M)
        links: markdown.Links | None = {} if self._format > 2 else None
        found_spans = (markdown.spans(text, links=links) for text in texts)
        return [item for spans in found_spans for item in passage("item", spans, 1)]


def _after_label(pattern: re.Pattern[str], blocks: list[Block]) -> Iterator[list[Block]]:
    """The text after each matching label in the first block, and the block that it leads into."""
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
            # The next label ends it: `**Scope:**`, or `Target user:`.
            if sections.label(more) and re.match(r"[*_]|[A-Z]\w*( \w+)?:", more):
                break
            rest.append(more)
        text = blocks[0].with_source("\n".join(rest))
        goes_on = markdown.plain(text.source)[-1:] in ("", ":") and start + len(rest) == len(lines)
        yield [text, *(block for block in blocks[1:] if goes_on and block.kind != "heading")]


def _criteria(blocks: Iterable[Block]) -> list[Passage]:
    found = list(passages(blocks))
    items = [part for part in found if part.kind == "item"]
    return items or [part._replace(kind="item") for part in found if part.kind == "paragraph"]


def _yaml_text(node: yaml_nodes.Node) -> str:
    """A node as one line. An unquoted criterion that holds a colon is a mapping to YAML."""
    if node.kind == "mapping":
        return "; ".join(f"{_yaml_text(key)}: {_yaml_text(value)}" for key, value in node.pairs())
    return "; ".join(map(_yaml_text, node.children)) if node.kind == "list" else node.text
