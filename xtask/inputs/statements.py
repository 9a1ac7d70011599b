"""Writes the statement that a sponsor's key signs, and reads a stored one with its signature."""

import re

from xtask.core import digest
from xtask.core.model import Ruling, SignedStatement
from xtask.inputs import ssh
from xtask.system import files

_OPENING = "xtask approval, format 1"
_RULING = re.compile(r"(approve|object) (\S+), evidence (\w*), digest (\w*)(?:: (.+))?")


def text_of(statement: SignedStatement) -> str:
    """What is signed. No line ends in a space, which a whitespace hook would strip."""
    lines = [
        _OPENING,
        f"seat: {statement.seat}",
        f"name: {statement.name}",
        f"questions: {' '.join(statement.questions)}",
        f"replaces: {' '.join(statement.replaces) or 'none'}",
    ]
    for ruling in statement.rulings:
        subject = f"{ruling.question_id}, evidence {ruling.evidence}, digest {ruling.digest}"
        objection = f"object {subject}: {ruling.objection}"
        lines.append(objection if ruling.objection else f"approve {subject}")
    return "".join(f"{line}\n" for line in lines)


def read_statement(path: str, data: bytes) -> SignedStatement:
    """Whatever can be read of a file. Unless its signature verifies, it has a `defect`."""
    text, begin, armour = files.decode_leniently(data).partition(f"\n{ssh.BEGIN}")
    text += "\n"

    def field(name: str) -> str:
        found = re.search(rf"^{name}: (.*)", text, re.M)
        return found[1] if found else ""

    rulings = tuple(
        Ruling(
            found[2], found[3], found[4], "" if found[1] == "approve" else found[5] or "?", number
        )
        for number, line in enumerate(text.split("\n"), 1)
        if (found := _RULING.fullmatch(line))
    )
    statement = SignedStatement(
        seat=field("seat"),
        name=field("name"),
        questions=tuple(field("questions").split()),
        replaces=tuple(word for word in field("replaces").split() if word != "none"),
        rulings=rulings,
        file=path,
        id=id_of(text),
    )
    try:
        signed = ssh.verify(text.encode(errors="replace"), begin + armour)
    except ssh.Invalid as error:
        return statement._replace(defect=str(error))
    if text_of(statement) != text:
        return statement._replace(defect="it is not a statement as `sign` writes one")
    return statement._replace(key=signed.key, touched=signed.touched)


def id_of(text: str) -> str:
    return digest.of_text(text)[:16]


def file_name(seat: str, content: str) -> str:
    """A name that no other statement has, so that two branches never conflict over it."""
    prefix = "-".join(re.findall(r"[a-z0-9]+", seat.casefold())) or "seat"
    return f"{prefix}-{digest.of_text(content)[:12]}.txt"
