"""Messages and progress on stderr; diffs, tables and JSON on stdout."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from xtask.cli.progress import AS_LINES, STEP_MARK, Progress
from xtask.core import digest

_COLOURS = {"red": "31", "green": "32", "yellow": "33", "cyan": "36", "bold": "1"}
_DIFF_COLOURS = {"-": "red", "+": "green", "@": "cyan"}


class Console:
    """Writes for a person to read. With `json`, stdout is kept for that one object."""

    def __init__(self, *, json: bool) -> None:
        self._json, self._silent = json, False
        self._progress = Progress(sys.stderr) if _is_lively(sys.stderr) else None
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")

    @contextmanager
    def silenced(self, silent: bool) -> Iterator[None]:
        """If `silent`, nothing meant for a person is written in the block."""
        self._silent = silent
        try:
            yield
        finally:
            self._silent = False

    def say(self, text: str, label: str = "", colour: str = "bold") -> None:
        self._write(sys.stderr, [(f"{label} " if label else "", colour), (f"{text}\n", "")])

    def detail(self, text: str) -> None:
        if text:
            self.say("\n".join(f"    {line}".rstrip() for line in text.split("\n")))

    def result(self, text: str) -> None:
        if not self._json:
            self._write(sys.stdout, [(f"{text}\n", "")])

    def diff(self, lines: Iterable[str], *, indent: str = "", aside: bool = False) -> None:
        if aside or not self._json:
            parts = [(f"{indent}{line}\n", _DIFF_COLOURS.get(line[:1], "")) for line in lines]
            self._write(sys.stderr if aside else sys.stdout, parts)

    def raw(self, text: str, *, aside: bool = False) -> None:
        """Writes what is already escaped for a program to read."""
        self.pause()
        print(text, file=sys.stderr if aside else sys.stdout, flush=True)

    def progress(self, doing: str) -> None:
        if self._progress:
            self._progress.show(digest.visible(doing))
        elif os.environ.get(AS_LINES):
            sys.stderr.write(f"{STEP_MARK}{digest.visible(doing)}\n")

    def pause(self) -> None:
        if self._progress:
            self._progress.clear()

    def _write(self, stream: TextIO, parts: list[tuple[str, str]]) -> None:
        if self._silent:
            return
        self.pause()
        coloured = _is_lively(stream)
        texts = [(digest.visible(text, lines=True), colour) for text, colour in parts]
        text = "".join(
            f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m" if coloured and colour and text else text
            for text, colour in texts
        )
        if os.environ.get("GITHUB_ACTIONS"):
            # A witness's output must not be taken for a workflow command.
            text = re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", text).replace("##[", "## [")
        stream.write(text)
        stream.flush()


def _is_lively(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
