"""What cargo and Rust's tests print that differs between runs."""

from xtask.runners.noise import Dialect

# `0.52s`, `12 ms`, `1m 03s`.
_SECONDS = r"(?:\d+m )?[\d.]+ ?m?s"
# The right-aligned verb of `   Compiling serde v1.0.0`.
_CARGO_STATUS = r"(?: {3}Compiling| {4}Checking| {2}Downloaded| {6}Adding| {7}Fresh| {7}Dirty| Documenting| {4}Updating| {4}Removing)"

DIALECTS = (
    # cargo: `   Compiling a v0.1.0`, `    Finished … target(s) in 0.52s`, `/deps/a-0123456789abcdef`.
    Dialect(
        ("Finished ", "Compiling ", "Checking ", "could not compile", "Blocking "),
        rf"^(?: {{4}}Finished .* target\(s\) in |{_CARGO_STATUS} [\w-]+ v\d|error: could not compile| {{4}}Blocking waiting)",
        (
            (rf"^{_CARGO_STATUS} [\w-]+ v\d.*\n", ""),
            (r"^(?: {4}Blocking waiting for| Downloading crates| {5}Locking \d+ package| {4}Updating .*index| {2}Downloaded \d+ crate).*\n", ""),
            (rf"^( {{4}}Finished .* target\(s\) in ){_SECONDS}$", r"\1<time>"),
            (r"(/(?:deps|examples|build)/[\w-]+-)[0-9a-f]{16}\b", r"\1<hash>"),
        ),
    ),
    # Rust's test harness: `test result: ok. 2 passed; 0 failed; …; finished in 0.01s`.
    Dialect(
        ("test result: ", "to rerun pass"),
        r"^test result: (?:ok|FAILED)\. \d+ passed|^error: .*to rerun pass",
        (
            (r"^(test result: .*; finished in )[\d.]+s$", r"\1<time>"),
            (r"^(all doctests ran in )[\d.]+s(.* took )[\d.]+s$", r"\1<time>\2<time>"),
            (r"(/deps/[\w-]+-)[0-9a-f]{16}\b", r"\1<hash>"),
        ),
        r"^test result: \w+\. (\d+) passed; (\d+) failed",
    ),
    # A Rust panic: `thread 'main' (4321) panicked at`.
    Dialect(
        ("thread '",),
        r"^thread '.*' \(\d+\) ",
        ((r"^(thread '.*') \(\d+\) (panicked at|has overflowed)", r"\1 (<id>) \2"),),
    ),
)  # fmt: skip
