"""What sponsors are told of generated mutants, on the page, in the report and at the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xtask.core.formats import TOP_LEVEL, Generated, GeneratedMutant
from xtask.core.model import Answer, Dismissal, Playback
from xtask.core.words import plural
from xtask.judge import proofs
from xtask.render.templates import tally

_SURVIVORS_PER_QUESTION = 3
_LINES_PER_FUNCTION = 5
_FUNCTIONS_NAMED = 6


class Listing(NamedTuple):
    """Mutants of one function, as a diff."""

    file: str
    function: str
    diff: Sequence[str]
    remark: str = ""


class Category(NamedTuple):
    title: str
    meaning: str
    listings: Sequence[Listing]


def summary(generated: Generated) -> str:
    """As in `40 of 120 tried: 31 killed, 9 survived. No question runs 4 changed lines.`"""
    tried, counts = proofs.tried(generated), Counter(m.status for m in generated.mutants)
    text = f"{len(tried)} of {len(tried) + generated.untried} tried"
    text += f": {tally(mutant.status for mutant in tried)}." if tried else "."
    if counts["dismissed"]:
        text += f" {counts['dismissed']} dismissed."
    if counts["unreached"]:
        text += f" No question runs {plural(counts['unreached'], 'changed line')}."
    return text


def kills(generated: Generated, question_id: str) -> str:
    """What one question's evidence did to the mutants that it runs."""
    mutants = proofs.tried(generated, question_id)
    killed = Counter(mutant.function for mutant in mutants if question_id in mutant.killed_by)
    if not mutants:
        return "It runs no mutant that was tried."
    places = [f"{count} in `{function}`" for function, count in killed.items()]
    listed = ", ".join(places[:_FUNCTIONS_NAMED]) + (", …" if places[_FUNCTIONS_NAMED:] else "")
    text = f"It killed {killed.total()} of the {plural(len(mutants), 'mutant')} that it runs"
    return f"{text}: {listed}." if killed else f"{text}."


def survivors(generated: Generated, question_id: str) -> list[Listing]:
    """A few mutants that the question runs, and nothing kills. Those that only it runs lead."""
    idle = {mutant.id for group in proofs.idle_functions(generated) for mutant in group}
    mutants = [m for m in proofs.tried(generated, question_id) if m.status == "survived"]
    mutants.sort(key=lambda mutant: (mutant.id not in idle, len(mutant.reached_by)))
    return list(_listings(mutants[:_SURVIVORS_PER_QUESTION]))


def _missed(generated: Generated, question_id: str) -> list[Listing]:
    """A few mutants that the question runs and does not kill, though another question may."""
    killed = (m for m in proofs.tried(generated, question_id) if m.status == "killed")
    mutants = [mutant for mutant in killed if question_id not in mutant.killed_by]
    mutants.sort(key=lambda mutant: (mutant.function == TOP_LEVEL, mutant.undoes))
    return survivors(generated, question_id) or list(_listings(mutants[:_SURVIVORS_PER_QUESTION]))


def faults(playback: Playback, answer: Answer) -> list[Listing]:
    """What a question would still pass with. Only a hollow one answers for what others notice."""
    if not (answer.proof and playback.proof and playback.proof.generated):
        return []
    choose = _missed if answer.proof.verdict == "hollow" else survivors
    return choose(playback.proof.generated, answer.question.question_id)


def sections(
    generated: Generated, dismissals: Sequence[Dismissal], in_format: int = 3
) -> list[Category]:
    """All that did not die, by kind."""

    def having(status: str) -> list[GeneratedMutant]:
        return [mutant for mutant in generated.mutants if mutant.status == status]

    approval = "A signature" if in_format == 2 else "An approval"
    reasons = {dismissal.id: dismissal.reason for dismissal in dismissals}
    dismissed = [
        Listing(mutant.file, mutant.function, _diff([mutant]), reasons.get(mutant.id, ""))
        for mutant in having("dismissed")
    ]
    found = [
        Category(
            "Survivors",
            "All evidence still passes with any one of these.",
            list(_listings(having("survived"))),
        ),
        Category(
            "Dismissed", f"The author set these aside. {approval} covers the reasons.", dismissed
        ),
        Category(
            "Timed out",
            "These made a run hang, so no test is credited with them.",
            list(_listings(having("timeout"))),
        ),
        Category(
            "Refused",
            "These destroyed their copy or tried to write outside it, so no test is credited.",
            list(_listings(having("refused"))),
        ),
        Category(
            "Changed code that no question runs",
            "Nothing here shows that these lines work.",
            list(_unreached(having("unreached"))),
        ),
    ]
    return [section for section in found if section.listings]


def _listings(mutants: Sequence[GeneratedMutant]) -> Iterator[Listing]:
    return (Listing(*place, _diff(group)) for place, group in proofs.by_function(mutants).items())


def _diff(mutants: Sequence[GeneratedMutant]) -> list[str]:
    lines = []
    for mutant in mutants:
        lines += [f"@@ {mutant.id} @@", f"-{mutant.before}"]
        if mutant.after:
            lines.append(f"+{mutant.after}")
    return lines


def _unreached(mutants: Sequence[GeneratedMutant]) -> Iterator[Listing]:
    for place, group in proofs.by_function(mutants).items():
        lines = [f"+{mutant.before}" for mutant in group[:_LINES_PER_FUNCTION]]
        more = len(group) - len(lines)
        yield Listing(*place, [*lines, f"@@ and {more} more @@"] if more else lines)
