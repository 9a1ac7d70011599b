"""The parts of a design, by the headings and labels that people give them."""

import re
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from xtask.inputs import markdown
from xtask.inputs.markdown import Block

# These match a heading as `title` gives it: `human hill`, `playback questions`, `exit criteria`.
GOALS = re.compile(r"(?:(?:human|agent) )?hills?|(?:design )?goals?|objectives?")
QUESTIONS = re.compile(r"(?:(?:human|agent|operator) )?playback (?:questions?|checks?)")
SCENARIOS = re.compile(r"(?:human|agent) playback")
WITNESS = re.compile(r"playback ?(?:/|&|and) ?witness(?:es)?")
ACCEPTANCE = re.compile(
    r"acceptance|(?:acceptance|success|exit) criteria|done looks like|definition of done"
)
# A part whose text is no goal, criterion or question: `non-goals`, `open questions`.
_ASIDE = re.compile(
    r"non[- ]?goals?|open questions?|done does not mean|out of scope|(?:playback )?answers?"
)
# One numbered piece of the work: `slice 2`, `phase b`, `task #t-3`.
_SLICE = re.compile(r"(?:slice|phase|step|milestone|stage|task|goalpost) #?(?:\w?-?\d|[a-z]\b)")
# A heading's number: `2.1 `, `§ 3 - `, `iv. `, `a) `.
_NUMBER = re.compile(r"^(?:§ ?)?(?:\d+(?:\.\d+)*[.):]?|[ivx]+[.)]|[a-z][.)])(?: [-–—])? ")
# Whose questions follow: `human`, `for the agent`, `user questions`, `tester's perspective`.
_ROLE = re.compile(
    r"(?:for (?:the |an? )?|sponsor(?:ed)? )?"
    r"(human|agent|operator|user|maintainer|contributor|developer|reviewer)s?"
    r"(?: (?:sponsor|playback|questions|checks|playback questions|view))?"
    r"|([\w -]{1,30}?)(?:['’]s)? perspective"
)
# A label, perhaps after a checkbox: `Goal:`, `**Goal:**`, `**Goal**:`, or `**Goal**` alone.
_LABEL = re.compile(r"(?:\[[ xX]\] )?([*_]{0,3})([^:*_\n]{1,40})(?::\1|\1 ?:|(?<=.)\1$)\s*", re.M)


class Section(NamedTuple):
    """A heading, with the blocks up to the next heading that is no deeper.

    It is `aside` under a heading such as Non-goals, and `sliced` under one numbered slice.
    """

    title: str
    heading: Block
    blocks: list[Block]
    aside: bool
    sliced: bool


def sections(blocks: list[Block]) -> list[Section]:
    """A section for every heading, at any depth, in document order."""
    found: list[Section] = []
    stack: list[Section] = []
    for block in blocks:
        if block.kind == "heading":
            while stack and stack[-1].heading.level >= block.level:
                stack.pop()
        for section in stack:
            section.blocks.append(block)
        if block.kind == "heading":
            is_the_title = block.level == 1 and not found
            name = "" if is_the_title else title(block.source)
            aside = bool(_ASIDE.fullmatch(name)) or any(parent.aside for parent in stack)
            sliced = bool(_SLICE.match(name)) or any(parent.sliced for parent in stack)
            found.append(Section(name, block, [], aside, sliced))
            stack.append(found[-1])
    return found


def named(found: list[Section], pattern: re.Pattern[str], *, sliced: bool) -> Iterator[Section]:
    """The outermost sections whose titles match. Those in a slice count only with `sliced`."""
    reached = 0
    for section in found:
        counts = not section.aside and (sliced or not section.sliced)
        if counts and pattern.fullmatch(section.title) and section.heading.line > reached:
            reached = (section.blocks or [section.heading])[-1].line
            yield section


def holds(blocks: Iterable[Block], lines: Set[int]) -> bool:
    """True if one of the lines is in one of the blocks."""
    return any(
        not lines.isdisjoint(range(block.line, max(block.line, block.last_line) + 1))
        for block in blocks
    )


def unread(found: list[Section], lines: Set[int]) -> tuple[str, ...]:
    """The headings of the outermost sections that say something, but on none of these lines."""
    names, reached = [], 0
    for section in found:
        is_outermost = section.title and section.blocks and section.heading.line > reached
        if is_outermost and not holds([section.heading, *section.blocks], lines):
            names.append(markdown.plain(section.heading.source))
            reached = section.blocks[-1].line
    return tuple(dict.fromkeys(names))


def own_blocks(section: Section) -> Iterator[Block]:
    """A section's blocks, less any subsection or labelled text that belongs to another part."""
    skipping_below, announced = 0, False
    for block in section.blocks:
        if block.kind == "heading" and (not skipping_below or block.level <= skipping_below):
            skipping_below = block.level if _is_another_part(title(block.source), section) else 0
        found = label(block.source) if block.kind == "paragraph" else None
        foreign = bool(found and _ASIDE.fullmatch(found[0]))
        if not (skipping_below or foreign or (announced and block.is_list)):
            yield block
        announced = bool(found and foreign and not found[1])


def _is_another_part(name: str, section: Section) -> bool:
    others = (part for part in (GOALS, QUESTIONS, ACCEPTANCE) if not part.fullmatch(section.title))
    is_slice = _SLICE.match(name) and not QUESTIONS.fullmatch(section.title)
    return bool(is_slice or _ASIDE.fullmatch(name) or any(part.fullmatch(name) for part in others))


def title(source: str) -> str:
    """A heading as it is compared: without case, number, emoji, trailing colon or parenthesis."""
    # Drops leading symbols, the `phase 3: ` before `playback …`, and an anchor such as `{#goals}`.
    text = re.sub(
        r"^[^\w§]+|^phase 3\W+(?=playback \w)| ?\{#.*\}$",
        "",
        markdown.plain(source[:300]).casefold(),
    )
    return re.sub(r" ?\([^()]*\)$", "", _NUMBER.sub("", text).rstrip(": ")).rstrip(": ")


def label(source: str) -> tuple[str, str] | None:
    """Splits `**Goal:** the rest` into its title and the rest. A lone bold word is a label too."""
    if markdown.is_struck_out(source):
        return None
    found = _LABEL.match(source)
    if found and (found[1] or ":" in found[0]):
        return title(found[2]), source[found.end() :]
    # `**Goal: the rest**`
    found = re.match(r"([*_]{1,3})([^:*_\n]{1,40}):\s+", source)
    return (title(found[2]), found[1] + source[found.end() :]) if found else None


def role(name: str) -> str:
    """The role that a title names, such as `Human` for `human questions`. Empty if none."""
    found = _ROLE.fullmatch(name)
    return (found[1] or found[2]).capitalize() if found else ""
