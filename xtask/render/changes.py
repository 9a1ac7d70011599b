"""How one recording of evidence differs from another."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import unified_diff
from itertools import chain, zip_longest

from xtask.core import digest
from xtask.core.formats import Helper, Pin, QuestionRecord, Receipt, TestRecord, WitnessRecord
from xtask.core.model import OUTCOME, Difference
from xtask.parsing.groups import grouped

# Gives the source of a helper or a test.
Lines = Callable[[Helper | TestRecord], Sequence[str]]
_Comparison = Callable[[QuestionRecord, QuestionRecord], Iterator[Difference]]


def _no_lines(_: Helper | TestRecord) -> Sequence[str]:
    return ()


def between_receipts(old: Receipt, new: Receipt) -> list[Difference]:
    """Every difference between two receipts, in the order in which things run."""
    before = {record.question_id: record for record in old.questions}
    pairs = [
        (before.pop(record.question_id, QuestionRecord(record.question_id, "")), record)
        for record in new.questions
    ]
    found = [*_setup_and_inputs(old, new), *_tests(old.other_tests, new.other_tests, renames=True)]
    comparisons: list[_Comparison] = [_wording, _tests_and_renames, _witnesses, _results]
    for compare in [*comparisons, _leaned_on] if min(old.format, new.format) > 1 else comparisons:
        found += [
            change._replace(
                summary=f"{now.question_id}: {change.summary}", question_id=now.question_id
            )
            for then, now in pairs
            for change in compare(then, now)
        ]
    return found + [
        Difference(f"{name}: the question is gone", question_id=name) for name in before
    ]


def between_questions(
    old: Receipt,
    then: QuestionRecord,
    new: Receipt,
    now: QuestionRecord,
    lines_then: Lines,
    lines_now: Lines,
    *,
    with_digest: bool,
) -> Iterator[Difference]:
    """The differences between two records of a question that bear on its evidence id or digest."""
    yield from _wording(then, now)
    yield from _setup_and_inputs(old, new)
    yield from _tests(then.tests, now.tests, lines_then, lines_now, renames=False)
    yield from _witnesses(then, now)
    yield from _results(then, now)
    if not with_digest:
        return
    if new.format < old.format:
        yield Difference(f"the receipt went back to format {new.format}: upgrade it again")
        return
    for what, before, after in (
        ("goals", old.goals, new.goals),
        ("acceptance criteria", old.criteria, new.criteria),
    ):
        if before != after:
            yield Difference(f"the {what} changed", line_diff(before, after))
    for key, was, is_now in (
        ("manual", then.manual, now.manual),
        ("invariant", then.invariant, now.invariant),
    ):
        if was != is_now:
            yield Difference(f"`{key}` was turned {'on' if is_now else 'off'}")
    yield from _leaned_on(then, now, lines_then, lines_now)
    if now.question_id == OUTCOME:
        yield from between_receipts(old, new)


def line_diff(old: Sequence[str], new: Sequence[str], context: int = 2) -> tuple[str, ...]:
    """A unified diff, without the two lines that name the files."""
    return tuple(list(unified_diff(old, new, lineterm="", n=context))[2:])


def output_lines(witness: WitnessRecord) -> tuple[str, ...]:
    return witness.output.lines if witness.output else ()


def outcome(witness: WitnessRecord) -> str:
    """How a witness ended, as in `fail, exit 1`."""
    return ", ".join([witness.status, *outcome_details(witness)])


def outcome_details(witness: WitnessRecord) -> list[str]:
    """What follows a witness's status: its exit code and its reason, where it has them."""
    code = "" if witness.exit is None else f"exit {witness.exit}"
    return [detail for detail in (code, witness.reason) if detail]


def witness_facts(witness: WitnessRecord, code: Callable[[str], str]) -> list[str]:
    """How it ended, and all that shaped its output. `code` writes the author's own text."""
    settings, output, facts = witness.settings, witness.output, outcome_details(witness)
    if "cwd" in settings:
        facts.append(f"in {code(settings['cwd'])}")
    facts += [f"with {code(f'{name}={value}')}" for name, value in settings.get("env", {}).items()]
    facts += [f"expecting {code(text)}" for text in settings.get("expect", ())]
    for rule in settings.get("redact", ()):
        facts.append(f"showing {code(rule['pattern'])} as {code(rule['with'])}")
    if settings.get("sort"):
        facts.append("lines sorted")
    if output is None:
        facts.append("output not recorded")
    elif output.omitted or output.clipped:
        facts.append(f"shortened from output with SHA-256 {code(output.sha256)}")
    elif not output.lines:
        facts.append("no output")
    return facts


def _leaned_on(
    then: QuestionRecord,
    now: QuestionRecord,
    lines_then: Lines = _no_lines,
    lines_now: Lines = _no_lines,
) -> Iterator[Difference]:
    if then.design_words != now.design_words:
        diff = line_diff(then.design_words, now.design_words)
        yield Difference("the design's words for the question changed", diff)
    if then.settings != now.settings:
        yield Difference("the settings changed", line_diff(then.settings, now.settings))
    gone, come = set(then.helpers) - set(now.helpers), set(now.helpers) - set(then.helpers)
    by_title = grouped((helper.title, helper) for helper in sorted(gone | come))
    for title, helpers in by_title.items():
        before, after = ([helper for helper in helpers if helper in side] for side in (gone, come))
        what = "changed" if before and after else "is now used" if after else "is no longer used"
        old = [line for helper in before for line in lines_then(helper)]
        new = [line for helper in after for line in lines_now(helper)]
        yield Difference(f"helper {title} {what}", line_diff(old, new))
    tests_then, tests_now = (sorted(t.fingerprint for t in side.tests) for side in (then, now))
    same_tests = tests_then == tests_now
    if then.reach != now.reach and same_tests and then.settings == now.settings and not by_title:
        yield Difference("a test was edited, or uses another of its helpers")


def _wording(then: QuestionRecord, now: QuestionRecord) -> Iterator[Difference]:
    for what, old, new in (
        ("question", then.question, now.question),
        ("note", then.note, now.note),
    ):
        if old != new:
            yield Difference(f"the {what} changed", (f"-{old}", f"+{new}"))


def _setup_and_inputs(old: Receipt, new: Receipt) -> Iterator[Difference]:
    if old.setup != new.setup:
        yield Difference("the setup changed", line_diff(old.setup, new.setup))
    yield from _pins(old.files, new.files)


def _tests_and_renames(then: QuestionRecord, now: QuestionRecord) -> Iterator[Difference]:
    return _tests(then.tests, now.tests, renames=True)


def _results(then: QuestionRecord, now: QuestionRecord) -> Iterator[Difference]:
    return _pins(then.files, now.files)


def _pins(old: Sequence[Pin], new: Sequence[Pin]) -> Iterator[Difference]:
    before, after = ({pin.path: pin.sha256 for pin in pins} for pins in (old, new))
    for path in sorted({*before, *after}):
        then, now = before.get(path), after.get(path)
        if then == now:
            continue
        if now is None:
            what = "was removed"
        elif then is None:
            what = "was added"
        elif now:
            what = "changed"
        else:
            what = "is missing"
        yield Difference(f"pinned file {path} {what}", digests=(then or "none", now or "none"))


def _tests(
    old: Sequence[TestRecord],
    new: Sequence[TestRecord],
    lines_then: Lines = _no_lines,
    lines_now: Lines = _no_lines,
    *,
    renames: bool,
) -> Iterator[Difference]:
    """Pairs the tests that differ by name, then by body. The rest were added or removed."""
    gone = (Counter(old) - Counter(new)).elements()
    by_name = grouped(((test.file, test.name), test) for test in gone)
    added = []
    for test in (Counter(new) - Counter(old)).elements():
        if not (same_name := by_name.get((test.file, test.name))):
            added.append(test)
            continue
        then = same_name.pop(0)
        what = []
        if then.fingerprint != test.fingerprint:
            what.append("was edited")
        if then.status != test.status:
            what.append(f"went from {then.status} to {test.status}")
        if what:
            texts = lines_then(then), lines_now(test)
            diff = line_diff(*texts) if all(texts) else ()
            yield Difference(
                f"test {_label(test)} {' and '.join(what)}", diff, _digests(then, test)
            )
    unpaired = chain.from_iterable(by_name.values())
    by_body = grouped(((test.fingerprint, test.status), test) for test in unpaired)
    for test in added:
        if not (same_body := by_body.get((test.fingerprint, test.status))):
            yield Difference(
                f"test {_label(test)} was added ({test.status})", digests=_digests(None, test)
            )
        elif (then := same_body.pop(0)) and renames:
            yield Difference(
                f"test {_label(then)} is now {_label(test)}", digests=_digests(then, test)
            )
    for test in chain.from_iterable(by_body.values()):
        yield Difference(f"test {_label(test)} was removed", digests=_digests(test, None))


def _witnesses(then: QuestionRecord, now: QuestionRecord) -> Iterator[Difference]:
    if then.witnesses == now.witnesses:
        return
    old, new = list(then.witnesses), []
    for witness in now.witnesses:
        if witness in old:
            old.remove(witness)
        else:
            new.append(witness)
    if not old and not new:
        yield Difference("the witnesses run in another order")
    for before, after in zip_longest(old, new):
        if before and after:
            yield _witness(before, after)
        elif after:
            yield Difference(
                f"witness `{after.run}` was added",
                line_diff((), output_lines(after)),
                witness=after.run,
            )
        else:
            yield Difference(f"witness `{before.run}` was removed", witness=before.run)


def _witness(old: WitnessRecord, new: WitnessRecord) -> Difference:
    def described(witness: WitnessRecord) -> list[str]:
        lines = []
        if old.run != new.run:
            lines.append(f"$ {witness.run}")
        if old.settings != new.settings:
            lines.append(json.dumps(witness.settings))
        lines += output_lines(witness)
        if outcome(old) != outcome(new):
            lines.append(f"({outcome(witness)})")
        return lines

    diff = line_diff(described(old), described(new))
    where = "" if diff else ", in the part of its output that is left out"
    then, now = (side.output.sha256 if side.output else "none" for side in (old, new))
    return Difference(f"witness `{new.run}` changed{where}", diff, (then, now), witness=new.run)


def _label(test: TestRecord) -> str:
    return f"`{test.name}` in {test.file}" if test.file else f"`{test.name}`"


def _digests(then: TestRecord | None, now: TestRecord | None) -> tuple[str, str]:
    def one(test: TestRecord | None) -> str:
        return digest.of_value([test.name, test.fingerprint, test.status]) if test else "none"

    return one(then), one(now)
