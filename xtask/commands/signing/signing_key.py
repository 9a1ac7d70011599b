"""Finds a sponsor's SSH key as git does, and has a program sign with it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from xtask.commands.signing import signing_program
from xtask.core.errors import InputError
from xtask.core.model import SIGNERS_FILE, Signers
from xtask.inputs import ssh
from xtask.judge import approvals
from xtask.system import git, process

_NO_PROGRAM = "ssh-keygen could not be started. Install OpenSSH 8.2 or newer."


class SigningKey(NamedTuple):
    """A key's `file`, or a public key written out as `literal`.

    `program` is the one that signs with it, unless that is `ssh-keygen`.
    """

    file: str
    literal: str
    fingerprint: str
    program: str = ""


def find(root: Path, given: str | None, seat: str, signers: Signers) -> SigningKey:
    """The listed key that `--key` or else git's `user.signingKey` names, and what signs with it."""
    key = _named(root, given, seat)
    if problem := approvals.why_not_allowed(key.fingerprint, seat, signers):
        remedy = "Sign with a listed key, or have a new one added here."
        raise InputError(f"The key {key.fingerprint} {problem}. {remedy}", SIGNERS_FILE)
    # A password manager's program knows only the keys that it holds.
    if given and key.file and b"PRIVATE KEY-----" in Path(key.file).read_bytes():
        return key
    return key._replace(program=signing_program.find(root))


def _named(root: Path, given: str | None, seat: str) -> SigningKey:
    named = given or git.ask(root, "config", "user.signingKey")
    source = "`--key`" if given else "git's `user.signingKey`"
    if not named:
        raise InputError(
            f"{seat} signs with an SSH key, and none is named. Give `--key FILE`, or set "
            "`git config user.signingKey`."
        )
    if literal := re.fullmatch(r"key::(.*)|((?:ssh|ecdsa|sk)-\S+ AAAA.*)", named.strip()):
        text = literal[1] or literal[2] or ""
        if ssh.CERTIFICATE_SUFFIX in text.partition(" ")[0]:
            raise InputError(f"The key in {source} {ssh.NO_CERTIFICATES}")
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
    if said.endswith("-CERT)"):
        raise InputError(f"`{named}`, which {source} names, {ssh.NO_CERTIFICATES}")
    return SigningKey(file, "", found[0])


def signed(key: SigningKey, text: str) -> str:
    """The text with its signature below. The program may ask for a passphrase or a touch."""
    with process.scratch_folder() as folder:
        statement, file = folder / "statement", key.file or str(folder / "key.pub")
        statement.write_bytes(text.encode())
        if key.literal:
            Path(file).write_text(f"{key.literal}\n", "utf-8")
        # Another program is given only the arguments that git gives it.
        program = [key.program] if key.program else ["ssh-keygen", "-q"]
        code = process.run_at_terminal(
            [*program, "-Y", "sign", "-n", ssh.NAMESPACE, "-f", file, str(statement)]
        )
        signature = statement.with_suffix(".sig")
        if code != 0 or not signature.exists():
            raise InputError(_why_not_signed(key, started=code is not None))
        return text + signature.read_text("ascii", "replace")


def _why_not_signed(key: SigningKey, *, started: bool) -> str:
    failure = f"did not sign with the key {key.fingerprint}, so nothing was written."
    if key.program:
        return (
            f"`{key.program}`, which git's `gpg.ssh.program` names, {failure} It must hold that "
            f"key, and sign in the namespace {ssh.NAMESPACE}. {signing_program.OTHERWISE}"
        )
    if not started:
        return _NO_PROGRAM
    return (
        f"ssh-keygen {failure} If the passphrase was wrong, try again. A public key signs only "
        "while its private half is in your agent: see `ssh-add -l`."
    )
