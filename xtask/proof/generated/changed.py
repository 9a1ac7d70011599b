"""The statements that changed since the base, and their mutations.

A mutation is new if its function had none like it there. So moving or reformatting code, or editing
a comment, makes none.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from xtask.core.model import MutateSettings
from xtask.discovery.mutations import finder, statements
from xtask.discovery.mutations.finder import Mutation
from xtask.discovery.mutations.statements import Alignment, SitedStatement
from xtask.discovery.mutations.undo import Undoer
from xtask.discovery.mutations.walk import MutableFile
from xtask.languages.registry import language_of
from xtask.parsing.operators import Site
from xtask.proof.generated.sources import ChangedFiles


class Version:
    """One file, at the base or now. `prose` are its docstrings and idle commas."""

    def __init__(self, path: str, data: bytes, settings: MutateSettings) -> None:
        self.code = MutableFile(path, data, settings.skip_calls)
        self.mutations = finder.find(self.code)
        self.statements = statements.split(self.code)
        self.functions = statements.functions(self.code)
        self.prose = [*statements.prose(self.code), *_idle_commas(self.code)]
        self._idle = sorted([*self.prose, *statements.types(self.code)])

    def text_of(self, function: str) -> str:
        """Without its docstring and its types, and the signs that lead to those."""
        parts = statements.outside(self._idle, *self.functions[function])
        text = "".join(self.code.canonical.between(*part).removesuffix("->") for part in parts)
        return re.sub(r"[:;$]", "", text)

    def lines(self, span: statements.Range | None) -> range:
        first, last = (self.code.data.count(b"\n", 0, offset) for offset in span or (0, 0))
        return range(first, last + bool(span))


def _idle_commas(code: MutableFile) -> Iterator[statements.Range]:
    """Where a formatter may add one that canonical text keeps, as no bracket follows."""
    nodes = (*code.skipped, *(node for node, _ in code.nodes))
    ends = (node.children[-1] for node in nodes if node.type == "where_clause")
    return ((end.end_byte - (end.type == ","), end.end_byte) for end in ends)


class Comparison(NamedTuple):
    old: Version
    new: Version
    alignment: Alignment


class Changed(NamedTuple):
    """What is new in the chosen `sources`, in source order.

    `statements` are by path, and have one for each changed function. `reverts` each undo a whole
    function, and are only a last resort. `comparisons` are of the sources, and of deleted files.
    """

    sources: dict[str, bytes]
    mutations: list[Mutation]
    statements: dict[str, list[SitedStatement]]
    reverts: list[Mutation]
    comparisons: dict[str, Comparison]

    @property
    def lost_functions(self) -> set[str]:
        olds = {name for each in self.comparisons.values() for name in each.old.functions}
        return olds.difference(*(each.new.functions for each in self.comparisons.values()))


class _Piece(Protocol):
    @property
    def site(self) -> Site: ...
    @property
    def function(self) -> str: ...
    @property
    def key(self) -> str: ...


Piece = TypeVar("Piece", bound=_Piece)


class _Novelty(Generic[Piece]):
    """Tells new mutations, or new statements, from those that were only moved."""

    def __init__(
        self, before: Mapping[str, Sequence[Piece]], now: Mapping[str, Sequence[Piece]]
    ) -> None:
        self._before, self._now = before, now
        # What has left one file may have moved to another.
        self._departed: Counter[Hashable] = Counter()
        for path, old in before.items():
            self._departed += _count(old) - _count(now.get(path, ()))

    def new_in(self, path: str, untouched: Set[Site]) -> Iterator[Piece]:
        old, counts = _count(self._before.get(path, ())), _count(self._now[path])
        for piece in self._now[path]:
            likeness = piece.function, piece.key
            if counts[likeness] <= old[likeness] or (old[likeness] and piece.site in untouched):
                continue
            if self._departed[likeness] > 0:
                self._departed[likeness] -= 1
            else:
                yield piece


def find(root: Path, sources: ChangedFiles, settings: MutateSettings, *, undo: bool) -> Changed:
    """With `undo`, a changed statement that no operator fits gets its old text as a mutation."""
    before, now = (
        {path: Version(path, data, settings) for path, data in side.items()}
        for side in (sources.before, sources.now)
    )
    mutations = _Novelty(*({p: v.mutations for p, v in side.items()} for side in (before, now)))
    edits = _Novelty(*({p: v.statements for p, v in side.items()} for side in (before, now)))
    chosen = {path: sources.now[path] for path in sources.chosen}
    changed = Changed(chosen, [], {}, [], {})
    for path in (path for path in before if path not in (*now, *sources.left_out)):
        nothing = Version(path, b"", settings)
        changed.comparisons[path] = Comparison(before[path], nothing, Alignment(set(), {}))
    for path, version in now.items():
        old = before.get(path) or Version(path, b"", settings)
        alignment = statements.align(old.statements, version.statements)
        new = list(mutations.new_in(path, alignment.untouched))
        edited = list(edits.new_in(path, alignment.untouched))
        if path not in changed.sources:
            continue
        changed.comparisons[path] = Comparison(old, version, alignment)
        undoer = Undoer(old.code, version.code)
        if undo:
            new += _undoings(undoer, edited, alignment, {mutation.site for mutation in new})
        if language_of(path).is_switchable(root, path):
            new = [mutation._replace(switchable=True) for mutation in new]
        changed.mutations.extend(sorted(new, key=lambda mutation: (mutation.line, mutation.rank)))
        entries = _entries_of_edited_functions(old, version)
        changed.reverts.extend(
            undoer.function(first, old.functions[name], version.functions[name])
            for name, first in entries.items()
        )
        # A function may have changed in its parameters, or by what it lost.
        seen = {statement.function for statement in edited}
        changed.statements[path] = edited + [s for name, s in entries.items() if name not in seen]
    return changed


def _undoings(
    undoer: Undoer, edited: Sequence[SitedStatement], alignment: Alignment, mutated: Set[Site]
) -> Iterator[Mutation]:
    for statement in (statement for statement in edited if statement.site not in mutated):
        old = alignment.replaced.get(statement.site)
        if mutation := old and undoer.statement(old, statement):
            yield mutation


def _entries_of_edited_functions(old: Version, new: Version) -> dict[str, SitedStatement]:
    """The first statement of each function that the base had in another form."""
    first = {statement.function: statement for statement in reversed(new.statements)}
    kept = (name for name in new.functions if name in old.functions and name in first)
    return {name: first[name] for name in kept if old.text_of(name) != new.text_of(name)}


def _count(pieces: Sequence[_Piece]) -> Counter[Hashable]:
    return Counter((piece.function, piece.key) for piece in pieces)
