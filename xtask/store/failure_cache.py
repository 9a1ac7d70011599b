"""Keeps what runners said of a cycle's failures, for the report.

Such text varies from run to run, so it is in the user's cache and never in the repository.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from xtask.core import digest
from xtask.core.formats import Receipt, TestRecord
from xtask.core.model import SETUP
from xtask.store import writer

_CHARACTERS = 8000


def keep(root: Path, cycle: str, receipt: Receipt, setup: str) -> None:
    """Replaces what was kept. `setup` is what a failed one said. Without a cache, nothing is."""
    tests = [*receipt.other_tests, *(test for q in receipt.questions for test in q.tests)]
    failing = (test for test in tests if test.status not in ("pass", "skipped"))
    said = {SETUP: setup} if setup else {key(test): test.detail for test in failing}
    texts = {name: text[:_CHARACTERS] for name, text in said.items() if text}
    with suppress(OSError, RuntimeError):
        place = _place(root, cycle)
        if texts:
            place.parent.mkdir(0o700, parents=True, exist_ok=True)
            writer.write_output(place, json.dumps({_subject(receipt): texts}).encode())
        else:
            place.unlink(missing_ok=True)


def kept(root: Path, cycle: str, receipt: Receipt) -> dict[str, str]:
    """By a test's `key`, or under SETUP, what was said in the run that gave this receipt."""
    with suppress(OSError, RuntimeError, ValueError, KeyError, TypeError):
        return dict(json.loads(_place(root, cycle).read_bytes())[_subject(receipt)])
    return {}


def key(test: TestRecord) -> str:
    return f"{test.file}::{test.name}"


def _subject(receipt: Receipt) -> str:
    tests = [*receipt.other_tests, *(test for q in receipt.questions for test in q.tests)]
    return digest.of_value([receipt.setup, [[key(t), t.fingerprint, t.status] for t in tests]])


def _place(root: Path, cycle: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "xtask" / f"{digest.of_value([str(root), cycle])[:24]}.json"
