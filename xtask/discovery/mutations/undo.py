"""Mutations that put back what the base had: of one statement, or of a whole function."""

import re
from collections import Counter

from xtask.core import digest
from xtask.discovery.mutations.finder import Mutation, id_of
from xtask.discovery.mutations.statements import Range, SitedStatement
from xtask.discovery.mutations.walk import MutableFile

# In canonical text, a name that is no member and no part of a literal.
_NAME = re.compile(r'(?<![\w."])[^\W\d]\w*')


class Undoer:
    """Makes those of one file, which is `now` what it was `before`."""

    def __init__(self, before: MutableFile, now: MutableFile) -> None:
        self._before, self._now = before, now
        self._names = set(re.findall(r"\w+", now.canonical.between(0, len(now.data))))
        self._seen: Counter[tuple[str, str]] = Counter()

    def statement(self, old: SitedStatement, new: SitedStatement) -> Mutation | None:
        """None if more than the head differs, or if the old text would only miss a name."""
        words = set(_NAME.findall(old.pieces[0]))
        if "".join(old.pieces[1:]) != "".join(new.pieces[1:]) or not words <= self._names:
            return None
        return self._mutation(new, (old.site.start, old.head_end), (new.site.start, new.head_end))

    def function(self, first: SitedStatement, old: Range, new: Range) -> Mutation:
        """It runs whenever the `first` statement of the function does."""
        return self._mutation(first, old, new)

    def _mutation(self, statement: SitedStatement, old: Range, new: Range) -> Mutation:
        now, function, start = self._now, statement.function, new[0]
        end = start + len(now.data[start : new[1]].rstrip())
        text = self._before.data[slice(*old)].rstrip().decode(errors="replace")
        key = digest.of_value([self._before.canonical.between(*old), now.canonical.between(*new)])
        self._seen[function, key] += 1
        return Mutation(
            id=id_of(now.path, function, key, self._seen[function, key]),
            file=now.path,
            function=function,
            operator="undo a change",
            key=key,
            start=start,
            end=end,
            text=text,
            line=now.data.count(b"\n", 0, start) + 1,
            before=now.shown(start, end),
            after=self._before.shown(old[0], old[0] + len(text.encode())),
            rank=0,
            site=statement.site,
            switchable=statement.switchable,
        )
