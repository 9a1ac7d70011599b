"""Which files a glob or a pin names, held against git itself."""

import os
import random

import pytest
from support import Repo

from xtask.core import globs
from xtask.core.errors import InputError
from xtask.evidence.pins import pin
from xtask.system import git
from xtask.system.tree import Tree

NAMES = ["a", "b", "ab", "a.js", "a.gen.js", "1", "[id]", "]", "-", "a ", "#a", "!a", "é", "{a,b}", "*"]  # fmt: skip
FILES = [f"{folder}{name}" for folder in ("", "d/", "d/d/", "e/d/") for name in NAMES]
AWKWARD = [
    "*.{gen,min}.*", "{a,b}", "[id]", r"\[id\]", "a\\ ", "a  ", "a\t", " a", r"\#a", "#a", r"\!a",
    "[[:digit:]]", "[[:nope:]]", "[]]", "[!]]", "[a-]", "[b-a]", "[a", "a\\", "?", "??", "d[/]a",
    "d[!x]a", "/a", "//a", "d//", "d/", "a/", "d/**", "**/d", "d/**/a", "d/**/", "d/**.js", "**a",
    "/**", "***/a", "d/*", "d\n!d/a", "d/*\n!d/a", "*\n!*/\n!*.js", "*\n!d", "a\r\nb", "\ufeffa",
    "a\x0cb", "!", "/", r"\*",
]  # fmt: skip
PIECES = ["a", "b", "d", "d/", "/", "*", "/**/", "**/", "?", "[a-d]", "[!a]", "[", "]", "\\", " ", "-"]  # fmt: skip


def generated(count):
    choose = random.Random(11)

    def line():
        return choose.choice(["", "", "!"]) + "".join(
            choose.choices(PIECES, k=choose.randint(1, 3))
        )

    return ["\n".join(line() for _ in range(4)) for _ in range(count)]


@pytest.mark.parametrize("texts", [AWKWARD, generated(60)], ids=["awkward", "generated"])
def test_ignore_rules_are_gits(tmp_path, texts):
    repo = Repo(tmp_path).write(dict.fromkeys(FILES, ""))
    repo.git("init", "-q", "--template=")
    for number, text in enumerate(texts):
        repo.write({".gitignore": text.encode(), "e/.gitignore": b"!a\n/d/b" * (number % 2)})
        expected = repo.git("ls-files", "-zco", "--exclude-standard").split("\0")[:-1]
        assert Tree(repo.root).expand(".") == sorted(expected), text


@pytest.mark.parametrize(
    ("above", "listed"),
    [("*.log\n/a/b/out/\n/c.js", ["c.js", "kept.log"]), ("*", ["c.js", "kept.log", "new.log", "out/d"])],
)  # fmt: skip
def test_rules_above_the_root_count_unless_they_ignore_the_root(repo, above, listed):
    repo.commit()
    repo.write(dict.fromkeys(["a/b/c.js", "a/b/kept.log", "a/b/new.log", "a/b/out/d"], ""))
    repo.write({".gitignore": above, "a/b/.gitignore": "!kept.log\n/.gitignore"})
    assert Tree(repo.root / "a/b").expand(".") == listed


def test_a_tracked_file_is_never_ignored(repo):
    tracked = ["t/build/deep/a.js", "t/env/b.js", "t/env/pyvenv.cfg"]
    repo.write(dict.fromkeys(tracked, "")).commit()
    repo.write({".gitignore": "build/", "t/build/new.js": "", "t/env/new.js": ""})
    assert Tree(repo.root).expand("t") == tracked
    assert set(tracked) < set(Tree(repo.root).own_files())
    repo.git("add", "-f", "t/build/new.js")
    assert "t/build/new.js" in Tree(repo.root).expand("t/**/*.js")


def test_the_users_own_excludes_hide_nothing(repo):
    repo.commit()
    repo.write({".git/info/exclude": "a.js", "a.js": ""})
    assert Tree(repo.root).expand("*.js") == ["a.js"]


def test_git_is_asked_once_for_any_number_of_pins(repo, monkeypatch):
    repo.write({".gitignore": "*.log", "out/a": "", "out/a.log": ""}).commit()
    calls, output = [], git.output
    monkeypatch.setattr(git, "output", lambda *words: calls.append(words) or output(*words))
    for _ in range(3):
        pin(repo.root, ["out", "out/*"])
    assert len(calls) == 1


def test_an_unreadable_folder_is_refused(repo, monkeypatch):
    repo.write({"t/locked/a.js": ""}).commit()
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    with pytest.raises(InputError, match="cannot be read"):
        Tree(repo.root).expand("t/**")
    with pytest.raises(InputError, match="cannot be read"):
        list(Tree(repo.root).own_files())


def test_a_glob_over_what_a_sparse_checkout_lacks_is_refused(repo):
    repo.write({"t/in/a.js": "", "t/out/b.js": ""}).commit()
    repo.git("sparse-checkout", "set", "t/in")
    assert Tree(repo.root).expand("t/in/*.js") == ["t/in/a.js"]
    with pytest.raises(InputError, match="sparse-checkout add"):
        Tree(repo.root).expand("t/**/*.js")


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("{ci/run,Makefile}", "ci/run", True),
        ("{ci/run,Makefile}", "ci/Makefile", False),
        ("a.{js,{c,m}ts}", "a.mts", True),
        ("{**/a,b}", "a", True),
        ("{a},{b", "{a},{b", True),
        ("app/[id]/*.js", "app/[id]/a.js", True),
        ("src/**.rs", "src/a/b.rs", True),
    ],
)
def test_globs(pattern, path, matches):
    assert globs.matches(path, pattern) is matches


def test_braces_name_files_and_folders(repo):
    repo.write(dict.fromkeys(["ci/run", "ci/other", "Makefile", "t/u/deep/a"], ""))
    assert Tree(repo.root).expand("{ci/run,Makefile,t/u}") == ["Makefile", "ci/run", "t/u/deep/a"]


@pytest.mark.parametrize(
    ("beside", "pinned"),
    [([".gitignore"], True), ([".gitkeep", "README.md"], True), (["old.png"], True), (["README.md"], False), ([".gitkeep", "real.txt"], False)],
)  # fmt: skip
def test_ignored_results_are_pinned_unless_real_files_stand_beside_them(repo, beside, pinned):
    repo.write({f"out/{name}": "" for name in beside}).commit()
    repo.write({".gitignore": "*.png", "out/new.png": ""})
    paths = {found.path.removeprefix("out/") for found in pin(repo.root, ["out"])}
    assert paths == ({*beside, "new.png"} if pinned else set(beside))


def test_a_glob_for_placeholders_pins_no_ignored_ones(repo):
    repo.write({".gitignore": "cache", "cache/.gitignore": ""})
    assert [found.path for found in pin(repo.root, ["**/.gitignore"])] == [".gitignore"]
