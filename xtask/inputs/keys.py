"""The scaffold's keys: the one source of validation, the JSON Schema and the manual's tables."""

import re
from typing import Any

from xtask.core import digest
from xtask.inputs import kinds
from xtask.inputs.kinds import Key, Many, Record, Table, Text

ID_PATTERN = r"[A-Za-z0-9._-]*[A-Za-z0-9][A-Za-z0-9._-]*"
DEFAULT_SPONSORS = ("Sponsor 1", "Sponsor 2")
DEFAULT_TIMEOUT = 600


def _seat(text: str) -> str:
    if "," in text:
        raise ValueError("For several seats, write a list in brackets: [Human, Agent].")
    if not re.fullmatch(r"(?=.*\w)[^:`*<>\[\]\\|~]{1,80}", digest.one_line(text)):
        raise ValueError("A seat is a short name, without a colon or Markdown marks.")
    return digest.one_line(text)


def _command(text: str) -> str:
    if all(line.strip()[:1] in ("", "#") for line in text.split("\n")):
        raise ValueError("It is only a comment, which would pass without running anything.")
    return text


_id = kinds.matching(ID_PATTERN, "Use letters, digits, `.`, `_` and `-`.")
_revision = kinds.matching(r"[^\s-]\S*", "Write the id of a commit, as `git rev-parse` gives it.")
_variable = kinds.matching(r"[^=\s]+", "Write the name of a variable.")

_ID = Text(_id, schema={"type": ["string", "number", "boolean"], "pattern": f"^{ID_PATTERN}$"})
_PROSE = Text(prose=True)
_FLAG = Text(kinds.flag, schema={"type": "boolean"})
_SECONDS = Text(kinds.seconds, schema={"type": "number", "exclusiveMinimum": 0})
_EXIT = Text(kinds.exit_code, schema={"type": "integer", "minimum": 0, "maximum": 255})
_PATH = Text(kinds.path)
_SELECTORS = Many(Text(located=True))
_SEATS = Many(Text(_seat), at_least_one=True)
_ENV = Table(Text(_variable), Text(empty=True))

REDACTION = Record(
    Key("pattern", Text(kinds.expression, prose=True), "A Python regular expression; `^` and `$` match at each line.", required=True),
    Key("with", Text(prose=True, empty=True), "What stands in its place; `\\1` is its first group.", required=True),
)  # fmt: skip

WITNESS = Record(
    Key(
        "run",
        Text(_command, prose=True),
        "The command, run by `bash -eo pipefail -c`.",
        required=True,
    ),
    Key("exit", _EXIT, "The exit code that passes.", "0"),
    Key("expect", Many(_PROSE), "Text that the output must contain."),
    Key("cwd", _PATH, "The folder to run in.", "the root"),
    Key("env", _ENV, "Variables to set, on top of the cycle's."),
    Key("timeout", _SECONDS, "Seconds that it may take.", "the cycle's"),
    Key("redact", Many(REDACTION), "Replacements in its output, after the cycle's."),
    Key("sort", _FLAG, "Sort its lines.", "`false`"),
    Key("record", _FLAG, "`false` keeps only the exit code.", "`true`"),
    shorthand="run",
)

QUESTION = Record(
    Key("question_id", _ID, "Never changes: letters, digits, `.`, `_`, `-`; unique ignoring case.", required=True),
    Key("question", _PROSE, "What the sponsors are asked.", required=True),
    Key("tests", _SELECTORS, "Selectors: `FILE`, `FILE::NAME`, or `NAME` among the cycle's tests."),
    Key("witness", Many(WITNESS), "Commands, each a string or a mapping."),
    Key("files", Many(_PATH), "Results, pinned by digest after the witnesses ran. Images are shown."),
    Key("sponsors", _SEATS, "The seats that sign this question.", "all"),
    Key("manual", _FLAG, "Only a person can judge; any evidence is an exhibit.", "`false`"),
    Key("note", _PROSE, "A caveat, shown with the question."),
    Key("covers", Many(_PROSE), "The design's wording of this question, where it differs."),
    Key("invariant", _FLAG, "It is about what must not change; see `prove`.", "`false`"),
)  # fmt: skip

MUTANT = Record(
    Key("file", _PATH, "The file to change.", required=True),
    Key("find", _PROSE, "Text that stands in it exactly once.", required=True),
    Key("replace", Text(prose=True, empty=True), "What takes its place.", required=True),
    Key("question_id", _ID, "The question whose evidence must notice.", "any"),
    Key("precheck", _PROSE, "A command that must pass with the mutant applied."),
)

RUNNER = Record(
    Key("files", Many(_PATH), "Globs of the files that it owns.", "detected"),
    Key("args", Many(Text()), "More arguments, one an entry; for cargo they stand before `--`."),
    Key("command", _PROSE, "A command that runs `{files}` and writes a JUnit report to `{junit}`."),
)

CYCLE = Record(
    Key("questions", Many(QUESTION, at_least_one=True), "The playback questions.", required=True),
    Key("tests", _SELECTORS, "The cycle's tests: files, globs, or `FILE::NAME` for part of a file."),
    Key("design", _PATH, "The design document.", "found by name"),
    Key("setup", Many(_PROSE), "Commands run once before the evidence. A failure makes it `error`."),
    Key("files", Many(_PATH), "Inputs pinned by digest for the whole cycle, such as a prompt."),
    Key("retired", Many(_ID), "Ids that were withdrawn and may never be used again."),
    Key("frozen", _FLAG, "A closed cycle: its receipt stands, and nothing is run.", "`false`"),
    Key("base", Text(_revision), "The id of the commit before the change."),
    Key("mutants", Many(MUTANT), "Faults that the evidence must notice; see `prove`."),
    Key("allowed_paths", Many(_PATH), "The only paths that may differ from `base` in a replay."),
    Key("sponsors", _SEATS, "The seats that sign.", f"`[{', '.join(DEFAULT_SPONSORS)}]`", shared=True),
    Key("timeout", _SECONDS, "Seconds for each command or test run.", str(DEFAULT_TIMEOUT), shared=True),
    Key("parallel", _FLAG, "The questions are independent, and run side by side.", "`false`", shared=True),
    Key("env", _ENV, "Variables to set.", shared=True),
    Key("pass_env", Many(Text(_variable)), "Names or globs of variables to inherit.", shared=True),
    Key("redact", Many(REDACTION), "Replacements in every witness's output.", shared=True),
    Key("runners", Table(Text(), RUNNER), "Settings by runner: `cargo`, `node`, `vitest`, `jest`, `tap`, `tape`, `pytest`, or your own.", "detected", shared=True),
    Key("header", _PROSE, "Text at byte 0 of `playback.md` and of a new sign-off file.", shared=True),
    Key("install", Many(_PROSE), "Commands that prepare a fresh clone for `replay` and `prove`.", shared=True),
    Key("protected_paths", Many(_PATH), "Paths that must not differ from `base` in a replay.", shared=True),
)  # fmt: skip

DEFAULTS = Record(*(key for key in CYCLE.keys.values() if key.shared))


def json_schema() -> dict[str, Any]:
    draft = "http://json-schema.org/draft-07/schema#"
    return {"$schema": draft, "title": "xtask playback scaffold", **CYCLE.schema()}
