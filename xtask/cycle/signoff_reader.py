"""Reads what sponsors wrote: always afresh, as one may have saved a file, but parsed once."""

from contextlib import suppress

from xtask.core import limits
from xtask.core.errors import InputError
from xtask.core.model import PLAYBACK_FOLDER, SignedStatement
from xtask.cycle.cycle import Cycle
from xtask.inputs.repository import Repository
from xtask.inputs.signoffs import Signoffs, read_signoffs
from xtask.inputs.statements import read_statement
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

    def statements(self, cycle: str) -> list[SignedStatement]:
        found = []
        for path in self.repository.statement_files(cycle):
            data = files.read_bytes(self.root, path, limits.DOCUMENT_BYTES) or b""
            if (path, data) not in self._statements:
                self._statements[path, data] = read_statement(path, data)
            found.append(self._statements[path, data])
        return found

    def ids_in_use(self) -> set[str]:
        """The ids of every cycle's statements."""
        ids: set[str] = set()
        for cycle, _ in files.entries(self.root, PLAYBACK_FOLDER):
            # A file that cannot be read is an error of its own cycle alone.
            with suppress(InputError):
                ids.update(statement.id for statement in self.statements(cycle))
        return ids
