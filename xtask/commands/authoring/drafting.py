"""Writes the text of a new scaffold, and of the questions that are added to one."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from xtask.core import digest
from xtask.core.commands import command_on_page
from xtask.discovery.search import TestSearch
from xtask.inputs import scaffold_edits
from xtask.inputs.design import mentions
from xtask.inputs.scaffold_edits import quoted, scalar
from xtask.system.files import TextFile

# `npm run demo`, `./scripts/check.sh --all`
_COMMAND = re.compile(
    r"(?:cargo|npm|npx|pnpm|yarn|node|deno|bun|make|just|pytest|python3?|rg|bats) \S.*|\./\S+.*"
)
_COMMANDS_OFFERED = 12
_NO_SEATS = "# sponsors: [Human, Agent]"
_OPENING = """\
# The questions of this cycle, and the evidence that answers each. When it is
# filled in, run: {command}
#
# Never change a question_id: sign-offs are keyed by it. Give each question
#   tests: [path/to/file.rs::test_name, "prefix_*"]
#   witness: a command whose output answers it
#   manual: true, if only a person can judge
# If you reword a question, keep the design's wording under `covers`.
"""


class NewQuestion(NamedTuple):
    """A question to add. With no `sponsors`, every seat signs it."""

    question_id: str
    text: str
    sponsors: Sequence[str] = ()
    tests: Sequence[str] = ()


def opening(
    cycle: str,
    design: TextFile,
    search: TestSearch,
    seats: Sequence[str],
    *,
    has_shared_seats: bool,
    with_tests: bool,
) -> str:
    """All of a new scaffold above its questions. `with_tests` it lists the files of its name."""
    parts = [_OPENING.format(command=digest.visible(command_on_page("playback", cycle)))]
    if seats:
        parts.append(f"sponsors: {_flow_list(seats)}\n")
    elif not has_shared_seats:
        parts.append(f"{_NO_SEATS}\n")
    if named_files := search.files_named_after(cycle) if with_tests else []:
        parts.append("tests:\n" + "".join(f"  - {scalar(path)}\n" for path in named_files))
    mentioned = [text for text in mentions(design) if digest.visible(text) == text]
    offers = {
        "test files": [
            path for path in mentioned if path not in named_files and search.is_test_file(path)
        ],
        "commands": list(filter(_COMMAND.fullmatch, mentioned))[:_COMMANDS_OFFERED],
    }
    for what, offered in offers.items():
        if offered:
            listed = "".join(f"#   - {scalar(text)}\n" for text in offered)
            parts.append(f"# The design mentions these {what}:\n{listed}")
    return "\n".join([*parts, ""])


def with_seats(file: TextFile, seats: Sequence[str]) -> TextFile:
    """The scaffold with these seats, if it has only the comment that stands for none."""
    start = file.raw.find(f"\n{_NO_SEATS}") + 1
    if not (seats and start) or re.search(r"^sponsors:", file.raw, re.M):
        return file
    return file.spliced(start, start + len(_NO_SEATS), f"sponsors: {_flow_list(seats)}")


def with_questions(file: TextFile, questions: Sequence[NewQuestion]) -> TextFile:
    blocks = [_as_block(question) for question in questions]
    begun = scaffold_edits.without_empty_questions(file)
    if begun is None:
        return scaffold_edits.with_questions(file, blocks, [_inline(q) for q in questions])
    text = "questions:\n" + textwrap.indent("\n".join(blocks), "  ")
    if begun.raw and not begun.raw.endswith("\n"):
        text = f"\n{text}"
    return begun.spliced(len(begun.raw), len(begun.raw), text)


def _pairs(question: NewQuestion) -> list[str]:
    pairs = [f"question_id: {question.question_id}", f"question: {quoted(question.text)}"]
    if question.sponsors:
        pairs.append(f"sponsors: {_flow_list(question.sponsors)}")
    return pairs


def _as_block(question: NewQuestion) -> str:
    tests = ["# tests:"]
    if question.tests:
        tests = ["tests:", *(f"  - {quoted(selector)}" for selector in question.tests)]
    return "- " + "\n  ".join([*_pairs(question), *tests, "# witness:"]) + "\n"


def _inline(question: NewQuestion) -> str:
    pairs = _pairs(question)
    if question.tests:
        pairs.append(f"tests: [{', '.join(map(quoted, question.tests))}]")
    return "{" + ", ".join(pairs) + "}"


def _flow_list(values: Sequence[str]) -> str:
    return f"[{', '.join(map(scalar, values))}]"
