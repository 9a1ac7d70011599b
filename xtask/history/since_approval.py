"""What differs between a change and the one that a seat approved."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from xtask.core import digest
from xtask.core.model import ChangeStatement, Difference
from xtask.history import diff
from xtask.history.branch import Branch
from xtask.history.change import BranchChange
from xtask.history.diff import FileChange
from xtask.system import git

_CONTEXT = 2


class _Line(NamedTuple):
    """A line of a diff, with the mark that it has there."""

    mark: str
    text: bytes


def whole(change: BranchChange) -> list[Difference]:
    return [Difference(_title(file), tuple(_with_context(file))) for file in change.files.values()]


def differences(root: Path, branch: Branch, approved: ChangeStatement) -> list[Difference]:
    """Line by line where history still has what was approved, and otherwise file by file."""
    now, then = branch.change, _approved_change(root, branch, approved)
    old_files = {digest.visible(path): file for path, file in then.files.items()} if then else {}
    found = []
    for (path, part), file in zip(now.parts, now.files.values(), strict=True):
        if (path, part) in approved.parts:
            continue
        if lines := path in old_files and tuple(_between(old_files[path], file)):
            found.append(Difference(f"{path} was edited since", lines))
        else:
            found.append(Difference(_title(file), tuple(_with_context(file))))
    paths = {path for path, _ in now.parts}
    gone = (path for path, _ in approved.parts if path not in paths)
    return found + [Difference(f"{path} is no longer changed") for path in gone]


def _approved_change(root: Path, branch: Branch, approved: ChangeStatement) -> BranchChange | None:
    """The change at the commit that brought the statement, or at HEAD, if it is the one named."""
    if approved.is_a_review:
        return branch.change_at(approved.commit)
    commit = git.ask(root, "log", "-1", "--format=%H", "--", approved.file) or "HEAD"
    for revision in (commit, git.ask(root, "rev-parse", "--verify", "-q", f"{commit}^")):
        if revision and (then := branch.change_at(revision)) and then.id == approved.change:
            return then
    return None


def _title(file: FileChange) -> str:
    old, new, path = file.old, file.new, digest.visible(file.path)
    verb = "added" if not old.exists else "changed" if new.exists else "deleted"
    is_remoded = new.exists and new.mode != (old.mode if old.exists else "100644")
    remarks = [f"with the mode {new.mode}"] * is_remoded + ["and is no text"] * (not file.is_text)
    return ", ".join([f"{path} is {verb}", *remarks])


def _between(then: FileChange, now: FileChange) -> Iterator[str]:
    """What the author did since. Nothing if that cannot be told from what the trunk did."""
    if then.new.mode != now.new.mode or not (then.is_text and now.is_text):
        return
    old, new = then.new, now.new
    if then.old == now.old:
        [file] = diff.with_hunks([FileChange(now.path, old, new)])
        yield from _with_context(file)
        return
    # The trunk has edited the file too, so only the hunks that are not in both are shown.
    before, after = _hunks(then), _hunks(now)
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    for tag, start, stop, first, last in matcher.get_opcodes():
        if tag != "equal":
            for title, hunks in (("no longer", before[start:stop]), ("now", after[first:last])):
                for hunk in hunks:
                    yield from (f"@@ {title} @@", *map(_shown, hunk))


def _hunks(file: FileChange) -> list[tuple[_Line, ...]]:
    return [tuple(_lines(file, hunk, 1)) for hunk in file.hunks]


def _with_context(file: FileChange) -> Iterator[str]:
    for hunk in file.hunks:
        yield f"@@ line {hunk.added.start + 1} @@"
        yield from map(_shown, _lines(file, hunk, _CONTEXT))


def _lines(file: FileChange, hunk: diff.Hunk, context: int) -> Iterator[_Line]:
    old, new = file.old.lines, file.new.lines
    start, stop = hunk.added.start, hunk.added.stop
    parts: Sequence[tuple[str, list[bytes]]] = (
        (" ", new[max(start - context, 0) : start]),
        ("-", old[hunk.removed.start : hunk.removed.stop]),
        ("+", new[start:stop]),
        (" ", new[stop : stop + context]),
    )
    return (_Line(mark, text) for mark, texts in parts for text in texts)


def _shown(line: _Line) -> str:
    return line.mark + line.text.decode(errors="replace").rstrip("\r\n")
