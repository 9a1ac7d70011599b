"""Text of a design that does not stand: struck out, or in conflict."""

import pytest

from xtask.core.errors import InputError
from xtask.inputs.design import read_design
from xtask.system.files import TextFile


def read(text, card=""):
    return read_design(TextFile("design.md", text), lambda path: TextFile(path, card))


@pytest.mark.parametrize(
    ("opening", "closing"), [("~~", "~~"), ("~", "~"), ("<del>", "</del>"), ("<S>", "</S>")]
)
def test_struck_out_words_are_left_out(opening, closing):
    text = (
        "# T\n\n{Goal: old}\n\n## Hill\n\nIt is {never} fast.\n\n"
        "## Acceptance\n\n- [ ] {Offline.}\n- Kept\n  - {nested}\n\n"
        "| A | B |\n| - | - |\n| {a} | {b} |\n\n"
        "## Playback Questions\n\n- {Is it old?}\n- Is it safe {enough}?\n"
    )
    design = read(text.replace("{", opening).replace("}", closing))
    parts = (*design.goals, *design.acceptance, *design.questions)
    assert [part.text for part in parts] == ["It is fast.", "Kept", "A; B", "Is it safe?"]


def test_whole_blocks_are_struck_out_but_tildes_and_code_are_not():
    kept = "From ~5 ms to ~9 ms in ~/a, `~~b~~`"
    design = read(f"# T\n\n## Hill\n\n<del>\n\nOld.\n\n</del>\n\n{kept}\n")
    assert [goal.text for goal in design.goals] == [kept.replace("`", "")]


CONFLICT = "<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> other\n"


def test_a_conflict_in_the_design_or_its_card_is_refused_unless_fenced():
    with pytest.raises(InputError, match=r"design\.md:3: This is a conflict marker"):
        read(f"# T\n\n{CONFLICT}")
    with pytest.raises(InputError, match=r"card\.md:1: This is a conflict marker"):
        read("# T\n\nSource: card.md\n", CONFLICT)
    assert read(f"# T\n\nHill\n=======\n\n```\n{CONFLICT}```\n").goals
