"""Finds the scaffold's questions that the design has dropped, or now asks in other words."""

from difflib import SequenceMatcher
from typing import NamedTuple

from xtask.core import digest
from xtask.core.model import Design, DesignQuestion, Question, Scaffold
from xtask.judge import judge

# The share of their words that two wordings of one question have in common, at the least.
_LIKENESS = 0.6


class Drift(NamedTuple):
    """How a scaffold and its design have come apart."""

    new: list[DesignQuestion]
    reworded: list[tuple[Question, DesignQuestion]]
    dropped: list[Question]


def between(design: Design, scaffold: Scaffold) -> Drift:
    asked = {digest.wording(text) for q in design.questions for text in (q.text, q.formerly)} - {""}
    written = scaffold.questions[: len(scaffold.questions) - bool(scaffold.outcome)]
    dropped = [
        q
        for q in written
        if asked and asked.isdisjoint(map(digest.wording, (q.question, *q.covers)))
    ]
    new, reworded = list(judge.uncovered(design, scaffold)), []
    pairs = [(_likeness(old, now), old, now) for old in dropped for now in new]
    for likeness, old, now in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness >= _LIKENESS and old in dropped and now in new:
            reworded.append((old, now))
            dropped.remove(old)
            new.remove(now)
    return Drift(new, reworded, dropped)


def _likeness(old: Question, now: DesignQuestion) -> float:
    # The requirement before a scenario's title would make any two of its scenarios alike.
    words, *texts = (
        digest.wording(text.rpartition(" / ")[2] if now.title else text).split()
        for text in (now.text, old.question, *old.covers)
    )
    return max(SequenceMatcher(None, text, words, autojunk=False).ratio() for text in texts)
