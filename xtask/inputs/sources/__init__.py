"""The places where designs are kept. Each is one module, to the Protocol `Source`."""

from pathlib import Path
from typing import Protocol

from xtask.core.model import Design
from xtask.inputs.sources import method, openspec, spec_kit
from xtask.system.files import TextFile


class Source(Protocol):
    def find(self, root: Path) -> dict[str, list[str]]:
        """The files that may be each cycle's design, the likeliest first."""

    def owns(self, path: str) -> bool:
        """True if a file at this path is of this source."""

    def read(self, root: Path, file: TextFile) -> Design:
        """The design, with a warning for each part that it lacks."""


# In the order in which they are searched. The first reads any file that no other owns.
SOURCES: tuple[Source, ...] = (method, openspec, spec_kit)


def of(path: str) -> Source:
    return next(source for source in reversed(SOURCES) if source.owns(path))
