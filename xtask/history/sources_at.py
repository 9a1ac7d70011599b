"""The source text of a recorded test or helper, at a commit or in the working tree."""

import textwrap
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from xtask.core import digest, limits
from xtask.core.errors import InputError
from xtask.core.formats import WHOLE, Helper, TestRecord
from xtask.discovery import doc_tests
from xtask.discovery.helpers import contents
from xtask.discovery.source import normalised, read_source
from xtask.languages.registry import is_too_new, language_of
from xtask.parsing.declarations import SourceFile
from xtask.system import files, git


class SourcesAt:
    """Gives only text that has the recorded digest. Without a commit, it reads the working tree."""

    def __init__(self, root: Path, commit: str = "") -> None:
        self._root, self._commit = root, commit
        self._files: dict[str, bytes] = {}
        self._parsed: dict[str, tuple[bytes, dict[str, tuple[int, int]]]] = {}

    def lines(self, recorded: Helper | TestRecord) -> list[str]:
        """None if it is not there."""
        with suppress(InputError):
            text = self._helper(recorded) if isinstance(recorded, Helper) else self._test(recorded)
            return textwrap.dedent(text).strip("\n").split("\n") if text else []
        return []

    def _helper(self, helper: Helper) -> str:
        data = self._read(helper.file)
        if helper.name == "snapshot":
            values = (value for _, value in contents.snapshots(helper.file, data))
            return next((v for v in values if digest.of_text(v)[:60] == helper.sha256[:60]), "")
        digests = (contents.of_data(helper.file, data), contents.in_full(helper.file, data, None))
        if helper.name == WHOLE and helper.sha256 in digests:
            return "" if b"\0" in data else files.decode_leniently(data)
        return self._excerpt(helper.file, helper.sha256)

    def _test(self, test: TestRecord) -> str:
        if test.status == "missing":
            return ""
        if not test.doc:
            # Two tests may have one body, and so one fingerprint.
            fingerprint = test.source or test.fingerprint
            named = self._excerpt(test.file, f"{fingerprint} {test.declared or test.name}")
            return named or self._excerpt(test.file, fingerprint)
        data = normalised(self._read(test.file))
        for example in doc_tests.read(test.file, data).declarations:
            if example.fingerprint == (test.source or test.fingerprint):
                below = data.decode(errors="replace").split("\n")[example.line - 1 :]
                comment = list(takewhile(lambda line: line.lstrip().startswith("//"), below))
                return "\n".join(comment) or example.text
        return ""

    def _excerpt(self, path: str, sha256: str) -> str:
        if path not in self._parsed:
            raw = self._read(path)
            data = normalised(raw)
            spans = _spans(read_source(path, raw), data)
            if is_too_new(path, 1):
                spans[read_source(path, raw, 1).fingerprint] = (0, len(data))
            self._parsed[path] = data, spans
        data, spans = self._parsed[path]
        start, end = spans.get(sha256, (0, 0))
        return data[data.rfind(b"\n", 0, start) + 1 : end].decode(errors="replace")

    def _read(self, path: str) -> bytes:
        if path not in self._files:
            if self._commit:
                data = git.output(self._root, "cat-file", "blob", f"{self._commit}:./{path}")
            else:
                data = files.read_bytes(self._root, path, limits.TEST_FILE_BYTES) or b""
            self._files[path] = data
        return self._files[path]


def _spans(source: SourceFile, data: bytes) -> dict[str, tuple[int, int]]:
    """Where the whole file, each definition and each test stand, by their digests."""
    code, whole = source.code, (0, len(data))
    spans = {source.fingerprint: whole}
    if language_of(source.path).is_parsed:
        spans[contents.of_code(code)] = spans[contents.in_full(source.path, data, code)] = whole
    spans |= {digest.of_text(definition.text): definition.span for definition in code.definitions}
    for declared, test in zip(source.declarations, code.tests, strict=True):
        spans[declared.fingerprint] = test.span
        spans[f"{declared.fingerprint} {source.name(declared.path)}"] = test.span
    return spans
