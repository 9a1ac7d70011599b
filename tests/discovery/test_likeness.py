"""Which tests are offered for a question, and in what order."""

import pytest

from xtask.discovery.likeness import Asked, Candidate, Ranking
from xtask.discovery.terms import is_negative, stems

LINES = range(10, 14)


def candidate(name, body="", file="a"):
    return Candidate(f"{file}::{name}", name, stems(f"{name} {body}"), file, LINES)


def offered(asked, *tests, added=None):
    others = [candidate(name) for name in ("prints the version", "sorts rows", "reads a file")]
    return Ranking([*tests, *others]).fitting(asked, added)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("validation", "validated"),
        ("validation", "validator"),
        ("macos", "macOS"),
        ("retry limits", "test_retry_limit"),
        ("parsing HTTP headers", "parseHTTPHeader"),
        ("café", "cafe\u0301"),
    ],
)
def test_forms_of_a_word_share_its_stem(one, other):
    assert stems(one)
    assert stems(one) <= stems(other)


def test_idle_words_have_no_stem():
    assert stems("Given that it should not be, then it isn't") == set()


@pytest.mark.parametrize(
    "text", ["does not retry", "doesn’t retry", "test_no_retry", "neverRetries", "skipped retry"]
)
def test_a_denial_is_negative(text):
    assert is_negative(text)


@pytest.mark.parametrize("text", ["retries", "notes a retry", "sends a nonce", "finds a mission"])
def test_a_word_that_starts_like_a_denial_is_not_negative(text):
    assert not is_negative(text)


def test_a_word_counts_more_in_the_name():
    tests = candidate("old entries", "evict"), candidate("evicts old entries", file="b")
    assert offered(Asked("Are old entries evicted?"), *tests)[0] == "b::evicts old entries"


def test_steps_and_bodies_tell_two_tests_apart():
    tests = candidate("exports", "csv"), candidate("exports", "json", "b")
    assert offered(Asked("Export", "Export", "THEN it is JSON"), *tests)[0] == "b::exports"


@pytest.mark.parametrize(
    ("question", "first"),
    [("Is the draft saved?", "saves the draft"), ("Is no draft saved?", "never saves the draft")],
)
def test_a_denial_goes_with_a_denial(question, first):
    tests = candidate("saves the draft"), candidate("never saves the draft")
    assert offered(Asked(question), *tests)[0] == f"a::{first}"


def test_written_tests_lead_edited_ones_then_their_neighbours_then_the_rest():
    added = {"d": frozenset(LINES), "c": frozenset(LINES[:1]), "b": frozenset([LINES.stop])}
    tests = [candidate("evicts entries", file=file) for file in "abcd"]
    found = offered(Asked("Are entries evicted?"), *tests, added=added)
    assert [selector[0] for selector in found] == list("dcba")


def test_an_old_test_that_fits_leads_a_new_one_that_half_fits():
    tests = candidate("counts entries"), candidate("evicts old entries", file="b")
    found = offered(Asked("Are old entries evicted?"), *tests, added={"a": frozenset(LINES)})
    assert found[0] == "b::evicts old entries"


@pytest.mark.parametrize("question", ["Is the cache's manual clear to a new reader?", "Is it?", ""])
def test_nothing_is_offered_where_nothing_fits(question):
    test = candidate("evicts old entries from the cache")
    assert offered(Asked(question), test, added={"a": frozenset(LINES)}) == []
