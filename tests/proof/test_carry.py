"""Tests that share a file with the code go to the base without the fix, or prove nothing."""

from xtask.languages.javascript import graft as vitest_graft

BLOCK = "if (import.meta.vitest) { const { it, expect } = import.meta.vitest; it('t', () => expect(n).toBe(2)); }\n"


def red_of(repo, path, old, new, code):
    base = repo.write({path: old}).commit()
    repo.write({path: new}).ask({"tests": path}, base=base)
    result = repo.run("prove", "c1", "--json", code=code)
    return [test["red"] for test in result.first["tests"]], result.err


def test_an_in_source_vitest_test_is_red(repo):
    config = "export default { test: { includeSource: ['src/*.mjs'] } };"
    package = '{"devDependencies": {"vitest": "*"}}'
    repo.with_node_modules().write({"package.json": package, "vitest.config.mjs": config})
    old, new = "export const n = 1;\n" + BLOCK.replace("2", "1"), "export const n = 2;\n" + BLOCK
    assert red_of(repo, "src/n.mjs", old, new, 0)[0] == ["red"]


def test_a_block_takes_the_imports_that_only_it_needs():
    old = b"import { a } from 'm';\nold(a);\nif (import.meta.vitest) { gone(); } else { kept(); }"
    new = b"import d, { a, b as c, fix } from 'm';\nfix();\nif (import.meta.vitest) { t(a, c, d); }"
    assert vitest_graft.grafted("a.ts", old, new).decode().split("\n")[2:] == [
        "if (import.meta.vitest) {} else { kept(); }",
        "import d from 'm';",
        "import { b as c } from 'm';",
        "if (import.meta.vitest) { t(a, c, d); }",
        "",
    ]


def test_a_pass_with_the_fix_in_the_same_file_is_unknown(repo):
    new = "def two(): return 2\ndef test_two(): assert two() == 2\n"
    reds, said = red_of(repo, "calc.py", "def two(): return 1\n", new, 1)
    assert reds == ["unknown"]
    assert "calc.py: " in said
