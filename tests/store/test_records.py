"""Receipts and proofs survive being written and read."""

from dataclasses import replace
from typing import get_args

from hypothesis import given
from hypothesis import strategies as st
from strategies import made_of

from xtask.core import digest, formats
from xtask.store import codec
from xtask.system.files import TextFile

PARTS = ["a", " ", "\n", "\r", '"', "\\", "\0", "\x7f", "é", "e\u0301", "\u2028", "🎉"]
TEXT = made_of(PARTS, 3)
# A file name that is not UTF-8 holds a lone surrogate.
PATH = made_of([*PARTS, "\udcff"], 3)


def several(strategy):
    return st.lists(strategy, max_size=2).map(tuple)


def one_of(literal):
    return st.sampled_from(get_args(literal))


def whole_output(lines):
    return formats.Output(digest.of_text("".join(f"{line}\n" for line in lines)), lines)


def with_evidence_ids(receipt):
    questions = tuple(
        replace(question, evidence=digest.evidence_id(question, receipt.setup, receipt.files))
        for question in receipt.questions
    )
    return replace(receipt, questions=questions)


OUTPUTS = several(TEXT).map(whole_output) | st.builds(
    formats.Output, TEXT, several(TEXT), st.integers(1, 10**6), several(TEXT), st.booleans()
)
SETTINGS = st.fixed_dictionaries(
    {}, optional={"exit": st.integers(1, 255), "expect": st.lists(TEXT, max_size=2), "sort": st.just(True)}
)  # fmt: skip
WITNESSES = several(
    st.builds(
        formats.WitnessRecord,
        run=TEXT,
        status=one_of(formats.WitnessStatus),
        settings=SETTINGS,
        exit=st.sampled_from([None, 0, 1, 255]),
        reason=TEXT,
        output=st.none() | OUTPUTS,
    )
)
TESTS = several(
    st.builds(
        formats.TestRecord, PATH, TEXT, one_of(formats.TestStatus), TEXT, TEXT, TEXT, st.booleans()
    )
)
PINS = several(st.builds(formats.Pin, PATH, TEXT))
RECEIPTS = st.builds(
    formats.Receipt,
    basis=st.dictionaries(TEXT, TEXT, max_size=2),
    questions=several(
        st.builds(
            formats.QuestionRecord,
            TEXT,
            TEXT,
            note=TEXT,
            tests=TESTS,
            witnesses=WITNESSES,
            files=PINS,
        )
    ),
    setup=several(TEXT),
    files=PINS,
    other_tests=TESTS,
).map(with_evidence_ids)
RED_TESTS = several(st.builds(formats.RedTest, PATH, TEXT, TEXT, one_of(formats.Redness)))
MUTANTS = st.builds(
    formats.MutantRecord,
    file=PATH,
    sha256=TEXT,
    find=TEXT,
    replace=TEXT,
    status=one_of(formats.MutantStatus),
    question_id=TEXT,
    precheck=TEXT,
    killed_by=several(TEXT),
    reason=TEXT,
)
PROOFS = st.builds(
    formats.Proof,
    questions=several(
        st.builds(formats.QuestionProof, TEXT, TEXT, RED_TESTS, WITNESSES, several(TEXT))
    ),
    base=TEXT,
    declared_base=TEXT,
    mutants=several(MUTANTS),
)


def assert_round_trip(record):
    stored = codec.dumps(record).encode()
    loaded = codec.loads(type(record), TextFile("record.json", stored.decode()), "")
    assert loaded == record
    assert codec.dumps(loaded).encode() == stored


@given(RECEIPTS)
def test_a_receipt_survives_a_round_trip(receipt):
    assert_round_trip(receipt)


@given(PROOFS)
def test_a_proof_survives_a_round_trip(proof):
    assert_round_trip(proof)
