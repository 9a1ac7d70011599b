"""Finds the branch that work merges into, and where the working tree left it."""

import re
from pathlib import Path
from typing import NamedTuple

from xtask.core.errors import InputError
from xtask.history import stacking
from xtask.system import git

_USUAL_NAMES = ("main", "master")


class Trunk(NamedTuple):
    """`revision` is unambiguous, and the branch's own work follows `base`."""

    name: str
    revision: str
    base: str


def find(root: Path, trusted: str, named: str) -> Trunk:
    """The revision that is `trusted`, or else the branch that is `named`, or else the usual one."""
    if not git.commit_id(root, "HEAD"):
        raise InputError("Nothing is committed yet, so there is no trunk. Commit first.")
    revisions = [trusted] if trusted else _branches(root, named)
    bases = {revision: git.lookup(root, "merge-base", revision, "HEAD") for revision in revisions}
    found = [
        Trunk(short_name(revision), revision, base) for revision, base in bases.items() if base
    ]
    if not found:
        raise InputError(_why_none(root, revisions[0] if revisions else "", named))
    # A local branch often lags behind its remote, and what it lacks is not the author's work.
    first, last = found[0], found[-1]
    # On the trunk itself, what is not pushed is.
    is_on_it = last.revision == git.ask(root, "symbolic-ref", "-q", "HEAD")
    trunk = first if is_on_it or git.is_ancestor(root, last.base, first.base) else last
    if base := base_of(root, trunk.revision, "HEAD"):
        return trunk._replace(base=base)
    raise InputError(
        "This branch has several merge bases with the trunk, so no one diff shows what its merge "
        f"would do. Run `git merge {trunk.name}`, or rebase."
    )


def short_name(revision: str) -> str:
    return re.sub("^refs/(?:heads|remotes)/", "", revision)


def usual_name(root: Path) -> str:
    """The name that a new policy gives the trunk. Lacking a usual one, it is the present branch."""
    found = _branches(root, "") or [git.ask(root, "symbolic-ref", "-q", "HEAD")]
    if not found[0]:
        raise InputError("There is no branch to take as the trunk. Check the trunk out.")
    return short_name(found[0]).removeprefix("origin/")


def base_of(root: Path, revision: str, commit: str) -> str:
    """What a commit's own work follows. Empty unless it has one merge base with the `revision`.

    Git would merge several into one. A diff from any of them hides what is undone of the others.
    """
    bases = git.lookup(root, "merge-base", "--all", revision, commit).split()
    return stacking.start(root, bases[0], revision, commit) if len(bases) == 1 else ""


def _branches(root: Path, named: str) -> list[str]:
    """The remote's and the local branch of the first name that has either."""
    head = git.ask(root, "symbolic-ref", "-q", "refs/remotes/origin/HEAD")
    # A shallow clone has one branch, and that is its `origin/HEAD` whatever the trunk is.
    if _is_shallow(root) and git.commit_id(root, head or "HEAD") == git.commit_id(root, "HEAD"):
        head = ""
    usual = (head.removeprefix("refs/remotes/origin/"), *_USUAL_NAMES)
    for name in filter(None, (named,) if named else usual):
        refs = (f"refs/remotes/origin/{name}", f"refs/remotes/{name}", f"refs/heads/{name}")
        if present := [ref for ref in refs if git.commit_id(root, ref)]:
            return present
    return []


def _why_none(root: Path, revision: str, named: str) -> str:
    if _is_shallow(root):
        return (
            "This clone is shallow, and lacks the commit at which the branch left the trunk. Run "
            "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, or under "
            "Actions check out with `fetch-depth: 0`."
        )
    if revision:
        return f"This branch shares no commit with `{revision}`. Name the trunk with `--trust REF`."
    lack = f"branch `{named}`" if named else "`origin/HEAD`, `main` or `master`"
    return f"There is no {lack} to take as the trunk. Fetch it, or name it with `--trust REF`."


def _is_shallow(root: Path) -> bool:
    return git.text(root, "rev-parse", "--is-shallow-repository") == "true"
