"""The record of Python."""

from xtask.languages.base import DocTests, Language
from xtask.languages.python import doctest, installs, mutations, noise, pytest, workflow
from xtask.languages.python.definitions import define
from xtask.languages.python.linker import PythonLinker
from xtask.languages.python.outline import is_valid, outline

LANGUAGE = Language(
    extensions=(".py",),
    outline=outline,
    define=define,
    is_valid=is_valid,
    examples=doctest.examples,
    separator="::",
    case_separator="[",
    test_prefix="test_",
    last_definition_wins=True,
    formats_strings=True,
    name_chain=r"(?<![\w.])[^\W\d]\w*(?:\.\w+)*",
    test_file_name=r"test_.*\.py|.*_test\.py|conftest\.py",
    build_error=r"^(?:Syntax|Indentation|Tab)Error: ",
    runner_settings=r"\.?pytest\.(?:ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg",
    linker=PythonLinker,
    mutator=mutations.PythonMutator(),
    doc_tests=DocTests(doctest.find, doctest.RUNNER, are_run=doctest.are_run),
    runners={"pytest": pytest.RUNNER},
    noise=noise.DIALECTS,
    redirect=installs.redirect,
    workflow_setup=workflow.setup,
    is_environment=lambda folder: (folder / "pyvenv.cfg").is_file(),
    collects=lambda path: "test" in path.rpartition("/")[2].removeprefix("conftest"),
)
