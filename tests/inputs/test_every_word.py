"""All that a design visibly says in its goals, criteria and questions is under a digest."""

import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Repo

from xtask.core.formats import NEWEST_FORMAT, Receipt
from xtask.cycle import coverage
from xtask.cycle.workspace import Workspace
from xtask.inputs import sources
from xtask.judge import judge

METHOD, SPEC_KIT = "docs/design/c1.md", "specs/c1/spec.md"
PROPOSAL, OPENSPEC = "openspec/changes/c1/proposal.md", "openspec/changes/c1/specs/a/spec.md"

# Each `@` becomes a word or a number of its own. `%` stands for inline text, and `&` for a block.
INLINES = ["@", "**@** `@`", "[@](https://example.invalid/@)", "![@](@.png)", '[@](@ "@")']
INLINES += ['<a href="@">@</a>', "<https://example.invalid/@>", "@ <img src='@'>", "[@][label]"]
BLOCKS = ["%", "- %\n- %", "1. %\n   - %", "> %", "```\n@\n```", "- %\n\n  ```\n  @\n  ```"]
BLOCKS += ["| @ | @ |\n| - | - |\n| % | @ |", "<div>@</div>", "<!-- note --> @", "##### %\n\n%"]
BLOCKS += ["%\n\n---\n\n%"]
ASKED = ["- % ok?", "1. % ok?\n\n   ```\n   @\n   ```", "% ok?", "### % ok?"]
ASKED += ["| Question | @ |\n| - | - |\n| % ok? | % |"]
LAYOUTS = [
    {METHOD: "# T\n\n## Hill\n\n&\n\n## Acceptance\n\n&\n\n## Playback Questions\n\n$"},
    {METHOD: "# T\n\n**Goal:** %\n\n## Human playback\n\n%\n\n&"},
    {PROPOSAL: "## Why\n\n&", OPENSPEC: "### Requirement: %\n\n&\n\n#### %\n\n&\n\n#### Scenario: %\n\n&"},
    {SPEC_KIT: "# T\n\n### User Story 1 - % (Priority: P1)\n\n&\n\n**Acceptance Scenarios**:\n\n1. When % then %\n\n&\n\n## Success Criteria\n\n&"},
]  # fmt: skip


def designed(root, files, questions=None):
    """The cycle of this design. Unless given, its scaffold asks just what the design does."""
    repo = Repo(root).write({path: text.encode() for path, text in files.items()})
    design = Workspace(root).repository.read_design("c1", None)[0]
    asked = [{"question": text} for text in questions or [q.text for q in design.questions]]
    repo.ask(*asked or [{}])
    return Workspace(root).cycle("c1")


def digests(root, files):
    receipt = Receipt({}, (), format=NEWEST_FORMAT)
    return [q.digest for q in coverage.in_present_words(designed(root, files), receipt).questions]


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_a_change_of_any_word_number_or_link_changes_a_digest(data):
    words = []

    def word(_):
        words.append(data.draw(st.sampled_from(["w{}x", "7{}7"])).format(len(words) + 100))
        return words[-1]

    def filled(text):
        for sign, shapes in (("$", ASKED), ("&", BLOCKS), ("%", INLINES)):
            while sign in text:
                text = text.replace(sign, data.draw(st.sampled_from(shapes)), 1)
        return re.sub("@", word, text + ("\n\n[label]: @\n" if "[label]" in text else "\n"))

    files = {path: filled(text) for path, text in data.draw(st.sampled_from(LAYOUTS)).items()}
    old = data.draw(st.sampled_from(words))
    changed = {path: text.replace(old, f"{old}0") for path, text in files.items()}
    with tempfile.TemporaryDirectory() as folder:
        assert digests(Path(folder), files) != digests(Path(folder), changed)


def test_a_reworded_question_covers_the_designs_words(tmp_path):
    def digest_with(sign):
        files = {METHOD: f"# T\n\n## Playback Questions\n\n- Is x {sign} 5?\n"}
        cycle = designed(tmp_path, files, ["is x 5"])
        return coverage.in_present_words(cycle, Receipt({}, (), format=NEWEST_FORMAT)).questions

    assert digest_with("<")[0].digest != digest_with(">")[0].digest


def test_a_tick_changes_no_digest(tmp_path):
    text = "# T\n\n## Acceptance\n\n- [ ] A\n\n| B | Done |\n| - | - |\n| b | [ ] |\n"
    text += "\n## Playback Questions\n\n- [ ] C?\n"
    ticked = text.replace("[ ]", "[x]")
    assert digests(tmp_path, {METHOD: text}) == digests(tmp_path, {METHOD: ticked})


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Is [the form](a/b) up?", "Is [the form](a/b) up?"),
        ("Are `Row`s <kbd>kept</kbd> &amp; read?", "Are `Row`s <kbd>kept</kbd> &amp; read?"),
        ("[Forms][f] are <mark>up</mark>?", "Forms are up?"),
    ],
)
def test_markup_does_not_part_a_question_from_its_design(tmp_path, written, typed):
    cycle = designed(tmp_path, {METHOD: f"# T\n\n## Playback Questions\n\n- {written}\n"}, [typed])
    assert judge.uncovered(cycle.design, cycle.scaffold) == ()


@pytest.mark.parametrize(
    ("path", "text", "asked"),
    [
        (OPENSPEC, "### Requirement: A\n#### An operator\nShe calls.\n#### Senaryo: B\nC", ["A / An operator", "A / Senaryo: B"]),
        (OPENSPEC, "## ADDED Requirements\n### Anforderung: A\n#### Fall B\n- C", ["Anforderung: A / Fall B"]),
        (OPENSPEC, "### Requirement: A\n#### Scenario: B\n- C\n####\u00a0Scenario: D\n- E", ["A / B", "A / D"]),
        (SPEC_KIT, "### 用户故事 1 - 登录 (优先级: P1)\n\n登录。\n\n**验收场景**：\n\n1. 假设甲，则乙\n2. 假设丙，则丁", ["假设甲，则乙", "假设丙，则丁"]),
        (SPEC_KIT, "### Historia 1 - Entrar\n\nEscenarios:\n\n1. **Dado** a, **Cuando** b, **Entonces** c", ["Dado a, Cuando b, Entonces c"]),
        (SPEC_KIT, "## Acceptance Scenarios\n\n1. A\n2.\u00a0B", ["A", "B"]),
    ],
    ids=["any heading", "any requirement", "no-break space", "plain steps", "no priority", "an item"],
)  # fmt: skip
def test_scenarios_are_found_by_structure(tmp_path, path, text, asked):
    assert [q.text for q in designed(tmp_path, {path: text}).design.questions] == asked


STORY = "# T\n\n## Uso\n\n### Historia 1 - A (Prioridad: P1)\n\n1. B\n\n"


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({SPEC_KIT: f"{STORY}### Casos límite\n\n- C"}, "`Casos límite`"),
        ({PROPOSAL: "", "openspec/changes/c1/specs/b.md": ""}, "specs/b.md"),
        ({METHOD: "# T\n\n## Acceptance\n\n- A\n\n### Phase 2\n\n- B"}, "`Phase 2`"),
        ({METHOD: "---\nacceptance_criteria: [A]\n---\n# T\n\n## Acceptance\n\n- B"}, "`acceptance_criteria`"),
    ],
    ids=["edge cases", "a misplaced spec", "a slice", "front matter"],
)  # fmt: skip
def test_what_may_be_meant_to_count_is_warned_of(tmp_path, files, named):
    [warning] = [str(w) for w in designed(tmp_path, files).warnings if "not read" in w.message]
    assert named in warning


@pytest.mark.parametrize("path", ["openspec/changes/a/b/proposal.md", "specs/a/b/spec.md"])
def test_a_design_one_folder_too_deep_is_named(tmp_path, path):
    Repo(tmp_path).write({path: ""})
    assert [problem.file for problem in sources.misplaced(tmp_path)] == [path]


def test_the_sections_that_are_not_read_are_listed(tmp_path):
    files = {METHOD: "# T\n\n## Hill\n\nA\n\n## Risks\n\n### Some\n\nB\n"}
    assert designed(tmp_path, files).design.unread == ("Risks",)


def test_a_dated_change_keeps_its_name_in_the_archive(tmp_path):
    name = "2026-03-01-sample"
    Repo(tmp_path, name).ask({}).write({f"openspec/changes/archive/{name}/proposal.md": ""})
    assert Workspace(tmp_path).repository.cycles == [name]
