"""A repository with a bug at its base and the fix on top, in Rust or in Node."""

import subprocess
from contextlib import contextmanager

from support import CARGO_TOML, NODE_TEST, Repo, environment

RUST_TESTS = """
#[cfg(test)]
mod tests {
    use super::*;
    #[test] fn adds() { assert_eq!(add(2, 3), 5); }
    #[test] fn zero() { assert_eq!(add(0, 0), 0); }
}
"""
LANGUAGES = {
    "rust": (
        {"Cargo.toml": CARGO_TOML, "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n"},
        {
            "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\npub fn one() -> i32 { 1 }\npub fn idle() -> i32 { 7 }\n" + RUST_TESTS,
            "tests/new.rs": "#[test] fn is_one() { assert_eq!(sample::one(), 1); }\n",
        },
        "src/lib.rs",
    ),
    "node": (
        {"src/lib.mjs": "export const add = (a, b) => a - b;\n"},
        {
            "src/lib.mjs": "export const add = (a, b) => a + b;\nexport const one = () => 1;\nexport const idle = () => 7;\n",
            "tests/helper.cjs": "exports.same = require('assert').strictEqual;\n",
            "tests/lib.test.cjs": NODE_TEST + "const { same } = require('./helper.cjs'); const lib = import('../src/lib.mjs');\n"
            "test('adds', async () => same((await lib).add(2, 3), 5));\ntest('zero', async () => same((await lib).add(0, 0), 0));\n",
            "tests/new.test.mjs": "import test from 'node:test'; import { one } from '../src/lib.mjs';\ntest('is_one', () => one());\n",
        },
        "tests/lib.test.cjs",
    ),
}  # fmt: skip


class History(Repo):
    def __init__(self, folder, language):
        super().__init__(folder / "repo")
        self.language, self.temporary = language, folder / "tmp"
        self.temporary.mkdir()
        self.env = {"TMPDIR": self.temporary, "PATH": environment()["PATH"]}
        old, self.fix, self.test_file = LANGUAGES[language]
        self.source = next(path for path in old if path.startswith("src/"))
        common = {"docs/design/c1/design.md": "# One\n", ".gitignore": "target/\n*.log\n"}
        self.base = self.write(old | common).commit()

    def finish(self, *questions, witness="true", before="", code=0, **keys):
        """Writes the fix, its scaffold and its playback, and commits."""
        subprocess.run(["bash", "-c", before], cwd=self.root, check=True)
        questions = questions or [{"tests": self.test_file, "witness": witness}]
        keys = {key: value for key, value in {"base": self.base, **keys}.items() if value}
        self.write(self.fix).ask(*questions, **keys).playback(code=code)
        return self.commit()


@contextmanager
def unharmed(history, *but):
    """Every file is as before, git's own included, and no clone is left."""

    def state():
        return {path: data for path, data in history.snapshot(".").items() if path not in but}

    before = state()
    yield
    assert state() == before
    assert list(history.temporary.iterdir()) == []
