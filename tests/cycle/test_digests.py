"""What outdates a signature, and how the sponsor is told."""

import json

import pytest
from support import CARGO_TOML, NODE_TEST

DESIGN = "docs/design/c1/design.md"
GOALS = "# One\n\n## Hill\n\nIt adds.\n\n## Acceptance Criteria\n\n- Sums are right.\n"
REPORT = "echo '<testsuite><testcase name=\"adds\"/></testsuite>' > {junit}"


@pytest.fixture
def signed(repo):
    repo.write(
        {
            DESIGN: GOALS,
            "add.js": "exports.add = (a, b) => a + b;\n",
            "test/rig.js": "exports.same = (a, b) => {\n  require('assert').equal(a, b);\n};\n",
            "test/a.test.js": NODE_TEST + "const { same } = require('./rig');\n"
            "test('adds', () => same(require('../add').add(2, 3), 5));\n",
            "test/check.sh": "# Checks.\ntest -e add.js\n",
            "one/want": "1\n",
            "two/want": "2\n",
        }
    )
    question = {"tests": "test/a.test.js", "witness": "sh test/check.sh", "files": "*/want"}
    repo.ask(question, sponsors="Sponsor 1").playback()
    repo.sign("q1")
    repo.commit()
    return repo


def in_scaffold(key):
    return lambda repo: repo.edit(repo.scaffold, '"sponsors"', f'{key}, "sponsors"')


def in_question(key):
    return lambda repo: repo.edit(repo.scaffold, '"witness"', f'{key}, "witness"')


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda r: r.edit("test/rig.js", "require('assert').equal(a, b);", "return;"), ["helper `exports.same` in test/rig.js changed", "-  require('assert').equal(a, b);", "+  return;"]),
        (lambda r: r.edit("test/check.sh", "test -e add.js", "true"), ["helper test/check.sh changed", "+true"]),
        (lambda r: r.edit(DESIGN, "are right", "may be wrong"), ["the acceptance criteria changed", "+Sums may be wrong."]),
        (lambda r: r.edit(DESIGN, "It adds", "It tries"), ["the goals changed", "-It adds."]),
        (lambda r: r.write({"one/want": "2\n", "two/want": "1\n"}), ["pinned file one/want changed"]),
        (in_scaffold('"runners": {"node": {"args": "--no-warnings"}}'), ["the settings changed", "+node args: --no-warnings"]),
        (in_scaffold('"env": {"FAST": "1"}'), ["+env: FAST=1"]),
        (in_question('"manual": true'), ["`manual` was turned on"]),
        (in_question('"invariant": true'), ["`invariant` was turned on"]),
    ],
    ids=["helper", "script", "criteria", "goals", "swapped pins", "args", "env", "manual", "invariant"],
)  # fmt: skip
def test_a_change_outdates_the_signature_and_is_named_with_its_diff(signed, change, said):
    change(signed)
    signed.status("--gate", code=1)
    assert signed.playback().seats == {"q1": ["outdated"]}
    shown = signed.run("status", "c1").out
    assert [text for text in said if text not in shown] == []
    signed.sign("q1")
    signed.status("--gate")


def test_the_report_and_the_json_name_the_helper(signed):
    signed.edit("test/rig.js", "require('assert').equal(a, b);", "gutted: 1;").playback()
    signed.run("report", "--output", "report.html")
    assert "+  gutted: 1;" in signed.read("report.html")
    assert "+  gutted: 1;" in json.dumps(signed.status().first["since_signing"])


def test_a_runner_replaced_by_an_echo_outdates_the_signature(signed):
    before = signed.status().first
    runners = {"fake": {"files": "test/a.test.js", "command": REPORT}}
    in_scaffold(f'"runners": {json.dumps(runners)}')(signed)
    after = signed.playback()
    assert (after.first["result"], after.first["evidence"]) == ("pass", before["evidence"])
    assert after.seats == {"q1": ["outdated"]}


def test_the_code_comments_a_wrapped_design_and_a_renamed_cycle_outdate_nothing(signed):
    signed.edit("add.js", "a + b", "b + a").edit("test/check.sh", "Checks", "Looks")
    signed.edit("test/rig.js", "exports.same", "exports.added = 1;\n// Equal.\nexports.same")
    signed.edit(DESIGN, "Sums are right", "Sums\n  are **right**")
    signed.playback("--check", "--gate")
    signed.git("mv", "docs/design/c1", "docs/design/c2")
    signed.git("mv", "docs/method/playback/c1", "docs/method/playback/c2")
    signed.run("playback", "c2")
    signed.run("status", "--gate")


def test_a_digest_of_format_2_is_for_ever(signed):
    question = signed.write({signed.receipt: '{"format": 2}'}).playback().first
    assert question["digest"] == "5f9c72715f5207e5fd65c265cb294a0718c3bea4b77ff75eed82c84f9efd45d0"


def test_a_digest_is_for_ever(signed):
    question = signed.status().first
    assert question["digest"] == "e3e4bb0b52983f9969f60db9fb180a2936f2fad86fb8ceba021fb26d9a2db257"
    line = f"evidence {question['evidence']}, digest {question['digest'][:12]}"
    assert f"- [x] Sponsor 1: Sample, {line}\n" in signed.read(signed.signoffs)


@pytest.mark.parametrize(
    ("written", "state"),
    [
        ("evidence {id}, digest {digest}", "approved"),
        ("evidence `{id}`,\n  digest `{digest}`", "approved"),
        ("evidence {id}, Digest: {upper} (on a train)", "approved"),
        ("evidence {id}", "approved"),
        ("evidence {id}, digest 0123456789ab", "outdated"),
        ("evidence 0123456789ab, digest {digest}", "outdated"),
        ("evidence {id}, digest {short}", "withheld"),
        ("digest {digest}", "untied"),
        ("evidence {id} (checked the digest sha256)", "approved"),
        ("evidence {id}\n- [x] Sponsor 1: Sample, evidence {id}, digest 0123456789ab", "outdated"),
    ],
)
def test_a_line_is_current_only_if_all_that_it_names_matches(repo, written, state):
    question = repo.ask({"manual": True}, sponsors="Sponsor 1").playback().first
    digest = question["digest"][:12]
    text = written.format(
        id=question["evidence"], digest=digest, upper=digest.upper(), short=digest[:7]
    )
    repo.write({repo.signoffs: f"## q1\n\n- [x] Sponsor 1: Sample, {text}\n"})
    assert repo.status().seats == {"q1": [state]}


def test_a_failing_question_offers_no_line_to_approve_and_leads_the_page(repo):
    repo.ask({"witness": "true"}, {"witness": "false"}, sponsors="Sponsor 1").playback(code=3)
    top, passing, failing = repo.read(repo.document).split("\n## q")
    assert top.index("`q2` **fails**") < top.index("## Goals")
    assert ("YOUR NAME" in passing, "YOUR NAME" in failing) == (True, False)


@pytest.mark.parametrize(
    ("old", "new"), [('"fail"', '"pass"'), ('"100"', '"one hundred"'), ('"checksum"', '"sum"')]
)
def test_an_edited_receipt_is_refused(repo, old, new):
    repo.write({"a.test.js": NODE_TEST + "test('a', () => { throw 1; });"})
    repo.ask({"witness": "seq 500"}, tests="a.test.js").playback(code=3)
    [problem] = repo.edit(repo.receipt, old, new).status(code=2).json["problems"]
    assert "checksum" in problem["message"]
    repo.playback(code=3)
    repo.status()


def test_a_proof_is_outdated_by_a_gutted_helper_and_refused_if_edited(signed):
    in_scaffold('"mutants": [{"file": "add.js", "find": "a + b", "replace": "0"}]')(signed)
    signed.playback()
    signed.run("prove", "c1")
    signed.edit("test/rig.js", "require('assert').equal(a, b);", "").playback()
    assert "proof outdated" in signed.run("status").out
    assert "checksum" in signed.edit(signed.proof, "killed", "survived").run("status", code=2).err


DOC_TESTS = {
    "rust": (
        "src/lib.rs",
        "/// Adds.\n///\n/// ```\n/// assert_eq!(sample::add(2, 3), 5);\n/// ```\n///\n/// ```text\n/// no test\n/// ```\n"
        "///\n/// ```ignore\n/// later\n/// ```\npub fn add(a: i32, b: i32) -> i32 { a + b }\n#[test] fn unit() {}\n",
        [("add (doc)", "pass"), ("add (doc 2)", "skipped")],
        ("// Licence\n", "assert_eq!(sample::add(2, 3), 5);", "sample::add(2, 3);"),
    ),
    "python": (
        "add.py",
        'def add(a, b):\n    """Adds.\n\n    >>> add(2, 3)\n    5\n    """\n    return a + b\n',
        [("add (doc)", "pass")],
        ("# Licence\n", "add(2, 3)\n", "5\n"),
    ),
}  # fmt: skip


@pytest.mark.parametrize("language", DOC_TESTS)
def test_a_doc_test_is_cited_run_and_fingerprinted(repo, language):
    path, text, expected, (header, assertion, gutted) = DOC_TESTS[language]
    repo.write({"Cargo.toml": CARGO_TOML, path: text})
    repo.ask({"tests": f"{path}::add"}, sponsors="Sponsor 1")
    assert sorted(repo.playback().tests) == sorted(expected)
    repo.sign("q1")
    repo.write({path: header + text.replace("Adds.", "Sums.")}).playback("--check", "--gate")
    broken = repo.edit(path, "a + b", "a - b").playback(code=3)
    assert ("add (doc)", "fail") in broken.tests
    result = repo.edit(path, assertion, gutted).playback()
    assert (result.first["result"], result.seats) == ("pass", {"q1": ["outdated"]})


@pytest.mark.parametrize("selector", ["src/lib.rs", "src/lib.rs::add"])
def test_a_doc_test_never_stands_in_for_tests_that_a_macro_makes(repo, selector):
    source = """
        /// ```
        /// assert_eq!(sample::add(0, 0), 0);
        /// ```
        pub fn add(a: i32, b: i32) -> i32 { a - b }
        #[cfg(test)]
        mod tests {
            macro_rules! case { ($name:ident) => { #[test] fn $name() { assert_eq!(super::add(1, 2), 3) } } }
            case!(add);
        }
    """
    files = {"src/lib.rs": source, "Cargo.toml": CARGO_TOML}
    assert repo.tests(files, select=selector, code=3) == [("tests::add", "fail")]


def test_a_wildcard_keeps_the_doc_tests_that_pytest_itself_names(repo):
    files = {
        "calc.py": 'def add():\n    """\n    >>> 1\n    1\n    """',
        "pytest.ini": "[pytest]\naddopts = --doctest-modules",
    }
    assert repo.tests(files, select="calc.py::*add") == [("calc.add", "pass")]


def test_the_page_says_that_a_signature_does_not_cover_the_proof(repo):
    repo.ask({"manual": True}).playback()
    page = " ".join(repo.read(repo.document).split())
    assert "all that its question's section shows" not in page
    assert "or the proof and what it saw at the base commit: those can change" in page
