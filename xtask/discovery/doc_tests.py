"""Reads the examples in a file's documentation as tests."""

from collections import Counter

from xtask.core import digest
from xtask.languages.registry import language_of
from xtask.parsing.declarations import Declaration, SourceFile


def read(path: str, data: bytes) -> SourceFile:
    """A file's doc tests, named `add (doc)`, `add (doc 2)` and so on after what they document."""
    language, declarations = language_of(path), []
    assert language.doc_tests
    counts: Counter[tuple[str, ...]] = Counter()
    for test in sorted(language.doc_tests.find(data), key=lambda test: test.line):
        counts[test.path] += 1
        number = f" {counts[test.path]}" if counts[test.path] > 1 else ""
        names = (*test.path[:-1], f"{test.path[-1]} (doc{number})")
        declarations.append(
            Declaration(
                kind="test",
                path=names,
                pieces=((),) * len(names),
                head=((test.line, 1), (test.line, 1)),
                fingerprint=digest.fingerprint(test.text),
                text=test.text,
            )
        )
    return SourceFile(path, language, tuple(declarations), "", doc=True)
