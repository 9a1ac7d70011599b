"""What a gate over all cycles would pass over in silence: work that has no playback."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from xtask.core import errors
from xtask.core.commands import command
from xtask.core.errors import InputError
from xtask.core.model import CycleFiles, Design, Problem
from xtask.cycles.outcomes import Finding
from xtask.cycles.trust import Trust
from xtask.cycles.workspace import Workspace
from xtask.inputs.design import read_design
from xtask.system import git

_DESIGNS_NAMED = 10


def find(workspace: Workspace) -> Iterator[Finding]:
    adopted = set(workspace.adopted())
    designs = dict(_asking(workspace, adopted))
    if (trust := workspace.trust) is None:
        if names := list(designs):
            listed = ("…, " if names[_DESIGNS_NAMED:] else "") + ", ".join(names[-_DESIGNS_NAMED:])
            message = (
                f"The gate passes over designs with questions but without a scaffold: {listed}."
            )
            yield Finding(Problem(f"{message} Run `{command('init', '--all')}`."), "warning")
        return
    used = {workspace.design_of(name) for name in adopted} if designs else set()
    for name, design in designs.items():
        if design.file not in used and not _was_there(workspace, trust, name, design):
            message = "This new design has questions but no scaffold. The author must run"
            yield _unmet(f"{message} `{command('init', name)}`.", design.file)
    for name in (name for name in trust.cycles if name not in adopted):
        paths = CycleFiles.of(name)
        if paths.closed in trust.blobs:
            message = f"This cycle is closed at `{trust.name}`, and was deleted or renamed here."
            yield _unmet(f"{message} The author must restore it.", paths.closed)
        elif paths.receipt in trust.blobs and workspace.repository.has_design(name):
            message = f"This cycle has a playback at `{trust.name}`, but only its design is left."
            yield _unmet(f"{message} The author must restore it, or delete both.", paths.folder)


def _asking(workspace: Workspace, adopted: set[str]) -> Iterator[tuple[str, Design]]:
    """The designs that have questions but no scaffold."""
    repository = workspace.repository
    for name in (name for name in repository.cycles if name not in adopted):
        # A folder of notes is no design.
        with suppress(InputError):
            file, _ = repository.design(name, None)
            design = read_design(file, partial(repository.card, file.path))
            if design.questions:
                yield name, design


def _was_there(workspace: Workspace, trust: Trust, name: str, design: Design) -> bool:
    """True if the trusted commit has the design: at its path, under its name, or word for word."""
    if design.file in trust.blobs:
        return True
    if any(f"/design/{name}{end}" in path for path in trust.blobs for end in ("/", ".md")):
        return True
    return git.text(workspace.root, "hash-object", "--", design.file) in trust.blobs.values()


def _unmet(message: str, file: str) -> Finding:
    return Finding(Problem(message, file), "gate", errors.UNMET)
