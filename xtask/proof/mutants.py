"""Applies each declared fault alone, and sees whether the evidence notices."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import filterfalse
from typing import NamedTuple

from xtask.core import limits
from xtask.core.errors import InputError, Unmet
from xtask.core.formats import MutantRecord, Receipt, TestRecord, WitnessRecord
from xtask.core.model import Mutant
from xtask.discovery.source import read_source
from xtask.evidence import receipts
from xtask.evidence.plan import Plan
from xtask.evidence.session import Evidence, Options
from xtask.evidence.shell import CommandFailed
from xtask.judge import proofs
from xtask.languages.base import UNKNOWN
from xtask.languages.registry import LANGUAGES, language_of
from xtask.parsing.declarations import key_of
from xtask.proof import clones
from xtask.proof.clones import Clone
from xtask.render.changes import output_lines
from xtask.system import files
from xtask.system.process import Fault

# A witness, by its question's id and its place there.
WitnessKey = tuple[str, int]

BUILD_ERROR = re.compile("|".join(language.build_error for language in (*LANGUAGES, UNKNOWN)), re.M)
_BUILD_WARNING = re.compile(
    "|".join(language.build_warning for language in LANGUAGES if language.build_warning), re.M
)


class Observation(NamedTuple):
    """One run of a cycle in a copy. Its methods give one question's evidence, or all."""

    receipt: Receipt
    evidence: Evidence

    def tests(self, question_id: str = "") -> list[TestRecord]:
        questions = (q for q in self.receipt.questions if question_id in ("", q.question_id))
        cited = [test for question in questions for test in question.tests]
        return cited if question_id else [*cited, *self.receipt.other_tests]

    def was_stopped(self, test: TestRecord) -> bool:
        tested = self.evidence.tests.get(key_of(test))
        return bool(tested and tested.report.timed_out)

    def witnesses(self, question_id: str = "") -> dict[WitnessKey, WitnessRecord]:
        return {
            (question.question_id, index): witness
            for question in self.receipt.questions
            if question_id in ("", question.question_id)
            for index, witness in enumerate(question.witnesses)
        }


class _Invalid(Exception):
    """A mutant cannot be tried. Its argument is the reason that the proof records."""


def observe(copy: Clone, plan: Plan, options: Options) -> Observation:
    with copy.session(options) as session:
        evidence = session.collect(plan)
    return Observation(receipts.record(plan, evidence), evidence)


def try_all(copy: Clone, plan: Plan, baseline: Observation, options: Options) -> list[MutantRecord]:
    """The fate of each mutant. `baseline` is a passing run of the unchanged code in `copy`."""
    unchanged, mutants = options.labelled("unchanged"), plan.scaffold.mutants
    control = baseline
    # An `install` at the base may have put that code where this copy finds it, as `pip` does.
    if baseline.witnesses() or plan.scaffold.install:
        control = observe(copy, plan, unchanged)
    steady = _same_witnesses(control, baseline)
    records: list[MutantRecord] = []
    with ExitStack() as cleanup:
        for number, mutant in enumerate(mutants, 1):
            # A mutant may leave something behind that would kill the next.
            if records:
                control = observe(copy, plan, unchanged)
            if records and not (
                same_states(control, baseline) and steady <= _same_witnesses(control, baseline)
            ):
                copy = cleanup.enter_context(clones.of_working_tree(copy.origin))
                with suppress(CommandFailed):
                    copy.install(plan.cycle, plan.scaffold, options)
                control = observe(copy, plan, unchanged)
            if not same_states(control, baseline):
                raise Unmet(
                    "The unchanged code does not pass every time, so a failure would say nothing "
                    "about a mutant. Run `verify` to see what varies.",
                    plan.scaffold.file,
                )
            agreed = steady & _same_witnesses(control, baseline)
            labelled = options.labelled(f"mutant {number} of {len(mutants)}")
            record = _try(copy, plan, mutant, control, agreed, labelled)
            if record.killed_by:
                # One flake must not pass for a kill.
                again = _try(copy, plan, mutant, control, agreed, labelled)
                record = record if set(again.killed_by) & set(record.killed_by) else again
            records.append(record)
    return records


def _try(
    copy: Clone,
    plan: Plan,
    mutant: Mutant,
    control: Observation,
    steady: set[WitnessKey],
    options: Options,
) -> MutantRecord:
    record = MutantRecord(
        mutant.file,
        files.content_digest(copy.origin.working_root, mutant.file),
        mutant.find,
        mutant.replace,
        "invalid",
        mutant.question_id,
        mutant.precheck,
    )
    try:
        seen = _observe_mutant(copy, plan, mutant, options)
    except _Invalid as invalid:
        return replace(record, reason=str(invalid))
    if _unbuilt(seen, control):
        return replace(record, reason="it does not build")
    killers = tuple(dict.fromkeys(_killers(seen, control, steady, mutant.question_id)))
    if killers:
        return replace(record, status="killed", killed_by=killers)
    late = any(map(seen.was_stopped, seen.tests(mutant.question_id)))
    late = late or any(map(timed_out, seen.witnesses(mutant.question_id).values()))
    return replace(record, status="timeout" if late else "survived")


def timed_out(witness: WitnessRecord) -> bool:
    """True if a witness was stopped, and so noticed nothing."""
    faults: tuple[Fault, ...] = ("timed out", "went over the output limit", "ran out of memory")
    return witness.reason in faults


def _observe_mutant(copy: Clone, plan: Plan, mutant: Mutant, options: Options) -> Observation:
    original = files.read_bytes(copy.root, mutant.file, limits.TEST_FILE_BYTES)
    if original is None:
        raise _Invalid("there is no such file")
    mutated = _applied(mutant, original, plan.format)
    place = files.inside(copy.root, mutant.file)
    place.write_bytes(mutated)
    try:
        if mutant.precheck:
            with copy.session(options) as session:
                session.shell(plan.cycle, plan.scaffold).run(mutant.precheck)
        return observe(copy, plan, options)
    except CommandFailed:
        raise _Invalid("its precheck fails") from None
    except InputError:
        raise _Invalid("its evidence cannot be run") from None
    finally:
        place.write_bytes(original)


def _applied(mutant: Mutant, original: bytes, in_format: int) -> bytes:
    newline = "\r\n" if b"\r\n" in original else "\n"
    find, new = (text.replace("\n", newline).encode() for text in (mutant.find, mutant.replace))
    count = len(re.findall(b"(?=%s)" % re.escape(find), original))
    if count != 1:
        raise _Invalid(f"its `find` matches {count} times, not once")
    if find == new:
        raise _Invalid("it changes nothing")
    mutated = original.replace(find, new)
    is_parsed = language_of(mutant.file, in_format).is_parsed
    if is_parsed and _parses(mutant.file, original) and not _parses(mutant.file, mutated):
        raise _Invalid("it does not build")
    return mutated


def _parses(path: str, data: bytes) -> bool:
    is_valid = language_of(path).is_valid
    return is_valid(data) if is_valid else not read_source(path, data).warnings


def same_states(one: Observation, other: Observation) -> bool:
    def states(seen: Observation) -> list[str]:
        tests = [test.status for test in seen.tests()]
        return [*tests, *(witness.status for witness in seen.witnesses().values())]

    return states(one) == states(other)


def _same_witnesses(one: Observation, other: Observation) -> set[WitnessKey]:
    others = other.witnesses()
    return {key for key, witness in one.witnesses().items() if others[key] == witness}


def _unbuilt(seen: Observation, control: Observation) -> bool:
    def build_errors(run: Observation) -> int:
        return sum(bool(BUILD_ERROR.search(witness.detail)) for witness in run.witnesses().values())

    if seen.evidence.setup_failure or build_errors(seen) > build_errors(control):
        return True
    return any(tested.report.unbuilt for tested in seen.evidence.tests.values())


def _killers(
    seen: Observation, control: Observation, steady: set[WitnessKey], question_id: str
) -> Iterator[str]:
    passed = {
        (test.file, test.name) for test in control.tests(question_id) if test.status == "pass"
    }
    for test in filterfalse(seen.was_stopped, seen.tests(question_id)):
        if test.status in ("fail", "error", "not-run") and (test.file, test.name) in passed:
            yield f"test {test.name}"
    before = control.witnesses(question_id)
    for key, witness in seen.witnesses(question_id).items():
        differs = key in steady and says_otherwise(witness, before[key])
        if (witness.status != "pass" or differs) and not timed_out(witness):
            yield proofs.witness_name(witness.run)


def says_otherwise(now: WitnessRecord, before: WitnessRecord) -> bool:
    """True if a witness changed by more than a compiler's warning.

    To drop a check often leaves a variable unused, and a warning of that kills nothing.
    """
    texts = ["".join(f"{line}\n" for line in output_lines(witness)) for witness in (now, before)]
    if not any(map(_BUILD_WARNING.search, texts)):
        return now != before
    whole = not any(witness.output and witness.output.omitted for witness in (now, before))
    return whole and _BUILD_WARNING.sub("", texts[0]) != _BUILD_WARNING.sub("", texts[1])
