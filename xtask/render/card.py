"""The card: the verdict on a change, its findings, and what a sponsor must do, in one screen."""

from collections import Counter
from collections.abc import Iterator, Sequence

from xtask.core import digest
from xtask.core.commands import command
from xtask.core.findings import Account, CheckedChange, Finding, Note
from xtask.core.words import clipped, plural
from xtask.judge.gate import ChangeFacts

_FINDINGS_WITH_A_DIFF, _FINDINGS, _NOTES = 4, 12, 5
_DIFF_LINES, _LINE_LENGTH = 6, 160
_ACCOUNTS: dict[Account, str] = {
    "tested": "tested",
    "tests": "of tests",
    "finding": "with a finding",
    "exempt": "exempt",
}


def verdict(change: CheckedChange) -> str:
    if not change.files:
        return f"Nothing has changed since {change.trunk}."
    counts = Counter(finding.kind for finding in change.findings)
    listed = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    if any(finding.is_for_the_author_alone for finding in change.findings):
        return f"This change has findings, of which its author must mend some: {listed}."
    if any(finding.is_against_the_author for finding in change.findings):
        return f"This change has findings to mend or approve: {listed}."
    if counts:
        return f"The tests cannot vouch for all of this change: {listed}."
    if set(change.files.values()) == {"exempt"}:
        return "All of this change is exempt."
    if survivors := change.mutants.get("survived", 0):
        tried = plural(survivors + change.mutants.get("killed", 0), "mutant")
        return f"The tests vouch for this change, though they miss {survivors} of its {tried}."
    return "The tests vouch for this change."


def for_sponsors(facts: ChangeFacts) -> Iterator[str]:
    """Who must do what about the findings."""
    is_doubted = any(finding.is_against_the_author for finding in facts.findings)
    if not facts.seats:
        if is_doubted:
            yield "Mend what is not meant. A sponsor, or whoever reviews this, must judge the rest."
        elif facts.findings:
            yield "A sponsor, or whoever reviews this, should read what is unchecked."
        if facts.adopting:
            yield "No approval of the change is asked until the trunk itself has the key `trunk`."
        return
    if is_doubted and any(seat.state != "approved" for seat in facts.seats):
        yield "Mend what is not meant. A sponsor must judge the rest."
    for seat in facts.seats:
        if seat.state == "approved" and seat.statement:
            yield f"{seat.sponsor} has approved this change: {seat.statement.name}."
        elif seat.logins and facts.needs_approval:
            yield f"{seat.sponsor} approves in the pull request, as {' or '.join(seat.logins)}."
        elif facts.needs_approval or seat.state == "withheld":
            walk = command("sign", "", "--as", seat.sponsor)
            yield f"{seat.sponsor}'s approval is {seat.state}. To read it and decide: `{walk}`."


def as_text(change: CheckedChange, more: Sequence[str]) -> Iterator[str]:
    """A line that starts with a tab is one of a diff. `more` follows the findings."""
    yield verdict(change)
    for number, finding in enumerate(change.findings[:_FINDINGS]):
        yield ""
        yield f"{finding.kind}: {subject(finding)}".rstrip(": ")
        yield from (f"  {line}" for line in explanation(finding).split("\n")[:_DIFF_LINES])
        if number < _FINDINGS_WITH_A_DIFF:
            yield from (f"\t{line}" for line in shortened(finding.diff, _DIFF_LINES))
    if change.findings[_FINDINGS:]:
        yield f"\n… and {len(change.findings) - _FINDINGS} more findings. `--json` has all."
    if change.notes:
        yield ""
        yield from (
            f"note: {clipped(note_text(note), _LINE_LENGTH)}" for note in change.notes[:_NOTES]
        )
    if change.notes[_NOTES:]:
        yield f"… and {plural(len(change.notes) - _NOTES, 'more note')}. `--json` has all."
    if change.files:
        yield from ("", summary(change), *more)


def subject(finding: Finding) -> str:
    place = f"{finding.file}:{finding.line}" if finding.line else finding.file
    named = f"{place} {digest.visible(finding.name)}".strip()
    return f"{named}, and {len(finding.others)} more" if finding.others else named


def explanation(finding: Finding) -> str:
    answers = f" It answers {', '.join(finding.questions[:3])}." if finding.questions else ""
    return finding.message + answers


def summary(change: CheckedChange) -> str:
    counts = Counter(change.files.values())
    parts = ", ".join(f"{counts[key]} {words}" for key, words in _ACCOUNTS.items() if counts[key])
    files = plural(len(change.files), "file")
    return f"Change {change.id[:12]}, against {change.trunk}, has {files}: {parts}."


def note_text(note: Note) -> str:
    place = f"{note.file}:{note.line}" if note.line else note.file
    return f"{place}: {note.message}" if place else note.message


def shortened(diff: Sequence[str], most: int) -> list[str]:
    whole = (digest.visible(line.expandtabs(2)) for line in diff)
    lines = [clipped(line, _LINE_LENGTH) for line in whole if line[1:].strip()]
    return (
        [*lines[: most - 1], f"@@ and {len(lines) - most + 1} more @@"] if lines[most:] else lines
    )
