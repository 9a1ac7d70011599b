"""Commands give the same under a user's git settings as without."""

import pytest
from branches import Branch, found
from support import Repo

from xtask.system import git

HOSTILE = """
[color]
    ui = always
    diff = always
[core]
    abbrev = 5
    attributesFile = {folder}/attributes
    autocrlf = true
    bigFileThreshold = 1
    eol = crlf
    ignoreStat = true
    safecrlf = true
    symlinks = false
[diff]
    algorithm = patience
    autoRefreshIndex = false
    context = 9
    external = false
    ignoreSubmodules = all
    interHunkContext = 9
    mnemonicPrefix = true
    noprefix = true
    orderFile = {folder}/absent
    relative = true
    renames = copies
[filter "shout"]
    smudge = tr a-z A-Z
[format]
    pretty = oneline
[i18n]
    logOutputEncoding = UTF-16
[log]
    decorate = full
    diffMerges = off
    follow = true
    showRoot = false
    showSignature = true
[status]
    branch = true
    showUntrackedFiles = no
[submodule]
    recurse = true
"""


@pytest.fixture
def hostile(tmp_path):
    """The environment of a user who has all of those."""
    files = {"config": HOSTILE.format(folder=tmp_path), "attributes": "* -diff filter=shout\n"}
    Repo(tmp_path).write(files)
    return {"GIT_CONFIG_GLOBAL": tmp_path / "config"}


def merged(repo, witness):
    """Closes the cycle on a branch, and merges that."""
    repo.commit()
    repo.git("checkout", "-q", "-b", "work")
    repo.ask({"witness": witness}, sponsors=["Sponsor 1"]).playback()
    repo.sign("q1")
    repo.run("close", "c1")
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "work")
    return repo


def test_a_merged_cycle_is_found(repo, hostile):
    merge = merged(repo, "true").git("rev-parse", "HEAD")
    repo.write({"later": ""}).commit()
    result = repo.run("replay", "--all", "--runs=1", "--json", env=hostile)
    assert result.cycle["replay"]["commit"] == merge


def test_the_repositorys_own_settings_hide_no_cycle(repo):
    merged(repo, "true").git("config", "log.diffMerges", "combined")
    repo.run("replay", "c1", "--runs=1")


def test_a_clone_has_the_files_as_they_were_committed(repo, hostile):
    repo.write({"word": "hello\n", ".gitattributes": "word text\n"})
    (repo.root / "link").symlink_to("word")
    merged(repo, "od -c link").run("replay", "c1", "--runs=1", env=hostile)


def test_check_judges_the_same_change(tmp_path, hostile):
    branch = Branch(tmp_path).code(double="n * 2", half="n / 2")
    branch.write({"settings.ini": "new\n"})
    plain = branch.check(code=1)
    assert ("untested", "half") in found(plain)
    assert branch.check(code=1, env=hostile).json == plain.json


def test_a_proof_is_the_same(node, hostile):
    node.finish()
    node.run("prove", "c1")
    node.run("prove", "c1", "--check", env=hostile)


@pytest.mark.parametrize(
    "key", ["user.signingKey", "gpg.ssh.program", "safe.directory", "url.a.insteadOf", "http.proxy"]
)
def test_what_only_the_user_can_say_is_kept(tmp_path, monkeypatch, key):
    Repo(tmp_path).git("config", "--file", "config", key, "theirs")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    assert git.ask(tmp_path, "config", key) == "theirs"
