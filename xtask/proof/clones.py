"""Throwaway clones. They are not worktrees, because install scripts write git config."""

import os
import re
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
from xtask.languages.rust.folders import CargoFolders
from xtask.proof import checkout, links
from xtask.proof.checkout import Submodule
from xtask.system import git, process

# The variables that say where code is found.
_SEARCH_PATHS = {"PATH", "VIRTUAL_ENV", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH"}


class Origin(NamedTuple):
    """The user's repository: git's top folder, and the path from there to the root.

    `stand_in` is the top of a checkout that takes the place of its working tree.
    """

    top: Path
    prefix: str
    stand_in: Path | None = None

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

    @property
    def working_root(self) -> Path:
        """Where the files are that count as today's, and that no command has touched."""
        return (self.stand_in or self.top) / self.prefix

    def commit(self, revision: str, what: str, file: str = "") -> str:
        name = f"{revision}^{{commit}}"
        if found := git.lookup(self.top, "rev-parse", "--verify", "-q", "--end-of-options", name):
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
                caller[name] = os.pathsep.join(map(self._moved, caller[name].split(os.pathsep)))
        caller |= self._cargo.redirected(caller)
        env = {**(options.env or {}), **self._cargo.over_projects_config()}
        if editable := os.pathsep.join(self._editable_installs(caller.get("PATH", ""))):
            env["PYTHONPATH"] = editable
            if "PYTHONPATH" in caller:
                caller["PYTHONPATH"] += os.pathsep + editable
        return options._replace(env=env, caller=caller, aliases=())

    def install(self, cycle: str, scaffold: Scaffold, options: Options) -> None:
        """Makes the clone ready for a cycle's commands. Raises CommandFailed if `install` fails."""
        links.redirect(self.top, self.origin.top)
        self._cargo.check(scaffold)
        self._cargo.override_users_config({**options.caller, **scaffold.env})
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
    def _cargo(self) -> CargoFolders:
        return CargoFolders(self.top, self.root, self.origin.top)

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
