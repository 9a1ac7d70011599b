"""Python's doc tests: found in docstrings, and run through `pytest --doctest-modules`."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from xtask.languages.python import pytest
from xtask.languages.python.outline import is_valid
from xtask.parsing.cases import FileReport
from xtask.parsing.syntax import DocTest
from xtask.runners.base import Job

# From a `>>>` line to the next blank one.
_PYTHON_EXAMPLE = re.compile(r"^[ \t]*>>>.*(?:\n[ \t]*\S.*)*", re.M)
# The same in a file's text, where quotes may open it, and a line of quotes alone ends it.
_ANY_EXAMPLE = re.compile(r"""^.*>>>.*(?:\n(?![ \t]*(?:"{3}|'{3})[ \t]*$)[ \t]*\S.*)*""", re.M)
# The comment of `>>> add(1, 2)  # small`, unless it is a directive or may lie in a string.
_PYTHON_COMMENT = re.compile(
    r"""^(?!.*(?:"{3}|'{3}|doctest:))( *>>>(?:[^#"'\n]|"[^"\\\n]*"|'[^'\\\n]*')*?) *#.*""", re.M
)


def find(data: bytes) -> Iterator[DocTest]:
    """One for each docstring that holds examples, as doctest runs them together."""
    if not is_valid(data):
        return
    pending: list[tuple[ast.AST, tuple[str, ...]]] = [(ast.parse(data), ())]
    while pending:
        node, path = pending.pop()
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            path = path if isinstance(node, ast.Module) else (*path, node.name)
            if examples := _PYTHON_EXAMPLE.findall(ast.get_docstring(node) or ""):
                text = _PYTHON_COMMENT.sub(r"\1", "\n".join(map(textwrap.dedent, examples)))
                yield DocTest(path or ("module",), node.body[0].lineno, text)
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            pending += [(child, path) for child in ast.iter_child_nodes(node)]


def examples(text: str) -> list[str]:
    """Every example of a file, found without a parser, so in any version of Python."""
    return [textwrap.dedent(example) for example in _ANY_EXAMPLE.findall(text)]


def _run(jobs: Sequence[Job]) -> list[FileReport]:
    settings = jobs[0].settings._replace(args=(*jobs[0].settings.args, "--doctest-modules"))
    reports = pytest.run([job._replace(settings=settings) for job in jobs])
    return list(map(_named_as_declared, jobs, reports))


def _named_as_declared(job: Job, report: FileReport) -> FileReport:
    module = job.file.parent.name if job.file.stem == "__init__" else job.file.stem
    # pytest names each by its dotted path, from the module's packages on.
    paths = {}
    for test in job.source.declarations:
        item = (*test.path[:-1], test.path[-1].partition(" ")[0])
        paths[".".join((module,) if item == ("module",) else (module, *item))] = test.path
    cases = []
    for case in report.cases:
        parts = case.path[-1].split(".")
        endings = (".".join(parts[start:]) for start in range(len(parts)))
        if path := next((paths[ending] for ending in endings if ending in paths), None):
            cases.append(case._replace(path=path))
    return report._replace(cases=cases)


def are_run(root: Path) -> bool:
    """True if the project's settings, or its suite's `load_tests`, ask for them."""
    names = ("*.toml", "*.ini", "setup.cfg", "Makefile", "noxfile.py", "tests/test_*.py")
    texts = (file.read_bytes() for name in names for file in root.glob(name) if file.is_file())
    return any(b"--doctest-modules" in text or b"DocTestSuite" in text for text in texts)


RUNNER = pytest.RUNNER._replace(run=_run)
