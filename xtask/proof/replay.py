"""Repeats a playback from committed files alone."""

import platform
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from xtask import __version__
from xtask.core import digest
from xtask.core.errors import InputError, Unmet
from xtask.core.model import Change, Playback, Problem, Receipt
from xtask.cycles import pipeline, publish, store
from xtask.cycles.workspace import Cycle, Workspace
from xtask.document import changes, judge
from xtask.evidence import environment, receipts
from xtask.evidence.session import Options
from xtask.proof import clones, guards
from xtask.proof.clones import Clone, Origin
from xtask.system import git, process

_TOOLS = {
    "cargo": r"\.rs\b|\bcargo\b",
    "rustc": r"\.rs\b|\bcargo\b",
    "node": r"\.[cm]?[jt]sx?\b|\bn(ode|p[mx])\b",
}


class Replayed(NamedTuple):
    """It passed if there are no `failures`. `run` is the last one made."""

    cycle: str
    commit: str
    time: str
    base: str = ""
    diff_digest: str = ""
    tools: tuple[tuple[str, str], ...] = ()
    runs: int = 0
    failures: tuple[Change, ...] = ()
    warnings: tuple[Problem, ...] = ()
    frozen: bool = False
    run: pipeline.Run | None = None
    playback: Playback | None = None


def commit_to_replay(origin: Origin, revision: str | None) -> str:
    commit = origin.commit(revision or "HEAD", "The revision")
    if revision is None and (changed := _changed_files(origin.top)):
        raise InputError(
            f"There are uncommitted changes, as to {origin.from_root(changed[0])}, and a replay "
            "would not see them. Commit or stash them, or give `--rev HEAD`."
        )
    return commit


def started(name: str, commit: str) -> Replayed:
    return Replayed(name, commit, time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))


def replay(
    origin: Origin, commit: str, name: str, options: Options, *, runs: int, base: str | None
) -> Replayed:
    environment.refuse_recursion(origin.top / origin.prefix, name)
    options.progress(f"{name}: cloning {commit[:12]}")
    with clones.at_commit(origin, commit) as clone:
        cycle = Workspace(clone.root).cycle(name)
        result = started(name, commit)
        if cycle.scaffold.frozen:
            _, draft = pipeline.playback(cycle, None, write=False)
            failures = tuple(_differences(cycle, None, draft))
            return result._replace(frozen=True, failures=failures, playback=draft.playback)
        result = _guarded(result, origin, cycle, base or cycle.scaffold.base)
        committed = store.read_receipt_if_valid(clone.root, name)
        result = result._replace(tools=tuple(_versions(cycle, options)))
        if failure := clone.install(name, cycle.scaffold, options):
            summary, *said = failure.split("\n")
            return _failed(result, Change(f"the install failed: {summary}", tuple(said)))
        if dirtied := _dirtied(clone, commit, "the install"):
            return _failed(result, *dirtied)
        for number in range(1, runs + 1):
            workspace = Workspace(clone.root)
            with clone.session(options.labelled(f"run {number} of {runs}"), workspace) as session:
                try:
                    run, draft = pipeline.playback(workspace.cycle(name), session, write=False)
                except (InputError, Unmet):
                    if dirtied := _dirtied(clone, commit, "a command"):
                        return _failed(result, *dirtied)
                    raise
            result = result._replace(runs=number, run=run, playback=draft.playback)
            found = [*_differences(cycle, committed, draft), *_dirtied(clone, commit, "a command")]
            if not judge.holds(draft.playback):
                found.append(Change("the evidence does not pass"))
            if found:
                return _failed(result, *found)
        return result


def _guarded(result: Replayed, origin: Origin, cycle: Cycle, base: str) -> Replayed:
    scaffold = cycle.scaffold
    if not base and scaffold.allowed_paths is not None:
        message = (
            "`allowed_paths` needs a `base` to compare with. Add the commit before the change."
        )
        raise InputError(message, scaffold.file)
    if not base:
        message = (
            "There is no `base`, so `protected_paths` was not checked. Add one, or give `--base`."
        )
        return result._replace(
            warnings=(Problem(message, scaffold.file),) * bool(scaffold.protected_paths)
        )
    named, base = base, origin.commit(base, "The base", scaffold.file)
    if base == result.commit and named == scaffold.base:
        message = f"The base `{named}` is the very commit that is replayed, so it guards nothing."
        raise InputError(f"{message} Write the id of the commit before the change.", scaffold.file)
    return result._replace(
        base=base,
        diff_digest=guards.diff_digest(origin, base, result.commit),
        failures=tuple(guards.violations(origin, cycle, base, result.commit)),
    )


def _differences(cycle: Cycle, committed: Receipt | None, draft: publish.Draft) -> list[Change]:
    receipt = draft.playback.receipt
    found = []
    if committed and receipt:
        found = changes.between_receipts(receipts.reworded(committed, cycle.scaffold), receipt)
    for old, new in () if found else publish.out_of_date(cycle, draft):
        if old is None:
            found.append(Change(f"{new.path} is not committed"))
        else:
            diff = changes.line_diff(old.text.split("\n"), new.text.split("\n"))
            digests = digest.of_text(old.text), digest.of_text(new.text)
            found.append(Change(f"{new.path} is not as committed", diff, digests))
    return found


def _dirtied(clone: Clone, commit: str, who: str) -> list[Change]:
    paths = git.paths(clone.top, "diff", "--name-only", "--no-renames", "--no-relative", commit)
    return [
        Change(f"{who} changed the tracked file {clone.origin.from_root(path)}") for path in paths
    ]


def _changed_files(top: Path) -> list[str]:
    return [each[3:] for each in git.paths(top, "status", "--porcelain", "--no-renames", "-uno")]


def _failed(result: Replayed, *failures: Change) -> Replayed:
    return result._replace(failures=(*failures, *result.failures))


def _versions(cycle: Cycle, options: Options) -> Iterator[tuple[str, str]]:
    yield "xtask", __version__
    yield "python", platform.python_version()
    used = " ".join([*cycle.scope.files, cycle.scaffold_file.raw])
    for tool in ("git", "bash", *(name for name, sign in _TOOLS.items() if re.search(sign, used))):
        with process.run([tool, "--version"], cycle.root, options.caller, 30) as done:
            if found := re.search(r"\d+\.\d+\S*", done.read().decode(errors="replace")):
                yield tool, found[0]
