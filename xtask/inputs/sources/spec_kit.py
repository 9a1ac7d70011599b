"""Spec Kit's features: one `spec.md` with user stories, acceptance scenarios and success criteria.

Many are translated, so the template's shapes count as well as its English words.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from xtask.core import digest
from xtask.core.model import Design, DesignQuestion, Passage, Problem
from xtask.inputs import design, markdown, sections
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


def read(root: Path, file: TextFile) -> Design:
    blocks = design.standing_blocks(file)
    parts = sections.sections(blocks)
    stories = [part for part in parts if _is_a_story(part.heading) and not part.aside]
    goals = [goal for story in stories for goal in _goal(story) if not _UNFILLED.search(goal.text)]
    regions = [part.blocks for part in sections.named(parts, _ACCEPTANCE, sliced=True)]
    regions += _after_labels(blocks, {id(block) for story in stories for block in story.blocks})
    # Titled scenarios count wherever they stand.
    regions += [[p.heading, *p.blocks] for p in parts if any(scenarios.titled([p.heading]))]
    asked = {question.line: question for region in regions for question in _scenarios(region)}
    success = sections.named(parts, _SUCCESS, sliced=False)
    found = [item for part in success for item in passages(part.blocks) if item.kind == "item"]
    found = found or [item for item in passages(blocks) if re.match(r"SC-\d", item.text)]
    criteria = [scenarios.item(scenarios.unnumbered(item.text), item.line) for item in found]
    questions = [asked[line] for line in sorted(asked) if not _UNFILLED.search(asked[line].text)]
    criteria = [item for item in criteria if not _UNFILLED.search(item.text)]
    expected = [
        (goals, "user story", "a heading `User Story 1 - …`"),
        (criteria, "success criteria", "a list under `Success Criteria`"),
        (questions, "acceptance scenario", "a list under `Acceptance Scenarios`"),
    ]
    warnings = tuple(
        Problem(f"The spec states no {what}. Write {how}.", file.path)
        for found_any, what, how in expected
        if not found_any
    )
    return Design(
        file.path, tuple(goals), tuple(criteria), scenarios.distinct(questions), warnings, True
    )


def _is_a_story(heading: Block) -> bool:
    text = markdown.plain(heading.source)
    return bool(_STORY.match(text) or _PRIORITY.search(text))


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


def _scenarios(region: Sequence[Block]) -> Iterator[DesignQuestion]:
    """One for each item of a list, each titled scenario, and each paragraph of steps."""
    taken: set[int] = set()
    for title, steps, line in scenarios.titled(region):
        text = scenarios.text_of(steps)
        taken.update({line, *(block.line for block in steps)})
        if title or text:
            yield DesignQuestion(title or text, (), line, text if title else "", title)
    found: list[tuple[int, str]] = []
    for block in (block for block in region if block.line not in taken):
        for line, text in _pieces(block):
            is_whole = _STEPS.search(text)
            is_an_example = block.kind in ("table", "fence")
            if (
                found
                and not is_whole
                and (_LATER_STEP.match(text) or is_an_example)
                and not (text.lower().startswith("when") and _STEPS.search(found[-1][1]))
            ):
                found[-1] = found[-1][0], f"{found[-1][1]} {text}".rstrip()
            elif block.is_list or is_whole:
                found.append((line, text))
    yield from (
        DesignQuestion(scenarios.unnumbered(text), (), line) for line, text in found if text
    )


def _pieces(block: Block) -> Iterator[tuple[int, str]]:
    """The items of a list, the scenarios of a fence of Gherkin, or the whole block."""
    if block.is_list:
        yield from ((item.line, scenarios.text_of([item])) for item in block.children)
    elif block.kind == "fence":
        texts = re.split(r"(?m)^\s*Scenario[\w ]*:", block.source)
        yield from enumerate(map(digest.one_line, texts), block.line)
    else:
        yield block.line, scenarios.text_of([block])
