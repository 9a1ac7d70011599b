"""The card as Markdown, for a forge: enough to decide from, and within the size of a comment."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xtask.core import digest
from xtask.core.findings import CheckedChange, Finding
from xtask.core.formats import QuestionRecord
from xtask.core.model import Difference, Playback, Verdict
from xtask.core.words import clipped, plural
from xtask.judge.gate import Blocker, ChangeFacts, Reason
from xtask.render import card, escape

# GitHub takes 65,536 characters. The rest is for the mark, and for saying what was left out.
MOST_BYTES = 64_000
_BLOCK_LINES, _LISTED, _TEXT_LENGTH = 60, 20, 600


class _Part(NamedTuple):
    """One `noun`, such as a finding. If there is room, its `detail` follows, folded."""

    noun: str
    text: str
    title: str = ""
    detail: str = ""

    @property
    def folded(self) -> str:
        if not self.detail:
            return ""
        return f"<details><summary>{self.title}</summary>\n\n{self.detail}\n\n</details>"


def of_the_gate(
    change: CheckedChange, facts: ChangeFacts, blockers: Sequence[Blocker]
) -> Iterator[str]:
    """The opening for a pull request: whether it may merge, and who must do what."""
    yield "### Not ready to merge" if blockers else "### Ready to merge"
    demands = [
        blocker.problem.message for blocker in blockers if blocker.reason is not Reason.FINDING
    ]
    if to_mend := len(blockers) - len(demands):
        demands.insert(0, f"The author must mend {plural(to_mend, 'finding')}, marked below.")
    for seat in facts.seats:
        if seat.state == "approved" and seat.statement:
            demands.append(f"{seat.sponsor} has approved this change: {seat.statement.name}.")
        elif seat.logins and facts.needs_approval and seat.state != "withheld":
            logins = " or ".join(f"`{login}`" for login in seat.logins)
            demands.append(f"A review by {logins} decides for {seat.sponsor}.")
    if not facts.seats:
        demands += card.for_sponsors(facts)
    yield _items(map(_text, dict.fromkeys(demands)))
    yield _text(card.verdict(change))


def of_a_failure(causes: Iterable[str]) -> str:
    blocks = ("### Not ready to merge", "This change could not be judged.")
    return "\n\n".join([*blocks, _items(map(_text, causes))]) + "\n"


def render(
    opening: Iterable[str],
    change: CheckedChange,
    facts: ChangeFacts,
    since: Mapping[str, Sequence[Difference]],
    proofs: Mapping[tuple[str, str], Verdict],
    closing: str = "",
) -> str:
    """`opening` and `closing` are Markdown. `proofs` are by cycle and question."""
    sections = {
        f"Since {seat} approved": list(map(_difference, differences))
        for seat, differences in since.items()
    }
    for playback in (cycle.playback for cycle in facts.cycles):
        sections[f"Questions of {playback.cycle}"] = list(_of_a_cycle(playback, proofs))
    sections["Findings"] = list(map(_finding, change.findings))
    notes = _items(_text(card.note_text(note)) for note in change.notes)
    sections[""] = [_Part("", "", plural(len(change.notes), "note"), notes)] if notes else []
    start = list(opening)
    end = [_text(card.summary(change)) if change.files else "", closing]
    room = MOST_BYTES - _size(*start, *end, *map(_heading, sections))
    return "\n\n".join(filter(None, [*start, *_fitted(sections, room), *end])) + "\n"


def _fitted(sections: Mapping[str, Sequence[_Part]], room: int) -> Iterator[str]:
    """Each part's line comes before any detail, and the sections take turns at the room."""
    places = [(n, title) for title, parts in sections.items() for n in range(len(parts))]
    shown: dict[tuple[int, str], list[str]] = {}
    left_out: Counter[str] = Counter()
    for place in sorted(places, key=lambda place: place[0]):
        part = sections[place[1]][place[0]]
        if _size(part.text) <= room:
            shown[place], room = [part.text], room - _size(part.text)
        else:
            left_out[part.noun] += 1
    for (number, title), blocks in shown.items():
        folded = sections[title][number].folded
        if _size(folded) <= room:
            blocks.append(folded)
            room -= _size(folded)
        elif folded:
            left_out["folded detail"] += 1
    for title, parts in sections.items():
        yield _heading(title) if parts else ""
        yield from (block for n in range(len(parts)) for block in shown.get((n, title), ()))
    if listed := ", ".join(plural(count, noun) for noun, count in left_out.items() if noun):
        yield f"**Left out for size:** {listed}. `check --json` and the report have all."


def _of_a_cycle(playback: Playback, proofs: Mapping[tuple[str, str], Verdict]) -> Iterator[_Part]:
    design, scaffold = playback.design, playback.scaffold
    if passages := _items(_text(each.text) for each in (*design.goals, *design.acceptance)):
        yield _Part("", "", "Goals and criteria", passages)
    if scaffold.outcome:
        yield _Part("outcome", f"Outcome: **{scaffold.outcome}**. {_text(scaffold.outcome_reason)}")
    for answer in playback.answers:
        question = answer.question
        proof = proofs.get((playback.cycle, question.question_id))
        states = " and ".join(filter(None, (answer.result or "not recorded", proof)))
        note = f" Note: {question.note}" if question.note else ""
        text = f"`{question.question_id}`, **{states}**: {_text(question.question + note)}"
        evidence = "\n\n".join(filter(None, _evidence(answer.record))) if answer.record else ""
        yield _Part("question", text, "Evidence", evidence)


def _evidence(record: QuestionRecord) -> Iterator[str]:
    yield from (f"In the design: {_text(words)}" for words in record.design_words)
    tests = (f"{test.status}: {_code(test.name)} in {_code(test.file)}" for test in record.tests)
    yield _items([*tests, *(f"file: {_code(pin.path)}" for pin in record.files)])
    for witness in record.witnesses:
        lines = [*f"$ {witness.run}".split("\n"), *(witness.output.lines if witness.output else ())]
        yield f"Witness: {witness.status}"
        yield escape.fence(card.shortened([f" {line}" for line in lines], _BLOCK_LINES), "console")


def _finding(finding: Finding) -> _Part:
    place = f" {_code(card.subject(finding))}" if finding.file else ""
    must = " **No approval answers this.**" if finding.is_for_the_author_alone else ""
    text = f"**{finding.kind}**{place}: {_text(card.explanation(finding))}{must}"
    return _Part("finding", text, "Diff", _diff(finding.diff))


def _difference(difference: Difference) -> _Part:
    return _Part("edited file", _text(difference.summary), "Diff", _diff(difference.diff))


def _diff(lines: Sequence[str]) -> str:
    shown = card.shortened(lines, _BLOCK_LINES)
    return escape.fence(shown, "diff") if shown else ""


def _items(texts: Iterable[str]) -> str:
    listed = list(texts)
    rest = [f"… and {len(listed) - _LISTED} more"] if listed[_LISTED:] else []
    return "\n".join(f"- {text}" for text in (*listed[:_LISTED], *rest))


def _heading(title: str) -> str:
    return f"#### {_text(title)}" if title else ""


def _text(text: str) -> str:
    return escape.on_a_forge(clipped(digest.one_line(text), _TEXT_LENGTH))


def _code(text: str) -> str:
    return escape.code(clipped(text, _TEXT_LENGTH))


def _size(*blocks: str) -> int:
    return sum(len(block.encode()) + 2 for block in blocks if block)
