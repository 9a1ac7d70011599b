"""Seeded properties of the renderer, the normaliser and the parsers that we wrote."""

import io
import json
from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from xtask.core import digest, model
from xtask.core.errors import InputError
from xtask.document import escape, judge, render
from xtask.evidence.masks import Masks
from xtask.evidence.normalise import capture, normalise
from xtask.inputs import signoff_edits, yaml_nodes
from xtask.inputs.kinds import Values
from xtask.inputs.scaffold import read_scaffold
from xtask.inputs.signoffs import read_signoffs
from xtask.runners import libtest, tap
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
    *(each.encode() for each in "\n\r\b\t /a\0é"), b"\xff", b"\r\n", b"\x1b", b"\x1b[31m", b"\x1b[K", b"\x1b[2A", b"\x1b[5C",
    b"/sample/root", b"/home", b"file://", b"/scratch/x1", b"hunter22", b"   Compiling a v1.0\n", b"# duration_ms 1.5\n",
    b"test result: ok. 1 passed; 0 failed; finished in 0.1s", b"Test Suites: 1 total\n", "  ✓ a (3 ms)".encode(),
]  # fmt: skip
LIBTEST_PARTS = [
    "\n", "running 2 tests\n", "test a ... ok\n", "test b ... ok\n", "test b ... FAILED\n", "test a ... ", "\nfailures:\n",
    "---- b stdout ----\n", *(f"test result: ok. {p} passed; {f} failed; 0 ignored;\n" for p, f in ((2, 0), (1, 1), (1, 0))),
]  # fmt: skip
TAP_PARTS = [
    "\n", "    ", "  ", "# Subtest: a\n", "ok 1 - a", "not ok 2 - b", " # SKIP", " # time=1ms", " {", "}\n", "\\#", "\\",
    "1..2\n", "  ---\n", "  ...\n",
]  # fmt: skip
MASKS = Masks({"/sample/root": "<root>", "/home": "<home>"}, "/scratch", ["hunter22"])
SCAFFOLD = read_scaffold(
    "scaffold.yaml",
    yaml_nodes.parse(
        "",
        json.dumps({"questions": [{"question_id": f"q{n}", "question": "Q"} for n in (1, 2, 3)]}),
    ),
    Values(1),
)


def made_of(parts):
    return st.lists(st.sampled_from(parts), max_size=25).map(parts[0][:0].join)


def document(text):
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
    tests = (model.TestRecord(line, f"{text}.", "pass"),)
    witness = model.WitnessRecord(text, "pass", {"expect": [text]}, 0, output=output)
    record = model.QuestionRecord(
        "q1", line, "0" * 12, line, tests, (witness,), (model.Pin(f"{text}.png", "1"),)
    )
    receipt = model.Receipt({}, (record,), (text,), (), tests)
    entries = [
        model.Entry(name, seat, True, line, "", "", 1, 1)
        for name, seat in (("q1", "Sponsor 1"), ("q1", line), (line, line))
    ]
    mutant = model.MutantRecord(line, "", text, text, "killed", killed_by=(text,))
    proof = model.Proof((), mutants=(mutant,))
    return render.render(
        judge.judge(
            "c1", design, SCAFFOLD._replace(questions=(question,)), receipt, entries, proof, {}
        )
    )


def structure(markdown):
    tokens = [
        each for token in MARKDOWN.parse(markdown) for each in (token, *(token.children or ()))
    ]
    return [
        (token.type, token.tag) for token in tokens if token.type not in ("text", "code_inline")
    ]


@given(made_of(MARKS))
@example("a\n```\n````\n# Heading\n- [x] Sponsor 1: A")
def test_no_text_changes_the_documents_structure(text):
    page = document(text)
    assert structure(page) == structure(document("plain"))
    assert render.shown_evidence(page) == {"q1": "0" * 12}
    assert not any(line != line.rstrip(" \t") for line in page.split("\n"))


@given(made_of(MARKS))
def test_text_is_shown_as_typed(text):
    typed = digest.one_line(f"{text} x")
    [inline] = [token for token in MARKDOWN.parse(escape.text(typed)) if token.type == "inline"]
    assert "".join(child.content for child in inline.children) == digest.visible(typed)


@given(made_of(OUTPUT_PARTS))
def test_normalising_twice_equals_once(data):
    once = normalise(data, MASKS)
    assert normalise(once.encode(), MASKS) == once
    assert "hunter22" not in once


def said(file):
    entries = read_signoffs(file, SCAFFOLD.sponsors).entries
    return [entry._replace(line=0, last_line=0) for entry in entries if not entry.empty]


@given(made_of(SIGNOFF_PARTS))
def test_appending_and_signing_never_alter_what_is_there(text):
    old = files.TextFile("signoffs.md", text)
    with suppress(InputError):
        new = signoff_edits.with_sections(
            old, old.path, SCAFFOLD, read_signoffs(old, SCAFFOLD.sponsors)
        )
        assert new.data.startswith(old.data)
        assert said(new) == said(old)
        signed = signoff_edits.with_entry(new, SCAFFOLD, "q1", "Sponsor 1", "New", "f" * 12)
        assert [each for each in said(signed) if each.evidence != "f" * 12] == said(old)
        assert len(said(signed)) == len(said(old)) + 1


@given(made_of(LIBTEST_PARTS))
def test_libtest_gives_no_pass_that_the_exit_code_denies(output):
    for exit_code in (0, 101):
        states = libtest.results(output, exit_code, ["a", "b"])
        assert states is None or ("fail" in states.values()) == bool(exit_code)
        passed = libtest.single_result(output, exit_code) == "pass"
        assert not passed or (exit_code == 0 and "1 passed" in output)
    assert all(f"---- {name} stdout" in output for name in libtest.failure_details(output))


@given(made_of(TAP_PARTS))
def test_tap_gives_no_test_that_was_not_reported(output):
    run = tap.parse(output)
    passes = output.count("ok ") - output.count("not ok ")
    assert sum(case.status == "pass" for case in run.cases) <= passes
    assert run.cut_short or "1.." in output
