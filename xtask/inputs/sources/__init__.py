"""The places where designs are kept. Each is one module, to the Protocol `Source`."""

from pathlib import Path
from typing import Protocol

from xtask.core.model import Design, Problem
from xtask.inputs.sources import method, openspec, spec_kit
from xtask.system.files import TextFile


class Source(Protocol):
    def find(self, root: Path) -> dict[str, list[str]]:
        """The files that may be each cycle's design, the likeliest first."""

    def owns(self, path: str) -> bool:
        """True if a file at this path is of this source."""

    def read(self, root: Path, file: TextFile, in_format: int) -> Design:
        """The design as that format reads it, with a warning for each part that it lacks."""

    def misplaced(self, root: Path) -> list[Problem]:
        """A warning for each file that looks like a design, and stands where none is sought."""


# In the order in which they are searched. The first reads any file that no other owns.
SOURCES: tuple[Source, ...] = (method, openspec, spec_kit)


def misplaced(root: Path) -> list[Problem]:
    return [problem for source in SOURCES for problem in source.misplaced(root)]


def of(path: str) -> Source:
    return next(source for source in reversed(SOURCES) if source.owns(path))
