"""A cycle, as its authors wrote it."""

from dataclasses import dataclass

from xtask.core.model import CycleFiles, Design, Problem, Scaffold
from xtask.system.files import TextFile


@dataclass(frozen=True)
class Cycle:
    """A cycle's design and scaffold. `warnings` are those of reading them."""

    name: str
    design: Design
    scaffold: Scaffold
    scaffold_file: TextFile
    warnings: tuple[Problem, ...]

    @property
    def paths(self) -> CycleFiles:
        return CycleFiles.of(self.name)
