"""Warns where the pages that xtask writes would break a repository's own rule for its pages."""

from collections.abc import Iterable, Iterator

from xtask.core import limits
from xtask.core.model import DEFAULTS_FILE, PLAYBACK_FOLDER, CycleState, Problem
from xtask.core.outcome import Diagnostic
from xtask.cycle.publish import Draft
from xtask.discovery.scope import Discovery
from xtask.inputs import front_matter
from xtask.system import files

_REMEDY = f"If a test or a linter wants that of every page, set `header` in {DEFAULTS_FILE}."


def warnings(
    discovery: Discovery, draft: Draft, failures: Iterable[Diagnostic]
) -> Iterator[Problem]:
    """`draft` is what was written, and `failures` are those of the evidence."""
    scaffold, folder = draft.playback.scaffold, f"{PLAYBACK_FOLDER}/{draft.playback.cycle}"
    if scaffold.state is not CycleState.OPEN:
        return
    has_a_new_page = any(not old and new.path.endswith(".md") for old, new in draft.updates)
    if scaffold.header:
        signoffs = files.read_text(discovery.root, f"{folder}/playback-signoffs.md")
        if signoffs and not signoffs.text.startswith(scaffold.header.rstrip()):
            yield Problem(
                "This does not start with the `header`. Paste that above it.", signoffs.path
            )
    elif any(f"{draft.playback.cycle}/playback" in diagnostic.detail for diagnostic in failures):
        yield Problem(
            f"A failure names a page that xtask wrote, which has no header. {_REMEDY}", folder
        )
    elif has_a_new_page and _all_have_front_matter(discovery):
        yield Problem(
            f"Every other page under docs/ has front matter, and these do not. {_REMEDY}", folder
        )


def _all_have_front_matter(discovery: Discovery) -> bool:
    paths = discovery.tree.expand("docs/**/*.md")
    others = [path for path in paths if not path.startswith(f"{PLAYBACK_FOLDER}/")]
    datas = (files.read_bytes(discovery.root, path, limits.RECORD_BYTES) or b"" for path in others)
    return bool(others) and all(
        front_matter.split(files.decode_leniently(data)).yaml for data in datas
    )
