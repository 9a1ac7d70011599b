"""Canonical forms, and the digests made from them.

Signatures name evidence ids, so nothing here may ever give another value for the same evidence.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence

from xtask.core.formats import Pin, QuestionRecord, Receipt, TestRecord

# Controls, line separators, direction overrides, the BOM, surrogates and non-characters.
_UNSEEN = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff\ufffe\uffff"
_CANONICAL_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def evidence_id(record: QuestionRecord, setup: Sequence[str], files: Sequence[Pin]) -> str:
    """The 12 hex digits that name a question's evidence, given the cycle's setup and pins."""
    return _of_evidence(record, setup, files)[:12]


def of_question(record: QuestionRecord, receipt: Receipt, pins: Iterable[Sequence[str]]) -> str:
    """The digest of all that a signature covers. `pins` are whole paths, each with its digest."""
    covered = {
        "evidence": _of_evidence(record, receipt.setup, receipt.files),
        "reach": record.reach,
        # So that what a receipt lists is what was signed.
        "helpers": sorted({helper.sha256 for helper in record.helpers}),
        "settings": record.settings,
        "pins": sorted(map(list, pins)),
        "manual": record.manual,
        "invariant": record.invariant,
        "goals": " ".join(receipt.goals).split(),
        "criteria": " ".join(receipt.criteria).split(),
    }
    if receipt.format > 2:
        # With the format in it, a signature can never pass for one that covers less.
        covered |= {"format": receipt.format, "design_words": record.design_words}
    return of_value(covered)


def of_outcome(
    records: Iterable[QuestionRecord], failing: Iterable[TestRecord], unasked: Iterable[str]
) -> str:
    """An outcome's digest: every question's, the other tests that fail, and what is unasked."""
    return of_value(
        {
            "questions": sorted([record.question_id, record.digest] for record in records),
            "failing": sorted([test.fingerprint, test.status] for test in failing),
            "unasked": sorted(map(one_line, unasked)),
        }
    )


def _of_evidence(record: QuestionRecord, setup: Sequence[str], files: Sequence[Pin]) -> str:
    witnesses = [
        [
            witness.run,
            witness.settings,
            witness.status,
            witness.exit,
            witness.output and witness.output.sha256,
        ]
        for witness in record.witnesses
    ]
    # A pinned file's folder is left out, because it often holds the cycle's name.
    pins = sorted([pin.path.rpartition("/")[2], pin.sha256] for pin in (*files, *record.files))
    return of_value(
        {
            "question": one_line(record.question),
            "note": one_line(record.note),
            "tests": sorted([test.fingerprint, test.status] for test in record.tests),
            "setup": list(setup),
            "witnesses": witnesses,
            "files": pins,
        }
    )


def fingerprint(canonical_source: str) -> str:
    """The digest of a test, from the canonical form of its source."""
    return of_text(canonical_source)


def of_value(value: object) -> str:
    """The SHA-256 of a value's canonical JSON."""
    return of_text(_CANONICAL_JSON.encode(value))


def of_text(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()


def of_content(chunks: Iterable[bytes]) -> str:
    """A file's digest. Text, which as for git is anything without a NUL, counts with LF ends."""
    exact, as_text = hashlib.sha256(), hashlib.sha256()
    binary, held = False, b""
    for chunk in chunks:
        exact.update(chunk)
        binary = binary or b"\0" in chunk
        if not binary:
            text = (held + chunk).replace(b"\r\n", b"\n")
            held = b"\r" if text.endswith(b"\r") else b""
            as_text.update(text.removesuffix(held))
    as_text.update(held)
    return (exact if binary else as_text).hexdigest()


def one_line(text: str) -> str:
    """Text in Unicode's composed form, with each run of white space as one space."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def wording(text: str) -> str:
    """What is left of a sentence when case and punctuation are ignored."""
    plain = re.sub("['’]", "", unicodedata.normalize("NFC", text).casefold())
    return " ".join(re.findall(r"[^\W_]+", plain))


def id_order(question_id: str) -> tuple[list[tuple[int, int, str]], str]:
    """The sort key of a question id: runs of digits sort as numbers, the rest by code point."""
    parts = [
        (ord("0"), len(digits.lstrip("0")), digits.lstrip("0")) if digits else (ord(other), 0, "")
        for digits, other in re.findall(r"([0-9]+)|(.)", question_id)
    ]
    return parts, question_id


def visible(text: str, *, lines: bool = False) -> str:
    """Escapes what a reader could not see. With `lines`, newlines and tabs stay."""
    if (text.replace("\n", "") if lines else text).isprintable():
        return text
    unseen = re.compile(f"[{_UNSEEN}]" if lines else f"[\t\n{_UNSEEN}]")
    position = 0
    # Each kind of character is replaced throughout, as binary output holds millions of a few.
    while found := unseen.search(text, position):
        text = text.replace(found[0], found[0].encode("unicode_escape").decode())
        position = found.start()
    return text
