"""Clones are whole, and share nothing with the user's checkout."""

import shutil

import pytest
from support import CARGO_TOML, Repo, path_with

from xtask.core.errors import InputError
from xtask.proof import clones
from xtask.proof.clones import Origin
from xtask.system.tree import Tree


def read_at(repo, commit, path):
    with clones.at_commit(Origin.of(repo.root), commit) as clone:
        return (clone.root / path).read_text()


def copy_of(repo):
    with clones.of_working_tree(Origin.of(repo.root)) as clone:
        return Tree(clone.root).expand(".")


def with_git_wrapper(repo, folder, script):
    Repo(folder).write({"git": f'#!/bin/sh\n{script}\nexec {shutil.which("git")} "$@"\n'})
    (folder / "git").chmod(0o755)
    repo.env["PATH"] = path_with(folder)


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_the_base_or_is_refused(repo, tmp_path, omitted):
    base = repo.write({"src/a": "old"}).commit()
    repo.write({"src/a": "new"}).commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = Repo(tmp_path / "partial")
    partial.git("clone", "-q", f"--filter={omitted}", repo.root.as_uri(), ".")
    repo.root.rename(tmp_path / "away")
    with pytest.raises(InputError, match="could not be fetched"):
        read_at(partial, base, "src/a")
    (tmp_path / "away").rename(repo.root)
    assert read_at(partial, base, "src/a") == "old"


def test_a_sparse_checkout_is_cloned_whole_and_not_copied(repo):
    commit = repo.write({"src/a": "1"}).commit()
    repo.git("sparse-checkout", "set", "docs")
    assert read_at(repo, commit, "src/a") == "1"
    with pytest.raises(InputError, match="sparse-checkout disable"):
        copy_of(repo)


def add_submodule(repo, source, path):
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(source.root), path)
    return repo.commit()


@pytest.fixture
def inner(repo, tmp_path):
    """The repository of a submodule that `repo` has at `lib/inner`, beside a file `n`."""
    inner = Repo(tmp_path / "inner").write({"a.log": "2"})
    inner.commit()
    repo.write({".gitignore": "*.log", "n": "1"}).commit()
    add_submodule(repo, inner, "lib/inner")
    return inner


def change(repo, files, expression, **keys):
    """Commits the files, with a cycle whose test asserts that the expression is 2."""
    test = f"""
        const read = (path) => require("fs").readFileSync(path, "utf8");
        require("node:test")("t", () => require("assert").equal({expression}, 2));
    """
    base = repo.commit()
    repo.write({**files, "a.test.js": test}).ask({"tests": "a.test.js"}, base=base, **keys)
    repo.playback()
    repo.commit()


def without_submodules(repo):
    clone = Repo(repo.root.with_name("plain"))
    clone.git("clone", "-q", str(repo.root), ".")
    return clone


def test_a_submodule_is_copied_and_cloned_after_its_removal(repo, inner):
    base = repo.commit()
    assert "lib/inner/a.log" in copy_of(repo)
    with pytest.raises(InputError, match="submodule update --init"):
        Tree(without_submodules(repo).root).expand("lib/**")
    repo.git("rm", "-q", "lib/inner")
    assert read_at(repo, base, "lib/inner/a.log") == "2"


@pytest.mark.parametrize("command", [("prove", "--check"), ("replay", "--runs=1")])
def test_evidence_that_needs_no_submodule_does_without(repo, inner, command):
    change(repo, {"n": "2"}, 'read("n")', setup="test -d lib/inner")
    repo.run("prove", "c1")
    repo.commit()
    said = without_submodules(repo).run(*command, "c1").err
    assert "lib/inner is not checked out, so the evidence ran without it" in said


@pytest.mark.parametrize("command", ["prove", "replay"])
@pytest.mark.parametrize("keys", [{}, {"install": "cat lib/inner/a.log"}])
def test_evidence_that_fails_without_a_submodule_names_it(repo, inner, command, keys):
    change(repo, {}, 'read("lib/inner/a.log")', **keys)
    said = without_submodules(repo).run(command, "c1", code=1).err
    assert "The submodule lib/inner is not checked out" in said
    assert "`git submodule update --init --recursive`" in said


def test_a_nested_submodule_is_named_by_its_whole_path(repo, inner, tmp_path):
    outer = Repo(tmp_path / "outer")
    outer.commit()
    add_submodule(outer, inner, "deep")
    add_submodule(repo, outer, "outer")
    change(repo, {"n": "2"}, 'read("n")')
    assert "outer/deep is not checked out" in repo.run("prove", "c1").err


def test_a_submodule_that_only_the_base_lacks_makes_no_test_red(repo, inner):
    base = repo.commit()
    repo.git("rm", "-q", "lib/inner")
    shutil.rmtree(repo.root / ".git/modules")
    add_submodule(repo, inner, "lib/moved")
    repo.ask({"witness": "cat lib/*/a.log"}, base=base).playback()
    assert f"with {base[:12]} checked out" in repo.run("prove", "c1", code=2).err


@pytest.mark.parametrize(
    "old",
    [
        "try { exports.n = require('fs').readFileSync('lib/inner/a.log') } catch {}",
        "exports.n = require('fs').readFileSync(require('./place.json'))",
    ],
    ids=["a removed line names it", "the failure names it"],
)
def test_a_submodule_that_only_the_old_code_needs_makes_no_test_red(repo, inner, old):
    repo.write({"a.js": old, "place.json": '"lib/inner/a.log"'})
    change(repo, {"a.js": "exports.n = 2"}, 'require("./a.js").n')
    assert "only for want of it" in without_submodules(repo).run("prove", "c1", code=2).err


def test_a_submodule_that_is_empty_today_is_empty_at_the_base(repo, inner):
    repo.git("submodule", "deinit", "-q", "lib/inner")
    change(repo, {}, '2 + require("fs").readdirSync("lib/inner").length')
    assert "none of its tests was red" in repo.run("prove", "c1", code=1).err


def test_a_file_added_by_force_counts_in_the_copy(repo):
    repo.write({".gitignore": "*.log"}).commit()
    repo.write({"a.log": ""}).git("add", "-f", "a.log")
    assert "a.log" in copy_of(repo)


def test_a_checkout_of_another_user_with_safe_directory(repo, tmp_path):
    repo.commit()
    repo.git("tag", "-am", "One", "v1")
    repo.ask({"witness": "git describe --abbrev=0"}).playback()
    repo.commit()
    foreign = f'case "$(pwd) $*" in *{repo.root}*) export GIT_TEST_ASSUME_DIFFERENT_OWNER=1;; esac'
    with_git_wrapper(repo, tmp_path / "bin", foreign)
    assert "safe.directory" in repo.run("replay", "c1", code=2).err
    safe = {"COUNT": 1, "KEY_0": "safe.directory", "VALUE_0": repo.root}
    repo.run("replay", "c1", "--runs=1", env={f"GIT_CONFIG_{k}": v for k, v in safe.items()})


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        ("kill -XFSZ $$", "File size limit"),
        ("echo 'fatal: No space left on device' >&2; exit 128", "No space left"),
        (f'{shutil.which("git")} "$@"; rm -r docs; exit 0', "could not check out docs/"),
    ],
)
def test_a_failure_to_write_a_clone_gives_its_reason(repo, tmp_path, failure, said):
    repo.commit()
    with_git_wrapper(repo, tmp_path / "bin", f'case "$*" in *" checkout "*) {failure};; esac')
    assert said in repo.run("replay", "c1", code=4).err


@pytest.mark.parametrize("way", ["home", "build-dir", "committed", "pass_env", "link", "relative"])
def test_cargo_builds_inside_the_clone(repo, tmp_path, way):
    shared, folder = tmp_path / "shared", "target"
    shared.mkdir()
    home, config = Repo(tmp_path / "cargo"), f'[build]\ntarget-dir = "{shared}"\n'
    repo.env["CARGO_HOME"] = home.root
    repo.write({"Cargo.toml": CARGO_TOML, "src/lib.rs": ""})
    if way in ("home", "relative"):
        home.write({"config.toml": config})
    if way == "build-dir":
        home.write({"config.toml": config.replace("target-dir", "build-dir")})
    elif way == "committed":
        repo.write({".cargo/config.toml": config})
    elif way == "pass_env":
        repo.env["CARGO_TARGET_DIR"] = shared
    elif way == "link":
        (repo.root / "target").symlink_to(shared)
    elif way == "relative":
        repo.write({".cargo/config.toml": 'build.target-dir = "out"'})
        folder = "out"
    install = f"cargo check -q; test -d {folder}/debug; touch {tmp_path}/built"
    repo.ask({"witness": "true"}, install=install, pass_env="CARGO_TARGET_DIR").playback()
    repo.commit()
    repo.run("replay", "c1", "--runs=1")
    assert (tmp_path / "built").exists()
    assert list(shared.iterdir()) == []


def test_a_shared_target_in_the_scaffold_is_refused(repo, tmp_path):
    repo.ask({"witness": {"run": "true", "env": {"CARGO_TARGET_DIR": str(tmp_path)}}}).commit()
    assert "outside the repository" in repo.run("replay", "c1", code=2).err


@pytest.mark.parametrize("witness", ["cat link/a", "cat $NODE_PATH/a"])
def test_a_way_back_to_the_checkout_leads_into_the_clone(repo, witness):
    (repo.write({"src/a": "good"}).root / "link").symlink_to(repo.root / "src")
    repo.env["NODE_PATH"] = repo.root / "src"
    repo.ask({"witness": witness}, pass_env="NODE_PATH").playback()
    repo.commit()
    repo.write({"src/a": "other"}).run("replay", "c1", "--rev=HEAD", "--runs=1")


def test_code_that_the_base_installed_outside_kills_no_mutant(repo, tmp_path):
    base = repo.write({"n": "1", "idle": "7"}).commit()
    test = f"require('node:test')('t', () => require('assert').equal(require('fs').readFileSync('{tmp_path}/n', 'utf8'), 2));"
    mutant = {"file": "idle", "find": "7", "replace": "8"}
    repo.write({"n": "2", "a.test.js": test})
    repo.ask({"tests": "a.test.js"}, base=base, install=f"cp n {tmp_path}", mutants=mutant)
    assert "does not pass every time" in repo.run("prove", "c1", code=1).err
