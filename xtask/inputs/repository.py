"""Finds the root, its cycles, and each cycle's design and scaffold."""

import os
import posixpath
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from xtask.core import limits, model
from xtask.core.errors import InputError, did_you_mean
from xtask.core.formats import NEWEST_FORMAT
from xtask.core.model import CycleFiles, Design, Problem, Scaffold, Signers
from xtask.inputs import front_matter, sources, yaml_nodes
from xtask.inputs.keys import CycleValues
from xtask.inputs.scaffold import Builtins, accounts, read_defaults, read_scaffold
from xtask.inputs.signers import as_text, read_signers
from xtask.inputs.sources import method, openspec
from xtask.system import files
from xtask.system.files import TextFile

# What marks a project's top, where it has neither of our folders yet.
_TOPS = (".git", method.SETTINGS_FILE, openspec.CHANGES, ".specify")


def find_root(start: Path) -> Path:
    """Finds the repository's root at or above `start`."""
    if not os.path.isdir(start):
        raise InputError("There is no such folder. Name one inside the repository.", str(start))
    start = start.resolve()
    root_checks = (
        files.is_root,
        lambda folder: any((folder / name).exists() for name in _TOPS),
        lambda folder: any(folder.glob("docs/releases/*/design")),
        lambda folder: any(folder.glob("specs/*/spec.md")),
    )
    for is_root in root_checks:
        if found := next(filter(is_root, (start, *start.parents)), None):
            return found
    raise InputError(
        "Neither this folder nor one above holds `docs/design/` or `docs/method/`. "
        "Run from inside the repository, or name it with `-C DIR`."
    )


class Repository:
    """The cycles under a root, and the files that people wrote for them."""

    def __init__(self, root: Path, builtins: Builtins) -> None:
        self.root = root
        self.builtins = builtins

    @cached_property
    def cycles(self) -> list[str]:
        """Every name that has a design or a playback folder."""
        entries = files.entries(self.root, model.PLAYBACK_FOLDER)
        folders = (name for name, is_folder in entries if is_folder)
        return sorted({*self._designs, *(name for name in folders if self._has_playback(name))})

    @property
    def shared_sponsors(self) -> tuple[str, ...]:
        """The seats that the defaults file names. Empty if it names none."""
        return self.defaults.sponsors if "sponsors" in self.defaults.given else ()

    @property
    def trunk(self) -> str:
        """The shared key. What is wrong in its file is raised where the other keys are read."""
        with suppress(InputError):
            return self.defaults.trunk
        return ""

    @cached_property
    def signers(self) -> Signers:
        allowed, revoked = (
            as_text(path, files.read_bytes(self.root, path, limits.DOCUMENT_BYTES))
            for path in (model.SIGNERS_FILE, model.REVOKED_FILE)
        )
        listed = read_signers(allowed, revoked)
        # A closed cycle needs none of the shared keys.
        with suppress(InputError):
            return listed._replace(accounts=accounts(self.defaults))
        return listed

    def statement_files(self, cycle: str) -> list[str]:
        folder = CycleFiles.of(cycle).approvals
        return [f"{folder}/{name}" for name, _ in files.entries(self.root, folder)]

    def has_design(self, cycle: str) -> bool:
        return cycle in self._designs

    def matching(self, name: str) -> list[str]:
        """The cycle of exactly this name, or else all those whose names start with it."""
        if name in self._designs or name in self.cycles:
            return [name]
        found = [cycle for cycle in self.cycles if cycle.startswith(name)]
        # Another source's designs do not make the prefix of one of METHOD's ambiguous.
        ours = [c for c in found if all(sources.of(p) is method for p in self.design_paths(c)[:1])]
        if len(ours) == 1 and not any(map(self._has_playback, set(found) - set(ours))):
            return ours
        return found

    def resolve(self, name: str) -> str:
        """The one cycle that a name, or the start of one, stands for."""
        name = name.rstrip("/")
        if not name or "/" in name or name.startswith("."):
            raise InputError(
                f"`{name}` is not a cycle's name: a path could lead out of the repository. "
                "Give the name alone, as in `0031-cache` or `0031`."
            )
        found = self.matching(name)
        if len(found) > 1:
            listed = ", ".join(found[:20]) + (", …" if found[20:] else "")
            raise InputError(f"`{name}` could be any of: {listed}. Give more of the name.")
        if not found:
            within = [cycle for cycle in self.cycles if name.casefold() in cycle.casefold()]
            hint = did_you_mean(name, self.cycles, 3)
            if not hint and within:
                hint = f" Did you mean `{'` or `'.join(within[:3])}`?"
            remedy = f" Its design would be docs/design/{name}/design.md or docs/design/{name}.md."
            raise InputError(f"There is no cycle `{name}`.{hint or remedy}")
        return found[0]

    def has_scaffold(self, cycle: str) -> bool:
        path = CycleFiles.of(cycle).scaffold
        if any(os.path.lexists(self.root / name) for name in (path, _misspelt(path))):
            return True
        return any(map(self._holds_a_scaffold, self.design_paths(cycle)[:1]))

    def scaffold_file(self, cycle: str) -> TextFile | None:
        """The file that holds the scaffold, which may be the design."""
        path = CycleFiles.of(cycle).scaffold
        separate = self._read_yaml(path)
        paths = self.design_paths(cycle)
        embedded = paths[0] if paths and self._holds_a_scaffold(paths[0]) else None
        if separate and embedded:
            raise InputError(f"The cycle has a scaffold here and in {path}. Keep one.", embedded, 1)
        return separate or (files.read_text(self.root, embedded) if embedded else None)

    def parse_scaffold(self, file: TextFile) -> Scaffold:
        return read_scaffold(file.path, scaffold_node(file), self.defaults, self.builtins)

    def design(self, cycle: str, scaffold: Scaffold | None) -> tuple[TextFile, list[Problem]]:
        """The cycle's design, and a warning for each other file that could have been it."""
        named = scaffold.design if scaffold else ""
        paths = [named] if named else self.design_paths(cycle)
        file = files.read_text(self.root, paths[0]) if paths else None
        if file is None:
            raise self._no_design(cycle, scaffold)
        if scaffold and named not in ("", scaffold.file) and self._holds_a_scaffold(named):
            raise InputError(
                f"The cycle has a scaffold here and in {scaffold.file}. Keep one.", named, 1
            )
        message = f"This also matches the cycle, but {file.path} is read. Choose with `design`."
        return file, [Problem(message, other) for other in paths[1:]]

    def read_design(
        self, cycle: str, scaffold: Scaffold | None, in_format: int = NEWEST_FORMAT
    ) -> tuple[Design, list[Problem]]:
        """The same, read. Format 1 knows only METHOD's, and reads those as it always has."""
        file, rivals = self.design(cycle, scaffold)
        source = method if in_format == 1 else sources.of(file.path)
        return source.read(self.root, file, in_format), rivals

    @cached_property
    def defaults(self) -> CycleValues:
        file = self._read_yaml(model.DEFAULTS_FILE)
        node = yaml_nodes.parse(file.path, file.text) if file else None
        return read_defaults(model.DEFAULTS_FILE, node, self.builtins)

    def _read_yaml(self, path: str) -> TextFile | None:
        """A `.yaml` file, if there is one. Raises InputError if there is a `.yml`."""
        file = files.read_text(self.root, path)
        if os.path.lexists(self.root / _misspelt(path)):
            verb = "Merge it into" if file else "Rename it to"
            message = f"This is not read. {verb} {posixpath.basename(path)}."
            raise InputError(message, _misspelt(path))
        return file

    def _no_design(self, cycle: str, scaffold: Scaffold | None) -> InputError:
        if scaffold and scaffold.design:
            return InputError(
                f"There is no file `{scaffold.design}`. Correct `design`.", scaffold.file
            )
        folder = f"docs/design/{cycle}"
        others = [name for name, _ in files.entries(self.root, folder) if name.endswith(".md")]
        remedy = f"Write {folder}/design.md, or name the file with `design` in the scaffold."
        if others:
            remedy = (
                f"Its folder holds {', '.join(others)}: name one with `design` in the scaffold."
            )
        where = scaffold.file if scaffold else folder
        return InputError(f"The cycle `{cycle}` has no design. {remedy}", where)

    def design_paths(self, cycle: str) -> list[str]:
        return self._designs.get(cycle, [])

    @cached_property
    def _designs(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for source in sources.SOURCES:
            for cycle, paths in source.find(self.root).items():
                found.setdefault(cycle, []).extend(paths)
        return found

    def _has_playback(self, cycle: str) -> bool:
        paths = CycleFiles.of(cycle)
        names = (paths.scaffold, paths.document, paths.closed, _misspelt(paths.scaffold))
        return any(os.path.lexists(self.root / name) for name in names)

    def _holds_a_scaffold(self, path: str) -> bool:
        """True if the design's front matter holds a scaffold.

        It answers even for a design that cannot be decoded, which `--all` must report and not skip.
        """
        try:
            data = files.read_bytes(self.root, path, limits.DOCUMENT_BYTES) or b""
        except InputError:
            return False
        text = files.decode_leniently(data)
        return "playback" in text and front_matter.split(text).holds_a_scaffold


def scaffold_node(file: TextFile, *, exact: bool = False) -> yaml_nodes.Node | None:
    """Parses the YAML of a scaffold, from its own file or from a design's front matter."""
    text = file.raw if exact else file.text
    if not file.path.endswith(".md"):
        return yaml_nodes.parse(file.path, text, exact=exact)
    root = yaml_nodes.parse(file.path, front_matter.split(text).yaml, exact=exact)
    return root.get("playback") if root else None


def _misspelt(path: str) -> str:
    return path.removesuffix(".yaml") + ".yml"
