"""Tests in folders, and tests nested too deep."""

import pytest

from xtask.core.errors import InputError
from xtask.cycle.workspace import Workspace
from xtask.languages.registry import language_of


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("web/unit", ["a", "b"]),
        ("./web", ["a", "b"]),
        ("web/unit::b", ["b"]),
        ("retry", ["retry > in the suite"]),
        ("retry/", ["in the folder"]),
        ("docs", ["docs"]),
    ],
)
def test_a_folder_is_a_folder_unless_it_names_a_test(repo, selector, names):
    repo.write(
        {
            "web/unit/a.test.js": "test('a', () => {}); test('b', () => {});",
            "retry/a.test.js": "test('in the folder', () => {});",
            "own.test.js": "describe('retry', () => { it('in the suite', () => {}); });",
        }
    ).ask({"tests": selector}, tests="own.test.js")
    workspace = Workspace(repo.root)
    tests = workspace.plan(workspace.cycle("c1")).declared.by_question["q1"]
    assert [test.name for test in tests] == names


NESTED = {
    "a.js": lambda depth: "describe('a', () => {\n" * depth + "});" * depth,
    "a.rs": lambda depth: "mod a {\n" * depth + "}" * depth,
    "a.py": lambda depth: (
        "".join(f"{' ' * n}class TestA:\n" for n in range(depth)) + " " * depth + "pass"
    ),
}


@pytest.mark.parametrize("path", NESTED)
def test_each_language_stops_at_the_first_suite_that_is_too_deep(path):
    outline = language_of(path).outline
    assert len(outline(path, NESTED[path](64).encode()).found) == 64
    with pytest.raises(InputError, match=":65: Tests are nested"):
        outline(path, NESTED[path](80).encode())
