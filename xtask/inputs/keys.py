"""The scaffold's keys: the one source of validation, the JSON Schema and the manual's tables."""

import re
from typing import Any

from xtask.core import digest
from xtask.core.model import MutateSettings, RunnerSettings
from xtask.inputs import kinds
from xtask.inputs.kinds import FlagOr, Key, Many, Record, Table, TableValues, Text, Values, WithLine

# An id needs at least one letter or digit: `q-001`, `1.10`.
ID_PATTERN = r"[A-Za-z0-9._-]*[A-Za-z0-9][A-Za-z0-9._-]*"


def _seat(text: str) -> str:
    if "," in text:
        raise ValueError("For several seats, write a list in brackets: [Human, Agent].")
    # Up to 80 characters with a letter or digit, and no colon or Markdown mark: `Sponsor 1`.
    if not re.fullmatch(r"(?=.*\w)[^:`*<>\[\]\\|~]{1,80}", digest.one_line(text)):
        raise ValueError("A seat is a short name, without a colon or Markdown marks.")
    return digest.one_line(text)


def _command(text: str) -> str:
    if all(line.strip()[:1] in ("", "#") for line in text.split("\n")):
        raise ValueError("It is only a comment, which would pass without running anything.")
    return text


def _login(text: str) -> str:
    if not re.fullmatch(r"@?\w[\w.-]*(?:\[bot\])?", text):
        raise ValueError("Write a user's login, not a team. Several go into brackets: [one, two].")
    return text.removeprefix("@")


_id = kinds.matching(ID_PATTERN, "Use letters, digits, `.`, `_` and `-`.")
_revision = kinds.matching(r"[^\s-]\S*", "Write the id of a commit, as `git rev-parse` gives it.")
_variable = kinds.matching(r"[^=\s]+", "Write the name of a variable.")

_ID = Text(_id, schema={"type": ["string", "number", "boolean"], "pattern": f"^{ID_PATTERN}$"})
_PROSE = Text(str, prose=True)
_REPLACEMENT = Text(str, prose=True, allow_empty=True)
_FLAG = Text(kinds.flag, schema={"type": "boolean"})
_SECONDS = Text(kinds.seconds, schema={"type": "number", "exclusiveMinimum": 0})
_EXIT = Text(kinds.exit_code, schema={"type": "integer", "minimum": 0, "maximum": 255})
_PATH = Text(kinds.path)
_SELECTORS = Many(WithLine(Text(str, selector=True)))
_SEATS = Many(Text(_seat), at_least_one=True)
_ENV = Table(Text(_variable), Text(str, allow_empty=True))
_COUNT = Text(kinds.count, schema={"type": "integer", "minimum": 1, "maximum": 999_999})
_MUTANT_ID = Text(
    kinds.matching("[0-9a-f]{12}", "Copy its 12 digits from the page."),
    schema={"type": ["string", "number"], "pattern": "^[0-9a-f]{12}$"},
)
_OUTCOME = Text(
    kinds.matching("met|partial|not-met", "Write `met`, `partial` or `not-met`."),
    schema={"enum": ["met", "partial", "not-met"]},
)
_UNSET_RUNNER = RunnerSettings()
_UNSET_MUTATE = MutateSettings()


# fmt: off
class RedactionValues(Values):
    """One entry of `redact`."""

    pattern = Key(Text(kinds.expression, prose=True), "", "A Python regular expression; `^` and `$` match at each line.", required=True)
    replacement = Key(_REPLACEMENT, "", "What stands in its place; `\\1` is its first group.", required=True, name="with")


REDACTION = Record(RedactionValues)


class WitnessValues(Values):
    """One entry of a question's `witness`."""

    run = Key(Text(_command, prose=True), "", "The command, run by `bash -eo pipefail -c`.", required=True)
    exit = Key(_EXIT, 0, "The exit code that passes.")
    expect = Key(Many(_PROSE), (), "Text that the output must contain.")
    cwd = Key(_PATH, ".", "The folder to run in.", shown_default="the root")
    env = Key(_ENV, TableValues[str](), "Variables to set, on top of the cycle's.")
    timeout = Key(_SECONDS, None, "Seconds that it may take.", shown_default="the cycle's")
    redact = Key(Many(REDACTION), (), "Replacements in its output, after the cycle's.")
    sort = Key(_FLAG, False, "Sort its lines.")
    record = Key(_FLAG, True, "`false` keeps only the exit code.")


WITNESS = Record(WitnessValues, shorthand="run")


class QuestionValues(Values):
    """One entry of `questions`."""

    question_id = Key(_ID, "", "Never changes: letters, digits, `.`, `_`, `-`; unique ignoring case.", required=True)
    question = Key(_PROSE, "", "What the sponsors are asked.", required=True)
    tests = Key(_SELECTORS, (), "Selectors: `FILE`, `FILE::NAME`, or `NAME` among the cycle's tests.")
    witness = Key(Many(WITNESS), (), "Commands, each a string or a mapping.")
    files = Key(Many(_PATH), (), "Results, pinned by digest after the witnesses ran. Images are shown.")
    sponsors = Key(_SEATS, None, "The seats that approve this question.", shown_default="all")
    manual = Key(_FLAG, False, "Only a person can judge; any evidence is an exhibit.")
    note = Key(_PROSE, "", "A caveat, shown with the question.")
    covers = Key(Many(_PROSE), (), "The design's wording of this question, where it differs.")
    invariant = Key(_FLAG, False, "It is about what must not change; see `prove`.")


QUESTION = Record(QuestionValues)


class MutantValues(Values):
    """One entry of `mutants`."""

    file = Key(_PATH, "", "The file to change.", required=True)
    find = Key(_PROSE, "", "Text that stands in it exactly once.", required=True)
    replace = Key(_REPLACEMENT, "", "What takes its place.", required=True)
    question_id = Key(_ID, "", "The question whose evidence must notice.", shown_default="any")
    precheck = Key(_PROSE, "", "A command that must pass with the mutant applied.")


MUTANT = Record(MutantValues)


class MutateValues(Values):
    """The mapping under `mutate`."""

    files = Key(Many(_PATH), _UNSET_MUTATE.files, "Globs or folders of the changed files to mutate.", shown_default="all")
    limit = Key(_COUNT, _UNSET_MUTATE.limit, "How many mutants to try. More are tried before anything is called hollow.")
    skip_calls = Key(Many(Text(str)), _UNSET_MUTATE.skip_calls, "Calls to leave alone, as logging is: `audit`, `metrics.*`.")
    writable = Key(Many(Text(str)), _UNSET_MUTATE.writable, "Folders outside its copy in which a mutant may write, and so delete: `~/.cache/tool`.")


MUTATE = Record(MutateValues)


class DismissalValues(Values):
    """One entry of `dismissed`."""

    id = Key(_MUTANT_ID, "", "The generated mutant's id, as `prove` and the page give it.", required=True)
    reason = Key(_PROSE, "", "Why no evidence need notice it. Sponsors read this, and approve it.", required=True)


DISMISSAL = Record(DismissalValues)


class RunnerValues(Values):
    """The settings of one runner under `runners`."""

    files = Key(Many(_PATH), _UNSET_RUNNER.files, "Globs of the files that it owns.", shown_default="detected")
    args = Key(Many(Text(str)), _UNSET_RUNNER.args, "More arguments, one an entry; for cargo they stand before `--`.")
    command = Key(_PROSE, _UNSET_RUNNER.command, "A command that runs `{files}` and writes a JUnit report to `{junit}`.")


RUNNER = Record(RunnerValues)


class CycleValues(Values):
    """The top level of a scaffold, or of the defaults file, which takes only the shared keys."""

    questions = Key(Many(QUESTION, at_least_one=True), (), "The playback questions.", required=True)
    tests = Key(_SELECTORS, (), "The cycle's tests: files, globs, or `FILE::NAME` for part of a file.")
    design = Key(_PATH, "", "The design document.", shown_default="found by name")
    setup = Key(Many(_PROSE), (), "Commands run once before the evidence. A failure makes it `error`.")
    files = Key(Many(_PATH), (), "Inputs pinned by digest for the whole cycle, such as a prompt.")
    retired = Key(Many(_ID), (), "Ids that were withdrawn and may never be used again.")
    frozen = Key(_FLAG, False, "Its receipt stands, and nothing is run. `close` does this better.")
    outcome = Key(_OUTCOME, "met", "`partial` or `not-met`, if the cycle ends short of its design.")
    outcome_reason = Key(_PROSE, "", "Why it does. Sponsors read this, and approve it.")
    base = Key(Text(_revision), "", "The id of the commit before the change.")
    mutants = Key(Many(MUTANT), (), "Faults that the evidence must notice; see `prove`.")
    dismissed = Key(Many(DISMISSAL), (), "Generated mutants that are set aside.")
    allowed_paths = Key(Many(_PATH), None, "The only paths that may differ from `base` in a replay.")
    sponsors = Key(_SEATS, ("Sponsor 1", "Sponsor 2"), "The seats that approve.", shared=True)
    timeout = Key(_SECONDS, 600, "Seconds for each command or test run.", shared=True)
    parallel = Key(_FLAG, False, "The questions are independent, and run side by side.", shared=True)
    env = Key(_ENV, TableValues[str](), "Variables to set.", shared=True)
    pass_env = Key(Many(Text(_variable)), (), "Names or globs of variables to inherit.", shared=True)
    redact = Key(Many(REDACTION), (), "Replacements in every witness's output.", shared=True)
    runners = Key(Table(Text(str), RUNNER), TableValues[RunnerValues](), "Settings by runner: `cargo`, `node`, `vitest`, `jest`, `tap`, `tape`, `mocha`, `playwright`, `pytest`, `go`, or your own.", shared=True, shown_default="detected")
    header = Key(_PROSE, "", "Text at byte 0 of `playback.md` and of the sign-off file.", shared=True)
    install = Key(Many(_PROSE), (), "Commands that prepare a fresh copy for `check`, `prove` and `replay`.", shared=True)
    protected_paths = Key(Many(_PATH), (), "Paths that must not differ from `base` in a replay.", shared=True)
    mutate = Key(FlagOr(_FLAG, MUTATE), False, "`true`, or a mapping: `prove` makes mutants of the code that changed since `base`.", shared=True)
    trunk = Key(Text(_revision), "", "The branch that work merges into. Once it is set there, every change is gated.", shared=True, shown_default="`origin/HEAD`, `main` or `master`")
    exempt = Key(Many(_PATH), None, "Globs of the files that `check` asks nothing of. It reads them from the trunk.", shared=True, shown_default="prose and images")
    accounts = Key(Table(Text(_seat), Many(Text(_login), at_least_one=True)), TableValues[tuple[str, ...]](), "By seat, the logins on the forge whose reviews decide for it. It is read from the trunk.", shared=True)
    required_sponsors = Key(Many(Text(_seat)), (), "Seats that must approve every question and change, whatever `sponsors` says.", shared=True)
    require_touch = Key(Many(Text(_seat)), (), "Seats that must sign with a hardware key, and touch it.", shared=True)
    require_proof = Key(_FLAG, False, "The gate needs a current proof with generated mutants, and no `weak` question.", shared=True)
# fmt: on


CYCLE = Record(CycleValues)
DEFAULTS = Record(CycleValues, only_shared=True)


def json_schema() -> dict[str, Any]:
    """The JSON Schema of a scaffold, as `method schema` prints it."""
    draft = "http://json-schema.org/draft-07/schema#"
    return {"$schema": draft, "title": "xtask playback scaffold", **CYCLE.schema()}
