"""A small change and its tests, written once for each language, and the proof of it."""

import pytest
from histories import History, unharmed
from support import CARGO_TOML, NODE_TEST, PYPROJECT

LANGUAGES = ("javascript", "python", "rust")
# `make test` takes the quickest alone.
EACH_LANGUAGE = [
    "javascript",
    *(pytest.param(n, marks=pytest.mark.extended) for n in LANGUAGES[1:]),
]
_SOURCE = {"javascript": "src/a.js", "python": "a.py", "rust": "src/lib.rs"}
_TESTS = {"javascript": "tests/a.test.js", "python": "test_a.py", "rust": "tests/a.rs"}
_OPENING = {
    "javascript": NODE_TEST + "const assert = require('assert'), fs = require('fs'), a = require('../src/a.js');\n",
    "python": "import os, a, pytest\n",
    "rust": "use sample as a;\n",
}  # fmt: skip
_TEST = {
    "javascript": "test('{}', (t) => {{ {} }});\n",
    "python": "def test_{}(monkeypatch, tmp_path):\n    {}\n",
    "rust": "#[test] fn {}() {{ {} }}\n",
}


class Change(History):
    def __init__(self, folder, language):
        super().__init__(folder, "node")
        self.language, self.source, self.test_file = language, _SOURCE[language], _TESTS[language]
        self.write({"Cargo.toml": CARGO_TOML, ".gitignore": "target/\nCargo.lock\n"})
        self.write({"pyproject.toml": PYPROJECT} if language == "python" else {})

    def made(self, old, new, *tests, question=None, **keys):
        """Goes from the `old` source to the `new`, with a question for each test's body."""
        self.base = self.write({self.source: old}).commit()
        names = [f"t{number}" for number in range(1, len(tests) + 1)]
        bodies = map(_TEST[self.language].format, names, tests)
        self.fix = {self.source: new, self.test_file: _OPENING[self.language] + "".join(bodies)}
        questions = ({"tests": f"{self.test_file}::*{n}", **(question or {})} for n in names)
        self.finish(*questions, **{"mutate": True, **keys})
        return self


def prove(project, *flags, code=0, **settings):
    with unharmed(project, project.proof, project.document):
        return project.run("prove", "c1", "--json", *flags, code=code, **settings)


def verdicts(result):
    return [question["proof"]["verdict"] for question in result.cycle["questions"]]


def fates(result):
    return [(mutant["function"], mutant["status"]) for mutant in result.cycle["generated"]]


def states(result):
    """The state of each mutant, by its line as it was mutated, or `without` that."""
    return {m["after"] or f"without {m['before']}": m["status"] for m in result.cycle["generated"]}
