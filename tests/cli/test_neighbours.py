"""Formatters, linters, commit hooks and GitHub Actions."""

import re
import subprocess
import sys

import pytest
from support import NODE_TEST, PROJECT, environment, tool

DESIGN = """
    # T

    ## Hill

    See https://example.invalid, `<T>` and a_b * c:

    - one
    - two

    ## Playback Questions

    - Is "it" right?
"""


@pytest.fixture
def repo(repo):
    repo.write(
        {
            "docs/design/c1/design.md": DESIGN,
            "a.txt": "",
            "a.test.js": NODE_TEST + "test(' a | *b* ', () => {});",
        }
    )
    awkward = {
        "question": "Does `x | y` work.",
        "tests": "a.test.js",
        "witness": [r"printf '\ta  \n\n\n```\n'", "true"],
        "note": "_n_",
    }
    repo.ask(
        awkward, {"question_id": "_q.2_", "manual": True, "files": "a.txt"}, setup="true"
    ).playback()
    return repo


def call(repo, *argv, code=0):
    done = subprocess.run(argv, cwd=repo.root, env=environment(), capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "flags", [["--tab-width=2"], ["--tab-width=4", "--prose-wrap=always", "--print-width=30"]]
)
def test_prettier_changes_no_reading(repo, flags):
    repo.sign("q1", "_q.2_")
    repo.run(
        "sign",
        "c1",
        "q1",
        "--as",
        "Sponsor 2",
        "--name",
        "Sample <a_b@example.invalid>",
        "--object",
        "2 * 3 is *not* [it]",
    )
    document, seats = repo.read(repo.document), repo.status().seats
    call(repo, tool("node_modules/.bin/prettier"), "--write", *flags, ".")
    assert repo.read(repo.document) == document
    assert repo.playback("--check").seats == seats


def test_new_files_please_prettier_markdownlint_and_the_whitespace_hooks(repo):
    call(repo, tool("node_modules/.bin/markdownlint"), repo.document, repo.signoffs)
    (repo.root / repo.scaffold).unlink()
    repo.run("init", "c1")
    call(
        repo,
        tool("node_modules/.bin/prettier"),
        "--check",
        repo.document,
        repo.signoffs,
        repo.scaffold,
    )
    for path, data in repo.snapshot("docs/method").items():
        assert not re.search(rb"[ \t]\n|\n\n\Z|[^\n]\Z", data), path


def test_mdformat_leaves_the_page_and_every_reading_alone(repo):
    repo.sign("q1", "_q.2_")
    repo.run("sign", "c1", "q1", "--as", "Sponsor 2", "--name", "S", "--object", "2 * 3 <is> [it]")
    document, seats = repo.read(repo.document), repo.status().seats
    call(repo, sys.executable, "-m", "mdformat", repo.document, repo.signoffs)
    assert repo.read(repo.document) == document
    assert repo.playback("--check").seats == seats


def test_github_gets_annotations_and_a_summary(repo, tmp_path):
    env = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": tmp_path,
        "GITHUB_STEP_SUMMARY": tmp_path / "summary",
    }
    (tmp_path / "summary").write_text("earlier\n")
    repo.ask({"witness": "echo ::error::100%; false"}, cycle="a,b")
    result = repo.run("playback", "--all", "--check", env=env, code=1)
    assert (
        "::error file=repo/docs/method/playback/a%2Cb/scaffold.yaml,line=6::q1: witness `echo ::error::100%25;"
        in result.out
    )
    assert not re.search(r"^\s*::error::", result.out + result.err, re.M)
    summary = (tmp_path / "summary").read_text()
    assert summary.startswith("earlier\n")
    assert "| a,b | 1 fail | 2 pending | out of date, or not met |" in summary
    assert repo.run("playback", "--all", "--check", "--json", env=env, code=1).json["exit"] == 1


@pytest.mark.extended
def test_the_manuals_workflow_passes_actionlint(repo, conda_bin):
    page = (PROJECT / "docs/method/without-a-trunk.md").read_text()
    [workflow] = re.findall(r"```yaml\n(name: .*?)```", page, re.S)
    call(repo.write({"workflow.yml": workflow}), conda_bin / "actionlint", "workflow.yml")
    call(
        repo.edit("workflow.yml", "base_ref", "base_reff"),
        conda_bin / "actionlint",
        "workflow.yml",
        code=1,
    )


@pytest.mark.extended
def test_the_pre_commit_hooks(repo, release, tmp_path):
    hooks = "[{id: playback-check}, {id: playback-check-recorded}]"
    config = f"repos: [{{repo: '{release.root}', rev: '{release.git('rev-parse', 'HEAD')}', hooks: {hooks}}}]"
    repo.write({".pre-commit-config.yaml": config}).commit()
    argv = [
        "env",
        f"PRE_COMMIT_HOME={tmp_path / 'home'}",
        sys.executable,
        "-m",
        "pre_commit",
        "run",
        "--all-files",
    ]
    assert call(repo, *argv).count("Passed") == 2
    assert call(repo.edit("a.test.js", "{}", "1"), *argv, code=1).count("Failed") == 2
