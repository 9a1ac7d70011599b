"""What a proof stores of the witnesses at the base: the same on every machine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from xtask.core import digest
from xtask.core.formats import Output, WitnessRecord
from xtask.core.model import Scaffold
from xtask.cycle.workspace import Workspace
from xtask.evidence import traces
from xtask.evidence.session import Options, Session
from xtask.evidence.shell import Portable, Shell
from xtask.proof.clones import Clone
from xtask.system import process
from xtask.system.scratch import Scratch


class BaseSession(Session):
    """A session that also keeps each witness's output in its portable form."""

    def __init__(self, clone: Clone, options: Options, scratch: Scratch) -> None:
        super().__init__(Workspace(clone.root).discovery, clone.redirected(options), scratch)
        paths = {str(clone.top.parent): "<tmp>", str(clone.top): "<top>", str(clone.root): "<root>"}
        self._portable = Portable(paths, {})

    def shell(self, cycle: str, scaffold: Scaffold) -> Shell:
        return super().shell(cycle, scaffold)._replace(portable=self._portable)

    def to_store(
        self,
        printed: Sequence[WitnessRecord],
        now: Sequence[WitnessRecord],
        stored: Sequence[WitnessRecord],
    ) -> tuple[WitnessRecord, ...]:
        """A question's witnesses for its proof, given today's and those of a proof to check."""
        records = []
        for index, witness in enumerate(printed):
            output = witness.output
            # Output that is also today's stays as the receipt has it, and so reads as the same.
            if output and output not in _output_at(now, index):
                portable = self._portable.outputs[output]
                kept = (
                    old
                    for old in _output_at(stored, index)
                    if old == output or _comes_to(old, portable)
                )
                output = next(kept, portable)
            records.append(replace(witness, output=output, detail=""))
        return tuple(records)


@contextmanager
def open_session(clone: Clone, options: Options) -> Iterator[BaseSession]:
    with process.scratch_folder() as folder:
        yield BaseSession(clone, options, Scratch(folder))


def _output_at(witnesses: Sequence[WitnessRecord], index: int) -> list[Output]:
    return [witness.output for witness in witnesses[index : index + 1] if witness.output]


def _comes_to(stored: Output, portable: Output) -> bool:
    """True if output that was stored whole differs only by a runtime's internals."""
    text = "".join(f"{line}\n" for line in stored.lines)
    is_whole = digest.of_text(text) == stored.sha256
    return is_whole and digest.of_text(traces.without_internals(text)) == portable.sha256
