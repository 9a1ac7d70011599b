"""The readers of keys, signatures, statements and signers files."""

import base64
from hashlib import sha256
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from keys import HardwareKey, Key, armoured, keygen, strings

from xtask.core.errors import InputError
from xtask.core.model import Ruling, SignedStatement
from xtask.inputs import ssh
from xtask.inputs.signers import read_signers
from xtask.inputs.statements import read_statement, text_of
from xtask.system.files import TextFile

RULINGS = (Ruling("q1", "a" * 12, "b" * 64, "", 6), Ruling("q2", "c" * 12, "d" * 64, "No: é", 7))
STATEMENT = SignedStatement("Human", "Sample", ("q1", "q2"), (), RULINGS)
TEXT = text_of(STATEMENT)
KINDS = ["ed25519", "ecdsa -b 256", "ecdsa -b 384", "ecdsa -b 521", "rsa -b 2048", "sk ed25519", "sk ecdsa"]  # fmt: skip


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    """For each kind, a key and its signature of the text."""
    folder = tmp_path_factory.mktemp("keys")
    keys = {
        kind: HardwareKey(kind[3:])
        if kind.startswith("sk")
        else Key(folder / str(n), *kind.split())
        for n, kind in enumerate(KINDS)
    }
    return {kind: (key, key.sign(TEXT)) for kind, key in keys.items()}


def unarmoured(armour):
    return base64.b64decode("".join(armour.split("\n")[1:-2]))


def fields(data):
    while data:
        size = int.from_bytes(data[:4])
        yield data[4 : 4 + size]
        data = data[4 + size :]


def without_padding(signature):
    """An ECDSA signature without the zeros that keep its numbers from being negative."""
    algorithm, pair = islice(fields(signature), 2)
    if not algorithm.startswith(b"ecdsa"):
        return signature
    return strings(algorithm, strings(*(number.lstrip(b"\0") for number in fields(pair))))


def accepted(key, text, armour):
    try:
        return ssh.verify(text.encode(), armour).key == ssh.fingerprint(*key.public.split()[:2])
    except ssh.Invalid:
        return False


@st.composite
def corruptions(draw, data):
    """The data with a short range replaced."""
    start = draw(st.integers(0, len(data)))
    return data[:start] + draw(st.binary(max_size=3)) + data[start + draw(st.integers(0, 3)) :]


@pytest.mark.parametrize("kind", KINDS)
def test_the_verifier_agrees_with_ssh_keygen(signed, tmp_path, kind):
    key, armour = signed[kind]
    blob, other = unarmoured(armour), signed[KINDS[KINDS.index(kind) - 1]][1]
    cases = [(TEXT, armour), (TEXT + " ", armour), (TEXT, other), (TEXT, armoured(blob + b"\0"))]
    *head, signature = fields(blob[10:])
    for forged in (signature + b"\0", without_padding(signature)):
        cases.append((TEXT, armoured(blob[:10] + strings(*head, forged))))
    for offset in range(0, len(blob), len(blob) // 12):
        cases.append(
            (TEXT, armoured(blob[:offset] + bytes([blob[offset] ^ 2]) + blob[offset + 1 :]))
        )
    if isinstance(key, Key):
        cases += [
            (TEXT, key.sign(TEXT, "git")),
            (TEXT, key.sign(TEXT, ssh.NAMESPACE, "-O", "hashalg=sha256")),
        ]
    (tmp_path / "signers").write_text(f"Human {key.public}")
    theirs = []
    for text, signature in cases:
        (tmp_path / "sig").write_text(signature)
        arguments = (
            "-Y",
            "verify",
            "-f",
            "signers",
            "-I",
            "Human",
            "-n",
            ssh.NAMESPACE,
            "-s",
            "sig",
        )
        theirs.append(keygen(*arguments, input=text.encode(), cwd=tmp_path).returncode == 0)
    assert theirs[:2] == [True, False]
    assert [accepted(key, *case) for case in cases] == theirs


@given(st.sampled_from(KINDS), st.data())
def test_no_corrupt_signature_is_accepted(signed, kind, data):
    key, armour = signed[kind]
    corrupt = data.draw(corruptions(unarmoured(armour)))
    assert accepted(key, TEXT, armoured(corrupt)) == (corrupt == unarmoured(armour))


@given(st.data())
def test_a_corrupt_statement_has_a_flaw_or_says_the_same(signed, data):
    key, armour = signed["ed25519"]
    whole = read_statement("", (TEXT + armour).encode())
    assert whole == STATEMENT._replace(
        id=sha256(TEXT.encode()).hexdigest()[:16], key=key.fingerprint
    )
    read = read_statement("", data.draw(corruptions((TEXT + armour).encode())))
    assert read == whole or (read.defect and not read.key)


def test_a_corrupt_statement_is_flawed_even_if_it_is_well_signed(signed):
    assert TEXT.startswith("xtask approval, format 1\nseat: Human\n")
    text = f"{TEXT}and a line of another kind\n"
    assert (
        "not a statement"
        in read_statement("", (text + signed["ed25519"][0].sign(text)).encode()).defect
    )


@given(st.data())
def test_a_corrupt_signers_file_is_refused_or_gives_no_seat_anothers_key(signed, data):
    one, two = signed["ed25519"][0], signed["ecdsa -b 256"][0]
    text = f'Human {one.public}"Sponsor 2" namespaces="git,xtask-*" {two.public}'
    corrupt = data.draw(corruptions(text.encode())).decode(errors="replace")
    try:
        read = {
            (signer.seat, signer.key)
            for signer in read_signers(TextFile("f", corrupt), None).allowed
        }
    except InputError as error:
        assert all(problem.line for problem in error.problems)
    else:
        assert read & {("Human", one.fingerprint), ("Sponsor 2", two.fingerprint)}
        assert not read & {("Human", two.fingerprint), ("Sponsor 2", one.fingerprint)}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("* {key}", "pattern"),
        ("Human,Agent {key}", "list"),
        ('Human valid-before="20300101" {key}', "no option"),
        ("Human cert-authority {key}", "own key in place of the authority"),
        ("Sponsor 1 {key}", "quote"),
        ("{key}", "start with a seat"),
        ("Human ssh-ed25519 AAAA", "cut short"),
        ("Human", "holds no"),
        ("“Human” {key}", "plain double quotes"),
        ("Human ssh-rsa {encoded}", "not of the type"),
        ("Human ssh-ed25519 !{encoded}", "Base64"),
        ("Human ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAABAf///8=", "too short"),
        ("Agent {key}", "its own"),
    ],
)
def test_a_signers_line_that_cannot_be_enforced_is_refused(signed, line, said):
    key = signed["ed25519"][0].public.strip()
    with pytest.raises(InputError, match=f"f:2: .*{said}"):
        read_signers(
            TextFile("f", f"Human {key}\r\n{line.format(key=key, encoded=key.split()[1])}"), None
        )


def test_a_key_for_another_namespace_holds_its_seat_but_cannot_sign(signed):
    line = f'Human namespaces="*,!xtask-approval" {signed["ed25519"][0].public}'
    assert read_signers(TextFile("f", line), None).allowed == (("Human", "", 1),)
