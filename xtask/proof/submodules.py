"""What follows when a clone lacks a submodule, which is then an empty folder."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from xtask.core.errors import InputError, Refusal
from xtask.core.model import Problem
from xtask.evidence.session import Evidence
from xtask.proof.checkout import Submodule
from xtask.proof.clones import Clone
from xtask.system import git


def left_out(clone: Clone) -> list[Problem]:
    """Names what passing evidence did without, unless the project itself leaves it out."""
    return [
        _problem(submodule, "is not checked out, so the evidence ran without it.")
        for submodule in clone.missing
        if not submodule.optional
    ]


def suspects(clone: Clone) -> list[Problem]:
    """Names what failing evidence may have needed."""
    return [
        _problem(submodule, "is not checked out, and the evidence may need it.")
        for submodule in clone.missing
    ]


@contextmanager
def suspected(clone: Clone) -> Iterator[None]:
    """Adds the suspects to a refusal."""
    try:
        yield
    except Refusal as refusal:
        raise type(refusal)([*refusal.problems, *suspects(clone)]) from None


def refuse_if_wanted(today: Clone, old: Clone, base: str, evidence: Evidence) -> None:
    """Raises InputError if the evidence may differ at the base only for want of a submodule.

    Evidence that passes today without one does not need it, unless the change is what freed it.
    """
    lacked_today = {submodule.path for submodule in today.missing}
    for submodule in old.missing:
        if submodule.path not in lacked_today:
            when = f" with {base[:12]} checked out"
        elif _is_named(old, submodule, evidence) or _lost_a_use(today, submodule, base):
            when = ""
        else:
            continue
        why = "is not checked out for the base, so a failure there may be only for want of it."
        raise InputError([_problem(submodule, why, when)])


def _is_named(old: Clone, submodule: Submodule, evidence: Evidence) -> bool:
    return _mentions(_complaints(evidence), old.origin.from_root(submodule.path).lstrip("./"))


def _lost_a_use(today: Clone, submodule: Submodule, base: str) -> bool:
    flags = ("-U0", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules")
    diff = git.text(today.top, "diff", *flags, "--output-indicator-old=<", base, "--")
    removed = (line for line in diff.split("\n") if line.startswith("<"))
    return _mentions(removed, submodule.path.rpartition("/")[2])


def _complaints(evidence: Evidence) -> Iterator[str]:
    yield str(evidence.setup_failure or "")
    for tested in evidence.tests.values():
        yield tested.report.detail
        yield from (case.detail for case in tested.report.cases if case.status != "pass")
    for witnesses in evidence.witnesses.values():
        yield from (witness.detail for witness in witnesses if witness.status != "pass")


def _mentions(texts: Iterable[str], path: str) -> bool:
    """True if a text has the path, in any spelling: `lib/a-b`, `lib.a_b`."""
    words = r"[\W_]+".join(map(re.escape, re.split(r"[/_-]", path)))
    return any(map(re.compile(rf"(?<!\w){words}(?!\w)").search, texts))


def _problem(submodule: Submodule, what: str, when: str = "") -> Problem:
    command = "git submodule update --init --recursive" + " --checkout" * submodule.optional
    return Problem(f"The submodule {submodule.path} {what} Run `{command}`{when}.", ".gitmodules")
