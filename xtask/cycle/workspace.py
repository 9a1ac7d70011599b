"""One command's view of a repository, and its only cache."""

from pathlib import Path

from xtask.cycle.loader import CycleLoader
from xtask.cycle.planner import Planner
from xtask.cycle.signoff_reader import SignoffReader
from xtask.discovery.scope import Discovery
from xtask.history.trust import Trust
from xtask.inputs.repository import Repository
from xtask.inputs.scaffold import Builtins
from xtask.languages.registry import PARSED_EXTENSIONS, RUNNERS


class Workspace:
    """The parts that commands hand on. The gate takes its rules from the revision `trust`."""

    def __init__(
        self, root: Path, *, trust: str | None = None, rerun: str = "", upgrade: bool = False
    ) -> None:
        builtins = Builtins(PARSED_EXTENSIONS, tuple(RUNNERS))
        self.root, self.repository = root, Repository(root, builtins)
        self.discovery = Discovery(root)
        self.trust = None if trust is None else Trust(root, trust, builtins)
        self.loader = CycleLoader(self.repository, self.trust, rerun, upgrade)
        self.planner = Planner(self.repository, self.discovery)
        self.signoffs = SignoffReader(self.repository)
        self.cycle, self.plan = self.loader.cycle, self.planner.plan
