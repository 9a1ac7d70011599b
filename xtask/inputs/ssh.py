"""OpenSSH's public keys, and the signatures of `ssh-keygen -Y sign`.

The formats are those of PROTOCOL.sshsig and PROTOCOL.u2f in OpenSSH's source.
"""

import base64
import hashlib
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils

NAMESPACE = "xtask-approval"
BEGIN, END = "-----BEGIN SSH SIGNATURE-----", "-----END SSH SIGNATURE-----"

CERTIFICATE_SUFFIX = "-cert-v01@openssh.com"
NO_CERTIFICATES = (
    "is a certificate, whose validity would make the gate depend on the clock. Use the key that "
    "it certifies: the `.pub` file without `-cert`."
)

_MAGIC = b"SSHSIG"
_ED25519 = ("ssh-ed25519", "sk-ssh-ed25519@openssh.com")
_CURVES = {
    "ecdsa-sha2-nistp256": (b"nistp256", ec.SECP256R1(), hashes.SHA256()),
    "ecdsa-sha2-nistp384": (b"nistp384", ec.SECP384R1(), hashes.SHA384()),
    "ecdsa-sha2-nistp521": (b"nistp521", ec.SECP521R1(), hashes.SHA512()),
    "sk-ecdsa-sha2-nistp256@openssh.com": (b"nistp256", ec.SECP256R1(), hashes.SHA256()),
}
_RSA_HASHES = {"rsa-sha2-256": hashes.SHA256(), "rsa-sha2-512": hashes.SHA512()}
_RSA_BITS = range(1024, 16384 + 1)
_TOUCHED = 0x01
KEY_TYPES = (*_ED25519, *_CURVES, "ssh-rsa")


class Invalid(ValueError):
    """A key or a signature will not do. The message completes "because …"."""


class Signed(NamedTuple):
    """Who made a signature, by fingerprint, and whether a hardware key was touched for it."""

    key: str
    touched: bool


class _Wire:
    """Reads the SSH wire format."""

    def __init__(self, data: bytes) -> None:
        self._rest = data

    def take(self, size: int) -> bytes:
        if size > len(self._rest):
            raise Invalid("it is cut short")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def string(self) -> bytes:
        return self.take(int.from_bytes(self.take(4)))

    def name(self) -> str:
        return self.string().decode(errors="replace")

    def number(self) -> int:
        return int.from_bytes(self.string(), signed=True)

    def end(self) -> None:
        if self._rest:
            raise Invalid("it has bytes left over")


class _Key(NamedTuple):
    """A public key. Only a hardware key has an `application`."""

    type: str
    public: ed25519.Ed25519PublicKey | ec.EllipticCurvePublicKey | rsa.RSAPublicKey
    application: bytes | None


def fingerprint(key_type: str, encoded: str) -> str:
    """A public key's fingerprint, as `ssh-keygen -l` prints it. Raises Invalid."""
    blob = _decoded(encoded)
    if _key(blob).type != key_type:
        raise Invalid(f"it is not of the type {key_type}")
    return _fingerprint(blob)


def verify(message: bytes, armour: str) -> Signed:
    """Checks a signature against the key that it holds. Raises Invalid."""
    body = armour.strip()
    if not (body.startswith(BEGIN) and body.endswith(END)):
        raise Invalid("its signature is not whole")
    wire = _Wire(_decoded("".join(body[len(BEGIN) : -len(END)].split())))
    if wire.take(len(_MAGIC)) != _MAGIC or int.from_bytes(wire.take(4)) != 1:
        raise Invalid("its signature is of an unknown kind")
    blob, namespace, reserved, hash_name, signature = (wire.string() for _ in range(5))
    wire.end()
    if namespace != NAMESPACE.encode():
        raise Invalid(f"it was not signed in the namespace {NAMESPACE}")
    if reserved or hash_name not in (b"sha256", b"sha512"):
        raise Invalid("its signature is of an unknown kind")
    parts = (namespace, reserved, hash_name, hashlib.new(hash_name.decode(), message).digest())
    signed = _MAGIC + b"".join(len(part).to_bytes(4) + part for part in parts)
    try:
        return Signed(_fingerprint(blob), _check(_key(blob), signed, _Wire(signature)))
    except InvalidSignature:
        raise Invalid("it was changed after it was signed") from None


def _check(key: _Key, data: bytes, wire: _Wire) -> bool:
    """Raises unless the signature is the key's. True if the key was touched for it."""
    algorithm, signature, flags = wire.name(), wire.string(), 0
    if key.application is not None:
        flags_and_counter = wire.take(5)
        flags = flags_and_counter[0]
        application, message = (hashlib.sha256(part).digest() for part in (key.application, data))
        data = application + flags_and_counter + message
    wire.end()
    if algorithm not in (_RSA_HASHES if key.type == "ssh-rsa" else [key.type]):
        raise Invalid("its signature does not fit its key")
    if isinstance(key.public, rsa.RSAPublicKey):
        padded = signature.rjust((key.public.key_size + 7) // 8, b"\0")
        key.public.verify(padded, data, padding.PKCS1v15(), _RSA_HASHES[algorithm])
    elif isinstance(key.public, ec.EllipticCurvePublicKey):
        pair = _Wire(signature)
        r, s = pair.number(), pair.number()
        pair.end()
        if r <= 0 or s <= 0:
            raise InvalidSignature
        key.public.verify(utils.encode_dss_signature(r, s), data, ec.ECDSA(_CURVES[key.type][2]))
    else:
        key.public.verify(signature, data)
    return bool(flags & _TOUCHED)


def _key(blob: bytes) -> _Key:
    wire = _Wire(blob)
    key_type = wire.name()
    if key_type.endswith(CERTIFICATE_SUFFIX):
        raise Invalid("its key is a certificate, and only a plain key counts")
    if key_type not in KEY_TYPES:
        raise Invalid("its key is not Ed25519, ECDSA or RSA")
    try:
        public = _public_key(key_type, wire)
    except (ValueError, OverflowError, UnsupportedAlgorithm):
        raise Invalid("its key is damaged, or too short") from None
    application = wire.string() if key_type.startswith("sk-") else None
    wire.end()
    return _Key(key_type, public, application)


def _public_key(
    key_type: str, wire: _Wire
) -> ed25519.Ed25519PublicKey | ec.EllipticCurvePublicKey | rsa.RSAPublicKey:
    if key_type in _ED25519:
        return ed25519.Ed25519PublicKey.from_public_bytes(wire.string())
    if key_type in _CURVES:
        name, curve, _ = _CURVES[key_type]
        if wire.string() != name:
            raise ValueError
        return ec.EllipticCurvePublicKey.from_encoded_point(curve, wire.string())
    exponent, modulus = wire.number(), wire.number()
    if modulus.bit_length() not in _RSA_BITS:
        raise ValueError
    return rsa.RSAPublicNumbers(exponent, modulus).public_key()


def _fingerprint(blob: bytes) -> str:
    return "SHA256:" + base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")


def _decoded(encoded: str) -> bytes:
    try:
        return base64.b64decode(encoded, validate=True)
    except ValueError:
        raise Invalid("it is not valid Base64") from None
