"""What is read from Go's source, which needs no toolchain."""

import pytest
from support import GO_MOD

from xtask.change.extension import ParsedTests
from xtask.discovery import join
from xtask.discovery.mutations import finder
from xtask.discovery.mutations.walk import MutableFile
from xtask.discovery.scope import Discovery
from xtask.discovery.source import read_source

FILES = {
    "go.mod": GO_MOD,
    "pkg/a_test.go": 'package pkg\nimport "example.invalid/sample/internal/testutil"\n'
    'func TestA(t *testing.T) { glob("../fixtures/*") }\n',
    "pkg/main_test.go": "package pkg_test\n//go:embed golden/*.txt\nvar golden embed.FS\n"
    "func TestMain(m *testing.M) { m.Run() }\n",
    "pkg/testdata/deep/in.txt": "1",
    "pkg/golden/out.txt": "1",
    "fixtures/in.txt": "1",
    "internal/testutil/rig.go": 'package testutil\nimport "example.invalid/sample/pkg"\n',
}
UNRELATED = {
    "pkg/code.go": "package pkg\n",
    "pkg/inner/b_test.go": "package inner\n",
    "internal/testutil/rig_test.go": "package testutil\n",
    "other/testutil/rig.go": "package testutil\n",
}


def test_a_test_leans_on_its_packages_test_code_and_data(repo):
    discovery = Discovery(repo.write(FILES | UNRELATED).root)
    [test] = join.declared(discovery.sources["pkg/a_test.go"])
    helpers, _ = discovery.helpers.of_test(test.record)
    assert {helper.file for helper in helpers} == set(FILES) - {"go.mod"}


def text_of(body):
    return read_source("a_test.go", f"package a\n{body}\n".encode()).text


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("func Example() {\n// Output: 1\n}", "func Example() {\n// Output: 2\n}"),
        (
            "func Example() { for {\n}\n// Output:\n// a b\n}",
            "func Example() { for {\n}\n// Output:\n// a  b\n}",
        ),
        ("//go:embed a\nvar v string", "//go:embed b\nvar v string"),
        ('// int a;\nimport "C"', '// int b;\nimport "C"'),
        ("func f() { return\ng() }", "func f() { return g() }"),
        (r'var v = "\n"', r"var v = `\n`"),
        ("var v = 'a'", 'var v = "a"'),
        ('var v = "a b"', 'var v = "a  b"'),
    ],
)
def test_what_go_obeys_is_no_layout(one, other):
    assert text_of(one) != text_of(other)


def test_no_mutant_leaves_a_result_to_chance_or_only_drops_a_log():
    kept = (
        "mu.Lock()\ndefer mu.Unlock()\nfor range m {}\nsort.Strings(a)\nif loud { log.Printf(a) }"
    )
    code = f"package a\nfunc f() {{\n{kept}\ndefer save()\n}}\n".encode()
    assert [each.before for each in finder.find(MutableFile("a.go", code))] == ["defer save()"]


def test_what_gofmt_changes_is_layout():
    formatted = "// F does it.\nfunc f() {\n\ta()\n\tb(\n\t\t`x`,\n\t)\n}"
    assert text_of('func f(){a();b("x")}') == text_of(formatted)


@pytest.mark.parametrize(
    ("old", "new", "is_an_addition"),
    [
        ("{1, 2},", "{1, 2}, {3, 4},", True),
        ("check(t, row)", "check(t, row)\nmore(t)", True),
        ("{1, 2},", "{1, 3},", False),
        ("check(t, row)", "t.Skip()\ncheck(t, row)", False),
        ("check(t, row)", "if row.a > 0 { continue }\ncheck(t, row)", False),
    ],
)
def test_more_rows_or_statements_are_no_edit(old, new, is_an_addition):
    text = "package a\nfunc TestA(t *testing.T) { for _, row := range []row{{1, 2},} { check(t, row) } }\n"
    before, after = (
        ParsedTests("a_test.go", each.encode()) for each in (text, text.replace(old, new))
    )
    assert before.tests[0].is_within(after.tests[0]) == is_an_addition
