"""Writes the statement by which a seat approves a change, and reads a stored one."""

import re

from xtask.core.model import CHANGES_FOLDER, ChangeStatement
from xtask.inputs import ssh, statements
from xtask.system import files

_OPENING = "xtask approval of a change, format 1"
_PATH = re.compile(rf"{CHANGES_FOLDER}/[^/]+\.txt")
_FORM = re.compile(
    rf"""{_OPENING}
seat: (?P<seat>.+)
name: (?P<name>.+)
replaces: (?P<replaces>none|\w+(?: \w+)*)
(?:approve (?P<approved>\w{{64}})|object (?P<opposed>\w{{64}}): (?P<objection>.+))
(?P<parts>(?:file .+, digest \w{{64}}\n)*)"""
)
# A statement is no part of the change, so it has no room for other text.
_ARMOUR = re.compile(rf"[\w+/=\s]*{ssh.END}\s*", re.A)


def text_of(statement: ChangeStatement) -> str:
    """What is stored, and what a key signs."""
    change, objection = statement.change, statement.objection
    lines = [
        _OPENING,
        f"seat: {statement.seat}",
        f"name: {statement.name}",
        f"replaces: {' '.join(statement.replaces) or 'none'}",
        f"object {change}: {objection}" if objection else f"approve {change}",
        *(f"file {path}, digest {part}" for path, part in statement.parts),
    ]
    return "".join(f"{line}\n" for line in lines)


def path_of(statement: ChangeStatement, content: str) -> str:
    name = statements.file_name(statement.seat, content)
    return f"{CHANGES_FOLDER}/{statement.change[:12]}-{name}"


def read(path: str, data: bytes) -> ChangeStatement | None:
    """None unless the file is a statement, in its folder."""
    if not _PATH.fullmatch(path):
        return None
    text, begin, armour = files.decode_leniently(data).partition(f"\n{ssh.BEGIN}")
    text = text.rstrip("\n") + "\n"
    if not (found := _FORM.fullmatch(text)) or (begin and not _ARMOUR.fullmatch(armour)):
        return None
    statement = ChangeStatement(
        seat=found["seat"],
        name=found["name"],
        change=found["approved"] or found["opposed"],
        parts=tuple(re.findall(r"^file (.+), digest (\w+)$", found["parts"], re.M)),
        replaces=tuple(word for word in found["replaces"].split() if word != "none"),
        objection=found["objection"] or "",
        file=path,
        id=statements.id_of(text),
    )
    if not begin:
        return statement._replace(defect="no key has signed it")
    try:
        signed = ssh.verify(text.encode(errors="replace"), begin + armour)
    except ssh.Invalid as error:
        return statement._replace(defect=str(error))
    return statement._replace(key=signed.key, touched=signed.touched)
