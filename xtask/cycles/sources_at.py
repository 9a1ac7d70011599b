"""The source text of a helper, then and now, for showing what changed in it."""

from pathlib import Path

from xtask.core import digest, limits
from xtask.core.errors import InputError
from xtask.core.model import WHOLE, Helper
from xtask.discovery import contents
from xtask.discovery.source import normalised, read_source
from xtask.system import files, git


def lines_of(root: Path, commit: str, helper: Helper) -> list[str]:
    """The helper's lines at a commit, or without one in the working tree, if it is there."""
    try:
        if commit:
            data = git.output(root, "cat-file", "blob", f"{commit}:./{helper.file}")
        else:
            data = files.read_bytes(root, helper.file, limits.TEST_FILE_BYTES) or b""
        return _text(helper, data).splitlines()
    except InputError:
        return []


def _text(helper: Helper, data: bytes) -> str:
    if helper.name == WHOLE:
        is_its_own = helper.sha256 == contents.of_data(helper.file, data) or (
            helper.sha256 == contents.of_code(read_source(helper.file, data).code)
        )
        return data.decode(errors="replace") if is_its_own and b"\0" not in data else ""
    if helper.name == "snapshot":
        values = (value for _, value in contents.snapshots(helper.file, data))
        return next(
            (value for value in values if digest.of_text(value)[:60] == helper.sha256[:60]), ""
        )
    code, text = read_source(helper.file, data).code, normalised(data)
    for definition in code.definitions:
        if digest.of_text(definition.text) == helper.sha256:
            start, end = definition.span
            return text[text.rfind(b"\n", 0, start) + 1 : end].decode(errors="replace")
    return ""
