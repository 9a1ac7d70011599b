"""Works out which tests each cycle runs, from its selectors and from the markers in test files."""

from functools import cached_property

from xtask.core.commands import command
from xtask.core.errors import did_you_mean
from xtask.core.model import Problem
from xtask.cycle.cycle import Cycle
from xtask.discovery.scope import Discovery
from xtask.evidence.plan import Plan
from xtask.inputs.repository import Repository
from xtask.languages.registry import is_too_new
from xtask.system.files import TextFile


class Planner:
    def __init__(self, repository: Repository, discovery: Discovery) -> None:
        self.root, self.repository, self.discovery = repository.root, repository, discovery
        self._plans: dict[tuple[str, int, TextFile], Plan] = {}

    def plan(self, cycle: Cycle) -> Plan:
        """What a run of the cycle will do."""
        key = (cycle.name, cycle.format, cycle.scaffold_file)
        if key not in self._plans:
            marker_names = frozenset(self._marker_names.get(cycle.name, ()))
            scaffold, discovery = cycle.scaffold, self.discovery.in_format(cycle.format)
            if cycle.format == 1:
                remedy = f"Run `{command('playback', cycle.name, '--upgrade')}`."
                discovery.refuse_doc_tests(scaffold, remedy)
            else:
                scaffold = discovery.with_doc_tests(scaffold)
            scaffold = discovery.with_folders(scaffold, marker_names)
            scope = discovery.scope(scaffold, marker_names)
            if any(is_too_new(path, cycle.format) for path in scope.files):
                scaffold = scaffold._replace(read_in=cycle.format)
            declared = discovery.declared(scaffold, scope)
            self._plans[key] = Plan(cycle.name, scaffold, scope, declared, cycle.format)
        return self._plans[key]

    def is_marked(self, name: str, question_id: str) -> bool:
        """True if a marker in a test file ties a test to the question."""
        names = frozenset(self._marker_names.get(name, ()))
        paths = {path for marker_name in names for path in self.discovery.marked[marker_name]}
        markers = (marker for path in paths for marker in self.discovery.markers_in(path, names))
        return question_id.casefold() in (marker.question_id.casefold() for marker in markers)

    def warnings(self, cycle: Cycle) -> list[Problem]:
        """The warnings of the cycle's own files, and of its test files."""
        paths = self.plan(cycle).scope.files if cycle.state.is_run else ()
        sources = self.discovery.in_format(cycle.format).sources
        in_tests = (warning for path in paths for warning in sources[path].warnings)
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
