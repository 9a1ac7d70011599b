"""What a run of one cycle will do, and the basis by which its receipt later goes stale."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from xtask.core import digest
from xtask.core.formats import NEWEST_FORMAT, TestRecord
from xtask.core.model import Scaffold
from xtask.discovery.selectors import Scope, Selection
from xtask.evidence.shell import witness_settings

# The keys of a basis are stored in receipts, so they never change. Each also reads as the subject
# of "… changed".
SETUP_KEY = "the scaffold's setup and files"
_SETTINGS_KEY = "the commands' settings"
_OTHER_TESTS_KEY = "the cycle's other tests"


class Plan(NamedTuple):
    """A cycle's scaffold, with the files that it draws on and the tests that they declare."""

    cycle: str
    scaffold: Scaffold
    scope: Scope
    declared: Selection
    format: int = NEWEST_FORMAT

    def basis(self) -> dict[str, str]:
        """Digests of all that the evidence is made from, but for the code under test."""
        scaffold = self.scaffold
        runners = {name: settings._asdict() for name, settings in scaffold.runners.items()}
        shared: list[object] = [scaffold.env, sorted(scaffold.pass_env), scaffold.redact, runners]
        parts: dict[str, list[object]] = {
            _SETTINGS_KEY: shared,
            _OTHER_TESTS_KEY: _identities(self.declared.others),
        }
        for question_id, tests in self.declared.by_question.items():
            parts[f"the tests of {question_id}"] = _identities(tests)
        return scaffold_basis(scaffold) | _digests(parts)


def entry_key(question_id: str) -> str:
    return f"the scaffold's entry for {question_id}"


def scaffold_basis(scaffold: Scaffold) -> dict[str, str]:
    """The part of the basis that the scaffold alone decides, which binds a frozen cycle too."""
    parts: dict[str, list[object]] = {SETUP_KEY: [scaffold.setup, sorted(scaffold.files)]}
    for question in scaffold.questions:
        parts[entry_key(question.question_id)] = [
            sorted(selector.text for selector in question.tests),
            [[witness.run, witness_settings(witness, None)] for witness in question.witnesses],
            sorted(question.files),
        ]
    return _digests(parts)


def _identities(tests: Iterable[TestRecord]) -> list[object]:
    return [[test.file, test.name, test.fingerprint] for test in tests]


def _digests(parts: Mapping[str, list[object]]) -> dict[str, str]:
    return {key: digest.of_value(values) for key, values in parts.items() if any(values)}
