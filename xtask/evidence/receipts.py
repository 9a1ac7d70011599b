"""Makes a receipt from evidence, and tells when a recorded one is stale."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from xtask.core import digest
from xtask.core.model import (
    CycleFiles,
    Pin,
    QuestionRecord,
    Receipt,
    Scaffold,
    TestRecord,
    WitnessRecord,
)
from xtask.discovery.selectors import Selection
from xtask.discovery.source import Sources
from xtask.evidence.shell import settings
from xtask.system import files
from xtask.system.tree import Tree, covered

# To pin these would make each run differ from the last.
_ANY = CycleFiles.of("*")
_GENERATED = (_ANY.signoffs, _ANY.receipt, _ANY.proof, _ANY.document)


def pins(root: Path, patterns: Sequence[str]) -> tuple[Pin, ...]:
    """A pattern that matches nothing, or only generated files, is pinned as missing."""
    paths: set[str] = set()
    for pattern in patterns:
        # Results are often ignored by git, but beside real files an ignored one is clutter.
        found = _results(Tree(root), pattern) or _results(Tree(root, honour_ignores=False), pattern)
        paths.update(found or [pattern])
    return tuple(
        Pin(path, "" if covered(path, _GENERATED) else files.content_digest(root, path))
        for path in sorted(paths)
    )


def assemble(
    scaffold: Scaffold,
    basis: dict[str, str],
    selection: Selection,
    witnesses: Mapping[str, tuple[WitnessRecord, ...]],
    inputs: tuple[Pin, ...],
    results: Mapping[str, tuple[Pin, ...]],
) -> Receipt:
    questions = tuple(
        QuestionRecord(
            name,
            "",
            tests=selection.by_question[name],
            witnesses=witnesses[name],
            files=results[name],
        )
        for name in (each.question_id for each in scaffold.questions)
    )
    return reworded(Receipt(basis, questions, scaffold.setup, inputs, selection.others), scaffold)


def reworded(receipt: Receipt, scaffold: Scaffold) -> Receipt:
    """The recorded evidence under the scaffold's present questions and notes."""
    recorded = {each.question_id: each for each in receipt.questions}
    questions = []
    for question in scaffold.questions:
        record = recorded.get(question.question_id) or QuestionRecord(question.question_id, "")
        record = replace(record, question=question.question, note=question.note)
        evidence = digest.evidence_id(record, receipt.setup, receipt.files)
        questions.append(replace(record, evidence=evidence))
    return replace(receipt, questions=tuple(questions))


def own_basis(scaffold: Scaffold) -> dict[str, str]:
    """The part of the basis that the scaffold alone decides, which binds a frozen cycle too."""
    common = [scaffold.setup, sorted(scaffold.files)]
    parts: dict[str, object] = {"the scaffold's setup and files": any(common) and common}
    for question in scaffold.questions:
        witnesses = [[each.run, settings(each, None)] for each in question.witnesses]
        listed = [sorted(each.text for each in question.tests), witnesses, sorted(question.files)]
        parts[f"the scaffold's entry for {question.question_id}"] = any(listed) and listed
    return _digests(parts)


def basis(scaffold: Scaffold, declared: Selection) -> dict[str, str]:
    """Keys read as the subject of "… changed"."""

    def names(tests: Iterable[TestRecord]) -> list[list[str]]:
        return [[test.file, test.name, test.fingerprint] for test in tests]

    runners = {name: each._asdict() for name, each in scaffold.runners.items()}
    shared = [scaffold.env, sorted(scaffold.pass_env), scaffold.redact, runners]
    parts: dict[str, object] = {
        "the commands' settings": any(shared) and shared,
        "the cycle's other tests": names(declared.others),
        **{f"the tests of {name}": names(tests) for name, tests in declared.by_question.items()},
    }
    return own_basis(scaffold) | _digests(parts)


def frozen_changes(receipt: Receipt, scaffold: Scaffold) -> list[str]:
    recorded = {
        key: value for key, value in receipt.basis.items() if key.startswith("the scaffold")
    }
    return _differing(recorded, own_basis(scaffold))


def changes(
    receipt: Receipt, scaffold: Scaffold, today: dict[str, str], root: Path, sources: Sources
) -> list[str]:
    """What is no longer as the receipt recorded it."""
    changed = _differing(receipt.basis, today)
    if changed:
        return changed
    tests = [*receipt.other_tests, *(test for each in receipt.questions for test in each.tests)]
    # Cases that no declaration accounts for were fingerprinted by all that might have made them.
    for path, origin in sorted({(test.file, test.source) for test in tests if test.source}):
        file = sources[path]
        if origin not in (file.fingerprint, *(each.fingerprint for each in file.declarations)):
            changed.append(f"the tests in {path}")
    recorded = {each.question_id: each.files for each in receipt.questions}
    pinned = [(recorded.get(each.question_id, ()), each.files) for each in scaffold.questions]
    for then, patterns in [(receipt.files, scaffold.files), *pinned]:
        differing = set(then) ^ set(pins(root, patterns))
        changed += sorted({f"the pinned file {pin.path}" for pin in differing})
    return list(dict.fromkeys(changed))


def _results(tree: Tree, pattern: str) -> list[str]:
    return [path for path in tree.expand(pattern) if not covered(path, _GENERATED)]


def _digests(parts: Mapping[str, object]) -> dict[str, str]:
    return {key: digest.of_value(value) for key, value in parts.items() if value}


def _differing(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [key for key in {**now, **then} if then.get(key) != now.get(key)]
