"""Replaces this machine's paths, and secrets, with fixed placeholders."""

import copy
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
# A path ends where its last name does: `/repo` is not found in `/repo-2` or `/repo.git`.
_END = r"(?![\w-]|\.\w)"


class Masks:
    """The paths and secrets to hide in output.

    `paths` gives each path's placeholder. `temporary` is the folder that holds each command's
    private TMPDIR.
    """

    def __init__(
        self, paths: Mapping[str, str], temporary: str, secrets: Iterable[str] = ()
    ) -> None:
        self._placeholders = _by_spelling(paths)
        self._temporary = _spellings(temporary)
        forms = {form for secret in secrets for form in _spellings(secret) | {quote(secret, "")}}
        self._secrets = sorted(forms, key=lambda form: (-len(form), form))

    def with_paths(self, paths: Mapping[str, str]) -> "Masks":
        masks = copy.copy(self)
        masks._placeholders = self._placeholders | _by_spelling(paths)
        return masks

    def apply(self, text: str, command: str = "") -> str:
        """Masks the text. A name in TMPDIR counts as random unless `command` spells it out."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        if any(spelling in text for spelling in self._temporary):

            def in_tmpdir(found: re.Match[str]) -> str:
                name = found[1]
                if not name:
                    return "<tmp>"
                if re.search(rf"/{re.escape(name)}(?![\w.-])", command):
                    return f"<tmp>/{name}"
                return "<tmp>/<random>"

            # The folder, a command's TMPDIR in it, and a name in that: `/tmp/run/c1/out.txt`.
            text = re.sub(
                rf"(?:{_alternatives(self._temporary)})(?:/\w+(?:/([\w.-]*\w))?)?", in_tmpdir, text
            )
        if any(spelling in text for spelling in self._placeholders):
            pattern = f"(?=/){_START}(?:{_alternatives(self._placeholders)}){_END}"
            text = re.sub(pattern, lambda found: self._placeholders[found[0]], text)
        if ACTIVE in text:
            # The variable's value, as `env` or JSON shows it: `XTASK_ACTIVE=0123456789abcdef`.
            text = re.sub(rf"({ACTIVE}\W{{1,4}})[0-9a-f]{{16}}(?: [0-9a-f]{{16}})*", r"\1***", text)
        return text


def _by_spelling(paths: Mapping[str, str]) -> dict[str, str]:
    return {
        spelling: placeholder
        for path, placeholder in paths.items()
        if path.startswith("/") and path.strip("/")
        for form in (os.path.normpath(path), os.path.realpath(path))
        for spelling in _spellings(form)
    }


def _spellings(text: str) -> set[str]:
    """The ways in which a program may print the text: plain, in a URL, or in JSON."""
    raw = os.fsencode(text)
    plain = raw.decode(errors="backslashreplace")
    return {plain, quote(raw), quote(raw, "/!$&'()*+,;=:@"), json.dumps(plain)[1:-1]}


def _alternatives(texts: Iterable[str]) -> str:
    """A regular expression for any of the texts, the longest first."""
    return "|".join(map(re.escape, sorted(texts, key=lambda text: (-len(text), text))))
