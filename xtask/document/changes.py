"""How one recording of evidence differs from another."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from itertools import zip_longest

from xtask.core import digest
from xtask.core.model import Change, Pin, QuestionRecord, Receipt, TestRecord, WitnessRecord


def between_receipts(old: Receipt, new: Receipt) -> list[Change]:
    """In the order in which things run, so the first is the first that differed."""
    before = {each.question_id: each for each in old.questions}
    pairs = [
        (before.pop(each.question_id, QuestionRecord(each.question_id, "")), each)
        for each in new.questions
    ]
    found = [*_common(old, new), *_tests(old.other_tests, new.other_tests, renames=True)]
    for part in (_words, lambda a, b: _tests(a.tests, b.tests, renames=True), _witnesses, _results):
        found += [
            change._replace(summary=f"{now.question_id}: {change.summary}")
            for then, now in pairs
            for change in part(then, now)
        ]
    return found + [Change(f"{name}: the question is gone") for name in before]


def between_questions(
    old: Receipt, then: QuestionRecord, new: Receipt, now: QuestionRecord
) -> list[Change]:
    """All that bears on the evidence id."""
    tests = _tests(then.tests, now.tests, renames=False)
    return [
        *_words(then, now),
        *_common(old, new),
        *tests,
        *_witnesses(then, now),
        *_results(then, now),
    ]


def line_diff(old: Sequence[str], new: Sequence[str], context: int = 2) -> tuple[str, ...]:
    return tuple(list(unified_diff(old, new, lineterm="", n=context))[2:])


def output_lines(witness: WitnessRecord) -> tuple[str, ...]:
    return witness.output.lines if witness.output else ()


def outcome(witness: WitnessRecord) -> str:
    facts = [witness.status, "" if witness.exit is None else f"exit {witness.exit}", witness.reason]
    return ", ".join(filter(None, facts))


def _words(then: QuestionRecord, now: QuestionRecord) -> Iterator[Change]:
    for what, old, new in (
        ("question", then.question, now.question),
        ("note", then.note, now.note),
    ):
        if old != new:
            yield Change(f"the {what} changed", (f"-{old}", f"+{new}"))


def _common(old: Receipt, new: Receipt) -> Iterator[Change]:
    if old.setup != new.setup:
        yield Change("the setup changed", line_diff(old.setup, new.setup))
    yield from _pins(old.files, new.files)


def _results(then: QuestionRecord, now: QuestionRecord) -> Iterator[Change]:
    return _pins(then.files, now.files)


def _pins(old: Sequence[Pin], new: Sequence[Pin]) -> Iterator[Change]:
    before, after = ({pin.path: pin.sha256 for pin in pins} for pins in (old, new))
    for path in sorted({*before, *after}):
        then, now = before.get(path), after.get(path)
        if then != now:
            what = "was added" if then is None else "changed" if now else "is missing"
            what = "was removed" if now is None else what
            yield Change(f"pinned file {path} {what}", digests=(then or "none", now or "none"))


def _tests(
    old: Sequence[TestRecord], new: Sequence[TestRecord], *, renames: bool
) -> Iterator[Change]:
    gone = list((Counter(old) - Counter(new)).elements())
    by_name: dict[tuple[str, str], list[TestRecord]] = {}
    by_body: dict[tuple[str, str], list[TestRecord]] = {}
    for test in gone:
        by_name.setdefault((test.file, test.name), []).append(test)
    added = []
    for test in (Counter(new) - Counter(old)).elements():
        if not (namesakes := by_name.get((test.file, test.name))):
            added.append(test)
            continue
        then = namesakes.pop(0)
        what = ["was edited"] if then.fingerprint != test.fingerprint else []
        what += [f"went from {then.status} to {test.status}"] if then.status != test.status else []
        if what:
            yield Change(f"test {_label(test)} {' and '.join(what)}", digests=_digests(then, test))
    for test in (each for left in by_name.values() for each in left):
        by_body.setdefault((test.fingerprint, test.status), []).append(test)
    for test in added:
        if not (twins := by_body.get((test.fingerprint, test.status))):
            yield Change(
                f"test {_label(test)} was added ({test.status})", digests=_digests(None, test)
            )
        elif (then := twins.pop(0)) and renames:
            yield Change(f"test {_label(then)} is now {_label(test)}", digests=_digests(then, test))
    for test in (each for left in by_body.values() for each in left):
        yield Change(f"test {_label(test)} was removed", digests=_digests(test, None))


def _witnesses(then: QuestionRecord, now: QuestionRecord) -> Iterator[Change]:
    if then.witnesses == now.witnesses:
        return
    old, new = list(then.witnesses), []
    for each in now.witnesses:
        if each in old:
            old.remove(each)
        else:
            new.append(each)
    if not old and not new:
        yield Change("the witnesses run in another order")
    for before, after in zip_longest(old, new):
        if before and after:
            yield _witness(before, after)
        elif after:
            yield Change(
                f"witness `{after.run}` was added",
                line_diff((), output_lines(after)),
                witness=after.run,
            )
        else:
            yield Change(f"witness `{before.run}` was removed", witness=before.run)


def _witness(old: WitnessRecord, new: WitnessRecord) -> Change:
    def described(witness: WitnessRecord) -> list[str]:
        command = [] if old.run == new.run else [f"$ {witness.run}"]
        settings = [] if old.settings == new.settings else [json.dumps(witness.settings)]
        ending = [] if outcome(old) == outcome(new) else [f"({outcome(witness)})"]
        return [*command, *settings, *output_lines(witness), *ending]

    diff = line_diff(described(old), described(new))
    where = "" if diff else ", in the part of its output that is left out"
    digests = (
        old.output.sha256 if old.output else "none",
        new.output.sha256 if new.output else "none",
    )
    return Change(f"witness `{new.run}` changed{where}", diff, digests, witness=new.run)


def _label(test: TestRecord) -> str:
    return f"`{test.name}` in {test.file}" if test.file else f"`{test.name}`"


def _digests(then: TestRecord | None, now: TestRecord | None) -> tuple[str, str]:
    def one(test: TestRecord | None) -> str:
        return digest.of_value([test.name, test.fingerprint, test.status]) if test else "none"

    return one(then), one(now)
