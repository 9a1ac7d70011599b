"""Fuzzes one of the parsers that we wrote, guided by coverage. Not part of CI.

    pip install atheris
    python tests/fuzz.py libtest|tap|signoffs|normaliser -max_total_time=180

It holds the parser to the same properties as test_properties.py does.
"""

import sys

import atheris

with atheris.instrument_imports(include=["xtask"]):
    import test_properties as properties

TARGETS = {
    "libtest": (
        properties.test_libtest_gives_no_pass_that_the_exit_code_denies,
        properties.LIBTEST_PARTS,
    ),
    "tap": (properties.test_tap_gives_no_test_that_was_not_reported, properties.TAP_PARTS),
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
        except Exception:
            print(f"The input was: {joined!r}", file=sys.stderr)
            raise

    atheris.Setup([*sys.argv, "-max_len=120", "-timeout=5"], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
