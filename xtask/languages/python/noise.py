"""What pytest prints that differs between runs."""

from xtask.runners.noise import COUNTS, Dialect

# `2 passed`, `3 subtests passed`.
_PYTEST_COUNT = r"\d+ (?:subtests? )?[a-z]+"

DIALECTS = (
    # pytest: `=== 1 failed, 2 passed in 0.12s ===`, `platform linux -- Python 3.11.7`.
    Dialect(
        (" passed", " failed", " skipped", " deselected", "no tests ran", " error", " xfailed", " xpassed", " warning"),
        r"^(?:=+ )?(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|errors?|xfailed|xpassed|subtests|warnings?)\b.*) in [\d.]+s\b",
        (
            (rf"^(?:=+ )?((?:no tests ran|{_PYTEST_COUNT}(?:, {_PYTEST_COUNT})*) in )[\d.]+s(?: \([\d:]+\))?(?: =+)?$", r"\1<time>"),
            (r"^platform \w+ -- Python .*$", "platform <version>"),
            (r"^plugins: .*\n", ""),
        ),
        rf"^(?=(?:no tests ran|{_PYTEST_COUNT}(?:, {_PYTEST_COUNT})*) in <time>$){COUNTS}",
    ),
)  # fmt: skip
