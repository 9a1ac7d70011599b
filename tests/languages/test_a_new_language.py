"""A language that has only extensions and an outline, added by one folder and one line."""

import shutil
import subprocess
import sys

import pytest
from support import PROJECT, XTASK, Result, environment

# It borrows a grammar that knows imports, to show that nothing follows them unasked.
RECORD = """
import tree_sitter_javascript

from xtask.languages.base import Language
from xtask.parsing import syntax


def outline(path, data):
    root = syntax.parse(tree_sitter_javascript.language, data)
    found = [
        syntax.Found("test", name, node.start_byte, node.end_byte, node.start_byte)
        for node in root.named_children
        if (name := syntax.field(node, "name")).startswith("check")
    ]
    return syntax.Outline(root, found, [], [])


LANGUAGE = Language(extensions=(".zz",), outline=outline)
"""
CHANGED = """
import pathlib, sys
from xtask.core.model import MutateSettings
from xtask.cycle.workspace import Workspace
from xtask.proof.generated import sources

workspace = Workspace(pathlib.Path.cwd())
plan = workspace.plan(workspace.cycle("c1"))
changed = sources.find(workspace.discovery, plan, sys.argv[1], MutateSettings())
print(changed.chosen, changed.has_others)
"""
FILES = {
    "pkg/a_test.zz": "import '../tests/far.js';\nfunction rig() { 1 }\nfunction check_it() { rig() }\n",
    "pkg/b_test.zz": "function sibling() { 1 }\n",
    "pkg/testdata/golden.txt": "1\n",
    "pkg/code.zz": "function code() { return 1 }\n",
    "pkg/inner/c_test.zz": "function inner() { 1 }\n",
    "tests/far.js": "far(1);\n",
    "report.xml": '<testsuite><testcase name="check_it"/></testsuite>',
}
METHOD = [*XTASK, "method"]
REPORTS = {"zz": {"files": "**/*.zz", "command": "cp report.xml {junit} # {files}"}}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    for part, place in (("xtask", "xtask"), ("templates", "xtask/templates")):
        shutil.copytree(PROJECT / part, folder / place, dirs_exist_ok=True)
    languages = folder / "xtask/languages"
    (languages / "zz").mkdir()
    (languages / "zz/language.py").write_text(RECORD)
    registry = languages / "registry.py"
    registry.write_text(registry.read_text().replace("NAMES = (", 'NAMES = ("zz", '))
    return folder


@pytest.fixture
def run(repo, package):
    def in_repo(*argv):
        env = environment(PYTHONPATH=package)
        return Result(subprocess.run(argv, cwd=repo.root, env=env, capture_output=True, text=True))

    repo.write(FILES).ask({"tests": "pkg/a_test.zz::check_it"}, runners=REPORTS)
    return in_repo


def test_its_tests_run_through_a_command(run):
    assert run(*METHOD, "playback", "c1", "--json").tests == [("check_it", "pass")]


def test_no_runner_of_another_language_takes_it(repo, run):
    repo.ask({"tests": "pkg/a_test.zz"})
    assert "No built-in runner" in run(*METHOD, "playback", "c1").err


def test_a_test_leans_on_all_the_test_code_in_its_folder(repo, run):
    run(*METHOD, "playback", "c1")
    leaned_on = {path for path in FILES if f'"{path}"' in repo.read(repo.receipt)}
    assert leaned_on == {"pkg/a_test.zz", "pkg/b_test.zz", "pkg/testdata/golden.txt"}


@pytest.mark.parametrize("path", ["pkg/a_test.zz", "pkg/b_test.zz"])
def test_an_edit_to_a_helper_changes_the_receipt(repo, run, path):
    run(*METHOD, "playback", "c1")
    before = repo.read(repo.receipt)
    repo.edit(path, "{ 1 }", "{ 2 }")
    run(*METHOD, "playback", "c1")
    assert repo.read(repo.receipt) != before


def test_a_change_to_its_code_is_named_as_one_without_mutants(repo, run):
    base = repo.commit()
    repo.edit("pkg/code.zz", "return 1", "return 1 < 2")
    assert run(sys.executable, "-c", CHANGED, base).out == "[] True\n"


def test_not_every_output_is_its_build_error(run):
    script = "from xtask.proof.mutants import BUILD_ERROR; print(BUILD_ERROR.search('fine'))"
    assert run(sys.executable, "-c", script).out == "None\n"
