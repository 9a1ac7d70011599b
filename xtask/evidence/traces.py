"""Takes out of masked output what a runtime prints of its own insides.

No receipt passes through this, as evidence ids rest on the output as it was printed.
"""

import re
from collections.abc import Callable
from itertools import takewhile

_PLACEHOLDER = re.compile(r"<(?:root|tmp|home)>")

# `    at f (node:fs:5:1)`, `    at node:internal/vm:2:1`, or in TAP without the `at`.
_NODE_FRAME = re.compile(r" +(?:at (?:async )?|.* \()?node:[\w/.-]+:\S+(?: \{)?$")
# A run of frames. The error's properties may follow in braces, which close four columns left.
_NODE_STACK = re.compile(
    r"^(?P<frames>(?P<margin> *) {4}at .*(?:\n(?P=margin) {4}(?:at |\.\.\. \d+ lines? ).*)*)\n"
    r"(?:(?<= \{\n)(?:(?P=margin) {2}.*\n|\n)*+(?P=margin)\},?\n)?",
    re.M,
)
# The innermost list or object that Node has spread over lines, one entry on each.
_NODE_SPREAD = re.compile(
    r"^(?P<head>(?P<margin> *+).*[\[{])\n(?P<entries>(?:(?P=margin) {2}[^\s\"].*\n){1,8})"
    r"(?P=margin)(?=[\]}])",
    re.M,
)
# Node spreads entries that are wider than this, however short their paths are.
_NODE_WIDTH = 72

# `  File "a.py", line 1, in f` with its source, which in a group of exceptions has a margin.
_PYTHON_FRAME = re.compile(
    r'^(?P<head>(?P<margin>(?: +\| )? {2})File "(?P<file>.*)", line [^,\n]+, in .*\n)'
    r"(?P<source>(?:(?P=margin) {2}.*\n)*)",
    re.M,
)
_PYTHON_FOLDER = r"/lib(?:64)?/python3(?:\.\d+t?)?/"
_PYTHON_LIBRARY = rf"{_PYTHON_FOLDER}(?!(?:site|dist)-packages/)"
_RUST_LIBRARY = r"(?:/rustc/[0-9a-f]{40}|/\S*/lib/rustlib/src/rust)/library/\S*[^\s:]"


def _node_stack(found: re.Match[str]) -> str:
    """Keeps the frames above Node's first. Which of the rest are shown depends on its depth."""
    frames = found["frames"].split("\n")
    kept = list(takewhile(lambda frame: not _NODE_FRAME.match(frame), frames))
    return found[0] if kept == frames else "".join(f"{frame}\n" for frame in kept)


def _node_tap_stack(found: re.Match[str]) -> str:
    frames = found["frames"].splitlines(keepends=True)
    return found["head"] + "".join(takewhile(lambda frame: not _NODE_FRAME.match(frame), frames))


def _node_spread(found: re.Match[str]) -> str:
    """Puts on one line what only the length of a path can have spread."""
    entries = " ".join(entry.strip() for entry in found["entries"].splitlines())
    bare = _PLACEHOLDER.sub("", entries)
    if bare == entries or "'" not in entries or len(bare) > _NODE_WIDTH:
        return found[0]
    return f"{found['head']} {entries} "


def _python_frame(found: re.Match[str]) -> str:
    """Keeps a frame of the user's with one line of source, as all versions print that much."""
    file, margin = found["file"], found["margin"]
    if file.startswith("<frozen ") or re.search(_PYTHON_LIBRARY, file):
        return ""
    head = found["head"].replace(file, re.sub(f"^.*{_PYTHON_FOLDER}", "<python>/", file), 1)
    source = found["source"].partition("\n")[0].removeprefix(margin).strip()
    return f"{head}{margin}  {source}\n" if source and file not in ("<string>", "<stdin>") else head


# Each rule has plain words that spare most output its pattern.
_RULES: tuple[tuple[str, str | re.Pattern[str], str | Callable[[re.Match[str]], str]], ...] = (
    # The line of Node's own source that threw, with its caret.
    ("node:", r"(?m)^node:[\w/.-]+:\S+\n.*\n[ \t]*\^+\n\n?", ""),
    ("node:", _NODE_STACK, _node_stack),
    ("node:", r"(?m)^(?P<head>( +)stack: \|-\n)(?P<frames>(?:\2 {2}.*\n)+)", _node_tap_stack),
    # An uncaught error with no frames: `[Error: ENOENT] {`.
    ("Node.js <", r"(?m)^\[(\w*Error\b.*)\](?: \{\n(?: {2}.*\n)*\})?$(?=\n\nNode\.js <)", r"\1"),
    ('File "', _PYTHON_FRAME, _python_frame),
    ("[Previous line", r"(\[Previous line repeated )\d+( more time)s?\]", r"\1<count>\2s]"),
    # As pytest gives a frame, by a path that may climb out of the clone.
    ("/python3", rf"(?m)^[./<].*{_PYTHON_LIBRARY}\S+:\d+: in .*\n(?: {{4}}.*\n)*", ""),
    ("<frozen ", r"(?m)^<frozen [\w.]+>:\d+: in .*\n(?: {4}.*\n)*", ""),
    ("/python3", rf"(?m)^(?:[./<].*|\S*){_PYTHON_FOLDER}(\S+):\d+:", r"<python>/\1:"),
    (": in ", r"(?m)^(\S+\.py:(?:\d+:)? in .*\n {4}.*\n) {4,}[~^]+\n", r"\1"),
    ("cannot import", rf"(cannot import name .* \()[/<].*{_PYTHON_FOLDER}", r"\1<python>/"),
    ("/python", r"(?m)^[/<].*/(python[\d.]*: (?:can't open|No module|Error while))", r"\1"),
    ("/library/", rf"(?<![\w./>-])(?:<home>)?{_RUST_LIBRARY}", "<rust>"),
    ("at library/", r"(?<=panicked at )library/(?:std|core|alloc)/\S*[^\s:]", "<rust>"),
    ("<rust>", r"(?m)^ +\d+: .*\n +at <rust>\n", ""),
)  # fmt: skip


def without_internals(text: str) -> str:
    """The text without the frames, source and folders of Node, Python and Rust themselves."""
    for hint, pattern, replacement in _RULES:
        if hint in text:
            text = re.sub(pattern, replacement, text)
    return _unspread(_without_frame_numbers(text))


def _without_frame_numbers(text: str) -> str:
    """A Rust backtrace counts its library's frames too."""
    backtrace = r"(?m)^stack backtrace:\n(?: +(?:\d+:|at) .*\n)+"
    return re.sub(backtrace, lambda found: re.sub(r"(?m)^ +\d+: ", "      ", found[0]), text)


def _unspread(text: str) -> str:
    while _PLACEHOLDER.search(text) and (joined := _NODE_SPREAD.sub(_node_spread, text)) != text:
        text = joined
    return text
