"""What the grammars find, and the fingerprints and evidence ids that signatures rest on."""

import pytest

from xtask.core import digest, formats
from xtask.discovery.source import read_source


def names(path, source):
    file = read_source(path, source.encode())
    return [file.name(each.path) for each in file.declarations if each.kind == "test"]


def ids(cases):
    return [f"{number}-{case[0]}" for number, case in enumerate(cases)]


def fingerprint(path, source):
    return next(
        d for d in read_source(path, source.encode()).declarations if d.kind == "test"
    ).fingerprint


@pytest.mark.parametrize("extension", ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"])
def test_javascript_in_every_spelling(extension):
    source = """
        import check, { it as should, describe as group } from 'node:test';
        const { test: renamed } = require('node:test');
        const extended = test.extend({});
        suite('é', () => {
          check('default', async (anything) => { await anything.test('member', { x: 1 }, handler); });
          group.only('inner', function () { should.concurrent.skip(`plain`, () => {}); });
        });
        renamed('a' + "b", () => {});
        extended.skipIf(x)('curried', () => {});
        it.todo('todo');
        it.each`a ${1}`('table $a', () => {});
        /x/.test('a'); pattern.test(s); rows.skip(1, () => {}); test.before(() => {});
        yup.string().test('even', (v) => v); schema.test('even', 'message', (v) => v);
        // test('commented out', () => {});
    """
    assert names(f"a.{extension}", source) == [
        "é > default", "é > default > member", "é > inner > plain", "ab", "curried", "todo", "table $a",
    ]  # fmt: skip


def test_rust_attributes():
    source = """
        #[tokio::test(flavor = "multi_thread")] async fn a() {}
        #[rstest] #[case(1)] fn b(#[case] n: u8) {}
        #[cfg_attr(feature = "x", test)] fn c() {}
        #[cfg_attr(test, allow(unused))] fn helper() {}
        #[cfg_attr(any(unix, test), inline)] fn code() {}
        #[cfg(test)] fn another() {}
    """
    assert names("a.rs", source) == ["a", "b", "c"]


SAME = [
    ("a.js", "it('a', () => `x\ny`)", "it('a', () => `x\r\ny`)"),
    ("a.js", "it('a', () => { return a && {'k': `${x+1}`, m: new Map} })", "it('a', () => { return (\n a && { k: `${x + 1}`, m: new Map() }\n); })"),
    ("a.rs", "#[test] fn a() { match x { 1 => f(|y| y), _ => { g(); }, } }", "#[test] fn a() { match x { 1 => { f(|y| { y }) } _ => { g(); } } }"),
    ("a.py", "def test_a():\n  assert a == 'it\\'s'\n", 'def test_a():\n  assert (\n    a == "it\'s"\n  )\n'),
    ("a.rs", '#[test] fn a() { f(1, "x y"); }', '#[test]\r\n/// Doc.\r\nfn b() {\r\n  // Why.\r\n  f(\r\n1,\r\n"x y",\r\n); /* ! */ }'),
    ("a.js", "test('a', t => { t.test('in', () => f('x')) })", 'test(\n"b", // Why.\n(t) => {\n  t.test("other", () => f("x"));\n},\n);'),
    ("a.py", "def test_a():\n  if x:\n    f('x')\n", 'def test_b():\n    """Doc."""\n    if x:  # Why.\n        f(\n            "x",\n        )\n    # End.\n'),
]  # fmt: skip
DIFFERENT = [
    ("a.js", "it('a', () => f((a + b) * c))", "it('a', () => f(a + b * c))"),
    ("a.js", "it('a', () => f((a, b)))", "it('a', () => f(a, b))"),
    ("a.js", "it('a', () => `x y`)", "it('a', () => `x  y`)"),
    ("a.rs", "#[test] fn a() { f(|x| { x; }) }", "#[test] fn a() { f(|x| x) }"),
    ("a.rs", "#[test] fn a() { assert!(x); }", "#[test] fn a() {}"),
    ("a.rs", "#[test] fn a() { f() }", "#[test] #[should_panic] fn a() { f() }"),
    ("a.rs", '#[test] fn a() { f("x y") }', '#[test] fn a() { f("x  y") }'),
    ("a.rs", '#[test] fn a() { f("// x") }', '#[test] fn a() { f("// y") }'),
    ("a.rs", "#[test] fn a() { f((1,)) }", "#[test] fn a() { f((1)) }"),
    ("a.js", "test('a', () => { return x })", "test('a', () => { return\nx })"),
    ("a.js", "test('a', () => a - -b)", "test('a', () => a-- - b)"),
    ("a.js", "test('a', () => /x y/)", "test('a', () => /xy/)"),
    ("a.js", "it.each([1])('a', f)", "it.each([2])('a', f)"),
    ("a.py", "def test_a():\n  if x:\n    f()\n  g()\n", "def test_a():\n  if x:\n    f()\n    g()\n"),
]  # fmt: skip


@pytest.mark.parametrize(("path", "one", "other"), SAME, ids=ids(SAME))
def test_names_comments_and_layout_are_not_in_a_fingerprint(path, one, other):
    assert fingerprint(path, one) == fingerprint(path, other)


@pytest.mark.parametrize(("path", "one", "other"), DIFFERENT, ids=ids(DIFFERENT))
def test_everything_else_is_in_a_fingerprint(path, one, other):
    assert fingerprint(path, one) != fingerprint(path, other)


@pytest.mark.parametrize(
    ("path", "source", "canonical"),
    [
        ("a.rs", "#[test]\nfn a() { let c = ' '; assert_eq!(f(&c), (\"é\",)); }", """#[test]fn(){let c="272027";assert_eq!(f(&c),("22c3a922"));}"""),
        ("a.ts", "it('a', async t => { const n: number = await f(`x ${1}`, 'é') })", """it(,async(t)=>{const n:number=await f(`"7820"${1}`,"c3a9");})"""),
        ("a.py", "@mark\ndef test_a(x):\n    for y in x:\n        f(b'y', (1,))\n    return\n", """@mark def(x):for y in x:f("623a79",@(1))$;return"""),
    ],
    ids=["rust", "typescript", "python"],
)  # fmt: skip
def test_golden_fingerprints(path, source, canonical):
    """A change here outdates users' signatures."""
    assert fingerprint(path, source) == digest.of_text(canonical)


def test_golden_evidence_id():
    """A change here outdates users' signatures."""
    output = formats.Output(digest.of_text("hi\n"), ("hi",))
    record = formats.QuestionRecord(
        "q1",
        "Does it wörk?",
        note="Mostly.",
        tests=(
            formats.TestRecord("a.rs", "b", "pass", "f2"),
            formats.TestRecord("a.rs", "a", "skipped", "f1"),
        ),
        witnesses=(formats.WitnessRecord("echo hi", "pass", {"sort": True}, 0, output=output),),
        files=(formats.Pin("out/a.png", "d1"),),
    )
    assert output.sha256 == "98ea6e4f216f2fb4b69fff9b3a44842c38686ca685f3f55dc48c5d3fb1107be4"
    assert digest.evidence_id(record, ["make"], [formats.Pin("prompt.txt", "d2")]) == "096a4d9b28f7"
