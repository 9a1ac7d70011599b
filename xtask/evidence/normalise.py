"""Turns a command's bytes into text that is the same on every machine, a block at a time."""

import hashlib
import heapq
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import IO, NamedTuple

from xtask.core import digest, limits
from xtask.core.formats import Output
from xtask.evidence import terminal, traces
from xtask.evidence.masks import Masks
from xtask.languages.registry import LANGUAGES
from xtask.runners import noise

_BLOCK = limits.MIB
_SAMPLE = 1 << 17
_KNOWN = [dialect for language in LANGUAGES for dialect in language.noise]


class Captured(NamedTuple):
    """A command's normalised output. `lacks` holds the expected texts that it did not print."""

    output: Output
    lacks: tuple[str, ...]
    ran_no_tests: bool


def normalise(data: bytes, masks: Masks, command: str = "") -> str:
    """Normalises output that fits in memory."""
    text = _plain(data, masks, command)
    return noise.quieten(text, noise.recognise(text, _KNOWN))


def capture(
    stream: IO[bytes],
    masks: Masks,
    command: str,
    *,
    redact: Callable[[str], str] | None = None,
    sort: bool = False,
    expect: Sequence[str] = (),
    portable: bool = False,
) -> Captured:
    """Normalises output of any size from a file, and applies a witness's settings to it.

    `portable` output is without a runtime's internals, and is held in memory to take them out.
    """
    size = stream.seek(0, 2)
    dialects = _dialects(stream, size) if size > _BLOCK else None
    totals: list[int] = []
    # Text that a `redact` rule hides was still printed, so `expect` looks before and after.
    unredacted, redacted = _Search(expect), _Search(expect)

    def blocks() -> Iterator[str]:
        for data, last in _blocks(stream, size):
            text = _plain(data, masks, command, ended=last)
            block_dialects = noise.recognise(text, _KNOWN) if dialects is None else dialects
            text = noise.quieten(text, block_dialects)
            totals.extend(noise.totals(text, block_dialects))
            unredacted.feed(text)
            if redact:
                text = _tidy(redact(text), ended=last)
                redacted.feed(text)
            yield text

    texts = [traces.without_internals("".join(blocks()))] if portable else blocks()
    output = _summarise(_sorted(texts) if sort else texts)
    lacks = tuple(text for text in unredacted.missing if text in redacted.missing)
    return Captured(output, lacks, bool(totals) and sum(totals) <= 0)


class _Search:
    """Looks for texts in a stream of blocks, even where one spans two blocks."""

    def __init__(self, wanted: Sequence[str]) -> None:
        self.missing = list(wanted)
        self._overlap = max(map(len, wanted), default=0)
        self._carried = ""

    def feed(self, text: str) -> None:
        if self.missing:
            text = self._carried + text
            self.missing = [wanted for wanted in self.missing if wanted not in text]
            self._carried = text[-self._overlap :]


def _plain(data: bytes, masks: Masks, command: str, *, ended: bool = True) -> str:
    """Decodes and masks a block, as a terminal would show it. `ended` is true for the last."""
    # Masked first, or a carriage return could leave half of a secret showing.
    text = masks.apply(terminal.without_colour(data.decode(errors="backslashreplace")), command)
    if (settled := terminal.settle(text)) != text:
        text = masks.apply(settled, command)
    return _tidy(text, ended=ended)


def _tidy(text: str, *, ended: bool) -> str:
    text = digest.visible(text, lines=True)
    if ended and (text := text.rstrip(" \t")) and not text.endswith("\n"):
        text += "\n"
    if " \n" in text or "\t\n" in text:
        # Drops the spaces and tabs before each newline.
        text = re.sub(r"(?<![ \t])[ \t]++$(?=\n)", "", text, flags=re.M)
    return text


def _dialects(stream: IO[bytes], size: int) -> list[noise.Dialect]:
    """The dialects of long output, judged by its two ends, where runners sign it."""
    ends = []
    for offset in (0, size - _SAMPLE):
        stream.seek(offset)
        ends.append(stream.read(_SAMPLE).decode(errors="replace"))
    return noise.recognise(terminal.settle(terminal.without_colour("\n".join(ends))), _KNOWN)


def _blocks(stream: IO[bytes], size: int) -> Iterator[tuple[bytes, bool]]:
    """Reads blocks of whole lines, each with whether it is the last.

    A line longer than a block is cut where no path or character is split.
    """
    position = 0
    while position < size:
        stream.seek(position)
        data = stream.read(_BLOCK)
        if position + len(data) < size:
            cut = data.rfind(b"\n") + 1 or max(map(data.rfind, (b" ", b",", b'"', b"\r")))
            data = data[:cut] if cut > 0 else data.rstrip(bytes(range(128, 256))) or data
        position += len(data)
        yield data, position == size


def _sorted(blocks: Iterable[str]) -> Iterator[str]:
    """Sorts the lines of all blocks, by merging sorted temporary files."""
    with ExitStack() as files:
        runs = []
        for text in filter(None, blocks):
            run = files.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n"))
            run.write("\n".join(sorted(text.removesuffix("\n").split("\n"))) + "\n")
            run.seek(0)
            runs.append(line[:-1] for line in run)
        merged = heapq.merge(*runs)
        while lines := list(islice(merged, 32)):
            yield "\n".join(lines) + "\n"


def _summarise(blocks: Iterable[str]) -> Output:
    """Digests the whole output, and keeps its first and last lines."""
    whole = hashlib.sha256()
    head: list[str] = []
    tail: list[str] = []
    count, partial_line = 0, ""
    longest = limits.SHOWN_LINE_LENGTH
    for text in blocks:
        whole.update(text.encode())
        text = partial_line + text
        cut = text.rfind("\n") + 1
        text, partial_line = text[:cut], text[cut : cut + longest + 1]
        count += text.count("\n")
        *first, text = text.split("\n", limits.SHOWN_HEAD_LINES - len(head))
        head += [line[: longest + 1] for line in first]
        last = text.rsplit("\n", limits.SHOWN_TAIL_LINES + 1)[:-1]
        tail = [*tail, *(line[: longest + 1] for line in last)][-limits.SHOWN_TAIL_LINES :]
    if partial_line:
        tail.append(partial_line)
        count += 1
    omitted = count - len(head) - len(tail)
    clipped = bool(partial_line) or any(len(line) > longest for line in (*head, *tail))
    if not omitted:
        head, tail = head + tail, []
    return Output(whole.hexdigest(), _clip(head), omitted, _clip(tail), clipped)


def _clip(lines: list[str]) -> tuple[str, ...]:
    longest = limits.SHOWN_LINE_LENGTH
    return tuple(line if len(line) <= longest else f"{line[:longest]}…" for line in lines)
