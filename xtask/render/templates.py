"""Loads the Jinja templates."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from xtask.core.model import Playback
from xtask.core.words import plural
from xtask.judge import judge
from xtask.render import changes

IMAGE_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "svg": "image/svg+xml",
}
# The templates stand inside the package in a wheel, and beside it in a checkout.
_PACKAGE = Path(__file__).parents[1]
_FOLDER = (_PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent) / "templates"


def load(name: str, **filters: Any) -> Template:
    """Loads a template, with the common filters and those given."""
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        undefined=StrictUndefined,
        autoescape=name.endswith(".html.j2"),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        # Folding constants takes longer than rendering does.
        optimized=False,
    )
    environment.filters |= {"plural": plural, "tally": tally, "outcome": changes.outcome, **filters}
    return environment.get_template(name)


def asset(name: str) -> str:
    """The text of a file that stands beside the templates, such as a style sheet."""
    return (_FOLDER / name).read_text("utf-8")


def tally(states: Iterable[str]) -> str:
    """Counts states, the commonest first: `2 pass, 1 fail`."""
    counts = sorted(Counter(states).items(), key=lambda pair: (-pair[1], pair[0]))
    return ", ".join(f"{count} {state}" for state, count in counts)


def results(playback: Playback) -> str:
    """A tally of the questions' results."""
    text = tally(answer.result or "not recorded" for answer in playback.answers)
    if others := judge.failing_others(playback.receipt):
        text += f", {plural(len(others), 'other test')} failing"
    tests = (test for answer in playback.answers if answer.record for test in answer.record.tests)
    if skipped := {test for test in tests if test.status == "skipped"}:
        text += f", {plural(len(skipped), 'test')} skipped"
    return text


def signoffs(playback: Playback) -> str:
    """A tally of the seats' states."""
    seats = (seat for answer in playback.answers for seat in answer.seats)
    return tally(seat.state for seat in seats if seat.counts)


def image_type(path: str) -> str:
    """The media type of an image, by its extension. Empty for any other file."""
    return IMAGE_TYPES.get(path.rpartition(".")[2].lower(), "")
