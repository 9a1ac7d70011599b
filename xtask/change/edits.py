"""What a change did to the trunk's test code, as far as reading it tells."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from xtask.change.extension import ParsedTests, Piece
from xtask.change.roles import Role
from xtask.change.suite import built_with
from xtask.core.findings import Finding
from xtask.discovery import doc_tests
from xtask.discovery.source import normalised, read_source
from xtask.history.diff import FileChange
from xtask.languages.registry import language_of
from xtask.parsing.declarations import Declaration


class DeclaredTest(NamedTuple):
    path: str
    name: str
    declaration: Declaration
    piece: Piece

    @property
    def place(self) -> tuple[str, int]:
        return self.path, self.declaration.line


class _Version:
    """One side of a file. In a file of code, only what is marked as such is test code."""

    def __init__(self, path: str, data: bytes, role: Role) -> None:
        source, parsed = read_source(path, data), ParsedTests(path, data)
        self.tests = [
            DeclaredTest(path, source.name(declaration.path), declaration, piece)
            for declaration, piece in zip(source.declarations, parsed.tests, strict=True)
            if declaration.kind == "test" or (declaration.repeats and declaration.kind == "macro")
        ]
        marked = [definition.span for definition in source.code.definitions if definition.test_only]
        self.support = parsed.support(None if role == "tests" else marked)
        self.ambient = parsed.ambient() if role == "tests" else []


class TestEdits:
    def __init__(self, files: Mapping[str, FileChange], roles: Mapping[str, Role]) -> None:
        self._files = {path: files[path] for path in files if roles[path] in ("tests", "code")}
        self._data = [p for p in self._files if not (language_of(p).is_parsed and files[p].is_text)]
        parsed = [path for path in self._files if path not in self._data]
        self._old = {path: _Version(path, files[path].old.data, roles[path]) for path in parsed}
        self._new = {path: _Version(path, files[path].new.data, roles[path]) for path in parsed}
        self._roles = roles
        self._is_heir: dict[tuple[int, int], bool] = {}

    @cached_property
    def old_tests(self) -> dict[tuple[str, int], DeclaredTest]:
        """The trunk's tests in the changed files, by file and line."""
        return {test.place: test for version in self._old.values() for test in version.tests}

    @cached_property
    def new_tests(self) -> list[DeclaredTest]:
        return [test for version in self._new.values() for test in version.tests]

    @cached_property
    def written(self) -> list[DeclaredTest]:
        """The branch's tests whose text the trunk does not have."""
        known = {test.declaration.fingerprint for test in self.old_tests.values()}
        return [test for test in self.new_tests if test.declaration.fingerprint not in known]

    @cached_property
    def edited_files(self) -> list[str]:
        """The trunk's files of tests whose test code is not as it was."""

        def texts(version: _Version) -> list[str]:
            return [piece.text for piece in (*version.support, *(t.piece for t in version.tests))]

        had_tests = (path for path, version in self._old.items() if version.tests)
        return [
            path
            for path in had_tests
            if self._roles[path] == "tests" or texts(self._old[path]) != texts(self._new[path])
        ]

    @cached_property
    def shared_files(self) -> list[str]:
        """The changed helpers and data, on which a test in any file may lean."""
        old_data = [path for path in self._data if self._files[path].old.exists]
        return old_data + [
            path
            for path, version in self._new.items()
            if self._roles[path] == "tests" or self._lost_support(path)
            if not (version.tests or self._old[path].tests)
        ]

    def heirs(self, old: DeclaredTest) -> Iterator[DeclaredTest]:
        """The branch's tests that have all its statements, any of its own name first."""
        for test in sorted(self.new_tests, key=lambda test: test.name != old.name):
            # Each case of a table asks anew.
            if (pair := (id(old), id(test))) not in self._is_heir:
                self._is_heir[pair] = old.piece.is_within(test.piece)
            if self._is_heir[pair]:
                yield test

    def diff_of_support(self, path: str) -> list[str]:
        """How the test code round a file's tests changed, or else that which all files share."""
        if path in self._old:
            old, new = (version[path].support for version in (self._old, self._new))
            texts = [{piece.text for piece in side} for side in (old, new)]
            diff = self._shown(path, [piece for piece in old if piece.text not in texts[1]], [])
            diff += self._shown(path, [], [piece for piece in new if piece.text not in texts[0]])
            # An import is no support, but can be made to lead elsewhere.
            if diff := diff or (self._files[path].shown() if self._roles[path] == "tests" else []):
                return diff
        beside = (each for each in built_with(self._files, [path]) if self._roles[each] == "tests")
        changes = (self._files[each] for each in dict.fromkeys([*self.shared_files, *beside]))
        return [line for file in changes for line in (f"@@ {file.path} @@", *file.shown())]

    def _shown(self, path: str, old: Sequence[Piece], new: Sequence[Piece]) -> list[str]:
        lines = ({line for piece in side for line in piece.lines} for side in (old, new))
        return self._files[path].shown(*lines)

    def diff_of(self, old: DeclaredTest) -> list[str]:
        """All the tests that one macro makes have one name, and its definition lies apart."""
        namesakes = [t.piece for t in self._new[old.path].tests if t.name == old.name]
        now = namesakes if old.declaration.kind == "macro" else namesakes[:1]
        added = {line for piece in now for line in piece.own_lines}
        return self._files[old.path].shown(old.piece.own_lines, added)

    def findings(self) -> Iterator[Finding]:
        """Every edit to older test code that is more than an addition."""
        for old in self.old_tests.values():
            namesakes = (test for test in self._new[old.path].tests if test.name == old.name)
            if (now := next(namesakes, None)) and not any(self.heirs(old)):
                message = "This older test was edited, and not only added to."
                line = now.declaration.line
                yield Finding("unchecked", old.path, old.name, message, line, self.diff_of(old))
        for path in self._old:
            yield from self._of_support(path)
            yield from self._of_doc_tests(self._files[path])
        for file in map(self._files.__getitem__, self._data):
            if file.old.exists and not self._has_only_grown(file):
                message = "This data or script of older tests was edited."
                yield Finding("unchecked", file.path, "", message, diff=file.shown())

    def _of_support(self, path: str) -> Iterator[Finding]:
        file, nothing = self._files[path], range(0)
        if lost := self._lost_support(path):
            lines = range(lost[0].lines.start, lost[-1].lines.stop)
            touched = file.within(lines)
            diff, line = (
                touched.shown(),
                touched.hunks[0].added.start + 1 if touched.hunks else None,
            )
            message = "A helper or a table of older tests was edited or removed."
            yield Finding("unchecked", path, "", message, line, diff or file.shown())
        elif ambient := self._new_ambient(path):
            message = "This new set-up acts on older tests too."
            lines = ambient[0].lines
            yield Finding(
                "unchecked", path, "", message, lines.start + 1, file.shown(nothing, lines)
            )

    def _of_doc_tests(self, file: FileChange) -> Iterator[Finding]:
        if language_of(file.path).doc_tests and file.new.exists:
            old, new = (doc_tests.read(file.path, normalised(side.data)) for side in file[1:3])
            for example in old.declarations:
                if not any(example.text.strip() in other.text for other in new.declarations):
                    message = "This older doc test was edited or removed."
                    # Only where it starts is known, so the next hunk stands for the edit.
                    hunks = [h for h in file.hunks if h.removed.stop >= example.line][:1]
                    line = hunks[0].added.start + 1 if hunks else None
                    diff = file._replace(hunks=hunks).shown()
                    yield Finding(
                        "unchecked", file.path, old.name(example.path), message, line, diff
                    )

    def _lost_support(self, path: str) -> list[Piece]:
        texts = {piece.text for piece in self._support}
        missing = (piece for piece in self._old[path].support if piece.text not in texts)
        return [old for old in missing if not any(map(old.is_within, self._support))]

    @cached_property
    def _support(self) -> list[Piece]:
        return [piece for version in self._new.values() for piece in version.support]

    def _new_ambient(self, path: str) -> list[Piece]:
        is_apart = not language_of(path).tests_share_a_folder
        if is_apart and self._new[path].tests and not self._old[path].tests:
            return []
        known = {piece.text for version in self._old.values() for piece in version.ambient}
        return [piece for piece in self._new[path].ambient if piece.text not in known]

    def _has_only_grown(self, file: FileChange) -> bool:
        """True if it was moved, or if each old line is still there, but for a comma."""
        if any(other.new == file.old for other in self._files.values()):
            return True
        rest = (line.rstrip(b", \r\n") for line in file.new.lines)
        return file.is_text and all(line.rstrip(b", \r\n") in rest for line in file.old.lines)
