"""Replaces this machine's paths, and secrets, with fixed placeholders."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from xtask.evidence.environment import ACTIVE

# A path starts where no other path or word is under way, or straight after a flag such as `-I`,
# an escape such as `\n`, or `file://`.
_START = (
    r"(?:(?<![\w./~-])(?<!<root>)(?<!<home>)(?<!<tmp>)(?<!<random>)"
    r"|(?<=file://)|(?<=\s-[A-Za-z])|(?<=\\[nrt])|(?<=\\x[0-9a-f]{2}))"
)
_END = r"(?![\w-]|\.\w)"


class Masks:
    """`temporary` is the folder that holds each command's private TMPDIR."""

    def __init__(
        self, paths: Mapping[str, str], temporary: str, secrets: Iterable[str] = ()
    ) -> None:
        self._placeholders = {
            spelling: placeholder
            for path, placeholder in paths.items()
            if path.startswith("/") and path.strip("/")
            for form in (os.path.normpath(path), os.path.realpath(path))
            for spelling in _spellings(form)
        }
        self._temporary = _spellings(temporary)
        forms = {form for secret in secrets for form in _spellings(secret) | {quote(secret, "")}}
        self._secrets = sorted(forms, key=lambda form: (-len(form), form))

    def apply(self, text: str, command: str = "") -> str:
        """A name in TMPDIR counts as random unless `command` spells it out."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        if any(each in text for each in self._temporary):

            def in_tmpdir(found: re.Match[str]) -> str:
                spelt = found[1] and re.search(rf"/{re.escape(found[1])}(?![\w.-])", command)
                return f"<tmp>/{found[1] if spelt else '<random>'}" if found[1] else "<tmp>"

            text = re.sub(
                rf"(?:{_any(self._temporary)})(?:/\w+(?:/([\w.-]*\w))?)?", in_tmpdir, text
            )
        if any(each in text for each in self._placeholders):
            pattern = f"(?=/){_START}(?:{_any(self._placeholders)}){_END}"
            text = re.sub(pattern, lambda found: self._placeholders[found[0]], text)
        if ACTIVE in text:
            text = re.sub(rf"({ACTIVE}\W{{1,4}})[0-9a-f]{{16}}(?: [0-9a-f]{{16}})*", r"\1***", text)
        return text


def _spellings(text: str) -> set[str]:
    raw = os.fsencode(text)
    plain = raw.decode(errors="backslashreplace")
    return {plain, quote(raw), quote(raw, "/!$&'()*+,;=:@"), json.dumps(plain)[1:-1]}


def _any(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=lambda text: (-len(text), text))))
