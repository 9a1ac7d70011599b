"""Runs what it takes to judge a change, in copies, and keeps what was found if time runs out."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from xtask.change import causes, residue, suite, trunk_tests
from xtask.change.edits import TestEdits
from xtask.change.mutating import Observations, Workers
from xtask.change.roles import Role
from xtask.change.stages import Tests
from xtask.change.suite import Results
from xtask.change.vouching import Verdicts
from xtask.core.errors import InputError, OverBudget, Refusal, Unmet
from xtask.core.findings import Finding, Note
from xtask.core.model import Scaffold
from xtask.core.words import plural
from xtask.cycle.workspace import Workspace
from xtask.discovery import doc_tests
from xtask.discovery.source import normalised
from xtask.evidence.session import Options
from xtask.evidence.shell import CommandFailed
from xtask.history.diff import FileChange
from xtask.languages.registry import language_of
from xtask.parsing.declarations import DOC
from xtask.proof import clones, red
from xtask.proof.budget import Budget
from xtask.proof.clones import Clone, Origin
from xtask.proof.generated import changed, sources
from xtask.proof.generated.worker import Worker
from xtask.runners.base import Shortcuts

# The share of the budget that tests may take which name no changed module.
_SHARE_OF_FAR_TESTS = 0.35


class Subject(NamedTuple):
    """A change since `base`. The `scaffold` has the branch's settings, and cites nothing."""

    origin: Origin
    base: str
    files: Mapping[str, FileChange]
    roles: Mapping[str, Role]
    scaffold: Scaffold
    trunks_scaffold: Scaffold

    def having(self, role: Role) -> dict[str, FileChange]:
        return {path: file for path, file in self.files.items() if self.roles[path] == role}


class Examination:
    """`caused` are the findings about tests, each with its cause."""

    def __init__(
        self, workspace: Workspace, subject: Subject, budget: Budget, jobs: int | None
    ) -> None:
        self._discovery, self._subject = workspace.discovery, subject
        self._budget, self._options, self._jobs = budget, budget.options, jobs
        self.caused: list[tuple[object, Finding]] = []
        self.findings: list[Finding] = []
        self.notes: list[Note] = []
        self._edits = TestEdits(subject.files, subject.roles)
        assert subject.scaffold.mutate
        code = subject.having("code")
        before = {path: normalised(file.old.data) for path, file in code.items() if file.old.exists}
        now = {path: normalised(file.new.data) for path, file in code.items() if file.new.exists}
        self._sources = sources.among(workspace.root, before, now, subject.scaffold.mutate)
        self._change = changed.find(
            subject.origin.root, self._sources, subject.scaffold.mutate, undo=True
        )
        self._seen = Observations(self._change)
        self._keys: list[str] = []
        self._unseen: dict[str, str] = {}

    @property
    def mutants(self) -> Counter[str]:
        """How many had each fate."""
        return Counter(mutant.status for mutant in self._seen.mutants.values())

    def run(self, *, may_lack_tests: bool) -> None:
        """Where a sponsor can approve a change, it `may_lack_tests`."""
        stopped = ""
        try:
            if self._needs_a_run():
                self._find_tests(Unmet if may_lack_tests else NoTests)
                with self._budget.enforced(), ExitStack() as cleanup:
                    self._run(cleanup)
        except OverBudget:
            stopped = f"The budget {self._budget.ran_out}."
            self.findings.append(Finding("unchecked", "", "", f"{stopped} Raise `--budget`."))
        except Unmet as error:
            stopped = error.problems[0].message.partition("\n")[0]
            self.findings.append(Finding("unchecked", "", "", error.problems[0].message))
        self._judge_the_test_code()
        self._judge_the_code(stopped)

    def _needs_a_run(self) -> bool:
        inert = {"exempt", "cycle", "policy"}
        others = (path for path, role in self._subject.roles.items() if role not in inert)
        return not all(map(self.is_inert, others))

    def is_inert(self, path: str) -> bool:
        """True of a file of code in which only comments and layout changed."""
        return self._is_only_layout(path) and not self._has_other_tests(path)

    def _is_only_layout(self, path: str) -> bool:
        comparison = self._change.comparisons.get(path)
        return bool(comparison and residue.is_only_layout(comparison.old, comparison.new))

    def _has_other_tests(self, path: str) -> bool:
        is_written = any(test.path == path for test in self._edits.written)
        sides = self._subject.files[path][1:3] if language_of(path).doc_tests else ()
        read = (doc_tests.read(path, normalised(side.data)).declarations for side in sides)
        examples = {tuple(example.fingerprint for example in each) for each in read}
        return is_written or path in self._edits.edited_files or len(examples) > 1

    def _find_tests(self, refusal: type[Refusal]) -> None:
        self._keys = suite.test_files(self._discovery, self._subject.scaffold)
        if not self._keys and not self._edits.old_tests:
            raise refusal(
                "No test was found, so nothing can vouch for this change. Add tests for a runner "
                "that is built in, or give yours under `runners` in docs/method/playback.yaml."
            )

    def _run(self, cleanup: ExitStack) -> None:
        subject, options, keys = self._subject, self._options, self._keys
        options.progress("copying the working tree")
        began = time.monotonic()
        copy = cleanup.enter_context(clones.of_working_tree(subject.origin))
        _install(copy, subject.scaffold, options)
        worker = Worker(copy, suite.plan_of(subject.scaffold, keys), options, cleanup)
        branch = Results(copy, subject.scaffold, options)
        near = suite.nearest_first(self._discovery, keys, subject.files)
        self._run_on_the_branch(branch, near)
        workers = Workers(self._jobs, options.jobs, time.monotonic() - began)
        cross = self._compare_with_the_trunk(branch, near)
        self._require_a_red_test(branch)
        self.caused += self._idle_tests(branch)
        passing = [
            key for key in branch.files if any(t.status == "pass" for t in branch.tests(key))
        ]
        new = trunk_tests.new_cases(branch, cross, self._edits)
        first = Tests(branch, [key for key in near if key in passing], new, blindly=True)
        # Each mutant on each test in a browser would take all of the budget.
        rest = Tests(branch, [key for key in passing if key not in near], new, blindly=False)
        for tests in (first, rest):
            self._seen.add_tests(worker, tests, workers)

    def _run_on_the_branch(self, branch: Results, near: Sequence[str]) -> None:
        branch.run(near)
        try:
            with self._budget.share(_SHARE_OF_FAR_TESTS):
                branch.run(self._keys)
        except OverBudget:
            left = [key for key in self._keys if key not in {*branch.files, *branch.unrunnable}]
            why = f"The budget left {plural(len(left), 'file')} of tests unrun"
            self._unseen |= dict.fromkeys(left, f"{why}.")
            message = f"{why}, such as this. Raise `--budget`."
            self.findings.append(Finding("unchecked", left[0].removesuffix(DOC), "", message))
        if branch.unrunnable and not branch.files:
            key, reason = next(iter(branch.unrunnable.items()))
            raise NoTests(reason, key.removesuffix(DOC))
        self._report_unrunnable(branch)
        for key in (key for key, tested in branch.files.items() if tested.report.out_of_sight):
            self._unseen[key] = "Tests may run it in a browser, where no probe reports."

    def _report_unrunnable(self, branch: Results) -> None:
        languages = {language_of(path) for path in self._subject.files}
        reasons = dict(branch.unrunnable)
        for key, tested in branch.files.items():
            if tested.report.left_out and key in self._subject.files:
                reasons[key] = tested.report.detail
        for reason in dict.fromkeys(reasons.values()):
            paths = [key.removesuffix(DOC) for key in reasons if reasons[key] == reason]
            message = f"{plural(len(paths), 'file')} of tests could not be run. {reason}"
            if languages.isdisjoint(map(language_of, paths)):
                self.notes.append(Note(message, paths[0]))
            else:
                self.findings.append(Finding("unchecked", paths[0], "", message))
        self._unseen |= dict.fromkeys(
            branch.unrunnable, "Some tests that may run it could not be run."
        )

    def _idle_tests(self, branch: Results) -> Iterator[tuple[object, Finding]]:
        """The new tests that neither pass nor fail."""
        old_names = {test.name for test in self._edits.old_tests.values()}
        for test in (test for test in self._edits.written if test.name not in old_names):
            line = test.declaration.line
            states = {case.status for case in branch.tests(test.path) if case.line == line}
            if states and states <= {"skipped", "not-run"}:
                diff = self._subject.files[test.path].shown(range(0), test.piece.lines)
                message = "This new test does not run."
                yield message, Finding("unchecked", test.path, test.name, message, line, diff)

    def _compare_with_the_trunk(self, branch: Results, near: Sequence[str]) -> Results | None:
        """Returns how the trunk's tests fared on the branch's code, if any had to run."""
        subject, options = self._subject, self._options
        gone = {test.path for test in self._edits.old_tests.values()} - set(self._keys)
        new = {path for path, file in subject.files.items() if not file.old.exists}
        trunks = {key for key in branch.files if key.removesuffix(DOC) not in new} | gone
        is_any_off = any(t.status != "pass" for key in branch.files for t in branch.tests(key))
        wanted = trunk_tests.crossing(
            subject.files, subject.roles, self._edits, sorted(trunks), is_any_off
        )
        # Cases that are made from the code vanish with it, and no edit to a test shows that.
        made = [key for key in near if key in trunks and self._makes_cases(key)]
        if not (wanted.tests or is_any_off or made):
            return None
        with clones.at_commit(subject.origin, subject.base) as base, ExitStack() as cleanup:
            scaffold, cross = subject.trunks_scaffold, None
            _install(base, scaffold, options)
            if wanted.tests:
                labelled = options.labelled("the trunk's tests")
                cross = cleanup.enter_context(
                    trunk_tests.crossed(subject.origin, base, scaffold, wanted, labelled)
                )
            sparing = options._replace(shortcuts=trunk_tests.sparing(branch, cross))
            before = Results(base, scaffold, sparing.labelled("at the base"))
            doubted = sorted({*trunk_tests.in_doubt(branch, cross, trunks), *made})
            before.run(key for key in doubted if (base.root / key.removesuffix(DOC)).is_file())
            for results in filter(None, (branch, cross)):
                results.repeat(trunk_tests.newly_failing(results, before))
            lost = causes.lost_names(subject.having("code"))
            comparison = trunk_tests.Comparison(branch, before, cross, self._edits, lost)
            self.caused += comparison.findings(gone)
            self.notes += comparison.notes()
        return cross

    def _makes_cases(self, key: str) -> bool:
        declarations = self._discovery.sources[key].declarations
        return bool(self._change.comparisons) and any(d.repeats or d.dynamic for d in declarations)

    def _require_a_red_test(self, branch: Results) -> None:
        """Where code changed and tests were added, one of those must need the change."""
        old_names = {test.name for test in self._edits.old_tests.values()}
        written = [test for test in self._edits.written if test.path in branch.files]
        added = [test for test in written if test.name not in old_names]
        is_edited = self._change.mutations or any(self._change.statements.values())
        if not (added and is_edited) or self.caused:
            return
        keys = [key for key in branch.files if key in self._subject.files]
        plan, seen = branch.observation(keys)
        shortcuts = {key: Shortcuts(stop_at=branch.passing(key)) for key in keys}
        options = self._options._replace(shortcuts=shortcuts).labelled("without the change")
        [proof], *_ = red.at_base(branch.copy, plan, seen.receipt, self._subject.base, options)
        pairs = zip(seen.tests(suite.NAME), proof.tests, strict=True)
        states = {before.red for now, before in pairs if now.status == "pass"}
        if states == {"already-green"}:
            first, count = added[0], plural(len(added), "test")
            message = f"The branch adds {count}, and all pass without its change to the code."
            diff = self._subject.files[first.path].shown(range(0), first.piece.lines)
            line = first.declaration.line
            self.findings.append(Finding("unproven", first.path, first.name, message, line, diff))

    def _judge_the_code(self, stopped: str) -> None:
        files = self._subject.files
        unsure = {
            path: why for path in self._change.sources if (why := stopped or self._why_unsure(path))
        }
        verdicts = Verdicts(self._seen, files, unsure)
        found = list(verdicts.findings())
        self.notes += verdicts.notes()
        is_broken = any(finding.kind == "broken" for _, finding in self.caused)
        found += (f for f in residue.findings(self._change, files) if not (is_broken and f.name))
        if not is_broken:
            found += residue.of_imports(self._change, files)
            found += residue.of_guards(self._change, files)
        found += self._unaccounted({finding.file for finding in found})
        for finding in found:
            is_general = finding.message in unsure.values() if finding.name else not finding.line
            function = finding.name if finding.is_against_the_author else ""
            cause = "" if is_general else finding.file, finding.message, function
            self.caused.append((cause, finding))

    def _why_unsure(self, path: str) -> str:
        for key, why in self._unseen.items():
            if language_of(key.removesuffix(DOC)) is language_of(path):
                return why
        if names := self._seen.unconfined:
            return f"Tests such as `{names[0]}` may run it, but fail with probes or in a sandbox."
        if any(finding.kind == "failing" for _, finding in self.caused):
            return "Tests that may run it are failing."
        if self._seen.is_loaded is False and self._is_built(path):
            return "No test loads it. They may run a build of it, which `check` does not renew."
        return ""

    def _is_built(self, path: str) -> bool:
        root = self._subject.origin.root
        folders = (root / path).parents
        return any((folder / "dist").is_dir() for folder in folders if folder.is_relative_to(root))

    def _unaccounted(self, accused: set[str]) -> Iterator[Finding]:
        mutated = {mutation.file for mutation in self._change.mutations}
        for path, file in self._subject.having("code").items():
            is_probed = self._change.statements.get(path) or path in mutated
            if path in self._sources.left_out:
                message = "This gets no mutant: it is generated or built, or not under `files`."
            elif path in accused or is_probed or self._is_only_layout(path):
                continue
            elif twin := self._moved(file):
                if file.new.exists:
                    yield Finding(
                        "unchecked", path, "", f"This was moved from {twin}.", others=[(twin, "")]
                    )
                continue
            elif not file.new.exists:
                message = "This file was deleted."
            else:
                message = "Only imports, types, declarations or the order of code changed here."
            yield Finding("unchecked", path, "", message, None, file.shown())

    def _moved(self, file: FileChange) -> str:
        """The path that the file came from, or went to, unchanged."""
        others = self._subject.files.values()
        return next((each.path for each in others if (each.new, each.old) == file[1:3]), "")

    def _judge_the_test_code(self) -> None:
        """An edit that a graver finding shows is no second finding."""
        graver = {(f.file, f.name.partition("[")[0]) for _, f in self.caused}
        files = {file for file, _ in graver}
        for finding in self._edits.findings():
            if (finding.file, finding.name) not in graver and (
                finding.name or finding.file not in files
            ):
                self.caused.append(((finding.file, finding.message), finding))


class NoTests(InputError):
    """There are none, or none can be run."""


def _install(copy: Clone, scaffold: Scaffold, options: Options) -> None:
    try:
        copy.install(suite.NAME, scaffold, options)
    except CommandFailed as failure:
        raise InputError(f"In a copy, the `install` failed. Mend it: {failure}") from None
