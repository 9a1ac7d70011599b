"""`init` offers tests for the questions that have no evidence, and ties none of them."""

import shlex

from support import NODE_TEST

SPEC = """
    ## ADDED Requirements

    ### Requirement: Cache

    #### Scenario: Eviction of old entries

    - **WHEN** it is full
    - **THEN** the oldest goes

    #### Scenario: Friendly manual

    - **WHEN** a newcomer opens the manual
    - **THEN** its diagrams explain the cache
"""


def offers(repo):
    result = repo.run("init", "cache", "--json")
    assert [question["tests"] for question in result.questions.values()] == [[], []]
    lines = (line for line in result.err.split("\n") if "::" in line)
    return [(words[-3], words[-1]) for words in map(shlex.split, lines)]


def test_the_branchs_own_test_is_offered_first(repo):
    test = "test('evicts old entries', () => cache.oldest());\n"
    repo.write({"a.test.js": NODE_TEST + test, "b.test.js": NODE_TEST}).commit()
    repo.git("switch", "-qc", "work")
    repo.write({"openspec/changes/cache/specs/cache/spec.md": SPEC})
    repo.write({"b.test.js": NODE_TEST + test, "c.test.js": NODE_TEST + test})
    assert offers(repo) == [("q-001", f"{file}.test.js::evicts old entries") for file in "bca"]


def test_bodies_are_read_and_no_offer_selects_a_whole_file(repo):
    tests = (
        "test('evicts a', () => stub());\n"
        "test('evicts b', () => cache.full().oldEntries(oldest));\n"
        "for (const n of ['c']) test(`${n}`, () => cache.full().evictOldEntries(oldest));\n"
    )
    repo.write({"openspec/changes/cache/specs/cache/spec.md": SPEC, "a.test.js": NODE_TEST + tests})
    assert offers(repo) == [("q-001", f"a.test.js::evicts {name}") for name in "ba"]
