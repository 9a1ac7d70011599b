"""Designs from OpenSpec and Spec Kit, and METHOD's other places and headings."""

import pytest
from support import NODE_TEST, Repo

CHANGE = "openspec/changes/add-login"
PROPOSAL = "## Why\n\nPeople must log in.\n\n## What Changes\n\n- A form.\n"
DELTA = """
## ADDED Requirements

### Requirement: Login
The system SHALL check passwords.

#### Scenario: Right password
- **WHEN** it is right
- **THEN** they are in

#### Scenario 2: Wrong password
**WHEN** it is wrong

```text
#### Scenario: Only an example
```

**Scenario: Locked**
- **THEN** they wait

## REMOVED Requirements

### Requirement: Guests
#### Scenario: A guest
- **THEN** they are in
"""
SPEC = """
# Feature Specification: Login

## User Scenarios & Testing *(mandatory)*

### User Story 1 - Log in (Priority: P1)

As a member, I log in.

**Why this priority**: It comes first.

**Acceptance Scenarios**:

1. **Given** a member, **When** the password is right, **Then** they are in
2. **Given** a member, **When** it is wrong,
   **Then** they are not

### Edge Cases

- What if it is empty?

## Success Criteria *(mandatory)*

### Measurable Outcomes

- **SC-001**: It takes a second.
"""
RIGHT = "Given a member, When the password is right, Then they are in"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo", "add-login")
    repo.commit()
    return repo


def asked(repo):
    return [q["question"] for q in repo.run("init", repo.cycle, "--json").cycle["questions"]]


def signed(repo):
    for number in range(len(asked(repo))):
        repo.run("tie", repo.cycle, f"q-00{number + 1}", "--witness", "true")
    ids = repo.playback().questions
    repo.sign(*ids)
    repo.sign(*ids, seat="Sponsor 2")
    return repo


def states(repo):
    return [seats[0] for seats in repo.playback().seats.values()]


def test_an_openspec_change(repo):
    repo.write({f"{CHANGE}/proposal.md": PROPOSAL, f"{CHANGE}/specs/auth/spec.md": DELTA})
    repo.write({"a.test.js": NODE_TEST + "test('right password', () => {});"})
    assert asked(repo) == [
        "Login / Right password: WHEN it is right THEN they are in",
        "Login / Wrong password: WHEN it is wrong #### Scenario: Only an example",
        "Login / Locked: THEN they wait",
    ]
    result = repo.playback(code=3)
    assert result.tests == [("right password", "pass")]
    assert result.cycle["goals"] == ["People must log in."]
    assert result.cycle["acceptance"] == ["Login: The system SHALL check passwords."]


def test_steps_outdate_a_signature_but_numbers_and_archiving_do_not(repo):
    spec = f"{CHANGE}/specs/auth/spec.md"
    signed(repo.write({f"{CHANGE}/proposal.md": PROPOSAL, spec: DELTA}))
    repo.edit(spec, "Scenario 2:", "Scenario 7:").playback("--check", "--gate")
    assert states(repo.edit(spec, "they wait", "they leave")) == [
        "approved",
        "approved",
        "outdated",
    ]
    repo.edit(spec, "they leave", "they wait")
    (repo.root / "openspec/changes/archive").mkdir()
    (repo.root / CHANGE).rename(repo.root / "openspec/changes/archive/2026-01-02-add-login")
    repo.playback("--no-run")
    repo.playback("--check", "--gate")


def test_a_spec_kit_spec(repo):
    path = "specs/add-login/spec.md"
    signed(repo.write({path: SPEC}))
    cycle = repo.status().cycle
    assert (cycle["goals"], cycle["acceptance"]) == (
        ["Log in: As a member, I log in."],
        ["It takes a second."],
    )
    assert asked(repo) == [RIGHT, "Given a member, When it is wrong, Then they are not"]
    for old, new in (("1. ", "5. "), ("Story 1", "Story 2"), ("SC-001", "SC-004")):
        repo.edit(path, old, new).playback("--check", "--gate")
    assert states(repo.edit(path, "they are not", "they are told")) == ["approved", "outdated"]
    assert repo.run("init", repo.cycle, "--reword", "--json").cycle["reworded"] == ["q-002"]
    assert states(repo) == ["approved", "outdated"]


@pytest.mark.parametrize(
    ("text", "questions"),
    [
        ("### Primary User Story\nIn.\n\n### Acceptance Scenarios\n1. **Given** a, **Then** b\n\n### Edge Cases\n- c", ["Given a, Then b"]),
        ("### Historia 1 - Entrar (Prioridad: P1)\n\n**Escenarios**:\n\n1. **Dado** a, **Cuando** b, **Entonces** c", ["Dado a, Cuando b, Entonces c"]),
        ("## Acceptance Scenarios\n\n**Scenario 1: In**\n- Given: a\n- Then: b\n\n### Scenario 2 - Out\nWhen c", ["In: Given: a Then: b", "Out: When c"]),
        ("### User Story 1 - In\n\n**Acceptance Scenarios:** Given a, when b, then c\n\n### User Story 2 - Out\n\n#### Scenario 1: Away\nWhen d", ["Given a, when b, then c", "Away: When d"]),
        ("## Acceptance Scenarios\n\n- Given a\n- When b\n- Then c\n- Given d\n- When e\n- Then f", ["Given a When b Then c", "Given d When e Then f"]),
        ("## Acceptance Scenarios\n\n1. When a, then:\n\n   ```\n   {}\n   ```\n\n| who | code |\n| - | - |\n| guest | 403 |", ["When a, then: {} | who | code | guest | 403"]),
        ("## Usage\n\n### Scenario 1: In\nWhen a\n\n## Notes\n- b", ["In: When a"]),
        ("## Acceptance Scenarios\n\n```gherkin\nScenario: A\n  When a\n  Then b\nScenario: B\n  When c\n  Then d\n```", ["A When a Then b", "B When c Then d"]),
    ],
)  # fmt: skip
def test_scenarios_as_people_write_them(repo, text, questions):
    assert asked(repo.write({"specs/add-login/spec.md": f"# Login\n\n{text}\n"})) == questions


@pytest.mark.parametrize(
    "step",
    ["- THEN:\n\n  ```\n  VALUE\n  ```", "| a | b |\n| - | - |\n| c | VALUE |", "VALUE: no body", "- VALUE.5 seconds"],
)  # fmt: skip
def test_every_value_of_a_step_is_signed(repo, step):
    spec, text = (
        f"{CHANGE}/specs/a/spec.md",
        f"### Requirement: A\n#### Any title\n- WHEN b\n\n{step}\n",
    )
    signed(repo.write({spec: text.replace("VALUE", "404")}))
    assert states(repo.edit(spec, "404", "200")) == ["outdated"]


def test_scenarios_never_inherit_each_others_evidence(repo):
    spec, opening = (
        f"{CHANGE}/specs/a/spec.md",
        "### Requirement: The server SHALL check every request\n",
    )
    one, two = (f"#### Scenario: Error\n- WHEN {word}\n" for word in "ab")
    tests = (
        NODE_TEST + "test('invalid', () => {}); describe('b', () => { it('invalid', () => {}); });"
    )
    signed(repo.write({spec: opening + one + two, "a.test.js": tests}))
    assert states(repo.write({spec: opening + two})) == ["outdated", "approved"]
    drafted = repo.write({spec: f"{opening}#### Scenario: Invalid\n- WHEN c\n"}).run(
        "init", repo.cycle, "--json"
    )
    assert (drafted.cycle["added"], drafted.questions["q-003"]["tests"]) == (["q-003"], [])


def test_a_new_change_is_not_taken_for_a_closed_one_of_its_name(repo):
    files = {f"{CHANGE}/proposal.md": PROPOSAL, f"{CHANGE}/specs/auth/spec.md": DELTA}
    signed(repo.write(files)).run("close", repo.cycle)
    repo.write({"openspec/changes/archive/2026-01-02-add-login/proposal.md": PROPOSAL})
    assert "Rename its folder" in repo.run("next", code=1).out
    repo.run("status", "--gate", code=1)


def test_what_asks_nothing_says_why(repo):
    repo.write({f"{CHANGE}/proposal.md": PROPOSAL})
    assert "has no `specs/`" in repo.run("next", code=1).out
    skipped = repo.run("init", "--all", "--json")
    assert skipped.json["skipped"] == ["add-login"]
    assert "has no `specs/`" in skipped.err


def test_another_source_does_not_take_a_prefix_from_method(repo):
    repo.write({"docs/design/001-a.md": "# A\n", "specs/001-b/spec.md": SPEC})
    assert repo.run("init", "001", "--json").cycle["cycle"] == "001-a"


def test_method_json_names_another_folder(repo):
    repo.write(
        {
            ".method.json": '{"paths": {"design": "./plans/"}}',
            "plans/add-login.md": "# A\n\n## Playback Questions\n\n- In?",
        }
    )
    assert asked(repo) == ["In?"]
    for text in ("{,}", "[]", '{"paths": {"design": 1}}', '{"paths": {"design": "../a"}}'):
        assert ".method.json" in repo.write({".method.json": text}).run("status", code=2).err


@pytest.mark.parametrize(
    ("section", "questions"),
    [
        ("## Playback / Witness\n\nIt records:\n\n- the refs\n\nHuman playback question: can one\nlog in?", ["can one log in?"]),
        ("## Playback / Witness\n\nRun the demo, and look.", ["Does the witness show what the design says?"]),
        ("## Human playback\n\nA long story of\nwhat happens.", ["Does the human playback go as designed?"]),
    ],
)  # fmt: skip
def test_prose_is_never_joined_into_a_question(repo, section, questions):
    assert asked(repo.write({"docs/design/add-login.md": f"# A\n\n{section}\n"})) == questions


def test_a_scaffold_with_the_joined_wording_still_covers_its_question(repo):
    repo.write({"docs/design/add-login.md": "# A\n\n## Human playback\n\nA story.\n"})
    repo.ask({"question": "Does the human playback go as designed? A story.", "manual": True})
    assert repo.playback().cycle["uncovered"] == []
