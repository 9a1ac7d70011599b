"""What the sources share whose questions are scenarios, each a title with its steps."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from xtask.core import digest
from xtask.core.model import Design, DesignQuestion, Passage, Question, Scaffold, Span
from xtask.inputs import conflicts, front_matter, markdown
from xtask.inputs.markdown import Block
from xtask.inputs.passages import passages
from xtask.system.files import TextFile

# `Scenario: `, `Scenario 2.1 - `, `Acceptance Scenario A: `, and the same in some other languages.
_OPENING = re.compile(
    r"\W*(?:acceptance )?"
    r"(?:scenario|scénario|escenario|cenário|szenario|сценарий|场景|場景|シナリオ|시나리오)"
    r"(?: outline)? ?(?:#?[\w.-]*\d\w?|[A-Z])? ?(?:[:：.–—-]|$) ?(.*)",
    re.I,
)
# `2. `, `1.3 `, `SC-004: `, `US1-AC2 - `
_NUMBER = re.compile(
    r"^(?:\d+(?:\.\d+)+[.:)]?|\d+[.:)]|(?:[A-Z]{1,4}-?\d+[a-z]?[.-]?)+(?::| [-–—])) "
)
_NOT_IN_THE_DESIGN = "The design has no such scenario."


def blocks(file: TextFile) -> list[Block]:
    found = markdown.blocks(file.path, front_matter.split(file.text).body)
    fences = (block for block in found if block.kind == "fence")
    conflicts.refuse(file, "Resolve the conflict, or put an example into a fence.", fences)
    return markdown.without_struck(found)


def titled(found: Sequence[Block]) -> Iterator[tuple[str, list[Block], int]]:
    """The title, the steps and the line of each scenario that a heading or a bold line opens."""
    openings = [_title(block) for block in found]
    for index, (block, title) in enumerate(zip(found, openings, strict=True)):
        if title is None:
            continue
        steps = [block.with_source(block.source.partition("\n")[2])] if not block.level else []
        for following, other in zip(found[index + 1 :], openings[index + 1 :], strict=True):
            is_deeper = 0 < block.level < following.level
            if other is not None or (following.kind in ("heading", "hr") and not is_deeper):
                break
            steps.append(following)
        yield title, steps, block.line


def text_of(found: Iterable[Block]) -> str:
    return digest.one_line(" ".join(unnumbered(part.text) for part in passages(found)))


def unnumbered(text: str) -> str:
    """Text without its leading number, which may change while it says the same."""
    return _NUMBER.sub("", text)


def item(text: str, line: int) -> Passage:
    return Passage("item", (Span(digest.one_line(text)),), line)


def distinct(questions: Iterable[DesignQuestion]) -> tuple[DesignQuestion, ...]:
    """The questions, with a number after each title that an earlier one has too."""
    seen: Counter[str] = Counter()
    found = []
    for question in questions:
        seen[digest.wording(question.text)] += 1
        count = seen[digest.wording(question.text)]
        found.append(
            question._replace(text=f"{question.text} ({count})") if count > 1 else question
        )
    return tuple(found)


def with_steps(scaffold: Scaffold, design: Design) -> Scaffold:
    """The scaffold, with each question in the design's present words, which a signature covers."""
    if not design.has_scenarios:
        return scaffold
    by_wording = {digest.wording(scenario.text): scenario for scenario in design.questions}

    def completed(question: Question) -> Question:
        wordings = dict.fromkeys(map(digest.wording, (question.question, *question.covers)))
        own = [by_wording[wording] for wording in wordings if wording in by_wording]
        if not own:
            return question._replace(note=f"{question.note} {_NOT_IN_THE_DESIGN}".strip())
        is_reworded = digest.wording(question.question) not in by_wording
        texts = [question.question] if is_reworded else []
        texts += [f"{s.text}: {s.steps}" if s.steps else s.text for s in own]
        return question._replace(question=" ".join(texts), covers=tuple(s.text for s in own))

    # The question of an outcome comes last, and is no scenario.
    count = len(scaffold.questions) - bool(scaffold.outcome)
    questions = (*map(completed, scaffold.questions[:count]), *scaffold.questions[count:])
    return scaffold._replace(questions=questions)


def _title(block: Block) -> str | None:
    if block.kind != "heading" and not (block.kind == "paragraph" and block.source[:2] == "**"):
        return None
    found = _OPENING.fullmatch(markdown.plain(block.source.partition("\n")[0]))
    return unnumbered(found[1]).rstrip(": ") if found else None
