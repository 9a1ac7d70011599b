"""Counts in words."""


def plural(count: int, noun: str) -> str:
    """A count with its noun: `1 test`, `2 witnesses`."""
    if count == 1:
        return f"{count} {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{count} {noun}{ending}"


def clipped(text: str, most: int) -> str:
    return f"{text[: most - 1]}…" if text[most:] else text
