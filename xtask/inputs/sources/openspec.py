"""OpenSpec's changes: a `proposal.md`, and requirements with scenarios in `specs/**/spec.md`."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from xtask.core.model import CycleFiles, Design, DesignQuestion, Passage, Problem
from xtask.inputs import design, in_full, markdown, sections
from xtask.inputs.markdown import Block
from xtask.inputs.passages import passages
from xtask.inputs.sources import scenarios
from xtask.system import files
from xtask.system.files import TextFile

CHANGES = "openspec/changes"
ARCHIVE = f"{CHANGES}/archive"

_CHANGE = re.compile(rf"{CHANGES}/(?:archive/)?[^/]+")
_DATE = re.compile(r"^\d{4}-\d\d-\d\d-(?=.)")
_WHY = re.compile(r"(?:why\b|为什么|為什麼).*")
_LIKE_WHY = re.compile(r"problem(?: statement)?|motivation|intent|summary|overview|context|背景")
_REQUIREMENT = re.compile(r"(?:requirement|需求|要求) ?[\w.-]* ?[:：] ?(.*)", re.I)


def find(root: Path) -> dict[str, list[str]]:
    """An archived change is the same cycle, without its date."""
    found: dict[str, list[str]] = {}
    for home in (CHANGES, ARCHIVE):
        for name, is_folder in sorted(files.entries(root, home), reverse=True):
            folder = f"{home}/{name}"
            if is_folder and folder != ARCHIVE:
                proposal = f"{folder}/proposal.md"
                paths = [proposal] if (root / proposal).is_file() else _specs(root, folder)[:1]
                cycle = _archived_cycle(root, name) if home == ARCHIVE else name
                if paths:
                    found.setdefault(cycle, []).extend(paths)
    return found


def _archived_cycle(root: Path, name: str) -> str:
    """A change whose name starts with a date keeps that name in the archive."""
    undated = _DATE.sub("", name)
    was_dated, was_undated = ((root / CycleFiles.of(n).folder).is_dir() for n in (name, undated))
    is_anothers = was_undated and (root / CHANGES / name).is_dir()
    return name if was_dated and not is_anothers else undated


def misplaced(root: Path) -> list[Problem]:
    """The pages in a folder that is no change, as where a change stands one folder too deep."""
    changes = {path.split("/")[2] for paths in find(root).values() for path in paths}
    others = (
        f"{CHANGES}/{name}"
        for name, is_folder in files.entries(root, CHANGES)
        if is_folder and name not in (*changes, "archive")
    )
    return [problem for folder in others for problem in _misplaced_in(root, folder)]


def _misplaced_in(root: Path, change: str) -> list[Problem]:
    pages = {path.relative_to(root).as_posix() for path in (root / change).rglob("*.[mM][dD]")}
    remedy = f"A change is `{CHANGES}/NAME/`, with `proposal.md` and `specs/CAPABILITY/spec.md`."
    return [
        design.not_read("This file", remedy, path)
        for path in sorted(pages - {f"{change}/proposal.md", *_specs(root, change)})
        if re.search(r"/specs?(?:/|\.md$)|/proposal\.md$", path.removeprefix(change), re.I)
    ]


def is_reused(paths: Sequence[str]) -> bool:
    """True if among a cycle's designs a change has the name of an archived one."""
    return {path.startswith(f"{ARCHIVE}/") for path in paths if owns(path)} == {True, False}


def owns(path: str) -> bool:
    return bool(_CHANGE.match(path)) and path.endswith(("/proposal.md", "/spec.md"))


def read(root: Path, file: TextFile, in_format: int) -> Design:
    change = _CHANGE.match(file.path)
    assert change
    parts = sections.sections(design.standing_blocks(file, in_format))
    why = [
        *sections.named(parts, _WHY, sliced=False),
        *sections.named(parts, _LIKE_WHY, sliced=False),
    ]
    goals = tuple((in_full.passages if in_format > 2 else passages)(why[0].blocks)) if why else ()
    is_a_proposal = file.path.endswith("/proposal.md")
    unread = [*sections.unread(parts, {goal.line for goal in goals})] if is_a_proposal else []
    criteria: list[Passage] = []
    asked: list[DesignQuestion] = []
    specs = _specs(root, change[0])
    for spec in filter(None, (files.read_text(root, path) for path in specs)):
        blocks = design.standing_blocks(spec, in_format)
        required, shown = _read_spec(spec.path, blocks, in_format)
        lines = {part.line for part in required} | {scenario.line for scenario in shown}
        unread += sections.unread(sections.sections(blocks), lines)
        criteria += required
        asked += shown
    lacking = "has no `#### Scenario:` but of removed requirements" if specs else "has no `specs/`"
    expected = [
        (goals, "The proposal states no goal. Add a section `Why`."),
        (asked, f"The change {lacking}, so it asks no question. Add a scenario to a `spec.md`."),
    ]
    warnings = _misplaced_in(root, change[0])
    warnings += [Problem(message, file.path) for found, message in expected if not found]
    questions, names = _told_apart(asked), tuple(dict.fromkeys(unread))
    return Design(file.path, goals, tuple(criteria), questions, tuple(warnings), True, names)


def _read_spec(
    path: str, blocks: list[Block], in_format: int
) -> tuple[list[Passage], list[DesignQuestion]]:
    """The requirements and the scenarios of one file."""
    criteria, asked, by_line = [], [], {block.line: block for block in blocks}
    for title, body, line in _requirements(blocks, in_format):
        level = by_line[line].level + 1 if title and in_format > 2 else 0
        titled = list(scenarios.titled(body, any_heading=bool(title), level=level))
        above = [block for block in body if not titled or block.line < titled[0][2]]
        if title:
            text = scenarios.text_of(above)
            criteria.append(scenarios.item(f"{title}: {text}" if text else title, line))
        if title and in_format > 2:
            criteria += scenarios.links_as_context([by_line[line], *above], line)
            taken = {n for _, steps, start in titled for n in (start, *(s.line for s in steps))}
            criteria += in_full.as_context(b for b in body[len(above) :] if b.line not in taken)
        for name, steps, start in titled:
            full = " / ".join(filter(None, (title, name))) or "Scenario"
            scenario = DesignQuestion(full, (), start, scenarios.text_of(steps), name, path)
            around = [by_line[start], *steps] if in_format > 2 else []
            asked.append(scenarios.with_links(scenario, around))
    return criteria, asked


def _specs(root: Path, change: str) -> list[str]:
    found = (path.relative_to(root).as_posix() for path in (root / change).glob("specs/**/spec.md"))
    return sorted(found)


def _requirements(blocks: list[Block], in_format: int) -> Iterator[tuple[str, list[Block], int]]:
    """The title, body and line of each requirement that is not removed. What is under none has no
    title."""
    title, line, level, is_removed = "", 1, 2, False
    body: list[Block] = []
    for block in blocks:
        heading = markdown.plain(block.source) if block.kind == "heading" else ""
        named = _REQUIREMENT.fullmatch(heading)
        if in_format > 2 and block.level == 3 and not any(scenarios.titled([block])):
            # In any language. Below a requirement of level 2, this is a scenario.
            named = named or (None if title and level == 2 else re.fullmatch("(.+)", heading))
        if named or (heading and block.level <= level and not any(scenarios.titled([block]))):
            if not is_removed:
                yield title, body, line
            if not named and block.level <= 2:
                is_removed = bool(re.match(r"\W*removed\b", heading, re.I))
            title, body, line = scenarios.as_a_title(named[1]) if named else "", [], block.line
            level = max(2, block.level)
        else:
            body.append(block)
    if not is_removed:
        yield title, body, line


def _told_apart(asked: list[DesignQuestion]) -> tuple[DesignQuestion, ...]:
    """Two capabilities may have the same scenario. Then each is named with its own."""
    counts = Counter(text for text, _ in {(question.text, question.file) for question in asked})
    return scenarios.distinct(
        scenario._replace(
            text=f"{posixpath.basename(posixpath.dirname(scenario.file))} / {scenario.text}"
        )
        if counts[scenario.text] > 1
        else scenario
        for scenario in asked
    )
