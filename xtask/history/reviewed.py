"""The commits that a pull request has had, which a clone may lack."""

import re
from contextlib import suppress
from pathlib import Path

from xtask.system import git


def have(root: Path, commit: str) -> bool:
    """True if the commit is here, or could be fetched from `origin`. No ref moves."""
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", commit):
        return False
    if not git.commit_id(root, commit):
        quietly = ("-q", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
        with suppress(git.GitError):
            git.output(root, "fetch", *quietly, "origin", commit)
    return bool(git.commit_id(root, commit))
