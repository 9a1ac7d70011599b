"""Drafts a scaffold from a design, and later adds the questions that are new."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from xtask.core import digest
from xtask.core.errors import InputError, Unmet
from xtask.core.model import CycleFiles, DesignQuestion, Problem, Scaffold
from xtask.cycles import store
from xtask.cycles.workspace import Workspace, command
from xtask.discovery.source import named_like_a_test
from xtask.document import judge
from xtask.inputs import scaffold_edits
from xtask.inputs.design import mentions, read_design
from xtask.inputs.scaffold_edits import quoted, scalar
from xtask.inputs.signoffs import read_signoffs
from xtask.system import files
from xtask.system.files import TextFile

_PLACEHOLDER = DesignQuestion("TODO: what must a sponsor see to accept this cycle?", (), 0)
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?)/")
_COMMAND = re.compile(
    r"(?:cargo|npm|npx|pnpm|yarn|node|deno|bun|make|just|pytest|python3?|rg|bats) \S.*|\./\S+.*"
)
_OPENING = """\
# The questions of this cycle, and the evidence that answers each. When it is
# filled in, run: {command}
#
# Never change a question_id: sign-offs are keyed by it. Give each question
#   tests: [path/to/file.rs::test_name, "prefix_*"]
#   witness: a command whose output answers it
#   manual: true, if only a person can judge
# If you reword a question, keep the design's wording under `covers`.
"""


class Drafted(NamedTuple):
    added: tuple[str, ...]
    linked: int
    created: bool
    warnings: tuple[Problem, ...] = ()


class Drafter:
    """Shares one search of the repository's tests among cycles."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._repository = workspace.repository

    def init(self, cycle: str, *, placeholder: bool) -> Drafted | None:
        """None if the design asks nothing, and no `placeholder` is wanted."""
        root, shared = self._workspace.root, self._repository.defaults.get("sponsors", ())
        with store.locked(root, cycle):
            old = self._repository.scaffold_file(cycle)
            scaffold = self._read(old) if old else None
            file, _ = self._repository.design(cycle, scaffold)
            design = read_design(file, partial(self._repository.card, file.path))
            new = judge.uncovered(design, scaffold) if scaffold else design.questions
            if not new and not (scaffold and scaffold.questions):
                if not placeholder:
                    return None
                new = (_PLACEHOLDER,)
            if not new or (scaffold and scaffold.frozen):
                return Drafted((), 0, created=False)
            first = self._highest_number(cycle, scaffold) + 1
            ids = [f"q-{number:03}" for number in range(first, first + len(new))]
            roles = tuple(dict.fromkeys(role for each in new for role in each.roles))
            unseated = _lacking(roles, scaffold.sponsors if scaffold else shared)
            seats = scaffold.sponsors if scaffold else roles if unseated else shared
            entries = [self._entry(*each, seats) for each in zip(ids, new, strict=True)]
            opening = "" if old else self._opening(cycle, file, roles if unseated else ())
            drafted = _extended(old or TextFile(CycleFiles.of(cycle).scaffold, opening), entries)
            after = self._checked(drafted, scaffold, ids)
            write = store.Write(drafted.path, drafted.data, old.data if old else None, True)
            try:
                store.commit(root, [write])
            except store.SavedMeanwhile:
                raise Unmet("This was saved meanwhile. Run `init` again.", drafted.path) from None
        warnings = _seat_warnings(after, roles, () if old else shared)
        return Drafted(tuple(ids), sum("tests" in each for each in entries), not old, warnings)

    def _read(self, file: TextFile) -> Scaffold:
        """Here alone, a scaffold may be without questions."""
        begun = scaffold_edits.without_empty_questions(file)
        if begun is None:
            return self._repository.parse_scaffold(file)
        stand_in = _extended(begun, [{"question_id": "stand-in", "question": "none"}])
        return self._repository.parse_scaffold(stand_in)._replace(questions=())

    def _entry(
        self, question_id: str, question: DesignQuestion, seats: Sequence[str]
    ) -> dict[str, str | list[str]]:
        entry: dict[str, str | list[str]] = {
            "question_id": question_id,
            "question": quoted(question.text),
        }
        roles = {role.casefold() for role in question.roles}
        own = [seat for seat in seats if seat.casefold() in roles]
        if len(own) == len(roles) and 0 < len(own) < len(seats):
            entry["sponsors"] = _flow(own)
        if tests := self._tests_by_wording.get(digest.wording(question.text)):
            entry["tests"] = list(map(quoted, tests))
        return entry

    def _opening(self, cycle: str, design: TextFile, roles: Sequence[str]) -> str:
        parts = [_OPENING.format(command=digest.visible(command("playback", cycle)))]
        if roles:
            parts.append(f"sponsors: {_flow(roles)}\n")
        elif "sponsors" not in self._repository.defaults:
            parts.append("# sponsors: [Human, Agent]\n")
        found = {path for name in _names_of(cycle) for path in self._files_by_name.get(name, ())}
        named = sorted(filter(self._holds_tests, found))
        if named:
            parts.append("tests:\n" + "".join(f"  - {scalar(path)}\n" for path in named))
        said = [each for each in mentions(design) if digest.visible(each) == each]
        known = set(self._test_files) - set(named)
        offers = {
            "test files": [each for each in said if each in known and self._holds_tests(each)],
            "commands": list(filter(_COMMAND.fullmatch, said))[:12],
        }
        for what, offered in offers.items():
            if offered:
                listed = "".join(f"#   - {scalar(each)}\n" for each in offered)
                parts.append(f"# The design mentions these {what}:\n{listed}")
        return "\n".join([*parts, ""])

    def _highest_number(self, cycle: str, scaffold: Scaffold | None) -> int:
        """Among all ids that the cycle has ever left a trace of."""
        root = self._workspace.root
        signoffs = read_signoffs(files.read_text(root, CycleFiles.of(cycle).signoffs), ())
        used = [each.question_id for each in signoffs.headings]
        if scaffold:
            used += [*scaffold.retired, *(each.question_id for each in scaffold.questions)]
        if receipt := store.read_receipt_if_valid(root, cycle):
            used += [each.question_id for each in receipt.questions]
        numbers = (re.fullmatch(r"q-?([0-9]{1,9})", each, re.I) for each in used)
        return max((int(found[1]) for found in numbers if found), default=0)

    def _checked(self, drafted: TextFile, before: Scaffold | None, ids: list[str]) -> Scaffold:
        expected = {*ids, *(each.question_id for each in (before.questions if before else ()))}
        with suppress(InputError):
            after = self._repository.parse_scaffold(drafted)
            if {each.question_id for each in after.questions} == expected:
                return after
        message = "Questions cannot be added to this layout. Write `questions` as a plain list."
        raise InputError(message, drafted.path)

    @cached_property
    def _test_files(self) -> list[str]:
        return [
            path
            for path in sorted(self._workspace.discovery.source_files)
            if path.endswith(".rs") or named_like_a_test(path) or _TEST_FOLDER.search(path)
        ]

    @cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._test_files:
            for name in _names_in(path):
                found.setdefault(name, []).append(path)
        return found

    @cached_property
    def _tests_by_wording(self) -> dict[str, list[str]]:
        found: dict[str, dict[str, None]] = {}
        for path in filter(self._holds_tests, self._test_files):
            source = self._workspace.discovery.sources[path]
            for test in (d for d in source.declarations if d.kind == "test" and not d.pieces[-1]):
                name = test.path[-1]
                bare = name.removeprefix("test_") if source.separator == "::" else name
                for wording in {digest.wording(name), digest.wording(bare)} - {""}:
                    found.setdefault(wording, {})[f"{path}::{name}"] = None
        return {wording: list(selectors) for wording, selectors in found.items()}

    def _holds_tests(self, path: str) -> bool:
        try:
            declarations = self._workspace.discovery.sources[path].declarations
        except InputError:
            # No cycle has asked for this file, so what is wrong with it is no cycle's error.
            return False
        return any(each.kind == "test" for each in declarations)


def _names_of(cycle: str) -> set[str]:
    """The cycle's name, and its number and slug where those are long enough to tell."""
    words = digest.wording(cycle)
    numbered = re.fullmatch(r"((?:[a-z]+ )?\d{3,}\w*) (.+)", words)
    parts = numbered.groups() if numbered else ()
    return {words, *(each for each in parts if " " in each or each[0].isdigit())}


def _names_in(path: str) -> set[str]:
    """The words of the file's name and of each of its folders, less `test`."""
    parts = map(digest.wording, path.rpartition(".")[0].split("/"))
    return {re.sub(r"^(?:test|cycle) | (?:tests?|spec)$", "", each) for each in parts}


def _lacking(names: Iterable[str], seats: Iterable[str]) -> list[str]:
    known = {seat.casefold() for seat in seats}
    return [name for name in names if name.casefold() not in known]


def _seat_warnings(
    scaffold: Scaffold, roles: Sequence[str], shared: Sequence[str]
) -> tuple[Problem, ...]:
    signing = [seat for question in scaffold.questions for seat in question.sponsors]
    messages = [
        f"The design has questions for {role}, which is no seat. Add it to `sponsors`, here and "
        "on those questions, or others will sign them."
        for role in _lacking(roles, scaffold.sponsors)
    ] + [
        f"The design has no question for the shared seat {seat}, so it signs nothing here."
        for seat in _lacking(shared, signing)
    ]
    return tuple(Problem(message, scaffold.file) for message in messages)


def _extended(file: TextFile, entries: list[dict[str, str | list[str]]]) -> TextFile:
    blocks = list(map(_block, entries))
    begun = scaffold_edits.without_empty_questions(file)
    if begun is None:
        return scaffold_edits.with_questions(file, blocks, list(map(_inline, entries)))
    unended = "\n" * bool(begun.raw and not begun.raw.endswith("\n"))
    text = f"{unended}questions:\n" + _indented("\n".join(blocks))
    return begun.spliced(len(begun.raw), len(begun.raw), text)


def _block(entry: dict[str, str | list[str]]) -> str:
    lines = []
    for key, value in entry.items():
        lines += (
            [f"{key}: {value}"]
            if isinstance(value, str)
            else [f"{key}:", *(f"  - {v}" for v in value)]
        )
    lines += [] if "tests" in entry else ["# tests:"]
    return "- " + "\n  ".join([*lines, "# witness:"]) + "\n"


def _inline(entry: dict[str, str | list[str]]) -> str:
    values = (v if isinstance(v, str) else f"[{', '.join(v)}]" for v in entry.values())
    return (
        "{" + ", ".join(f"{key}: {value}" for key, value in zip(entry, values, strict=True)) + "}"
    )


def _flow(values: Sequence[str]) -> str:
    return f"[{', '.join(map(scalar, values))}]"


def _indented(text: str) -> str:
    return re.sub(r"^(?=.)", "  ", text, flags=re.M)
