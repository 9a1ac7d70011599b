"""Finds a sponsor's SSH key as git does, and has `ssh-keygen` sign with it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from xtask.core.errors import InputError
from xtask.inputs import ssh
from xtask.system import git, process

_NO_PROGRAM = "ssh-keygen could not be started. Install OpenSSH 8.2 or newer."


class SigningKey(NamedTuple):
    """A key's `file`, or a public key written out as `literal`."""

    file: str
    literal: str
    fingerprint: str


def find(root: Path, given: str | None, seat: str) -> SigningKey:
    """The key that `--key` or else git's `user.signingKey` names."""
    named = given or git.ask(root, "config", "user.signingKey")
    source = "`--key`" if given else "git's `user.signingKey`"
    if not named:
        raise InputError(
            f"{seat} signs with an SSH key, and none is named. Give `--key FILE`, or set "
            "`git config user.signingKey`."
        )
    if literal := re.fullmatch(r"key::(.*)|((?:ssh|ecdsa|sk)-\S+ AAAA.*)", named.strip()):
        text = literal[1] or literal[2] or ""
        try:
            return SigningKey("", text, ssh.fingerprint(*[*text.split(), "", ""][:2]))
        except ssh.Invalid as error:
            raise InputError(f"The key in {source} will not do, because {error}.") from None
    file = os.path.join(root, os.path.expanduser(named))
    if not os.path.isfile(file):
        raise InputError(
            f"There is no file `{named}`, which {source} names. Give an SSH key with `--key`."
        )
    with process.run(
        ["ssh-keygen", "-l", "-E", "sha256", "-f", file], root, os.environ, 30
    ) as done:
        said = done.read().decode(errors="replace").strip()
    if done.exit is None:
        raise InputError(_NO_PROGRAM)
    if done.exit or not (found := re.search(r"SHA256:\S+", said)):
        raise InputError(f"`{named}`, which {source} names, is no SSH key. ssh-keygen says: {said}")
    return SigningKey(file, "", found[0])


def signed(key: SigningKey, text: str) -> str:
    """The text with its signature below. `ssh-keygen` may ask for a passphrase or a touch."""
    with process.scratch_folder() as folder:
        statement, file = folder / "statement", key.file or str(folder / "key.pub")
        statement.write_bytes(text.encode())
        if key.literal:
            Path(file).write_text(f"{key.literal}\n", "utf-8")
        argv = ["ssh-keygen", "-q", "-Y", "sign", "-n", ssh.NAMESPACE, "-f", file, str(statement)]
        code = process.run_at_terminal(argv)
        if code is None:
            raise InputError(_NO_PROGRAM)
        if code or not statement.with_suffix(".sig").exists():
            raise InputError(
                f"ssh-keygen did not sign with the key {key.fingerprint}, so nothing was written. "
                "If the passphrase was wrong, try again. A public key signs only while its "
                "private half is in your agent: see `ssh-add -l`."
            )
        return text + statement.with_suffix(".sig").read_text("ascii")
