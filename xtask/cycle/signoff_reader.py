"""Reads what sponsors wrote: always afresh, as one may have saved a file, but parsed once."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.core.model import PLAYBACK_FOLDER, CycleFiles, CycleState, SignedStatement
from xtask.cycle.cycle import Cycle
from xtask.inputs.repository import Repository
from xtask.inputs.signoffs import Signoffs, read_signoffs
from xtask.inputs.statements import read_statement
from xtask.judge import approvals
from xtask.system import files
from xtask.system.files import TextFile


class SignoffReader:
    def __init__(self, repository: Repository) -> None:
        self.root, self.repository = repository.root, repository
        self._signoffs: dict[str, tuple[TextFile | None, Signoffs]] = {}
        self._statements: dict[tuple[str, bytes], SignedStatement] = {}

    def read(self, cycle: Cycle) -> tuple[TextFile | None, Signoffs]:
        """The sign-off file and its reading."""
        file = files.read_text(self.root, cycle.paths.signoffs)
        known = self._signoffs.get(cycle.name)
        if known is None or known[0] != file:
            signoffs = read_signoffs(file, cycle.scaffold.sponsors, cycle.scaffold.questions)
            self._signoffs[cycle.name] = file, signoffs
        return self._signoffs[cycle.name]

    def statements(self, cycle: Cycle) -> list[SignedStatement]:
        """The cycle's statements. In an open one, those that a closed one holds are copies."""
        stored = self._stored(cycle.name)
        if not stored or cycle.state is not CycleState.OPEN:
            return stored
        return approvals.with_copies_marked(stored, self._of_closed_cycles)

    def ids_in_use(self) -> set[str]:
        """The ids of every cycle's statements."""
        return {statement_id for statement_id, _ in self._holders(self._cycles())}

    @cached_property
    def _of_closed_cycles(self) -> dict[str, str]:
        closed = (n for n in self._cycles() if os.path.lexists(self.root / CycleFiles.of(n).closed))
        return dict(self._holders(closed))

    def _cycles(self) -> list[str]:
        return [name for name, is_folder in files.entries(self.root, PLAYBACK_FOLDER) if is_folder]

    def _holders(self, cycles: Iterable[str]) -> Iterator[tuple[str, str]]:
        for name in cycles:
            # A file that cannot be read is an error of its own cycle alone.
            with suppress(InputError):
                yield from ((statement.id, name) for statement in self._stored(name))

    def _stored(self, cycle: str) -> list[SignedStatement]:
        found = []
        for path in self.repository.statement_files(cycle):
            data = files.read_bytes(self.root, path, limits.DOCUMENT_BYTES) or b""
            if (path, data) not in self._statements:
                self._statements[path, data] = read_statement(path, data)
            found.append(self._statements[path, data])
        return found
