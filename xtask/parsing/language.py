"""What the rest of the code may know about a programming language."""

from collections.abc import Callable
from dataclasses import dataclass

from xtask.parsing.syntax import Outline


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    """One language's grammar and habits. Each language's module holds its own, as `LANGUAGE`."""

    extensions: tuple[str, ...] = ()
    # Finds the tests in a file, given its path and content. None where we have no grammar.
    outline: Callable[[str, bytes], Outline] | None = None
    # A stricter check of syntax than the grammar makes.
    is_valid: Callable[[bytes], bool] | None = None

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

    # Regular expressions, which by default match nothing.
    # A name with its members, such as `a.b.c`, in canonical text.
    name_chain: str = "(?!)"
    # The whole name of a file that belongs to the tests, wherever it stands.
    test_file_name: str = ""
    # A line of output which says that code did not build.
    build_error: str = ""
    # A compiler's warning, with all of its lines.
    build_warning: str = ""
    # A sign in a scaffold or a file name that the `tools` are used.
    mention: str = ""
    # The programs whose versions a replay reports.
    tools: tuple[str, ...] = ()

    @property
    def is_parsed(self) -> bool:
        return self.outline is not None


# Any language that we have no grammar for. The errors are as C compilers and shells print them:
# `a.c:3:1: error: ` and `a.sh: line 3: syntax error`.
UNKNOWN = Language(
    build_error=r"^\S+:\d+(?::\d+)?: (?:fatal )?error: |: (?:line )?\d+: [Ss]yntax error"
)
