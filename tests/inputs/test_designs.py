"""Designs in every layout and spelling, and `init`."""

import pytest
import yaml
from support import NODE_TEST

from xtask.inputs.design import read_design
from xtask.system import files

ASKS = "# T\n\n## Playback Questions\n\n- One?\n"


def read(text):
    return read_design(files.decode("design.md", text.encode()), lambda path: None)


GOALS = {
    "heading": ("# T\n\n### 2. The Hill\n\nNo.\n\n## 3. HILL (draft):\n\nA *bold* `plan`\nhere.\n", ["A bold plan here."]),
    "two hills": ("# T\n\n## Human users / jobs / hills\n\nNo.\n\n### Human hill\n\nA\n\n### Agent hill\n\nB\n", ["A", "B"]),
    "goes on": ("# T\n\n## Goals\n\nWe will:\n\n1. a\n   - b\n2. c\n\n```\nd\n```\n\n### Non-goals\n\n- no\n", ["We will:", "a; b", "c", "d"]),
    "line": ("# T\n\n**Type:** x\n**Goal:** One\nand two.\n**Owner:** y\n", ["One and two."]),
    "line that goes on": ("# T\n\nHill: we can:\n\n- a\n\nNo.\n", ["we can:", "a"]),
    "bullet": ("# T\n\n- Status: open\n- **Goal**: In a bullet\n", ["In a bullet"]),
    "row": ("# T\n\n| Key | Value |\n| - | - |\n| **Objective** | In a row |\n", ["In a row"]),
    "setext": ("T\n=\n\nDesign goal\n---\n\nA <T> &amp; [link](x).\n", ["A <T> & link (x)."]),
    "TBD first": ("# T\n\n## Hill\n\nTBD\n\n## Goal\n\nReal\n", ["Real"]),
    "licence above front matter": ("<!-- L -->\n---\ngoal: no\nHill: no\n---\n# T\n## Hill\nYes\n", ["Yes"]),
    "false friends": ("# Goals\n\nNo.\n\n## Non-goals\n\nGoal: no\n\n## Goalpost\n\nNo.\n\n```\n## Hill\n```\n\n<!--\n## Hill\nNo\n-->\n", []),
}  # fmt: skip
QUESTIONS = {
    "answers between": ("## Playback Questions\n\n- A?\n\n**Answer:** yes\n\n- B?\n\n**Open questions:**\n\n- No?\n\n**Agent**\n\n- C?\n", [("A?", ()), ("B?", ()), ("C?", ("Agent",))]),
    "alike but not the same": ("## Playback Questions\n\n- x < 5?\n- x > 5?\n- 404: seen?\n", [("x < 5?", ()), ("x > 5?", ()), ("404: seen?", ())]),
    "labels that Markdown joins": (
        "## Playback Questions\n\n**Human**\n1. A?\n**Agent**\n2. B?\n\nHuman:\n3. C?\n\nFor both:\n\n- D?\n",
        [("A?", ("Human",)), ("B?", ("Agent",)), ("C?", ("Human",)), ("D?", ())],
    ),
    "paragraphs": ("## Phase 3: Playback Questions {#a}\n\nA?\n\n- yes\n\n**Q2.** B?\n\n> - C?\n", [("A?", ()), ("B?", ()), ("C?", ())]),
    "a heading that leads in": ("## Phase 1: Design\n\n### Playback Questions\n\n#### What must hold?\n\n- A?\n", [("A?", ())]),
    "a column of checks": ("## Playback Questions\n\n| Question | How to check |\n|-|-|\n| A | cargo test |\n", [("A", ())]),
    "lists": ("## Playback Checks\n\n1. [x] One\n   wraps\n2. [ ] Two?\n", [("One wraps", ()), ("Two?", ())]),
    "roles": (
        "## Playback Questions\n\n### Human\n\n- Both?\n\n### Operator perspective\n\n- both\n- Own?\n",
        [("Both?", ("Human", "Operator")), ("Own?", ("Operator",))],
    ),
    "labels": ("## Playback questions\n\n**Human:**\n\n- A?\n\nAgent:\n- B?\n", [("A?", ("Human",)), ("B?", ("Agent",))]),
    "nested roles": ("## Playback questions\n\n- Human\n  - A?\n- Agent: B?\n", [("A?", ("Human",)), ("B?", ("Agent",))]),
    "table": (
        "## Playback Questions\n\n| # | Who | Question | Answer |\n|-|-|-|-|\n| 1 | Agent | A? | A much longer answer |\n",
        [("A?", ("Agent",))],
    ),
    "headings": ("## Playback Questions\n\n### Q1: A?\n\n- Yes.\n", [("A?", ())]),
    "scenario": ("## Human playback\n\n1. Open.\n2. Look.\n", [("Does the human playback go as designed? Open. Look.", ("Human",))]),
    "scenario beside questions": ("## Agent playback\n\n1. Run.\n\n## Playback Questions\n\n- A?\n", [("A?", ())]),
    "false friends": ("## Open Questions\n\n- A?\n\n## Playback\n\n- B?\n\n## Playback Questions\n\n- [ ] TBD\n", []),
}  # fmt: skip
ACCEPTANCE = {
    **{name: (f"## {name}\n\nAll of:\n\n- [x] A\n", ["A"]) for name in (
        "Acceptance", "Success Criteria", "Exit criteria", "Done looks like", "Definition of Done")},
    "label": ("## Plan\n\nAcceptance criteria:\n\n- A\n", ["A"]),
    "front matter": ("---\ntitle: a: b\nacceptance_criteria:\n  - \"`A`\"\n  - B: c\n---\n", ["A", "B: c"]),
    "false friends": ("## Acceptance Impact\n\n- A\n\n## Done Does Not Mean\n\n- B\n\n## Slice 2: x\n\n### Acceptance\n\n- C\n", []),
}  # fmt: skip


@pytest.mark.parametrize("shape", GOALS)
def test_goals(shape):
    text, expected = GOALS[shape]
    assert [each.text for each in read(text).goals] == expected


@pytest.mark.parametrize("shape", QUESTIONS)
def test_questions(shape):
    text, expected = QUESTIONS[shape]
    assert [(each.text, each.roles) for each in read(text).questions] == expected


@pytest.mark.parametrize("shape", ACCEPTANCE)
def test_acceptance(shape):
    text, expected = ACCEPTANCE[shape]
    assert [each.text for each in read(text).acceptance if not each.context] == expected


def test_the_backlog_card_is_the_fallback_for_criteria(repo):
    repo.write(
        {
            "docs/design/c1/design.md": "# T\n\nSource backlog item: `docs/card.md`\n",
            "docs/card.md": "## Acceptance\n\n- A\n",
        }
    )
    assert repo.run("init", "c1", "--json").cycle["acceptance"] == ["A"]


def test_a_missing_part_is_a_note_and_a_missing_design_an_error(repo):
    assert "states no goal" in repo.ask({"witness": "true"}).playback().err
    assert "Note: the design states no goal." in repo.read(repo.document)
    (repo.root / "docs/design/c1/design.md").unlink()
    assert "has no design" in repo.playback(code=2).err


@pytest.mark.parametrize(
    ("cycle", "path", "beside"),
    [
        ("0031-cache", "docs/design/0031-cache.md", "docs/design/README.md"),
        ("0031-cache", "docs/design/0031-cache/0031-cache.md", "docs/design/0031-cache/notes.md"),
        ("0031-cache", "docs/design/0031-cache/cache.md", "docs/design/0031-cache/notes.md"),
        ("DX-046-cache", "docs/design/DX-046-cache/cache.md", "docs/design/DX-046-cache/notes.md"),
        ("PROCESS_cache", "docs/design/PROCESS_cache/only.md", "docs/design/PROCESS_cache/a.png"),
        (
            "v0.1.0-cache",
            "docs/releases/v0.1.0/design/v0.1.0-cache.md",
            "docs/releases/v0.1.0/notes.md",
        ),
    ],
)
def test_layouts(repo, cycle, path, beside):
    result = repo.write({path: ASKS, beside: "# No\n"}).run("init", cycle[:4], "--json")
    assert (result.cycle["cycle"], result.cycle["design"]) == (cycle, path)


def test_names_that_are_ambiguous_unknown_or_matched_twice(repo):
    repo.write(
        {"docs/design/0031-a.md": ASKS, "docs/design/0031-b.md": ASKS, "docs/design/c1.md": ASKS}
    )
    assert "0031-a, 0031-b" in repo.run("init", "0031", code=2).err
    assert "Did you mean `0031-a`" in repo.run("init", "0013-a", code=2).err
    assert "docs/design/c1.md: This also matches" in repo.run("init", "c1").err


def test_init_mints_ids_makes_seats_and_links_only_exact_matches(repo):
    design = """
        # T

        Try `npm run demo` and see `test/said.test.js`.

        ## Playback Questions

        ### Human

        - Refuses a `burst`!
        - Is it "quoted": #1?

        ### Agent

        - drains to zero
    """
    test = NODE_TEST + "test('refuses a burst', () => {}); test('refuses a burst too', () => {});"
    repo.write(
        {"docs/design/0031-rate-limit.md": design, "src/lib.rs": "#[test] fn drains_to_zero() {}"}
    )
    repo.write(
        {
            "test/a.test.js": test,
            "test/said.test.js": NODE_TEST + "it('x', f)",
            "test/rate-limit.test.js": NODE_TEST + "it('y', f)",
        }
    )
    question = repo.run("init", "0031", "--json").first
    assert "result" not in question
    assert question["tests"] == [{"file": "test/a.test.js", "name": "refuses a burst"}]
    text = repo.read("docs/method/playback/0031-rate-limit/scaffold.yaml")
    assert yaml.safe_load(text) == {
        "sponsors": ["Human", "Agent"],
        "tests": ["test/rate-limit.test.js"],
        "questions": [
            {
                "question_id": "q-001",
                "question": "Refuses a burst!",
                "sponsors": ["Human"],
                "tests": ["test/a.test.js::refuses a burst"],
            },
            {"question_id": "q-002", "question": 'Is it "quoted": #1?', "sponsors": ["Human"]},
            {
                "question_id": "q-003",
                "question": "drains to zero",
                "sponsors": ["Agent"],
                "tests": ["src/lib.rs::drains_to_zero"],
            },
        ],
    }
    assert "#   - npm run demo\n" in text
    assert "#   - test/said.test.js\n" in text


@pytest.mark.parametrize(
    "scaffold",
    [
        "questions:\n  - question_id: q-002\n    question: Mine?\n    covers: One?\n    # Mine.\n\n# Old.\nretired: q-007\n",
        "retired: q-007\r\nquestions:\r\n- question_id: q-002\r\n  question: one\r\n  witness: |\r\n    true\r\n    # x",
        "{questions: [{question_id: q-002, question: 'One?'},], retired: [q-007]}",
    ],
)
def test_init_again_only_adds_and_never_reuses_an_id(repo, scaffold):
    repo.write({"docs/design/c1/design.md": ASKS + "- Two?\n", repo.scaffold: scaffold.encode()})
    repo.write({repo.signoffs: "## q-009\n"})
    assert list(repo.run("init", "c1", "--json").questions) == ["q-002", "q-010"]
    after = repo.read(repo.scaffold)
    same = next(
        (n for n, pair in enumerate(zip(scaffold, after, strict=False)) if pair[0] != pair[1]),
        len(scaffold),
    )
    assert after.endswith(scaffold[same:])
    assert repo.run("init", "c1", "--json").cycle["added"] == []
    assert repo.read(repo.scaffold) == after


def test_init_adds_to_a_scaffold_in_front_matter(repo):
    front = (
        "---\nplayback:\n  questions:\n    - {question_id: q-001, question: Old}\ntitle: T\n---\n"
    )
    result = repo.write({"docs/design/c1/design.md": front + ASKS}).run("init", "c1", "--json")
    assert list(result.questions) == ["q-001", "q-002"]
    assert repo.read("docs/design/c1/design.md").endswith("title: T\n---\n" + ASKS)
    assert not (repo.root / repo.scaffold).parent.exists()


def test_a_design_without_questions_gets_a_placeholder_but_not_under_all(repo):
    result = repo.write({"docs/design/c2.md": ASKS}).run("init", "--all", "--json")
    assert ([each["cycle"] for each in result.json["cycles"]], result.json["skipped"]) == (
        ["c2"],
        ["c1"],
    )
    assert repo.run("init", "c1", "--json").first["question"].startswith("TODO")
    assert repo.playback(code=3).first["result"] == "no-evidence"


@pytest.mark.parametrize("scaffold", ["design: docs/b.md", "questions: []\ndesign: docs/b.md\n"])
def test_init_fills_a_scaffold_that_only_names_its_design(repo, scaffold):
    result = repo.write({"docs/b.md": ASKS, repo.scaffold: scaffold}).run("init", "c1", "--json")
    assert (result.cycle["design"], result.first["question"]) == ("docs/b.md", "One?")


def test_init_says_when_roles_and_seats_do_not_agree(repo):
    design = "# T\n\n## Playback Questions\n\n### Human\n\n- A?\n"
    repo.write(
        {
            "docs/design/c1/design.md": design,
            "docs/method/playback.yaml": "sponsors: [Human, Security]",
        }
    )
    result = repo.run("init", "c1", "--json")
    assert (result.seats, "shared seat Security" in result.err) == ({"q-001": ["pending"]}, True)
    repo.write({"docs/design/c1/design.md": design + "\n### Agent\n\n- B?\n"})
    assert "questions for Agent, which is no seat" in repo.run("init", "c1").err
    assert (
        "playback.yaml:1:"
        in repo.write({"docs/method/playback.yaml": "tiemout: 3"}).run("init", "c1", code=2).err
    )


def test_one_wording_covers_one_question(repo):
    repo.write(
        {"docs/design/c1/design.md": "# T\n\n## Playback Questions\n\n- Is x > 5?\n- Is x < 5?\n"}
    )
    assert repo.ask({"question": "Is x < 5?"}).status().cycle["uncovered"] == ["Is x > 5?"]
