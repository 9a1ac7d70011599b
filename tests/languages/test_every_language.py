"""What every registered language must do. A new one adds its row to SAMPLES, or fails."""

import re
from typing import NamedTuple

import pytest
from support import CARGO_TOML, GO_MOD, NODE_TEST, PROJECT
from test_assertions import RUNNERS as HELD_TO_ASSERTIONS
from test_one_rule import RUNNERS as HELD_TO_STATES

from xtask.discovery import join
from xtask.discovery.mutations import finder
from xtask.discovery.mutations.walk import MutableFile
from xtask.discovery.scope import Discovery
from xtask.discovery.source import read_source
from xtask.languages.registry import LANGUAGES, NAMES, RUNNERS, language_of


class Sample(NamedTuple):
    """The `tests` are two: one `adds`, and passes by 41 and the helper's 42; the other fails.

    The file `helper` is among the `others`, and so is `code`, which holds a `<`.
    """

    path: str
    tests: str
    comment: str
    helper: str
    code: str
    others: dict[str, str]


SAMPLES = {
    "go": Sample(
        "a_test.go",
        'package sample\nimport "testing"\nfunc Test_adds(t *testing.T) { check(t, 41 + 1) }\n'
        "func Test_fails(t *testing.T) { check(t, 0) }\n",
        "//",
        "rig_test.go",
        "code.go",
        {
            "rig_test.go": 'package sample\nimport "testing"\nfunc check(t *testing.T, n int) { if n != 42 { t.Fail() } }\n',
            "code.go": "package sample\n\nfunc Small(n int) bool {\n\treturn n < 3\n}\n",
            "go.mod": GO_MOD,
        },
    ),
    "javascript": Sample(
        "test/a.test.js",
        f"{NODE_TEST}const {{ check }} = require('./rig');\n"
        "test('adds', () => { check(41 + 1); });\ntest('fails', () => { check(0); });\n",
        "//",
        "test/rig.js",
        "src/code.js",
        {
            "test/rig.js": "exports.check = (n) => require('node:assert').equal(n, 42);\n",
            "src/code.js": "function small(n) {\n  return n < 3;\n}\n",
        },
    ),
    "python": Sample(
        "tests/test_a.py",
        "from rig import check\ndef test_adds(): check(41 + 1)\ndef test_fails(): check(0)\n",
        "#",
        "tests/rig.py",
        "src/code.py",
        {
            "tests/rig.py": "def check(n): assert n == 42\n",
            "src/code.py": "def small(n):\n    return n < 3\n",
        },
    ),
    "rust": Sample(
        "tests/a.rs",
        "mod rig;\n#[test] fn adds() { rig::check(41 + 1); }\n#[test] fn fails() { rig::check(0); }\n",
        "//",
        "tests/rig/mod.rs",
        "src/lib.rs",
        {
            "tests/rig/mod.rs": "pub fn check(n: u8) { assert_eq!(n, 42); }\n",
            "src/lib.rs": "pub fn small(n: u8) -> bool {\n    n < 3\n}\n",
            "Cargo.toml": CARGO_TOML,
        },
    ),
}  # fmt: skip


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def sample(name):
    assert name in SAMPLES, f"{name} is registered, but has no row in SAMPLES"
    return SAMPLES[name]


def first_test(sample, old="", new=""):
    return read_source(sample.path, sample.tests.replace(old, new).encode()).declarations[-2]


def leaned_on(repo, sample):
    discovery = Discovery(repo.root)
    return discovery.helpers.of_test(join.declared(discovery.sources[sample.path])[0].record)


def test_its_files_are_its_own(name, sample):
    assert language_of(sample.path) is LANGUAGES[NAMES.index(name)]


def test_it_imports_no_other_language(name):
    text = "".join(file.read_text() for file in (PROJECT / "xtask/languages" / name).glob("*.py"))
    assert set(re.findall(r"xtask\.languages\.(\w+)", text)) & set(NAMES) <= {name}


def test_a_rename_keeps_the_fingerprint(sample):
    before, after = first_test(sample), first_test(sample, "adds", "sums")
    assert (before.path != after.path, before.fingerprint) == (True, after.fingerprint)


def test_layout_keeps_the_fingerprint(sample):
    assert first_test(sample, "41 + 1", "41+1").fingerprint == first_test(sample).fingerprint


def test_another_body_is_another_fingerprint(sample):
    assert first_test(sample, "41", "40").fingerprint != first_test(sample).fingerprint


def test_a_marker_ties_the_test_below_it(sample):
    [line] = [line for line in sample.tests.split("\n") if "adds" in line]
    marked = first_test(sample, line, f"{sample.comment} @playback c1/q1\n{line}")
    assert [marker.question_id for marker in marked.markers] == ["q1"]


def test_a_file_that_is_cut_short_gives_a_warning(sample):
    assert read_source(sample.path, sample.tests.partition("+ 1")[0].encode()).warnings


def test_a_test_leans_on_its_helper_in_another_file(repo, sample):
    before = leaned_on(repo.write({sample.path: sample.tests, **sample.others}), sample)
    assert leaned_on(repo.edit(sample.helper, "42", "43"), sample) != before


def test_a_test_does_not_lean_on_the_code_under_test(repo, sample):
    before = leaned_on(repo.write({sample.path: sample.tests, **sample.others}), sample)
    assert leaned_on(repo.edit(sample.code, "<", ">"), sample) == before


@pytest.mark.parametrize("name", [n for n, it in zip(NAMES, LANGUAGES, strict=True) if it.mutator])
def test_a_mutant_shifts_a_boundary(sample):
    code = sample.others[sample.code].encode()
    mutations = finder.find(MutableFile(sample.code, code))
    assert code.replace(b"<", b"<=") in [finder.applied(each, code) for each in mutations]


@pytest.mark.parametrize("name", [n for n, it in zip(NAMES, LANGUAGES, strict=True) if it.runners])
def test_its_runner_is_found_with_no_settings(repo, sample):
    repo.write({sample.path: sample.tests, **sample.others}).ask({"tests": sample.path})
    tests = repo.run("playback", "c1", "--json", code=3).tests
    assert [status for _, status in tests] == ["pass", "fail"]


@pytest.mark.parametrize("runner", RUNNERS)
def test_every_runner_is_in_the_suites_that_all_share(runner):
    assert runner in HELD_TO_STATES.keys() & HELD_TO_ASSERTIONS.keys()
