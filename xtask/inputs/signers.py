"""Reads `allowed_signers` and `revoked_keys`. Unlike OpenSSH, it passes over no line."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.core.model import Problem, Signer, Signers
from xtask.inputs import conflicts, ssh
from xtask.system import files
from xtask.system.files import TextFile

# What stands before the key, its type, and the key itself. A comment may follow.
_LINE = re.compile(rf"(?:(.*?)\s+)??({'|'.join(map(re.escape, ssh.KEY_TYPES))})\s+(\S+)(?:\s.*)?")
# `Human`, `"Sponsor 1"`, and any options.
_PRINCIPAL = re.compile(r'(?:"([^"]+)"|([^\s"]+))(?:\s+(.+))?')
_NAMESPACES = re.compile(r'namespaces="([^"]*)"', re.I)
_NO_KEY = "This line holds no Ed25519, ECDSA or RSA public key. Paste all of a `.pub` file's line."
# How the output of `ssh-keygen -k` starts.
_REVOCATION_LIST = b"SSHKRL\n\0"


def as_text(path: str, data: bytes | None) -> TextFile | None:
    """One of the two files, if it is there."""
    if data and data.startswith(_REVOCATION_LIST):
        raise InputError(
            "This is a binary revocation list, which nobody can review in a diff. Replace it with "
            f"the public keys, one on each line. `ssh-keygen -Q -l -f {path}` shows what it holds.",
            path,
        )
    return None if data is None else files.decode(path, data)


def read_signers(allowed: TextFile | None, revoked: TextFile | None) -> Signers:
    """Raises one InputError with all that is wrong in the two files."""
    problems: list[Problem] = []
    signers: list[Signer] = []
    owners: dict[str, Signer] = {}
    for place, before, key in _keys(allowed, problems):
        try:
            seat, is_for_us = _seat(before)
        except ValueError as error:
            problems.append(place._replace(message=str(error)))
            continue
        signer = Signer(seat, key if is_for_us else "", place.line)
        first = owners.setdefault(key, signer)
        if first.seat.casefold() != seat.casefold():
            message = f"This key is {first.seat}'s on line {first.line}. Give each seat its own."
            problems.append(place._replace(message=message))
        signers.append(signer)
    withdrawn = frozenset(key for _, _, key in _keys(revoked, problems))
    if problems:
        raise InputError(problems)
    return Signers(tuple(signers), withdrawn)


def _keys(file: TextFile | None, problems: list[Problem]) -> Iterator[tuple[Problem, str, str]]:
    """Each line's place, what stands before its key, and the key's fingerprint."""
    if file is None:
        return
    conflicts.refuse(file, "Resolve the conflict, keeping both sides' keys.")
    for number, line in enumerate(map(str.strip, file.text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        place = Problem(_NO_KEY, file.path, number)
        found = _LINE.fullmatch(" ".join(line.split()))
        if found is None:
            is_certificate = f"{ssh.CERTIFICATE_SUFFIX} " in " ".join(line.split())
            message = f"This {ssh.NO_CERTIFICATES}" if is_certificate else _NO_KEY
            problems.append(place._replace(message=message))
            continue
        try:
            yield place, found[1] or "", ssh.fingerprint(found[2], found[3])
        except ssh.Invalid as error:
            message = f"This key will not do, because {error}. Paste it again, on one line."
            problems.append(place._replace(message=message))


def _seat(before: str) -> tuple[str, bool]:
    """The seat that a line names, and whether its key may sign in our namespace."""
    found = _PRINCIPAL.fullmatch(before)
    if found is None:
        raise ValueError('This line must start with a seat, as in `Human` or `"Sponsor 1"`.')
    seat, options = digest.one_line(found[1] or found[2]), found[3]
    if re.search(r"[*?!,]", seat):
        raise ValueError(f"`{seat}` is a pattern or a list. Name one seat on each line.")
    if re.search("[“”„']", seat[:1]) or not seat.isprintable():
        raise ValueError('Put a seat with a space in plain double quotes, as in `"Sponsor 1"`.')
    if options is None:
        return seat, True
    if "cert-authority" in options.lower().split(","):
        raise ValueError(
            "`cert-authority` is no option that xtask enforces, as certificates would make the "
            "gate depend on the clock. List each sponsor's own key in place of the authority's."
        )
    namespaces = _NAMESPACES.fullmatch(options)
    if namespaces is None:
        raise ValueError(
            f"`{options}` is no option that xtask enforces: only `namespaces` is. Remove it, or "
            'if it is part of the seat\'s name, quote that, as in `"Sponsor 1"`.'
        )
    patterns = namespaces[1].replace("[", "[[]").split(",")
    fitting = [glob for glob in patterns if fnmatchcase(ssh.NAMESPACE, glob.removeprefix("!"))]
    return seat, bool(fitting) and not any(glob.startswith("!") for glob in fitting)
