"""What replaying and proving share for a cycle that is checked at its own, earlier commit."""

import re
from collections.abc import Iterable

from xtask.core.errors import InputError
from xtask.core.model import CycleFiles, Scaffold
from xtask.history.cycle_commits import CycleCommit, CycleCommits
from xtask.proof.clones import Origin
from xtask.system import git

# As a shell, `env`, rustup and pyenv say it.
_MISSING_PROGRAM = re.compile(
    r"([^\s:]+): (?:command )?not found$|\benv: .([^\s:]+).: No such file"
    r"|(toolchain '\S+'|version `\S+') is not installed",
    re.M,
)


def commit_of(commits: CycleCommits, cycle: str, scaffold: Scaffold) -> CycleCommit:
    """The cycle's own commit. Raises InputError if this clone cannot tell it."""
    if found := commits.of(cycle, scaffold):
        return found
    remedy = "Commit the cycle's folder first."
    if commits.is_shallow:
        remedy = "This clone is shallow: run `git fetch --unshallow`."
    message = (
        f"The cycle is {scaffold.state.label}, and its own commit is not in this history. {remedy}"
    )
    raise InputError(message, CycleFiles.of(cycle).folder)


def bases(origin: Origin, base: str, cycle_commit: CycleCommit) -> list[str]:
    """What to take for the base, the likeliest first.

    A squash may have lost it. After a merge, other work may lie between it and the commit before.
    """
    kept = (
        [origin.commit(base, "The base")]
        if git.is_ancestor(origin.top, base, cycle_commit.commit)
        else []
    )
    return list(dict.fromkeys(filter(None, [*kept, cycle_commit.parent])))


def refuse_without_toolchain(cycle: str, outputs: Iterable[str]) -> None:
    """Raises InputError if a failure is only for want of a program."""
    if found := next(filter(None, map(_MISSING_PROGRAM.search, outputs)), None):
        raise InputError(
            f"This machine lacks {found[1] or found[2] or found[3]}, which the cycle needed at its "
            "commit. That shows nothing about its evidence. Install it, and run again.",
            CycleFiles.of(cycle).folder,
        )
