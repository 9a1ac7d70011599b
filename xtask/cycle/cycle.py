"""A cycle, as its authors wrote it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from xtask.core.formats import ClosedRecord
from xtask.core.model import CycleFiles, CycleState, Design, Problem, Scaffold
from xtask.system.files import TextFile


@dataclass(frozen=True)
class Cycle:
    """A cycle's design and scaffold. `warnings` are those of reading them.

    `format` is that of its records and its page.
    `first_seen` holds, by path, the digests of its receipt and proof when it was first read.
    A closed one was read from its `closed_record` alone.
    One that was upgraded has a `former` self: today's files, as the format that it had reads them.
    """

    name: str
    design: Design
    scaffold: Scaffold
    scaffold_file: TextFile
    warnings: tuple[Problem, ...]
    format: int
    first_seen: Mapping[str, str] = field(compare=False)
    closed_record: ClosedRecord | None = None
    former: "Cycle | None" = None

    @property
    def state(self) -> CycleState:
        return self.scaffold.state

    @property
    def paths(self) -> CycleFiles:
        return CycleFiles.of(self.name)
