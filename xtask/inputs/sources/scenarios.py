"""What the sources share whose questions are scenarios, each a title with its steps."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from xtask.core import digest
from xtask.core.model import Design, DesignQuestion, Passage, Question, Scaffold, Span
from xtask.inputs import in_full, markdown
from xtask.inputs.markdown import Block

# `Scenario: `, `Scenario 2.1 - `, `Acceptance Scenario A: `, and the same in some other languages.
_OPENING = re.compile(
    r"\W*(?:acceptance )?"
    r"(?:scenario|scénario|escenario|cenário|szenario|сценарий|场景|場景|シナリオ|시나리오)"
    r"(?: outline)? ?(?:#?[\w.-]*\d\w?|(?-i:\b[A-Z]))? ?(?:[:：.–—-]|$) ?(.*)",
    re.I,
)
# `2. `, `SC-004: `, `US1-AC2 - `. A title may also start with `1.3 `.
_LABEL = re.compile(
    r"^(?:\d{1,3}[.)]|(?:(?:SC|N?FR|US|A[CS]|REQ|[RS])-?\d+[a-z]?[.-]?)+(?::| [-–—])) "
)
_SECTION_NUMBER = re.compile(r"^\d+(?:\.\d+)+[.:)]? (?=[A-Z])")
_NOT_IN_THE_DESIGN = "The design has no such scenario."


def titled(
    found: Sequence[Block], *, any_heading: bool = False, level: int = 0
) -> Iterator[tuple[str, list[Block], int]]:
    """The title, the steps and the line of each scenario that a heading or a bold line opens.

    With `any_heading`, one that stands above a WHEN opens a scenario whatever it says. So does
    every heading of this `level`.
    """
    openings = [_title(block) for block in found]
    for index, block in enumerate(found if any_heading else ()):
        if not block.level or openings[index] is not None:
            continue
        below = text_of(found[index + 1 : index + 2])
        if block.level == level or re.match(r"(?:given|when)\b", below, re.I):
            openings[index] = as_a_title(markdown.plain(block.source))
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
    """All that the blocks say, on one line: a signature must cover every value in a step."""
    parts = []
    for block in (inner for outer in found for inner in outer.walk()):
        if block.kind in ("fence", "code_block", "html_block"):
            is_a_comment = block.kind == "html_block" and block.source.lstrip().startswith("<!--")
            parts.append("" if is_a_comment else block.source)
        elif block.kind in ("th", "td"):
            parts.append(f"| {markdown.plain(block.source)}")
        elif block.source:
            parts.append(markdown.plain(re.sub(r"^\[[ xX]\] ", "", block.source)))
    return digest.one_line(" ".join(parts))


def _links_in(found: Iterable[Block]) -> list[str]:
    """The passages of the blocks that say more than `text_of` has of them, as a link does."""
    leaves = (block for outer in found for block in outer.walk() if not block.children)
    texts = ((in_full.on_one_line([leaf]), text_of([leaf])) for leaf in leaves)
    return [whole for whole, plain in texts if whole not in plain]


def links_as_context(found: Iterable[Block], line: int) -> list[Passage]:
    return [Passage("paragraph", (Span(text),), line, context=True) for text in _links_in(found)]


def with_links(scenario: DesignQuestion, found: Iterable[Block]) -> DesignQuestion:
    """The scenario, with what else its blocks say."""
    return scenario._replace(in_full=" ".join(_links_in(found)))


def unnumbered(text: str) -> str:
    """Text without its label, such as `SC-004:`, which may change while it says the same."""
    return _LABEL.sub("", text)


def as_a_title(text: str) -> str:
    return _SECTION_NUMBER.sub("", unnumbered(text)).rstrip(": ")


def item(text: str, line: int) -> Passage:
    return Passage("item", (Span(digest.one_line(text)),), line)


def distinct(questions: Iterable[DesignQuestion]) -> tuple[DesignQuestion, ...]:
    """The scenarios, each once. Those that share a title are known by their steps too."""
    whole: dict[str, DesignQuestion] = {}
    for scenario in questions:
        text = f"{scenario.text}: {scenario.steps}" if scenario.steps else scenario.text
        more = (whole.get(text, scenario).in_full, scenario.in_full)
        whole[text] = scenario._replace(in_full=" ".join(dict.fromkeys(more)).strip())
    counts = Counter(digest.wording(question.text) for question in whole.values())
    return tuple(
        question._replace(text=text, steps="")
        if counts[digest.wording(question.text)] > 1
        else question._replace(formerly=text)
        for text, question in whole.items()
    )


def with_steps(scaffold: Scaffold, design: Design) -> Scaffold:
    """The scaffold, with each question in the design's present words, which a signature covers."""
    if not design.has_scenarios:
        return scaffold
    named = [(text, q) for q in design.questions for text in (q.formerly, q.text) if text]
    by_text, by_wording = dict(named), {digest.wording(text): q for text, q in named}

    def completed(question: Question) -> Question:
        typed = (question.question, *question.covers)
        found = (by_text.get(text) or by_wording.get(digest.wording(text)) for text in typed)
        covered = list(dict.fromkeys(filter(None, found)))
        if not covered:
            return question._replace(note=f"{question.note} {_NOT_IN_THE_DESIGN}".strip())
        is_reworded = digest.wording(question.question) not in by_wording
        texts = [question.question] if is_reworded else []
        texts += [f"{s.text}: {s.steps}" if s.steps else s.text for s in covered]
        return question._replace(question=" ".join(texts), covers=tuple(s.text for s in covered))

    # The question of an outcome comes last, and is no scenario.
    count = len(scaffold.questions) - bool(scaffold.outcome)
    questions = (*map(completed, scaffold.questions[:count]), *scaffold.questions[count:])
    return scaffold._replace(questions=questions)


def _title(block: Block) -> str | None:
    if block.kind != "heading" and not (block.kind == "paragraph" and block.source[:2] == "**"):
        return None
    found = _OPENING.fullmatch(markdown.plain(block.source.partition("\n")[0]))
    return as_a_title(found[1]) if found else None
