"""Throwaway clones. They are not worktrees, because install scripts write git config."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from xtask.core.errors import InputError
from xtask.core.model import Scaffold
from xtask.cycles.workspace import Workspace
from xtask.evidence import environment
from xtask.evidence.session import Options, Session, open_session
from xtask.system import git, process


class Origin(NamedTuple):
    """The user's repository: git's top folder, and the path from there to the root."""

    top: Path
    prefix: str

    @classmethod
    def of(cls, root: Path) -> "Origin":
        try:
            top = Path(git.text(root, "rev-parse", "--show-toplevel")).resolve()
        except git.GitError as error:
            raise InputError(f"Replay and prove need a git repository. {error}") from None
        return cls(top, os.path.relpath(root, top))

    @property
    def root(self) -> Path:
        return self.top / self.prefix

    def commit(self, revision: str, what: str, file: str = "") -> str:
        name = f"{revision}^{{commit}}"
        if found := git.ask(self.top, "rev-parse", "--verify", "-q", "--end-of-options", name):
            return found
        remedy = "Correct it, or run `git fetch`." if revision != "HEAD" else "Commit first."
        if git.ask(self.top, "rev-parse", "--is-shallow-repository") == "true":
            remedy = "This clone is shallow: run `git fetch --unshallow`."
        raise InputError(f"{what} `{revision}` is no commit here. {remedy}", file)

    def from_root(self, path: str) -> str:
        return os.path.relpath(f"/{path}", f"/{self.prefix}")

    def from_top(self, path: str) -> str:
        return os.path.normpath(f"{self.prefix}/{path}")


class Clone(NamedTuple):
    """A throwaway copy of the origin, with `top` as git's top folder."""

    origin: Origin
    top: Path

    @property
    def root(self) -> Path:
        return self.top / self.origin.prefix

    @contextmanager
    def session(self, options: Options, workspace: Workspace | None = None) -> Iterator[Session]:
        """A new session in the clone, whose PATH does not lead back to the user's files."""
        caller = dict(options.caller)
        if str(self.origin.top) != caller.get("HOME"):
            for name in {"PATH", "VIRTUAL_ENV"} & set(caller):
                caller[name] = os.pathsep.join(map(self._moved, caller[name].split(os.pathsep)))
        editable = os.pathsep.join(self._editable_installs(caller.get("PATH", "")))
        options = options._replace(env={"PYTHONPATH": editable} if editable else None)
        discovery = (workspace or Workspace(self.root)).discovery
        with open_session(discovery, options._replace(caller=caller, aliases=())) as session:
            yield session

    def install(self, cycle: str, scaffold: Scaffold, options: Options) -> None:
        """Runs the scaffold's `install` commands. Raises CommandFailed if one fails."""
        network = {
            name: value
            for name, value in options.caller.items()
            if any(fnmatchcase(name, pattern) for pattern in environment.FOR_INSTALL)
        }
        with self.session(options) as session:
            for command in scaffold.install:
                options.progress(f"{cycle}: install {command}")
                session.shell(cycle, scaffold).run(command, network)

    def _editable_installs(self, path: str) -> list[str]:
        """The clone's own folders, where `pip install -e` points a Python on PATH back home."""
        top, found = re.escape(str(self.origin.top)), []
        for folder in filter(os.path.isabs, path.split(os.pathsep)):
            for site in Path(folder).parent.glob("lib/python3*/site-packages"):
                for file in sorted([*site.glob("*.pth"), *site.glob("__editable__*.py")]):
                    text = file.read_text(errors="replace")
                    # A `.pth` names folders to search, and a finder the packages themselves.
                    found += re.findall(rf"^{top}(?:/.*)?$", text, re.M)
                    found += map(os.path.dirname, re.findall(rf"'({top}/[^']+)'", text))
        return list(dict.fromkeys(map(self._moved, found)))

    def _moved(self, place: str) -> str:
        real = Path(os.path.realpath(place))
        if os.path.isabs(place) and real.is_relative_to(self.origin.top):
            return str(self.top / real.relative_to(self.origin.top))
        return place


@contextmanager
def at_commit(origin: Origin, commit: str) -> Iterator[Clone]:
    with process.scratch_folder() as scratch:
        clone = Clone(origin, scratch / (origin.top.name or "repository"))
        _check_out(origin.top, clone.top, commit)
        clone.root.mkdir(parents=True, exist_ok=True)
        yield clone


@contextmanager
def of_working_tree(origin: Origin) -> Iterator[Clone]:
    """A copy with uncommitted changes and new files, but nothing that git ignores."""
    with process.scratch_folder() as scratch:
        clone = Clone(origin, scratch / (origin.top.name or "repository"))
        _borrow_history(origin.top, clone.top)
        if head := git.ask(origin.top, "rev-parse", "--verify", "-q", "HEAD"):
            git.output(clone.top, "update-ref", "--no-deref", "HEAD", head)
            git.output(clone.top, "read-tree", head)
        for path in working_files(origin.top):
            copy(origin.top, clone.top, path)
        clone.root.mkdir(parents=True, exist_ok=True)
        yield clone


def working_files(folder: Path) -> list[str]:
    found = []
    for path in dict.fromkeys(git.paths(folder, "ls-files", "-co", "--exclude-standard")):
        place = folder / path
        if place.is_symlink() or place.is_file():
            found.append(path)
        elif (place / ".git").exists():
            found += [f"{path.rstrip('/')}/{inner}" for inner in working_files(place)]
    return found


def copy(source: Path, target: Path, path: str) -> None:
    make_room(target, path)
    shutil.copy(source / path, target / path, follow_symlinks=False)


def make_room(folder: Path, path: str) -> None:
    """Clears the way for a file, so that writing it cannot follow a link out of the clone."""
    *parents, name = path.split("/")
    for part in parents:
        folder = folder / part
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(exist_ok=True)
    if (folder / name).is_dir() and not (folder / name).is_symlink():
        shutil.rmtree(folder / name)
    (folder / name).unlink(missing_ok=True)


def _check_out(source: Path, target: Path, commit: str) -> None:
    _borrow_history(source, target)
    git.output(target, "checkout", "-q", "--detach", commit)
    if not (target / ".gitmodules").exists():
        return
    for entry in git.paths(target, "ls-files", "--stage"):
        facts, _, path = entry.partition("\t")
        if facts.startswith("160000") and (source / path / ".git").exists():
            _check_out(source / path, target / path, facts.split()[1])


def _borrow_history(source: Path, target: Path) -> None:
    """Makes a repository that reads the user's objects. It has no remote that it could push to."""
    facts = ("rev-parse", "--show-object-format", "--git-path", "objects", "--git-path", "shallow")
    hashes, objects, shallow = git.text(source, *facts).split("\n")
    target.mkdir(parents=True, exist_ok=True)
    git.output(target, "init", "-q", "--template=", f"--object-format={hashes}")
    git.output(target, "config", "core.autocrlf", "false")
    (target / ".git/objects/info").mkdir(exist_ok=True)
    (target / ".git/objects/info/alternates").write_bytes(os.fsencode(source / objects) + b"\n")
    if (source / shallow).exists():
        shutil.copyfile(source / shallow, target / ".git/shallow")
    git.ask(target, "fetch", "-q", "--no-auto-gc", str(source), "+refs/tags/*:refs/tags/*")
