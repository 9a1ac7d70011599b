"""Applies each declared fault alone, and sees whether the evidence notices."""

import ast
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from xtask.core import limits
from xtask.core.errors import InputError, Unmet
from xtask.core.model import Mutant, MutantRecord, Receipt, TestRecord, WitnessRecord
from xtask.cycles import pipeline
from xtask.cycles.workspace import Cycle
from xtask.discovery.source import read_source
from xtask.document.changes import output_lines
from xtask.evidence.session import Evidence, Options
from xtask.proof import clones
from xtask.proof.clones import Clone
from xtask.system import files

_DID_NOT_BUILD = re.compile(
    r"^error: could not compile|^(?:Syntax|Indentation|Tab)Error: |error TS\d+:"
    r"|^\S+:\d+(?::\d+)?: (?:fatal )?error: |: (?:line )?\d+: [Ss]yntax error",
    re.M,
)
_RUSTC_WARNING = re.compile(
    r"^warning: `.*` .*generated \d+ warning.*\n|^warning\b.*\n(?: *--> .*\n(?:.+\n)*\n?)", re.M
)


class _Seen(NamedTuple):
    receipt: Receipt
    evidence: Evidence

    def tests(self, question_id: str) -> list[TestRecord]:
        own = [
            t for q in self.receipt.questions if question_id in ("", q.question_id) for t in q.tests
        ]
        return own if question_id else [*own, *self.receipt.other_tests]

    def witnesses(self, question_id: str) -> dict[tuple[str, int], WitnessRecord]:
        return {
            (question.question_id, index): witness
            for question in self.receipt.questions
            if question_id in ("", question.question_id)
            for index, witness in enumerate(question.witnesses)
        }


def try_all(
    copy: Clone, cycle: Cycle, baseline: pipeline.Run, options: Options
) -> list[MutantRecord]:
    """`baseline` is a passing run of the unchanged code in `copy`."""
    assert baseline.evidence
    first = _Seen(baseline.receipt, baseline.evidence)
    records = []
    with ExitStack() as cleanup:
        control, used = first, False
        if first.witnesses(""):
            control = _observe(copy, cycle, options, "unchanged")
        steady = {
            key for key, each in first.witnesses("").items() if control.witnesses("")[key] == each
        }
        for number, mutant in enumerate(cycle.scaffold.mutants, 1):
            # A mutant may leave something behind that would kill the next.
            if used:
                control = _observe(copy, cycle, options, "unchanged")
            if used and not _as_before(control, first, steady):
                copy = cleanup.enter_context(clones.of_working_tree(copy.origin))
                copy.install(cycle.name, cycle.scaffold, options)
                control = _observe(copy, cycle, options, "unchanged")
            if not _as_before(control, first, set()):
                raise Unmet(
                    "The unchanged code does not pass every time, so a failure would say nothing "
                    "about a mutant. Run `verify` to see what varies.",
                    cycle.scaffold.file,
                )
            label = f"mutant {number} of {len(cycle.scaffold.mutants)}"
            agreed = {
                key for key in steady if control.witnesses("")[key] == first.witnesses("")[key]
            }
            records.append(_try(copy, cycle, mutant, control, agreed, options, label))
            used = True
    return records


def _try(
    copy: Clone,
    cycle: Cycle,
    mutant: Mutant,
    control: _Seen,
    steady: set[tuple[str, int]],
    options: Options,
    label: str,
) -> MutantRecord:
    known = files.content_digest(copy.origin.top / copy.origin.prefix, mutant.file)
    record = MutantRecord(
        mutant.file,
        known,
        mutant.find,
        mutant.replace,
        "invalid",
        mutant.question_id,
        mutant.precheck,
    )
    original = files.read_bytes(copy.root, mutant.file, limits.TEST_FILE_BYTES)
    if original is None:
        return replace(record, reason="there is no such file")
    newline = "\r\n" if b"\r\n" in original else "\n"
    find, new = (text.replace("\n", newline).encode() for text in (mutant.find, mutant.replace))
    count = len(re.findall(b"(?=%s)" % re.escape(find), original))
    if count != 1 or find == new:
        reason = (
            f"its `find` matches {count} times, not once" if count != 1 else "it changes nothing"
        )
        return replace(record, reason=reason)
    mutated = original.replace(find, new)
    if _parses(mutant.file, original) and not _parses(mutant.file, mutated):
        return replace(record, reason="it does not build")
    place = files.inside(copy.root, mutant.file)
    place.write_bytes(mutated)
    try:
        with copy.session(options) as session:
            if mutant.precheck and session.shell(cycle.name, cycle.scaffold).attempt(
                mutant.precheck
            ):
                return replace(record, reason="its precheck fails")
        seen = _observe(copy, cycle, options, label)
    except InputError:
        return replace(record, reason="its evidence cannot be run")
    finally:
        place.write_bytes(original)
    if _unbuilt(seen, control):
        return replace(record, reason="it does not build")
    killers = tuple(dict.fromkeys(_killers(seen, control, steady, mutant.question_id)))
    return replace(record, status="killed" if killers else "survived", killed_by=killers)


def _observe(copy: Clone, cycle: Cycle, options: Options, label: str) -> _Seen:
    with copy.session(options.labelled(label)) as session:
        evidence = session.collect(cycle.name, cycle.scaffold, cycle.scope)
    return _Seen(pipeline.record(cycle, evidence), evidence)


def _as_before(now: _Seen, first: _Seen, steady: set[tuple[str, int]]) -> bool:
    def states(seen: _Seen) -> list[str]:
        return [
            *(t.status for t in seen.tests("")),
            *(w.status for w in seen.witnesses("").values()),
        ]

    then, witnesses = first.witnesses(""), now.witnesses("")
    return states(now) == states(first) and all(then[key] == witnesses[key] for key in steady)


def _unbuilt(seen: _Seen, control: _Seen) -> bool:
    def complaints(each: _Seen) -> int:
        return sum(bool(_DID_NOT_BUILD.search(w.detail)) for w in each.witnesses("").values())

    files_unbuilt = any(result.run.unbuilt for result in seen.evidence.tests.values())
    return (
        bool(seen.evidence.setup_failure) or files_unbuilt or complaints(seen) > complaints(control)
    )


def _killers(
    seen: _Seen, control: _Seen, steady: set[tuple[str, int]], question_id: str
) -> Iterator[str]:
    passed = {(t.file, t.name) for t in control.tests(question_id) if t.status == "pass"}
    for test in seen.tests(question_id):
        if test.status in ("fail", "error", "not-run") and (test.file, test.name) in passed:
            yield f"test {test.name}"
    before = control.witnesses(question_id)
    for key, witness in seen.witnesses(question_id).items():
        if witness.status != "pass" or (key in steady and _says_otherwise(witness, before[key])):
            first, *more = witness.run.split("\n")
            yield f"witness {first}{' …' if more else ''}"


def _parses(path: str, data: bytes) -> bool:
    if not path.endswith(".py"):
        return not read_source(path, data).warnings
    # The grammar is lax about indentation.
    try:
        ast.parse(data)
    except (SyntaxError, ValueError):
        return False
    return True


def _says_otherwise(now: WitnessRecord, before: WitnessRecord) -> bool:
    """To drop a check often leaves a variable unused, and rustc's warning of that kills nothing."""
    texts = ["".join(f"{line}\n" for line in output_lines(each)) for each in (now, before)]
    if not any(map(_RUSTC_WARNING.search, texts)):
        return now != before
    whole = not any(each.output and each.output.omitted for each in (now, before))
    return whole and _RUSTC_WARNING.sub("", texts[0]) != _RUSTC_WARNING.sub("", texts[1])
