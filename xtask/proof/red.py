"""Runs today's tests and witnesses against the code at the base commit."""

from contextlib import suppress
from dataclasses import replace

from xtask.core.errors import InputError
from xtask.core.formats import (
    QuestionProof,
    QuestionRecord,
    Receipt,
    Redness,
    RedTest,
    TestRecord,
    WitnessRecord,
)
from xtask.core.model import Problem
from xtask.evidence.plan import Plan
from xtask.evidence.session import Evidence, Options, Session
from xtask.evidence.shell import CommandFailed
from xtask.parsing.declarations import key_of
from xtask.proof import before, carry, clones, submodules
from xtask.proof.carry import Carried
from xtask.proof.clones import Clone
from xtask.store import codec, records

_NO_EVIDENCE = Evidence(None, (), {}, {}, {})
_MIXED = (
    "This file holds changed code beside its tests, and went to the base whole, so a pass there "
    "shows nothing. Move the tests to a file that is named as a test, or prove them with `mutants`."
)


def at_base(
    today: Clone, plan: Plan, receipt: Receipt, base: str, options: Options, *, check: bool = False
) -> tuple[list[QuestionProof], list[Problem], frozenset[str]]:
    """Each question of today's `receipt` as it stands at the base, why anything is unknown, and
    the ids of the questions with a test that is red by an assertion.

    Under `check`, stored output stands if it differs only by a runtime's internals.
    """
    options.progress(f"{plan.cycle}: cloning the base {base[:12]}")
    stored = _stored_witnesses(today, plan.cycle) if check else {}
    with clones.at_commit(today.origin, base, without=today.missing) as old:
        carried = carry.carry_tests(today, old, plan, [pin.path for pin in receipt.files], options)
        try:
            old.install(plan.cycle, plan.scaffold, options)
        except CommandFailed as failure:
            problem = Problem(f"At the base the install failed, so nothing is known.\n{failure}")
            nothing = Carried(set(), [])
            unknown = [_judged(record, _NO_EVIDENCE, nothing)[0] for record in receipt.questions]
            return unknown, [problem, *submodules.suspects(old)], frozenset()
        with before.open_session(old, options) as session:
            evidence, problems = _collect(session, plan, carried)
        questions, asserted = [], set()
        for record in receipt.questions:
            proved, is_asserted = _judged(record, evidence, carried)
            name = record.question_id
            witnesses = session.to_store(proved.before, record.witnesses, stored.get(name, ()))
            questions.append(replace(proved, before=witnesses))
            if is_asserted:
                asserted.add(name)
        if any(question.moved for question in questions):
            submodules.refuse_if_wanted(today, old, base, evidence)
    return questions, [*problems, *submodules.left_out(today)], frozenset(asserted)


def _collect(session: Session, plan: Plan, carried: Carried) -> tuple[Evidence, list[Problem]]:
    problems = [Problem(_MIXED, path) for path in carried.mixed]
    runnable = tuple(path for path in plan.scope.files if path not in carried.absent)
    try:
        evidence = session.collect(_with_files(plan, runnable), despite_setup=True)
    except InputError as error:
        problems += [p._replace(message=f"At the base: {p.message}") for p in error.problems]
        evidence = session.collect(_with_files(plan, ()))
    if evidence.setup_failure:
        problems.append(Problem(f"At the base the setup failed.\n{evidence.setup_failure}"))
    return evidence, problems


def _stored_witnesses(today: Clone, cycle: str) -> dict[str, tuple[WitnessRecord, ...]]:
    with suppress(codec.Damaged):
        if proof := records.read_proof(today.origin.working_root, cycle):
            return {question.question_id: question.before for question in proof.questions}
    return {}


def _with_files(plan: Plan, paths: tuple[str, ...]) -> Plan:
    return plan._replace(scope=plan.scope._replace(files=paths))


def _judged(
    record: QuestionRecord, evidence: Evidence, carried: Carried
) -> tuple[QuestionProof, bool]:
    """The question at the base, and whether one of its tests is red by an assertion."""
    states: dict[tuple[str, str, str], list[TestRecord]] = {}
    for path in set(map(key_of, record.tests)) & set(evidence.tests):
        for then in (test.record for test in evidence.index_of(path).tests):
            states.setdefault((path, then.name, then.fingerprint), []).append(then)
    tests, moved, is_asserted = [], [], False
    for test in record.tests:
        seen = states.get((key_of(test), test.name, test.fingerprint))
        at_the_base = seen.pop() if seen else None
        status = at_the_base.status if at_the_base else ""
        if status == "pass" and carried.mixed:
            status = ""
        tested = evidence.tests.get(key_of(test))
        unbuilt = key_of(test) in carried.absent or bool(tested and tested.report.unbuilt)
        red = _redness(test, status, unbuilt, bool(evidence.setup_failure))
        tests.append(RedTest(test.file, test.name, test.fingerprint, red))
        if red == "red" and at_the_base and at_the_base.asserted:
            is_asserted = True
        if status != test.status:
            moved.append(f"test {test.name}")
    printed = evidence.witnesses.get(record.question_id, ())
    moved += [
        f"witness {witness.run}"
        for index, witness in enumerate(record.witnesses)
        if printed[index : index + 1] != (witness,)
    ]
    pins = set(record.files) ^ set(evidence.results.get(record.question_id, ()))
    moved += sorted({f"file {pin.path}" for pin in pins})
    proved = QuestionProof(record.question_id, record.evidence, tuple(tests), printed, tuple(moved))
    return proved, is_asserted


def _redness(test: TestRecord, status: str, unbuilt: bool, setup_failed: bool) -> Redness:
    if test.status != "pass":
        return "unknown"
    if status == "pass":
        return "already-green"
    if unbuilt:
        return "red-unbuilt"
    # Without its setup, a test may fail for reasons that have nothing to do with the change.
    return "red" if status == "fail" and not setup_failed else "unknown"
