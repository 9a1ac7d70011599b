"""A source file's text without names, comments and layout: what fingerprints are made from.

It leans on the grammar only for where comments, literals and statements lie, so that a new release
of a grammar does not change a fingerprint.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable

from xtask.parsing.syntax import Found, Rewrite

_SPACE = re.compile(r"\s+")
# A space that parts no two words, and no two signs as in `a - -b`.
_IDLE_SPACE = re.compile(r"(?<=\w) (?!\w)|(?<=[+-]) (?![+-])|(?<![\w+-]) ")
# The comma of `f(a,)`, and the second semicolon of `;;`.
_IDLE_PUNCTUATION = re.compile(r",(?=[])}])|(?<=;);")


class CanonicalText:
    def __init__(self, data: bytes, rewrites: Iterable[Rewrite]) -> None:
        self._data = data
        self._rewrites: list[Rewrite] = []
        reached = 0
        # Of two rewrites that overlap, the outer wins; of two with one range, the blank.
        for rewrite in sorted(rewrites, key=lambda r: (r.start, r.end > r.start, -r.end, r.text)):
            if rewrite.start >= reached:
                self._rewrites.append(rewrite)
                reached = rewrite.end
        self._starts = [rewrite.start for rewrite in self._rewrites]

    def of(self, item: Found) -> str:
        made_by = self.between(*item.definition) if item.definition else ""
        return self.between(item.start, item.end) + made_by

    def between(self, start: int, end: int) -> str:
        parts = []
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        position = start
        for rewrite in self._rewrites[first:last]:
            if rewrite.end > start:
                parts += [self._data[position : rewrite.start], rewrite.text.encode()]
                position = rewrite.end
        parts.append(self._data[position:end])
        text = _SPACE.sub(" ", b"".join(parts).decode(errors="replace")).strip()
        return _IDLE_PUNCTUATION.sub("", _IDLE_SPACE.sub("", text)).rstrip(";$")
