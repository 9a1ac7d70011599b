"""One command's view of a repository, and its only cache."""

from collections.abc import Callable
from pathlib import Path

from xtask.cycle.loader import CycleLoader
from xtask.cycle.planner import Planner
from xtask.cycle.signoff_reader import SignoffReader
from xtask.discovery.scope import Discovery
from xtask.history import trunk
from xtask.history.branch import Branch
from xtask.history.trust import Trust
from xtask.inputs.repository import Repository
from xtask.inputs.scaffold import Builtins
from xtask.languages.registry import PARSED_EXTENSIONS, RUNNERS


def repository_at(root: Path) -> Repository:
    return Repository(root, Builtins(PARSED_EXTENSIONS, tuple(RUNNERS)))


class Workspace:
    """The parts that commands hand on. The gate takes its rules from `trust`.

    With a `branch`, a cycle that the trunk has merged is a record. A copy of the repository has
    no branch, and is told which cycles are `merged`.
    """

    def __init__(
        self,
        root: Path,
        *,
        trust: Trust | None = None,
        branch: Branch | None = None,
        merged: Callable[[str], bool] = lambda _: False,
        rerun: str = "",
        upgrade: bool = False,
    ) -> None:
        self.root, self.repository = root, repository_at(root)
        self.discovery = Discovery(root)
        self.trust, self.branch = trust, branch
        is_merged = branch.leaves_alone if branch else merged
        self.loader = CycleLoader(self.repository, trust, is_merged, rerun, upgrade)
        self.planner = Planner(self.repository, self.discovery)
        self.signoffs = SignoffReader(self.repository)
        self.cycle, self.plan = self.loader.cycle, self.planner.plan

    @classmethod
    def of_checkout(
        cls, root: Path, *, trusted: str | None, upgrade: bool, needs_a_branch: bool
    ) -> "Workspace":
        """The user's own. It has a branch where the key `trunk` is set, or a command needs one."""
        repository = repository_at(root)
        trust = None if trusted is None else Trust(repository, trusted)
        # An author who adds the key does not thereby change what a trusted gate passes over.
        if not (needs_a_branch or (trust.defaults.trunk if trust else repository.trunk)):
            return cls(root, trust=trust, upgrade=upgrade)
        found = trunk.find(root, trusted or "", repository.trunk)
        trust = trust or Trust(repository, found.revision)
        return cls(root, trust=trust, branch=Branch(root, found, trust), upgrade=upgrade)
