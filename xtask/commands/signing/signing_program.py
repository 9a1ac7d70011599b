"""Finds the program that git signs with, unless a branch could choose or change it."""

import os
import shutil
from pathlib import Path

from xtask.core.errors import InputError
from xtask.system import git

OTHERWISE = "To sign with OpenSSH instead, run `git config gpg.ssh.program ssh-keygen`."


def find(root: Path) -> str:
    """The path of git's `gpg.ssh.program`. Empty if that is not set, or is `ssh-keygen`."""
    top = Path(os.path.realpath(git.ask(root, "rev-parse", "--show-toplevel") or root))
    setting = git.ask(top, "config", "-z", "--show-origin", "--type=path", "gpg.ssh.program")
    origin, _, named = setting.removesuffix("\0").partition("\0")
    if named in ("", "ssh-keygen"):
        return ""
    if origin.startswith("file:") and _is_in_tree(top, top / origin.removeprefix("file:")):
        raise _refusal(named, "is set by a file of the repository, whose code signing never runs")
    found = shutil.which(top / named if "/" in named else named)
    if found is None:
        raise _refusal(named, "is no program on this machine")
    program = os.path.abspath(found)
    if _is_in_tree(top, Path(program)):
        raise _refusal(named, "is in the repository, whose code signing never runs")
    return program


def _is_in_tree(top: Path, path: Path) -> bool:
    """True if the file, or a link on the way to it, is where a checkout may write."""
    steps = (step for step in (path, *path.parents) if step.name != "..")
    places = [path.resolve(), *(step.parent.resolve() / step.name for step in steps)]
    return any(top in place.parents and not place.is_relative_to(top / ".git") for place in places)


def _refusal(named: str, why: str) -> InputError:
    return InputError(f"`{named}`, which git's `gpg.ssh.program` names, {why}. {OTHERWISE}")
