"""The id of a change names exactly that change, wherever the trunk has gone."""

import pytest
from support import Repo

from xtask.history import change

OLD = "import a\n\n\ndef f(n):\n    a.open()\n    if n:\n        a.log()\n    a.close()\n\n\ndef g(n):\n    a.open()\n    if n:\n        a.log()\n    a.close()\n"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo").write({"a.py": OLD, "a.bin": b"\0a"})
    repo.base = repo.commit()
    return repo


def id_of(repo, commit=""):
    return change.since(repo.root, repo.base, commit).id


def inserted(line, number):
    lines = OLD.split("\n")
    return {"a.py": "\n".join([*lines[:number], line, *lines[number:]])}


def test_it_is_the_same_before_and_after_a_commit(repo):
    before = id_of(repo.write(inserted("    a.b()", 5) | {"a.bin": b"\0b", "new.py": "a\n"}))
    assert id_of(repo, repo.commit()) == id_of(repo) == before


def test_it_survives_a_trunk_that_moved(repo):
    before = id_of(repo.write(inserted("    a.b()", 5)))
    repo.base = repo.write({"a.py": "import b\n" + OLD}).commit()
    assert id_of(repo.write({"a.py": "import b\n" + inserted("    a.b()", 5)["a.py"]})) == before


def test_whitespace_counts_and_so_does_where_a_line_stands(repo):
    places = [("    a.b()", 7), ("        a.b()", 7), ("    a.b()", 5), ("    a.b()", 14)]
    assert len({id_of(repo.write(inserted(*place))) for place in places}) == len(places)


def test_a_binary_file_and_a_mode_count(repo):
    ids = {id_of(repo), id_of(repo.write({"a.bin": b"\0b"})), id_of(repo.write({"a.bin": b"\0c"}))}
    (repo.root / "a.py").chmod(0o755)
    assert len({*ids, id_of(repo)}) == 4


def test_no_attribute_setting_or_flag_hides_a_file(repo):
    before = id_of(repo.write(inserted("    a.b()", 5)))
    repo.write({".git/info/attributes": "* -diff binary\n"})
    repo.git("update-index", "--assume-unchanged", "a.py")
    for setting in ("diff.algorithm=patience", "diff.context=9", "diff.external=true"):
        repo.git("config", *setting.split("="))
    assert id_of(repo) == before


def test_line_ends_of_a_checkout_and_generated_files_do_not_count(repo):
    before = id_of(repo)
    folder = "docs/method/playback/c1"
    repo.git("config", "core.autocrlf", "true")
    repo.write({"a.py": OLD.replace("\n", "\r\n").encode(), f"{folder}/playback.md": "A page.\n"})
    assert id_of(repo) == before
    assert id_of(repo.write({f"{folder}/scaffold.yaml": "questions: []\n"})) != before


def test_functions_that_are_only_assigned_are_told_apart(repo):
    body = " = function (u) {\n  open(u);\n  check(u);\n  close(u);\n};\n"
    repo.base = repo.write({"a.js": f"exports.read{body}exports.wipe{body}"}).commit()
    lax = body.replace("  check(u);\n", "")
    texts = (f"exports.read{lax}exports.wipe{body}", f"exports.read{body}exports.wipe{lax}")
    assert len({id_of(repo.write({"a.js": text})) for text in texts}) == 2


def test_like_places_in_an_unparsed_file_are_told_apart(repo):
    block = "  a: 1\n  on: {}\n  b: 2\n"
    text = f"first:\n{block}second:\n{block}"
    repo.base = repo.write({"a.yaml": text.format(0, 0)}).commit()
    assert len({id_of(repo.write({"a.yaml": text.format(*on)})) for on in ((1, 0), (0, 1))}) == 2


def test_xtasks_own_output_is_no_part_of_it_until_git_tracks_that(repo):
    committed = id_of(repo, repo.write({"a.md": "A\n"}).commit())
    repo.git("branch", "trunk", repo.base)
    with (repo.root / "result.json").open("w") as output:
        assert repo.start("check", "--json", "--trust", "trunk", stdout=output).wait() == 0
    assert committed in repo.read("result.json")
    assert committed == id_of(repo) != id_of(repo, repo.commit())
