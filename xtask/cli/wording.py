"""Sentences and tables that several commands print."""

from collections.abc import Iterable, Iterator, Sequence

from xtask.core import digest, errors
from xtask.core.model import Answer, Difference, Playback, SinceSigning
from xtask.core.words import plural
from xtask.render import changes, templates

EXIT_CODES = {
    errors.OK: "all is well",
    errors.UNMET: "out of date, or not met",
    errors.BAD_INPUT: "bad input",
    errors.FAILING: "evidence fails",
    errors.FAULT: "fault",
}


def counts(playback: Playback) -> tuple[str, str]:
    """The results and the sign-offs, each as a tally."""
    return templates.results(playback), templates.signoffs(playback)


def summary(playback: Playback) -> str:
    results, signoffs = counts(playback)
    return f"{plural(len(playback.answers), 'question')}: {results}. Sign-offs: {signoffs}."


def table(rows: Sequence[Sequence[str]]) -> str:
    shown = [[digest.visible(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in shown)


def evidence(answer: Answer) -> Iterator[str]:
    """A question's evidence, for a sponsor at a terminal."""
    if answer.question.note:
        yield f"Note: {answer.question.note}"
    if (record := answer.record) is None:
        return
    for test in record.tests:
        yield f"{test.status:<8}{digest.visible(test.name)}  ({test.file})"
    for witness in record.witnesses:
        yield f"$ {witness.run}  ({changes.outcome(witness)})"
        yield from (f"  {line}" for line in changes.output_lines(witness))
    yield from (f"file    {pin.path}" for pin in record.files)
    yield from dict.fromkeys(f"helper  {helper.title}" for helper in record.helpers)
    yield from (f"setting {setting}" for setting in record.settings)


def since_signing(since: SinceSigning) -> Iterator[str]:
    if not since.commit:
        yield (
            f"What changed since {since.reference} is unknown: no receipt in git history "
            "has it. It was never committed, or this clone lacks that history."
        )
        return
    yield f"Changed since {since.reference} (commit {since.commit[:12]}):"
    yield from (f"  {line}" for line in listed(since.changes))


def listed(found: Iterable[Difference], *, digests: bool = False) -> Iterator[str]:
    for change in found:
        yield change.summary
        if digests and change.digests:
            yield f"  expected {change.digests[0]}"
            yield f"  actual   {change.digests[1]}"
        yield from (f"  {line}" for line in change.diff)
