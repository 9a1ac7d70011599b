"""Selectors, markers and renames."""

import pytest
from support import CARGO_TOML, NODE_TEST

SUITE = (
    NODE_TEST
    + """
describe('limiter', () => {
  test('refuses a burst', () => 1);
  test('refuses [x] (twice)', () => 2);
  describe('inner', () => { test('deep', () => 3); });
});
test('alone', () => 4);
"""
)


@pytest.mark.parametrize(
    ("file", "old", "new", "selector"),
    [
        ("src/lib.rs", "refill_stops_at_capacity", "never_overflows", None),
        ("tests/limiter.rs", "refuses_a_burst_over_the_limit", "refuses_too_many", None),
        (
            "src/lib.rs",
            "drains_to_zero",
            "can_be_emptied",
            ("::drains_to_zero", "::can_be_emptied"),
        ),
        (
            "web/test/retry.test.js",
            '"retry",',
            '"wait: how long",',
            ("tests: retry", 'tests: "wait: how long"'),
        ),
    ],
    ids=["marker", "wildcard", "exact name", "suite"],
)
def test_a_rename_keeps_the_signature(limiter, file, old, new, selector):
    limiter.sign("q-002", "q-003")
    signoffs, scaffold = limiter.read(limiter.signoffs), limiter.read(limiter.scaffold)
    limiter.edit(file, old, new)
    limiter.playback("--check", code=1)
    assert limiter.read(limiter.scaffold) == scaffold
    result = limiter.playback()
    assert new.strip('",') in limiter.read(limiter.document)
    assert limiter.read(limiter.signoffs) == signoffs
    assert [states[0] for states in result.seats.values()] == ["approved"] * 3
    assert limiter.read(limiter.scaffold) == (scaffold.replace(*selector) if selector else scaffold)
    assert ("was renamed" in result.err) == bool(selector)
    limiter.playback("--check")


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("alone", ["alone"]),
        ("limiter > inner > deep", ["limiter > inner > deep"]),
        ("inner", ["limiter > inner > deep"]),
        ("refuses *", ["limiter > refuses [x] (twice)", "limiter > refuses a burst"]),
        ("*.test.js::refuses [x] (twice)", ["limiter > refuses [x] (twice)"]),
    ],
)
def test_what_a_selector_matches(repo, selector, names):
    tests = repo.tests({"a.test.js": SUITE}, select=selector, tests="*.js")
    assert tests == [(name, "pass") for name in names]


@pytest.mark.parametrize("selector", ["refuses", "refuses . burst", "Alone"])
def test_a_name_is_never_a_pattern_or_a_likeness(repo, selector):
    assert repo.tests({"a.test.js": SUITE}, 3, selector, tests="*.js") == [(selector, "missing")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("test('old name', () => 1);", "test('old names', () => 2);"),
        ("test('old name', () => 1); test('old names', () => 1);", "test('old names', () => 1);"),
        ("test('old name', () => 1);", "test('old names', () => 1); test('b', () => 1);"),
    ],
    ids=["edited too", "a twin before", "a twin after"],
)
def test_a_rename_that_is_not_certain_is_not_followed(repo, before, after):
    repo.tests({"a.test.js": NODE_TEST + before}, select="a.test.js::old name")
    scaffold = repo.read(repo.scaffold)
    result = repo.write({"a.test.js": NODE_TEST + after}).playback(code=3)
    assert result.tests == [("old name", "missing")]
    assert "Did you mean `old names`" in result.err
    assert repo.read(repo.scaffold) == scaffold


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_rename_touches_no_other_byte_even_in_front_matter(repo, encoding):
    design = (
        "\ufeff---\r\ntitle: é 🎉\r\nplayback:\r\n  tests: 'a.test.js::alone'  # alone\r\n  questions:\r\n"
        "    - {question_id: q1, question: alone, tests: [alone]}\r\n---\r\n\r\n# alone\r\n"
    )
    repo.write({"docs/design/c1/design.md": design.encode(encoding), "a.test.js": SUITE}).playback()
    assert repo.edit("a.test.js", "'alone'", '"it\'s, alone"').playback().tests == [
        ("it's, alone", "pass")
    ]
    expected = design.replace("::alone", "::it''s, alone").replace("[alone]", '["it\'s, alone"]')
    assert repo.snapshot()["docs/design/c1/design.md"] == expected.encode(encoding)


def test_a_cycle_is_renamed_by_moving_its_folders(repo):
    repo.ask({"witness": "true", "files": "docs/design/c1/design.md"}).playback()
    repo.sign("q1")
    for folder in ("docs/design", "docs/method/playback"):
        (repo.root / folder / "c1").rename(repo.root / folder / "c2")
    repo.edit("docs/method/playback/c2/scaffold.yaml", "/c1/", "/c2/")
    assert repo.run("playback", "c2", "--json").seats["q1"][0] == "approved"


def test_markers_tie_tests_suites_modules_and_files(repo):
    repo.write(
        {
            "Cargo.toml": CARGO_TOML,
            "src/lib.rs": """
                // @playback c1/q1
                #[cfg(test)]
                mod far;
                #[test]
                // @playback c1/q1
                fn between() {}
                #[test]
                fn unmarked() { let _ = "// @playback c1/nonsense"; }
            """,
            "src/far.rs": "#[test] fn away() {}",
            "a.test.js": NODE_TEST
            + """// @playback c1
                /** @playback c1/q1 */
                describe('suite', () => { test('in', () => {}); });
                // @playback c1/q1
                for (const n of [1]) test(`loop ${n}`, () => {});
                test('other', () => {});
            """,
            "dist/a.test.js": "// @playback c1/q1\ntest('built', () => {});",
            ".gitignore": "/dist\n",
        }
    )
    result = repo.ask({}).playback()
    assert [name for name, _ in result.tests] == ["away", "between", "loop 1", "suite > in"]
    assert [test["name"] for test in result.cycle["other_tests"]] == ["other"]


@pytest.mark.parametrize(
    ("source", "code", "said"),
    [
        ("// @playback c1/q7\ntest('a', () => {});", 2, "has no question `q7`"),
        ("// @playback c1/q1\nconst x = 1;\ntest('a', () => {});", 2, "directly above"),
        ("// @playback c9/q1\ntest('a', () => {});", 0, "no one cycle is `c9`"),
    ],
)
def test_a_marker_that_ties_nothing_is_reported(repo, source, code, said):
    result = (
        repo.write({"a.test.js": NODE_TEST + source}).ask({"witness": "true"}).playback(code=code)
    )
    assert "a.test.js:2: " in result.err
    assert said in result.err
