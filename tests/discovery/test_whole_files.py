"""What counts in a file of test code that is covered whole."""

import tomllib
from importlib.metadata import version

import pytest
from support import PROJECT

from xtask.discovery.helpers import contents
from xtask.discovery.source import read_source

EXAMPLE = 'def f():\n    """Says.\n\n    >>> f()\n    1\n    """\n    return 1\n'


def digest_of(path, text):
    code = read_source(path, text.encode()).code if path.endswith(".py") else None
    return contents.in_full(path, text.encode(), code)


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        ("tests/a.sh", "cat <<END\n# one\nEND\n", "one", "two"),
        ("tests/a.sh", "cat <<END\n one\nEND\n", " one", "one"),
        ("tests/a.bats", "want='a\n# one\n'\n", "one", "two"),
        ("tests/a.sh", 'want="a\n\nb"\n', "\n\n", "\n"),
        ("tests/data/a.sh", "# one\n", "one", "two"),
        ("tests/a.json", '{"a": 1, "b": 2}', '"a": 1, "b": 2', '"b": 2, "a": 1'),
        ("a.py", EXAMPLE, ">>> f()", ">>> 1"),
        ("a.py", EXAMPLE, "    1\n", "    ...\n"),
    ],
)
def test_what_may_be_text_counts(path, text, old, new):
    assert digest_of(path, text) != digest_of(path, text.replace(old, new))


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        ("tests/a.sh", "echo \"$a\" 'b'\n# It's one.\ncat <<END\nEND\n", "one", "two"),
        ("a.py", EXAMPLE, "Says", "Tells"),
    ],
)
def test_what_is_surely_a_comment_does_not(path, text, old, new):
    assert digest_of(path, text) == digest_of(path, text.replace(old, new))


def test_every_grammar_is_pinned_to_the_installed_version():
    needed = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = [need.partition("==") for need in needed if need.startswith("tree-sitter-")]
    assert pins
    assert all(pinned and version(name) == pinned for name, _, pinned in pins)
