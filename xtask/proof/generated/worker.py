"""One warm copy of the working tree, in which the evidence runs confined, against edited code."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial

from xtask.core.errors import Unmet
from xtask.cycle.workspace import Workspace
from xtask.evidence.plan import Plan
from xtask.evidence.session import Options
from xtask.evidence.shell import CommandFailed
from xtask.proof import checkout, links, mutants
from xtask.proof.clones import Clone
from xtask.proof.generated.confinement import Confinement
from xtask.proof.generated.runs import EditedCopy
from xtask.proof.generated.snapshot import Snapshot
from xtask.proof.mutants import Observation
from xtask.runners.warm import Warm
from xtask.system import files, process, scratch

# A mutant leaves variables unused, which `deny(warnings)` would not let build.
_CAP_LINTS = """\
#!/bin/sh
case "$*" in *--cap-lints*) exec "$@" ;; esac
exec "$@" --cap-lints=allow
"""


class Worker:
    """Takes a copy that has been installed, and in which nothing has run yet.

    `cleanup` ends its runner and removes its temporary folder.
    """

    def __init__(self, copy: Clone, plan: Plan, options: Options, cleanup: ExitStack) -> None:
        assert plan.scaffold.mutate
        self.copy, self.workspace, self._plan = copy, Workspace(copy.root), plan
        links.borrow_packages(copy.top)
        self._snapshot = Snapshot(copy.top, copy.beside("snapshot"))
        self._edited: frozenset[str] = frozenset()
        temporary = cleanup.enter_context(process.scratch_folder())
        granted = plan.scaffold.mutate.writable
        self.confinement = Confinement(copy, temporary, granted, options.caller)
        self._warm = Warm(has_setup=bool(plan.scaffold.setup))
        cleanup.callback(self._warm.close)
        wrapper = copy.beside("rustc-wrapper")
        wrapper.write_text(_CAP_LINTS)
        wrapper.chmod(0o755)
        self.options = options._replace(env={"RUSTC_WORKSPACE_WRAPPER": str(wrapper)})
        # Read now, since a file may hold both tests and code that is about to be edited.
        for path in plan.scope.files:
            self.workspace.discovery.in_format(plan.scaffold.read_in).sources[path]

    def reset(self) -> None:
        """Makes the copy as it was installed."""
        if not self._snapshot.restore(self._edited):
            self._rebuild()
        self._edited = frozenset()
        self.confinement.renew_home()

    @contextmanager
    def with_files(self, edits: Mapping[str, bytes]) -> Iterator[EditedCopy]:
        """The copy as it was installed, but for these files."""
        self.reset()
        self._edited = frozenset(map(self.copy.origin.from_top, edits))
        for path, data in edits.items():
            files.inside(self.copy.root, path).write_bytes(data)

        def is_whole() -> bool:
            needed = (self.copy.root / path for path in edits)
            return self._snapshot.has_what_is_kept() and all(path.exists() for path in needed)

        with (
            self.confinement.entered(),
            self.copy.session(self._confined_options, self.workspace) as session,
        ):
            yield EditedCopy(self._plan, session, self._warm, self.confinement, is_whole)

    def is_as(self, plan: Plan, baseline: Observation, *, confined: bool = True) -> bool:
        """True if all evidence of the unchanged code is as it was."""
        self.reset()
        options = self._confined_options if confined else self.options
        with self.confinement.entered() if confined else nullcontext():
            seen = mutants.observe(self.copy, plan, options.labelled("unchanged"))
        return mutants.same_states(seen, baseline)

    def why_not_as(self, baseline: Observation) -> str | None:
        """None if it is. Empty unless the confinement is to blame."""
        self.reset()
        with self.confinement.entered() as usage:
            if self.is_as(self._plan, baseline):
                return None
        # What a mutant left must never run unconfined.
        self._rebuild()
        is_as = partial(self.is_as, self._plan, baseline)
        is_to_blame = is_as(confined=False) and not is_as()
        return self.confinement.why_it_fails(usage.refused) if is_to_blame else ""

    @property
    def _confined_options(self) -> Options:
        variables, options = self.confinement.variables, self.options
        home = {"HOME": variables["HOME"]} if variables else {}
        env = {**variables, **(options.env or {})}
        return options._replace(caller={**options.caller, **home}, env=env)

    def _rebuild(self) -> None:
        copy, plan = self.copy, self._plan
        self._warm.close()
        for folder in (copy.top, links.builds_of(copy.top), copy.beside("snapshot")):
            scratch.remove(folder)
        checkout.of_working_tree(copy.origin.stand_in or copy.origin.top, copy.top)
        copy.root.mkdir(parents=True, exist_ok=True)
        try:
            copy.install(plan.cycle, plan.scaffold, self.options)
        except CommandFailed as failure:
            message = f"A mutant destroyed its copy, and in a new one the install failed: {failure}"
            raise Unmet(message, plan.scaffold.file) from None
        links.borrow_packages(copy.top)
        self._snapshot = Snapshot(copy.top, copy.beside("snapshot"))
