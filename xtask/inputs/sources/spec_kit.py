"""Spec Kit's features: one `spec.md` with user stories, acceptance scenarios and success criteria.

Many are translated, so the template's shapes count as well as its English words.
"""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import takewhile
from pathlib import Path

from xtask.core import digest
from xtask.core.model import Design, DesignQuestion, Passage, Problem, Span
from xtask.inputs import design, in_full, markdown, sections
from xtask.inputs.markdown import Block
from xtask.inputs.passages import passages
from xtask.inputs.sources import scenarios
from xtask.system import files
from xtask.system.files import TextFile

_HOMES = ("specs", "docs/specs", ".specify/specs")
# The end of a story's heading: `(Priority: P1)`, `(Prioridad: P2) 🎯 MVP`.
_PRIORITY = re.compile(r" ?[(（][^()（）]*\bP\d+[^()（）]*[)）].*")
_STORY = re.compile(r"\W*(?:(?:primary )?user story|US-?\d)\b", re.I)
# `User Story 2 - `, `US2: `
_STORY_NUMBER = re.compile(r"^[^:：–—]{0,30}?\d+[a-z]? ?[:：–—-] ?")
_ACCEPTANCE = re.compile(r"(?:\w+ )?acceptance (?:scenarios?|tests?)")
_STEPS = re.compile(r"\bwhen\b.*\bthen\b", re.I)
_LATER_STEP = re.compile(r"(?:when|then|and|but)\b", re.I)
_SUCCESS = re.compile(r"success criteria|measurable outcomes")
# The template's own lines: `[initial state]`, `[Brief Title]`.
_UNFILLED = re.compile(r"\[(?:initial state|brief title|describe this|measurable metric)", re.I)


def find(root: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for home in _HOMES:
        for name, is_folder in files.entries(root, home):
            if is_folder and (root / home / name / "spec.md").is_file():
                found.setdefault(name, []).append(f"{home}/{name}/spec.md")
    return found


def owns(path: str) -> bool:
    return path.endswith("/spec.md") and path.rsplit("/", 2)[0] in _HOMES


def misplaced(root: Path) -> list[Problem]:
    """Each `spec.md` that stands too high or too deep."""
    found = (path for home in _HOMES for path in (root / home).glob("**/spec.md"))
    paths = sorted(path.relative_to(root).as_posix() for path in found)
    remedy = "A feature's spec is `specs/NAME/spec.md`."
    return [design.not_read("This file", remedy, path) for path in paths if not owns(path)]


def read(root: Path, file: TextFile, in_format: int) -> Design:
    blocks = design.standing_blocks(file, in_format)
    parts = sections.sections(blocks)
    stories = [part for part in parts if _is_a_story(part, in_format) and not part.aside]
    regions = _regions(blocks, parts, stories)
    asked = {q.line: (q, used) for region in regions for q, used in _scenarios(region)}
    if in_format > 2:
        lists = [_lists(story) for story in stories if not sections.holds(story.blocks, set(asked))]
        asked |= {q.line: (q, used) for region in lists for q, used in _scenarios(region)}
        goals = _goals_in_full(stories, regions, [b for _, used in asked.values() for b in used])
    else:
        goals = [goal for story in stories for goal in _goal(story)]
    found = (asked[line] for line in sorted(asked))
    questions = [scenarios.with_links(q, used if in_format > 2 else ()) for q, used in found]
    goals, criteria = _filled(goals), _filled(_criteria(blocks, parts, in_format))
    questions = [question for question in questions if not _UNFILLED.search(question.text)]
    lines = {part.line for part in (*goals, *criteria)} | {q.line for q in questions}
    warnings = _edge_cases(file.path, parts, lines) + _lacking(
        file.path, goals, criteria, questions
    )
    distinct, unread = scenarios.distinct(questions), sections.unread(parts, lines)
    return Design(file.path, tuple(goals), tuple(criteria), distinct, tuple(warnings), True, unread)


def _filled(found: list[Passage]) -> list[Passage]:
    kept = [part for part in found if not _UNFILLED.search(part.text)]
    return [] if all(part.context for part in kept) else kept


def _lacking(path: str, *parts: Sequence[object]) -> list[Problem]:
    expected = [
        ("user story", "a heading `User Story 1 - …`"),
        ("success criteria", "a list under `Success Criteria`"),
        ("acceptance scenario", "a list under `Acceptance Scenarios`"),
    ]
    return [
        Problem(f"The spec states no {what}. Write {how}.", path)
        for found, (what, how) in zip(parts, expected, strict=True)
        if not found
    ]


def _edge_cases(path: str, parts: list[sections.Section], lines: Set[int]) -> list[Problem]:
    """In any language, they are what is left unread in the section that holds the stories."""
    holders = [part for part in parts if any(map(_has_a_priority, part.blocks)) and part.title]
    beside = {block.line for part in holders for block in part.blocks}
    remedy = "Make what is to be approved an acceptance scenario."
    return [
        design.not_read(f"`{markdown.plain(part.heading.source)}`", remedy, path, part.heading.line)
        for part in parts
        if part.heading.line in beside or part.title.startswith("edge case")
        if in_full.passages(part.blocks) and not sections.holds([part.heading, *part.blocks], lines)
    ]


def _regions(
    blocks: list[Block], parts: list[sections.Section], stories: list[sections.Section]
) -> list[list[Block]]:
    """The runs of blocks that hold scenarios. Titled ones count wherever they stand."""
    regions = [part.blocks for part in sections.named(parts, _ACCEPTANCE, sliced=True)]
    regions += _after_labels(blocks, {id(block) for story in stories for block in story.blocks})
    return regions + [[p.heading, *p.blocks] for p in parts if any(scenarios.titled([p.heading]))]


def _lists(story: sections.Section) -> list[Block]:
    """The scenarios of a story with no English label: its numbered lists, or else its last."""
    lists = [block for block in story.blocks if block.is_list]
    return [block for block in lists if block.kind == "ordered_list"] or lists[-1:]


def _criteria(blocks: list[Block], parts: list[sections.Section], in_format: int) -> list[Passage]:
    success = list(sections.named(parts, _SUCCESS, sliced=False))
    if in_format > 2:
        found = [item for part in success for item in in_full.criteria(part.blocks)]
        # A subheading such as `Measurable Outcomes` only repeats what they are.
        found = [item for item in found if not _SUCCESS.fullmatch(item.text.casefold())]
        lists = ([block] for block in blocks if block.is_list or block.kind == "table")
        listed = (items for items in map(in_full.passages, lists) if any(map(_is_an_sc, items)))
        found = found or [item for items in listed for item in items]
    else:
        found = [item for part in success for item in passages(part.blocks) if item.kind == "item"]
        found = found or [item for item in passages(blocks) if re.match(r"SC-\d", item.text)]
    return [
        item if item.context else scenarios.item(scenarios.unnumbered(item.text), item.line)
        for item in found
    ]


def _is_an_sc(item: Passage) -> bool:
    return bool(re.match(r"(?:[^:]{1,30}: )?SC-\d", item.text))


def _has_a_priority(block: Block) -> bool:
    return bool(block.level and _PRIORITY.search(markdown.plain(block.source)))


def _is_a_story(part: sections.Section, in_format: int) -> bool:
    text = markdown.plain(part.heading.source)
    if _STORY.match(text) or _PRIORITY.search(text):
        return True
    is_numbered = part.heading.level == 3 and _STORY_NUMBER.match(text) and not part.sliced
    is_like_one = is_numbered and any(_has_the_shape([block]) for block in part.blocks)
    return bool(in_format > 2 and is_like_one and not any(scenarios.titled([part.heading])))


def _goals_in_full(
    stories: list[sections.Section], regions: list[list[Block]], in_scenarios: list[Block]
) -> list[Passage]:
    """The stories, with all that they and the regions say outside of any scenario."""
    seen = {(block.line, block.source) for block in in_scenarios}

    def rest(blocks: Iterable[Block]) -> list[Passage]:
        pieces = (b for block in blocks for b in (block.children if block.is_list else [block]))
        left = [block for block in pieces if (block.line, block.source) not in seen]
        seen.update((block.line, block.source) for block in left)
        found = in_full.as_context(left)
        return [part for part in found if not _ACCEPTANCE.fullmatch(sections.title(part.text))]

    goals: list[Passage] = []
    for story in stories:
        told = [block for block in story.blocks[:1] if block.kind == "paragraph"]
        goals += [
            *_goal(story),
            *scenarios.links_as_context([story.heading, *told], story.heading.line),
        ]
        if priority := _PRIORITY.search(markdown.plain(story.heading.source)):
            goals.append(
                Passage("paragraph", (Span(priority[0].strip()),), story.heading.line, True)
            )
        goals += rest(story.blocks[len(told) :])
    in_stories = {block.line for story in stories for block in story.blocks}
    return goals + rest(b for region in regions for b in region if b.line not in in_stories)


def _goal(story: sections.Section) -> Iterator[Passage]:
    title = _STORY_NUMBER.sub("", _PRIORITY.sub("", markdown.plain(story.heading.source)))
    told = scenarios.text_of(block for block in story.blocks[:1] if block.kind == "paragraph")
    if text := ": ".join(filter(None, ("" if _STORY.fullmatch(title) else title, told))):
        yield scenarios.item(text, story.heading.line)


def _after_labels(blocks: Sequence[Block], in_stories: set[int]) -> Iterator[list[Block]]:
    """What follows each `**Acceptance Scenarios**:`, up to the next label, heading or rule."""
    for index, block in enumerate(blocks):
        lines = block.source.split("\n") if block.kind == "paragraph" else []
        is_in_a_story, region = id(block) in in_stories, None
        for number, line in enumerate(lines):
            title, rest = sections.label(line) or ("", "")
            if _ACCEPTANCE.fullmatch(title) or (is_in_a_story and title == "acceptance criteria"):
                region = [block.with_source("\n".join([rest, *lines[number + 1 :]]))]
        following = blocks[index + 1 : index + 2]
        if region is None and lines and is_in_a_story and _has_the_shape(following):
            region = []
        if region is not None:
            yield [*region, *takewhile(_goes_on, blocks[index + 1 :])]


def _goes_on(block: Block) -> bool:
    is_a_label = block.kind == "paragraph" and re.match(r"\*\*[^*]+(?::\*\*|\*\*:)", block.source)
    return any(scenarios.titled([block])) or not (block.kind in ("heading", "hr") or is_a_label)


def _has_the_shape(blocks: Sequence[Block]) -> bool:
    """True of a numbered list whose first item has three bold words: Given, When and Then."""
    first = (block.children[0] for block in blocks if block.kind == "ordered_list")
    sources = [" ".join(part.source for part in item.walk()) for item in first]
    return any(source.strip().startswith("**") and source.count("**") >= 6 for source in sources)


def _scenarios(region: Sequence[Block]) -> Iterator[tuple[DesignQuestion, list[Block]]]:
    """One for each item of a list, titled scenario and paragraph of steps, with its blocks."""
    taken: set[int] = set()
    for title, steps, line in scenarios.titled(region):
        text = scenarios.text_of(steps)
        taken.update({line, *(block.line for block in steps)})
        if title or text:
            opening = [block for block in region if block.line == line]
            yield (
                DesignQuestion(title or text, (), line, text if title else "", title),
                opening + steps,
            )
    found: list[tuple[int, str, list[Block]]] = []
    for block in (block for block in region if block.line not in taken):
        for line, text, piece in _pieces(block):
            is_whole = _STEPS.search(text)
            is_an_example = block.kind in ("table", "fence")
            if (
                found
                and not is_whole
                and (_LATER_STEP.match(text) or is_an_example)
                and not (text.lower().startswith("when") and _STEPS.search(found[-1][1]))
            ):
                start, so_far, pieces = found[-1]
                found[-1] = start, f"{so_far} {text}".rstrip(), [*pieces, piece]
            elif block.is_list or is_whole:
                found.append((line, text, [piece]))
    for line, text, pieces in found:
        if text:
            yield DesignQuestion(scenarios.unnumbered(text), (), line), pieces


def _pieces(block: Block) -> Iterator[tuple[int, str, Block]]:
    """The items of a list, the scenarios of a fence of Gherkin, or the whole block."""
    if block.is_list:
        yield from ((item.line, scenarios.text_of([item]), item) for item in block.children)
    elif block.kind == "fence":
        texts = re.split(r"(?m)^\s*Scenario[\w ]*:", block.source)
        for line, text in enumerate(texts, block.line):
            yield line, digest.one_line(text), block.with_source(text)
    else:
        yield block.line, scenarios.text_of([block]), block
