"""Runs today's tests and witnesses against the code at the base commit."""

from collections.abc import Iterator
from dataclasses import replace

from xtask.core.errors import InputError
from xtask.core.model import (
    Problem,
    QuestionProof,
    QuestionRecord,
    Receipt,
    Redness,
    RedTest,
    TestRecord,
    WitnessRecord,
)
from xtask.discovery.declarations import key_of
from xtask.evidence.plan import Plan
from xtask.evidence.session import Evidence, Options
from xtask.evidence.shell import CommandFailed
from xtask.proof import carry, clones
from xtask.proof.carry import Carried
from xtask.proof.clones import Clone

_NO_EVIDENCE = Evidence(None, (), {}, {}, {})
_MIXED = (
    "This file holds changed code beside its tests, and went to the base whole, so a pass there "
    "shows nothing. Move the tests to a file that is named as a test, or prove them with `mutants`."
)


def at_base(
    today: Clone, plan: Plan, receipt: Receipt, base: str, options: Options
) -> tuple[list[QuestionProof], list[Problem]]:
    """Each question of today's `receipt` as it stands at the base, and why anything is unknown."""
    options.progress(f"{plan.cycle}: cloning the base {base[:12]}")
    with clones.at_commit(today.origin, base) as old:
        carried = carry.carry_tests(today, old, plan, [pin.path for pin in receipt.files], options)
        try:
            old.install(plan.cycle, plan.scaffold, options)
        except CommandFailed as failure:
            problem = Problem(f"At the base the install failed, so nothing is known.\n{failure}")
            nothing = Carried(set(), [])
            return [_judged(record, _NO_EVIDENCE, nothing) for record in receipt.questions], [
                problem
            ]
        problems = [Problem(_MIXED, path) for path in carried.mixed]
        runnable = tuple(path for path in plan.scope.files if path not in carried.absent)
        with old.session(options) as session:
            try:
                evidence = session.collect(_with_files(plan, runnable), despite_setup=True)
            except InputError as error:
                problems += [
                    p._replace(message=f"At the base: {p.message}") for p in error.problems
                ]
                evidence = session.collect(_with_files(plan, ()))
        if evidence.setup_failure:
            problems.append(Problem(f"At the base the setup failed.\n{evidence.setup_failure}"))
        return [_judged(record, evidence, carried) for record in receipt.questions], problems


def _with_files(plan: Plan, paths: tuple[str, ...]) -> Plan:
    return plan._replace(scope=plan.scope._replace(files=paths))


def _judged(record: QuestionRecord, evidence: Evidence, carried: Carried) -> QuestionProof:
    states: dict[tuple[str, str, str], list[str]] = {}
    for path in set(map(key_of, record.tests)) & set(evidence.tests):
        for then in (test.record for test in evidence.index_of(path).tests):
            states.setdefault((path, then.name, then.fingerprint), []).append(then.status)
    tests, moved = [], []
    for test in record.tests:
        seen = states.get((key_of(test), test.name, test.fingerprint))
        status = seen.pop() if seen else ""
        if status == "pass" and carried.mixed:
            status = ""
        tested = evidence.tests.get(key_of(test))
        unbuilt = key_of(test) in carried.absent or bool(tested and tested.report.unbuilt)
        red = _redness(test, status, unbuilt, bool(evidence.setup_failure))
        tests.append(RedTest(test.file, test.name, test.fingerprint, red))
        if status != test.status:
            moved.append(f"test {test.name}")
    before = evidence.witnesses.get(record.question_id, ())
    moved += _moved_witnesses(record.witnesses, before)
    pins = set(record.files) ^ set(evidence.results.get(record.question_id, ()))
    moved += sorted({f"file {pin.path}" for pin in pins})
    stored = tuple(replace(witness, detail="") for witness in before)
    return QuestionProof(record.question_id, record.evidence, tuple(tests), stored, tuple(moved))


def _redness(test: TestRecord, status: str, unbuilt: bool, setup_failed: bool) -> Redness:
    if test.status != "pass":
        return "unknown"
    if status == "pass":
        return "already-green"
    if unbuilt:
        return "red-unbuilt"
    # Without its setup, a test may fail for reasons that have nothing to do with the change.
    return "red" if status == "fail" and not setup_failed else "unknown"


def _moved_witnesses(
    now: tuple[WitnessRecord, ...], before: tuple[WitnessRecord, ...]
) -> Iterator[str]:
    for index, witness in enumerate(now):
        if before[index : index + 1] != (witness,):
            yield f"witness {witness.run}"
