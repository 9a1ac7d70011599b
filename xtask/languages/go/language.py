"""The record of Go."""

from xtask.languages.base import Language
from xtask.languages.go import files, junit, mutations, runner, workflow
from xtask.languages.go.linker import GoLinker
from xtask.languages.go.outline import define, outline

LANGUAGE = Language(
    extensions=(".go",),
    since_format=3,
    outline=outline,
    define=define,
    separator="/",
    case_separator="/",
    test_prefix="Test",
    compiles_tests_out=True,
    tests_share_a_folder=True,
    test_file_name=r".*_test\.go",
    build_error=r"^\S+\.go:\d+:\d+: |^FAIL\t.* \[(?:build|setup) failed\]$",
    mention=r"\.go\b|\bgo (?:build|run|test)\b",
    manifest=r"go\.(?:mod|sum|work|work\.sum)",
    tools=("go version",),
    linker=GoLinker,
    mutator=mutations.GoMutator(),
    is_switchable=files.is_constrained,
    runners={"go": runner.RUNNER},
    place=junit.place,
    redirect=files.redirect,
    collects=files.is_collected,
    workflow_setup=workflow.setup,
)
