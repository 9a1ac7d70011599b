"""Works out all that a signature covers beyond the evidence id, and the digest of it.

A receipt of format 1 has no digests. An upgraded one also gets those of the format that it had.
"""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from xtask.core import digest, limits
from xtask.core.formats import (
    Former,
    Helper,
    Proof,
    QuestionProof,
    QuestionRecord,
    Receipt,
    TestRecord,
)
from xtask.core.model import CycleState, MutateSettings, Question, RunnerSettings, Scaffold
from xtask.cycle.cycle import Cycle
from xtask.discovery import runners
from xtask.discovery.helpers import contents
from xtask.discovery.scope import Discovery
from xtask.discovery.source import read_source
from xtask.evidence import receipts
from xtask.inputs import matching
from xtask.judge import judge
from xtask.languages.registry import language_of
from xtask.system import files


def added(discovery: Discovery, cycle: Cycle, receipt: Receipt) -> Receipt:
    """A new receipt in the cycle's format, with what its tests and commands lean on today."""
    if cycle.format == 1:
        return receipt
    questions = {question.question_id: question for question in cycle.scaffold.questions}
    records = (_covered(discovery, cycle, questions[r.question_id], r) for r in receipt.questions)
    return in_present_words(cycle, replace(receipt, questions=tuple(records), format=cycle.format))


def in_present_words(cycle: Cycle, receipt: Receipt) -> Receipt:
    """A receipt's evidence under the cycle's present questions and design, which need no run."""
    if cycle.state is CycleState.CLOSED:
        return receipt
    receipt = receipts.reworded(receipt, cycle.scaffold)
    if receipt.format == 1:
        # It has neither, whatever an edited file says.
        plain = (replace(record, digest="", former=None) for record in receipt.questions)
        return replace(receipt, questions=tuple(plain))
    goals, criteria = (
        tuple(digest.one_line(passage.text) for passage in passages)
        for passages in (cycle.design.goals, cycle.design.acceptance)
    )
    receipt = replace(receipt, goals=goals, criteria=criteria)
    records = []
    formers = _formers(cycle.former, receipt) if cycle.former else {}
    for question, old in zip(cycle.scaffold.questions, receipt.questions, strict=True):
        record = replace(
            old,
            manual=question.manual,
            invariant=question.invariant,
            design_words=matching.design_words(question, cycle.design),
            former=formers.get(question.question_id),
        )
        records.append(replace(record, digest=digest_of(record, receipt, cycle.name)))
    if cycle.scaffold.outcome:
        unasked = (question.text for question in judge.uncovered(cycle.design, cycle.scaffold))
        whole = digest.of_outcome(records, judge.failing_others(receipt), unasked)
        records[-1] = replace(records[-1], digest=whole)
    upgraded_from = cycle.former.format if cycle.former else 0
    return replace(receipt, questions=tuple(records), upgraded_from=upgraded_from)


def _formers(former: Cycle, receipt: Receipt) -> dict[str, Former]:
    """Works the older format's ids and digests out again. No stored one is ever taken.

    What the tests lean on is taken, as the newer format's is: `changes` tells if it is not today's.
    """
    leaning = ((record, record.former or Former("")) for record in receipt.questions)
    records = (
        replace(r, reach=f.reach, helpers=f.helpers, tests=f.tests or r.tests) for r, f in leaning
    )
    older = replace(receipt, questions=tuple(records), format=former.format)
    pairs = zip(in_present_words(former, older).questions, receipt.questions, strict=True)
    return {
        then.question_id: Former(
            then.evidence, then.digest, then.reach, then.helpers, _former_tests(now)
        )
        for then, now in pairs
    }


def _former_tests(record: QuestionRecord) -> tuple[TestRecord, ...]:
    return record.former.tests if record.former else ()


def digest_of(record: QuestionRecord, receipt: Receipt, cycle: str) -> str:
    pins = [[_without_name(pin.path, cycle), pin.sha256] for pin in (*receipt.files, *record.files)]
    return digest.of_question(record, receipt, pins)


def changes(discovery: Discovery, cycle: Cycle, receipt: Receipt) -> Iterator[str]:
    """What the tests of a stored receipt lean on that has changed since."""
    questions = {question.question_id: question for question in cycle.scaffold.questions}
    for then in receipt.questions if receipt.format > 1 else ():
        if question := questions.get(then.question_id):
            now = _covered(discovery, cycle, question, then)
            differing = sorted({helper.title for helper in set(then.helpers) ^ set(now.helpers)})
            yield from differing
            if now.settings != then.settings:
                yield "the settings that approvals cover"
            elif not differing and _reaches(now) != _reaches(then):
                yield f"what the tests of {then.question_id} lean on"


def _reaches(record: QuestionRecord) -> tuple[object, ...]:
    former = record.former or Former("")
    return record.reach, former.reach, former.helpers


def proof_for(root: Path, receipt: Receipt, proof: Proof) -> Proof:
    """The proof in the receipt's format, where helpers outdate it and comments do not."""
    if proof.format >= receipt.format:
        return proof
    records = {record.question_id: record for record in receipt.questions}
    questions = (_moved_on(q, records.get(q.question_id), proof.format) for q in proof.questions)
    mutants = (
        replace(mutant, sha256=code_digest(root, mutant.file, receipt.format))
        if proof.format == 1 and mutant.sha256 == files.content_digest(root, mutant.file)
        else mutant
        for mutant in proof.mutants
    )
    return replace(proof, questions=tuple(questions), mutants=tuple(mutants), format=receipt.format)


def _moved_on(
    proved: QuestionProof, record: QuestionRecord | None, in_format: int
) -> QuestionProof:
    """A question's proof in the record's format. It is current only if it was in its own."""
    if record is None:
        return proved
    former = record.former
    is_current = former and (proved.evidence, proved.reach) == (former.evidence, former.reach)
    if is_current and not _former_tests(record):
        return replace(proved, evidence=record.evidence, reach=record.reach)
    return replace(proved, reach=record.reach if in_format == 1 else "")


def code_digest(root: Path, path: str, in_format: int) -> str:
    """The digest of a file without its comments and layout. Empty if it is missing."""
    data = files.read_bytes(root, path, limits.TEST_FILE_BYTES)
    if data is None:
        return ""
    if language_of(path, in_format).is_parsed:
        return read_source(path, data).fingerprint
    return contents.of_data(path, data)


def _covered(
    discovery: Discovery, cycle: Cycle, question: Question, record: QuestionRecord
) -> QuestionRecord:
    discovery = discovery.in_format(cycle.format)
    reach, scaffold = discovery.helpers, cycle.scaffold

    def in_format(helpers: Iterable[Helper]) -> set[Helper]:
        return set(map(reach.in_full, helpers) if cycle.format > 2 else helpers)

    def identities(helpers: Iterable[Helper], seen_from: str) -> list[list[str]]:
        return sorted([_place(helper, seen_from, cycle.name), helper.sha256] for helper in helpers)

    used = dict(_runners_used(discovery, cycle, record))
    commands = [*scaffold.setup, *(" ".join([r.command, *r.args]) for r in used.values())]
    named = {helper for command in commands for helper in reach.of_command(command)}
    for path in {test.file for test in record.tests if test.status != "missing"}:
        source = discovery.sources[path]
        named |= reach.of_loaded(runners.loaded_for(discovery.root, source, scaffold.runners))
    for witness in question.witnesses:
        folder = "" if witness.cwd == "." else witness.cwd
        named |= reach.of_command(witness.run, folder, with_folders=True)
    named = in_format(named)
    helpers, by_test = set(named), []
    # Many tests of a file lean on the same.
    known: dict[tuple[frozenset[Helper], str], list[list[str]]] = {}
    for test in record.tests:
        found, text = reach.of_test(test)
        if (key := (found, test.file)) not in known:
            helpers |= (leaned_on := in_format(found))
            known[key] = identities(leaned_on, test.file)
        by_test.append(digest.of_value([test.fingerprint, text, known[key]]))
    settings = [f"env: {name}={value}" for name, value in sorted(scaffold.env.items())]
    for name, runner in sorted(used.items()):
        if runner.command:
            settings.append(f"{name} command: {runner.command.strip()}")
        if runner.args:
            settings.append(f"{name} args: {shlex.join(runner.args)}")
    settings += _narrowings(scaffold)
    return replace(
        record,
        helpers=tuple(sorted(helpers)),
        settings=tuple(settings),
        reach=digest.of_value([sorted(by_test), identities(named, ""), settings]),
        former=_leaning_before(discovery, cycle, question, record),
    )


def _leaning_before(
    discovery: Discovery, cycle: Cycle, question: Question, record: QuestionRecord
) -> Former | None:
    """What the evidence leans on, by the format from which the cycle was upgraded."""
    if cycle.former is None:
        return None
    tests = _former_tests(record)
    if cycle.former.format == 1:
        return Former("", tests=tests)
    older = _covered(
        discovery, cycle.former, question, replace(record, tests=tests or record.tests)
    )
    return Former("", reach=older.reach, helpers=older.helpers, tests=tests)


def _narrowings(scaffold: Scaffold) -> Iterator[str]:
    """Whatever keeps generated mutants from being tried."""
    mutate, usual = scaffold.mutate or MutateSettings(), MutateSettings()
    if mutate.files:
        yield f"mutate files: {shlex.join(sorted(mutate.files))}"
    if mutate.limit != usual.limit:
        yield f"mutate limit: {mutate.limit}"
    if mutate.skip_calls:
        yield f"mutate skip_calls: {shlex.join(sorted(mutate.skip_calls))}"
    yield from sorted(f"dismissed {d.id}: {d.reason}" for d in scaffold.dismissed)


def _runners_used(
    discovery: Discovery, cycle: Cycle, record: QuestionRecord
) -> Iterator[tuple[str, RunnerSettings]]:
    declared = cycle.scaffold.runners
    for path in {test.file for test in record.tests if declared and test.status != "missing"}:
        yield runners.settings_for(discovery.root, discovery.sources[path], declared)


def _place(helper: Helper, seen_from: str, cycle: str) -> str:
    """Where a helper stands, in a way that a renamed test, test file or cycle does not change."""
    if helper.file == seen_from or helper.name == "snapshot":
        return ""
    return _without_name(
        posixpath.relpath(f"/{helper.file}", f"/{posixpath.dirname(seen_from)}"), cycle
    )


def _without_name(path: str, cycle: str) -> str:
    if cycle not in path:
        return path
    return re.sub(rf"(?<![^\W_]){re.escape(cycle)}(?![^\W_])", "*", path)
