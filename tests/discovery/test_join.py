"""Joining a runner's cases to a file's declarations loses no failure and makes up no pass."""

from hypothesis import given
from hypothesis import strategies as st
from strategies import made_of

from xtask.discovery.join import join
from xtask.discovery.source import read_source
from xtask.parsing.cases import Case, FileReport

DECLARATIONS = {
    "a.test.js": [
        "test('a', () => {});\n",
        "test('b', (t) => { t.test('a', () => {}); });\n",
        "describe('s', () => { it('a', () => {}); it('b', () => {}); });\n",
        "for (const name of names) test(name, () => {});\n",
        "if (on) test('a', () => {});\n",
    ],
    "lib.rs": [
        "#[test] fn a() {}\n",
        "#[cfg(windows)] #[test] fn b() {}\n",
        "mod s { #[test] fn a() {} }\n",
        "cases!(a, b);\n",
    ],
    "test_a.py": ["def test_a(): pass\n", "class TestS:\n  def test_a(self): pass\n"],
    "a.bats": ['@test "a" { true; }\n'],
}
NAMES = st.sampled_from(["a", "b", "s", "test_a", "TestS", "undeclared"])
PATHS = st.lists(NAMES, min_size=1, max_size=2).map(tuple)
CASES = st.builds(
    Case,
    path=PATHS,
    status=st.sampled_from(["pass", "fail", "error", "skipped"]),
    position=st.none() | st.tuples(st.integers(1, 5), st.just(1)),
    declared_as=st.none() | PATHS,
    suite=st.just(False),
    doubtful=st.just(False),
    flat=st.booleans(),
)


@st.composite
def sources(draw):
    path = draw(st.sampled_from(list(DECLARATIONS)))
    return read_source(path, draw(made_of(DECLARATIONS[path], 5)).encode())


@given(sources(), st.lists(CASES, max_size=6), st.booleans(), st.booleans())
def test_joining_never_loses_a_failure(source, cases, file_failed, cut_short):
    cases = [case._replace(detail=f"case {number}") for number, case in enumerate(cases)]
    report = FileReport(cases, file_failed=file_failed, cut_short=cut_short)
    joined = [(test.record.status, test.record.detail) for test in join(source, report)]
    reported = [(case.status, case.detail) for case in cases]
    failures = {outcome for outcome in reported if outcome[0] in ("fail", "error")}
    assert failures <= set(joined)
    clean = [
        case
        for case in cases
        if case.status == "pass" and not (case.flaky or case.expected_failure)
    ]
    parents = {case.path[:-1] for case in cases}
    passed = {detail for status, detail in joined if status == "pass"}
    assert passed <= {case.detail for case in clean if not file_failed}
    assert file_failed or passed >= {case.detail for case in clean if case.path not in parents}


@given(sources())
def test_a_broken_run_is_an_error_whatever_the_file_declares(source):
    tests = join(source, FileReport.broken("It does not build."))
    assert {test.record.status for test in tests} == {"error"}
