"""The part of a language's record that says how its files are read and its tests are named."""

from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from xtask.parsing.definitions import Builder
from xtask.parsing.syntax import Outline


@dataclass(frozen=True, eq=False, kw_only=True)
class Grammar:
    extensions: tuple[str, ...] = ()
    # Finds the tests in a file, given its path and content. None where we have no grammar.
    outline: Callable[[str, bytes], Outline] | None = None
    # Splits a file into definitions. Without it, a file counts whole.
    define: Callable[[Node, Builder], None] | None = None
    # A stricter check of syntax than the grammar makes.
    is_valid: Callable[[bytes], bool] | None = None
    # The examples in a file's documentation that its runner may run, which canonical text lacks.
    examples: Callable[[str], list[str]] = lambda _: []

    # What stands between a suite's name and a test's.
    separator: str = " > "
    # What a runner puts between a test's name and that of one of its cases.
    case_separator: str = ""
    # What a test's name starts with by convention, and is no part of its wording.
    test_prefix: str = ""
    # Of two tests of one name, only the later exists.
    last_definition_wins: bool = False
    # A conditional test for which no result comes was left out by the compiler.
    compiles_tests_out: bool = False
    # Tests usually stand in the same file as the code.
    has_inline_tests: bool = False
    # The braces of a string may hold names, as in `f"{a}"`.
    formats_strings: bool = False
    # Matches a name with its members, such as `a.b.c`, in canonical text.
    name_chain: str = "(?!)"

    @property
    def is_parsed(self) -> bool:
        return self.outline is not None
