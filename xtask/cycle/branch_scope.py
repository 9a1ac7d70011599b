"""Which cycles and designs are a branch's own."""

from xtask.cycle import unanswered
from xtask.cycle.loader import CycleLoader
from xtask.history.branch import Branch


def cycles(loader: CycleLoader, branch: Branch) -> list[str]:
    """Those whose folder it changes, and those with no folder yet whose design holds a scaffold."""
    return [
        name
        for name in loader.adopted()
        if name in branch.touched_cycles
        or (name not in branch.cycles_at_base and _changes_the_design(loader, branch, name))
    ]


def new_designs(loader: CycleLoader, branch: Branch) -> list[str]:
    """Those without a scaffold that the branch adds. One that is only moved or archived is old."""
    unadopted = sorted(set(loader.repository.cycles) - set(loader.adopted()))
    return [
        name
        for name in unadopted
        if _changes_the_design(loader, branch, name)
        and not unanswered.was_there(
            loader, branch.trust, name, loader.repository.design_paths(name)[0]
        )
    ]


def _changes_the_design(loader: CycleLoader, branch: Branch, name: str) -> bool:
    return any(path in branch.change.files for path in loader.repository.design_paths(name)[:1])
