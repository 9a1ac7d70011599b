"""Reads a repository's cycles, each once, and decides the state of each."""

import os
from collections.abc import Callable
from dataclasses import replace

from xtask.core.commands import command
from xtask.core.errors import InputError, Refusal, Unmet, did_you_mean
from xtask.core.formats import NEWEST_FORMAT, Receipt
from xtask.core.model import SIGNERS_FILE, CycleFiles, CycleState, Design, Problem, Scaffold
from xtask.cycle import closed_record, merged_record
from xtask.cycle.cycle import Cycle
from xtask.history.trust import Trust
from xtask.inputs import matching
from xtask.inputs.repository import Repository
from xtask.inputs.sources.scenarios import with_steps
from xtask.store import records
from xtask.system.files import TextFile

_NO_DESIGN = Design("", (), (), ())


class CycleLoader:
    """`rerun` names a cycle to run though it is closed or frozen, as at its own commit.

    With `upgrade`, every cycle that is run is in the newest format. `is_left_alone` is true of a
    cycle whose folder is as the trunk merged it.
    """

    def __init__(
        self,
        repository: Repository,
        trust: Trust | None,
        is_left_alone: Callable[[str], bool],
        rerun: str,
        upgrade: bool,
    ) -> None:
        self.root, self.repository, self.trust = repository.root, repository, trust
        self.is_left_alone, self.rerun, self.upgrade = is_left_alone, rerun, upgrade
        self._cycles: dict[str, Cycle] = {}

    def cycle(self, name: str) -> Cycle:
        """The cycle as first read. Read it before its commands run, so a later run is noticed."""
        if name not in self._cycles:
            self._cycles[name] = self._read(name)
        return self._cycles[name]

    def adopted(self) -> list[str]:
        """Every cycle with a scaffold or a generated playback."""
        return [
            name
            for name in self.repository.cycles
            if self.repository.has_scaffold(name)
            or records.has_generated_document(self.root, name)
            or self.is_closed(name)
        ]

    def is_closed(self, name: str) -> bool:
        """True if the cycle counts as closed. Under trust, it must be so there too."""
        path = CycleFiles.of(name).closed
        has_a_record = os.path.lexists(f"{self.root}/{path}")
        return self.is_merged(name) or (has_a_record and self._stands(name, path))

    def is_merged(self, name: str) -> bool:
        """True if the cycle is closed by the trunk's having its playback."""
        is_played = self.is_left_alone(name) and (self.root / CycleFiles.of(name).receipt).exists()
        return is_played and name != self.rerun

    def is_settled(self, name: str) -> bool:
        """True of a closed cycle whose files are as they were, and whose keys still count."""
        if self.is_merged(name):
            return True
        record = records.read_closed_record(self.root, name) if self.is_closed(name) else None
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

    def design_of(self, name: str) -> str:
        """The path of the cycle's design. Empty if the cycle cannot be read."""
        try:
            return self.cycle(name).design.file
        except Refusal:
            return ""

    def with_scaffold(self, cycle: Cycle, file: TextFile) -> Cycle:
        """The cycle as it will be once its scaffold is this file."""
        scaffold = self.repository.parse_scaffold(file)._replace(state=cycle.state)
        return _matched(replace(cycle, scaffold_file=file), scaffold)

    def as_upgraded(self, cycle: Cycle, upgraded_from: int = 0) -> Cycle:
        """The cycle as the newest format reads it."""
        typed = self.repository.parse_scaffold(cycle.scaffold_file)
        return self._in_format(replace(cycle, scaffold=typed), NEWEST_FORMAT, upgraded_from)

    def idle_signers(self) -> list[Problem]:
        """The signers who are no seat of any cycle read so far, and so protect nothing."""
        scaffolds = [cycle.scaffold for cycle in self._cycles.values() if not cycle.closed_record]
        seats = {seat.casefold(): seat for scaffold in scaffolds for seat in scaffold.sponsors}
        found = []
        for seat, _, line in self.repository.signers.allowed if seats else ():
            if seat.casefold() not in seats:
                hint = did_you_mean(seat, seats.values()) or " Start the line with a seat's name."
                message = f"`{seat}` is no seat of any open cycle, so this key protects nothing."
                found.append(Problem(message + hint, SIGNERS_FILE, line))
        return found

    def _stands(self, name: str, *paths: str) -> bool:
        trusted = not self.trust or all(map(self.trust.has_the_same, paths))
        return trusted and name != self.rerun

    def _read(self, name: str) -> Cycle:
        if self.is_closed(name):
            return self._read_closed(name)
        paths = CycleFiles.of(name)
        first_seen = records.digests(self.root, name)
        scaffold_file = self.repository.scaffold_file(name)
        if scaffold_file is None:
            if records.has_generated_document(self.root, name):
                message = "This is out of date: its scaffold is gone. Restore that, or delete this."
                raise Unmet(message, paths.document)
            message = f"There is no scaffold yet. Run `{command('init', name)}`."
            raise InputError(message, paths.scaffold)
        scaffold = self.repository.parse_scaffold(scaffold_file)
        frozen_files = (scaffold.file, paths.receipt, paths.proof)
        if os.path.lexists(self.root / paths.closed):
            scaffold = scaffold._replace(state=CycleState.CLOSED_RERUN)
        elif scaffold.state is CycleState.FROZEN and not self._stands(name, *frozen_files):
            scaffold = scaffold._replace(state=CycleState.FROZEN_RERUN)
        cycle = self._in_format(
            Cycle(name, _NO_DESIGN, scaffold, scaffold_file, (), 0, first_seen),
            *records.formats_of(self.root, name, upgrade=self.upgrade and scaffold.state.is_run),
        )
        # An error in the keys' files is one of every cycle, and must stop it before it runs.
        _ = self.repository.signers
        return cycle

    def _in_format(self, unread: Cycle, in_format: int, upgraded_from: int = 0) -> Cycle:
        """The cycle with its design, from one that has only its scaffold as that was typed."""
        former = self._in_format(unread, upgraded_from) if upgraded_from else None
        design, rivals = self.repository.read_design(unread.name, unread.scaffold, in_format)
        warnings = (*unread.scaffold.warnings, *rivals, *design.warnings)
        cycle = replace(unread, design=design, warnings=warnings, format=in_format, former=former)
        return _matched(cycle, unread.scaffold)

    def _read_closed(self, name: str) -> Cycle:
        record = records.read_closed_record(self.root, name)
        if self.is_merged(name) and (receipt := records.read_receipt(self.root, name)):
            record = record or merged_record.of(self.repository, name, receipt)
            return closed_record.as_cycle(self.root, name, record, receipt)
        if record is None:
            raise InputError("This is a link to nothing. Delete it.", CycleFiles.of(name).closed)
        if problem := closed_record.why_broken(
            name, record, closed_record.digests(self.repository, name)
        ):
            raise Unmet([problem])
        receipt = records.read_receipt(self.root, name) or Receipt({}, ())
        return closed_record.as_cycle(self.root, name, record, receipt)


def _matched(cycle: Cycle, typed: Scaffold) -> Cycle:
    """The cycle with this scaffold, whose questions are matched to those of its design."""
    if cycle.format > 2:
        typed = matching.with_covers(
            typed, cycle.design, cycle.former.design if cycle.former else None
        )
    return replace(cycle, scaffold=with_steps(typed, cycle.design))
