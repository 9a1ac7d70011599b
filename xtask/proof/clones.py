"""Throwaway clones. They are not worktrees, because install scripts write git config."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from xtask.core.errors import InputError
from xtask.core.model import Scaffold
from xtask.cycle.workspace import Workspace
from xtask.evidence import environment
from xtask.evidence.session import Options, Session, open_session
from xtask.languages.base import CloneFolders
from xtask.languages.registry import LANGUAGES
from xtask.proof import borrowing, checkout, links
from xtask.proof.checkout import Submodule
from xtask.system import git, process

# The variables that say where code is found.
_SEARCH_PATHS = {"PATH", "VIRTUAL_ENV", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH"}


class Origin(NamedTuple):
    """The user's repository: git's top folder, and the path from there to the root.

    `stand_in` is the top of a checkout that takes the place of its working tree. If it `lends`,
    a clone that installs nothing borrows what git ignores there.
    """

    top: Path
    prefix: str
    stand_in: Path | None = None
    lends: bool = False

    @classmethod
    def of(cls, root: Path) -> "Origin":
        try:
            top = Path(git.text(root, "rev-parse", "--show-toplevel")).resolve()
        except git.GitError as error:
            raise InputError(f"This command needs a git repository. {error}") from None
        return cls(top, os.path.relpath(root, top))

    @property
    def root(self) -> Path:
        return self.top / self.prefix

    @property
    def working_root(self) -> Path:
        """Where the files are that count as today's, and that no command has touched."""
        return (self.stand_in or self.top) / self.prefix

    def commit(self, revision: str, what: str, file: str = "") -> str:
        if found := git.commit_id(self.top, revision):
            return found
        remedy = "Correct it, or run `git fetch`." if revision != "HEAD" else "Commit first."
        if git.text(self.top, "rev-parse", "--is-shallow-repository") == "true":
            remedy = "This clone is shallow: run `git fetch --unshallow`."
        raise InputError(f"{what} `{revision}` is no commit here. {remedy}", file)

    def from_root(self, path: str) -> str:
        return path if self.prefix == "." else os.path.relpath(f"/{path}", f"/{self.prefix}")

    def from_top(self, path: str) -> str:
        return os.path.normpath(f"{self.prefix}/{path}")


class Clone(NamedTuple):
    """A throwaway copy of the origin, with `top` as git's top folder.

    The folders of the `missing` submodules are empty.
    """

    origin: Origin
    top: Path
    missing: tuple[Submodule, ...] = ()

    @property
    def root(self) -> Path:
        return self.top / self.origin.prefix

    def beside(self, name: str) -> Path:
        """A place outside the clone, which is removed with it."""
        return self.top.with_name(f"{self.top.name}.{name}")

    @contextmanager
    def session(self, options: Options, workspace: Workspace | None = None) -> Iterator[Session]:
        discovery = (workspace or Workspace(self.root)).discovery
        with open_session(discovery, self.redirected(options)) as session:
            yield session

    def redirected(self, options: Options) -> Options:
        """The options with an environment that does not lead back to the user's files."""
        caller = dict(options.caller)
        if str(self.origin.top) != caller.get("HOME"):
            for name in _SEARCH_PATHS & set(caller):
                places = caller[name].split(os.pathsep)
                caller[name] = os.pathsep.join(map(self._folders.moved, places))
        env = dict(options.env or {})
        for language in LANGUAGES:
            language.redirect(self._folders, caller, env)
        return options._replace(env=env, caller=caller, aliases=())

    def install(self, cycle: str, scaffold: Scaffold, options: Options) -> None:
        """Makes the clone ready for a cycle's commands. Raises CommandFailed if `install` fails."""
        links.redirect(self.top, self.origin.top)
        if self.origin.lends and not borrowing.is_installed_by(scaffold):
            borrowing.borrow(self._folders)
        for language in LANGUAGES:
            language.prepare(self._folders, scaffold, options.caller)
        if not scaffold.install:
            return
        network = {
            name: value
            for name, value in options.caller.items()
            if any(fnmatchcase(name, pattern) for pattern in environment.FOR_INSTALL)
        }
        with self.session(options) as session:
            for command in scaffold.install:
                options.progress(f"{cycle}: install {command}")
                session.shell(cycle, scaffold).run(command, network)

    @property
    def _folders(self) -> CloneFolders:
        return CloneFolders(self.top, self.root, self.origin.top, self.origin.lends)


@contextmanager
def at_commit(origin: Origin, commit: str, without: Iterable[Submodule] = ()) -> Iterator[Clone]:
    with process.scratch_folder() as scratch:
        clone = Clone(origin, scratch / (origin.top.name or "repository"))
        empty = {clone.top / submodule.path for submodule in without}
        missing = checkout.of_commit(origin.top, clone.top, commit, empty)
        clone.root.mkdir(parents=True, exist_ok=True)
        yield clone._replace(missing=tuple(missing))


@contextmanager
def of_working_tree(origin: Origin) -> Iterator[Clone]:
    """A copy with uncommitted changes and new files, but nothing that git ignores."""
    with process.scratch_folder() as scratch:
        clone = Clone(origin, scratch / (origin.top.name or "repository"))
        missing = checkout.of_working_tree(origin.stand_in or origin.top, clone.top)
        clone.root.mkdir(parents=True, exist_ok=True)
        yield clone._replace(missing=tuple(missing))
