"""The record of a language. Every part has a safe default, so one can arrive in stages."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from xtask.core.model import Scaffold
from xtask.languages.linker import Linker
from xtask.parsing.declarations import SourceFile
from xtask.parsing.grammar import Grammar
from xtask.parsing.operators import Mutator
from xtask.parsing.syntax import DocTest
from xtask.runners import placing
from xtask.runners.base import Job, Runner
from xtask.runners.noise import Dialect

# Writes a file below a folder, and follows no link out of that.
Write = Callable[[Path, str, bytes], None]


class CloneFolders(NamedTuple):
    """A clone at `top`, whose parent folder is ours too, of the checkout at `users_top`."""

    top: Path
    root: Path
    users_top: Path
    borrows: bool = False

    def moved(self, place: str) -> str:
        """The same place in the clone, if it is one in the user's checkout."""
        real = Path(os.path.realpath(place))
        if os.path.isabs(place) and real.is_relative_to(self.users_top):
            return str(self.top / real.relative_to(self.users_top))
        return place


class WorkflowSetup(NamedTuple):
    """What a job needs to run tests: `actions`, each with its inputs, and then `commands`."""

    actions: Sequence[tuple[str, Mapping[str, str]]] = ()
    commands: Sequence[str] = ()


class DocTests(NamedTuple):
    """If they `run_apart`, a file's usual runner never takes them, whatever its settings.

    `are_run` is true of a root whose project runs them as part of its tests.
    """

    find: Callable[[bytes], Iterable[DocTest]]
    runner: Runner
    run_apart: bool = False
    are_run: Callable[[Path], bool] = lambda _: True


@dataclass(frozen=True, eq=False, kw_only=True)
class Language(Grammar):
    # The first format that parses it. To a cycle in an older one, its files are in no language.
    since_format: int = 1
    # Without one, a test leans on all the test code in its folder.
    linker: type[Linker] | None = None
    # Without one, no mutant is generated, and a change is named as one that was not tried.
    mutator: Mutator | None = None
    # True of a file, given the root, that another file may keep out of the build.
    is_switchable: Callable[[Path, str], bool] = lambda *_: False
    doc_tests: DocTests | None = None
    # A string in a test may name one of its snapshot files.
    names_snapshots: bool = False

    # By name. The first takes a file, unless `detect_runner` names one, given the root and the
    # names of the runners that have a `command`.
    runners: Mapping[str, Runner] = field(default_factory=dict)
    detect_runner: Callable[[Path, SourceFile, Set[str]], str] | None = None
    # Picks a file's results from the JUnit report of a scaffold's own command.
    place: placing.Placer = placing.place
    # What its tools print that differs between runs.
    noise: Sequence[Dialect] = ()

    # Tests go to the base with their whole file, unless they are grafted. From a path, its old and
    # its new text comes the old code with the new tests, or None if the file is not one to graft.
    graft_text: Callable[[str, bytes, bytes], bytes | None] | None = None
    # Grafts across files, from today's top folder to the base's. False if they cannot run there.
    graft_files: Callable[[Job, Path, Path, Write], bool] | None = None
    # Changes the caller's variables, and those added to every command, to stay inside a clone.
    redirect: Callable[[CloneFolders, dict[str, str], dict[str, str]], None] = lambda *_: None
    # Makes a clone ready for a scaffold's commands, given the caller's variables.
    prepare: Callable[[CloneFolders, Scaffold, Mapping[str, str]], None] = lambda *_: None
    # True of a folder of builds, which a clone must not share.
    is_build_folder: Callable[[Path], bool] = lambda _: False
    # True of a folder that holds an installed toolchain, with its programs in `bin`.
    is_environment: Callable[[Path], bool] = lambda _: False
    # True of a file with tests that its runner would take without being told to.
    collects: Callable[[str], bool] = lambda _: True
    # How a workflow installs what the tests need, given the top folder and its tracked files.
    workflow_setup: Callable[[Path, Sequence[str]], WorkflowSetup] = lambda *_: WorkflowSetup()
    # A folder's test files are built as one, so each acts on the others, and on the code there.
    tests_share_a_folder: bool = False
    # By the name of a folder of installed packages, the caches that tools keep in it.
    package_caches: Mapping[str, set[str]] = field(default_factory=dict)

    # The rest are regular expressions, but for `tools`.
    # The whole name of a file that belongs to the tests, wherever it stands.
    test_file_name: str = ""
    # The whole names of the files that hold its runners' settings, and of those that a build needs.
    runner_settings: str = "(?!)"
    manifest: str = "(?!)"
    # A line of output which says that code did not build.
    build_error: str = "(?!)"
    # A compiler's warning, with all of its lines.
    build_warning: str = ""
    # A sign in a scaffold or a file name that the `tools` are used.
    mention: str = ""
    # The programs whose versions a replay reports, each with its argument unless `--version`.
    tools: tuple[str, ...] = ()


# Any language that we have no grammar for. The errors are as C compilers and shells print them:
# `a.c:3:1: error: ` and `a.sh: line 3: syntax error`.
UNKNOWN = Language(
    build_error=r"^\S+:\d+(?::\d+)?: (?:fatal )?error: |: (?:line )?\d+: [Ss]yntax error"
)
