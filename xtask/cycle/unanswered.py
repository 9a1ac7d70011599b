"""What a gate over all cycles would pass over in silence: work that has no playback."""

from collections.abc import Iterator, Set

from xtask.core import errors
from xtask.core.commands import command
from xtask.core.errors import InputError
from xtask.core.formats import NEWEST_FORMAT
from xtask.core.model import CycleFiles, Problem
from xtask.core.outcome import Diagnostic
from xtask.cycle.loader import CycleLoader
from xtask.history.trust import Trust
from xtask.inputs import sources
from xtask.inputs.sources import openspec
from xtask.store import codec, records
from xtask.system import files, git

_DESIGNS_NAMED = 10


def find(loader: CycleLoader) -> Iterator[Diagnostic]:
    adopted = set(loader.adopted())
    for problem in filter(None, (reused_name(loader, name) for name in sorted(adopted))):
        yield Diagnostic(problem, "gate", errors.UNMET)
    yield from (Diagnostic(problem, "warning") for problem in sources.misplaced(loader.root))
    if trust := loader.trust:
        yield from _unread_designs(loader, trust, adopted)
        yield from _lost_cycles(loader, trust, adopted)
        yield from _downgraded(loader, trust, adopted)
        return
    others = (name for name in loader.repository.cycles if name not in adopted)
    if names := [n for n in others if any(_asks(loader, path) for path in _files(loader, n))]:
        listed = ("…, " if names[_DESIGNS_NAMED:] else "") + ", ".join(names[-_DESIGNS_NAMED:])
        message = f"The gate passes over designs with questions but without a scaffold: {listed}."
        yield Diagnostic(Problem(f"{message} Run `{command('init', '--all')}`."), "warning")


def without_a_scaffold(loader: CycleLoader, paths: Set[str]) -> Iterator[tuple[str, str]]:
    """Each cycle that has no scaffold, and whose design is among the paths and asks something."""
    for name in sorted(set(loader.repository.cycles) - set(loader.adopted())):
        yield from ((name, p) for p in _files(loader, name) if p in paths and _asks(loader, p))


def reused_name(loader: CycleLoader, name: str) -> Problem | None:
    """A problem if a new change would be taken for an archived one that is closed."""
    paths = loader.repository.design_paths(name)
    if not (openspec.is_reused(paths) and loader.is_closed(name)):
        return None
    return Problem(
        "This change has the name of a closed, archived one. Rename its folder.", paths[0]
    )


def _unread_designs(loader: CycleLoader, trust: Trust, adopted: set[str]) -> Iterator[Diagnostic]:
    """The designs that ask something new, and that no cycle reads."""
    still_open = [name for name in loader.repository.cycles if not loader.is_closed(name)]
    used = {loader.design_of(name) for name in still_open if name in adopted}
    for name in still_open:
        if name in adopted and not loader.design_of(name):
            continue
        paths = _files(loader, name)
        for path in () if used.intersection(paths) else paths:
            is_old = (
                trust.has_the_same(path)
                if name in adopted
                else was_there(loader, trust, name, path)
            )
            if not is_old and _asks(loader, path):
                remedy = "remove `design`" if name in adopted else f"run `{command('init', name)}`"
                yield _unmet(f"No scaffold answers this design. The author must {remedy}.", path)


def _lost_cycles(loader: CycleLoader, trust: Trust, adopted: set[str]) -> Iterator[Diagnostic]:
    for name in (name for name in trust.cycles if name not in adopted):
        paths = CycleFiles.of(name)
        if paths.closed in trust.blobs:
            message = f"This cycle is closed at `{trust.name}`, and was deleted or renamed here."
            yield _unmet(f"{message} The author must restore it.", paths.closed)
        elif paths.receipt in trust.blobs and loader.repository.has_design(name):
            message = f"This cycle has a playback at `{trust.name}`, but only its design is left."
            yield _unmet(f"{message} The author must restore it, or delete both.", paths.folder)


def _downgraded(loader: CycleLoader, trust: Trust, adopted: set[str]) -> Iterator[Diagnostic]:
    """In an older format, a line that its seat has since signed again would count once more."""
    for name in sorted(adopted.intersection(trust.cycles)):
        path, stored = CycleFiles.of(name).receipt, records.stored_format(loader.root, name)
        file = None if stored == NEWEST_FORMAT or trust.has_the_same(path) else trust.text(path)
        if file and (trusted := codec.format_of(file) or 0) > stored:
            message = f"This cycle is in format {trusted} at `{trust.name}`, and went back here."
            remedy = f"The author must run `{command('playback', name, '--upgrade')}`."
            yield _unmet(f"{message} {remedy}", path)


def _files(loader: CycleLoader, name: str) -> list[str]:
    """The cycle's design by its name or, if none is named so, each page in its folder."""
    folder = f"docs/design/{name}"
    pages = (
        f"{folder}/{page}" for page, _ in files.entries(loader.root, folder) if page.endswith(".md")
    )
    return loader.repository.design_paths(name)[:1] or list(pages)


def _asks(loader: CycleLoader, path: str) -> bool:
    """True if a design has questions, or cannot be read and so may have."""
    try:
        file = files.read_text(loader.root, path)
        return bool(file and sources.of(path).read(loader.root, file, NEWEST_FORMAT).questions)
    except InputError:
        return True


def was_there(loader: CycleLoader, trust: Trust, name: str, path: str) -> bool:
    """True if the trusted commit has the design: at its path or under its name, or word for word
    and without a playback."""
    if path in trust.blobs or any(_is_named(old, name) for old in trust.blobs):
        return True
    blob = git.text(loader.root, "hash-object", "--", path)
    olds = [old for old, old_blob in trust.blobs.items() if old_blob == blob]
    return bool(olds) and not any(_is_named(old, cycle) for old in olds for cycle in trust.cycles)


def _is_named(path: str, cycle: str) -> bool:
    return any(
        f"/{home}/{cycle}{end}" in f"/{path}"
        for home in ("design", "changes", "specs")
        for end in ("/", ".md")
    )


def _unmet(message: str, file: str) -> Diagnostic:
    return Diagnostic(Problem(message, file), "gate", errors.UNMET)
