"""Finds a Markdown file's front matter, which a licence comment may stand above."""

import re
from typing import NamedTuple

# Any `<!-- comments -->`, then the YAML between `---` and `---` or `...`. A blank line after the
# first `---` makes it a mere rule, unless a key such as `title:` follows.
_BLOCK = re.compile(
    r"(?:\s*+<!--(?:[^-]|-(?!->))*+-->)*+\s*?"
    r"^---[ \t]*\r?\n(?!\s*\n(?![a-z_]+:))(.*?)^(?:---|\.\.\.)[ \t]*\r?$",
    re.S | re.M,
)


class FrontMatter(NamedTuple):
    """A Markdown file, split into its front matter and its body.

    Both parts keep the file's own lines and offsets: what is not theirs is blanked.
    """

    yaml: str
    body: str

    @property
    def holds_a_scaffold(self) -> bool:
        # The key `playback:`, with a mapping below it or in braces.
        return bool(re.search(r"""^["']?playback["']?:[ \t]*(?:[{&#]|\r?$)""", self.yaml, re.M))


def split(text: str) -> FrontMatter:
    """Splits off the front matter, which is empty if the text has none."""
    found = _BLOCK.match(text)
    if found is None or not re.search(r"^[^\s#].*:", found[1], re.M):
        return FrontMatter("", text)
    above = re.sub(r"[^\r\n]", " ", text[: found.start(1)])
    return FrontMatter(above + found[1], "\n" * found[0].count("\n") + text[found.end() :])
