"""Fuzzes one of the parsers that we wrote, guided by coverage. Not part of CI.

    pip install atheris
    python tests/fuzz.py libtest|tap|signoffs|normaliser -max_total_time=180

It holds the parser to the same properties as the tests do.
"""

import sys

import atheris
from hypothesis.errors import UnsatisfiedAssumption

with atheris.instrument_imports(include=["xtask"]):
    import test_properties as properties
    import test_report_parsers as parsers

TARGETS = {
    "libtest": (
        properties.test_libtest_takes_no_result_from_what_a_failing_test_printed,
        properties.LIBTEST_PARTS,
    ),
    "tap": (parsers.test_tap_takes_no_result_from_a_failures_message, parsers.TAP_PARTS),
    "signoffs": (
        properties.test_appending_and_signing_never_alter_what_is_there,
        properties.SIGNOFF_PARTS,
    ),
    "normaliser": (properties.test_normalising_twice_equals_once, properties.OUTPUT_PARTS),
}


def main():
    test, parts = TARGETS[sys.argv.pop(1)]
    encoded = [part if isinstance(part, bytes) else part.encode() for part in parts]

    def attempt(data):
        # A low byte stands for itself, and a high one for a piece of the parser's language.
        joined = b"".join(
            encoded[(byte - 128) % len(encoded)] if byte > 127 else bytes([byte]) for byte in data
        )
        try:
            test.hypothesis.inner_test(joined if isinstance(parts[0], bytes) else joined.decode())
        except UnsatisfiedAssumption:
            return
        except Exception:
            print(f"The input was: {joined!r}", file=sys.stderr)
            raise

    atheris.Setup([*sys.argv, "-max_len=120", "-timeout=5"], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
