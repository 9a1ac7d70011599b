"""Seeded properties of the renderer, the normaliser and the parsers that we wrote."""

import io
import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given, reject
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from strategies import corrupted, made_of

from xtask.core import digest, formats, model
from xtask.core.errors import InputError
from xtask.cycle.workspace import Workspace
from xtask.evidence.masks import Masks
from xtask.evidence.normalise import capture, normalise
from xtask.inputs import signoff_edits
from xtask.inputs.signoffs import read_signoffs
from xtask.judge import judge
from xtask.languages.rust import libtest
from xtask.render import escape, render
from xtask.system import files

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKS = [
    *"\n\r\t #*_`~|\\<>[]()!&-+=.:\0\x1b\u2028", "```", "    ", "\n\n", "\n# ", "1. ", "a", "é", "<!--", "-->",
    "<script>", "[a](b)", "![a](b)", "<http://a.b>", "www.a.b", "&amp;", "\n---\n", "- [x] Sponsor 1: A", "[a]: b",
]  # fmt: skip
SIGNOFF_PARTS = [
    *MARKS, "\r\n", "\n## q1\n", "\n## q2\n", "\n- [ ] Sponsor 1:", "\n- [ ] Sponsor 2: no", "\n  - ", "<pre>", "<div>",
    "\n- [x] Sponsor 1: A, evidence 0123456789ab", "\n* [X] **Sponsor 2**: B", " evidence ", "\n> ",
]  # fmt: skip
OUTPUT_PARTS = [
    *(character.encode() for character in "\n\r\b\t /a\0é"), b"\xff", b"\r\n", b"\x1b", b"\x1b[31m", b"\x1b[K", b"\x1b[2A", b"\x1b[5C",
    b"/sample/root", b"/home", b"file://", b"/scratch/x1", b"hunter22", b"   Compiling a v1.0\n", b"# duration_ms 1.5\n",
    b"test result: ok. 1 passed; 0 failed; finished in 0.1s", b"Test Suites: 1 total\n", "  ✓ a (3 ms)".encode(),
]  # fmt: skip
LIBTEST_PARTS = [
    "\n", "running 2 tests\n", "test a ... ok\n", "test b ... ok\n", "test b ... FAILED\n", "test a ... ", "\nfailures:\n",
    "---- b stdout ----\n", *(f"test result: ok. {p} passed; {f} failed; 0 ignored;\n" for p, f in ((2, 0), (1, 1), (1, 0))),
]  # fmt: skip
LIBTEST_WORDS = {"pass": "ok", "fail": "FAILED", "skipped": "ignored"}
MASKS = Masks({"/sample/root": "<root>", "/home": "<home>"}, "/scratch", ["hunter22"])
QUESTIONS = [{"question_id": f"q{number}", "question": "Q"} for number in (1, 2, 3)]
SCAFFOLD = Workspace(Path(__file__).resolve().parent).repository.parse_scaffold(
    files.TextFile("scaffold.yaml", json.dumps({"questions": QUESTIONS}))
)


def document(text, version):
    """A page with the text wherever users' words can stand."""
    line = digest.one_line(f"{text} x")
    passages = tuple(
        model.Passage(kind, (model.Span(line),), 1) for kind in ("paragraph", "item", "code")
    )
    design = model.Design(
        "design.md", passages, passages[1:2], (model.DesignQuestion(line + " y", (), 1),)
    )
    question = SCAFFOLD.questions[0]._replace(question=line, note=line)
    output = capture(io.BytesIO(text.encode()), MASKS, "").output
    tests = (formats.TestRecord(line, f"{text}.", "pass"),)
    witness = formats.WitnessRecord(text, "pass", {"expect": [text]}, 0, output=output)
    record = formats.QuestionRecord(
        "q1", line, "0" * 12, line, tests, (witness,), (formats.Pin(f"{text}.png", "1"),)
    )
    if version > 1:
        helpers = (formats.Helper(line, f"{text}.", ""),)
        record = replace(record, digest="1" * 64, helpers=helpers, settings=(line,))
    receipt = formats.Receipt({}, (record,), (text,), (), tests, format=version)
    entries = [
        model.TypedLine(question_id=name, seat=seat, ticked=True, text=line, line=1, last_line=1)
        for name, seat in (("q1", "Sponsor 1"), ("q1", line), (line, line))
    ]
    mutant = formats.MutantRecord(line, "", text, text, "killed", killed_by=(text,))
    proof = formats.Proof((), mutants=(mutant,))
    return render.render(
        judge.judge(
            "c1", design, SCAFFOLD._replace(questions=(question,)), receipt, entries, proof, {}
        )
    )


def structure(markdown):
    tokens = [
        token for block in MARKDOWN.parse(markdown) for token in (block, *(block.children or ()))
    ]
    return [
        (token.type, token.tag) for token in tokens if token.type not in ("text", "code_inline")
    ]


@pytest.mark.parametrize("version", [1, 2])
@given(made_of(MARKS))
@example("a\n```\n````\n# Heading\n- [x] Sponsor 1: A")
def test_no_text_changes_the_documents_structure(version, text):
    page = document(text, version)
    assert structure(page) == structure(document("plain", version))
    assert render.shown_evidence(page) == {"q1": ("0" * 12, "1" * 12 * (version - 1))}
    assert not any(line != line.rstrip(" \t") for line in page.split("\n"))


@pytest.mark.parametrize("escaped", [escape.text, escape.stable_text])
@given(made_of(MARKS))
def test_text_is_shown_as_typed(escaped, text):
    typed = digest.one_line(f"{text} x")
    [inline] = [token for token in MARKDOWN.parse(escaped(typed)) if token.type == "inline"]
    assert "".join(child.content for child in inline.children) == digest.visible(typed)


@given(made_of(OUTPUT_PARTS))
def test_normalising_twice_equals_once(data):
    once = normalise(data, MASKS)
    assert normalise(once.encode(), MASKS) == once
    assert "hunter22" not in once
    assert normalise(data + b"\nthe last line", MASKS).count("the last line") == 1


def said(file):
    return read_signoffs(file, SCAFFOLD.sponsors, SCAFFOLD.questions).said


@given(made_of(SIGNOFF_PARTS))
@example("## q1\n\n- [ ] Sponsor 1:\n\n- [ ] Sponsor 2: no\n\n## q2\n\n- [x] Sponsor 1: A")
def test_appending_and_signing_never_alter_what_is_there(text):
    old = files.TextFile("signoffs.md", text)
    try:
        reading = read_signoffs(old, SCAFFOLD.sponsors, SCAFFOLD.questions)
        new = signoff_edits.with_sections(old, old.path, SCAFFOLD, reading)
        signed = signoff_edits.with_entries(
            new,
            SCAFFOLD,
            "Sponsor 1",
            [signoff_edits.NewEntry("q1", "New", model.Reference("f" * 12))],
        )
    except InputError:
        # Only a fence, a comment or an element that is left open is a reason to refuse the file.
        assert any(opening in text for opening in ("```", "~~~", "<"))
        reject()
    assert new.data.startswith(old.data)
    assert said(new) == said(old)
    [added] = [entry for entry in said(signed) if entry.reference.evidence == "f" * 12]
    assert (added.question_id, added.seat, added.text) == ("q1", "Sponsor 1", "New")
    assert [entry for entry in said(signed) if entry != added] == said(old)


def libtest_run(outcomes, printed="assertion failed"):
    """The output and exit code of Rust's harness. Every failing test has printed `printed`."""
    statuses = list(outcomes.values())
    failed = [name for name, status in outcomes.items() if status == "fail"]
    output = f"\nrunning {len(outcomes)} test{'' if len(outcomes) == 1 else 's'}\n"
    for name, status in outcomes.items():
        output += f"test {name} ... {LIBTEST_WORDS[status]}\n"
    if failed:
        details = "".join(f"---- {name} stdout ----\n{printed}\n\n" for name in failed)
        names = "".join(f"    {name}\n" for name in failed)
        output += f"\nfailures:\n\n{details}\nfailures:\n{names}"
    output += (
        f"\ntest result: {'FAILED' if failed else 'ok'}. {statuses.count('pass')} passed; "
        f"{len(failed)} failed; {statuses.count('skipped')} ignored; 0 measured; 0 filtered out\n\n"
    )
    return output, 101 if failed else 0


def corrupted_libtest(output, names):
    """Lines are lost or added, or a test that did not pass is made to say that it did."""
    intruders = [f"test {name} ... ok\n" for name in names]
    intruders += ["noise", "\nfailures:\n", "test result: ok. 1 passed; 0 failed; 0 ignored;\n"]
    flipped = [output.replace(f"... {word}", "... ok", 1) for word in ("FAILED", "ignored")]
    return corrupted(output, intruders) | st.sampled_from(flipped)


LIBTEST_STATUSES = st.sampled_from(list(LIBTEST_WORDS))
LIBTEST_NAMES = st.sampled_from(["a", "b", "ok", "tests::a", "größe", "table::case_1"])


@given(st.dictionaries(LIBTEST_NAMES, LIBTEST_STATUSES, min_size=1), st.data())
def test_libtest_gives_the_outcomes_or_nothing_when_corrupted(outcomes, data):
    output, exit_code = libtest_run(outcomes)
    names = list(outcomes)
    assert libtest.results(output, exit_code, names) == outcomes
    assert libtest.results(output, 0 if exit_code else 101, names) is None
    damaged = data.draw(corrupted_libtest(output, names))
    assert libtest.results(damaged, exit_code, names) in (outcomes, None)


@given(LIBTEST_STATUSES, st.data())
def test_libtest_gives_a_lone_outcome_and_no_new_pass_when_corrupted(status, data):
    output, exit_code = libtest_run({"a": status})
    assert libtest.single_result(output, exit_code) == status
    damaged = data.draw(corrupted(output, ["noise", "test a ... ok\n"]))
    assert libtest.single_result(damaged, exit_code) in (status, "not-run", "error")
    assert libtest.single_result(damaged, 101) in ("fail", "error")


@given(made_of(LIBTEST_PARTS))
def test_libtest_takes_no_result_from_what_a_failing_test_printed(printed):
    outcomes = {"a": "pass", "b": "fail"}
    output, exit_code = libtest_run(outcomes, printed)
    allowed = (outcomes, None) if "test result:" in printed else (outcomes,)
    assert libtest.results(output, exit_code, ["a", "b"]) in allowed
    assert libtest.failed(output) == {"b"}
    assert "b" in libtest.failure_details(output)
