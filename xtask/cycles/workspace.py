"""A repository's cycles, each with all that is written or recorded for it."""

import shlex
from functools import cached_property, partial
from pathlib import Path

from xtask.core import limits
from xtask.core.errors import InputError, Unmet, did_you_mean
from xtask.core.model import CycleFiles, Design, Playback, Problem, Proof, Receipt, Scaffold
from xtask.cycles import store
from xtask.discovery.scope import Discovery
from xtask.discovery.selectors import Scope
from xtask.document import judge, render
from xtask.evidence import receipts
from xtask.inputs.repository import Repository
from xtask.inputs.signoffs import Signoffs, read_signoffs
from xtask.system import files
from xtask.system.files import TextFile


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.repository = Repository(root)
        self.discovery = Discovery(root)

    def cycle(self, name: str) -> "Cycle":
        if file := self.repository.scaffold_file(name):
            return Cycle(self, name, file, self.repository.parse_scaffold(file))
        paths = CycleFiles.of(name)
        if self._has_generated_document(name):
            message = "This is out of date: its scaffold is gone. Restore that, or delete this."
            raise Unmet(message, paths.document)
        raise InputError(
            f"There is no scaffold yet. Run `{command('init', name)}`.", paths.scaffold
        )

    def adopted(self) -> list[str]:
        """Every cycle with a scaffold or a generated playback."""
        return [
            name
            for name in self.repository.cycles
            if self.repository.has_scaffold(name) or self._has_generated_document(name)
        ]

    def document(self, name: str) -> TextFile | None:
        return files.read_text(self.root, CycleFiles.of(name).document, limits.RECORD_BYTES)

    def marker_names(self, cycle: str) -> frozenset[str]:
        """Like a command, a marker may name its cycle by an unambiguous prefix."""
        return frozenset(self._marker_names.get(cycle, ()))

    def lost_markers(self) -> list[Problem]:
        """Those that name no cycle, as after a typo or a cycle's rename."""
        found = []
        for name in self._marker_names.get("", ()):
            candidates = self.repository.matching(name)
            hint = did_you_mean(name, self.repository.cycles) or " Correct it, or remove it."
            hint = f" It could be any of {', '.join(candidates[:5])}." if candidates else hint
            found += [
                Problem(
                    f"This marker ties nothing, as no one cycle is `{name}`.{hint}", path, each.line
                )
                for path in self.discovery.marked[name]
                for each in self.discovery.markers_in(path, frozenset([name]))
            ]
        return found

    @cached_property
    def _marker_names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in sorted(self.discovery.marked):
            found = self.repository.matching(name)
            names.setdefault(found[0] if len(found) == 1 else "", []).append(name)
        return names

    def _has_generated_document(self, name: str) -> bool:
        try:
            document = self.document(name)
        except InputError:
            return False
        return bool(document and render.is_generated(document.text))


class Cycle:
    def __init__(self, workspace: Workspace, name: str, file: TextFile, scaffold: Scaffold) -> None:
        self.workspace, self.root = workspace, workspace.root
        self.name, self.paths = name, CycleFiles.of(name)
        self.scaffold_file, self.scaffold = file, scaffold
        self.design_file, self._design_warnings = workspace.repository.design(name, scaffold)
        self._signoffs: tuple[TextFile | None, Signoffs] = None, Signoffs()

    @cached_property
    def design(self) -> Design:
        from xtask.inputs.design import read_design

        card = partial(self.workspace.repository.card, self.design_file.path)
        return read_design(self.design_file, card)

    @cached_property
    def scope(self) -> Scope:
        return self.workspace.discovery.scope(self.scaffold, self.workspace.marker_names(self.name))

    @cached_property
    def basis(self) -> dict[str, str]:
        declared = self.workspace.discovery.declared(self.scaffold, self.scope)
        return receipts.basis(self.scaffold, declared)

    def warnings(self) -> list[Problem]:
        paths = () if self.scaffold.frozen else self.scope.files
        in_tests = (
            each for path in paths for each in self.workspace.discovery.sources[path].warnings
        )
        return [*self.scaffold.warnings, *self._design_warnings, *self.design.warnings, *in_tests]

    def signoffs(self) -> tuple[TextFile | None, Signoffs]:
        """Read afresh each time: a sponsor may have saved the file a moment ago."""
        file = files.read_text(self.root, self.paths.signoffs)
        if file != self._signoffs[0]:
            self._signoffs = file, read_signoffs(file, self.scaffold.sponsors)
        return self._signoffs

    def adopt(self, design: Design, signoffs: tuple[TextFile | None, Signoffs]) -> None:
        """Takes readings that were made elsewhere, so as not to make them again."""
        self.design, self._signoffs = design, signoffs

    def document(self) -> TextFile | None:
        file = self.workspace.document(self.name)
        if file and file.raw and not render.is_generated(file.text):
            raise InputError(
                "This has no generated note, so it is somebody's own work and is never "
                "overwritten. Move it away to generate the playback.",
                file.path,
                1,
            )
        return file

    def staleness(self, receipt: Receipt) -> list[str]:
        """What has changed since the receipt was recorded."""
        if self.scaffold.frozen:
            return receipts.frozen_changes(receipt, self.scaffold)
        sources = self.workspace.discovery.sources
        return receipts.changes(receipt, self.scaffold, self.basis, self.root, sources)

    def recorded(self) -> Receipt:
        """The receipt, if it still stands for today's tests and commands."""
        receipt = store.read_receipt(self.root, self.name)
        if receipt is None and self.scaffold.frozen:
            message = (
                "A frozen cycle needs a receipt. Remove `frozen`, run it once, and put it back."
            )
            raise InputError(message, self.scaffold.file)
        if problem := self.why_unusable(receipt):
            raise Unmet([problem])
        assert receipt
        return receipts.reworded(receipt, self.scaffold)

    def why_unusable(self, receipt: Receipt | None) -> Problem | None:
        remedy = f"Run `{command('playback', self.name)}`."
        if self.scaffold.frozen:
            remedy = f"Remove `frozen`, then r{remedy[1:]}"
        if receipt is None:
            return Problem(f"Nothing is recorded yet. {remedy}", self.paths.receipt)
        if changed := self.staleness(receipt):
            listed = ", ".join(changed[:4]) + (
                f" and {len(changed) - 4} more" if changed[4:] else ""
            )
            return Problem(f"The receipt is stale: {listed} changed. {remedy}", self.paths.receipt)
        return None

    def judged(self, receipt: Receipt | None, signoffs: Signoffs, proof: Proof | None) -> Playback:
        mutated = {
            each.file: each.sha256
            if self.scaffold.frozen
            else files.content_digest(self.root, each.file)
            for each in (proof.mutants if proof else ())
        }
        entries = signoffs.entries
        return judge.judge(self.name, self.design, self.scaffold, receipt, entries, proof, mutated)

    def as_recorded(self) -> tuple[Playback, Problem | None]:
        """The cycle as it was last recorded, and why that is not to be relied on, if it is not."""
        stored = store.read_receipt(self.root, self.name)
        receipt = stored and receipts.reworded(stored, self.scaffold)
        proof = store.read_proof(self.root, self.name)
        return self.judged(receipt, self.signoffs()[1], proof), self.why_unusable(stored)


def command(name: str, cycle: str, *flags: str) -> str:
    return shlex.join(["python", "-m", "xtask", "method", name, cycle, *flags])
