"""Keeps what runners said of a cycle's failures, for the report."""

import base64
import json
from contextlib import suppress
from pathlib import Path

from xtask.core import digest
from xtask.core.formats import Receipt, TestRecord
from xtask.core.model import SETUP
from xtask.store import user_cache

_CHARACTERS = 8000
_SCREENSHOTS = 20


def keep(root: Path, cycle: str, receipt: Receipt, setup: str) -> None:
    """Replaces what was kept. `setup` is what a failed one said."""
    tests = [*receipt.other_tests, *(test for q in receipt.questions for test in q.tests)]
    failing = [test for test in tests if test.status not in ("pass", "skipped")]
    said = {SETUP: setup} if setup else {key(test): test.detail for test in failing}
    texts = {name: text[:_CHARACTERS] for name, text in said.items() if text}
    texts |= {
        screenshot_key(test): base64.b64encode(test.screenshot).decode()
        for test in [test for test in failing if test.screenshot][:_SCREENSHOTS]
    }
    user_cache.put(root, cycle, json.dumps({_subject(receipt): texts}).encode() if texts else b"")


def kept(root: Path, cycle: str, receipt: Receipt) -> dict[str, str]:
    """By a test's `key`, or under SETUP, what was said in the run that gave this receipt."""
    with suppress(ValueError, KeyError, TypeError):
        return dict(json.loads(user_cache.get(root, cycle))[_subject(receipt)])
    return {}


def key(test: TestRecord) -> str:
    return f"{test.file}::{test.name}"


def screenshot_key(test: TestRecord) -> str:
    """The key of what the test showed when it failed: a PNG, in base64."""
    return f"{key(test)}\0screenshot"


def _subject(receipt: Receipt) -> str:
    tests = [*receipt.other_tests, *(test for q in receipt.questions for test in q.tests)]
    return digest.of_value([receipt.setup, [[key(t), t.fingerprint, t.status] for t in tests]])
