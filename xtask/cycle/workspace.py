"""Reads a repository's cycles, and remembers what is costly to work out."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from xtask.core import limits
from xtask.core.commands import command
from xtask.core.errors import InputError, Refusal, Unmet, did_you_mean
from xtask.core.formats import NEWEST_FORMAT, Receipt
from xtask.core.model import SIGNERS_FILE, CycleFiles, Problem, Statement
from xtask.cycle import closed_record
from xtask.cycle.cycle import Cycle
from xtask.discovery.scope import Discovery
from xtask.evidence.plan import Plan
from xtask.history.trust import Trust
from xtask.inputs.repository import Repository
from xtask.inputs.scaffold import Builtins
from xtask.inputs.signoffs import Signoffs, read_signoffs
from xtask.inputs.sources.scenarios import with_steps
from xtask.inputs.statements import read_statement
from xtask.languages.registry import PARSED_EXTENSIONS
from xtask.runners import RUNNERS
from xtask.store import records
from xtask.system import files
from xtask.system.files import TextFile


class Workspace:
    """One command's view of a repository, and its only cache."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.repository = Repository(root, Builtins(PARSED_EXTENSIONS, tuple(RUNNERS)))
        self.discovery = Discovery(root)
        self._cycles: dict[str, Cycle] = {}
        self._plans: dict[tuple[str, int, TextFile], Plan] = {}
        self._signoffs: dict[str, tuple[TextFile | None, Signoffs]] = {}
        self._statements: dict[tuple[str, bytes], Statement] = {}
        self._thawed: set[str] = set()
        self.trust: Trust | None = None

    def trust_in(self, revision: str | None) -> None:
        """From now on the gate takes its rules from this revision, if one is given."""
        if revision is not None:
            self.trust = Trust(self.root, revision, self.repository.builtins)

    def cycle(self, name: str) -> Cycle:
        """The cycle as first read. Read it before its commands run, so a later run is noticed."""
        if name not in self._cycles:
            self._cycles[name] = self._read(name)
        return self._cycles[name]

    def thaw(self, name: str) -> None:
        """From now on the cycle is run like any other, even if it is closed or frozen."""
        self._thawed.add(name)
        self._cycles.pop(name, None)

    def is_of_the_past(self, cycle: Cycle) -> bool:
        """True of a closed or frozen cycle, also while it is run at its own commit."""
        return cycle.scaffold.frozen or bool(cycle.scaffold.sealed and cycle.name in self._thawed)

    def is_closed(self, name: str) -> bool:
        """True if the cycle counts as closed. Under trust, it must be so there too."""
        path = CycleFiles.of(name).closed
        return os.path.lexists(f"{self.root}/{path}") and self._stands(name, path)

    def is_settled(self, name: str) -> bool:
        """True of a closed cycle whose files are as they were, and whose keys still count."""
        record = records.read_closure(self.root, name) if self.is_closed(name) else None
        if record is None:
            return False
        now = closed_record.digests(self.repository, name)
        revoked = (self.trust or self.repository).signers.revoked
        merged = self.trust.statement_files(name) if self.trust else ()
        return (
            now == {pin.path: pin.sha256 for pin in record.files}
            and revoked.isdisjoint(used.key for used in record.keys)
            and all(os.path.exists(self.root / path) for path in merged)
        )

    def is_marked(self, name: str, question_id: str) -> bool:
        """True if a marker in a test file ties a test to the question."""
        names = frozenset(self._marker_names.get(name, ()))
        paths = {path for own in names for path in self.discovery.marked[own]}
        markers = (marker for path in paths for marker in self.discovery.markers_in(path, names))
        return question_id.casefold() in (marker.question_id.casefold() for marker in markers)

    def design_of(self, name: str) -> str:
        """The path of the cycle's design. Empty if the cycle cannot be read."""
        try:
            return self.cycle(name).design.file
        except Refusal:
            return ""

    def _stands(self, name: str, *paths: str) -> bool:
        trusted = not self.trust or all(map(self.trust.has_the_same, paths))
        return trusted and name not in self._thawed

    def _read_closed(self, name: str) -> Cycle:
        record = records.read_closure(self.root, name)
        if record is None:
            raise InputError("This is a link to nothing. Delete it.", CycleFiles.of(name).closed)
        if problem := closed_record.why_broken(
            name, record, closed_record.digests(self.repository, name)
        ):
            raise Unmet([problem])
        receipt = records.read_receipt(self.root, name) or Receipt({}, ())
        return closed_record.as_cycle(self.root, name, record, receipt)

    def _read(self, name: str, in_format: int = 0) -> Cycle:
        if self.is_closed(name):
            return self._read_closed(name)
        paths = CycleFiles.of(name)
        first_seen = records.digests(self.root, name)
        scaffold_file = self.repository.scaffold_file(name)
        if scaffold_file is None:
            raise self._no_scaffold(name)
        scaffold = self.repository.parse_scaffold(scaffold_file)
        if os.path.lexists(self.root / paths.closed):
            scaffold = scaffold._replace(frozen=False, sealed="closed")
        elif scaffold.frozen and not self._stands(name, scaffold.file, paths.receipt, paths.proof):
            scaffold = scaffold._replace(frozen=False)
        stored = in_format or records.stored_format(self.root, name)
        design, rivals = self.repository.read_design(name, scaffold, as_format_1=stored == 1)
        scaffold = with_steps(scaffold, design)
        warnings = (*scaffold.warnings, *rivals, *design.warnings)
        # An error in the keys' files is one of every cycle, and must stop it before it runs.
        _ = self.repository.signers
        return Cycle(name, design, scaffold, scaffold_file, warnings, stored, first_seen)

    def upgrade(self, name: str) -> None:
        """From now on the cycle is in the newest format, unless it is frozen."""
        if not (cycle := self.cycle(name)).scaffold.frozen:
            self._cycles[name] = replace(
                self._read(name, NEWEST_FORMAT), first_seen=cycle.first_seen
            )

    def with_scaffold(self, cycle: Cycle, file: TextFile) -> Cycle:
        """The cycle as it will be once its scaffold is this file."""
        scaffold = with_steps(self.repository.parse_scaffold(file), cycle.design)
        scaffold = scaffold._replace(frozen=cycle.scaffold.frozen, sealed=cycle.scaffold.sealed)
        return replace(cycle, scaffold=scaffold, scaffold_file=file)

    def adopted(self) -> list[str]:
        """Every cycle with a scaffold or a generated playback."""
        return [
            name
            for name in self.repository.cycles
            if self.repository.has_scaffold(name)
            or records.has_generated_document(self.root, name)
            or self.is_closed(name)
        ]

    def plan(self, cycle: Cycle) -> Plan:
        """What a run of the cycle will do."""
        key = (cycle.name, cycle.format, cycle.scaffold_file)
        if key not in self._plans:
            marker_names = frozenset(self._marker_names.get(cycle.name, ()))
            scaffold = cycle.scaffold
            if cycle.format == 1:
                remedy = f"Run `{command('playback', cycle.name, '--upgrade')}`."
                self.discovery.refuse_doc_tests(scaffold, remedy)
            else:
                scaffold = self.discovery.with_doc_tests(scaffold)
            scaffold = self.discovery.with_folders(scaffold, marker_names)
            scope = self.discovery.scope(scaffold, marker_names)
            declared = self.discovery.declared(scaffold, scope)
            self._plans[key] = Plan(cycle.name, scaffold, scope, declared)
        return self._plans[key]

    def signoffs(self, cycle: Cycle) -> tuple[TextFile | None, Signoffs]:
        """The sign-off file and its reading. It is read afresh: a sponsor may have saved it."""
        file = files.read_text(self.root, cycle.paths.signoffs)
        known = self._signoffs.get(cycle.name)
        if known is None or known[0] != file:
            signoffs = read_signoffs(file, cycle.scaffold.sponsors, cycle.scaffold.questions)
            self._signoffs[cycle.name] = file, signoffs
        return self._signoffs[cycle.name]

    def statements(self, cycle: str) -> list[Statement]:
        """The cycle's signed statements, read afresh. Each is verified once."""
        found = []
        for path in self.repository.statement_files(cycle):
            data = files.read_bytes(self.root, path, limits.DOCUMENT_BYTES) or b""
            if (path, data) not in self._statements:
                self._statements[path, data] = read_statement(path, data)
            found.append(self._statements[path, data])
        return found

    def idle_signers(self) -> list[Problem]:
        """The signers who are no seat of any cycle read so far, and so protect nothing."""
        scaffolds = [cycle.scaffold for cycle in self._cycles.values() if not cycle.closure]
        seats = {seat.casefold(): seat for scaffold in scaffolds for seat in scaffold.sponsors}
        return [
            Problem(
                f"`{signer.seat}` is no seat of any open cycle, so this key protects nothing."
                + (
                    did_you_mean(signer.seat, seats.values())
                    or " Start the line with a seat's name."
                ),
                SIGNERS_FILE,
                signer.line,
            )
            for signer in (self.repository.signers.allowed if seats else ())
            if signer.seat.casefold() not in seats
        ]

    def warnings(self, cycle: Cycle) -> list[Problem]:
        """The warnings of the cycle's own files, and of its test files."""
        paths = () if cycle.scaffold.frozen else self.plan(cycle).scope.files
        in_tests = (warning for path in paths for warning in self.discovery.sources[path].warnings)
        return [*cycle.warnings, *in_tests]

    def lost_markers(self) -> list[Problem]:
        """The markers that name no cycle, as after a typo or a cycle's rename."""
        found = []
        for name in self._marker_names.get("", ()):
            hint = did_you_mean(name, self.repository.cycles) or " Correct it, or remove it."
            if candidates := self.repository.matching(name):
                hint = f" It could be any of {', '.join(candidates[:5])}."
            message = f"This marker ties nothing, as no one cycle is `{name}`.{hint}"
            found += [
                Problem(message, path, marker.line)
                for path in self.discovery.marked[name]
                for marker in self.discovery.markers_in(path, frozenset([name]))
            ]
        return found

    @cached_property
    def _marker_names(self) -> dict[str, list[str]]:
        """The names that markers give each cycle, such as a prefix. Under "" stand all others."""
        names: dict[str, list[str]] = {}
        for name in sorted(self.discovery.marked):
            found = self.repository.matching(name)
            names.setdefault(found[0] if len(found) == 1 else "", []).append(name)
        return names

    def _no_scaffold(self, name: str) -> Exception:
        paths = CycleFiles.of(name)
        if records.has_generated_document(self.root, name):
            message = "This is out of date: its scaffold is gone. Restore that, or delete this."
            return Unmet(message, paths.document)
        return InputError(
            f"There is no scaffold yet. Run `{command('init', name)}`.", paths.scaffold
        )
