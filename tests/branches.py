"""A small project on a trunk, in each language, and a branch to edit it on."""

import pytest
from histories import unharmed
from support import CARGO_TOML, NODE_TEST, PYPROJECT, Repo

_ASSERT = "import assert from 'node:assert';\n"
# The source's path and its function, the tests' path, their opening and their test, and other files.
FORMS = {
    "javascript": (
        "src/fee.js", "exports.{name} = function (n) {{\n  return {value};\n}};\n",
        "test/fee.test.js", NODE_TEST + "const assert = require('assert');\nconst fee = require('../src/fee.js');\n",
        "test{off}('{name}', () => {{\n{body}}});\n", {"package.json": "{}\n"},
    ),
    "typescript": (
        "src/fee.ts", "export function {name}(n: number): number {{\n  return {value};\n}}\n",
        "test/fee.test.ts", _ASSERT + "import { test } from 'vitest';\nimport * as fee from '../src/fee';\n",
        "test{off}('{name}', () => {{\n{body}}});\n", {"package.json": "{}\n"},
    ),
    "python": (
        "src/fee/__init__.py", "def {name}(n):\n    return {value}\n",
        "tests/test_fee.py", "import fee\nimport pytest\n",
        "{off}def test_{name}():\n{body}", {"pyproject.toml": PYPROJECT},
    ),
    "rust": (
        "src/lib.rs", "pub fn {name}(n: i32) -> i32 {{\n    {value}\n}}\n",
        "tests/fee.rs", "use sample as fee;\n",
        "#[test]\n{off}fn {name}() {{\n{body}}}\n", {"Cargo.toml": CARGO_TOML},
    ),
}  # fmt: skip
_OFF = {"python": "@pytest.mark.skip\n", "rust": "#[ignore]\n"}
_EQUAL = {"python": "assert {} == {}", "rust": "assert_eq!({}, {});"}
# `make test` takes the quickest alone.
EACH_FORM = ["javascript", *(pytest.param(n, marks=pytest.mark.extended) for n in list(FORMS)[1:])]


class Branch(Repo):
    """On the trunk, `double` is tested by `doubles`."""

    def __init__(self, folder, language="javascript", trunk=None):
        super().__init__(folder / "repo")
        self.language, self.temporary = language, folder / "tmp"
        self.temporary.mkdir()
        self.env = {"TMPDIR": self.temporary}
        self.source, self._function, self.test_file, self._opening, self._test, files = FORMS[
            language
        ]
        self.write({**files, ".gitignore": "target/\nCargo.lock\nnode_modules\n"})
        if language == "typescript":
            self.with_node_modules()
        self.doubles = self.test("doubles", self.equal("double", 3, 6))
        self.code(double="n * 2").tested_by(self.doubles).write(trunk or {})
        self.base = self.commit()
        self.git("checkout", "-q", "-b", "work")

    def onto_the_trunk(self):
        """Makes all that was written so far part of the trunk."""
        self.base = self.commit()
        self.git("branch", "-f", "main")
        return self

    def code(self, **functions):
        texts = (self._function.format(name=name, value=value) for name, value in functions.items())
        return self.write({self.source: "".join(texts)})

    def tested_by(self, *tests, file=None):
        return self.write({file or self.test_file: self._opening + "".join(tests)})

    def test(self, name, *lines, off=False):
        body = "".join(f"    {line}\n" for line in lines)
        return self._test.format(name=name, body=body, off=_OFF.get(self.language, ".skip") * off)

    def call(self, name, argument):
        return f"fee{'::' if self.language == 'rust' else '.'}{name}({argument});"

    def equal(self, name, argument, expected):
        form = _EQUAL.get(self.language, "assert.equal({}, {});")
        return form.format(self.call(name, argument)[:-1], expected)

    def check(self, *flags, code=0, **settings):
        with unharmed(self):
            return self.run("check", "--json", *flags, code=code, **settings)


def found(result):
    """Each finding as its kind and its name, or else its file."""
    return [
        (finding["kind"], finding["name"].removeprefix("test_") or finding["file"])
        for finding in result.json["change"]["findings"]
    ]


def notes(result):
    return "\n".join(note["message"] for note in result.json["change"]["notes"])
