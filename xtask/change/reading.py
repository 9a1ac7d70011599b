"""What can be said of a change without running anything."""

from collections.abc import Iterator
from functools import cached_property

from xtask.change import causes, roles
from xtask.change.edits import TestEdits
from xtask.core.commands import command
from xtask.core.findings import Finding
from xtask.cycle import unanswered
from xtask.cycle.workspace import Workspace
from xtask.history.branch import Branch
from xtask.history.change import cycle_of, is_a_record


class Reading:
    """`roles` says what each changed file is."""

    def __init__(self, workspace: Workspace, branch: Branch) -> None:
        self._loader, self._branch, self._change = workspace.loader, branch, branch.change
        self.roles = {
            path: roles.of(file, branch.trust.defaults.exempt, workspace.discovery)
            for path, file in self._change.files.items()
        }

    @cached_property
    def edits(self) -> TestEdits:
        return TestEdits(self._change.files, self.roles)

    def findings(self) -> list[Finding]:
        """Wherever there is one, `check` has one too, though a run may show it to be graver."""
        found = [*self.of_files(), *self.edits.findings(), *self.of_lost_tests()]
        return sorted(found, key=lambda finding: finding.order)

    def of_files(self) -> Iterator[Finding]:
        files = self._change.files
        yield from causes.merged(self._of_merged_cycles())
        if "code" in self.roles.values():
            new = {path for path, file in files.items() if file.new.exists and not file.old.exists}
            for name, path in unanswered.without_a_scaffold(self._loader, new):
                remedy = f"Run `{command('init', name)}`."
                message = f"This design comes with code, but no scaffold. {remedy}"
                yield Finding("unchecked", path, "", message)
        for path, file in files.items():
            yield from roles.unchecked(file, self.roles[path])

    def _of_merged_cycles(self) -> Iterator[tuple[str, Finding]]:
        files, message = self._change.files, "This is a file of a merged cycle."
        # What the author wrote comes first, and so stands for what was generated from it.
        for path in (*sorted(files, key=is_a_record), *self._change.records):
            if cycle_of(path) in self._branch.cycles_at_base:
                diff = files[path].shown() if path in files else []
                yield cycle_of(path), Finding("unchecked", path, "", message, diff=diff)

    def of_lost_tests(self) -> Iterator[Finding]:
        kept = {(test.path, test.name) for test in self.edits.new_tests}
        for old in self.edits.old_tests.values():
            if (old.path, old.name) not in kept and not any(self.edits.heirs(old)):
                message = "This older test was removed, and no test has all its statements."
                yield Finding(
                    "unchecked", old.path, old.name, message, diff=self.edits.diff_of(old)
                )
