"""Scaffolds as people write them, right and wrong."""

import json

import jsonschema
import pytest
import yaml
from support import PROJECT

ONE = "questions:\n  - question_id: q1\n    question: Why?\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
FAULTS = {
    "unknown key": (ONE + "    witnes: ls\n", 4, "Did you mean `witness`?"),
    "key twice": (ONE + "    question: Again?\n", 4, "already on line 3"),
    "id twice": (ONE + "  - {question_id: Q1, question: B}\n", 4, "already on line 2"),
    "bad id": (ONE.replace("q1", "q 1"), 2, "Use letters, digits"),
    "no id": ("questions:\n  - question: Why?\n", 2, "`question_id` is missing"),
    "retired id": ("retired: q1\n" + ONE, 3, "is retired"),
    "no questions": ("questions: []\n", 1, "at least one"),
    "empty": ("# Nothing.\n", 1, "is empty"),
    "cut at a hash": (ONE + "    witness: echo a # b\n", 4, "in quotes"),
    "all cut at a hash": (
        ONE + "    witness:\n      run: ls\n      expect: #include\n",
        6,
        "in quotes",
    ),
    "seats without brackets": ("sponsors: Human, Agent\n" + ONE, 1, "in brackets"),
    "header": ("header: <!-- open\n" + ONE, None, "leaves a comment"),
    "colon": (ONE.replace("Why?", "Why: this?"), 3, "in quotes"),
    "colon in a list": (ONE + "    witness:\n      - echo a: b\n", 5, "in quotes"),
    "backtick": (ONE.replace("Why?", "`a` works?"), 3, "in quotes"),
    "bang": (ONE + "    witness: ! grep x y\n", 4, "in quotes"),
    "star": (ONE + "    tests: *.js\n", 4, "in quotes"),
    "tab": (ONE + "\twitness: ls\n", 4, "no tab"),
    "no-break space": ("setup: a\ntimeout:\xa01\n" + ONE, 2, "no-break space"),
    "fence": ("```yaml\n" + ONE + "```\n", 1, "Markdown fence"),
    "only a comment": (ONE + "    witness: '# TODO'\n", 4, "only a comment"),
    "conflict": (ONE + "<<<<<<< HEAD\n    witness: a\n=======\n", 4, "merge conflict"),
    "two documents": (ONE + "---\na: b\n", 5, "second YAML document"),
    "flag": (ONE + "    manual: maybe\n", 4, "`true` or `false`"),
    "timeout": ("timeout: 5m\n" + ONE, 1, "without a unit"),
    "exit": (ONE + "    witness: {run: ls, exit: 256}\n", 4, "0 to 255"),
    "regex": ("redact: {pattern: '(', with: x}\n" + ONE, 1, "regular expression"),
    "group": ("redact: {pattern: a, with: '\\1'}\n" + ONE, 1, "`with` has a fault"),
    "seat": (ONE + "    sponsors: Sponser 1\n", 4, "Did you mean `Sponsor 1`?"),
    "runner": ("runners: {vitets: {args: -x}}\n" + ONE, 1, "Did you mean `vitest`?"),
    "mutant": (
        "mutants: {file: a, find: b, replace: c, question_id: q2}\n" + ONE,
        1,
        "no question `q2`",
    ),
    "glob leads out": ("tests: ../*.js\n" + ONE, 1, "out of the repository"),
    "path leads out": (ONE + "    files: /etc/hostname\n", 4, "out of the repository"),
    "not UTF-8": ((ONE + "    note: é\n").encode("latin-1"), 4, "Save the file as UTF-8"),
    "a NUL": (ONE + "    note: a\0\n", 4, "Save the file as UTF-8"),
    "aliases": (BOMB, 18, "over the limit"),
    "depth": ("a: " + "[" * 100_000, 1, "over the limit of 64"),
    "size": (ONE + "#" * (4 << 20), None, "over the limit of 4 MiB"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_input_names_file_line_and_remedy_and_changes_nothing(repo, fault):
    text, line, remedy = FAULTS[fault]
    before = repo.write({repo.scaffold: text}).snapshot()
    [problem] = repo.playback(code=2).json["problems"]
    assert (problem["file"], problem["line"]) == (repo.scaffold, line)
    assert remedy in problem["message"]
    assert repo.snapshot() == before


def test_all_of_a_files_errors_are_reported_together(repo):
    repo.write(
        {
            repo.scaffold: "tiemout: 1\n"
            + ONE
            + "    manual: 2\n  - {question_id: q1, question: B}\n"
        }
    )
    assert [each["line"] for each in repo.playback(code=2).json["problems"]] == [1, 5, 6]


def test_scalars_are_read_as_typed(repo):
    ids = ["1.1", "1.10", "010", "no"]
    repo.write(
        {
            repo.scaffold: "questions:\n"
            + "".join(f"- {{question_id: {each}, question: 1.50, witness: true}}\n" for each in ids)
        }
    )
    assert list(repo.playback().questions) == ids
    assert [states[0] for states in repo.sign("1.10", "--json").seats.values()] == [
        "pending",
        "approved",
        "pending",
        "pending",
    ]


@pytest.mark.parametrize(
    "form", ["BOM", "CRLF", "UTF-16", "UTF-16 without a mark", "decomposed", "no final newline"]
)
def test_files_read_the_same_however_they_were_saved(repo, form):
    repo.write(
        {"docs/design/c1/design.md": "---\na: b\n---\n# C\n\n## Playback Questions\n\n- Café?\n"}
    )
    repo.ask({"question": "Café?", "witness": "true"}, sponsors=["René"]).playback()
    repo.sign("q1", seat="René")
    save = {
        "BOM": lambda text: text.encode("utf-8-sig"),
        "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
        "UTF-16": lambda text: text.encode("utf-16"),
        "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
        "decomposed": lambda text: text.replace("é", "e\u0301").encode(),
        "no final newline": lambda text: text.rstrip().encode(),
    }[form]
    repo.write(
        {
            path: save(repo.read(path))
            for path in ("docs/design/c1/design.md", repo.scaffold, repo.signoffs)
        }
    )
    repo.playback("--check", "--gate")


@pytest.mark.parametrize(
    "link",
    ["a.test.js", "docs/design/c1/design.md", "docs/method/playback/c1/playback.md", "pinned"],
)
def test_a_symlink_that_leads_out_is_refused(repo, tmp_path, link):
    (tmp_path / "outside").write_text("")
    repo.write({"a.test.js": "", "pinned": ""}).ask({"tests": "*.test.js", "files": "pinned"})
    (repo.root / link).unlink(missing_ok=True)
    (repo.root / link).symlink_to(tmp_path / "outside")
    assert f"{link}: This leads out of the repository" in repo.playback(code=2).err
    assert (tmp_path / "outside").read_text() == ""


def test_a_cycle_name_that_leads_out_is_refused(repo):
    assert "lead out of the repository" in repo.run("playback", "../../c1", code=2).err


@pytest.mark.parametrize(
    ("path", "text", "limit"),
    [
        ("a.test.js", "x" + ";" * (16 << 20), "16 MiB"),
        ("a.test.js", "describe('a', () => {" * 70 + "})" * 70, "64 deep"),
        ("docs/design/c1/design.md", ">" * 200 + " a", "64 deep"),
        ("docs/method/playback/c1/playback-signoffs.md", "a" * (5 << 20), "4 MiB"),
    ],
    ids=["test size", "test depth", "design depth", "sign-off size"],
)
def test_other_limits(repo, path, text, limit):
    repo.write({"a.test.js": "", path: text}).ask({"tests": "a.test.js"})
    [problem] = repo.playback(code=2).json["problems"]
    assert problem["file"] == path
    assert f"over the limit of {limit}" in problem["message"]


def test_a_scaffold_in_two_places_is_an_error(repo):
    repo.ask({}).write({"docs/design/c1/design.md": "---\nplayback:\n  questions: []\n---\n"})
    assert "Keep one" in repo.playback(code=2).err


def test_shared_defaults_give_way_merge_or_add(repo):
    repo.write(
        {
            "docs/method/playback.yaml": """
                sponsors: [Human, Agent]
                header: <!-- Sample licence -->
                env: {A: shared, B: shared}
                pass_env: C
                redact: {pattern: x, with: y}
            """
        }
    )
    keys = {"sponsors": "Owner", "pass_env": "D", "redact": {"pattern": "y", "with": "z"}}
    repo.ask({"witness": "echo $A $B $C $D x"}, env={"B": "own"}, **keys)
    question = repo.playback(env={"C": "c", "D": "d"}).first
    assert question["witnesses"][0]["output"] == ["shared own c d z"]
    assert [seat["sponsor"] for seat in question["signoffs"]] == ["Owner"]
    assert all(
        repo.read(path).startswith("<!-- Sample licence -->\n")
        for path in (repo.document, repo.signoffs)
    )
    repo.write({"docs/method/playback.yaml": "setup: make\n"})
    assert "playback.yaml:1: `setup` is not a key here" in repo.playback(code=2).err


def test_the_schema_agrees_with_the_validation(repo):
    schema = json.loads(repo.run("schema").out)
    jsonschema.Draft7Validator.check_schema(schema)
    valid = jsonschema.Draft7Validator(schema).is_valid
    for folder in ("fixtures/limiter", "tests/stored/format-1"):
        [scaffold] = (PROJECT / folder).glob("docs/method/playback/*/scaffold.yaml")
        assert valid(yaml.safe_load(scaffold.read_text()))
    for fault in ("unknown key", "bad id", "no id", "no questions", "flag", "timeout", "exit"):
        assert not valid(yaml.safe_load(FAULTS[fault][0])), fault


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("docs/method/playback/c2/scaffold.yml", b"", "Rename it"),
        ("docs/design/c2.md", b"---\n\nplayback:\n  questions: \xe9\n---\n", "as UTF-8"),
    ],
)
def test_all_does_not_pass_over_a_scaffold_that_cannot_be_read(repo, path, content, said):
    assert (
        said
        in repo.ask({"witness": "true"}).write({path: content}).run("playback", "--all", code=2).err
    )
