"""Says which of a design's questions each of a scaffold's stands for."""

import re

from xtask.core import digest
from xtask.core.model import Design, DesignQuestion, Question, Scaffold
from xtask.inputs import markdown

# What plain text keeps of markup: a rarer tag, and the label of a reference link.
_LEFT_OVER = re.compile(r"</?(?:mark|small|ins|tt|var|samp|q|abbr|cite)>|(?<=\])\[[^][]*\]", re.I)


def with_covers(scaffold: Scaffold, design: Design, former: Design | None = None) -> Scaffold:
    """The scaffold, where a question covers one that has its words under other markup.

    It also covers what it did in the `former` reading of the design, before an upgrade.
    """
    known = _by_wording(design)
    bare = {_bare(asked.text): asked for asked in design.questions}
    by_place = {(asked.file, asked.line): asked for asked in design.questions}
    moved = {
        wording: by_place[asked.file, asked.line]
        for wording, asked in (_by_wording(former) if former else {}).items()
        if (asked.file, asked.line) in by_place
    }

    def completed(question: Question) -> Question:
        typed = (question.question, *question.covers)
        found = (
            bare.get(_bare(markdown.plain(text))) or moved.get(digest.wording(text))
            for text in typed
            if digest.wording(text) not in known
        )
        return question._replace(covers=(*question.covers, *(q.text for q in found if q)))

    return scaffold._replace(questions=tuple(map(completed, scaffold.questions)))


def design_words(question: Question, design: Design) -> tuple[str, ...]:
    """All that the design says in the questions that this stands for, where it says otherwise."""
    typed = {digest.one_line(text) for text in (question.question, *question.covers)}
    loose = set(map(digest.wording, typed - {asked.text for asked in design.questions}))
    found = (
        asked.in_full
        for asked in design.questions
        if asked.text in typed or not loose.isdisjoint(_wordings(asked))
    )
    return tuple(sorted(set(found) - {"", digest.one_line(question.question)}))


def _bare(text: str) -> str:
    return digest.wording(_LEFT_OVER.sub("", text))


def _by_wording(design: Design) -> dict[str, DesignQuestion]:
    return {wording: asked for asked in design.questions for wording in _wordings(asked)}


def _wordings(asked: DesignQuestion) -> list[str]:
    return [digest.wording(text) for text in (asked.formerly, asked.text) if text]
