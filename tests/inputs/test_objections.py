"""What people type into the sign-off file besides ticks, and adding many entries to it."""

from pathlib import Path
from unittest.mock import create_autospec

import pytest
from markdown_it import MarkdownIt

from xtask.core.formats import QuestionRecord, Receipt, Reference
from xtask.core.model import Design
from xtask.cycle.workspace import Workspace
from xtask.inputs import signoff_edits
from xtask.inputs.signoff_edits import NewEntry
from xtask.inputs.signoffs import read_signoffs
from xtask.judge import entry_wording, gate, judge
from xtask.render import render
from xtask.system.files import TextFile

ID = "3fa9c1d2e4b5"
TICK = f"- [x] Human: Sample, evidence {ID}"
SIGNED = f"# Sign-offs\n\nAny words.\n\n## How to sign\n\nMore words.\n\n## q1\n\n{TICK}\n"


def scaffold_of(*ids):
    questions = ", ".join(
        f"{{question_id: {name}, question: Does `run` work?, manual: true}}" for name in ids
    ).replace("Does `run` work?", '"Does `run` work?"')
    text = f"sponsors: [Human]\nretired: [q9]\nquestions: [{questions}]"
    return Workspace(Path(__file__).parent).repository.parse_scaffold(TextFile("s.yaml", text))


SCAFFOLD = scaffold_of("q1")


def judged(text):
    entries = read_signoffs(TextFile("s.md", text), SCAFFOLD.sponsors, SCAFFOLD.questions).entries
    receipt = Receipt({}, (QuestionRecord("q1", "", ID),))
    return judge.judge("c1", Design("d.md", (), (), ()), SCAFFOLD, receipt, entries, None, {})


OBJECTIONS = {
    "paragraph": "\nI object: it misleads.",
    "directly below the tick": "It misleads.",
    "indented below the tick": "  but it misleads",
    "bullet below the tick": "  - it misleads",
    "paragraph inside the tick": "\n  It misleads.",
    "bullet with a name": "- Sample Sponsor: it misleads",
    "misspelt seat": "- Humna: it misleads",
    "seat in a sentence": "- Human objects: it misleads",
    "numbered": "\n1. it misleads",
    "bold": "\n**NO**, it misleads",
    "sign": "\n👎 misleads",
    "table": "\n| Who | Verdict |\n| --- | --- |\n| Sample | misleads |",
    "quote": "\n> It misleads.",
    "alert": "\n> [!WARNING]\n> It misleads.",
    "subheading": "\n### It misleads",
    "below a subheading": "\n### Concerns\n\nIt misleads.",
    "heading": "\n## It misleads",
    "below another heading": "\n## Notes\n\nIt misleads.",
    "underlined": "\nIt misleads\n---",
    "below a misspelt id": "\n## q01\n\nIt misleads.",
    "fence": "\n```\nit misleads\n```",
    "fence inside the tick": "\n  ```\n  it misleads\n  ```",
    "indented as code": "\n---\n\n    it misleads",
    "element": "\n<details><summary>It misleads</summary></details>",
    "like a link's definition": "\n[Sample]: misleads",
    "beside a comment": "\n<!-- why --> it misleads",
    "below a bare seat": "\nHuman:\nit misleads",
}


@pytest.mark.parametrize("form", OBJECTIONS)
def test_text_that_is_no_approval_holds_the_gate_and_is_shown(form):
    playback = judged(f"{SIGNED}{OBJECTIONS[form]}\n")
    points = [b.problem for b in gate.blockers(gate.Facts(playback), gate.Policy(True))]
    assert points
    for point in (*points, *entry_wording.hints(playback)):
        assert "HTML comment" in point.message
        assert point.line > SIGNED.count("\n")
    assert "misleads" in render.render(playback)


@pytest.mark.parametrize(
    "text",
    [
        "\n---\n\n***",
        "\n<!-- it misleads -->",
        "<!-- it misleads -->",
        "\n[//]: # (it misleads)",
        "\n- [ ] Human:\n- [ ] Former: ___\n-\n\n<br>",
        "\nDoes `run` work?",
        "\n> **Question:** does run work",
        "\n### Does `run` work?",
        "\n## q1: a title in other words",
        "\n## q2\n\n- [ ] Human:",
        "\n## gone\n\n- [ ] Human:",
        "\n## ~~q9~~\n\nIt misled.\n\n- [x] Human: Sample",
        f"{TICK}, though ~5 ms is slow",
        f"- [x] Human: Sample, who wraps\n  lines, evidence\n  {ID}",
        f"- [x] Human: Sample\n  - evidence {ID}",
        f"- [x] Humna: Sample, evidence {ID}",
    ],
)
def test_what_says_nothing_holds_nothing(text):
    assert gate.blockers(gate.Facts(judged(f"{SIGNED}{text}\n")), gate.Policy()) == []


@pytest.mark.parametrize(
    "line",
    [
        f"- [x] ~~Human: Sample, evidence {ID}~~",
        f"- [x] Human: ~~Sample, evidence {ID}~~",
        f"- [x] Human: <del>Sample</del>, evidence {ID}",
        f"- [x] Human: <s>Sample</s>, evidence {ID}",
        f"- [x] Human: ~Sample~, evidence {ID}",
        f"- ~~[x] Human: Sample, evidence {ID}~~",
        f"~~{TICK}~~",
        f"```\n{TICK}\n```",
        f"- [x] Human: Sample\nI doubt evidence {ID} somewhat",
    ],
)
def test_a_tick_that_is_struck_out_or_quoted_is_no_approval(line):
    [answer] = judged(f"## q1\n\n{line}\n").answers
    assert "approved" not in [seat.state for seat in answer.seats]


def test_the_file_is_parsed_no_more_often_for_many_entries_than_for_one(monkeypatch):
    ids = [f"q{number}" for number in range(10, 40)]
    scaffold = scaffold_of(*ids)
    text = "".join(f"## {name}\r\n\r\n- [ ] Human:\r\n\r\n" for name in reversed(ids))
    parse = create_autospec(MarkdownIt.parse, side_effect=MarkdownIt.parse)
    monkeypatch.setattr(MarkdownIt, "parse", parse)

    def signed(names):
        parse.reset_mock()
        entries = [NewEntry(name, "Sample", Reference(ID)) for name in names]
        file = signoff_edits.with_entries(TextFile("s.md", text), scaffold, "Human", entries)
        return file.raw, parse.call_count

    (_, for_one), (raw, for_all) = signed(ids[:1]), signed(ids)
    assert raw == text.replace("- [ ] Human:", TICK)
    assert 0 < for_all <= for_one
