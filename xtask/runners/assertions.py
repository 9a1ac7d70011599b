"""How assertion libraries and runners say that an assertion failed. No crash is listed here."""

import re

_LAST_OWN_EXIT_CODE = 128

# `AssertionError`, `org.opentest4j.AssertionFailedError`, `Minitest::Assertion`, `ExpectationError`
_TYPE = (
    r"(?:[\w.:\\]*(?:Assertion(?:Failed)?(?:Error|Exception)|AssertError|ComparisonFailure"
    r"|Expectation(?:NotMet|Failed)?(?:Error|Exception)|MultipleFailuresError"
    r"|TestingLibraryElementError)|Minitest::Assertion|Xunit\.Sdk\.\w+Exception)"
)
# How assertions begin that come as a plain error.
_MESSAGE = "|".join(
    [
        # jest, and how it rewrites those of node:assert and chai
        r"expect\((?:received|jest\.fn\(\))\)\.|expect\.(?:assertions|hasAssertions)\(",
        r"assert(?:\.\w*)?\((?:received|function)\b|Expected value .*\n(?:.*\n)?Received:",
        # vitest
        r"expected (?:any )?number of assertion|Snapshot `.*` mismatched|actual value must be ",
        # node:test
        r"plan expected \d+ assertions",
    ]
)
# How a line begins in what a tool prints of a failed assertion.
_LINE = "|".join(
    [
        rf"(?:E +|\| |Uncaught |cause: |name: '|type: )?{_TYPE}(?::| \[|'|$)",
        rf"(?:\w*Error: |error: ')?(?:{_MESSAGE})",
        # pytest and doctest
        r"(?:E +|FAILED .* - )(?:assert |AssertionError|Failed: (?!Timeout))",
        r"Expected(?::\n(?: .*\n)+| nothing\n)Got\b",
        # tape and tap
        r"operator: (?!error$|fail$)[a-zA-Z]+$|--- expected$",
        # Rust
        r"assertion (?:`.*` )?failed|note: (?:test did not panic|panic did not contain)",
        # bats, Go and GoogleTest
        r"(?:# +)?`(?:\[|test |assert|refute|grep |diff |cmp ).*' failed",
        r"\w+_test\.go:\d+: (?![\s\S]*^panic: )|Expected equality of these values:|Value of: ",
    ]
)
# Assertions that say no more than that the code threw.
_WRAPPED = re.compile(
    r"[Gg]ot unwanted (?:exception|rejection)|assert\.(?:doesNotThrow|doesNotReject|ifError)\("
    r"|\.not\.toThrow\w*\(\)\n\n|to not throw an error but"
    r"|promise rejected (?:.* )?instead of resolv"
)
_UNCAUGHT = "|".join(
    [
        r'Traceback \(most recent call last\):|File ".+", line \d+',
        r"at .+:\d+:\d+\)?(?: \{)?$|Node\.js (?:v\d|<version>)",
        r"thread '.*' .*panicked at ",
        # The reports of pytest and unittest, libtest, node:test and tape, tap, jest and vitest,
        # and mocha.
        r"(?:FAILED|ERROR) \S+\.py\b|(?:=+ )?\d+ (?:failed|errors?)\b.* in (?:<time>|[\d.]+s)",
        r"FAILED \((?:failures|errors)=|test result: FAILED\.",
        r"[#ℹ] (?:fail|cancelled) +[1-9]|# \{ total: .*fail: ",
        r"(?:Test Suites:|Test Files) +\d+ failed|\d+ failing$",
    ]
)


def is_an_assertion(name: str, message: str) -> bool:
    """True of an error with the type's name, or the opening words, of a failed assertion."""
    opening = rf"(?:\w*Error: )?(?:{_MESSAGE})"
    return bool(re.fullmatch(_TYPE, name) or re.match(opening, without_colours(message)))


def wraps_a_crash(message: str) -> bool:
    return bool(_WRAPPED.search(without_colours(message)))


def shows_an_assertion(text: str) -> bool:
    return _has_line(_LINE, text) and not wraps_a_crash(text)


def is_a_crash(output: str, exit: int) -> bool:
    """True if a witness that ended with an unexpected exit code broke, and failed no check."""
    if exit > _LAST_OWN_EXIT_CODE:
        return True
    return _has_line(_UNCAUGHT, output) and not shows_an_assertion(output)


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def _has_line(opening: str, text: str) -> bool:
    return bool(re.search(rf"^[ \t]*+(?:{opening})", without_colours(text), re.M))
