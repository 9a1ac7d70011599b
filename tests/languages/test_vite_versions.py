"""vitest on the versions of vite that it takes, which differ in the files that they will load."""

import pytest
from branches import Branch, found
from support import tool

# Those of tests/tools/install-extended. The rest of the suite has 2 on 5, and 4 on 8.
PAIRS = ["vitest-3-vite-6", "vitest-3-vite-7", "vitest-4-vite-6"]
TEST = "import { test } from 'vitest'; test('runs', () => {});"
# With all modules inlined, nothing but a URL goes round vite.
CONFIG = """
import { appendFileSync } from 'node:fs';
appendFileSync('starts', 'x');
export default { test: { server: { deps: { inline: true } } } };
"""


@pytest.mark.extended
@pytest.mark.parametrize("pair", PAIRS)
def test_two_files_pass_in_one_start(repo, pair):
    (repo.root / "node_modules").symlink_to(tool(f"{pair}/node_modules"))
    files = {"a.test.js": TEST, "b.test.js": TEST, "vitest.config.mjs": CONFIG}
    assert repo.tests(files, select="*.test.js") == [("runs", "pass")] * 2
    assert repo.read("starts") == "x"


@pytest.mark.extended
def test_mutants_are_tried_on_vite_6(tmp_path):
    branch = Branch(tmp_path, "typescript")
    (branch.root / "node_modules").unlink()
    (branch.root / "node_modules").symlink_to(tool(f"{PAIRS[0]}/node_modules"))
    halves = branch.test("halves", branch.equal("half", 6, 3))
    branch.code(double="n * 2", half="n / 2").tested_by(branch.doubles, halves)
    assert found(branch.check()) == []
