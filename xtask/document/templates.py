"""Loads the Jinja templates."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xtask.document import changes

if TYPE_CHECKING:
    from jinja2 import BytecodeCache, Template

IMAGE_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "svg": "image/svg+xml",
}


def load(name: str, **filters: Any) -> "Template":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_folder()),
        undefined=StrictUndefined,
        autoescape=name.endswith(".html.j2"),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=_bytecode_cache(),
    )
    environment.filters |= {"plural": plural, "tally": tally, "outcome": changes.outcome, **filters}
    return environment.get_template(name)


def asset(name: str) -> str:
    return (_folder() / name).read_text("utf-8")


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def tally(states: Iterable[str]) -> str:
    """`2 pass, 1 fail`, with the commonest first."""
    counts = sorted(Counter(states).items(), key=lambda pair: (-pair[1], pair[0]))
    return ", ".join(f"{count} {state}" for state, count in counts)


def image_type(path: str) -> str:
    return IMAGE_TYPES.get(path.rpartition(".")[2].lower(), "")


def _bytecode_cache() -> "BytecodeCache":
    """To compile the page takes longer than to render it, so it is cached beside our bytecode.

    Jinja checks an entry against the template's source, and the name covers the settings.
    """
    from jinja2 import FileSystemBytecodeCache, __version__

    class BestEffort(FileSystemBytecodeCache):
        def dump_bytecode(self, bucket: Any) -> None:
            with suppress(OSError):
                super().dump_bytecode(bucket)

    here = Path(__file__)
    name = f"jinja-{__version__}-{here.stat().st_mtime_ns}-%s.cache"
    return BestEffort(str(here.parent / "__pycache__"), name)


def _folder() -> Path:
    """A wheel has the templates inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    return (
        package / "templates" if (package / "templates").is_dir() else package.parent / "templates"
    )
