"""Which faults are made of a file, in each language."""

import pytest

from xtask.discovery.mutations import finder, statements
from xtask.discovery.mutations.walk import MutableFile

SOURCES = {
    "a.go": "package a; func f(a int) int {\n  if a < 3 {\n    g(a + a) }\n  return a\n}",
    "a.py": "def f(a):\n    if a < 3:\n        g(a + a)\n    return a",
    "a.js": "function f(a) {\n  if (a < 3)\n    g(a + a);\n  return a;\n}",
    "a.ts": "function f(a: 3): 3 {\n  if (a < 3)\n    g(a + a);\n  return a;\n}",
    "a.rs": "fn f(a: u8) -> u8 {\n  if a < 3 {\n    g(a + a); }\n  a\n}",
}


def found(path, text, *skip_calls):
    return finder.find(MutableFile(path, text.encode(), skip_calls))


@pytest.mark.parametrize("path", SOURCES)
def test_each_language_has_each_operator(path):
    assert {(own.line, own.operator) for own in found(path, SOURCES[path])} == {
        (2, "force a condition"),
        (2, "shift a boundary"),
        (2, "flip a literal"),
        (3, "delete a statement"),
        (3, "swap an operator"),
        (4, "replace a result"),
    }


@pytest.mark.parametrize("path", SOURCES)
def test_an_id_comes_from_the_content_and_the_function_not_the_line(path):
    text, comment = SOURCES[path], "# é\n\n" if path == "a.py" else "// é\n\n"

    def ids(source):
        return [own.id for own in found(path, source)]

    assert len(set(ids(text))) == len(ids(text))
    assert ids(comment + text.replace(" < ", "<")) == ids(text)
    assert not set(ids(text.replace(" f(", " other("))) & set(ids(text))


@pytest.mark.parametrize("path", SOURCES)
def test_a_mutation_changes_its_own_bytes_alone(path):
    text = ("# é\n" if path == "a.py" else "// é\n") + SOURCES[path]
    [boundary] = [own for own in found(path, text) if own.operator == "shift a boundary"]
    assert finder.applied(boundary, text.encode()).decode().endswith(text.replace("<", "<="))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "import a\nif TYPE_CHECKING:\n    b(1)\ndef f(a: Literal[1]):\n    assert a > 1\n    if a:\n        logger.info(a + 1)"),
        ("a.ts", "import a from 'a';\ntype A = 1;\nfunction f() { log.debug(1 + 1); if (false) { g(); } }\nif (import.meta.vitest) { test('a', () => g(1)); }"),
        ("a.rs", "use a::b;\nconst A: u8 = 1;\nfn f() { debug!(1); unsafe { g(1); } }\n#[cfg(test)] mod tests { fn h() { g(1); } }"),
    ],
)  # fmt: skip
def test_imports_types_logging_tests_and_what_is_switched_off_are_left_alone(path, text):
    assert found(path, text) == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f():\n    print(a)"),
        ("a.js", "function f() { console.log(a); }"),
        ("a.rs", 'fn f() { println!("a"); }'),
    ],
)
def test_a_print_is_mutated_unless_it_is_listed(path, text):
    assert [own.operator for own in found(path, text)] == ["delete a statement"]
    assert found(path, text, "print*", "console.*") == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f():\n    b = (a\n        .strip()\n        .other())"),
        ("a.js", "function f() { const b = a\n  .trim()\n  .other(); }"),
        ("a.rs", "fn f() { let b = a\n  .trim()\n  .other(); }"),
    ],
)
def test_a_step_of_a_chain_is_left_out(path, text):
    [step] = found(path, text)
    assert b"a.other()" in b"".join(finder.applied(step, text.encode()).split())


def test_an_error_of_any_type_gives_way_to_a_success():
    [own] = found("a.rs", "fn f() -> Result<Own, E> { Err(E) }")
    assert own.text == "Ok(Default::default())"


@pytest.mark.parametrize(
    ("path", "text", "functions"),
    [
        ("a.py", "class A:\n  @property\n  def v(s): g()\n  @v.setter\n  def v(s, x): g()", ["A.v", "A.v (setter)"]),
        ("a.js", "x = a.get('/b', () => g()), a.get('/c', () => g());", ["(callback of get /b)", "(callback of get /c)"]),
        ("a.rs", "impl From<A> for E { fn from() { g(); } } impl From<B> for E { fn from() { g(); } }", ["<E as From<A>>::from", "<E as From<B>>::from"]),
    ],
)  # fmt: skip
def test_functions_of_one_name_are_kept_apart(path, text, functions):
    assert [own.function for own in found(path, text)] == functions


def test_brackets_change_no_id_and_fuse_no_words():
    plain, wrapped = (f"def f(a):\n    return{result}" for result in (" a > b", "(a > b)"))
    assert [own.id for own in found("a.py", plain)] == [own.id for own in found("a.py", wrapped)]
    assert finder.applied(found("a.py", wrapped)[-1], wrapped.encode()).endswith(b"return True")


def test_a_call_that_only_looks_like_logging_is_mutated():
    assert len(found("a.py", "def f():\n    audit_log.append(a)\n    stock.reserve(a)")) == 2


def test_the_sort_that_steadies_a_hash_table_stays():
    text = "fn f(v: Vec<u8>) { v.sort(); }"
    assert (len(found("a.rs", text)), found("a.rs", f"use a::HashSet; {text}")) == (1, [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", '"""A."""\nfrom __future__ import annotations\n'),
        ("a.js", "'use client';\n"),
        ("a.rs", "fn f() { #![allow(unused)] }\nfn g(_: [u8; { 3 }]) {}"),
    ],
)
def test_what_no_probe_may_precede_is_no_statement(path, text):
    assert statements.split(MutableFile(path, text.encode())) == []
