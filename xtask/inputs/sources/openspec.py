"""OpenSpec's changes: a `proposal.md`, and requirements with scenarios in `specs/**/spec.md`."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from xtask.core.model import Design, DesignQuestion, Passage, Problem
from xtask.inputs import design, markdown, sections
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
                cycle = _DATE.sub("", name) if home == ARCHIVE else name
                if paths:
                    found.setdefault(cycle, []).extend(paths)
    return found


def is_reused(paths: Sequence[str]) -> bool:
    """True if among a cycle's designs a change has the name of an archived one."""
    return {path.startswith(f"{ARCHIVE}/") for path in paths if owns(path)} == {True, False}


def owns(path: str) -> bool:
    return bool(_CHANGE.match(path)) and path.endswith(("/proposal.md", "/spec.md"))


def read(root: Path, file: TextFile) -> Design:
    change = _CHANGE.match(file.path)
    assert change
    parts = sections.sections(design.standing_blocks(file))
    why = [
        *sections.named(parts, _WHY, sliced=False),
        *sections.named(parts, _LIKE_WHY, sliced=False),
    ]
    goals = tuple(passages(why[0].blocks)) if why else ()
    criteria: list[Passage] = []
    asked: list[DesignQuestion] = []
    specs = _specs(root, change[0])
    for spec in filter(None, (files.read_text(root, path) for path in specs)):
        for title, body, line in _requirements(design.standing_blocks(spec)):
            titled = list(scenarios.titled(body, any_heading=bool(title)))
            text = scenarios.text_of(b for b in body if not titled or b.line < titled[0][2])
            if title:
                criteria.append(scenarios.item(f"{title}: {text}" if text else title, line))
            for name, steps, start in titled:
                full = " / ".join(filter(None, (title, name))) or "Scenario"
                asked.append(
                    DesignQuestion(full, (), start, scenarios.text_of(steps), name, spec.path)
                )
    lacking = "has no `#### Scenario:` but of removed requirements" if specs else "has no `specs/`"
    expected = [
        (goals, "The proposal states no goal. Add a section `Why`."),
        (asked, f"The change {lacking}, so it asks no question. Add a scenario to a `spec.md`."),
    ]
    warnings = tuple(Problem(message, file.path) for found, message in expected if not found)
    return Design(file.path, goals, tuple(criteria), _told_apart(asked), warnings, True)


def _specs(root: Path, change: str) -> list[str]:
    found = (path.relative_to(root).as_posix() for path in (root / change).glob("specs/**/spec.md"))
    return sorted(found)


def _requirements(blocks: list[Block]) -> Iterator[tuple[str, list[Block], int]]:
    """The title, body and line of each requirement that is not removed. What is under none has no
    title."""
    title, line, level, is_removed = "", 1, 2, False
    body: list[Block] = []
    for block in blocks:
        heading = markdown.plain(block.source) if block.kind == "heading" else ""
        named = _REQUIREMENT.fullmatch(heading)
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
