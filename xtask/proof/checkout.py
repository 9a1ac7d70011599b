"""Fills a new repository with all the files of a commit or of a working tree, or refuses.

A submodule that cannot be had stays an empty folder, and is returned.
"""

import os
import shlex
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from xtask.core.errors import InputError
from xtask.system import git, index

# The repository of a removed submodule still names its working tree, which is gone.
_HERE = "--work-tree=."
_SETTINGS = "[core]\n\tautocrlf = false\n\tsparseCheckout = false\n\tsymlinks = true\n"


class Submodule(NamedTuple):
    """An entry of `.gitmodules`. It is `optional` if it says `update = none`."""

    name: str
    path: str
    optional: bool


def of_commit(
    source: Path, target: Path, commit: str, without: Collection[Path] = ()
) -> list[Submodule]:
    """The submodules whose folders in the target are among `without` stay empty too."""
    _borrow_history(source, target)
    _fetch_missing(source, target, commit)
    git.output(target, "checkout", "-q", "--detach", commit)
    # Git can exit 0 from a checkout in which it could not read or write a file.
    if missing := git.paths(target, "ls-files", "--deleted"):
        raise OSError(f"git could not check out {missing[0]}: see `git fsck`, and the free space")
    lacked = []
    for submodule in _submodules(target):
        folder = target / submodule.path
        if folder not in without and (history := _history_of(source, submodule)):
            pinned = git.text(target, "rev-parse", f"{commit}:{submodule.path}")
            lacked += _below(submodule.path, of_commit(history, folder, pinned, without))
        else:
            lacked.append(submodule)
    return lacked


def of_working_tree(source: Path, target: Path) -> list[Submodule]:
    for path in index.read(source).skipped:
        if not os.path.lexists(source / path):
            raise InputError(
                f"The checkout is sparse, so a copy of it would lack {path}. "
                "Run `git sparse-checkout disable`."
            )
    _borrow_history(source, target)
    if head := git.lookup(source, "rev-parse", "--verify", "-q", "HEAD"):
        git.output(target, "update-ref", "--no-deref", "HEAD", head)
        git.output(target, "read-tree", head)
    lacked = [each for each in _submodules(source) if not (source / each.path / ".git").exists()]
    for submodule in lacked:
        (target / submodule.path).mkdir(parents=True, exist_ok=True)
    for path in _entries(source):
        if _is_file(source / path):
            copy(source, target, path)
        elif (source / path / ".git").exists():
            lacked += _below(path.rstrip("/"), of_working_tree(source / path, target / path))
    # What was added by force and is not yet committed must count as tracked in the copy too.
    ignored = git.paths(source, "ls-files", "-ci", "--exclude-per-directory=.gitignore")
    for path in sorted(set(ignored) - index.read(target).tracked):
        if _is_file(target / path):
            git.output(target, "update-index", "--add", "--replace", "--", path)
    return lacked


def working_files(folder: Path) -> list[str]:
    """The files that git tracks or does not ignore, with those of nested repositories."""
    found = []
    for path in _entries(folder):
        if _is_file(folder / path):
            found.append(path)
        elif (folder / path / ".git").exists():
            found += [f"{path.rstrip('/')}/{inner}" for inner in working_files(folder / path)]
    return found


def copy(source: Path, target: Path, path: str) -> None:
    make_room(target, path)
    shutil.copy(source / path, target / path, follow_symlinks=False)


def write(target: Path, path: str, data: bytes) -> None:
    make_room(target, path)
    (target / path).write_bytes(data)


def make_room(folder: Path, path: str) -> None:
    """Clears the way for a file, so that writing it cannot follow a link out of the clone."""
    *parents, name = path.split("/")
    for part in parents:
        folder = folder / part
        if _is_file(folder):
            folder.unlink()
        folder.mkdir(exist_ok=True)
    if (folder / name).is_dir() and not (folder / name).is_symlink():
        shutil.rmtree(folder / name)
    (folder / name).unlink(missing_ok=True)


def _entries(folder: Path) -> list[str]:
    return list(dict.fromkeys(git.paths(folder, "ls-files", "-co", "--exclude-standard")))


def _is_file(place: Path) -> bool:
    return place.is_symlink() or place.is_file()


def _borrow_history(source: Path, target: Path) -> None:
    """Makes a repository that reads the user's objects. It has no remote that it could push to."""
    facts = ("rev-parse", "--show-object-format", "--git-path", "objects", "--git-path", "shallow")
    hashes, objects, shallow = git.text(source, _HERE, *facts).split("\n")
    target.mkdir(parents=True, exist_ok=True)
    git.output(target, "init", "-q", "--template=", f"--object-format={hashes}")
    with (target / ".git/config").open("a") as config:
        config.write(_SETTINGS)
    (target / ".git/objects/info").mkdir(exist_ok=True)
    (target / ".git/objects/info/alternates").write_bytes(os.fsencode(source / objects) + b"\n")
    if (source / shallow).exists():
        shutil.copyfile(source / shallow, target / ".git/shallow")
    # Not `git fetch`, which needs a `safe.directory` of its own, and every object of every tag.
    listing = ("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    tags = git.output(source, _HERE, *listing)
    (target / ".git/packed-refs").write_bytes(tags)


def _fetch_missing(source: Path, target: Path, commit: str) -> None:
    """Has a partial clone fetch the commit's files, which a clone with no remote cannot do."""
    if _has_all_objects(target, commit):
        return
    empty_tree = git.text(target, "hash-object", "-t", "tree", os.devnull)
    # To count lines git needs every file, and it fetches them in one request.
    fetch = ("diff-tree", "-r", "--shortstat", empty_tree, commit)
    reason = ""
    try:
        git.output(source, _HERE, *fetch)
    except git.GitError as error:
        reason = f"\n{error}"
    if not _has_all_objects(target, commit):
        fetch_all, fetch_files = (
            shlex.join(["git", "-C", str(source), *words]) for words in (["fetch"], fetch)
        )
        raise InputError(
            f"Files of the commit {commit[:12]} are not in this repository, and could not be "
            f"fetched. With its remote in reach, run `{fetch_all} && {fetch_files}`.{reason}"
        )


def _has_all_objects(repository: Path, commit: str) -> bool:
    if not git.lookup(repository, "rev-parse", "--verify", "-q", f"{commit}^{{tree}}"):
        return False
    listing = ("rev-list", "--objects", "--quiet", "--missing=print", f"{commit}^{{tree}}")
    return not git.output(repository, *listing)


def _submodules(folder: Path) -> Iterator[Submodule]:
    if not (folder / ".gitmodules").is_file():
        return
    entries = git.paths(folder, "config", "--file", ".gitmodules", "--list")
    settings = dict(entry.partition("\n")[::2] for entry in entries)
    for key, path in settings.items():
        section, _, setting = key.rpartition(".")
        if setting == "path" and path in index.read(folder).submodules:
            optional = settings.get(f"{section}.update") == "none"
            yield Submodule(section.removeprefix("submodule."), path, optional)


def _history_of(source: Path, submodule: Submodule) -> Path | None:
    """The submodule's repository. Git keeps that of one that has since been removed."""
    if (source / submodule.path / ".git").exists():
        return source / submodule.path
    kept = source / git.text(source, _HERE, "rev-parse", "--git-path", f"modules/{submodule.name}")
    return kept if (kept / "HEAD").exists() else None


def _below(folder: str, nested: list[Submodule]) -> list[Submodule]:
    return [submodule._replace(path=f"{folder}/{submodule.path}") for submodule in nested]
