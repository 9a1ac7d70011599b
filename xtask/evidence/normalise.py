"""Turns a command's bytes into text that is the same on every machine, a block at a time."""

import hashlib
import heapq
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import IO, NamedTuple

from xtask.core import digest, limits
from xtask.core.model import Output, Redaction
from xtask.evidence import noise, terminal
from xtask.evidence.masks import Masks

_BLOCK = limits.MIB
_SAMPLE = 1 << 17


class Captured(NamedTuple):
    output: Output
    lacks: tuple[str, ...]
    ran_no_tests: bool


def normalise(data: bytes, masks: Masks, command: str = "") -> str:
    """For output that fits in memory."""
    text = _plain(data, masks, command)
    return noise.quieten(text, noise.recognise(text))


def capture(
    stream: IO[bytes],
    masks: Masks,
    command: str,
    *,
    redact: Sequence[Redaction] = (),
    sort: bool = False,
    expect: Sequence[str] = (),
) -> Captured:
    size = stream.seek(0, 2)
    dialects = _dialects(stream, size) if size > _BLOCK else None
    totals: list[int] = []
    # Text that a `redact` rule hides was still printed, so `expect` looks before and after.
    searches = _Search(expect), _Search(expect)

    def blocks() -> Iterator[str]:
        for data, last in _blocks(stream, size):
            text = _plain(data, masks, command, ended=last)
            spoken = noise.recognise(text) if dialects is None else dialects
            text = noise.quieten(text, spoken)
            totals.extend(noise.totals(text, spoken))
            searches[0].feed(text)
            if redact:
                for rule in redact:
                    text = re.sub(rule.pattern, rule.replacement, text, flags=re.M)
                text = _tidy(text, ended=last)
                searches[1].feed(text)
            yield text

    output = _summarise(_sorted(blocks()) if sort else blocks())
    lacks = tuple(each for each in expect if all(each in one.wanted for one in searches))
    return Captured(output, lacks, bool(totals) and sum(totals) <= 0)


class _Search:
    def __init__(self, wanted: Sequence[str]) -> None:
        self.wanted = list(wanted)
        self._overlap = max(map(len, wanted), default=0)
        self._carried = ""

    def feed(self, text: str) -> None:
        if self.wanted:
            text = self._carried + text
            self.wanted = [each for each in self.wanted if each not in text]
            self._carried = text[-self._overlap :]


def _plain(data: bytes, masks: Masks, command: str, *, ended: bool = True) -> str:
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
        text = re.sub(r"(?<![ \t])[ \t]++$(?=\n)", "", text, flags=re.M)
    return text


def _dialects(stream: IO[bytes], size: int) -> list[noise.Dialect]:
    """A runner signs its output at the start or the end."""
    ends = []
    for offset in (0, size - _SAMPLE):
        stream.seek(offset)
        ends.append(stream.read(_SAMPLE).decode(errors="replace"))
    return noise.recognise(terminal.settle(terminal.without_colour("\n".join(ends))))


def _blocks(stream: IO[bytes], size: int) -> Iterator[tuple[bytes, bool]]:
    """Whole lines. A line longer than a block is cut where no path or character is split."""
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
    whole = hashlib.sha256()
    head: list[str] = []
    tail: list[str] = []
    count, begun = 0, ""
    longest = limits.SHOWN_LINE_LENGTH
    for text in blocks:
        whole.update(text.encode())
        text = begun + text
        cut = text.rfind("\n") + 1
        text, begun = text[:cut], text[cut : cut + longest + 1]
        count += text.count("\n")
        *first, text = text.split("\n", limits.SHOWN_HEAD_LINES - len(head))
        head += [line[: longest + 1] for line in first]
        last = text.rsplit("\n", limits.SHOWN_TAIL_LINES + 1)[:-1]
        tail = [*tail, *(line[: longest + 1] for line in last)][-limits.SHOWN_TAIL_LINES :]
    tail += [begun] if begun else []
    omitted = count + bool(begun) - len(head) - len(tail)
    clipped = bool(begun) or any(len(line) > longest for line in (*head, *tail))
    if not omitted:
        head, tail = head + tail, []
    return Output(whole.hexdigest(), _clip(head), omitted, _clip(tail), clipped)


def _clip(lines: list[str]) -> tuple[str, ...]:
    longest = limits.SHOWN_LINE_LENGTH
    return tuple(line if len(line) <= longest else f"{line[:longest]}…" for line in lines)
